"""Labelled stretches from Praat TextGrids and NIST RTTM files."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from voxweigh.arrays import Seconds, Span
from voxweigh.audio.textgrids import BrokenTextGridError, parse_textgrid
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, read_text, text_lines
from voxweigh.tables import first_spellings, label_key, listed, name_key

MAX_LABEL_BYTES = 100_000_000

_PHONE_TIERS = ("phone", "phones", "phoneme", "phonemes", "segment", "segments", "mau")
_TURN = re.compile(r"^[ \t]*SPEAKER\s", re.IGNORECASE | re.MULTILINE)
_AFTER_SPEAKER = re.compile(r"<?NA>?|[\d.,eE+-]+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Interval:
    start_s: Seconds
    end_s: Seconds
    label: str

    def shifted(self, by_s: Seconds) -> "Interval":
        return Interval(self.start_s + by_s, self.end_s + by_s, self.label)


Tiers: TypeAlias = Mapping[str, Sequence[Interval]]


def labelled_spans(
    path: PathLike, *, tier: str | None = None, label: str | None = None, audio: str | None = None
) -> list[Span]:
    """The stretches that carry `label` on `tier`.

    An RTTM file's tiers are its recording identifiers, and `audio` picks among them by name.
    Time in which another label on the tier overlaps is left out: it holds two voices.
    """
    text = read_text(path, most_bytes=MAX_LABEL_BYTES)
    is_rttm = Path(path).suffix.lower() == ".rttm" or (
        "TextGrid" not in text[:200] and bool(_TURN.search(text))
    )
    tiers = (_rttm if is_rttm else _textgrid)(text, str(path))
    if is_rttm and tier is None and audio:
        tier = next((name for name in (Path(audio).stem, Path(audio).name) if name in tiers), None)
    intervals = tiers[_choose(path, "tier", tier, tiers)]
    labels = first_spellings([each.label for each in intervals], label_key)
    chosen = _choose(path, "label", label, labels)
    spans = _alone(intervals, [each == chosen for each in labels])
    if not spans:
        raise InputError(f"{path}: {chosen!r} never speaks alone. Choose another label.")
    return spans


def read_phones(path: PathLike, tier: str | None = None) -> list[Interval]:
    """The intervals of `tier`; by default the only tier, or the one that is named for phones."""
    tiers = read_textgrid(path)
    named = [name for name in tiers if name_key(name) in _PHONE_TIERS]
    return list(tiers[_choose(path, "phone tier", tier, tiers if tier or not named else named)])


def read_textgrid(path: PathLike) -> Tiers:
    """The labelled intervals of each interval tier. Tiers with one name also get their number."""
    return _textgrid(read_text(path, most_bytes=MAX_LABEL_BYTES), str(path))


def read_rttm(path: PathLike) -> Tiers:
    """The speaker turns of each recording that the file describes."""
    return _rttm(read_text(path, most_bytes=MAX_LABEL_BYTES), str(path))


def textgrid_text(tiers: Tiers, length_s: Seconds) -> str:
    """Praat's long format, with empty intervals in the gaps."""
    from praatio.utilities.textgrid_io import getTextgridAsStr

    ends = (each.end_s for intervals in tiers.values() for each in intervals)
    extent = {"xmin": 0.0, "xmax": max([round(length_s, 6), *ends])}
    described = [
        {"class": "IntervalTier", "name": name, **extent}
        | {"entries": [(each.start_s, each.end_s, each.label) for each in intervals]}
        for name, intervals in tiers.items()
    ]
    return str(getTextgridAsStr(extent | {"tiers": described}, "long_textgrid", True))


@lru_cache(maxsize=2)  # many rows of a table may name one long file
def _textgrid(text: str, path: str) -> Tiers:
    try:
        parsed = parse_textgrid(text)
    except BrokenTextGridError as error:
        raise InputError(
            f"{path}, line {error}: is no TextGrid or RTTM file, or is cut short. Save it from "
            "Praat as a text file."
        ) from error
    tiers, counts = {}, Counter(tier.name for tier in parsed if tier.has_intervals)
    for number, tier in enumerate(parsed, 1):
        entries = sorted(entry for entry in tier.entries if entry[2] and entry[0] < entry[1])
        if entries and entries[0][0] < -1e-6:
            raise InputError(f"{path}: has a label before time 0. Shift its times to the audio's.")
        if tier.has_intervals:
            name = tier.name if counts[tier.name] == 1 else f"{tier.name} ({number})"
            tiers[name] = [Interval(max(start, 0.0), end, label) for start, end, label in entries]
    return tiers


@lru_cache(maxsize=2)
def _rttm(text: str, path: str) -> Tiers:
    turns: dict[str, list[Interval]] = {}
    for number, line in enumerate(text_lines(text), 1):
        fields = line.lstrip("\ufeff").split(None, 10)  # joined files keep their marks
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        try:
            start, length = (float(field.replace(",", ".")) for field in fields[3:5])
            if not (0 <= start < 1e9 and 0 <= length < 1e9):
                raise ValueError(line)
            # Ann Lee and Ann Ray would both be Ann.
            if len(fields) > 10 or (fields[8:] and not _AFTER_SPEAKER.fullmatch(fields[8])):
                raise ValueError(line)
            turns.setdefault(fields[1], []).append(Interval(start, start + length, fields[7]))
        except (ValueError, IndexError) as error:
            raise InputError(
                f"{path}, line {number}: a SPEAKER line needs a start, a duration and a speaker "
                "in fields 4, 5 and 8, and no space within a name."
            ) from error
    return turns


def _choose(path: PathLike, what: str, wanted: str | None, names: Iterable[str]) -> str:
    present = list(dict.fromkeys(names))
    if wanted in present:
        return wanted
    alike = [name for name in present if wanted is None or name_key(name) == name_key(wanted)]
    if len(alike) == 1:
        return alike[0]
    if not present:
        raise InputError(f"{path}: holds no labelled stretch to use.")
    problem = f"has several {what}s" if wanted is None else f"has no {what} {wanted!r}"
    raise InputError(f"{path}: {problem}. Choose a {what} from {listed(present, 8)}.")


def _alone(intervals: Sequence[Interval], chosen: Sequence[bool]) -> list[Span]:
    edges = sorted(
        (time, step, wanted)
        for interval, wanted in zip(intervals, chosen, strict=True)
        for time, step in ((interval.start_s, 1), (interval.end_s, -1))
    )
    spans, speaking, previous = [], {True: 0, False: 0}, 0.0
    for time, step, wanted in edges:
        if speaking[True] > 0 and not speaking[False] and time > previous:
            spans.append((previous, time))
        speaking[wanted] += step
        previous = time
    return spans
