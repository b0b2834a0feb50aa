"""Mel cepstra with deltas, from an item's filterbank."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.features.filterbank import BANDS, bands_between
from voxweigh.features.item import Item


def cepstra(item: Item, band_hz: tuple[float, float], count: int) -> Iterator[Floats]:
    """Mean-removed coefficients 0 to `count` - 1 and their deltas, for the speech frames.

    Yields pieces of shape (frames, 2 * count). Deltas span two frames either way.
    """
    basis = _cosine_basis(band_hz, count)
    for part in item.speech_parts():
        around = np.clip(part + np.arange(-2, 3)[:, None], 0, len(item.frames) - 1)
        needed = np.flatnonzero(np.bincount(around.ravel()))
        static = (item.voice_frames(needed) - item.voice_mean) @ basis
        two_before, before, now, after, two_after = static[np.searchsorted(needed, around)]
        yield np.hstack([now, (after - before + 2 * (two_after - two_before)) / 10])


@cache
def _cosine_basis(band_hz: tuple[float, float], count: int) -> Floats:
    basis = np.zeros((BANDS, count), np.float32)
    used = basis[bands_between(*band_hz)]
    angles = np.pi * np.outer(np.arange(len(used)) + 0.5, np.arange(count)) / len(used)
    used[:] = np.cos(angles) * np.sqrt(2 / len(used))
    return basis
