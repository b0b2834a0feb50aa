import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxweigh.population.calibration import pooling_share
from voxweigh.stats.alteration import ALTERATIONS, AlterationDetector
from voxweigh.stats.calibration import Calibration
from voxweigh.stats.cohort_levels import distinct_voices, stranger_level, upper_mean
from voxweigh.stats.novelty import Novelty


def gaussian_trials(count, rng):
    """Noise widens the scores and a shared line raises them, so the true ln LR is known."""
    same, noise, line = rng.random(count) < 0.5, rng.random(count), rng.random(count)
    spread = 0.2 * np.exp(noise / 2)
    scores = 0.3 * line + 0.6 * same + spread * rng.standard_normal(count)
    true_ln_lr = 0.6 / spread**2 * (scores - 0.3 - 0.3 * line)
    return scores[:, None], np.column_stack([noise, line]), same, true_ln_lr


@pytest.fixture(scope="module")
def calibration():
    return Calibration.fit(*gaussian_trials(40_000, np.random.default_rng(0))[:3], penalty=1e-6)


def test_the_fit_recovers_the_true_likelihood_ratios(calibration):
    scores, circumstances, _, true_ln_lr = gaussian_trials(2000, np.random.default_rng(1))
    usual = np.abs(true_ln_lr) < 5
    assert calibration(scores, circumstances)[usual] == pytest.approx(true_ln_lr[usual], abs=0.3)


@given(st.floats(-5, 5), st.floats(1e-3, 5), st.floats(-99, 99), st.floats(-99, 99))
def test_a_higher_score_always_gives_a_higher_ratio(calibration, score, step, noise, line):
    low, high = calibration(np.array([[score], [score + step]]), np.array([[noise, line]] * 2))
    assert low < high


def test_circumstances_beyond_the_training_range_are_held_to_it(calibration):
    edge, beyond = calibration(np.ones((2, 1)), np.array([[0, 0.5], [-50, 0.5]]))
    assert beyond == pytest.approx(edge, rel=0.001)


def test_a_stream_or_circumstance_that_never_varies_counts_for_nothing():
    scores, circumstances, same, _ = gaussian_trials(2000, np.random.default_rng(2))
    ones = np.ones((len(same), 1))
    found = Calibration.fit(np.hstack([scores, ones]), np.hstack([circumstances, ones]), same)
    assert found.stream_weights[1] == 0 and not found.log_slopes[:, -1].any()


def test_novelty_is_in_standard_deviations_of_the_home_domain():
    rng = np.random.default_rng(0)
    mixing = rng.standard_normal((10, 40))

    def home(count):
        return rng.standard_normal((count, 10)) @ mixing + 0.3 * rng.standard_normal((count, 40))

    offset = 3 * rng.standard_normal(40)
    contexts = np.vstack([home(1500), home(100) + offset]).astype(np.float32)
    domains, terms = np.repeat([0, 1], [1500, 100]), np.ones((1600, 1), np.float32)
    novelty = Novelty.fit(contexts, terms, np.arange(1600) // 4, domains)
    usual, foreign = (novelty(each, terms[:500]) for each in (home(500), home(500) + offset))
    assert usual.mean(axis=0) == pytest.approx([0, 0], abs=0.25)
    assert usual.std(axis=0) == pytest.approx([1, 1], abs=0.25)
    assert foreign.min() > 2.5


def test_the_detector_finds_what_it_met_and_never_what_it_did_not():
    rng = np.random.default_rng(0)
    labels = np.zeros((600, len(ALTERATIONS)), bool)
    labels[:100, 1] = True
    features = (rng.standard_normal((600, 20)) + 2 * labels[:, 1:2]).astype(np.float32)
    found = AlterationDetector.fit(features, labels)(features)
    assert ((found[:, 1] > 0.5) == labels[:, 1]).mean() > 0.99
    assert found[:, [0, 2, 3]].max() < 1e-6


def test_cohort_levels_use_the_closer_half_and_skip_what_is_missing():
    assert upper_mean(np.array([[0.1, np.nan, 0.5, 0.3, -0.2]])) == pytest.approx([0.4])
    cosines = np.array([[np.nan, 0.2, 0.4], [0.2, np.nan, 0.0], [0.4, 0.0, np.nan]])
    assert stranger_level(cosines) == pytest.approx((0.4 + 0.2 + 0.4) / 3)
    assert distinct_voices(np.eye(3)[[0, 1, 0, 2, 1]], 0.5).tolist() == [0, 1, 3]


def test_a_population_is_pooled_with_the_built_in_calibration_only_where_that_does_no_harm():
    rng = np.random.default_rng(0)
    _, _, same, true_ln_lr = gaussian_trials(4000, rng)
    own, built_in = (true_ln_lr + rng.standard_normal(len(same)) for _ in range(2))
    assert pooling_share(own, built_in, same) > 0.5
    assert pooling_share(own, built_in + 12, same) == 0
