"""Which audio to use: a file or an array, and the part of it."""

import math
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Seconds, Span
from voxweigh.audio.labels import LabelledPart, labelled_part
from voxweigh.errors import InputError
from voxweigh.receipts import Input
from voxweigh.storage import PathLike

MAX_SPEAKERS = 30  # that can be stated for one recording

# What a user can set on a source, and the type of each setting when it is typed as text.
SETTINGS: dict[str, type] = {
    "channel": int,
    "track": int,
    "times": str,
    "labels": str,
    "tier": str,
    "label": str,
    "speakers": int,
    "voice": int,
    "rate": int,
    "encoding": str,
    "text": str,
    "phones": str,
    "phone_tier": str,
    "overrule": str,
}

FILE_SETTINGS = ("labels", "phones")
# The refusals on which an examiner may know better, by their findings' codes.
OVERRULABLE = ("synthetic", "two_known_voices", "known_in_population")

_FORMS = "A recording is a path, a (samples, rate) pair or a Source"
_CLOCK = r"\d{1,9}(?::[0-5]?\d){0,2}(?:\.\d+)?"
_RANGE = re.compile(rf"({_CLOCK})\s*[-–—−]\s*({_CLOCK})?")


@dataclass(frozen=True, eq=False)
class Source:
    """Audio and the part of it to use.

    Attributes:
        audio: A path, or samples of shape (samples,) or (samples, channels).
        channel, track: Counted from 1. Needed where they hold different audio.
        times: Ranges in seconds, as pairs or as text such as ``"12-30.5, 1:05-1:40"``.
        labels: A TextGrid, RTTM, ELAN or Audacity file; `tier` and `label` pick its stretches.
        speakers: How many people speak in the chosen part, if that is known.
        voice: One of several voices, numbered from 1 as they first speak; 0 takes all as one.
        rate: Samples per second of an array or a headerless file.
        encoding: The coding of a headerless file, such as ``"mulaw"`` or ``"s16le"``.
        text: What is said in the chosen part.
        phones: A TextGrid of the file's speech sounds, on `phone_tier`.
        overrule: The codes of refusals that the examiner sets aside for this recording, with
            commas between them: `synthetic`, `two_known_voices` or `known_in_population`. The
            result and the report record it.
    """

    audio: PathLike | NDArray[Any]
    _: KW_ONLY
    channel: int | None = None
    track: int | None = None
    times: str | Sequence[Span] | None = None
    labels: PathLike | None = None
    tier: str | None = None
    label: str | None = None
    speakers: int | None = None
    voice: int | None = None
    rate: int | None = None
    encoding: str | None = None
    text: str | None = None
    phones: PathLike | None = None
    phone_tier: str | None = None
    overrule: str | None = None

    def __post_init__(self) -> None:
        _check_speakers(self.speakers, self.voice)
        if not isinstance(self.audio, str | os.PathLike | np.ndarray):
            raise InputError(f"{_FORMS}, not {type(self.audio).__name__}.")
        if unknown := self.overruled - set(OVERRULABLE):
            raise InputError(
                f"{self.name}: {min(unknown)[:40]!r} cannot be overruled. "
                f"Choose from {', '.join(OVERRULABLE)}."
            )

    @property
    def overruled(self) -> set[str]:
        """The codes in `overrule`."""
        return set(re.findall(r"[^,;\s]+", (self.overrule or "").lower().replace("-", "_")))

    @property
    def name(self) -> str:
        return "array" if isinstance(self.audio, np.ndarray) else os.fspath(self.audio)

    @property
    def is_one_voice(self) -> bool:
        """Whether the user says that one person speaks throughout."""
        return self.voice == 0 or self.speakers == 1

    @property
    def files(self) -> list[PathLike]:
        return [file for file in (self.name, self.labels, self.phones) if file]

    @property
    def inputs(self) -> list[Input]:
        """Its file or samples, and its label files."""
        return [self.audio, *(file for file in (self.labels, self.phones) if file)]

    def spans(self) -> list[Span] | None:
        """The chosen stretches, sorted and merged; None for the whole recording."""
        if self.labels is None and (self.tier or self.label):
            raise InputError(f"{self.name}: a tier or label needs a label file. Give its labels.")
        chosen: list[Span] | None = None
        if self.times is not None:
            chosen = parse_times(self.times) if isinstance(self.times, str) else list(self.times)
            if any(np.shape(span) != (2,) for span in chosen):
                raise InputError(f"{self.name}: its times must be pairs, such as [(0, 5)].")
            if not chosen or not all(0 <= start < end for start, end in chosen):
                raise InputError(f"{self.name}: each time range must start before it ends.")
        if self.labels is not None:
            labelled = self._labelled(self.labels).spans
            chosen = labelled if chosen is None else common_spans(merge_spans(chosen), labelled)
            if not chosen:
                raise InputError(f"{self.name}: the times and the labels have nothing in common.")
        return None if chosen is None else merge_spans(chosen)

    def chosen_channel(self) -> int | None:
        """Return the channel that was set, or else the one on which an RTTM file has the label."""
        if self.channel is not None or self.labels is None:
            return self.channel
        return self._labelled(self.labels).channel

    def _labelled(self, labels: PathLike) -> LabelledPart:
        from voxweigh.audio.decoding import is_mono  # which imports this module

        return labelled_part(
            labels,
            tier=self.tier,
            label=self.label,
            audio=None if isinstance(self.audio, np.ndarray) else self.name,
            channel=self.channel,
            is_mono=lambda: is_mono(self),
        )


SourceLike: TypeAlias = Source | PathLike | tuple[NDArray[Any], int]


def as_source(given: SourceLike) -> Source:
    """A Source from a path, a ``(samples, rate)`` pair or a Source."""
    if isinstance(given, Source):
        return given
    if isinstance(given, tuple):
        if len(given) != 2 or not (
            isinstance(given[0], np.ndarray) and isinstance(given[1], int | float | np.number)
        ):
            kinds = ", ".join(type(each).__name__ for each in given[:3])
            raise InputError(f"{_FORMS}, not ({kinds}).")
        return Source(given[0], rate=given[1])
    return Source(given)


def each_recording(given: SourceLike | Sequence[SourceLike]) -> list[SourceLike]:
    """One recording or several. A tuple is one only where it is samples and their rate."""
    is_pair = isinstance(given, tuple) and any(isinstance(each, np.ndarray) for each in given)
    several = isinstance(given, Iterable) and not (is_pair or isinstance(given, str | np.ndarray))
    return cast("list[SourceLike]", [*cast("Iterable[object]", given)] if several else [given])


def parse_times(text: str) -> list[Span]:
    """Ranges such as ``"12-30.5, 1:05-1:40, 2:00-"``; an open end runs to the end of the file."""
    spans = []
    for part in re.split(r"[,;]", text.strip(",; ")):
        found = _RANGE.fullmatch(part.strip())
        if not found:
            raise InputError(
                f"Cannot read the times {text[:80]!r}. Write ranges such as 12-30.5,1:05-1:40, "
                "with a decimal point."
            )
        spans.append((_seconds(found[1]), _seconds(found[2]) if found[2] else math.inf))
    return spans


def format_times(spans: Iterable[Span], decimals: int = 6) -> str:
    """The text that `parse_times` reads."""
    return ",".join(f"{a:.{decimals}f}-{b:.{decimals}f}".removesuffix("inf") for a, b in spans)


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def spans_between(spans: Sequence[Span]) -> list[Span]:
    """Return the stretches from time 0 on that lie outside these merged ones."""
    ends, starts = [end for _, end in spans], [start for start, _ in spans]
    gaps = zip([0.0, *ends], [*starts, math.inf], strict=True)
    return [(start, end) for start, end in gaps if end > start]


def _check_speakers(speakers: int | None, voice: int | None) -> None:
    if voice is not None and voice < 0:
        raise InputError("Voices are numbered from 1, and 0 takes all as one.")
    if speakers is None:
        return
    if not 1 <= speakers <= MAX_SPEAKERS:
        raise InputError(f"State from 1 to {MAX_SPEAKERS} speakers, or leave the number out.")
    if voice is not None and (voice > speakers or (voice == 0 and speakers > 1)):
        raise InputError(f"With {speakers} speakers, the voice must be from 1 to {speakers}.")


def _seconds(clock: str) -> Seconds:
    return float(sum(float(part) * 60**place for place, part in enumerate(clock.split(":")[::-1])))


def common_spans(first: Sequence[Span], second: Sequence[Span]) -> list[Span]:
    """Return the stretches that lie in both lists, each of which is merged."""
    ends, common = [end for _, end in second], []
    for start, end in first:
        at = bisect_right(ends, start)
        while at < len(second) and second[at][0] < end:
            common.append((max(start, second[at][0]), min(end, second[at][1])))
            at += 1
    return common
