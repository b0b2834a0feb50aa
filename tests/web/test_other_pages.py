"""Galleries, imitation and models, in Chromium."""

import os
import re
import zipfile

import numpy as np
from playwright.sync_api import expect

import voxweigh
from benchmarks.serving import served
from tests.material import KNOWN, OTHER, QUESTIONED, read_rows, samples, write_audio
from tests.voices import record
from tests.web.driving import added, alert, button, go_to, pick, pick_new, region, saved
from training.reference_encoder import checkpoint
from voxweigh.arrays import unit_length
from voxweigh.audio.codecs import transcode

ENROL = "Enrol a voice"


def enrol(page, name, *paths):
    if paths:
        added(page, ENROL, *paths)
    region(page, ENROL).get_by_label("Name", exact=True).fill(name)
    button(page, "Enrol").click()
    return page.get_by_role("group", name=f"Enrolment of {name}").first


def declare_natural(tray):
    """The examples are synthesised, and the screen notices that in some cuts of them."""
    tray.get_by_text("More settings").last.click()
    tray.get_by_label("it is natural speech").last.check()


def held(path):
    with voxweigh.Gallery(path) as gallery:
        return [(each.speaker, each.path) for each in gallery.recordings()]


def test_a_gallery_is_filled_corrected_and_searched(page, server, tmp_path):
    path, ann = tmp_path / "voices.gallery", "<b>Ann</b>"
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(server.workbench + "#voices")
    button(page, "New gallery…").click()
    pick_new(page, path)
    first = enrol(page, "Anne", KNOWN)
    region(page, ENROL).get_by_label("Name", exact=True).fill("Next")
    expect(first).to_contain_text("enrolled as Anne")
    expect(region(page, ENROL).get_by_label("Name", exact=True)).to_have_value("Next")

    stranger = record(tmp_path, "f1", 1).rename(tmp_path / "other.flac")
    wrong = enrol(page, "Anne", stranger)
    expect(wrong).not_to_contain_text("--")
    button(wrong, "The name is right: enrol it").click()
    listed = region(page, "Gallery")
    button(listed, "Anne").click()
    button(page, "Remove other.flac from Anne").click()
    expect(button(page, "Remove other.flac from Anne")).to_have_count(0)
    listed.get_by_label("New name").fill(ann)
    button(listed, "Rename").click()
    expect(button(listed, ann)).to_be_visible()
    assert held(path) == [(ann, "known.wav")]

    cut = write_audio(tmp_path / "cut.wav", transcode(samples(KNOWN, 7)[16_000:], "gsm"))
    declare_natural(added(page, ENROL, cut))
    expect(enrol(page, "Bob")).to_contain_text("same audio")
    probes = added(page, "Identify", QUESTIONED, cut)
    declare_natural(probes)
    expect(probes.get_by_role("button", name=ann)).to_have_count(1)
    button(page, "Identify").click()
    result = region(page, "Candidates")
    expect(result).to_contain_text(f"{ann} stands out")
    expect(result).to_contain_text("shares audio with what is enrolled")
    expect(result).not_to_contain_text("is gone")
    button(page, f"Remove {ann} from the gallery").click()
    expect(listed).to_contain_text("0 voices")
    expect(probes.get_by_role("button", name="speaker_1")).to_have_count(2)
    expect(alert(result, "Outdated")).to_be_visible()


def test_every_voice_can_be_reached_and_changes_go_to_the_listed_gallery(page, server, tmp_path):
    large, small = tmp_path / "large.gallery", tmp_path / "small.gallery"
    with voxweigh.Gallery(large, profile=voxweigh.load_profile("neural")) as gallery:
        vectors = unit_length(np.random.default_rng(0).standard_normal((230, 192), "f4"))
        gallery.put_voices([f"Voice {number:03}" for number in range(230)], vectors)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(server.workbench + "#voices")
    listed = region(page, "Gallery")
    button(page, "Open a gallery…").click()
    dialog = go_to(page, tmp_path)
    dialog.get_by_label("Or paste a path").fill(str(tmp_path / "mistyped.gallery"))
    page.keyboard.press("Enter")
    expect(alert(dialog, "cannot be opened")).to_be_visible()
    button(dialog, "Cancel").click()

    button(page, "New gallery…").click()
    pick_new(page, small)
    enrolment = enrol(page, "Voice 229", KNOWN)
    button(page, "Open a gallery…").click()
    pick(page, large)
    expect(enrolment).to_contain_text("enrolled as Voice 229")
    button(listed, "Next").click()
    expect(button(listed, "Voice 050")).to_be_visible()
    listed.get_by_label("Find a name").fill("229")
    page.keyboard.press("Enter")
    button(page, "Remove Voice 229 from the gallery").click()
    expect(listed).to_contain_text("229 voices")
    assert held(small) == [("Voice 229", "known.wav")]

    # The gallery is locked, so this enrolment is still waiting when it is cancelled.
    with voxweigh.Gallery(large) as gallery, gallery.transaction(write=True):
        cancelled = enrol(page, "Bob", OTHER)
        button(cancelled, "Cancel").click()
        expect(cancelled).to_contain_text("Cancelled. Nothing is enrolled as Bob.")
    button(cancelled, "Put back in the form").click()
    expect(button(region(page, ENROL), "other.flac")).to_be_visible()


def test_practice_with_the_microphone_feeds_imitation(page, server, tmp_path):
    def attempt():
        button(page, "Record").press("Enter")
        expect(button(page, "Stop")).to_have_attribute("data-seconds", re.compile("[2-9]"))
        page.keyboard.press("Enter")
        expect(rounds.locator("tbody tr")).to_have_count(1)

    page.goto(server.workbench + "#practice")
    target, rounds = added(page, "Target voice", OTHER), region(page, "Rounds")
    rounds.get_by_label("Phrase").fill("a phrase")
    page.route("**/uploads?*", lambda route: route.abort(), times=1)
    attempt()
    button(rounds, "Upload it again").click()
    rounds.get_by_label("Feedback in training").select_option(label="Both")
    button(page, "2. Training").click()
    attempt()
    expect(target.locator("canvas")).to_have_attribute("data-played", re.compile(r"\d"))
    score = rounds.get_by_role("table").get_by_role("status")
    expect(score).to_have_text(re.compile(r"^-?\d+\.\d\d$"))
    before = score.inner_text()
    target.get_by_label("Stretches to use").fill("0-4")
    expect(score).to_have_text(re.compile(rf"^(?!{before})-?\d+\.\d\d$"))
    button(page, "3. Evaluation").click()
    attempt()
    expect(target).to_be_hidden()
    expect(rounds).not_to_contain_text("Score")
    expect(rounds.get_by_role("button", name=re.compile("Play|Hear"))).to_have_count(0)

    packed = saved(page, button(page, "Save the recordings"), tmp_path / "all.zip")
    zipfile.ZipFile(packed).extractall(tmp_path)
    rows = read_rows(tmp_path / "manifest.csv")
    stages = ["target", "natural", "audio-score training", "audio-score evaluation"]
    assert [(row["stage"], row["text"]) for row in rows] == [(each, "a phrase") for each in stages]
    heard = voxweigh.inspect(tmp_path / rows[1]["path"])
    assert heard.speech_s > 1 and heard.recording.format.codec == "pcm_s16le"
    rounds.get_by_label("Phrase").fill("")
    button(page, "Analyse").click()
    expect(region(page, "What changed")).to_contain_text(stages[-1])
    button(page, "Delete attempt 1").click()
    expect(alert(page, "Analyse again")).to_be_visible()


def test_a_model_is_installed_from_the_page(page, tmp_path):
    with served(env=os.environ | {"VOXWEIGH_HOME": str(tmp_path)}) as server:
        page.goto(server.workbench)
        page.get_by_role("link", name="Install it under Models").click()
        neural = region(page, "neural")
        expect(neural).to_contain_text("Not installed")
        page.get_by_label("Model file").set_input_files(KNOWN)
        expect(alert(page, "is none of these models")).to_be_visible()
        page.get_by_label("Model file").set_input_files(checkpoint())
        expect(neural.locator(".badge")).to_have_text("Installed")
    assert (tmp_path / "models" / checkpoint().name).is_file()
