import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import ClassicalMDS, smacof

from voxweigh.stats.ratings import panels, scaling
from voxweigh.stats.ratings.panels import Ratings


def guesses(seed, trials, listeners, levels=10):
    rng = np.random.default_rng(seed)
    trial, listener = np.divmod(np.arange(trials * listeners), listeners)
    value = rng.integers(levels, size=len(trial)).astype(float)
    value[:2] = 0, 1
    return Ratings(listener, trial, value, np.arange(trials) % 2 == 0)


@given(st.integers(0, 999), st.integers(2, 30), st.integers(1, 7), st.integers(2, 100))
def test_every_method_is_finite_and_the_plain_ones_are_numpys(seed, trials, listeners, levels):
    ratings = guesses(seed, trials, listeners, levels)
    scores = panels.panel_scores(ratings, panels.trial_folds(ratings.same))
    table = ratings.value.reshape(trials, listeners)
    assert scores["mean"] == pytest.approx(table.mean(axis=1))
    assert scores["median"] == pytest.approx(np.median(table, axis=1))
    assert np.isfinite(list(scores.values())).all()


def test_cross_validation_finds_nothing_in_guesses_where_in_sample_figures_do():
    ratings = guesses(0, 300, 60)
    scores = panels.panel_scores(ratings, panels.trial_folds(ratings.same))
    for method in ("minimum_variance", "log_likelihood"):
        assert panels.hull_of(scores[f"{method}_in_sample"], ratings.same).eer < 0.15
        assert panels.hull_of(scores[method], ratings.same).eer > 0.42


def test_in_sample_values_are_those_of_the_paper():
    value = np.array([1, 1, 1, 0, 1, 0, 0, 0], float)
    ratings = Ratings(np.zeros(8, int), np.arange(8), value, np.arange(8) < 4)
    scores = panels.panel_scores(ratings, panels.trial_folds(ratings.same))
    assert scores["log_likelihood_in_sample"][0] == pytest.approx(np.log(3), abs=0.01)
    assert scores["minimum_variance_in_sample"][3] == pytest.approx((1 - 3) / 4, abs=0.01)


def test_scaling_recovers_points_from_the_order_of_their_distances():
    points = np.random.default_rng(0).normal(size=(24, 3))
    points -= points.mean(axis=0)
    found, stress = scaling.scale(squareform(np.exp(pdist(points) / 2)))
    fit = scaling.agreement(points, found)
    assert stress < 0.01
    assert min(fit.correlations) > 0.995
    assert max(fit.p_values) == 0.001


def test_scaling_gives_the_points_of_scikit_learn():
    coarse = np.round(pdist(np.random.default_rng(0).normal(size=(18, 5)))) + 1
    start = ClassicalMDS(3, metric="precomputed").fit_transform(squareform(coarse))
    theirs, stress = smacof(squareform(coarse), metric=False, init=start, n_init=1, eps=1e-9)
    ours, our_stress = scaling.scale(squareform(coarse))
    assert procrustes(ours, theirs)[2] < 1e-3 and our_stress == pytest.approx(stress, rel=0.02)


def test_unrelated_scalings_are_seldom_called_related():
    rng = np.random.default_rng(1)
    pairs = rng.normal(size=(20, 2, 8, 3))
    fits = [scaling.agreement(*pair) for pair in pairs - pairs.mean(axis=2, keepdims=True)]
    assert np.mean([fit.correlations for fit in fits]) > 0.4
    assert np.mean(np.array([fit.p_values for fit in fits]) < 0.05) < 0.12


def test_a_planted_complete_subset_is_found():
    linked = np.triu(np.random.default_rng(2).random((80, 80)) < 0.1, 1)
    linked[30:42, 30:42] = ~np.eye(12, dtype=bool)
    assert scaling.complete_subset(linked | linked.T).tolist() == list(range(30, 42))
