from pathlib import Path

import pytest

import voxweigh
from tests.material import KNOWN, corpus, samples
from voxweigh.audio.labels import Interval
from voxweigh.features.segments import sphinx
from voxweigh.features.segments.phones import agreement
from voxweigh.features.spelling import guessed_phones


def test_an_unknown_word_does_not_count_against_the_others():
    heard = [Interval(0, 1, "S"), Interval(1, 2, "IY")]
    assert agreement([Interval(0, 1, "S"), Interval(1, 2, sphinx.UNKNOWN_SOUND)], heard) == 1
    assert agreement([Interval(0, 0.1, "S"), Interval(0.1, 2, sphinx.UNKNOWN_SOUND)], heard) < 0.2


@pytest.mark.parametrize(
    ("word", "phones"),
    [("müller", "M AH L ER"), ("cecile", "S EH S IH L"), ("shah", "SH AE"), ("北京", "")],
)
def test_an_unknown_word_gets_sounds_from_its_spelling(word, phones):
    assert guessed_phones(word) == phones.split()


def test_a_short_text_with_an_unknown_word_is_still_aligned():
    path = next(row["path"] for row in corpus("an4") if row["text"] == "ENTER SIXTY ONE")
    found = voxweigh.find_phones(voxweigh.Source(path, text="Entaire sixty one"))
    assert found.origin == "aligned"
    assert [each.label for each in found.phones] == ["S", "IH", "K", "S", "T", "IY", "W", "AH", "N"]


def test_marks_that_nobody_said_do_not_cost_the_text():
    audio, text = samples(KNOWN, 1.5), "I usually walk to the"
    found = sphinx.align(audio, f"{text} {'xxx ' * 6}")
    assert [each.label for each in found.words][:5] == text.lower().split()


def test_pocketsphinx_is_given_no_path_that_windows_would_misread(tmp_path, monkeypatch):
    pocketsphinx = pytest.importorskip("pocketsphinx")
    audio, text = samples(KNOWN, 1.5), "I usually walk to the"
    expected, before = (sphinx.recognise(audio), sphinx.align(audio, text)), Path.cwd()
    (folder := tmp_path / "Müller").symlink_to(pocketsphinx.get_model_path())

    class OnWindows(pocketsphinx.Decoder):
        def __init__(self, **settings):
            assert str(settings).isascii()
            super().__init__(**settings)

    monkeypatch.setattr(pocketsphinx, "Decoder", OnWindows)
    monkeypatch.setattr(pocketsphinx, "get_model_path", lambda name: str(folder / name))
    assert (sphinx.recognise(audio), sphinx.align(audio, text)) == expected
    assert sphinx.recognise(audio, str(folder / "en-us" / "en-us")) and Path.cwd() == before


def test_without_pocketsphinx_only_the_speech_sounds_are_missing(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(sphinx, "is_installed", lambda: False)
    found = cli("inspect", KNOWN, "--times", "0-3", "--json", "--report", tmp_path / "r.html").data
    assert found["f0"] and found["formants"]["vowel_origin"] == "unavailable"
    tokens = "inspect", KNOWN, "--times", "0-3", "--tokens", tmp_path / "tokens.csv"
    assert "needs pocketsphinx" in cli(*tokens, status=2).err
    assert "needs pocketsphinx" in cli("phones", KNOWN, "-o", tmp_path / "a.TextGrid", status=2).err
