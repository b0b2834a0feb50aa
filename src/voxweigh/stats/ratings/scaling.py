"""Non-metric multidimensional scaling (Kruskal 1964), and how far two scalings agree."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform

from voxweigh.arrays import Floats, Integers, Mask, numbered

_DIMENSIONS = 3
_MOST_ITERATIONS = 500
_PERMUTATIONS = 999


@dataclass(frozen=True)
class Agreement:
    """How far two scalings of the same objects agree.

    Attributes:
        second: The second scaling's points, rotated and scaled to fit the first's.
        correlations: Pearson's r between the two in each dimension.
        p_values: From permutations of the objects. Rotation alone raises the correlations, so each
            permutation is rotated too.
    """

    second: Floats
    correlations: list[float]
    p_values: list[float]


def scale(distances: Floats) -> tuple[Floats, float]:
    """Place objects in three dimensions so that their distances keep the order of a matrix's.

    This is SMACOF (de Leeuw 1977) from a classical start. scikit-learn's gives the same points, but
    takes twenty times as long.

    Args:
        distances: A symmetric matrix, shape (objects, objects).

    Returns:
        The points on their principal axes, shape (objects, 3), and Kruskal's stress-1.
    """
    given = squareform(distances, checks=False)
    points = _classical_scaling(given)
    # Tied distances share one fitted value; coarse ratings would otherwise fit almost anything.
    ranks = numbered(given.round(9))
    ties, stress = np.bincount(ranks), np.inf
    for _ in range(_MOST_ITERATIONS):
        actual = np.maximum(pdist(points), 1e-12)
        disparities = isotonic_regression(np.bincount(ranks, actual) / ties, weights=ties).x[ranks]
        previous_stress = stress
        stress = float(np.linalg.norm(actual - disparities) / np.linalg.norm(actual))
        if abs(previous_stress - stress) < 1e-7:
            break
        # The Guttman transform.
        ratios = squareform(disparities / np.sqrt(np.mean(disparities**2)) / actual)
        points = (ratios.sum(axis=1)[:, None] * points - ratios @ points) / len(points)
    return points @ np.linalg.svd(points, full_matrices=False)[2].T, stress


def agreement(first: Floats, second: Floats) -> Agreement:
    """Fit `second` to `first` by a Procrustes rotation. Both are centred, shape (objects, 3)."""
    rng = np.random.default_rng(0)
    versions = [second] + [rng.permutation(second) for _ in range(_PERMUTATIONS)]
    rotated = np.stack([each @ orthogonal_procrustes(each, first)[0] for each in versions])
    lengths = np.linalg.norm(rotated, axis=1) * np.linalg.norm(first, axis=0)
    correlations = (rotated * first).sum(axis=1) / np.maximum(lengths, 1e-30)
    return Agreement(
        rotated[0] * np.linalg.norm(first) / np.linalg.norm(second),
        correlations[0].tolist(),
        (correlations >= correlations[0]).mean(axis=0).tolist(),
    )


def complete_subset(linked: Mask) -> Integers:
    """Greedily find a large set of objects in which the matrix `linked` joins every pair."""
    best: list[int] = []
    for start in np.argsort(-linked.sum(axis=1), kind="stable")[:30]:
        chosen, candidates = [int(start)], np.flatnonzero(linked[start])
        while len(candidates):
            chosen.append(
                int(candidates[linked[np.ix_(candidates, candidates)].sum(axis=1).argmax()])
            )
            candidates = candidates[linked[chosen[-1], candidates]]
        best = max(best, chosen, key=len)
    return np.sort(best)


def _classical_scaling(distances: Floats) -> Floats:
    """Return starting points for distances in SciPy's condensed form (Torgerson 1952)."""
    squared = squareform(distances**2)
    centring = np.eye(len(squared)) - 1 / len(squared)
    values, vectors = np.linalg.eigh(-0.5 * centring @ squared @ centring)
    points: Floats = vectors * np.sqrt(np.maximum(values, 1e-9))
    return points[:, ::-1][:, :_DIMENSIONS]
