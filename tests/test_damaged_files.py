"""Whatever is done to a good file, its reader gives finite values or a message that names it."""

import dataclasses
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.material import labelled_spans
from voxweigh.audio.source import parse_times
from voxweigh.audit.vowels import read_vowels
from voxweigh.errors import InputError
from voxweigh.listening.responses import Responses
from voxweigh.phonetics.measurements import read_measurements
from voxweigh.population.manifest import read_population
from voxweigh.scores.files import read_scores
from voxweigh.storage import read_archive, write_archive
from voxweigh.trials.trial_lists import read_trials
from voxweigh.vocabulary.lexicon import read_lexicon

SCORES, KEY = "a x 1.5\na y -2\nb x 0\n", "a x target\na y nontarget\n"


def beside(path, text):
    path.with_suffix(".other").write_text(text)
    return path.with_suffix(".other")


def responses(path):
    table = Responses(path, [path])
    return np.nan_to_num(table.numbers("response"), posinf=np.inf), table.column("truth")


def vowels(path):
    return [(t.start_s, t.end_s, np.nansum(t.hertz)) for t in read_vowels(path, ["a.wav"])[0]]


READERS = {
    "scores": (
        "same_speaker;score;refused\n1;2,5;\n0;-1;\n1;;silent\n",
        lambda path: read_scores(path, ["score"]),
    ),
    "score file": (SCORES, lambda path: read_scores(path, [], key=beside(path, KEY))),
    "key file": (KEY, lambda path: read_scores(beside(path, SCORES), [], key=path)),
    "manifest": (
        'path,speaker,session,sex,channel,text\na,Bo,1,m,1,"x, y"\nb;c,Ann,2,f,1|2,\n',
        lambda path: read_population(path, ["sex!=x"], ["sex"]),
    ),
    "trials": ("questioned\tknown\tknown_track\na\tb|c\t1|2\n", read_trials),
    "measurements": (
        "sample speaker session f1 f2\nq Bo 1 500 1500\nk Ann 2 480.5 NA\nk Ann 2 470 1400\n",
        lambda path: read_measurements(path, path, None, []),
    ),
    "responses": ("listener,trial,response,truth\nBo,1,3,same\nBo,2,NA,different\n", responses),
    "vowels": (
        "recording,path,vowel,start_s,end_s,f1_hz,f2_hz,f3_hz\n1,a.wav,IY,0.5,0.6,300,2200,\n",
        vowels,
    ),
    "lexicon": (";;; words\nsix S IH K S\nsix(2)\t0.5\tS IY S\n", read_lexicon),
    "RTTM": (
        "SPEAKER a 1 0 4.5 <NA> <NA> A <NA> <NA>\nSPEAKER a 1 3 3 <NA> <NA> B <NA> <NA>\n",
        lambda path: labelled_spans(path, label="A"),
    ),
    "TextGrid": (
        '"ooTextFile"\n"TextGrid"\n0 2 <exists> 2\n"TextTier" "p" 0 2 1\n1 "x"\n'
        '"IntervalTier" "who" 0 2 2\nintervals [1]: xmin = 0 1.5 "A" ! one\n1.5 2 ""\n',
        labelled_spans,
    ),
}
ODD = [*"\"'\n\r\t ,;|#-.=[!\ufeff²٣", "", "NA", "nan", "inf", "1e999", "1e308", "-1", "9" * 5000]
EDITS = st.lists(
    st.tuples(st.integers(0, 999), st.integers(0, 2), st.sampled_from(ODD) | st.text(max_size=2)),
    max_size=4,
)


def edited(text, edits):
    parts = re.findall(r"[\w.]+|.", text, re.DOTALL)
    for place, length, new in edits:
        at = place % (len(parts) + 1)
        parts[at : at + length] = [new]
    return "".join(parts)


def is_finite(value):
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, list | tuple):
        return all(map(is_finite, value))
    return not isinstance(value, float | np.ndarray) or np.isfinite(value).all()


@pytest.mark.parametrize("kind", READERS)
@given(EDITS)
def test_an_edited_text_file(tmp_path_factory, kind, edits):
    (text, read), path = READERS[kind], tmp_path_factory.getbasetemp() / "edited.txt"
    path.write_text(edited(text, edits), "utf-8", newline="")
    try:
        assert is_finite(read(path))
    except InputError as error:
        assert edits and "edited." in str(error) and len(str(error)) < 1000


@given(EDITS)
def test_edited_times(edits):
    try:
        spans = parse_times(edited("12-30.5, 1:05-1:40, 2:00-", edits))
        assert all(0 <= start < np.inf and end >= 0 for start, end in spans)
    except InputError:
        assert edits


def test_an_archive_with_any_byte_changed_is_refused_or_unharmed(tmp_path):
    path, arrays = tmp_path / "a", {"v": np.arange(3), "w": np.ones(2)}
    write_archive(path, "thing", 1, {}, arrays)
    good, rng = path.read_bytes(), np.random.default_rng(0)
    for at in range(len(good)):
        path.write_bytes(good[:at] + bytes([good[at] ^ 1 << rng.integers(8)]) + good[at + 1 :])
        try:
            np.testing.assert_equal(read_archive(path, "thing", 1)[1], arrays)
        except InputError as error:
            assert "damaged" in str(error)
