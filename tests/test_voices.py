"""The generated speakers are fit to stand in for real ones."""

import numpy as np

import voxweigh
from tests.voices import speak
from voxweigh.audio.recording import RATE_HZ

SPEAKERS = [f"{sex}{number}" for sex in "fm" for number in range(6)]


def session(number):
    return [(speak(speaker, number, seconds=5), RATE_HZ) for speaker in SPEAKERS]


def test_the_encoder_finds_each_speaker_in_another_session():
    similarities = voxweigh.embed(session(0)) @ voxweigh.embed(session(1)).T
    assert similarities.argmax(axis=1).tolist() == list(range(len(SPEAKERS)))


def test_the_spoof_screen_flags_none_of_them():
    assert [each.flagged for each in voxweigh.spoof(session(0))] == [False] * len(SPEAKERS)


def test_the_names_alone_decide_the_audio():
    assert np.array_equal(speak("f1", 1, seconds=1), speak("f1", 1, seconds=1))
    assert not np.array_equal(speak("f1", 1, seconds=1), speak("f1", 1, take=1, seconds=1))
