import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxweigh.profiles.validation import supported_bounds
from voxweigh.stats.bounds import elub
from voxweigh.stats.crossvalidation import FOLDS, cllr_interval, cross_validate
from voxweigh.stats.fusion import Fuser, bigaussian_cllr
from voxweigh.stats.metrics import measure
from voxweigh.stats.models.gmm import train_mixture

SCORES = st.lists(st.integers(-60, 60).map(lambda n: n / 4), min_size=1, max_size=40)


def trials(same, different):
    return np.array(same + different), np.arange(len(same + different)) < len(same)


def gaussian_trials(sigma, count, seed=0):
    same = np.arange(2 * count) < count
    noise = np.random.default_rng(seed).normal(0, sigma, 2 * count)
    return noise + np.where(same, 1, -1) * sigma**2 / 2, same


@given(SCORES, SCORES)
def test_the_minimum_is_a_minimum_and_ignores_rescaling(same, different):
    scores, labels = trials(same, different)
    found, bent = measure(scores, labels), measure(np.sinh(scores / 3) + 2, labels)
    assert 0 <= found.cllr_min <= min(found.cllr, 1) + 1e-12
    assert 0 <= found.eer <= 0.5 + 1e-12 and found.min_dcf <= found.act_dcf + 1e-12
    assert (bent.cllr_min, bent.eer) == pytest.approx((found.cllr_min, found.eer))


@given(SCORES, SCORES)
def test_swapping_the_propositions_changes_nothing(same, different):
    scores, labels = trials(same, different)
    found, mirrored = measure(scores, labels), measure(-scores, ~labels)
    assert (mirrored.cllr, mirrored.cllr_min) == pytest.approx((found.cllr, found.cllr_min))


@given(SCORES, SCORES)
def test_bounds_never_exceed_the_number_of_trials(same, different):
    lower, upper = elub(*trials(same, different))
    assert 1 / (len(same) + 1) <= 10**lower <= 1 <= 10**upper <= len(different) + 1


def test_copies_of_trials_do_not_widen_the_bounds():
    pairs = np.argwhere(np.ones((12, 12)))
    ln_lr = np.where(pairs[:, 0] == pairs[:, 1], 20.0, -20.0)
    sessions = 2 * pairs + [0, 1]
    once = supported_bounds(ln_lr, pairs, sessions)
    assert 10 ** once[1] <= 12 * 11 / 2
    assert supported_bounds(*(np.repeat(part, 10, 0) for part in (ln_lr, pairs, sessions))) == once


def test_bigaussian_cllr_has_the_published_values():
    found = bigaussian_cllr(np.array([2.0, 3, 4]))
    np.testing.assert_allclose(found, [0.5141, 0.2400, 0.0872], atol=1e-4)


@pytest.mark.parametrize("method", ["logistic", "bigaussian"])
def test_calibration_recovers_the_true_ratios(method):
    truth, same = gaussian_trials(2, 20_000)
    scores = (0.01 * truth + 7)[:, None]
    central = np.abs(truth) < 4
    found = Fuser.fit(scores, same, method=method)(scores)
    assert np.abs(found - truth)[central].max() < 0.2


def test_regularisation_keeps_separable_scores_finite():
    scores, same = trials([1.0, 2.0], [-1.0, -2.0])
    assert np.abs(Fuser.fit(scores[:, None], same, regularisation=0.01)(scores[:, None])).max() < 10


def test_the_interval_comes_from_speakers_and_not_from_trials():
    pairs = np.argwhere(np.ones((20, 20)))
    ln_lr = np.where(pairs[:, 0] == pairs[:, 1], 3.0, -3.0)
    ln_lr[0] = -5  # one difficult speaker
    interval = cllr_interval(ln_lr, pairs)
    assert interval[1] > 3 * interval[0]
    assert cllr_interval(ln_lr.repeat(50), pairs.repeat(50, 0)) == pytest.approx(interval)


def test_a_trial_is_calibrated_without_either_of_its_speakers():
    pairs = np.argwhere(np.ones((28, 28)))
    same, folds = pairs[:, 0] == pairs[:, 1], pairs % FOLDS
    scores = np.random.default_rng(0).normal(2 * same)

    def run(values):
        def scorer(left_out, rows):
            assert np.isin(folds[rows], list(left_out)).all()
            return values[rows, None, None]

        return cross_validate(scorer, folds, same, Fuser.fit, covariates=np.ones((len(same), 0)))

    theirs = np.isin(pairs, pairs[1]).any(axis=1) & (np.arange(len(same)) != 1)
    before, after = run(scores).ln_lr, run(scores + 9 * theirs).ln_lr
    assert after[1] == pytest.approx(before[1]) and after[-1] != pytest.approx(before[-1])


def test_another_systems_abstentions_do_not_change_a_systems_variant():
    pairs = np.argwhere(np.ones((28, 28))).repeat(2, axis=0)
    same, rng = pairs[:, 0] == pairs[:, 1], np.random.default_rng(0)
    abstains = np.arange(len(same)) % 2 == 0
    # The second variant is the better in all, but the worse where the other system answers.
    gaps = np.where(abstains[:, None], [-4, 4], [4, 2])
    own = rng.normal(gaps * same[:, None])
    other = np.where(abstains, np.nan, rng.normal(same))[:, None].repeat(2, axis=1)

    def variant(*streams):
        scores, none = np.stack(streams, axis=1), np.ones((len(same), 0))
        found = cross_validate(
            lambda _, rows: scores[rows], pairs % FOLDS, same, Fuser.fit, covariates=none
        )
        return found.variants[0]

    assert variant(own) == variant(own, other) == 1


def test_a_mixture_finds_its_components():
    rng = np.random.default_rng(0)
    frames = np.r_[rng.normal(-3, 1, (3000, 2)), rng.normal(3, 0.5, (1000, 2))]
    mixture = train_mixture(frames, 2, iterations=20)
    np.testing.assert_allclose(mixture.weights, [0.75, 0.25], atol=0.01)
    np.testing.assert_allclose(mixture.means, [[-3, -3], [3, 3]], atol=0.1)
    np.testing.assert_allclose(mixture.variances, [[1, 1], [0.25, 0.25]], rtol=0.12)
