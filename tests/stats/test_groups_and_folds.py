import tracemalloc

import numpy as np
import pytest

from voxweigh.errors import UnsuitableError
from voxweigh.stats.folds import NO_FOLD, leave_speakers_out
from voxweigh.stats.fusion import Fuser, held_out_ln_lr
from voxweigh.stats.normalisation import group_means


def test_group_means_take_memory_by_the_rows_alone():
    rng = np.random.default_rng(0)
    vectors, groups = rng.standard_normal((20_000, 8)), rng.permutation(20_000) % 5000
    tracemalloc.start()
    means = group_means(vectors, groups)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * vectors.nbytes
    np.testing.assert_allclose(means[77], vectors[groups == 77].mean(axis=0))


def test_a_held_out_trial_is_calibrated_without_either_of_its_folds():
    rng = np.random.default_rng(0)
    folds = rng.integers(5, size=(600, 2))
    same = folds[:, 0] == folds[:, 1]
    scores = rng.normal(2 * same)[:, None]
    found = held_out_ln_lr(scores, same, folds, regularisation=0.01)
    for trial in range(10):
        kept = ~np.isin(folds, folds[trial]).any(axis=1)
        expected = Fuser.fit(scores[kept], same[kept], regularisation=0.01)(scores[trial])
        np.testing.assert_allclose(found[trial], expected)
    assert held_out_ln_lr(scores, same & (folds[:, 0] == 0), folds, regularisation=0.01) is None


def test_each_trial_gets_exactly_the_training_trials_that_share_no_fold_with_it():
    rng = np.random.default_rng(1)
    training = rng.integers(12, size=(300, 2))
    tested = rng.integers(NO_FOLD, 12, size=(500, 2))
    tested[0] = NO_FOLD
    seen = []

    def predict(split):
        seen.append(split.left_out)
        return np.tile(split.training, (len(split.tested), 1))

    found = leave_speakers_out(tested, predict, training_folds=training)
    expected = [[not set(own) & set(other) for other in training.tolist()] for own in tested]
    np.testing.assert_array_equal(found, expected)
    assert len(seen) == len(set(seen))


def test_a_trial_across_two_of_two_folds_cannot_be_tested():
    with pytest.raises(UnsuitableError, match="too few speakers"):
        leave_speakers_out(np.array([[0, 0], [1, 1], [0, 1]]), lambda split: split.tested)
