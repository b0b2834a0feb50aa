"""Tracks of an item's speech: a unit vector for each fifth of a second, by which voices differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, unit_length
from voxweigh.encoders.protocol import CELL_FRAMES
from voxweigh.features.cepstra import cosine_transform
from voxweigh.features.filterbank import BANDS, bands_between
from voxweigh.features.item import Item
from voxweigh.features.sketch import sketch_track
from voxweigh.stats.clustering import renumbered
from voxweigh.stats.search.resegmentation import STEP, resegmented
from voxweigh.stats.search.speaker_groups import Grouping
from voxweigh.storage import DATA_FOLDER, read_archive
from voxweigh.systems.vectors import condition_terms

TURNS_FILE = DATA_FOLDER / "turns.zip"
TURNS_FORMAT = ("voxweigh speaker turns", 2)
NEURAL_GROUPING = Grouping(
    seed=0.5, coherence=0.42, merge=0.85, leniency=1.3, newcomer=0.2, switch=(0.35, 0.07)
)
SKETCH_GROUPING = Grouping(
    seed=0.55, coherence=0.35, merge=0.8, leniency=0.5, newcomer=0.15, switch=(1.2, 0.4)
)

_NEURAL_NATS, _SKETCH_NATS = 8, 4  # what a track's score is worth beside a frame's log likelihood
_PAUSE_FRAMES = 15  # a pause of this length makes a change of speaker much likelier
_CEPSTRA, _DEPTH = 30, 9.0  # the depth is in nepers under the speech
_TELEPHONE_BANDS = bands_between(0, 3800).stop


@dataclass(frozen=True)
class Embedder:
    """What tells voices apart.

    Attributes:
        neural: Whether the built-in encoder does, or only the sketch, which needs no download.
        exact: Whether the encoder computes in float32.
        segments: Whether the segmentation model helps.
    """

    neural: bool
    exact: bool
    segments: bool


@dataclass(frozen=True)
class Track:
    """`vectors` describe each `CELL_FRAMES` of the item's `frames`, which need not be in order."""

    frames: Integers
    vectors: Floats
    grouping: Grouping
    nats: float

    def by_frame(self, groups: Integers) -> Integers:
        """Return a value for each frame, in order of time, from one for each vector."""
        return groups.take(self._places() // CELL_FRAMES, mode="clip")

    def step_scores(self, speakers: Integers) -> Floats:
        """Return the evidence for each speaker at each `STEP` of the frames in order of time."""
        middles = np.arange(len(self.vectors)) * CELL_FRAMES + CELL_FRAMES // 2
        own = speakers[np.argsort(self._places())].take(middles, mode="clip")
        present, groups = np.unique(own, return_inverse=True)
        scores = self.grouping.scores(self.vectors, groups)
        steps = self._places().take(np.arange(0, len(speakers), STEP) + STEP // 2, mode="clip")
        columns = np.column_stack([np.interp(steps, middles, each) for each in scores.T])
        # A speaker who has no vector's middle is never the likeliest by this track.
        found: Floats = np.tile(columns.min(axis=1, keepdims=True), speakers.max() + 1)
        found[:, present] = columns
        return self.nats * found

    def _places(self) -> Integers:
        return np.argsort(self.frames)


def neural_track(item: Item, embeddings: Floats) -> Track:
    """Return an item's embeddings without what all voices share in its conditions."""
    vectors = unit_length(embeddings - centre(item))
    return Track(item.speech_indices, vectors, NEURAL_GROUPING, _NEURAL_NATS)


def centre(item: Item) -> Floats:
    """Return the mean embedding of many voices in an item's conditions."""
    found: Floats = condition_terms(item.conditions) @ parameters()["centres"]
    return found


def sketched_track(item: Item) -> Track:
    return Track(item.speech_indices, sketch_track(item), SKETCH_GROUPING, _SKETCH_NATS)


def pauses(gaps: Integers, size: int, count: int) -> Floats:
    """Return, from 0 to 1, how much of a pause lies about the start of `count` runs of frames.

    `gaps` counts the frames that were left out after each frame, and a run has `size` frames.
    """
    frames = np.bincount((np.arange(len(gaps)) + size // 2) // size, gaps, count)
    return 1 - np.exp(-frames[:count] / _PAUSE_FRAMES)


def refined(item: Item, tracks: Sequence[Track], speakers: Integers, fewest: int = 1) -> Integers:
    """Return a speaker for each of an item's speech frames, with the changes placed finely."""
    steps = -(-len(speakers) // STEP)

    def track_scores(current: Integers) -> Floats:
        total: Floats = np.sum([track.step_scores(current) for track in tracks], axis=0)
        return total

    gaps = np.diff(item.speech_indices) - 1
    return resegmented(
        renumbered(speakers), frame_cepstra(item), track_scores, pauses(gaps, STEP, steps), fewest
    )


def frame_cepstra(item: Item) -> Floats:
    """Return cepstra of the speech frames that keep their level, since voices differ in that."""
    bands = _TELEPHONE_BANDS if item.conditions.narrowband else BANDS
    frames = item.frames[item.speech_indices, :bands]
    return cosine_transform(np.maximum(frames, np.float32(item.level - _DEPTH)), _CEPSTRA)


@cache
def parameters() -> Arrays:
    return read_archive(TURNS_FILE, *TURNS_FORMAT)[1]
