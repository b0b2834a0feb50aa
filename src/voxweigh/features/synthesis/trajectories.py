"""How the spectrum moves through a few seconds of speech.

Generators move it too smoothly, jump where pieces were joined, and repeat themselves too exactly.
"""

import math

import numpy as np

from voxweigh.arrays import Floats, Mask, unit_length
from voxweigh.features.cepstra import cosine_transform
from voxweigh.features.conditions import SPEECH_BANDS
from voxweigh.features.filterbank import DB_PER_NEPER, FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.features.synthesis.fine_structure import screened_speech

MOVEMENTS = 282

_STRETCH, _MOST_STRETCHES = 3 * FRAMES_PER_S, 3
_FLOOR_DB, _LOUD_DB = 48, 22  # under the louder frames' strongest band
_SIZE = 512
_RATE_BINS = (2, 10, 20, 36, 60, 90, 130, 170, 210)  # from 0.4 Hz up, in steps of 0.2 Hz
_WIDE_ORDERS, _NARROW_ORDERS = (0, 1, 3, 7, 13, 20, 30, 45, 60), (0, 1, 3, 7, 13, 20, 32)
_LOW_BANDS = 20
_PATCH, _APART = 4, 15  # frames
_JUMP_SHARES, _REPEAT_SHARES = (0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 1), (0.5, 0.9, 0.97, 1)


def trajectories(item: Item) -> Floats:
    """Return one row of `MOVEMENTS`, averaged over up to three stretches of the first minute."""
    speech = item.frames[screened_speech(item)].astype(np.float32)
    level = speech[:, SPEECH_BANDS].max(axis=1)
    top = np.quantile(level, 0.9)
    count = min(_MOST_STRETCHES, math.ceil(len(speech) / _STRETCH))
    rows = []
    for start in np.linspace(0, max(0, len(speech) - _STRETCH), count).astype(int):
        part = slice(start, start + _STRETCH)
        bands = np.maximum(speech[part], top - np.float32(_FLOOR_DB / DB_PER_NEPER))
        # Quiet frames are alike wherever a noise gate or the floor has flattened them.
        loud = level[part] >= np.quantile(level[part], 0.9) - _LOUD_DB / DB_PER_NEPER
        rows.append(_measures(bands - bands.mean(axis=0), loud))
    mean: Floats = np.mean(rows, axis=0, keepdims=True)
    return mean


def _measures(bands: Floats, loud: Mask) -> Floats:
    """Measure the modulation, jumps and repeats of one stretch of mean-removed bands."""
    wide, narrow = (
        cosine_transform(each, each.shape[1]) for each in (bands, bands[:, SPEECH_BANDS])
    )
    low = bands[:, :_LOW_BANDS] - bands[:, :_LOW_BANDS].mean(axis=1, keepdims=True)
    jumping = [*np.hsplit(narrow, [1, 10, 25]), low, wide[:, 1:20]]
    recurring = [narrow[:, 1:14], narrow[:, 14:], np.diff(wide, axis=0, prepend=wide[:1])[:, 8:]]
    parts = [_modulation(wide, _WIDE_ORDERS), _modulation(narrow, _NARROW_ORDERS)]
    parts += [_jumps(each, loud) for each in jumping] + [_repeats(each, loud) for each in recurring]
    return np.concatenate(parts, axis=None, dtype=np.float32)


def _modulation(cepstra: Floats, orders: tuple[int, ...]) -> Floats:
    """Return for groups of cepstral orders the log share of their movement at each rate."""
    taper = np.hanning(len(cepstra)).astype(np.float32)[:, None] ** 0.3
    power = np.abs(np.fft.rfft(cepstra * taper, _SIZE, axis=0, norm="ortho")) ** 2
    grouped = np.add.reduceat(np.add.reduceat(power, _RATE_BINS), orders, axis=1) + 1e-6
    shares: Floats = np.log(grouped / grouped.sum(axis=0))
    return shares


def _jumps(tracks: Floats, loud: Mask) -> Floats:
    """Return quantiles of the steps over 20 ms: alone, against their neighbours, against 80 ms."""
    near, far = (np.log(np.linalg.norm(tracks[n:] - tracks[:-n], axis=1) + 0.05) for n in (2, 8))
    steps = near[3:-3, None] - np.column_stack(
        [np.zeros_like(far), (near[:-6] + near[6:]) / 2, far]
    )
    return _quantiles(steps[loud[4:-4]], _JUMP_SHARES)


def _repeats(tracks: Floats, loud: Mask) -> Floats:
    """Return quantiles of how closely each 40 ms recur later on."""
    count = len(tracks) - _PATCH + 1
    starts = np.flatnonzero(loud[:count] & loud[-count:])
    patches = unit_length(np.hstack([tracks[starts + step] for step in range(_PATCH)]))
    is_later = starts - starts[:, None] >= _APART
    similarities = np.where(is_later, patches @ patches.T, 0).max(axis=1, initial=0)
    dissimilarity: Floats = np.log(1.01 - _quantiles(similarities, _REPEAT_SHARES))
    return dissimilarity


def _quantiles(values: Floats, shares: tuple[float, ...]) -> Floats:
    """Return each column's quantiles, in a tenth of `np.quantile`'s time; 0 without rows."""
    ordered = np.sort(values, axis=0) if len(values) else np.zeros((1, *values.shape[1:]))
    chosen: Floats = ordered[np.rint(np.multiply(shares, len(ordered) - 1)).astype(int)]
    return chosen
