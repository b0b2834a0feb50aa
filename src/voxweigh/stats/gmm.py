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
    """Per component: the frames it owns (components,), and their sum (components, features)."""

    counts: Floats
    sums: Floats

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.counts + other.counts, self.sums + other.sums)


@dataclass(frozen=True)
class Mixture:
    """Weights (components,), and means and variances (components, features).

    `say` is how much each feature counts in a density, and so in sharing out a frame.
    """

    weights: Floats
    means: Floats
    variances: Floats
    say: Floats | float = 1.0

    def arrays(self) -> Arrays:
        return {"weights": self.weights, "means": self.means, "variances": self.variances}

    def log_densities(self, frames: Floats) -> Floats:
        """ln of each component's weight times its density, shape (frames, components)."""
        return _expanded(frames) @ self._coefficients

    def statistics(self, frames: Floats, *, top: int = TOP_COMPONENTS) -> Statistics:
        """Sufficient statistics, with each frame shared among its `top` components only."""
        moments = self._moments(frames, top)
        return Statistics(moments[:, 0], moments[:, 1 : 1 + frames.shape[1]])

    def adapted_offsets(self, statistics: Statistics, relevance: float) -> Floats:
        """How far MAP adaptation moves each mean, in standard deviations."""
        counts = statistics.counts[..., None]
        offsets: Floats = (statistics.sums - counts * self.means) / (counts + relevance)
        return offsets / np.sqrt(self.variances)

    def supervector(self, statistics: Statistics, relevance: float) -> Floats:
        """The `adapted_offsets` in one row, each component's counting by its weight."""
        offsets = self.adapted_offsets(statistics, relevance)
        return np.ravel(offsets * np.sqrt(self.weights)[:, None])

    def _moments(self, frames: Floats, top: int) -> Floats:
        total, every = np.zeros(self._coefficients.T.shape), top >= len(self.weights)
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            expanded = _expanded(frames[start : start + _FRAMES_AT_ONCE])
            # Maxima and sums over components are fastest across memory, and sorting along it.
            shares = np.matmul(expanded, self._coefficients, order="F" if every else "C")
            ranked = shares.max(axis=1, keepdims=True) if every else np.sort(shares, axis=1)
            among_top = None if every else shares >= ranked[:, [-top]]
            shares -= ranked[:, -1:]
            # The floor keeps the exponential clear of slow, subnormal numbers.
            np.exp(np.maximum(shares, -30, out=shares), out=shares)
            if among_top is not None:
                shares *= among_top
            expanded /= shares.sum(axis=1, keepdims=True)
            total += shares.T @ expanded
        return total

    @cached_property
    def _coefficients(self) -> Floats:
        precisions = self.say / self.variances
        spread = self.say * np.log(2 * np.pi * self.variances) + self.means**2 * precisions
        constant = np.log(self.weights) - 0.5 * spread.sum(axis=1)
        stacked = np.vstack([constant, (self.means * precisions).T, -0.5 * precisions.T])
        return stacked.astype(np.float32)


def train_mixture(
    frames: Floats, components: int, *, iterations: int = 8, say: Floats | float = 1.0
) -> Mixture:
    """A universal background model, by splitting the heaviest components and re-estimating."""
    variance = frames.var(axis=0, dtype=float)
    mixture = Mixture(np.ones(1), frames.mean(axis=0, dtype=float)[None], variance[None], say)
    while len(mixture.weights) < components:
        mixture = _split(mixture, components)
        # Small mixtures need few frames: about 500 a component.
        stride = max(1, len(frames) // (500 * len(mixture.weights)))
        last = len(mixture.weights) == components
        for _ in range(iterations):
            mixture = _reestimated(mixture, frames if last else frames[::stride], variance)
    return mixture


def _expanded(frames: Floats) -> Floats:
    return np.hstack([np.ones((len(frames), 1), np.float32), frames, frames**2], dtype=np.float32)


def _split(mixture: Mixture, limit: int) -> Mixture:
    chosen = np.argsort(-mixture.weights, kind="stable")[: limit - len(mixture.weights)]
    weights, means = mixture.weights.copy(), mixture.means.copy()
    widest = np.eye(means.shape[1])[(mixture.say * mixture.variances[chosen]).argmax(axis=1)]
    step = 0.7 * np.sqrt(mixture.variances[chosen]) * widest
    weights[chosen] /= 2
    means[chosen] -= step
    return Mixture(
        np.concatenate([weights, weights[chosen]]),
        np.concatenate([means, means[chosen] + 2 * step]),
        np.concatenate([mixture.variances, mixture.variances[chosen]]),
        mixture.say,
    )


def _reestimated(mixture: Mixture, frames: Floats, variance: Floats) -> Mixture:
    moments = mixture._moments(frames, top=len(mixture.weights))
    counts = np.maximum(moments[:, 0], 1e-6)
    means, squares = np.hsplit(moments[:, 1:] / counts[:, None], 2)
    variances = np.maximum(squares - means**2, _VARIANCE_FLOOR * variance)
    return Mixture(counts / counts.sum(), means, variances, mixture.say)
