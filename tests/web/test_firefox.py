"""One whole comparison and one listening test, in Debian's Firefox."""

import shutil
import socket

import httpx
import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

import voxweigh
from benchmarks.serving import served
from tests.material import KNOWN, QUESTIONED, read_rows
from tests.web.conftest import PATIENCE_MS
from voxweigh.casework import verbal_scale
from voxweigh.listening.responses import export_responses


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """Playwright drives only its own build, so Mozilla's driver is used."""
    if not (program := shutil.which("firefox-esr")):
        pytest.skip("needs Debian's Firefox")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=program,
        port=port,
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "log"),
        prefs={"network.dns.disabled": True},  # so that it reaches none of its makers' hosts
    )
    try:
        driver.start_session({"strictFileInteractability": False})  # file inputs are hidden
        driver.timeout.implicit = PATIENCE_MS / 1000
        yield driver
    finally:
        driver.cleanup()


def press(firefox, name):
    named = f"(. = '{name}' or @aria-label = '{name}') and not(@disabled)"
    firefox.find_element(By.XPATH, f"//button[{named}]").click()


def test_a_comparison(firefox, server):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    firefox.navigate(server.workbench)
    for tray, path in (("Questioned recording", QUESTIONED), ("Known speaker", KNOWN)):
        find(f"input[aria-label='{tray}']").send_keys(str(path))
        find(f"section[aria-label='{tray}'] canvas[data-drawn]")
    find("input[placeholder='All of it']").send_keys("0-6")
    press(firefox, "Compare")
    expected = voxweigh.compare(voxweigh.Source(QUESTIONED, times="0-6"), KNOWN)
    assert find(".finding strong").text == verbal_scale.written(expected.log10_lr)
    firefox.refresh()
    assert find(".finding strong").text == verbal_scale.written(expected.log10_lr)
    picture = find(".figures img")
    Wait(firefox, PATIENCE_MS / 1000).until(lambda _: picture.get_property("naturalWidth"))
    report = firefox.find_element(By.LINK_TEXT, "Report (PDF)").get_property("href")
    assert httpx.get(report, trust_env=False).content.startswith(b"%PDF-")


def test_a_listening_test(firefox, study, tmp_path):
    with served("--study", study) as running:
        firefox.navigate(running.listeners["L01"])
        opening = "I agree to take part", "Continue", "Begin", "Listen", "Start the trials"
        for name in (*opening, "Same, likely", "Different, certain"):
            press(firefox, name)
        firefox.find_element(By.XPATH, "//h1[. = 'Thank you']")
    export_responses(study, tmp_path / "out.csv")
    assert [row["response"] for row in read_rows(tmp_path / "out.csv")] == ["7", "0"]
