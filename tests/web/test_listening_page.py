"""A listener's page, in Chromium."""

import shutil
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.serving import served
from tests.material import read_rows
from tests.web.driving import HURRIED, alert, button, hold_back
from voxweigh.listening.create import create_study
from voxweigh.listening.responses import export_responses
from voxweigh.listening.xab import Xab

PROXY = """
defaults
    mode http
    timeout connect 10s
    timeout client 60s
    timeout server 60s
listen study
    bind fd@{listening} ssl crt {certificate}
    http-request set-header X-Forwarded-Proto https
    server voxweigh 127.0.0.1:{port}
"""


def responses(study, tmp_path):
    export_responses(study, tmp_path / "out.csv")
    return read_rows(tmp_path / "out.csv")


def test_a_listener_goes_on_after_a_pause_a_reload_and_a_killed_server(page, study, tmp_path):
    with served("--study", study) as running:
        link = running.listeners["L07"]
        page.add_init_script(HURRIED.replace("= 4", "= 1"))
        page.goto(link)
        expect(page.get_by_role("heading")).to_have_text("<i>Voices</i>")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.get_by_label("Age", exact=True).fill("41")
        for name in ("Continue", "Begin", "Listen", "Start the trials"):
            button(page, name).press("Enter")
        expect(page.locator(".phases [aria-current]")).to_be_visible()
        page.evaluate("sound.pause()")
        expect(button(page, "Same, certain")).to_be_disabled()
        button(page, "Play from the start").press("Enter")
        expect(button(page, "Same, certain")).to_be_enabled()
        page.keyboard.press("0")
        expect(page.get_by_text("1 of 2 trials")).to_be_visible()
        expect(page.locator(".phases [aria-current]")).to_be_visible()
        page.reload()
        with page.expect_response("**/audio/3") as training:
            button(page, "Hear the speaker again").click()
        assert training.value.ok
        button(page, "Continue").press("Enter")
        expect(button(page, "Different, sure")).to_be_enabled()
        running.process.kill()
    page.keyboard.press("2")
    expect(alert(page, "tries again")).to_be_visible()
    with served("--study", study, "--port", urlsplit(link).port):
        expect(page.get_by_role("heading")).to_have_text("Thank you")
    columns = "response", "plays", "training_plays", "listener_age"
    found = [[row[name] for name in columns] for row in responses(study, tmp_path)]
    assert found == [["9", "2", "2", "41"], ["1", "2", "2", "41"]]


@contextmanager
def https_proxy(listening, port, folder):
    """HAProxy on a socket of the test's own, with a certificate made for the occasion."""
    certificate = folder / "proxy.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    made = subprocess.run(
        ["openssl", *request.split(), "-keyout", "-"], check=True, capture_output=True
    )
    certificate.write_bytes(made.stdout)
    settings = folder / "proxy.cfg"
    settings.write_text(PROXY.format(listening=listening, certificate=certificate, port=port))
    command = [haproxy(), "-db", "-n", "50", "-f", settings]
    with subprocess.Popen(command, pass_fds=[listening]) as proxy:
        try:
            yield
        finally:
            proxy.terminate()


def haproxy():
    return shutil.which("haproxy") or shutil.which("haproxy", path="/usr/sbin")


@pytest.mark.skipif(not haproxy(), reason="needs HAProxy")
def test_an_xab_test_on_a_phone_behind_an_https_proxy(page, speakers, tmp_path):
    study, consent = tmp_path / "study", "See https://lab.test/" + "privacy_" * 20
    design = Xab(target="known", trials=1, identical=0, practice=1, sample_s=0.3)
    create_study(speakers, study, design=design, listeners=2, consent=consent)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    page.set_viewport_size({"width": 360, "height": 700})
    page.add_init_script(HURRIED)
    with socket.create_server(("127.0.0.1", 0)) as outside:
        public = f"https://127.0.0.1:{outside.getsockname()[1]}"
        with (
            served("--study", study, "--port", port, "--public-url", public) as running,
            https_proxy(outside.fileno(), port, tmp_path),
        ):
            link = running.listeners["L2"]
            page.goto(link[:-5])
            expect(page.get_by_role("heading")).to_have_text("This page cannot be opened")
            expect(page.get_by_text("Check that it is whole")).to_be_visible()
            page.goto(link.rstrip("/"))
            expect(page.get_by_text("privacy_")).to_be_visible()
            assert page.url == link
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            for name in ("I agree to take part", "Continue"):
                button(page, name).click()

            late = hold_back(page, "**/audio/2")
            button(page, "Play a test sound").click()
            while not late:
                page.wait_for_timeout(10)
            test_sound = late[0].fetch()
            button(page, "Begin").click()
            expect(page.locator(".phases [aria-current]")).to_be_visible()
            playing = page.evaluate("sound.src")
            late[0].fulfill(response=test_sound)
            expect(button(page, "B")).to_be_enabled()
            assert page.evaluate("sound.src") == playing

            # As a phone does, which plays only straight from a press.
            page.evaluate("""() => { sound.play = async () => {
                delete sound.play;
                throw new DOMException("", "NotAllowedError");
            } }""")
            for name in ("B", "Start the test", "Play", "A"):
                button(page, name).click()
            expect(page.get_by_role("heading")).to_have_text("Thank you")
    (row,) = responses(study, tmp_path)
    assert (row["first"], row["response"], row["plays"]) == ("b", "b", "1")
