"""The pages from end to end, in Chromium."""

import json
import re
import shutil
import zipfile
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

import voxweigh
from benchmarks.serving import served
from tests.material import KNOWN, OTHER, QUESTIONED, pdf_text, read_rows, samples, write_audio
from training.generators import lpc_copy
from voxweigh.audio.recording import RATE_HZ
from voxweigh.audio.source import parse_times
from voxweigh.casework import verbal_scale
from voxweigh.listening.create import create_study
from voxweigh.listening.responses import export_responses
from voxweigh.listening.xab import Xab

HURRIED = "Audio = class extends Audio { constructor() { super(); this.defaultPlaybackRate = 4 } }"


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def added(page, tray, *paths):
    region = page.get_by_role("region", name=tray, exact=True)
    region.get_by_label(tray, exact=True).set_input_files(paths)
    expect(region.locator("canvas[data-drawn]")).to_have_count(len(paths))
    return region


def saved(page, control, path):
    with page.expect_download() as download:
        control.click()
    download.value.save_as(path)
    return path


def test_a_comparison_from_upload_to_case_file(page, server, tmp_path):
    voices = [samples(QUESTIONED), samples(OTHER)]
    length = min(map(len, voices))
    call = tmp_path / "a&amp;b call.wav"
    write_audio(call, np.column_stack([voice[:length] for voice in voices[::-1]]))
    page.goto(server.workbench)
    button(page, "Compare").click()
    expect(page.get_by_role("alert").filter(has_text="Add a file under")).to_be_visible()
    questioned = added(page, "Questioned recording", call)
    added(page, "Known speaker", KNOWN)
    expect(questioned.get_by_role("heading", level=3)).to_have_text(call.name)
    button(page, "Compare").click()
    expect(page.get_by_role("alert").filter(has_text="Channel: 1")).to_be_visible()

    questioned.get_by_label("Channel").select_option("2")
    questioned.locator("canvas").focus()
    for key in ("Shift+ArrowRight", "i", "End", "o", "Home", "Space"):
        page.keyboard.press(key)
    expect(questioned.locator("article")).to_have_attribute("data-played", re.compile(r"^[1-9]"))
    page.keyboard.press("Space")
    expect(button(questioned, "Play")).to_be_visible()
    times = questioned.get_by_label("Stretches to use").input_value()
    button(page, "Compare").click()
    page.locator("[role=status]:has-text('…') + button:visible").last.click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    button(page, "Compare").press("Enter")

    expected = voxweigh.compare(voxweigh.Source(call, channel=2, times=times), KNOWN)
    expect(page.locator(".finding strong")).to_have_text(verbal_scale.written(expected.log10_lr))
    expect(page.get_by_role("img", name="Tippett plot")).to_be_visible()
    report = saved(page, page.get_by_role("link", name="Report (PDF)"), tmp_path / "report.pdf")
    assert call.name in pdf_text(report)
    case = saved(page, page.get_by_role("link", name="Case file"), tmp_path / "case.json")
    shutil.copy(KNOWN, tmp_path)
    assert json.loads(case.read_text())["result"]["log10_lr"] == pytest.approx(expected.log10_lr)
    assert voxweigh.reproduce(case).reproduced
    everything = saved(page, page.get_by_role("link", name="Save all"), tmp_path / "all.zip")
    assert {call.name, KNOWN.name, "case.json"} < set(zipfile.ZipFile(everything).namelist())
    questioned.get_by_label("Stretches to use").fill("0-2")
    expect(page.get_by_text("have changed since this result")).to_be_visible()


def test_several_voices_and_synthetic_speech_are_announced_above_the_result(
    page, server, man, other_man, tmp_path
):
    own = samples(man[0][0], 8)
    talk = write_audio(tmp_path / "talk.wav", np.append(samples(other_man[0][0], 8), own))
    copy = write_audio(tmp_path / "copy.wav", lpc_copy(own, np.random.default_rng(0)))
    page.goto(server.workbench)
    added(page, "Known speaker", man[1][0])
    for path, words in ((talk, "Choose a speaker"), (copy, "resembles converted or synthetic")):
        added(page, "Questioned recording", path)
        button(page, "Compare").click()
        expect(page.get_by_role("alert").filter(has_text=words)).to_be_in_viewport()
        assert (page.locator(".finding strong").inner_text() == "None given") == (path == talk)
        expect(page.locator(".finding")).not_to_contain_text("--")
        button(page, f"Remove {path.name}").click()


def test_a_label_file_is_drawn_and_the_work_survives_a_reload(page, server, tmp_path):
    call = write_audio(
        tmp_path / "call.wav", np.column_stack([samples(OTHER, 6), samples(QUESTIONED, 6)])
    )
    turns = tmp_path / "call.rttm"
    turns.write_text("SPEAKER call 1 0 1 <NA> <NA> A\nSPEAKER call 1 1 5 <NA> <NA> B\n")
    page.goto(server.workbench)
    questioned = added(page, "Questioned recording", call)
    added(page, "Known speaker", KNOWN)
    questioned.get_by_label("Channel").select_option("2")
    questioned.get_by_text("More settings").click()
    questioned.get_by_label("Labels").set_input_files(turns)
    expect(questioned.get_by_role("alert").filter(has_text="several labels")).to_be_visible()
    questioned.get_by_label("Label", exact=True).fill("B")
    questioned.get_by_label("Stretches to use").fill("0-5.5")
    expect(questioned).to_contain_text("Labels from call.rttm: 4.5 s are used")
    page.get_by_label("gmm").check()
    voxweigh.find_phones(voxweigh.Source(call, channel=2), tmp_path / "call.TextGrid")
    questioned.get_by_label("Speech sounds").set_input_files(tmp_path / "call.TextGrid")
    expect(questioned).to_contain_text("Speech sounds from call.TextGrid")
    with page.expect_response(lambda each: '"comparison":{"id"' in (each.request.post_data or "")):
        button(page, "Compare").click()
    source = voxweigh.Source(call, channel=2, labels=turns, label="B", times="0-5.5")
    expected = verbal_scale.written(voxweigh.compare(source, KNOWN, systems="gmm").log10_lr)
    expect(page.locator(".finding strong")).to_have_text(expected)

    expect(page.locator(".result").first).to_contain_text("phone labels played no part")
    outdated = page.get_by_text("have changed since this result")
    page.reload()
    expect(page.locator(".finding strong")).to_have_text(expected)
    expect(questioned).to_contain_text("Labels from call.rttm: 4.5 s are used")
    expect(questioned.get_by_label("Channel")).to_have_value("2")
    expect(page.get_by_label("gmm")).to_be_checked()
    expect(outdated).to_have_count(0)
    with page.expect_response(lambda each: "have changed" in (each.request.post_data or "")):
        button(questioned, "Remove the labels").click()
    page.reload()
    expect(outdated).to_be_visible()
    assert page.evaluate("Object.keys({...sessionStorage, ...localStorage})") == ["tab"]


def test_a_recording_is_inspected_and_a_broken_one_explained(page, server):
    page.goto(server.workbench + "#inspect")
    name = "<img src=x onerror=alert(1)>.wav"
    broken = {"name": name, "mimeType": "audio/wav", "buffer": b"not audio"}
    page.locator("input[aria-label='Recordings of one speaker']").set_input_files([broken])
    expect(page.get_by_role("alert").filter(has_text="is not audio")).to_be_visible()
    button(page, f"Remove {name}").click()
    added(page, "Recordings of one speaker", KNOWN)
    button(page, "Measure").click()
    for subject in ("F0", "vowel space", "spectral pattern"):
        expect(page.locator(".result").get_by_role("img", name=subject).first).to_be_visible()


def test_a_listener_takes_a_test_by_keyboard_across_a_reload_and_a_killed_server(
    page, study, tmp_path
):
    with served("--study", study) as running:
        link = running.listeners["L07"]
        page.goto(link)
        expect(page.get_by_role("heading")).to_have_text("<i>Voices</i>")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.get_by_label("Age", exact=True).fill("41")
        for name in ("Continue", "Begin", "Listen", "Start the trials"):
            button(page, name).press("Enter")
        expect(button(page, "Same, certain")).to_be_disabled()
        expect(button(page, "Same, certain")).to_be_enabled()
        page.keyboard.press("0")
        expect(page.get_by_text("1 of 2 trials")).to_be_visible()
        page.reload()
        button(page, "Continue").press("Enter")
        expect(button(page, "Different, sure")).to_be_enabled()
        running.process.kill()
    page.keyboard.press("2")
    expect(page.get_by_role("alert")).to_contain_text("tries again")
    with served("--study", study, "--port", urlsplit(link).port):
        expect(page.get_by_role("heading")).to_have_text("Thank you")
    export_responses(study, tmp_path / "out.csv")
    rows = read_rows(tmp_path / "out.csv")
    assert [(row["response"], row["listener_age"]) for row in rows] == [("9", "41"), ("1", "41")]


def test_an_xab_test_starts_with_practice(page, speakers, tmp_path):
    design = Xab(target="known", trials=1, identical=0, practice=1, sample_s=0.3)
    create_study(speakers, tmp_path / "study", design=design, listeners=2)
    with served("--study", tmp_path / "study") as running:
        page.add_init_script(HURRIED)
        page.goto(running.listeners["L2"])
        for name in ("I agree to take part", "Continue", "Begin"):
            button(page, name).click()
        expect(page.get_by_role("heading")).to_contain_text("Practice")
        for name in ("B", "Start the test", "A"):
            button(page, name).click()
        expect(page.get_by_role("heading")).to_have_text("Thank you")
    export_responses(tmp_path / "study", tmp_path / "out.csv")
    (row,) = read_rows(tmp_path / "out.csv")
    assert (row["first"], row["response"]) == ("b", "b")


def test_voices_are_enrolled_identified_and_picked_by_their_turns(page, server, tmp_path):
    page.goto(server.workbench + "#voices")
    page.get_by_label("Gallery file").fill(str(tmp_path / "voices.gallery"))
    for name, recording in (("<b>Ann</b>", KNOWN), ("Other", OTHER)):
        added(page, "Enrol a voice", recording)
        page.get_by_label("Name", exact=True).fill(name)
        button(page, "Enrol").click()
        expect(page.get_by_role("cell", name=name, exact=True)).to_be_visible()
    first, second = samples(QUESTIONED), samples(OTHER)
    tray = added(page, "Identify", write_audio(tmp_path / "talk.wav", np.append(first, second)))
    tray.get_by_role("button", name="<b>Ann</b>").click()
    chosen = parse_times(tray.get_by_label("Stretches to use").input_value())
    assert chosen[-1][1] == pytest.approx(len(first) / RATE_HZ, abs=1.5)
    button(page, "Identify").click()
    expect(page.locator(".result:visible")).to_contain_text("<b>Ann</b> stands out")
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Remove Other from the gallery").click()
    expect(page.get_by_text("1 voice in")).to_be_visible()


def test_practice_gives_feedback_only_in_training_and_feeds_imitation(page, server, tmp_path):
    def record(count):
        button(page, "Record").press("Enter")
        expect(button(page, "Stop")).to_have_attribute("data-seconds", re.compile("[2-9]"))
        page.keyboard.press("Enter")
        expect(rounds.locator("tbody tr")).to_have_count(count)

    page.goto(server.workbench + "#practice")
    target, rounds = added(page, "Target voice", OTHER), page.get_by_role("region", name="Rounds")
    record(1)
    page.get_by_label("Feedback in training").select_option("audio-score")
    button(page, "2. Training").click()
    record(1)
    expect(target.locator("article")).to_have_attribute("data-played", re.compile(r"\d"))
    expect(rounds.get_by_role("status")).to_have_text(re.compile(r"Score -?\d"))
    button(page, "3. Evaluation").click()
    record(1)
    expect(target).to_be_hidden()
    expect(rounds).not_to_contain_text("Score")
    expect(rounds.get_by_role("button", name=re.compile("Play|Hear"))).to_have_count(0)
    zipfile.ZipFile(
        saved(page, button(page, "Save the recordings"), tmp_path / "all.zip")
    ).extractall(tmp_path)
    rows = read_rows(tmp_path / "manifest.csv")
    stages = ["target", "natural", "audio-score training", "audio-score evaluation"]
    assert [row["stage"] for row in rows] == stages
    assert voxweigh.inspect(tmp_path / rows[-1]["path"]).speech_s > 1
    button(page, "Analyse").click()
    expect(page.locator(".result:visible")).to_contain_text(stages[-1])
