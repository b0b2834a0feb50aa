"""Grouping a sequence of vectors, and the best path of groups through it."""

import math

import numpy as np

from voxweigh.arrays import Floats, Integers

_ROWS_AT_ONCE = 400


def average_linkage(vectors: Floats, threshold: float, *, fewest: int = 1, most: int) -> Integers:
    """Group rows by agglomeration on their mean inner products, and number the groups from 0.

    A long sequence is grouped block by block, and the blocks' groups are grouped in turn, so that
    time and memory grow with its length alone. That needs linkage from groups of unequal size,
    which SciPy lacks. On a single block, the result is SciPy's.

    Args:
        vectors: Shape (rows, dimensions).
        threshold: Groups merge while their mean product exceeds this.
        fewest: Merging stops at this many groups.
        most: Merging goes on past the threshold until only this many are left.
    """
    groups: Integers = np.arange(len(vectors))
    sizes: Floats = np.ones(len(vectors))
    most = min(most, _ROWS_AT_ONCE // 2)
    while True:
        blocks = np.array_split(np.arange(len(vectors)), math.ceil(len(vectors) / _ROWS_AT_ONCE))
        representatives = [
            rows[_agglomerated(vectors[rows], sizes[rows], threshold, fewest, most)]
            for rows in blocks
        ]
        merged = renumbered(np.concatenate(representatives))
        groups = merged[groups]
        if len(blocks) == 1:
            return groups
        totals = np.bincount(merged, sizes).astype(np.float32)
        vectors, sizes = group_sums(vectors * sizes[:, None], merged) / totals[:, None], totals


def group_sums(vectors: Floats, groups: Integers) -> Floats:
    """Return the sum of each group's rows, for groups numbered from 0 without gaps."""
    order = np.argsort(groups, kind="stable")
    return np.add.reduceat(vectors[order], np.flatnonzero(np.diff(groups[order], prepend=-1)))


def renumbered(groups: Integers) -> Integers:
    """Number the groups from 0, in the order of their first appearance."""
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def best_path(scores: Floats, penalties: Floats) -> Integers:
    """Return the states (steps,) with the largest sum of `scores` (steps, states), by Viterbi.

    Changing state on entering step t costs ``penalties[t]``.
    """
    totals = np.array(scores, float)
    for step in range(1, len(totals)):
        before = totals[step - 1]
        totals[step] += np.maximum(before, before.max() - penalties[step])
    leaders, bests = totals.argmax(axis=1).tolist(), totals.max(axis=1)
    path = [leaders[-1]]
    for step in range(len(totals) - 1, 0, -1):
        stays = totals[step - 1, path[-1]] >= bests[step - 1] - penalties[step]
        path.append(path[-1] if stays else leaders[step - 1])
    return np.array(path[::-1])


def _agglomerated(
    means: Floats, sizes: Floats, threshold: float, fewest: int, most: int
) -> Integers:
    """Merge groups with these means and sizes. Return for each the row that stands for it."""
    links, sizes, groups = means @ means.T, sizes.copy(), np.arange(len(means))
    np.fill_diagonal(links, -np.inf)
    for left in range(len(means), fewest, -1):
        kept, gone = divmod(int(links.argmax()), len(means))
        if links[kept, gone] <= threshold and left <= most:
            break
        joined = np.average(links[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        links[kept] = links[:, kept] = joined
        links[gone] = links[:, gone] = -np.inf
        sizes[kept] += sizes[gone]
        groups[groups == gone] = kept
    return groups
