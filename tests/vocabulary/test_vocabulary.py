from collections import Counter

import numpy as np
import pytest

import voxweigh
from tests.material import ROOT, corpus, samples, write_rows
from voxweigh.audio.recording import RATE_HZ
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.vocabulary.lexicon import read_lexicon
from voxweigh.vocabulary.train import train_vocabulary

LEXICON = ROOT / "benchmarks" / "dspspeech-lexicon.txt"
WORDS = ("北京", "上海", "SPEECH")


def listed(folder, speakers=8, repeats=4):
    rows, seen = [row for row in corpus("dspspeech", "train") if row["text"] in WORDS], Counter()
    names = sorted({row["speaker"] for row in rows})[:speakers]
    kept = []
    for row in rows:
        seen[row["speaker"], row["text"]] += 1
        if row["speaker"] in names and seen[row["speaker"], row["text"]] <= repeats:
            kept.append({name: row[name] for name in ("path", "speaker", "text")})
    return write_rows(folder / "words.csv", kept)


def said(speaker, repeats, text=WORDS):
    rows = [row for row in corpus("dspspeech", "test") if row["speaker"] == speaker]
    paths = [[row["path"] for row in rows if row["text"] == w][n] for n in repeats for w in WORDS]
    audio = np.concatenate([samples(path) for path in paths])
    return voxweigh.Source(audio, rate=RATE_HZ, text=" ".join(text * len(repeats)))


def test_a_trained_vocabulary_weighs_new_speakers(tmp_path):
    profile = train_vocabulary(listed(tmp_path), LEXICON, tmp_path / "words.profile")
    (validation,) = profile.fusion.validations.values()
    assert validation.speakers == 8
    assert "within one session" in validation.conditions
    first, second = sorted({row["speaker"] for row in corpus("dspspeech", "test")})[:2]
    known = said(first, [0, 1, 2])
    same, other = (voxweigh.compare(said(s, [6]), known, profile=profile) for s in (first, second))
    assert other.log10_lr < 0 < same.log10_lr <= np.log10(8 * 7 / 2 + 1)
    with pytest.raises(UnsuitableError, match="hmm system abstains"):
        voxweigh.compare(said(first, [6], WORDS[1:] + WORDS[:1]), known, profile=profile)


def test_what_cannot_train_is_refused(tmp_path):
    with pytest.raises(UnsuitableError, match="lists 3 speakers"):
        train_vocabulary(listed(tmp_path, speakers=3), LEXICON)
    (tmp_path / "short.txt").write_text("speech S P IY CH\n")
    with pytest.raises(InputError, match="lacks '上海', '北京'"):
        train_vocabulary(listed(tmp_path), tmp_path / "short.txt")
    untold = write_rows(tmp_path / "untold.csv", [{"path": "a.wav", "speaker": "a"}])
    with pytest.raises(InputError, match="gives no text"):
        train_vocabulary(untold, LEXICON)


def test_a_lexicon_keeps_first_pronunciations_and_names_a_bad_line(tmp_path):
    path = tmp_path / "lexicon.txt"
    path.write_text(";;; note\nONE  W AH N # usual\n\none(2)\tHH W AH N\n")
    assert read_lexicon(path) == {"one": ("W", "AH", "N")}
    path.write_text("one W AH N\ntwo\n")
    with pytest.raises(InputError, match="line 2"):
        read_lexicon(path)
