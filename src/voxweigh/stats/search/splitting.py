"""The best division of a track in two, and how real it looks. It costs little at any length.

As in `speaker_groups`, the likeness of neighbouring moments is left out.
"""

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.stats.clustering import group_sums
from voxweigh.stats.search.speaker_groups import CHUNK, far_sums

FEWEST_MOMENTS = 12

_SMALLEST_CHUNK, _MOST_CHUNKS = 2, 96
_APART_MOMENTS = 5
_PRIOR_CHUNK_PAIRS, _PRIOR_PAIRS = 12, 40


def best_split(track: Floats) -> Integers:
    """Return 0 for each moment of the larger part, and 1 for the smaller, which is never empty.

    Chunks of moments are ordered along the main axis of their likenesses, and cut where that pays
    most. Each moment then goes to the nearer part.
    """
    size = min(max(_SMALLEST_CHUNK, len(track) // _MOST_CHUNKS), CHUNK)
    total = len(track) // size
    places = np.linspace(0, total - 1, min(total, _MOST_CHUNKS)).astype(int)
    chunks = track[: total * size].reshape(total, size, -1)[places].sum(axis=1) / size
    apart = (abs(places[:, None] - places) * size > _APART_MOMENTS).astype(np.float32)
    likeness = chunks @ chunks.T * apart
    usual = likeness.sum() / apart.sum()
    order = np.argsort(np.linalg.eigh(likeness - usual * apart)[1][:, -1])
    cut = _best_cut(likeness[order][:, order], apart[order][:, order], usual)
    first, second = (part.mean(axis=0) for part in np.split(chunks[order], [cut]))
    leaning = (track - (first + second) / 2) @ (second - first)
    parts: Integers = (leaning > 0).astype(int)
    parts[leaning.argmin()], parts[leaning.argmax()] = 0, 1
    return parts if parts.mean() <= 0.5 else 1 - parts


def separation(track: Floats, parts: Integers) -> Floats:
    """Return the mean cosine between two parts and within each, and that of their means."""
    sums, pairs = (group_sums(each, parts) for each in far_sums(track, parts))
    usual = sums.sum() / max(pairs.sum(), 1)
    shared = (sums.trace() + _PRIOR_PAIRS * usual) / (pairs.trace() + _PRIOR_PAIRS)
    within = (sums.diagonal() + _PRIOR_PAIRS * shared) / (pairs.diagonal() + _PRIOR_PAIRS)
    between = (sums[0, 1] + usual) / (pairs[0, 1] + 1)
    first, second = group_sums(track, parts)
    of_means = first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-9)
    return np.array([between, *within, of_means])


def _best_cut(likeness: Floats, apart: Floats, usual: float) -> int:
    """Return how many of the ordered chunks go to the first part."""
    totals = np.stack([likeness, apart]).cumsum(axis=1).cumsum(axis=2)
    last = np.arange(1, len(apart) - 2)  # of the first part, which leaves two chunks to each
    first = totals[:, last, last]
    across = totals[:, last, -1] - first
    second = totals[:, -1, -1:] - first - 2 * across
    within = (first[0] + second[0] + 4 * usual) / (first[1] + second[1] + 4)
    own = [
        (sums + _PRIOR_CHUNK_PAIRS * within) / (pairs + _PRIOR_CHUNK_PAIRS)
        for sums, pairs in (first, second)
    ]
    gaps = (own[0] + own[1]) / 2 - (across[0] + usual) / (across[1] + 1)
    fewer = np.minimum(last + 1, len(apart) - last - 1)
    return int(last[np.argmax(gaps * np.sqrt(fewer * (1 - fewer / len(apart))))]) + 1
