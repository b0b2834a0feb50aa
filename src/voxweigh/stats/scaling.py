"""Non-metric multidimensional scaling (Kruskal 1964), and how far two scalings agree."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform

from voxweigh.arrays import Floats, Integers, Mask

_DIMENSIONS, _PERMUTATIONS = 3, 999


@dataclass(frozen=True)
class Agreement:
    """`second` turned and scaled to fit `first`, and their correlation in each dimension.

    Turning alone raises the correlations, so each of the permutations behind the `p_values` is
    turned too.
    """

    second: Floats
    correlations: list[float]
    p_values: list[float]


def scale(distances: Floats) -> tuple[Floats, float]:
    """Points on their principal axes whose distances keep this matrix's order, and stress-1."""
    count = len(distances)
    given = squareform(distances, checks=False)
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-0.5 * centring @ squareform(given**2) @ centring)
    points = (vectors * np.sqrt(np.maximum(values, 1e-9)))[:, ::-1][:, :_DIMENSIONS]
    # Tied distances share one fitted value; coarse ratings would otherwise fit almost anything.
    tie = np.unique(given.round(9), return_inverse=True)[1]
    ties, stress = np.bincount(tie), np.inf
    for _ in range(500):
        apart = np.maximum(pdist(points), 1e-12)
        fitted = isotonic_regression(np.bincount(tie, apart) / ties, weights=ties).x[tie]
        before, stress = stress, float(np.linalg.norm(apart - fitted) / np.linalg.norm(apart))
        if abs(before - stress) < 1e-7:
            break
        pull = squareform(fitted / np.sqrt(np.mean(fitted**2)) / apart)
        points = (pull.sum(axis=1)[:, None] * points - pull @ points) / count
    return points @ np.linalg.svd(points, full_matrices=False)[2].T, stress


def agreement(first: Floats, second: Floats) -> Agreement:
    """Both are centred points of shape (objects, dimensions)."""
    rng = np.random.default_rng(0)
    versions = np.stack([second, *(rng.permutation(second) for _ in range(_PERMUTATIONS))])
    left, _, right = np.linalg.svd(versions.mT @ first)
    turned = versions @ left @ right
    lengths = np.linalg.norm(turned, axis=1) * np.linalg.norm(first, axis=0)
    correlations = (turned * first).sum(axis=1) / np.maximum(lengths, 1e-30)
    return Agreement(
        turned[0] * np.linalg.norm(first) / np.linalg.norm(second),
        correlations[0].tolist(),
        (correlations >= correlations[0]).mean(axis=0).tolist(),
    )


def complete_subset(linked: Mask) -> Integers:
    """A large set of objects of which every pair is linked, found greedily."""
    best: list[int] = []
    for start in np.argsort(-linked.sum(axis=1), kind="stable")[:30]:
        chosen, open_ = [int(start)], np.flatnonzero(linked[start])
        while len(open_):
            chosen.append(int(open_[linked[np.ix_(open_, open_)].sum(axis=1).argmax()]))
            open_ = open_[linked[chosen[-1], open_]]
        best = max(best, chosen, key=len)
    return np.sort(best)
