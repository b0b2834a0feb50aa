"""The `neural` system: CAM++ embeddings."""

from weakref import WeakKeyDictionary

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, unit_length
from voxweigh.encoders.campplus import CELL_FRAMES, FINE, encode, plan_windows, preload
from voxweigh.features.filterbank import DB_PER_NEPER
from voxweigh.features.item import Item
from voxweigh.features.voice import VoiceFrames
from voxweigh.parallel import shown
from voxweigh.systems.vectors import VectorSystem

_DEPTH_DB = 9 * DB_PER_NEPER  # 39 dB
# So that screening an item needs no second pass. An entry lasts as long as its item.
_TRACKS: WeakKeyDictionary[Item, Floats] = WeakKeyDictionary()


class NeuralSystem(VectorSystem):
    name = "neural"
    description = "CAM++ neural speaker embeddings (Wang et al. 2023)"
    nuisance_rank = 150
    nuisance_shrinkage = 3.0
    # Score normalisation gains nothing here, and lifts the scores of unfamiliar voices.
    normalises_scores = False
    novelty_weights = (1.0, 0.0)

    def warm_up(self, *, exact: bool, bulk: bool) -> None:
        preload(exact=exact, bulk=bulk)

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        embedding, pooled = _encoded(item, exact)
        return {"vector": unit_length(embedding), "context": np.log(pooled + 0.02)}


def coarse_track(item: Item, *, exact: bool) -> Floats:
    """An embedding for every `CELL_FRAMES` of an item's speech, from the pass of `extract`."""
    if item not in _TRACKS:
        _encoded(item, exact)
    return _TRACKS[item]


def fine_track(item: Item, *, exact: bool) -> Floats:
    """The same from a pass of its own, in short windows that overlap by half."""
    count = len(item.speech_indices)
    last = max(0, count // CELL_FRAMES * CELL_FRAMES - FINE)
    plan = [(start + np.arange(FINE)) % count for start in (*range(0, last, FINE // 2), last)]
    return _passed(item, plan, exact, "speech")[2]


def _encoded(item: Item, exact: bool) -> tuple[Floats, Floats]:
    embedding, pooled, _TRACKS[item] = _passed(item, plan_windows(len(item.speech_indices)), exact)
    return embedding, pooled


def _passed(
    item: Item, plan: list[Integers], exact: bool, progress: str | None = None
) -> tuple[Floats, Floats, Floats]:
    voice, speech, moments = VoiceFrames(item, _DEPTH_DB), item.speech_indices, list[Floats]()
    windows = shown((voice[speech[window]] for window in plan), progress, len(plan))
    embedding, pooled = encode(windows, exact=exact, moments=moments)
    track = np.zeros((max(1, len(speech) // CELL_FRAMES), len(embedding)), np.float32)
    for window, vectors in zip(plan, moments, strict=True):
        covered = track[window[0] // CELL_FRAMES :][: len(vectors)]
        # Where windows overlap, each counts most in its middle.
        taper = np.hanning(len(vectors) + 2)[1:-1, None].astype(np.float32)
        covered += (unit_length(vectors) * taper)[: len(covered)]
    return embedding, pooled, unit_length(track)
