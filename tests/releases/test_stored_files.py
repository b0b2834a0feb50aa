"""The files that earlier releases wrote open whole, and can be used.

Each release's archive holds its files, and in `answers.json` what it said of them. Never write an
archive again: when a format changes, add a migration. A likelihood ratio may move between
releases, so only its direction is held. What a file stores must stay as it was.
"""

import json
import tarfile
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

import voxweigh
from tests.listening.simulated import take
from tests.material import read_rows, write_audio
from tests.voices import speak, write_population
from voxweigh.listening.session import Sessions
from voxweigh.listening.store import Store

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def answers(request, tmp_path, monkeypatch):
    """Unpack a release's files into the working folder, and return that release's answers."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("answers.json").read_text())


def assert_still_holds(found, recorded):
    """Every recorded value is found again. New keys may have joined, and notes be reworded."""
    if isinstance(recorded, dict):
        for key in recorded.keys() - {"notes"}:
            assert_still_holds(found[key], recorded[key])
    elif isinstance(recorded, list):
        for now, then in zip(found, recorded, strict=True):
            assert_still_holds(now, then)
    else:
        assert found == pytest.approx(recorded)


def assert_same_evidence(found, recorded):
    assert (found["log10_lr"] > 0) == (recorded["log10_lr"] > 0)
    assert found["systems"].keys() == recorded["systems"].keys()
    for name, system in recorded["systems"].items():
        assert found["systems"][name]["score"] == pytest.approx(system["score"], rel=0.1, abs=0.05)


@pytest.mark.parametrize("name", ["questioned", "other"])
def test_a_profile_keeps_its_population_and_validation_and_weighs_a_case(answers, name):
    recorded = answers["profile"][name]
    result = voxweigh.compare(f"{name}.flac", "known.flac", profile="lab.profile")
    found = result.to_dict()
    assert_same_evidence(found, recorded)
    for key in ("profile", "population", "matched", "validation"):
        assert_still_holds(found[key], recorded[key])

    voxweigh.export_case(result, "export")
    trials = read_rows("export/validation.csv")
    validation = recorded["validation"]
    assert len(trials) == validation["same_trials"] + validation["different_trials"]
    assert len({trial["known_speaker"] for trial in trials}) == validation["speakers"]


def test_a_profile_serves_with_each_of_its_systems_and_makes_a_report(answers):
    for system in ("neural", "gmm"):
        result = voxweigh.compare(
            "questioned.flac", "known.flac", profile="lab.profile", systems=system
        )
        assert result.log10_lr > 0
    voxweigh.write_report(result, "case.html")
    assert "generated voices" in Path("case.html").read_text(encoding="utf-8")


def test_a_vocabulary_profile_weighs_its_words(answers):
    words = "ladder spoon violin"
    questioned = voxweigh.Source("words-0.flac", text=words)
    known = voxweigh.Source("words-1.flac", text=f"{words} {words}")
    found = voxweigh.compare(questioned, known, profile="words.profile").to_dict()
    assert_same_evidence(found, answers["vocabulary"])
    assert_still_holds(found["validation"], answers["vocabulary"]["validation"])


def test_a_gallery_keeps_its_voices_and_identifies_them(answers):
    with voxweigh.Gallery("voices.db") as gallery:
        assert_still_holds([asdict(voice) for voice in gallery.voices()], answers["voices"])
        gallery.export("enrolled.csv")
    enrolled = [(Path(row["path"]).name, row["times"]) for row in read_rows("enrolled.csv")]
    halves = [("known.flac", "0.0000-3.5000"), ("known.flac", "3.5000-7.0000")]
    assert enrolled == [("other.flac", ""), *halves]

    (found,) = voxweigh.identify("voices.db", "questioned.flac", exact=True)
    assert found.speaker == answers["gallery"]["speaker"]
    candidates = zip(found.to_dict()["candidates"], answers["gallery"]["candidates"], strict=True)
    for now, then in candidates:
        assert now["speaker"] == then["speaker"] and now["log10_lr"] * then["log10_lr"] > 0


def test_a_gallery_takes_further_recordings_and_voices(answers):
    assert voxweigh.enroll("voices.db", "Speaker B", "other.flac").to_dict()["already"] == 1
    assert voxweigh.enroll("voices.db", "Speaker Å", "questioned.flac").to_dict()["enrolled"] == 1
    first, second = (write_audio(f"new-{n}.flac", speak("m102", n)) for n in range(2))
    voxweigh.enroll("voices.db", "Speaker C", first)
    assert voxweigh.identify("voices.db", second)[0].speaker == "Speaker C"
    with voxweigh.Gallery("voices.db") as gallery:
        gallery.remove("Speaker B")
        assert [voice.recordings for voice in gallery.voices()] == [1, 3]


@pytest.mark.parametrize("name", ["built-in", "own-profile", "population"])
def test_a_case_file_runs_again_with_all_its_settings(answers, name):
    record = json.loads(Path(f"{name}.json").read_text())
    if record["population"]:
        (folder := Path("people").resolve()).mkdir()
        write_population(folder)
    again = voxweigh.reproduce(f"{name}.json")
    assert again.recorded_log10_lr == record["result"]["log10_lr"]
    assert again.comparison.case.identifier == "2027/014"
    found, recorded = again.comparison.to_dict(), record["result"]
    assert found["log10_lr"] > 0 and found["systems"].keys() == recorded["systems"].keys()
    assert found["profile"] == recorded["profile"]
    assert recorded["propositions"]["same"] == found["propositions"]["same"]
    for now, then in [
        (found["questioned"], recorded["questioned"]),
        (found["known"][0], recorded["known"][0]),
    ]:
        assert (now["sha256"], now["spans_s"]) == (then["sha256"], then["spans_s"])
        assert now["spoof"]["screen"] == then["spoof"]["screen"]
    assert not [text for text in again.differences if ".flac" in text or "screen" in text]
    if record["population"]:
        assert found["matched"]["speakers"] == recorded["matched"]["speakers"]


@pytest.mark.parametrize(("design", "response"), [("verification", "7"), ("xab", "B")])
def test_a_study_keeps_its_responses_and_goes_on(answers, design, response):
    recorded = answers["studies"][design]
    del recorded["source"]
    assert_still_holds(voxweigh.analyse_listening(design).to_dict(), recorded)
    voxweigh.export_responses(design, "responses.csv")
    assert_still_holds(read_rows("responses.csv"), read_rows(f"{design}.csv"))

    for listener in ("L1", "L2"):
        assert voxweigh.withdraw_listener(design, listener) > 0
    with closing(Store(design)) as store:
        assert Sessions(store).current("L3")["title"] == f"A test: {design}"
    take(design, lambda step, facts: response)
    assert voxweigh.export_responses(design, "later.csv") == recorded["responses"] * 3 // 2


def test_a_spoof_screen_gives_its_scores(answers):
    found = voxweigh.spoof(["known.flac", "vocoded.flac"], screen="lab.screen")
    for now, then in zip(found, answers["screen"], strict=True):
        assert (now.flagged, now.tested_on) == (then["flagged"], then["tested_on"])
        assert now.score == pytest.approx(then["score"], rel=0.1)
