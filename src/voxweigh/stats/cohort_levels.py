"""How high strangers score among unlabelled recordings, and which of those are one voice."""

import numpy as np

from voxweigh.arrays import Floats, Integers

_SAME_VOICE_DEVIATIONS = 3.3  # above the lower quartile, which repeated voices hardly move


def upper_mean(cosines: Floats) -> Floats:
    """Return the mean of the higher half of each row, leaving out NaN.

    A cohort may hold both sexes, and the closer half is the one that a trial's strangers are like.
    """
    falling = -np.sort(-cosines, axis=-1)  # NaN comes last
    counts = np.maximum((np.isfinite(cosines).sum(axis=-1) + 1) // 2, 1)
    totals = np.take_along_axis(np.nancumsum(falling, axis=-1), counts[..., None] - 1, axis=-1)
    means: Floats = totals[..., 0] / counts
    return means


def stranger_level(cosines: Floats) -> Floats:
    """Return the usual `upper_mean` of cosines (..., members, members), NaN within one voice."""
    by_row, by_column = upper_mean(cosines), upper_mean(cosines.swapaxes(-1, -2))
    present = np.isfinite(cosines)
    first = by_row.sum(axis=-1) / np.maximum(present.any(axis=-1).sum(axis=-1), 1)
    second = by_column.sum(axis=-1) / np.maximum(present.any(axis=-2).sum(axis=-1), 1)
    level: Floats = (first + second) / 2
    return level


def same_voice_cosine(vectors: Floats, spread: float) -> float:
    """Return the cosine above which two of these unit vectors are taken for one voice.

    `spread` is the usual standard deviation of strangers' cosines. It narrows as they rise.
    """
    quartile = float(np.quantile((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)], 0.25))
    return quartile + _SAME_VOICE_DEVIATIONS * spread * (1 - quartile)


def distinct_voices(vectors: Floats, threshold: float) -> Integers:
    """Return the rows to keep, so that none has a cosine over `threshold` with an earlier one."""
    alike, kept = vectors @ vectors.T > threshold, list[int]()
    for row in range(len(vectors)):
        if not alike[row, kept].any():
            kept.append(row)
    return np.array(kept)
