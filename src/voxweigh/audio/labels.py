"""Labelled stretches from Praat TextGrids and NIST RTTM files."""

import math
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from voxweigh.arrays import Seconds, Span
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, open_input, read_text

_PHONE_TIERS = ("phone", "phones", "phoneme", "phonemes", "segment", "segments", "mau")


@dataclass(frozen=True)
class Interval:
    start_s: Seconds
    end_s: Seconds
    label: str

    def shifted(self, by_s: Seconds) -> "Interval":
        return Interval(self.start_s + by_s, self.end_s + by_s, self.label)


def labelled_spans(
    path: PathLike, *, tier: str | None = None, label: str | None = None, audio: str | None = None
) -> list[Span]:
    """The stretches that carry `label` on `tier`.

    An RTTM file's tiers are its recording identifiers, and `audio` picks among them by name.
    Time in which another label on the tier overlaps is left out: it holds two voices.
    """
    is_rttm = Path(path).suffix.lower() == ".rttm"
    tiers = read_rttm(path) if is_rttm else read_textgrid(path)
    if is_rttm and tier is None and audio and Path(audio).stem in tiers:
        tier = Path(audio).stem
    intervals = tiers[_choose(path, "tier", tier, tiers)]
    chosen = _choose(path, "label", label, (interval.label for interval in intervals))
    spans = _alone(intervals, chosen)
    if not spans:
        raise InputError(f"{path}: {chosen!r} never speaks alone. Choose another label.")
    return spans


def read_phones(path: PathLike, tier: str | None = None) -> list[Interval]:
    """The intervals of `tier`; by default the only tier, or the one that is named for phones."""
    tiers = read_textgrid(path)
    named = [name for name in tiers if _folded(name) in _PHONE_TIERS]
    return tiers[_choose(path, "phone tier", tier, tiers if tier or not named else named)]


def read_textgrid(path: PathLike) -> dict[str, list[Interval]]:
    """The non-empty intervals of each interval tier, from Praat's long or short text format."""
    from praatio import textgrid

    with open_input(path):
        try:
            grid = textgrid.openTextgrid(
                os.fspath(path),
                includeEmptyIntervals=False,
                reportingMode="silence",
                duplicateNamesMode="rename",
            )
        except Exception as error:  # praatio lets a parser's IndexError and the like through
            raise InputError(
                f"{path}: is not a readable TextGrid. Save it from Praat as a text file, "
                "or name an .rttm file."
            ) from error
    return {
        tier.name: [Interval(*entry) for entry in tier.entries]
        for tier in grid.tiers
        if tier.tierType == "IntervalTier"
    }


def read_rttm(path: PathLike) -> dict[str, list[Interval]]:
    """The speaker turns of each recording that the file describes."""
    turns: dict[str, list[Interval]] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = line.split()
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        try:
            start, length = (float(field.replace(",", ".")) for field in fields[3:5])
            if not (0 <= start < math.inf and 0 <= length < math.inf):
                raise ValueError(line)
            turns.setdefault(fields[1], []).append(Interval(start, start + length, fields[7]))
        except (ValueError, IndexError) as error:
            raise InputError(
                f"{path}, line {number}: a SPEAKER line needs a start, a duration and a speaker "
                "in fields 4, 5 and 8."
            ) from error
    return turns


def _choose(path: PathLike, what: str, wanted: str | None, names: Iterable[str]) -> str:
    present = list(dict.fromkeys(names))
    if wanted in present:
        return wanted
    alike = [name for name in present if wanted is None or _folded(name) == _folded(wanted)]
    if len(alike) == 1:
        return alike[0]
    if not present:
        raise InputError(f"{path}: holds no labelled stretch to use.")
    listed = ", ".join(repr(name[:30]) for name in present[:8]) + ", ..." * (len(present) > 8)
    problem = f"has several {what}s" if wanted is None else f"has no {what} {wanted!r}"
    raise InputError(f"{path}: {problem}. Choose a {what} from {listed}.")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _alone(intervals: list[Interval], label: str) -> list[Span]:
    edges = sorted(
        (time, step, interval.label == label)
        for interval in intervals
        for time, step in ((interval.start_s, 1), (interval.end_s, -1))
    )
    spans, speaking, previous = [], {True: 0, False: 0}, 0.0
    for time, step, wanted in edges:
        if speaking[True] > 0 and not speaking[False] and time > previous:
            spans.append((previous, time))
        speaking[wanted] += step
        previous = time
    return spans
