"""Taking out of vectors and scores what is not the speaker."""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.stats.clustering import group_sums


def ridge(inputs: Floats, targets: Floats, penalty: float = 3.0) -> Floats:
    """Return least-squares coefficients with an L2 penalty, shape (inputs, targets)."""
    gram = inputs.T.astype(float) @ inputs + penalty * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T.astype(targets.dtype) @ targets).astype(np.float32)


def group_means(vectors: Floats, groups: Integers) -> Floats:
    """Return the mean vector of each group, for groups numbered from 0 without gaps."""
    return group_sums(vectors, groups) / np.bincount(groups).astype(vectors.dtype)[:, None]


def within_groups(vectors: Floats, groups: Integers) -> Floats:
    """Return each vector less its group's mean."""
    return vectors - group_means(vectors, groups)[groups]


def diagonalised(within: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Diagonalise two covariance matrices at once.

    Returns:
        The rising variances of `other`, and as columns the axes on which it has them and `within`
            has 1.
    """
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    variances, rotation = np.linalg.eigh(whitening.T @ other @ whitening)
    return variances, whitening @ rotation


def principal_axes(rows: Floats, rank: int) -> tuple[Floats, Floats]:
    """Return the largest variances of centred `rows`, falling, and their axes (features, rank).

    They are found by randomised subspace iteration (Halko, Martinsson and Tropp 2011).
    """
    width = min(rank + 30, *rows.shape)
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], width), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    projected = (rows @ basis).astype(float)
    variances, rotation = np.linalg.eigh(projected.T @ projected / len(rows))
    return variances[::-1][:rank], (basis @ rotation[:, ::-1][:, :rank]).astype(np.float32)


@dataclass(frozen=True)
class Whitening:
    """Shrinks the axes along which nuisance is strong, and leaves the others alone.

    This is within-class whitening, shrunk toward the identity and kept to low rank.

    Attributes:
        axes: Shape (features, rank).
        removed: The share of a vector that is taken away along each axis.
    """

    axes: Floats
    removed: Floats

    @classmethod
    def identity(cls, width: int) -> "Whitening":
        """Return a whitening that changes nothing."""
        return cls(np.empty((width, 0), np.float32), np.empty(0, np.float32))

    @classmethod
    def fit(cls, nuisance: Floats, rank: int, shrinkage: float) -> "Whitening":
        """Fit to rows of nuisance. `shrinkage` times their mean variance is added to every one."""
        variances, axes = principal_axes(nuisance, rank)
        variances = np.maximum(variances, 0) + shrinkage * float(np.mean(nuisance**2))
        return cls(axes, (1 - np.sqrt(variances[-1] / variances)).astype(np.float32))

    def __call__(self, vectors: Floats) -> Floats:
        return vectors - (vectors @ self.axes * self.removed) @ self.axes.T


def cohort_statistics(cohort_scores: Floats, top: int) -> Floats:
    """Return the mean and deviation of the `top` highest scores in each row, shape (..., 2)."""
    nearest = np.sort(cohort_scores, axis=-1)[..., -top:]
    return np.stack([nearest.mean(axis=-1), np.maximum(nearest.std(axis=-1), 1e-6)], axis=-1)


def s_norm(scores: Floats, probes: Floats, models: Floats) -> Floats:
    """Apply adaptive symmetric normalisation to scores, by each side's `cohort_statistics`."""
    by_probe = (scores - probes[:, :1]) / probes[:, 1:]
    normalised: Floats = (by_probe + (scores - models[:, 0]) / models[:, 1]) / 2
    return normalised
