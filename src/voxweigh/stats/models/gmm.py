"""Diagonal Gaussian mixtures for speaker recognition (Reynolds, Quatieri and Dunn 2000)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxweigh.arrays import Arrays, Floats

TOP_COMPONENTS = 5

_FRAMES_AT_ONCE = 1024
_VARIANCE_FLOOR = 0.01  # of the data's own variance


@dataclass(frozen=True)
class Statistics:
    """Each component's count of frames (components,), and their sum (components, features)."""

    counts: Floats
    sums: Floats

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.counts + other.counts, self.sums + other.sums)


@dataclass(frozen=True)
class Mixture:
    """A Gaussian mixture with diagonal covariances.

    Attributes:
        weights: Shape (components,).
        means: Shape (components, features).
        variances: Shape (components, features).
        feature_weights: The power to which each feature's density is raised. Below 1, a feature
            counts for less in sharing a frame among the components.
    """

    weights: Floats
    means: Floats
    variances: Floats
    feature_weights: Floats | float = 1.0

    def arrays(self) -> Arrays:
        """Return the parameters that are stored."""
        return {"weights": self.weights, "means": self.means, "variances": self.variances}

    def log_densities(self, frames: Floats) -> Floats:
        """Return ln of each component's weight times its density, shape (frames, components)."""
        return _expanded(frames) @ self._coefficients

    def statistics(self, frames: Floats, *, top: int = TOP_COMPONENTS) -> Statistics:
        """Return sufficient statistics, with each frame shared among its `top` components only."""
        moments = self._moments(frames, top)
        return Statistics(moments[:, 0], moments[:, 1 : 1 + frames.shape[1]])

    def adapted_offsets(self, statistics: Statistics, relevance: float) -> Floats:
        """Return how far MAP adaptation moves each mean, in standard deviations.

        `relevance` is the number of frames that the present mean counts as.
        """
        counts = statistics.counts[..., None]
        offsets: Floats = (statistics.sums - counts * self.means) / (counts + relevance)
        return offsets / np.sqrt(self.variances)

    def supervector(self, statistics: Statistics, relevance: float) -> Floats:
        """Return the `adapted_offsets` in one row, scaled by the roots of the weights."""
        offsets = self.adapted_offsets(statistics, relevance)
        return np.ravel(offsets * np.sqrt(self.weights)[:, None])

    def _moments(self, frames: Floats, top: int) -> Floats:
        """Return each component's posterior-weighted sums of `_expanded` frames."""
        total = np.zeros(self._coefficients.T.shape)
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            expanded = _expanded(frames[start : start + _FRAMES_AT_ONCE])
            # Maxima and sums over components are fastest across memory, and sorting along it.
            if top >= len(self.weights):
                shares = np.matmul(expanded, self._coefficients, order="F")
                _exponentiate(shares, shares.max(axis=1, keepdims=True))
            else:
                shares = np.matmul(expanded, self._coefficients, order="C")
                ranked = np.sort(shares, axis=1)
                among_top = shares >= ranked[:, [-top]]
                _exponentiate(shares, ranked[:, -1:])
                shares *= among_top
            expanded /= shares.sum(axis=1, keepdims=True)
            total += shares.T @ expanded
        return total

    @cached_property
    def _coefficients(self) -> Floats:
        """The matrix that takes `_expanded` frames to ln densities."""
        precisions = self.feature_weights / self.variances
        spread = (
            self.feature_weights * np.log(2 * np.pi * self.variances) + self.means**2 * precisions
        )
        constant = np.log(self.weights) - 0.5 * spread.sum(axis=1)
        stacked = np.vstack([constant, (self.means * precisions).T, -0.5 * precisions.T])
        return stacked.astype(np.float32)


def train_mixture(
    frames: Floats, components: int, *, iterations: int = 8, feature_weights: Floats | float = 1.0
) -> Mixture:
    """Train a universal background model, by splitting the heaviest components and EM.

    Args:
        frames: Shape (frames, features).
        components: How many the result has.
        iterations: Of EM after each split.
        feature_weights: As in `Mixture`.
    """
    variance = frames.var(axis=0, dtype=float)
    mixture = Mixture(
        np.ones(1), frames.mean(axis=0, dtype=float)[None], variance[None], feature_weights
    )
    while len(mixture.weights) < components:
        mixture = _split(mixture, components)
        # Small mixtures need few frames: about 500 a component.
        stride = max(1, len(frames) // (500 * len(mixture.weights)))
        last = len(mixture.weights) == components
        for _ in range(iterations):
            mixture = _reestimated(mixture, frames if last else frames[::stride], variance)
    return mixture


def _exponentiate(log_densities: Floats, highest: Floats) -> None:
    """Turn ln densities in place into densities relative to each row's highest."""
    log_densities -= highest
    # The floor keeps the exponential clear of slow, subnormal numbers.
    np.exp(np.maximum(log_densities, -30, out=log_densities), out=log_densities)


def _expanded(frames: Floats) -> Floats:
    """Return each frame as 1, its features and their squares."""
    return np.hstack([np.ones((len(frames), 1), np.float32), frames, frames**2], dtype=np.float32)


def _split(mixture: Mixture, limit: int) -> Mixture:
    """Split the heaviest components along their widest feature, to give at most `limit`."""
    chosen = np.argsort(-mixture.weights, kind="stable")[: limit - len(mixture.weights)]
    weights, means = mixture.weights.copy(), mixture.means.copy()
    widest = np.eye(means.shape[1])[
        (mixture.feature_weights * mixture.variances[chosen]).argmax(axis=1)
    ]
    step = 0.7 * np.sqrt(mixture.variances[chosen]) * widest
    weights[chosen] /= 2
    means[chosen] -= step
    return Mixture(
        np.concatenate([weights, weights[chosen]]),
        np.concatenate([means, means[chosen] + 2 * step]),
        np.concatenate([mixture.variances, mixture.variances[chosen]]),
        mixture.feature_weights,
    )


def _reestimated(mixture: Mixture, frames: Floats, variance: Floats) -> Mixture:
    """Return the mixture after one iteration of EM. `variance` is the data's own."""
    moments = mixture._moments(frames, top=len(mixture.weights))
    counts = np.maximum(moments[:, 0], 1e-6)
    means, squares = np.hsplit(moments[:, 1:] / counts[:, None], 2)
    variances = np.maximum(squares - means**2, _VARIANCE_FLOOR * variance)
    return Mixture(counts / counts.sum(), means, variances, mixture.feature_weights)
