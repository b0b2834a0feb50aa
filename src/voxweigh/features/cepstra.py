"""Cepstra and their slopes, from log band powers."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.features.item import Item
from voxweigh.features.voice import VoiceFrames

_DEPTH_DB = 60


def cepstra(item: Item, count: int, deltas: int) -> Iterator[Floats]:
    """Yield the mean-removed cepstra of the speech frames, in pieces (frames, count + deltas).

    Each row holds coefficients 0 to `count` - 1, and then the slopes of the first `deltas`.
    """
    voice = VoiceFrames(item, _DEPTH_DB)
    for part in voice.parts:
        around = np.clip(part + np.arange(-2, 3)[:, None], 0, len(item.frames) - 1)
        needed = np.flatnonzero(np.bincount(around.ravel()))
        static = cosine_transform(voice[needed], count)
        yield np.hstack([static, slopes(static[:, :deltas])])[np.searchsorted(needed, part)]


def cosine_transform(bands: Floats, count: int) -> Floats:
    """Return cepstra 0 to `count` - 1 for each row of log band powers."""
    return bands @ _cosine_basis(bands.shape[1], count)


def slopes(frames: Floats) -> Floats:
    """Return each column's regression slope over two frames either way."""
    padded = np.pad(frames, ((2, 2), (0, 0)), "edge")
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10


@cache
def _cosine_basis(bands: int, count: int) -> Floats:
    angles = np.pi * np.outer(np.arange(bands) + 0.5, np.arange(count)) / bands
    return np.asarray(np.cos(angles) * np.sqrt(2 / bands), np.float32)
