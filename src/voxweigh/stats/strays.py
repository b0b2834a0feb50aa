"""Finding scores that cannot belong with the others, such as -999 written for a failed trial."""

import re

import numpy as np

from voxweigh.arrays import Floats, Mask

# Gaps are measured in widths of the range that the other scores span.
_STRAY_GAP, _STRAY_GAP_AMONG_FEW, _SENTINEL_GAP = 2.0, 20.0, 0.25
_FEW_VALUES = 20
_NINES = re.compile(r"-?99+(\.9+|\.0)")


def stray_scores(scores: Floats, same: Mask) -> Mask:
    """Return which scores are sentinels, or lie beyond a gap twice as wide as all the others span.

    The range grows outward from the middle halves of both classes, so the gap between two well
    separated classes never counts. A value counts once however often it occurs, so a sentinel is
    found even where most trials have it.
    """
    stray = sentinels(scores)
    classes = [np.unique(scores[kind & ~stray]) for kind in (same, ~same)]
    middles = [_middle_half(values) for values in classes if len(values)]
    low, high = np.min(middles), np.max(middles)
    values = np.union1d(*classes)
    gap = _STRAY_GAP if len(values) >= _FEW_VALUES else _STRAY_GAP_AMONG_FEW
    if low == high:
        return stray
    while True:
        reach = gap * (high - low)
        first, last = np.searchsorted(values, [low - reach, high + reach], "left")
        if (values[first], values[last - 1]) == (low, high):
            return np.asarray(stray | (scores < low) | (scores > high))
        low, high = values[first], values[last - 1]


def sentinels(scores: Floats) -> Mask:
    """Return which scores are a code such as -999, 99 or -9999.9 that stands clear of the rest."""
    found = np.zeros(len(scores), bool)
    if not (_is_nines(scores.min()) or _is_nines(scores.max())):
        return found
    values = np.unique(scores)
    ordinary = values
    while len(ordinary) and _is_nines(ordinary[0]):
        ordinary = ordinary[1:]
    while len(ordinary) and _is_nines(ordinary[-1]):
        ordinary = ordinary[:-1]
    if len(ordinary) < 2:
        return found
    reach = _SENTINEL_GAP * (ordinary[-1] - ordinary[0])
    return np.asarray((scores < ordinary[0] - reach) | (scores > ordinary[-1] + reach))


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(str(float(value))))


def _middle_half(values: Floats) -> tuple[float, float]:
    """Return the quartiles of sorted values, each rounded inward to a value that occurs."""
    inward = min(-(-(len(values) - 1) // 4), (len(values) - 1) // 2)
    return values[inward], values[-1 - inward]
