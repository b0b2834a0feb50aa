"""The multivariate kernel density likelihood ratio (Aitken and Lucy 2004).

One change of axes makes the within-source covariance the identity and the between-source one
diagonal. Every density is then a product over axes, whatever the numbers of tokens, and the
kernels of many pairs are one matrix product.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.stats.normalisation import diagonalised

_KERNELS_AT_ONCE = 1 << 16  # keeps the intermediate arrays in the processor's cache
_FAINTEST = -80.0  # keeps the exponential clear of slow, subnormal numbers
_MOST_NARROWING = 0.5


@dataclass(frozen=True)
class Mvkd:
    """A two-level model of sources.

    Attributes:
        centre, axes: Measurements map to points as ``(x - centre) @ axes``.
        between: The between-source variance on each axis, as a multiple of the within-source one.
            An estimate can be negative.
        kernels: The background sources' means as points, shape (sources, axes).
    """

    centre: Floats
    axes: Floats
    between: Floats
    kernels: Floats

    @classmethod
    def fit(cls, tokens: Floats, sources: Integers) -> "Mvkd":
        """Fit the model to background tokens, with the estimators of Morrison's program.

        Args:
            tokens: Measurements, shape (tokens, features).
            sources: Each token's source, numbered from 0 without gaps.

        Raises:
            LinAlgError: The within-source covariance is singular.
        """
        means, counts = source_means(tokens, sources)
        residuals = tokens - means[sources]
        within = residuals.T @ residuals / (len(tokens) - len(means))
        summed = (residuals.T / np.maximum(counts - 1, 1)[sources]) @ residuals
        between = np.atleast_2d(np.cov(means, rowvar=False)) - summed / len(tokens)
        return cls.of(means, within, between)

    @classmethod
    def of(cls, means: Floats, within: Floats, between: Floats) -> "Mvkd":
        """Make the model from the sources' means and the two covariance matrices."""
        centre = means.mean(axis=0)
        variances, axes = diagonalised(within, between)
        return cls(centre, axes, variances, (means - centre) @ axes)

    @property
    def bandwidth(self) -> float:
        """The kernels' smoothing parameter h, by Aitken and Lucy's rule."""
        sources, features = self.kernels.shape
        return float((4 / ((2 * features + 1) * sources)) ** (1 / (features + 4)))

    def points(self, means: Floats) -> Floats:
        """Return measurements (samples, features) on the model's axes."""
        return (means - self.centre) @ self.axes

    def repaired(self) -> "Mvkd":
        """Return the model with each negative between-source variance set to 0."""
        return Mvkd(self.centre, self.axes, np.maximum(self.between, 0), self.kernels)

    def holds_for(self, counts: Floats) -> Mask:
        """Return whether kernels for a mean of this many tokens keep a sound variance."""
        holds: Mask = counts * self._smoothing.min() > -_MOST_NARROWING
        return holds

    def ln_lr(self, points: Floats, counts: Floats, first: Integers, second: Integers) -> Floats:
        """Return the natural-log LR of each pair of samples.

        Args:
            points: Each sample's mean, from `points`.
            counts: Each sample's number of tokens.
            first: The index of each pair's first sample.
            second: That of its second.
        """
        alone = self._log_density(points, counts)
        ln_lr: Floats = -alone[first] - alone[second]
        step = max(1, _KERNELS_AT_ONCE // len(self.kernels))
        for start in range(0, len(ln_lr), step):
            a, b = first[start : start + step], second[start : start + step]
            both = counts[a] + counts[b]
            share, apart = counts[b] / both, points[b] - points[a]
            precision = counts[a] * share
            similarity = points.shape[1] * np.log(precision) - precision * np.vecdot(apart, apart)
            typicality = self._log_density(points[a] + share[:, None] * apart, both)
            ln_lr[start : start + step] += similarity / 2 + typicality
        return ln_lr

    def _log_density(self, points: Floats, counts: Floats) -> Floats:
        """Return the ln density of a mean of `counts` tokens, less a constant that cancels."""
        precisions = 1 / (1 / counts + self._smoothing[:, None])
        scaled = points.T * precisions
        exponents = self._kernel_terms @ np.concatenate([scaled, precisions])
        top = exponents.max(axis=0)
        exponents -= top
        np.exp(np.maximum(exponents, _FAINTEST, out=exponents), out=exponents)
        own = (np.log(precisions) - scaled * points.T).sum(axis=0) / 2
        density: Floats = own + top + np.log(exponents.mean(axis=0))
        return density

    @cached_property
    def _smoothing(self) -> Floats:
        return self.bandwidth**2 * self.between

    @cached_property
    def _kernel_terms(self) -> Floats:
        return np.hstack([self.kernels, -0.5 * self.kernels**2])


def source_means(
    tokens: Floats, sources: Integers, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return each source's mean (sources, features), and its tokens' number or summed weight."""
    weights = np.ones(len(tokens)) if weights is None else weights
    counts = np.bincount(sources, weights)
    sums = np.stack([np.bincount(sources, weights * column) for column in tokens.T], axis=1)
    return sums / counts[:, None], counts.astype(float)
