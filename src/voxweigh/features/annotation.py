"""What the user says of a recording: its words, its speech sounds, and how to measure it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from voxweigh.arrays import Seconds, Span
from voxweigh.audio.labels import Interval, read_phones
from voxweigh.audio.recording import END_TOLERANCE_S, Recording
from voxweigh.errors import InputError


@dataclass(frozen=True)
class Annotation:
    """`phones` are in seconds of the chosen audio, and None where the user gave no labels.

    Without `verbatim`, `text` is only roughly what is said: it cannot be aligned or checked.
    """

    text: str = ""
    phones: Sequence[Interval] | None = None
    verbatim: bool = True
    pitch_range_hz: tuple[float, float] | None = None
    formant_ceiling_hz: float | None = None

    def excerpt(self, span: Span, whole_s: Seconds) -> "Annotation":
        """Return the annotation of one stretch, taking the words to be evenly spread."""
        words = self.text.split()
        first, last = (round(len(words) * edge / whole_s) for edge in span)
        phones = None if self.phones is None else within(self.phones, [span])
        return Annotation(" ".join(words[first:last]), phones, verbatim=False)


def annotation_of(recording: Recording) -> Annotation:
    """Return the text and the phone labels that a recording's source names."""
    source = recording.source
    if not source.phones:
        return Annotation(source.text or "")
    phones = read_phones(source.phones, source.phone_tier, source.name)
    duration_s, last_s = recording.format.duration_s, max((p.end_s for p in phones), default=0)
    if last_s > duration_s + END_TOLERANCE_S:
        raise InputError(
            f"{source.phones}: runs to {last_s:.1f} s, but {source.name} ends at "
            f"{duration_s:.1f} s. Check that the labels belong to this file."
        )
    return Annotation(source.text or "", within(phones, recording.spans))


def within(intervals: Sequence[Interval], spans: Sequence[Span]) -> list[Interval]:
    """Return the intervals that lie inside a span, timed as if the spans were joined end to end."""
    ordered = sorted(intervals, key=lambda each: each.start_s)
    starts, kept, used_s = [each.start_s for each in ordered], [], 0.0
    for start, end in spans:
        begun = ordered[bisect_left(starts, start) : bisect_right(starts, end)]
        kept += [each.shifted(used_s - start) for each in begun if each.end_s <= end]
        used_s += end - start
    return kept
