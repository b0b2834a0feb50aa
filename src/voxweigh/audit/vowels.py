"""Vowel formants of an imitation study: measured, written out for correction, and read back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Mask, Seconds
from voxweigh.features.item import Item
from voxweigh.features.phonetic import formants
from voxweigh.features.phonetic.pitch import pitch
from voxweigh.features.segments.phones import frame_range, phones
from voxweigh.features.segments.sounds import VOWELS, canonical, canonical_labels
from voxweigh.parallel import in_process
from voxweigh.storage import PathLike
from voxweigh.tables import TableLike, name_key, read_table, write_table

FORMANTS = ("f1", "f2", "f3", "f4")

_COLUMNS = ("recording", "path", "vowel", "start_s", "end_s", *(f"{name}_hz" for name in FORMANTS))
_FEWEST_FRAMES = 2
_CEILINGS_HZ = (4500, 4900, 5300, 5700, 6100)
_LARGEST_STEP = 0.2  # in ln Hz from frame to frame; a larger jump costs no more
_PLAUSIBLE_HZ = (100, 8000)


@dataclass(frozen=True)
class Token:
    """One vowel, timed in its file. `hertz` holds F1 to F4, and NaN for one that is missing."""

    vowel: str
    start_s: Seconds
    end_s: Seconds
    hertz: Floats


def mel(hertz: Floats) -> Floats:
    """Convert frequencies from Hz to mels (O'Shaughnessy 1987)."""
    mels: Floats = 2595 * np.log10(1 + hertz / 700)
    return mels


def measure_vowels(item: Item, *, narrowband: bool) -> list[Token]:
    """Return each vowel's median formants over the voiced frames of its middle half."""
    voiced, sounds, tokens = np.isfinite(item.feature(pitch)), item.feature(phones), []
    track = in_process(_steadiest_track, item.audio, voiced, narrowband)
    for each, vowel in zip(sounds, canonical_labels(sounds), strict=True):
        start, end = frame_range(each)
        middle = slice(start + (end - start) // 4, end - (end - start) // 4)
        frames = track[middle][voiced[middle]]
        if vowel in VOWELS and len(frames) >= _FEWEST_FRAMES:
            hertz = np.round([_median_of_measured(column) for column in frames.T])
            start_s = item.recording.file_time(each.start_s)
            tokens.append(Token(vowel, start_s, start_s + each.end_s - each.start_s, hertz))
    return tokens


def _median_of_measured(values: Floats) -> float:
    measured = values[np.isfinite(values)]
    return float(np.median(measured)) if len(measured) else np.nan


def _steadiest_track(samples: Floats, voiced: Mask, narrowband: bool) -> Floats:
    """Track the formants under several ceilings, and return the track with the fewest jumps.

    Under a ceiling too high or too low for the voice, the tracker adds or drops a formant.
    """
    if narrowband:
        return formants.formant_track(
            samples, formants.NARROWBAND_CEILING_HZ, formants.NARROWBAND_POLES
        )

    def jumps(track: Floats) -> float:
        steps = np.abs(np.diff(np.log(track), axis=0))[voiced[1:] & voiced[:-1]]
        return float(np.fmin(steps, _LARGEST_STEP).sum())

    return min((formants.formant_track(samples, hertz) for hertz in _CEILINGS_HZ), key=jumps)


def vowel_means(tokens: Iterable[Token]) -> dict[str, Floats]:
    """Return each vowel's mean F1 to F4 in Hz."""
    found = defaultdict(list)
    for token in tokens:
        found[token.vowel].append(token.hertz)
    return {vowel: mean_of_measured(rows) for vowel, rows in sorted(found.items())}


def differences(own: Mapping[str, Floats], target: Mapping[str, Floats]) -> Floats:
    """Return mels above the target for each vowel that both have, shape (vowels, 4)."""
    rows = [mel(own[vowel]) - mel(target[vowel]) for vowel in own if vowel in target]
    return np.reshape(rows, (-1, len(FORMANTS)))


def mean_of_measured(rows: Sequence[Floats] | Floats) -> Floats:
    """Return the mean of each of four columns, leaving out NaN; NaN where nothing is left."""
    values = np.reshape(rows, (-1, len(FORMANTS)))
    counts = np.isfinite(values).sum(axis=0)
    return np.where(counts > 0, np.nansum(values, axis=0) / np.maximum(counts, 1), np.nan)


def write_vowels(path: PathLike, names: Sequence[str], tokens: Sequence[Sequence[Token]]) -> None:
    """Write a CSV table with a row for each token of each named recording."""
    rows = []
    for number, (name, own) in enumerate(zip(names, tokens, strict=True), 1):
        for token in own:
            times = [f"{token.start_s:.2f}", f"{token.end_s:.2f}"]
            hertz = [f"{value:g}" if np.isfinite(value) else "" for value in token.hertz]
            rows.append([number, name, token.vowel, *times, *hertz])
    write_table(path, _COLUMNS, rows)


def read_vowels(vowels: TableLike, names: Sequence[str]) -> list[list[Token]]:
    """Read each named recording's tokens from a table like the one that `write_vowels` writes."""
    table = read_table(vowels, _COLUMNS[:-1])
    numbers, paths, labels = table.numbers("recording"), table.column("path"), table.column("vowel")
    starts_s, ends_s = table.numbers("start_s"), table.numbers("end_s")
    hertz = np.column_stack([table.numbers(name) for name in _COLUMNS[-len(FORMANTS) :]])
    listed = {(number, _file_key(name)): number - 1 for number, name in enumerate(names, 1)}
    tokens: list[list[Token]] = [[] for _ in names]
    for row, (name, vowel) in enumerate(zip(paths, labels, strict=True)):
        recording = listed.get((numbers[row], _file_key(name)))
        if recording is None or not vowel:
            raise table.error(row, "needs a vowel, and a recording and path as in the manifest.")
        if not 0 <= starts_s[row] <= ends_s[row]:
            raise table.error(row, "needs a start_s and an end_s, in that order. Correct them.")
        given = hertz[row][np.isfinite(hertz[row])]
        if (np.diff([_PLAUSIBLE_HZ[0], *given, _PLAUSIBLE_HZ[1]]) <= 0).any():
            raise table.error(row, "its formants must rise, from 100 to 8000 Hz. Correct them.")
        tokens[recording].append(Token(canonical(vowel), starts_s[row], ends_s[row], hertz[row]))
    return tokens


def _file_key(name: str) -> str:
    return name_key(name.replace("\\", "/"))
