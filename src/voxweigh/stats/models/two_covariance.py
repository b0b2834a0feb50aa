"""A normal model of speakers and of their recordings, each as precise as its conditions allow.

It is the two-covariance model (Brümmer and de Villiers 2010), turned so that both are diagonal.
"""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.stats.normalisation import diagonalised, ridge, within_groups

_OUTLYING = 4.0  # standard deviations, beyond which a measure is more likely a tracking error
_SHRINKAGE_SPEAKERS = 3.0
_LEAST_VARIANCE, _LEAST_BETWEEN = 0.3, 0.01
_PAIRS_AT_ONCE = 8192


@dataclass(frozen=True)
class TwoCovariance:
    """A fitted model.

    Attributes:
        centres: From the terms of a recording's conditions to its expected measures.
        scales: Each measure's standard deviation.
        axes: Along these, one speaker's recordings have a variance of about 1.
        between: The variance between speakers along each axis.
        noise: From the terms of a recording's conditions to its further variance along each axis.
    """

    centres: Floats
    scales: Floats
    axes: Floats
    between: Floats
    noise: Floats

    @classmethod
    def fit(
        cls, measures: Floats, terms: Floats, speakers: Integers, repeated: Mask
    ) -> "TwoCovariance":
        """Fit the model to a population.

        Args:
            measures: Shape (recordings, measures); NaN where one is missing.
            terms: Each recording's conditions, as regressors that start with 1.
            speakers: Each recording's speaker, numbered from 0.
            repeated: The recordings that show how one speaker varies.
        """
        known = np.isfinite(measures)
        counts = np.maximum(known.sum(axis=0), 1)
        means = np.nansum(measures, axis=0) / counts
        deviations = np.nan_to_num(measures - means)
        scales = np.sqrt((deviations**2).sum(axis=0) / counts)
        scales[scales < 1e-6] = 1e6  # a measure that the population does not show counts for none
        centres = ridge(terms, deviations)
        centres[0] += means
        values = _standardised(measures, terms @ centres, scales)
        sizes = np.bincount(speakers)[speakers]
        residuals = within_groups(values, speakers)
        residuals = (residuals * np.sqrt(sizes / np.maximum(sizes - 1, 1))[:, None])[repeated]
        # As if a few more speakers had varied from day to day as much as from each other.
        shrinkage = _SHRINKAGE_SPEAKERS / (_SHRINKAGE_SPEAKERS + len(residuals))
        within = residuals.T @ residuals / max(len(residuals), 1)
        within = (1 - shrinkage) * within + shrinkage * np.eye(len(within))
        totals, axes = diagonalised(within, values.T @ values / len(values))
        noise = ridge(terms[repeated], (residuals @ axes) ** 2 - 1, penalty=30)
        return cls(centres, scales, axes, np.maximum(totals - 1, _LEAST_BETWEEN), noise)

    def summary(self, measures: Floats, terms: Floats) -> Floats:
        """Return the position of one speaker's recordings and its variance, shape (2, axes)."""
        values = _standardised(measures, terms @ self.centres, self.scales) @ self.axes
        precisions = 1 / np.maximum(1 + terms @ self.noise, _LEAST_VARIANCE)
        total = precisions.sum(axis=0)
        # Recordings often share a session, so each further one counts for less than the first.
        return np.stack([(values * precisions).sum(axis=0) / total, len(values) ** 0.5 / total])

    def ln_lr(self, probes: Floats, models: Floats) -> Floats:
        """Return ln LRs of one speaker against two, shape (probes, models), from summaries."""
        shrunk = self.between / (self.between + models[:, 1])
        posterior_mean, posterior_variance = shrunk * models[:, 0], shrunk * models[:, 1]
        pieces = []
        for part in np.array_split(probes, 1 + len(probes) * len(models) // _PAIRS_AT_ONCE):
            value, variance = part[:, None, 0], part[:, None, 1]
            same = _deviance(value - posterior_mean, variance + posterior_variance)
            pieces.append((_deviance(value, variance + self.between) - same) / 2)
        return np.concatenate(pieces)


def _standardised(measures: Floats, centres: Floats, scales: Floats) -> Floats:
    """Return z-scores that level off at `_OUTLYING`. A missing measure becomes 0."""
    deviations = np.where(np.isfinite(measures), measures - centres, 0) / scales
    softened: Floats = _OUTLYING * np.tanh(deviations / _OUTLYING)
    return softened


def _deviance(errors: Floats, variances: Floats) -> Floats:
    """Return -2 ln of a diagonal normal density, less its constant."""
    total: Floats = (errors**2 / variances + np.log(variances)).sum(axis=-1)
    return total
