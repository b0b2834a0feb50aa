from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

import voxweigh
from benchmarks.diarization import error_rate
from tests.material import read_rows, real_speech, samples, write_audio, write_rows
from training.conversations import splice
from training.corpora import Talk
from voxweigh import Source
from voxweigh.audio.labels import read_rttm, read_textgrid
from voxweigh.audio.recording import read_audio
from voxweigh.screening.turns import turns_of


@pytest.fixture(scope="module")
def meeting(cast, tmp_path_factory):
    """Two enrolled speakers and a stranger, from their second sessions."""
    names = [list(cast)[at] for at in (0, 1, 4)]
    talks = [Talk("", name, "", "", samples(cast[name][1][0])) for name in names]
    made = splice(talks, [10] * 3, np.random.default_rng(0), (3, 6))
    return write_audio(tmp_path_factory.mktemp("meeting") / "a talk.wav", made.samples), made.turns


@real_speech
def test_turns_are_found_named_and_written(cli, meeting, enrolled, cast, tmp_path):
    path, truth = meeting
    outputs = [tmp_path / f"out.{kind}" for kind in ("rttm", "TextGrid", "svg", "png")]
    found = cli("diarize", path, "--gallery", enrolled, "--json", *(f"-o{o}" for o in outputs)).data
    turns = read_rttm(outputs[0])["a_talk"]
    assert error_rate([(truth, turns)]) < 0.07
    assert {t.label for t in read_textgrid(outputs[1])["speakers"]} >= {t.label for t in turns}
    names = sorted(each["speaker"] for each in found["speakers"])
    assert names[:2] == list(cast)[:2] and names[2].startswith("speaker_")
    assert "<svg" in outputs[2].read_text() and outputs[3].read_bytes().startswith(b"\x89PNG")


def test_an_enrolled_turn_gives_its_name_to_no_other_speaker(meeting, tmp_path):
    path, (first, second, *_) = meeting
    voxweigh.enroll(tmp_path / "g.db", "Bob", Source(path, times=[(0, first.end_s - 0.5)]))
    two_turns = Source(path, times=[(0, second.end_s)])
    found = voxweigh.diarize(two_turns, gallery=tmp_path / "g.db", profile="classic", speakers=2)
    own, other = found.speakers
    assert own.speaker == "speaker_1" and "same audio" in own.candidates[0].refused
    assert other.speaker == "speaker_2" and other.candidates[0].log10_lr < 1
    assert (found.profile, found.gallery_profile) == ("classic", "neural")
    for words in ("speaker_1: Nobody is named", "assumes natural speech"):
        assert any(words in note for note in found.notes)


def test_rounded_turns_never_overlap():
    recording = read_audio((np.zeros(100 * 4000, np.int16), 4000))
    speakers = np.arange(9000) // 7 % 2
    turns = turns_of(SimpleNamespace(recording=recording), speakers[:, None] == [0, 1])
    assert len(turns) > 1000 and all(a.end_s <= b.start_s for a, b in pairwise(turns))


def test_a_voice_can_be_picked_for_the_spoof_screen(cli, meeting):
    (found,) = cli("spoof", meeting[0].parent, "--times", "0-14", "--voice", 2, "--json").data
    assert found["path"] == str(meeting[0]) and found["flagged"] is False


def test_it_works_without_weights_and_with_a_stated_number(meeting, bare_home):
    path, truth = meeting
    found = voxweigh.diarize(path, speakers=3)
    assert found.profile == "classic" and error_rate([(truth, found.turns)]) < 0.15
    assert "segmentation model is not installed" in found.notes[0]
    assert len(voxweigh.diarize(path, speakers=2).speakers) == 2


def test_times_are_those_of_the_file(meeting):
    found = voxweigh.diarize(Source(meeting[0], times="5-9,20-24"), profile="classic")
    assert all(
        5 <= t.start_s < t.end_s <= 9 or 20 <= t.start_s < t.end_s <= 24 for t in found.turns
    )
    assert sum(turn.end_s - turn.start_s for turn in found.turns) > 6


def test_silence_has_no_speakers_and_a_moment_has_one(cli, meeting, tmp_path):
    assert voxweigh.diarize((np.zeros(32_000), 16_000), tmp_path / "a.TextGrid").speakers == []
    for profile in ("neural", "classic"):
        assert (
            len(voxweigh.diarize(Source(meeting[0], times="0-1.2"), profile=profile).speakers) == 1
        )
    assert (
        "too little" in cli("diarize", meeting[0], "--times", "0-2", "--speakers", 5, status=3).err
    )
    assert "must end in" in cli("diarize", meeting[0], "-o", tmp_path / "a.txt", status=2).err


@real_speech
def test_compare_refuses_several_voices_until_one_is_picked(cli, meeting, cast):
    (path, truth), name = meeting, next(iter(cast))
    command = "compare", path, cast[name][0][0], "--known-times", "0-10", "--json"
    refused = cli(*command, status=3)
    assert "several voices" in refused.err and "--questioned-voice" in refused.err
    assert {turn["speaker"] for turn in refused.data["questioned"]["turns"]} == {1, 2, 3}
    own = list(dict.fromkeys(turn.label for turn in truth)).index(name) + 1
    assert cli(*command, "--questioned-voice", own).data["log10_lr"] > 1.5
    assert cli(*command, "--questioned-voice", own % 3 + 1).data["log10_lr"] < 0
    assert "user's word" in cli(*command, "--questioned-voice", 0).data["notes"][0]
    absent = cli(*command, "--questioned-voice", "speaker_9", "--profile", "classic", status=2)
    assert "no speaker_9" in absent.err


@pytest.mark.parametrize("profile", ["neural", "classic"])
def test_the_same_check_cleans_enrolments(meeting, profile, tmp_path):
    found = voxweigh.enroll(tmp_path / "g.db", "A", meeting[0], profile=profile)
    assert "several voices" in str(found.files[0].error) and found.voices == 0
    assert not (tmp_path / "g.db").exists()


def test_the_same_check_cleans_populations(meeting, people, tmp_path):
    rows = read_rows(people)
    rows.append(rows[0] | {"path": meeting[0], "speaker": "mixed", "times": ""})
    found = voxweigh.validate(write_rows(tmp_path / "people.csv", rows), profile="classic")
    assert any("a talk.wav: its session holds several voices" in note for note in found.notes)
    assert [each.speakers for each in found.identification] == [2, 5, 10]
    assert found.identification[0].rank1 >= found.identification[-1].rank1 > 0.3


def test_a_doubtful_second_voice_is_noted_and_not_refused(meeting, monkeypatch):
    for name in ("_CLEAR_FRAMES", "_CLEAR_SHARE"):
        monkeypatch.setattr(f"voxweigh.screening.second_voice.{name}", np.inf)
    found = voxweigh.inspect(Source(meeting[0], times="0-14"))
    assert found.usable and "perhaps_several_voices" in [each.code for each in found.findings]
