"""Comparing, and choosing the audio, in Chromium."""

import json
import re
import shutil
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

import voxweigh
from tests.material import KNOWN, OTHER, QUESTIONED, pdf_text, samples, write_audio
from tests.voices import record, speak
from tests.web.driving import added, alert, button, drop, pick, region, saved
from training.generators import lpc_copy
from voxweigh.audio.source import parse_times
from voxweigh.casework import verbal_scale

TRAY = "Questioned recording"


@pytest.fixture
def call(tmp_path):
    """Two speakers, each on a channel of their own."""
    channels = np.column_stack([speak(speaker)[: 6 * 16_000] for speaker in ("m1", "m2")])
    return write_audio(tmp_path / "a&amp;b call.wav", channels)


@pytest.fixture
def talk(tmp_path):
    return write_audio(tmp_path / "talk.wav", np.append(samples(OTHER, 8), samples(QUESTIONED, 8)))


def stretches(within):
    return within.get_by_label("Stretches to use")


def test_a_comparison_from_upload_to_case_file(page, server, call, tmp_path):
    page.goto(server.workbench)
    button(page, "Compare").click()
    expect(alert(page, "Add a file under")).to_be_visible()
    questioned = added(page, TRAY, call)
    added(page, "Known speaker", KNOWN)
    button(page, "Compare").click()
    expect(alert(page, "Choose its Channel")).to_be_visible()
    questioned.get_by_label("Channel").select_option("2")
    stretches(questioned).fill("0.5—5.5")

    lost = []  # one request for progress fails
    page.route("**/jobs/*", lambda route: (lost.append(route), route.abort()), times=1)
    button(page, "Compare").press("Enter")
    expected = voxweigh.compare(voxweigh.Source(call, channel=2, times="0.5-5.5"), KNOWN)
    value = page.locator(".finding strong")
    expect(value).to_have_text(verbal_scale.written(expected.log10_lr))
    expect(page.get_by_role("img", name="Tippett").first).to_be_visible()
    assert lost

    button(page, "Compare").click()
    button(page.locator(".row", has_text=re.compile("Starting|Reading and")), "Cancel").click()
    expect(alert(page, "This is the earlier result")).to_be_visible()

    with page.expect_popup() as opened:  # it inherits the session's storage, as a duplicate does
        page.evaluate("open(location.href)")
    expect(opened.value.locator(".finding strong")).to_have_text(value.inner_text())
    for name in (call.name, KNOWN.name):
        button(opened.value, f"Remove {name}").click()
    added(opened.value, TRAY, OTHER)
    opened.value.close()
    page.reload()
    expect(stretches(questioned)).to_have_value("0.5—5.5")
    expect(questioned.locator("canvas[data-drawn]")).to_be_visible()

    report = saved(page, page.get_by_role("link", name="Report (PDF)"), tmp_path / "report.pdf")
    assert call.name in pdf_text(report)
    case = saved(page, page.get_by_role("link", name="Case file"), tmp_path / "case.json")
    shutil.copy(KNOWN, tmp_path)
    assert json.loads(case.read_text())["result"]["log10_lr"] == pytest.approx(expected.log10_lr)
    assert voxweigh.reproduce(case).reproduced
    everything = saved(page, page.get_by_role("link", name="Save all"), tmp_path / "all.zip")
    assert {call.name, KNOWN.name, "case.json"} < set(zipfile.ZipFile(everything).namelist())
    stretches(questioned).fill("0-2")
    expect(alert(page, "have changed since this result")).to_be_visible()


def test_stretches_belong_to_their_channel_and_outlast_mishaps(page, server, call):
    page.goto(server.workbench)
    questioned = added(page, TRAY, call)
    canvas, times = questioned.locator("canvas"), stretches(questioned)
    questioned.get_by_label("Channel").select_option("1")
    times.fill("0-1")
    width = canvas.bounding_box()["width"]
    canvas.click(position={"x": width / 2, "y": 50})
    page.keyboard.press("i")
    canvas.click(position={"x": width * 5 / 6, "y": 50})
    page.keyboard.press("o")
    assert np.allclose(parse_times(times.input_value()), [(0, 1), (3, 5)], atol=0.03)
    page.keyboard.press("Control+z")
    expect(times).to_have_value("0-1")

    questioned.get_by_label("Channel").select_option("2")
    expect(times).to_have_value("")
    for text, fault in (("3-2", "must start before"), ("1-60", "past the end"), ("1,5-3", "read")):
        times.fill(text)
        expect(times).to_have_accessible_description(re.compile(fault))
        expect(button(questioned, "Play")).to_be_disabled()
    times.fill("0-5.5")

    drop(canvas, "notes.wav", b"not audio")
    expect(alert(questioned, "The recording that was here is kept")).to_be_visible()
    questioned.get_by_text("More settings").click()
    turns = b"SPEAKER call 2 0 1 <NA> <NA> A\nSPEAKER call 2 1 5 <NA> <NA> B\n"
    turns = turns.replace(b"call", call.stem.replace(" ", "_").encode())
    drop(questioned.get_by_role("group", name="Labels file"), "call.rttm", turns)
    expect(alert(questioned, "several labels")).to_be_visible()
    questioned.get_by_label("Label", exact=True).fill("B")
    questioned.get_by_label("Number of speakers").fill("1")
    page.keyboard.press("Enter")
    expect(questioned).to_contain_text("Labels from call.rttm: 4.5 s are used")

    page.route("**/uploads?*", lambda route: None, times=1)  # it never arrives
    region(page, "Known speaker").locator("input[type=file]").set_input_files(KNOWN)
    with page.expect_response(lambda each: '"hmm"]' in (each.request.post_data or "")):
        page.get_by_text("Profile and systems").first.click()
        page.get_by_role("checkbox", name="hmm").check()
    page.reload()
    expect(alert(page, "known.wav: the reload broke off its upload")).to_be_visible()
    expect(questioned).to_contain_text("Labels from call.rttm: 4.5 s are used")
    expect(questioned.get_by_label("Number of speakers")).to_have_value("1")
    expect(page.get_by_label("hmm").first).to_be_checked()
    questioned.get_by_label("Channel").select_option("1")
    expect(times).to_have_value("0-1")
    assert page.evaluate("Object.keys({...sessionStorage, ...localStorage})") == ["tab"]

    added(page, TRAY, OTHER)
    button(questioned, f"Bring back {call.name}").click()
    expect(times).to_have_value("0-1")


def test_what_plays_is_what_is_chosen(page, server, talk):
    page.goto(server.workbench)
    questioned = added(page, TRAY, talk)
    canvas = questioned.locator("canvas")
    questioned.get_by_role("button", name="speaker_1").click()
    button(questioned, "Play").click()
    expect(canvas).to_have_attribute("data-played", re.compile(r"^[0-3]\."))
    with page.expect_request("**/sound?*") as asked:
        questioned.get_by_role("button", name="speaker_2").click()
    start_s = parse_times(stretches(questioned).input_value())[0][0]
    assert start_s > 7.5 and f"start={start_s}" in asked.value.url
    expect(canvas).to_have_attribute("data-played", re.compile(r"^(8|9|1\d)\."))
    with page.expect_request(lambda each: '-15"' in (each.post_data or "")) as kept:
        stretches(questioned).fill(stretches(questioned).input_value().split("-")[0] + "-15")
    # The start is still the machine's, and keeps the mark that says so.
    assert re.search(r'"times":"0:\d\d\.\d{3}001-15"', kept.value.post_data)
    with page.expect_request("**/sound?*start=2&end=3.5"):
        stretches(questioned).fill("2—3.5")
    expect(button(questioned, "Play")).to_be_visible()


def test_a_refusal_names_the_pages_controls(page, server, talk):
    page.goto(server.workbench)
    questioned = added(page, TRAY, talk)
    added(page, "Known speaker", KNOWN)
    questioned.get_by_label("Number of speakers").fill("3")
    with page.expect_request(lambda each: '"speakers":3},"known"' in (each.post_data or "")):
        button(page, "Compare").click()
    expect(questioned.get_by_role("button", name="speaker_3")).to_be_visible()
    expect(alert(page, "Choose a speaker under its picture")).to_be_in_viewport()
    expect(page.locator(".finding strong")).to_have_text("None given")
    expect(region(page, "Result")).not_to_contain_text(re.compile(r"--\w|Source\("))


def test_stereo_files_with_one_sound_need_no_choice(page, server, tmp_path):
    voice = samples(KNOWN, 4)
    twins = write_audio(tmp_path / "twins.wav", np.column_stack([voice, voice]))
    right = write_audio(tmp_path / "right.wav", np.column_stack([0 * voice, voice]))
    page.goto(server.workbench)
    with page.expect_request("**/picture?channel=2*"):
        known = added(page, "Known speaker", twins, right)
    expect(known.get_by_role("button", name="speaker_1")).to_have_count(2)
    expect(known).to_contain_text(re.compile(r"only channel 2 holds sound · [2-4]\.\d s of speech"))


def test_a_recording_is_inspected_and_a_broken_one_explained(page, server, talk):
    page.goto(server.workbench + "#inspect")
    name, tray = "<img src=x onerror=alert(1)>.wav", "Recordings of one speaker"
    drop(region(page, tray).locator(".drop"), name, b"not audio")
    expect(alert(page, "is not audio")).to_be_visible()
    button(page, f"Remove {name}").click()
    added(page, tray, talk)
    page.get_by_text("Settings of the measurements").click()
    page.get_by_label("Formant ceiling").fill("4321")
    button(page, "Measure").click()
    expect(region(page, "Measurements")).to_contain_text("4,321")
    expect(alert(page, "holds several voices")).to_be_in_viewport()
    for subject in ("F0", "vowel space", "spectral pattern"):
        expect(page.locator(".result").get_by_role("img", name=subject).first).to_be_visible()


def test_a_refusal_is_overruled_on_record(page, server, tmp_path):
    copy = lpc_copy(samples(QUESTIONED, 8), np.random.default_rng(0))
    page.goto(server.workbench)
    added(page, TRAY, write_audio(tmp_path / "copy.wav", copy))
    added(page, "Known speaker", KNOWN)
    button(page, "Compare").click()
    refusal = alert(page, "resembles converted or synthetic")
    expect(refusal).not_to_contain_text("`")
    button(refusal, "Overrule on record: it is natural speech").click()
    button(page, "Compare").click()
    expect(alert(page, "The examiner overruled this")).to_be_in_viewport()
    expect(page.locator(".blocks")).to_contain_text("The examiner overruled this")
    expect(page.locator(".finding strong")).to_have_text(re.compile(r"\d"))


def test_a_cohort_is_picked_and_its_case_file_finds_it_from_elsewhere(page, server, tmp_path):
    (cohort := tmp_path / "others").mkdir()
    for number in range(10):
        record(cohort, f"m{number}", 0)
    questioned, known = (record(tmp_path, "m20", session) for session in (0, 1))
    page.goto(server.workbench)
    added(page, TRAY, questioned)
    added(page, "Known speaker", known)
    page.get_by_role("radio", name="A cohort").check()
    button(page, "Compare").click()
    expect(alert(page, "Choose the Cohort first")).to_be_visible()
    button(page.get_by_role("group", name="Cohort"), "Choose…").click()
    pick(page, cohort)
    button(page, "Compare").click()
    case = saved(page, page.get_by_role("link", name="Case file"), tmp_path / "case.json")
    assert json.loads(case.read_text())["result"]["basis"] == "cohort"
    assert voxweigh.reproduce(case).reproduced
