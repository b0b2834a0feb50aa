"""Speech sounds from 16 kHz samples, by pocketsphinx: recognised freely, or aligned to a text.

Each call has a decoder of its own, because a decoder carries its noise estimate to the next file.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import chdir, contextmanager
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.audio.labels import Interval
from voxweigh.audio.recording import RATE_HZ
from voxweigh.errors import InputError
from voxweigh.features.filterbank import FRAMES_PER_S, HOP
from voxweigh.features.spelling import guessed_phones

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
UNKNOWN_SOUND = "?"

# Twice the speed of the usual settings, for 2 points of frame accuracy.
_FAST_LOOP = {"ds": 2, "topn": 3, "lw": 1.5, "beam": 1e-9, "pbeam": 1e-8}
_PIECE = 20 * FRAMES_PER_S  # aligning takes memory as the square of a piece's length
_MOST_WORDS_PER_S = 8
_ANY_SPEECH = "+SPN+"
_MOST_GUESSED_PHONES = 30
_WORD = re.compile(r"\w+(?:'\w+)*")


def is_installed() -> bool:
    """pocketsphinx has no wheel for the newest Python, where it may therefore be missing."""
    return find_spec("pocketsphinx") is not None


def check_installed() -> None:
    if not is_installed():
        raise InputError(
            "Finding speech sounds needs pocketsphinx, which has no wheel for this Python. Use "
            "Python 3.13, or with a C compiler run pip install pocketsphinx."
        )


def recognise(samples: Floats, model: str | None = None) -> list[Interval]:
    """The phone loop's sounds, without silence and noise.

    `model` is the folder of an acoustic model; by default, US English with its phone trigram.
    """
    decoder = _english_loop() if model is None else _loop_of(model)
    decoder.activate_search("loop")
    frames = len(samples) // HOP
    edges = np.linspace(0, frames, frames // (3 * _PIECE) + 2).astype(int).tolist()
    found = []
    for first, last in pairwise(edges):
        _decode(decoder, samples[first * HOP : last * HOP])
        found += [
            (first + s.start_frame, first + s.end_frame + 1, s.word) for s in _segments(decoder)
        ]
    return _sounds(found)


class Alignment(NamedTuple):
    phones: list[Interval]
    words: list[Interval]


def align(samples: Floats, text: str) -> Alignment:
    """The ARPAbet sounds and the words of an English text; none if it cannot be fitted.

    A wrong text can often be fitted too. A word outside the dictionary is one `UNKNOWN_SOUND`.
    """
    spelt = re.sub(r"[0-9]", lambda digit: f" {DIGITS[int(digit[0])]} ", text.lower())
    words = _WORD.findall(spelt.replace("’", "'"))
    if not 0 < len(words) <= _MOST_WORDS_PER_S * len(samples) / RATE_HZ:
        return Alignment([], [])
    with _model_folder() as folder:
        dictionary = str(folder / "cmudict-en-us.dict")
        decoder = _decoder(folder / "en-us", dict=dictionary, bestpath=False)
    unknown = {word for word in words if not decoder.lookup_word(word)}
    for word in sorted(unknown):
        # Without sounds of its own, the words beside it would be stretched over it.
        guess = " ".join(guessed_phones(word)[:_MOST_GUESSED_PHONES])
        decoder.add_word(word, guess or _ANY_SPEECH, update=False)
        decoder.add_word(f"{word}(2)", _ANY_SPEECH, update=False)
    phones, fitted = [], []
    for first, last, said in _pieces(decoder, samples, words, unknown):
        piece = samples[first * HOP : last * HOP]
        if not _fit_words(decoder, piece, said, unknown):
            continue
        alignment = _fit_phones(decoder, piece)
        if alignment is None:
            continue
        for word in alignment.words():
            start, end, name = _placed(word, first)
            fitted.append((start, end, name))
            if name.partition("(")[0] in unknown:
                phones.append((start, end, UNKNOWN_SOUND))
            else:
                phones += [_placed(phone, first) for phone in word]
    return Alignment(
        _sounds(phones), _word_intervals(words, _sounds(fitted), len(samples) / RATE_HZ)
    )


def _placed(entry: Any, first: int) -> tuple[int, int, str]:
    """The start frame, end frame and name of a word or phone of a piece that begins at `first`."""
    return first + entry.start, first + entry.start + entry.duration, entry.name


def _word_intervals(words: list[str], fitted: Sequence[Interval], end_s: float) -> list[Interval]:
    """Each word where it was fitted. Those that were not share the gap that they lie in."""
    intervals: list[Interval] = []
    place, last_end_s = 0, 0.0
    for each in fitted:
        word = each.label.partition("(")[0]  # as in the(2), another pronunciation
        found = words.index(word, place)
        if found > place and each.start_s > last_end_s:
            intervals.append(Interval(last_end_s, each.start_s, " ".join(words[place:found])))
        intervals.append(Interval(each.start_s, each.end_s, word))
        place, last_end_s = found + 1, each.end_s
    if fitted and place < len(words) and end_s > last_end_s:
        intervals.append(Interval(last_end_s, end_s, " ".join(words[place:])))
    return intervals


def _is_filler(label: str) -> bool:
    return label.upper() == "SIL" or label[:1] in "+<["


def _english_loop() -> Any:
    with _model_folder() as folder:
        decoder = _decoder(folder / "en-us", dict=None, **_FAST_LOOP)
        decoder.add_allphone_file("loop", str(folder / "en-us-phone.lm.bin"))
    return decoder


def _loop_of(model: str) -> Any:
    try:
        with _model_folder(model) as folder:
            decoder = _decoder(folder, dict=None, ds=2)
            decoder.add_allphone_file("loop", None)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{model}: is not a pocketsphinx acoustic model for 16 kHz. "
            "Name the folder that holds mdef, means and variances."
        ) from error
    return decoder


def _decoder(model: Path, **settings: Any) -> Any:
    from pocketsphinx import Decoder

    return Decoder(hmm=str(model), lm=None, loglevel="FATAL", **settings)


@contextmanager
def _model_folder(folder: str | None = None) -> Iterator[Path]:
    """A name by which pocketsphinx can open this folder, or by default its English models.

    It hands paths to C as UTF-8, which Windows reads in another code page. So a folder whose path
    is not ASCII, as under a user named Müller, is entered while the model is read.
    """
    check_installed()
    from pocketsphinx import get_model_path

    path = Path(get_model_path("en-us") if folder is None else folder)
    if str(path).isascii():
        yield path
    else:
        with chdir(path):
            yield Path()


def _pieces(
    decoder: Any, samples: Floats, words: list[str], unknown: Collection[str]
) -> Iterator[tuple[int, int, list[str]]]:
    """Stretches of frames that end between two words, each with its words."""
    frames = len(samples) // HOP
    if frames <= 2 * _PIECE:
        yield 0, frames, words
        return
    first, said = 0, list[str]()
    for word, end in _fit_words(decoder, samples, words, unknown):
        if not word.startswith("<"):
            said.append(word.partition("(")[0])
        if said and end - first >= _PIECE * (1 if word.startswith("<") else 1.5):
            yield first, end, said
            first, said = end, []
    if said:
        yield first, frames, said


def _fit_words(
    decoder: Any, samples: Floats, words: Sequence[str], unknown: Collection[str]
) -> list[tuple[str, int]]:
    """Each word or pause with its end frame; nothing where the text does not fit.

    Unknown words may be a transcriber's marks that nobody said, so it is also tried without them.
    """
    decoder.set_align_text(" ".join(words))
    _decode(decoder, samples)
    if decoder.hyp():
        return [(s.word, s.end_frame + 1) for s in _segments(decoder)]
    known = [word for word in words if word not in unknown]
    return _fit_words(decoder, samples, known, ()) if 0 < len(known) < len(words) else []


def _fit_phones(decoder: Any, samples: Floats) -> Any:
    """The decoder's alignment, or None where the words fit but their sounds' states do not."""
    try:
        decoder.set_alignment()
        _decode(decoder, samples)
    except RuntimeError:
        return None
    return decoder.get_alignment()


def _segments(decoder: Any) -> list[Any]:
    return list(decoder.seg() or [])


def _decode(decoder: Any, samples: Floats) -> None:
    levelled = samples * (20_000 / max(float(np.abs(samples).max(initial=0)), 1e-9))
    # Digital silence has no logarithm, and would spoil the cepstral mean.
    dither = np.random.default_rng(0).integers(-1, 2, len(samples), np.int16)
    decoder.start_utt()
    if len(samples):
        decoder.process_raw((levelled.astype(np.int16) + dither).tobytes(), full_utt=True)
    decoder.end_utt()


def _sounds(found: Sequence[tuple[int, int, str]]) -> list[Interval]:
    return [
        Interval(first / FRAMES_PER_S, last / FRAMES_PER_S, label)
        for first, last, label in found
        if last > first and not _is_filler(label)
    ]
