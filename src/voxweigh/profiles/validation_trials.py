"""The trials behind a validation, as another expert would want to see them."""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class ValidationTrials:
    """A row for each trial. In a pair of columns, the questioned side comes first.

    Attributes:
        scores: The raw scores that the calibration takes, shape (trials, streams).
        unbounded: The cross-validated log10 LR before bounding; NaN where a system abstained.
        bounds: The lower and upper log10 bound, shape (trials, 2).
        speakers, folds: The two speakers' numbers and folds, shape (trials, 2).
        sessions: The same for their sessions, or for the parts that stand in for sessions.
        samples: The numbers of the questioned sample and of the known model, shape (trials, 2).
    """

    scores: Floats
    unbounded: Floats
    bounds: Floats
    speakers: Integers
    folds: Integers
    sessions: Integers
    samples: Integers

    @property
    def same(self) -> Mask:
        return np.asarray(self.speakers[:, 0] == self.speakers[:, 1])

    @property
    def log10_lr(self) -> Floats:
        """The bounded LRs, which are the ones that were validated."""
        return np.clip(self.unbounded, self.bounds[:, 0], self.bounds[:, 1])

    def of(self, rows: Integers | Mask) -> "ValidationTrials":
        return ValidationTrials(**{name: column[rows] for name, column in vars(self).items()})

    def scored(self) -> "ValidationTrials":
        """Return the trials on which no system abstained."""
        return self.of(np.isfinite(self.unbounded))
