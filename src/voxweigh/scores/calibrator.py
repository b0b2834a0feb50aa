"""A fitted calibration of someone's scores, which gives LRs within the range that it has seen."""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Mask
from voxweigh.stats.fusion import Fuser
from voxweigh.stats.metrics import LN10

# How far a score may lie beyond the calibration's scores, as a share of their range.
_MARGIN = 0.25


@dataclass(frozen=True)
class Calibrator:
    """Takes scores of shape (trials, columns) to bounded log10 LRs.

    Attributes:
        bounds: The lower and upper bound, in log10.
        scores: Those that it was fitted on.
    """

    fuser: Fuser
    bounds: tuple[float, float]
    scores: Floats

    @property
    def ranges(self) -> Floats:
        """The lowest and the highest score of each column, shape (2, columns)."""
        return np.stack([self.scores.min(axis=0), self.scores.max(axis=0)])

    def outside(self, scores: Floats) -> Mask:
        """Return which rows have a score far outside the range of the calibration's scores."""
        low, high = self.ranges
        margin = _MARGIN * (high - low)
        return np.asarray(((scores < low - margin) | (scores > high + margin)).any(axis=1))

    def __call__(self, scores: Floats) -> Floats:
        """Return each row's bounded log10 LR, or NaN where it is `outside`."""
        bounded = np.clip(self.fuser(scores) / LN10, *self.bounds)
        return np.where(self.outside(scores), np.nan, bounded)
