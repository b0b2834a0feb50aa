"""Who speaks when in one item."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, Seconds, unit_length
from voxweigh.encoders.protocol import CELL_FRAMES
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.features.sketch import sketch_track
from voxweigh.stats.speaker_groups import Grouping
from voxweigh.storage import DATA_FOLDER, read_archive
from voxweigh.systems.neural import fine_track
from voxweigh.systems.vectors import condition_terms

TURNS_FILE = DATA_FOLDER / "turns.zip"
TURNS_FORMAT = ("voxweigh speaker turns", 1)
NEURAL_GROUPING = Grouping(0.45, 0.42, 0.7, 0.5, 0.2, (0.5, 0.15))
SKETCH_GROUPING = Grouping(0.55, 0.35, 0.8, 0.5, 0.15, (1.2, 0.4))

_PAUSE_FRAMES = 15  # a pause of this length makes a change of speaker much likelier
_SNAP_FRAMES = 25
_LONGEST_PAUSE_IN_A_TURN_S = 1.5
_MARGIN_S = 0.08


@dataclass(frozen=True)
class Turn:
    """Speakers are numbered from 1, as they first speak. Times are in seconds of the file."""

    start_s: Seconds
    end_s: Seconds
    speaker: int


def find_speakers(
    item: Item, *, neural: bool, exact: bool, speakers: int | None = None
) -> Integers:
    """For each of an item's speech frames, its speaker's number from 0."""
    track = centred(item, fine_track(item, exact=exact)) if neural else sketch_track(item)
    return by_frame(item, grouping(neural)(track, pauses(item, len(track)), speakers))


def grouping(neural: bool) -> Grouping:
    return NEURAL_GROUPING if neural else SKETCH_GROUPING


def centred(item: Item, track: Floats) -> Floats:
    """Embeddings without what all voices share in the item's conditions."""
    return unit_length(track - condition_terms(item.conditions) @ parameters()["centres"])


def pauses(item: Item, cells: int) -> Floats:
    """From 0 to 1, how much of a pause lies about the start of each cell."""
    gaps = np.diff(item.speech_indices) - 1
    frames = np.bincount((np.arange(len(gaps)) + CELL_FRAMES // 2) // CELL_FRAMES, gaps, cells)
    return 1 - np.exp(-frames[:cells] / _PAUSE_FRAMES)


def by_frame(item: Item, groups: Integers) -> Integers:
    """Each speech frame's group from its cell's. A change moves to the best pause nearby."""
    gaps = np.diff(item.speech_indices, prepend=item.speech_indices[0] - 1) - 1
    changes, edges = np.flatnonzero(np.diff(groups)) + 1, [0]
    for frame in (changes * CELL_FRAMES).tolist():
        near = np.arange(
            max(edges[-1], frame - _SNAP_FRAMES) + 1, min(len(gaps), frame + _SNAP_FRAMES)
        )
        worth = np.sqrt(gaps[near]) * (1.5 * _SNAP_FRAMES - abs(near - frame))
        edges.append(int(near[worth.argmax()]) if worth.any() else max(frame, edges[-1] + 1))
    return np.repeat(groups[[0, *changes]], np.diff([*edges, len(gaps)]))


def turns_of(item: Item, speakers: Integers) -> list[Turn]:
    """The turns that `find_speakers` implies. They hold short pauses, and never overlap."""
    starts_s = (item.speech_indices + 0.75) / FRAMES_PER_S  # a frame's middle is 12.5 ms in
    gaps_s = np.diff(starts_s) - 1 / FRAMES_PER_S
    breaks = np.flatnonzero((np.diff(speakers) != 0) | (gaps_s > _LONGEST_PAUSE_IN_A_TURN_S))
    margins = np.concatenate([[_MARGIN_S], np.minimum(gaps_s[breaks] / 2, _MARGIN_S), [_MARGIN_S]])
    firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(speakers) - 1)
    starts, ends = starts_s[firsts] - margins[:-1], starts_s[lasts] + 1 / FRAMES_PER_S + margins[1:]
    starts[1:] = np.maximum(starts[1:], ends[:-1])  # or rounding may take a shared edge both ways
    turns = (
        Turn(round(start, 3), round(end, 3), speaker + 1)
        for *span, speaker in zip(
            starts.tolist(), ends.tolist(), speakers[firsts].tolist(), strict=True
        )
        for start, end in item.recording.file_spans(*span)
    )
    return [turn for turn in turns if turn.end_s > turn.start_s]


@cache
def parameters() -> Arrays:
    return read_archive(TURNS_FILE, *TURNS_FORMAT)[1]
