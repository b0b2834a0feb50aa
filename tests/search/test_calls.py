"""Two-party calls: picking a voice, overlap, crosstalk, greetings, and searching by voice."""

import numpy as np
import pytest

import voxweigh
from tests.material import KNOWN, OTHER, real_speech, samples, write_audio
from voxweigh import Source
from voxweigh.audio.labels import read_textgrid
from voxweigh.audio.recording import RATE_HZ
from voxweigh.screening.turns import Turn, spans_alone


def level(audio):
    return 0.05 * audio / audio.std()


def codes(source, **method):
    """The findings on a questioned recording, whether or not it is refused."""
    try:
        found = voxweigh.compare(source, Source(KNOWN, times="0-4"), **method)
    except voxweigh.RefusedError as error:
        found = error.comparison
    return {each.code: each for each in found.questioned.findings}


@pytest.fixture(scope="module")
def parties(cast):
    """Eight seconds of an enrolled speaker and of a stranger, from their second sessions."""
    return [level(samples(list(cast.values())[at][1][0], 8)) for at in (0, 4)]


@pytest.fixture(scope="module")
def call(parties, tmp_path_factory):
    """They take turns of four seconds, and the enrolled speaker begins."""
    turns = [
        half for halves in zip(*(np.split(p, 2) for p in parties), strict=True) for half in halves
    ]
    return write_audio(tmp_path_factory.mktemp("call") / "call.wav", np.concatenate(turns))


@pytest.fixture(scope="module")
def stereo(parties, tmp_path_factory):
    """One after the other, each on a channel that the other leaks into, 22 dB down and late."""
    silence = np.zeros_like(parties[0])
    both = np.column_stack([np.r_[parties[0], silence], np.r_[silence, parties[1]]])
    both += 0.08 * np.roll(both[:, ::-1], RATE_HZ // 10, axis=0)
    both += np.random.default_rng(0).normal(0, 1e-4, both.shape)
    return write_audio(tmp_path_factory.mktemp("stereo") / "stereo.wav", both)


def test_a_voice_alone_leaves_out_overlap_and_a_margin():
    turns = [Turn(0, 10, 1), Turn(4, 5, 2), Turn(9.5, 12, 2)]
    assert spans_alone(turns, 1) == [(0, 3.85), (5.15, 9.35)]
    assert spans_alone(turns, 2) == [(10.15, 12)]


def test_a_stated_number_of_speakers_numbers_the_voices_as_diarize_does(cli):
    one_man = Source(OTHER, speakers=2)
    turns = voxweigh.diarize(OTHER, speakers=2, profile="classic")
    assert codes(one_man, profile="classic")["several_voices"].refuses
    options = "--questioned-speakers", 2, "--questioned-voice", "speaker_1", "--profile", "classic"
    used = cli("compare", OTHER, KNOWN, *options, "--json").data["questioned"]["spans_s"]
    alone = Source(OTHER, times=turns.times("speaker_1", alone=True)).spans()
    assert np.allclose(used, alone, atol=1e-3)
    with pytest.raises(voxweigh.InputError, match="from 1 to 2"):
        Source(OTHER, speakers=2, voice=3)


@pytest.mark.parametrize("ending", ["rttm", "TextGrid"])
def test_a_result_says_that_a_machine_chose_uncorrected_turns(call, tmp_path, ending):
    labels = tmp_path / f"call.{ending}"
    voxweigh.diarize(call, labels, speakers=2, profile="classic")
    labels.write_text(labels.read_text().replace("speaker_1", "suspect"))
    chosen = Source(call, labels=labels, label="suspect")
    assert (
        "no boundary was corrected" in codes(chosen, profile="classic")["automatic_turns"].message
    )
    by_hand = Source(call, times=np.round(chosen.spans(), 2).tolist())
    assert "automatic_turns" not in codes(by_hand, profile="classic")


@real_speech
def test_overlap_is_found_and_enters_neither_voice(parties, segmentation_model, tmp_path):
    late = np.zeros(5 * RATE_HZ)
    path = write_audio(tmp_path / "a.wav", np.r_[parties[0], late] + np.r_[late, parties[1]])
    found = voxweigh.diarize(path, tmp_path / "a.TextGrid")
    tier = read_textgrid(tmp_path / "a.TextGrid")["speakers"]
    both = [each for each in tier if each.label == "speaker_1 + speaker_2"]
    assert sum(each.end_s - each.start_s for each in both) > 1
    for name in ("speaker_1", "speaker_2"):
        for start, end in Source(path, times=found.times(name, alone=True)).spans():
            assert all(end <= each.start_s or start >= each.end_s for each in both)


@real_speech
@pytest.mark.parametrize("profile", ["neural", "classic"])
def test_a_greeting_before_a_few_words_is_refused(parties, profile):
    greeted = np.concatenate([each[: 3 * RATE_HZ] for each in parties])
    assert codes((greeted, RATE_HZ), profile=profile)["several_voices"].refuses


def test_crosstalk_is_neither_a_voice_nor_speech(stereo, parties):
    found = voxweigh.inspect(Source(stereo, channel=1))
    assert found.usable and "crosstalk" in [each.code for each in found.findings]
    late_s = sum(max(0, end - max(start, 8.2)) for start, end in found.speech_in_file())
    assert late_s < 0.3 and found.speech_s > 0.9 * voxweigh.inspect((parties[0], RATE_HZ)).speech_s
    with pytest.raises(voxweigh.InputError, match="only a faint copy"):
        voxweigh.inspect(Source(stereo, channel=1, times="9-15"))


def test_a_channel_without_crosstalk_is_left_whole(parties):
    found = voxweigh.inspect(Source(np.column_stack(parties), rate=RATE_HZ, channel=2))
    assert found.recording.spans == ((0, 8),)


@real_speech
def test_identify_answers_for_each_voice_and_allows_for_the_choice(cli, enrolled, cast, call):
    name = next(iter(cast))
    first, second = voxweigh.identify(enrolled, call, exact=True)
    assert [(each.voice, each.speaker) for each in (first, second)] == [(1, name), (2, None)]
    assert first.spans_s[0][0] < 1 and 3.5 < second.spans_s[0][0] < 5
    own, other = (next(c for c in e.candidates if c.speaker == name) for e in (first, second))
    mean = np.log10((10**own.log10_lr + 10**other.log10_lr) / 2)
    assert own.recording_log10_lr == other.recording_log10_lr == pytest.approx(mean)
    alone = voxweigh.compare(Source(call, voice=1), Source(cast[name][0][0], times="0-12"))
    assert own.log10_lr == pytest.approx(alone.log10_lr, abs=1e-4)
    text = cli("identify", enrolled, call).text
    assert all(words in text for words in ("speaker_2", "whole recording", "mean of their LRs"))


@real_speech
def test_identify_answers_for_each_channel(enrolled, cast, stereo):
    found = voxweigh.identify(enrolled, stereo)
    expected = [(1, None, next(iter(cast))), (2, None, None)]
    assert [(each.channel, each.voice, each.speaker) for each in found] == expected


def test_enroll_takes_a_chosen_voice(cli, call, tmp_path):
    command = "enroll", tmp_path / "g.db", "Ann", call, "--speakers", 2, "--profile", "classic"
    assert "--voice" in cli(*command, status=3).err
    assert cli(*command, "--voice", 2, "--json").data["enrolled"] == 1
    with voxweigh.Gallery(tmp_path / "g.db") as gallery:
        assert 2 < gallery.voices()[0].speech_s < 8
