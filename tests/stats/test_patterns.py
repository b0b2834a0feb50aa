import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from voxweigh.stats.models.patterns import band_similarity, shifted, similarity
from voxweigh.stats.models.two_covariance import TwoCovariance


def test_overlap_over_union_as_worked_on_paper():
    first = np.array([[0, 0, 0, np.nan], [4, 4, 4, np.nan]])
    second = np.array([[2.0, 1, 5, 0], [6, 2, 9, 4]])
    np.testing.assert_allclose(band_similarity(first, second), [1 / 3, 1 / 4, 0, np.nan])
    mean, _ = similarity(first[None], second[None], np.array([3.0, 4, 1, 9]), shift=0)
    assert mean.item() == pytest.approx((1 + 1 + 0) / 8)


@given(st.integers(0, 10_000), st.integers(-1, 1))
def test_similarity_is_symmetric_bounded_and_finds_a_shift(seed, shift):
    rng = np.random.default_rng(seed)
    patterns = np.sort(rng.normal(size=(4, 2, 30)), axis=1)
    patterns[0, :, :9] = np.nan
    scores, _ = similarity(patterns, patterns, np.ones(30))
    np.testing.assert_allclose(scores, scores.T)
    assert ((scores >= 0) & (scores <= 1 + 1e-9)).all()
    moved, shifts = similarity(patterns, shifted(patterns, shift), rng.uniform(0.5, 1, 30))
    assert (moved.diagonal() > 0.9).all() and (shifts.diagonal() == shift).all()


def test_two_covariance_recovers_the_true_likelihood_ratio():
    rng, mixing = np.random.default_rng(0), np.array([[1, 0.5], [0, 1.0]])
    between, within = np.diag([4, 0.5]), mixing.T @ mixing
    speakers = np.arange(6000) // 3
    voices = rng.multivariate_normal([0, 0], between, 2000)[speakers]
    measures = voices + rng.normal(size=(6000, 2)) @ mixing
    terms = np.column_stack([np.ones(6000), rng.integers(2, size=6000)])
    heard = measures + 7 + terms[:, 1:] * [3, -2]
    model = TwoCovariance.fit(heard, terms, speakers, np.ones(6000, bool))
    summaries = np.array([model.summary(heard[[n]], terms[[n]]) for n in range(60)])

    total = between + within
    joint = multivariate_normal(cov=np.block([[total, between], [between, total]]))
    apart = multivariate_normal(cov=total).logpdf(measures[:60])
    true = joint.logpdf(np.hstack([measures[:59], measures[1:60]])) - apart[:-1] - apart[1:]
    found = model.ln_lr(summaries, summaries).diagonal(1)
    assert np.median(np.abs(found - true)) < 0.1 and np.corrcoef(found, true)[0, 1] > 0.99
