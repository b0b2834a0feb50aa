"""Labelled stretches from Praat TextGrids, NIST RTTM files, ELAN files and Audacity's labels."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from voxweigh.arrays import Seconds, Span
from voxweigh.audio import rttm
from voxweigh.audio.elan import ElanTier, SeveralOriginsError, parse_elan
from voxweigh.audio.textgrids import (
    BINARY_MARK,
    BrokenTextGridError,
    Tier,
    as_shown,
    parse_textgrid,
)
from voxweigh.errors import ChoiceError, InputError
from voxweigh.storage import PathLike, open_input
from voxweigh.tables import first_spellings, label_key, listed, name_key
from voxweigh.text_files import read_text, text_lines

MAX_LABEL_BYTES = 100_000_000

_PHONE_TIERS = ("phone", "phones", "phoneme", "phonemes", "segment", "segments", "mau")
_TIME = r"(\d{1,9}(?:[.,]\d*)?)"
_AUDACITY_LINE = re.compile(rf"\s*{_TIME}[\t ]+{_TIME}(?:[\t ]([^\r\n]*)|[\r\n]|\Z)")
_UNNAMED = "unnamed"
_PARTICIPANTS = "participants"


@dataclass(frozen=True, slots=True)
class Interval:
    start_s: Seconds
    end_s: Seconds
    label: str

    def shifted(self, by_s: Seconds) -> "Interval":
        return Interval(self.start_s + by_s, self.end_s + by_s, self.label)


Tiers: TypeAlias = Mapping[str, Sequence[Interval]]


class LabelledPart(NamedTuple):
    """`channel` is the one on which the label file places the stretches, if it tells them apart."""

    spans: list[Span]
    channel: int | None = None


def labelled_part(
    path: PathLike,
    *,
    tier: str | None = None,
    label: str | None = None,
    audio: str | None = None,
    channel: int | None = None,
    is_mono: Callable[[], bool] = lambda: False,
) -> LabelledPart:
    """Return the stretches that carry `label` on `tier`, less those in which another overlaps.

    Args:
        tier: An RTTM file's tiers are its recording identifiers. An ELAN file has a further tier,
            ``participants``, whose labels are the people of its other tiers.
        audio: The recording's path, which picks an RTTM identifier and an ELAN time origin.
        channel: The channel that the user chose. An RTTM file must agree with it.
        is_mono: Tells whether the recording mixes the channels that an RTTM file names.
    """
    content = _content(path)
    if isinstance(content, str) and _is_rttm(path, content):
        turns = _turns_of(path, rttm.parse_rttm(content, str(path)), tier, audio)
        return _rttm_part(path, turns, label, channel, is_mono)
    if isinstance(content, str) and _is_elan(content):
        intervals, label = _elan_intervals(path, content, tier, label, audio)
    else:
        tiers = _tiers(content, str(path))
        intervals = tiers[_choose(path, "tier", tier, tiers)]
    chosen, marks = _marked(path, [each.label for each in intervals], label)
    return LabelledPart(_alone(path, chosen, intervals, marks))


def read_phones(
    path: PathLike, tier: str | None = None, audio: str | None = None
) -> list[Interval]:
    """Return the intervals of `tier`; by default of the only tier, or the one named for phones."""
    content = _content(path)
    if isinstance(content, str) and _is_elan(content):
        tiers = _named(str(path), [each.tier for each in _elan(content, str(path), audio)])
    else:
        tiers = _tiers(content, str(path))
    named = [name for name in tiers if name_key(name) in _PHONE_TIERS]
    return list(tiers[_choose(path, "phone tier", tier, tiers if tier or not named else named)])


def read_textgrid(path: PathLike) -> Tiers:
    """Return the intervals of each interval tier. Tiers with one name also get their number."""
    return _tiers(_content(path), str(path))


def read_rttm(path: PathLike) -> Tiers:
    """Return the speaker turns of each recording that the file describes, on all its channels."""
    recordings = rttm.parse_rttm(read_text(path, most_bytes=MAX_LABEL_BYTES), str(path))
    return {name: [Interval(*turn[:3]) for turn in turns] for name, turns in recordings.items()}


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


def _content(path: PathLike) -> str | bytes:
    """The bytes of a binary TextGrid, and the text of any other file."""
    with open_input(path) as file:
        if file.read(len(BINARY_MARK)) == BINARY_MARK:
            return BINARY_MARK + file.read(MAX_LABEL_BYTES)
    return read_text(path, most_bytes=MAX_LABEL_BYTES)


def _is_rttm(path: PathLike, text: str) -> bool:
    if Path(path).suffix.lower() == ".rttm":
        return True
    return "TextGrid" not in text[:200] and not _is_elan(text) and bool(rttm.TURN_LINE.search(text))


def _is_elan(text: str) -> bool:
    return "<ANNOTATION_DOCUMENT" in text[:2000]


@lru_cache(maxsize=2)  # many rows of a table may name one long file
def _tiers(content: str | bytes, path: str) -> Tiers:
    if isinstance(content, str) and _AUDACITY_LINE.match(content):
        return _named(path, [_audacity_tier(content, path)])
    try:
        return _named(path, parse_textgrid(content))
    except BrokenTextGridError as error:
        raise InputError(
            f"{path}, {error}: is no TextGrid, RTTM, ELAN or Audacity label file, or is cut "
            "short. Save it again."
        ) from error


def _named(path: str, parsed: Sequence[Tier]) -> Tiers:
    tiers, counts = {}, Counter(tier.name for tier in parsed if tier.has_intervals)
    for number, tier in enumerate(parsed, 1):
        entries = sorted(entry for entry in tier.entries if entry[2] and entry[0] < entry[1])
        if entries and entries[0][0] < -1e-6:
            raise InputError(f"{path}: has a label before time 0. Shift its times to the audio's.")
        if tier.has_intervals:
            name = tier.name if counts[tier.name] == 1 else f"{tier.name} ({number})"
            tiers[name] = [Interval(max(start, 0.0), end, label) for start, end, label in entries]
    return tiers


def _audacity_tier(text: str, path: str) -> Tier:
    """A line holds a start, an end and a label. One after a backslash holds frequencies."""
    tier = Tier("labels", True)
    for number, line in enumerate(text_lines(text), 1):
        if not line.strip() or line.startswith("\\"):
            continue
        found = _AUDACITY_LINE.match(line)
        times = [float(each.replace(",", ".")) for each in found.groups()[:2]] if found else []
        if not found or times[1] < times[0]:
            raise InputError(
                f"{path}, line {number}: an Audacity label is a start and a later end in seconds, "
                "and then its text."
            )
        tier.entries.append((times[0], times[1], (found[3] or "").strip() or _UNNAMED))
    return tier


@lru_cache(maxsize=2)
def _elan(text: str, path: str, audio: str | None) -> list[ElanTier]:
    try:
        return parse_elan(text, audio and Path(audio).name)
    except SeveralOriginsError as error:
        raise InputError(
            f"{path}: links media that start at different times, and none has this recording's "
            "name. Use a file that it links."
        ) from error
    except ValueError as error:
        raise InputError(f"{path}: is damaged or cut short. Save it again from ELAN.") from error


def _elan_intervals(
    path: PathLike, text: str, tier: str | None, label: str | None, audio: str | None
) -> tuple[Sequence[Interval], str | None]:
    """The intervals and the label to use. A tier is usually one person's, and holds their words."""
    parsed = _elan(text, str(path), audio)
    tiers = _named(str(path), [each.tier for each in parsed])
    people = [
        Interval(start, end, each.speaker)
        for each in parsed
        if each.speaker
        for start, end, _ in each.tier.entries
    ]
    if tier is None and label and name_key(label) in {name_key(each.label) for each in people}:
        return people, label
    if tier is None and len(tiers) == 1:
        tier = next(iter(tiers))
    tiers = {_PARTICIPANTS: people, **tiers}
    tier = _choose(path, "tier", tier, tiers)
    for each in parsed:
        if label is None and each.tier.name == tier and each.has_participant:
            return people, each.speaker
    return tiers[tier], label


def _turns_of(
    path: PathLike, recordings: Mapping[str, list[rttm.Turn]], tier: str | None, audio: str | None
) -> list[rttm.Turn]:
    if tier is not None or audio is None or not recordings:
        return recordings[_choose(path, "tier", tier, recordings)]
    own = rttm.ids_naming(audio, recordings)
    if not own:
        raise InputError(
            f"{path}: describes {listed(list(recordings), 8)}, and not {Path(audio).name}. If that "
            "is the same recording under another name, give that name as the tier."
        )
    return recordings[_choose(path, "tier", None, own)]


def _rttm_part(
    path: PathLike,
    turns: Sequence[rttm.Turn],
    label: str | None,
    channel: int | None,
    is_mono: Callable[[], bool],
) -> LabelledPart:
    stated = {turn.channel for turn in turns if turn.channel}
    # Diarizers write channel 1 for a mixture too, so by itself that does not choose a channel.
    if not stated or (stated == {1} and channel in (None, 1)) or is_mono():
        chosen, marks = _marked(path, [turn.speaker for turn in turns], label)
        return LabelledPart(_alone(path, chosen, turns, marks))
    if label is None and channel in stated:
        turns = [turn for turn in turns if turn.channel == channel]
    chosen, marks = _marked(path, [turn.speaker for turn in turns], label)
    own = sorted({turn.channel for turn in compress(turns, marks) if turn.channel})
    if channel is None and len(own) > 1:
        raise ChoiceError(str(path), "has that label on several channels. Choose, as in {channel}.")
    if channel is not None and channel not in own:
        raise InputError(
            f"{path}: places {chosen!r} on channel {own[0]}, and not on channel {channel}. Choose "
            "that channel, or correct the third field of its lines."
        )
    channel = own[0] if channel is None else channel
    heard = [turn.channel == channel for turn in turns]
    spans = _alone(path, chosen, list(compress(turns, heard)), list(compress(marks, heard)))
    return LabelledPart(spans, channel)


def _marked(path: PathLike, labels: Sequence[str], wanted: str | None) -> tuple[str, list[bool]]:
    """The label that is meant, and which of `labels` are that one."""
    spelled = first_spellings(labels, label_key)
    chosen = _choose(path, "label", wanted, spelled)
    return chosen, [each == chosen for each in spelled]


def _choose(path: PathLike, what: str, wanted: str | None, names: Iterable[str]) -> str:
    present = list(dict.fromkeys(names))
    if wanted in present:
        return wanted
    if wanted is not None:
        wanted = as_shown(wanted)
    alike = [name for name in present if wanted is None or name_key(name) == name_key(wanted)]
    if len(alike) == 1:
        return alike[0]
    if not present:
        raise InputError(f"{path}: holds no labelled stretch to use.")
    problem = f"has several {what}s" if wanted is None else f"has no {what} {wanted!r}"
    raise InputError(f"{path}: {problem}. Choose a {what} from {listed(present, 8)}.")


def _alone(
    path: PathLike, label: str, intervals: Sequence[Interval | rttm.Turn], chosen: Sequence[bool]
) -> list[Span]:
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
    if not spans:
        raise InputError(f"{path}: {label!r} never speaks alone. Choose another label.")
    return spans
