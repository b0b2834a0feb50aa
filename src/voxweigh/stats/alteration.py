"""A linear detector of speech that was vocoded, shifted in pitch or whispered."""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Mask, sigmoid
from voxweigh.stats.logistic import fit_logistic
from voxweigh.stats.normalisation import ridge

ALTERATIONS = ("vocoded", "raised", "lowered", "whispered")

_PENALTY = 0.01  # for each training sample
_REGULARISATION = 0.003
_PRIOR_LOG_ODDS = -2.0  # most recordings are not altered


@dataclass(frozen=True)
class AlterationDetector:
    """The log odds of each of `ALTERATIONS` are the features times `weights`, plus `offsets`."""

    weights: Floats
    offsets: Floats

    @classmethod
    def fit(cls, features: Floats, labels: Mask) -> "AlterationDetector":
        """Fit to `features` (samples, features) and `labels` (samples, alterations).

        Ridge regression finds a direction for each alteration, and logistic regression turns
        those into log odds. An alteration that training never met is never detected.
        """
        mean, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 0.05)
        standard = (features - mean) / scale
        targets = (labels - labels.mean(axis=0)).astype(np.float32)
        directions = ridge(standard, targets, _PENALTY * len(features))
        inputs = np.column_stack([np.ones(len(features)), standard @ directions])
        fitted = np.zeros((inputs.shape[1], labels.shape[1]))
        fitted[0] = -20
        for column in np.flatnonzero(labels.any(axis=0)):
            fitted[:, column] = fit_logistic(
                inputs, labels[:, column], regularisation=_REGULARISATION
            )
        weights = directions / scale[:, None] @ fitted[1:]
        return cls(weights, fitted[0] - mean @ weights + _PRIOR_LOG_ODDS)

    def __call__(self, features: Floats) -> Floats:
        """Return how much a sample is like each of `ALTERATIONS`, from 0 to 1."""
        return sigmoid(features @ self.weights + self.offsets)
