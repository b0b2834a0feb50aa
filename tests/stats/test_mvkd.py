import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from voxweigh.stats.models.mvkd import Mvkd, source_means
from voxweigh.stats.models.sessions import choose_features, fit_recordings

seeds, widths = st.integers(0, 10_000), st.integers(1, 5)


def population(seed, width, sources=25, spread=3):
    rng = np.random.default_rng(seed)
    numbers = np.repeat(np.arange(sources), rng.integers(4, 9, sources))
    voices = spread * rng.standard_normal((sources, width))
    return rng, voices[numbers] + rng.standard_normal((len(numbers), width)), numbers


def ln_lr(model, means, counts, pair=(0, 1)):
    return model.ln_lr(model.points(means), counts, *np.array(pair)[:, None])[0]


@given(seeds, widths)
def test_it_is_the_published_formula(seed, width):
    rng, tokens, sources = population(seed, width)
    voices, _ = source_means(tokens, sources)
    within, between = np.eye(width) + 0.3, 4 * np.eye(width) + 1
    (a, b), (m, n) = 2 * rng.standard_normal((2, width)), rng.integers(1, 9, 2)
    smoothing = (4 / ((2 * width + 1) * len(voices))) ** (2 / (width + 4)) * between

    def typical(mean, count):
        return multivariate_normal(mean, within / count + smoothing).pdf(voices).mean()

    alike = multivariate_normal(b, within / m + within / n).logpdf(a)
    both = typical((m * a + n * b) / (m + n), m + n)
    expected = alike + np.log(both / typical(a, m) / typical(b, n))
    found = ln_lr(Mvkd.of(voices, within, between), np.stack([a, b]), np.array([m, n], float))
    assert found == pytest.approx(expected, abs=1e-8)


@given(seeds, widths)
def test_neither_the_order_of_a_pair_nor_the_units_matter(seed, width):
    rng, tokens, sources = population(seed, width)
    means, counts = rng.standard_normal((2, width)), np.array([2.0, 7.0])
    change = (np.eye(width) + 0.1 * rng.standard_normal((width, width))) * 10.0 ** np.arange(width)
    expected = ln_lr(Mvkd.fit(tokens, sources).repaired(), means, counts)
    changed = Mvkd.fit(tokens @ change + 500, sources).repaired()
    assert ln_lr(changed, means @ change + 500, counts, (1, 0)) == pytest.approx(expected, abs=1e-7)


def test_it_stays_finite_far_from_the_background():
    _, tokens, sources = population(0, 3)
    means = np.array([[900.0, 0, 0], [-900, 0, 0], [900, 0, 0]])
    model, counts = Mvkd.fit(tokens, sources), np.full(3, 5.0)
    assert -np.inf < ln_lr(model, means, counts) < -1000
    assert 1000 < ln_lr(model, means, counts, (0, 2)) < np.inf


def test_recordings_give_the_true_ratio_of_variances():
    _, means, speakers = population(1, 2, sources=600, spread=2)
    model = fit_recordings(means, np.ones(len(means)), speakers, kernels=50)
    assert model.between == pytest.approx([4, 4], rel=0.2) and len(model.kernels) == 50


def test_choosing_keeps_what_tells_speakers_apart_and_drops_noise():
    rng, means, speakers = population(2, 3, sources=30)
    noisy = np.hstack([means, rng.standard_normal((len(means), 9))])
    kept = set(choose_features(noisy, np.ones(len(means)), speakers).tolist())
    assert {0, 1, 2} <= kept and len(kept) <= 6
