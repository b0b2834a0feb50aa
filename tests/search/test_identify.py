import numpy as np
import pytest

import voxweigh
from tests.material import read_rows, real_speech, samples, write_audio
from voxweigh import Source
from voxweigh.profiles import files as profile_files
from voxweigh.search.identify import MIXED_NOTE


@real_speech
def test_the_enrolled_are_named_and_strangers_are_not(cli, enrolled, cast, tmp_path):
    files = [sessions[1][0] for sessions in cast.values()]
    options = "--times", "0-10", "--top", 3, "-o", tmp_path / "out.csv", "--json"
    found = cli("identify", enrolled, *files, tmp_path / "missing.wav", *options)
    assert [each["speaker"] for each in found.data] == [*list(cast)[:4], None, None, None]
    assert [len(each["candidates"]) for each in found.data] == [3] * 6 + [0]
    assert "missing.wav" in found.data[-1]["refused"] and "missing.wav" in found.err
    assert len(read_rows(tmp_path / "out.csv")) == 19
    cli("identify", enrolled, files[0], "--times", "0-0.3", status=3)


@pytest.mark.parametrize("systems", [None, "gmm", "neural,pattern"])
def test_each_lr_is_what_compare_gives(enrolled, cast, systems):
    probe = Source(next(iter(cast.values()))[1][0], times="0-5")
    (found,) = voxweigh.identify(enrolled, probe, systems=systems, exact=True)
    for candidate in found.candidates[:2]:
        known = Source(cast[candidate.speaker][0][0], times="0-12")
        expected = voxweigh.compare(probe, known, profile="neural", systems=systems)
        assert candidate.log10_lr == pytest.approx(expected.log10_lr, abs=1e-4)


def test_only_the_very_recording_is_named_outright(enrolled, cast, tmp_path):
    name, sessions = next(iter(cast.items()))
    # Most of it is a stranger, after an opening that the enrolled recording has too.
    parts = samples(sessions[0][0], 3), samples(list(cast.values())[5][0][0], 2)
    sharing = Source(write_audio(tmp_path / "call.wav", np.concatenate(parts)), voice=0)
    very, part, shared = voxweigh.identify(
        enrolled, *(Source(sessions[0][0], times=times) for times in ("0-12", "2-6")), sharing
    )
    assert [each.speaker for each in (very, part, shared)] == [name, None, None]
    for each in (very, part, shared):
        assert each.shares_audio_with == [name] and each.candidates[0].log10_lr is None
    assert "same audio" in shared.decision


@real_speech
def test_a_gallery_outlives_its_files_and_says_what_that_costs(cli, cast, tmp_path, monkeypatch):
    (own, other), path = list(cast.values())[:2], tmp_path / "g.db"
    known = write_audio(tmp_path / "known.wav", samples(own[0][0], 10))
    voxweigh.enroll(path, "A", known)
    known.unlink()
    probes = [Source(sessions[1][0], times="0-6") for sessions in (own, other)]
    assert "gone or changed" in str(voxweigh.identify(path, probes[0], systems="gmm")[0].error)
    voxweigh.enroll(path, "B", Source(other[0][0], times="0-10"))
    # B would stand out, were it not that A cannot be weighed.
    found = voxweigh.identify(path, probes[1], systems="neural,pattern")[0]
    assert [each.refused is None for each in found.candidates] == [True, False]
    assert found.candidates[0].log10_lr > 1
    assert found.speaker is None and "it may be A" in found.decision

    text = cli("identify", path, own[1][0], other[1][0], "--times", "0-6").text
    parts = "A stands out", "B stands out", "assumes natural speech"
    assert sorted(parts, key=text.index) == list(parts) and "is gone" not in text
    monkeypatch.setattr(profile_files, "_built_in_file", None)
    assert voxweigh.identify(path, probes[0])[0].speaker == "A"


def test_the_table_replaces_no_evidence(cli, gallery, tmp_path):
    audio, profile = write_audio(tmp_path / "a.wav", np.zeros(16_000)), tmp_path / "p.csv"
    profile.write_text("kept")
    assert "end in .csv" in cli("identify", gallery, "b.wav", "-o", audio, status=2).err
    for option in ("--profile", "--labels"):
        refused = cli("identify", gallery, audio, option, profile, "-o", profile, status=2)
        assert "one of the inputs" in refused.err


def test_the_exit_status_ignores_the_files_order(cli, enrolled, tmp_path):
    files = [write_audio(tmp_path / "silent.wav", np.zeros(16_000)), tmp_path / "missing.wav"]
    for order in (files, files[::-1]):
        assert "missing.wav" in cli("identify", enrolled, *order, status=3).err
        cli("spoof", *order, status=3)


def test_an_open_gallery_is_enrolled_searched_and_left_open(gallery, cast):
    name, sessions = list(cast.items())[4]
    manifest = {"path": [sessions[0][0]], "speaker": [name], "start": [0], "end": [10]}
    with voxweigh.Gallery(gallery) as opened:
        enrolment = voxweigh.enroll_manifest(opened, manifest, trust_names=True)
        found = voxweigh.identify(opened, Source(sessions[1][0], times="0-8"), "missing.wav", top=2)
        assert name in opened.voices().to_frame()["name"].tolist()
    assert enrolment.columns()["status"] == ["enrolled"]
    frame = found.to_frame("polars")
    assert frame["candidate"][0] == name and frame["rank"].to_list() == [1, 2, None]
    assert "missing.wav" in frame["refused"][2]


@real_speech
def test_two_people_under_the_best_candidates_name_are_told_of(gallery, cast):
    (name, own), (_, stranger) = list(cast.items())[::5]
    probe = Source(own[1][0], times="0-6")
    note = MIXED_NOTE.format(name=name)
    assert note not in voxweigh.identify(gallery, probe)[0].notes
    voxweigh.enroll(gallery, name, Source(stranger[0][0], times="0-6"), trust_names=True)
    assert note in voxweigh.identify(gallery, probe)[0].notes
