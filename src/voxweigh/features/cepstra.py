"""Mel cepstra with deltas, from an item's filterbank."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.features.filterbank import BANDS
from voxweigh.features.item import Item
from voxweigh.features.voice import VoiceFrames

_DEPTH_DB = 60


def cepstra(item: Item, count: int, deltas: int) -> Iterator[Floats]:
    """Mean-removed coefficients 0 to `count` - 1 of the speech frames, then the first `deltas`
    coefficients' slopes over two frames either way.

    Yields pieces of shape (frames, count + deltas).
    """
    basis = _cosine_basis(count)
    voice = VoiceFrames(item, _DEPTH_DB)
    for part in voice.parts:
        around = np.clip(part + np.arange(-2, 3)[:, None], 0, len(item.frames) - 1)
        needed = np.flatnonzero(np.bincount(around.ravel()))
        static = voice[needed] @ basis
        rows = np.searchsorted(needed, around)
        two_before, before, _, after, two_after = static[:, :deltas][rows]
        yield np.hstack([static[rows[2]], (after - before + 2 * (two_after - two_before)) / 10])


@cache
def _cosine_basis(count: int) -> Floats:
    angles = np.pi * np.outer(np.arange(BANDS) + 0.5, np.arange(count)) / BANDS
    return np.asarray(np.cos(angles) * np.sqrt(2 / BANDS), np.float32)
