"""An item's filterbank with its level and its channel's colour taken out."""

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.features.conditions import ABOVE_TELEPHONE
from voxweigh.features.filterbank import DB_PER_NEPER
from voxweigh.features.item import Item

_FRAMES_AT_ONCE = 30_000


class VoiceFrames:
    """Log-mel frames over a floor `depth_db` under the speech, less each band's mean.

    What lies under the floor belongs to the channel: rounding noise, or a resampler's images.
    With `blank`, the bands above a telephone recording's own are set to 0.
    """

    def __init__(self, item: Item, depth_db: float, *, blank: bool = True) -> None:
        self._item = item
        self._blank = blank and item.conditions.narrowband
        self._floor = np.float32(item.level - depth_db / DB_PER_NEPER)
        count = len(item.speech_indices)
        # The speech frames' indices, in pieces small enough to expand in memory.
        self.parts = np.array_split(item.speech_indices, count // _FRAMES_AT_ONCE + 1)
        sums = [self._floored(part).sum(axis=0, dtype=float) for part in self.parts]
        self._mean = (np.sum(sums, axis=0) / count).astype(np.float32)

    def __getitem__(self, indices: Integers) -> Floats:
        frames: Floats = self._floored(indices) - self._mean
        return frames

    def _floored(self, indices: Integers) -> Floats:
        frames: Floats = np.maximum(self._item.frames[indices].astype(np.float32) - self._floor, 0)
        if self._blank:
            frames[:, ABOVE_TELEPHONE] = 0
        return frames
