"""Scoring a sparse list of pairs with a method that scores whole matrices."""

from collections.abc import Callable

import numpy as np

from voxweigh.arrays import Floats, Integers, rows_by

_PROBES_AT_ONCE = 256


def paired_scores(matrix: Callable[[Integers, Integers], Floats], pairs: Integers) -> Floats:
    """Return a row for each pair, from `matrix(probes, models)` of shape (probes, models, ...).

    It goes block by block, so a list over many files never needs their whole matrix.
    """
    # Probes with few pairs share a block, which then needs few models.
    ranks = np.argsort(np.argsort(np.bincount(pairs[:, 0]), kind="stable"))
    blocks, pieces = rows_by(ranks[pairs[:, 0]] // _PROBES_AT_ONCE), []
    for block in blocks:
        probes, models, places = in_use(pairs[block])
        pieces.append(matrix(probes, models)[*places.T])
    return np.concatenate(pieces)[np.argsort(np.concatenate(blocks))]


def in_use(pairs: Integers) -> tuple[Integers, Integers, Integers]:
    """Return the probes and the models that occur in `pairs`, and the pairs as places in those."""
    (probes, rows), (models, columns) = (np.unique(side, return_inverse=True) for side in pairs.T)
    return probes, models, np.column_stack([rows, columns])
