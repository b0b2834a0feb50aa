"""Leaving both speakers of a trial out of whatever is trained to test it.

Speakers fall into folds, and trials into blocks by the folds of their speakers. Each block is
tested by a model that was trained on the trials which share no fold with it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, rows_by
from voxweigh.errors import UnsuitableError

NO_FOLD = -1  # of a speaker who is in no training trial


@dataclass(frozen=True)
class Split:
    """One block of trials to test, and the trials that may train its model.

    Attributes:
        left_out: The folds of the tested trials' speakers.
        training: For each training trial, whether none of its speakers is in those folds.
        tested: The rows of the block's trials.
    """

    left_out: frozenset[int]
    training: Mask
    tested: Integers


def leave_speakers_out(
    folds: Integers, predict: Callable[[Split], Floats], *, training_folds: Integers | None = None
) -> Floats:
    """Return a prediction for each trial from a model that saw neither of its speakers' folds.

    Args:
        folds: The fold of each trial's speakers, shape (trials, 2), or `NO_FOLD`.
        predict: Trains on `split.training`, and returns a row for each of `split.tested`.
            It is called once for each set of folds that occurs.
        training_folds: The same for the training trials, where they are not the tested ones.

    Raises:
        UnsuitableError: A block leaves nothing to train on, as one across two of two folds does.
    """
    if training_folds is None:
        training_folds = folds
    tested, predictions = [], []
    for left_out, rows in fold_blocks(folds):
        training = trials_without(training_folds, left_out)
        if not training.any():
            raise UnsuitableError("There are too few speakers to leave out both of every trial.")
        tested.append(rows)
        predictions.append(predict(Split(left_out, training, rows)))
    if not tested:
        return np.empty(0)
    return np.concatenate(predictions)[np.argsort(np.concatenate(tested))]


def fold_blocks(folds: Integers) -> Iterator[tuple[frozenset[int], Integers]]:
    """Yield each set of folds that occurs in `folds` (trials, 1 or 2), with its trials' rows."""
    highest = folds.max(axis=1).astype(np.int64)
    lowest = np.where(folds == NO_FOLD, highest[:, None], folds).min(axis=1)
    for rows in rows_by(lowest * (highest.max(initial=0) + 2) + highest):
        yield frozenset(folds[rows[0]].tolist()) - {NO_FOLD}, rows


def trials_without(folds: Integers, left_out: frozenset[int]) -> Mask:
    """Return which trials have no speaker in the folds `left_out`."""
    return np.asarray(~np.isin(folds, list(left_out)).any(axis=1))
