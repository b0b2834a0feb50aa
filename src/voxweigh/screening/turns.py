"""Speakers' turns, and the stretches in which each speaks alone."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Integers, Mask, Seconds, Span, runs
from voxweigh.audio.source import common_spans, merge_spans, spans_between
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item

_LONGEST_PAUSE_FRAMES = 150  # that a turn holds
_MARGIN_FRAMES = 25  # by which a turn reaches into a pause
_FRAME_START_S = 0.0075  # a frame's middle is 12.5 ms in, and it stands for 10 ms
_CLEARANCE_S = 0.15  # between a picked voice and anyone else's turn
_SHORTEST_SPAN_S = 0.01
_MARK_S = 1e-6
_LEAST_MARKED_SHARE = 0.1  # fewer boundaries than this may bear the mark by chance


@dataclass(frozen=True)
class Turn:
    """Speakers are numbered from 1, as they first speak. Times are in seconds of the file."""

    start_s: Seconds
    end_s: Seconds
    speaker: int


def turns_of(item: Item, active: Mask) -> list[Turn]:
    """Return the turns for who speaks in each frame, shape (frames, speakers).

    Turns hold their short pauses, and overlap only where two speak in one frame.
    """
    filled = _with_pauses(active)
    present = np.flatnonzero(filled.any(axis=0))
    turns = []
    for number, column in enumerate(present[filled[:, present].argmax(axis=0).argsort()], 1):
        for span in (runs(filled[:, column]) / FRAMES_PER_S + _FRAME_START_S).tolist():
            pieces = item.recording.file_spans(*span)
            turns += [Turn(_in_ms(start), _in_ms(end), number) for start, end in pieces]
    kept = (turn for turn in turns if turn.end_s > turn.start_s)
    return sorted(kept, key=lambda turn: (turn.start_s, turn.speaker))


def speakers_in(turns: Iterable[Turn]) -> list[int]:
    return sorted({turn.speaker for turn in turns})


def spans_of(turns: Iterable[Turn], speaker: int) -> list[Span]:
    """Return a speaker's turns, overlap included."""
    return merge_spans((turn.start_s, turn.end_s) for turn in turns if turn.speaker == speaker)


def spans_alone(turns: Sequence[Turn], speaker: int) -> list[Span]:
    """Return a speaker's turns, less wherever another speaks or is about to."""
    others = merge_spans(
        (turn.start_s - _CLEARANCE_S, turn.end_s + _CLEARANCE_S)
        for turn in turns
        if turn.speaker != speaker
    )
    spans = common_spans(spans_of(turns, speaker), spans_between(others))
    return [(_in_ms(start), _in_ms(end)) for start, end in spans if end - start > _SHORTEST_SPAN_S]


def speech_within(item: Item, spans: Sequence[Span]) -> Integers:
    """Return an item's speech frames that lie in these stretches of its file."""
    in_file_s = item.recording.file_times(item.speech_indices / FRAMES_PER_S + 2 * _FRAME_START_S)
    inside: Mask = np.searchsorted(np.ravel(spans), in_file_s, "right") % 2 == 1
    return item.speech_indices[inside]


def marked(seconds: Seconds) -> Seconds:
    """Return a time that a machine chose as it is written out: a microsecond past a millisecond.

    The mark outlives renaming, saving from Praat and conversion to another format, and a boundary
    loses it when someone moves it. So a report can tell how much of a selection was corrected.
    """
    return round(_in_ms(seconds) + _MARK_S, 6)


def marked_spans(spans: Iterable[Span]) -> list[Span]:
    return [(marked(start), marked(end)) for start, end in spans]


def placed_by_machine(edges: Sequence[Seconds]) -> int:
    """Return how many of these boundaries are `marked`, or 0 if chance explains so few."""
    count = sum(map(_is_marked, edges))
    return count if count > _LEAST_MARKED_SHARE * len(edges) else 0


def _is_marked(seconds: Seconds) -> bool:
    return math.isfinite(seconds) and abs(seconds - marked(seconds)) < _MARK_S / 10


def _in_ms(seconds: Seconds) -> Seconds:
    # Without the nudge, a frame's edge lies midway between two milliseconds, and could go each way.
    return round(seconds + 1e-7, 3)


def _with_pauses(active: Mask) -> Mask:
    filled = active.copy()
    for start, end in runs(np.asarray(~active.any(axis=1))).tolist():
        nobody = np.zeros(active.shape[1], bool)
        before = active[start - 1] if start else nobody
        after = active[end] if end < len(active) else nobody
        if end - start <= _LONGEST_PAUSE_FRAMES and (before & after).any():
            filled[start:end, (before & after).argmax()] = True
            continue
        margin = min(_MARGIN_FRAMES, (end - start) // 2)
        if before.any():
            filled[start : start + margin, before.argmax()] = True
        if after.any():
            filled[end - margin : end, after.argmax()] = True
    return filled
