"""The best division of a track in two, and how real it looks. It costs little at any length."""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.stats.speaker_groups import CHUNK

FEWEST_CHUNKS = 5

_MOST_CHUNKS = 96
_PRIOR_PAIRS = 6


@dataclass(frozen=True)
class Split:
    """The two parts' mean vectors (2, d), and signs that they are two voices, for a regression."""

    means: Floats
    signs: Floats


def best_split(track: Floats) -> Split:
    """Chunks are ordered along the main axis of their likenesses, and cut where that pays most.

    As in `speaker_groups`, the likeness of neighbours is left out.
    """
    total = len(track) // CHUNK
    places = np.linspace(0, total - 1, min(total, _MOST_CHUNKS)).astype(int)
    chunks = track[: total * CHUNK].reshape(total, CHUNK, -1)[places].sum(axis=1) / CHUNK
    apart = (abs(places[:, None] - places) > 1).astype(np.float32)
    likeness = chunks @ chunks.T * apart
    usual = likeness.sum() / apart.sum()
    order = np.argsort(np.linalg.eigh(likeness - usual * apart)[1][:, -1])
    totals = np.stack([likeness, apart])[:, order][:, :, order].cumsum(axis=1).cumsum(axis=2)
    cuts = np.arange(1, len(places) - 2)
    first = totals[:, cuts, cuts]
    across = totals[:, cuts, -1] - first
    second = totals[:, -1, -1:] - first - 2 * across
    within = (first[0] + second[0] + 4 * usual) / (first[1] + second[1] + 4)
    own = [
        (sums + _PRIOR_PAIRS * within) / (pairs + _PRIOR_PAIRS) for sums, pairs in (first, second)
    ]
    between = across[0] / np.maximum(across[1], 1)
    gaps, fewer = (own[0] + own[1]) / 2 - between, np.minimum(cuts + 1, len(places) - cuts - 1)
    worth = gaps * np.sqrt(fewer * (1 - fewer / len(places)))
    best = int(worth.argmax())
    small, large = fewer[best] ** -0.5, (len(places) - fewer[best]) ** -0.5
    signs = [gaps[best], between[best], within[best], min(own[0][best], own[1][best])]
    signs += [small, large, gaps[best] * small, between[best] * small, gaps[best] * large]
    parts = np.split(chunks[order], [cuts[best] + 1])
    return Split(np.stack([part.mean(axis=0) for part in parts]), np.array(signs))
