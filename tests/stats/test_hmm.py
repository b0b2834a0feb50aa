from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import norm

from voxweigh.stats.models.bigrams import background_bigram, log_perplexity_gains
from voxweigh.stats.models.hmm import Hmms, align, best_path_scores, decode, entries, estimate

seeds = st.integers(0, 10_000)


def random_models(rng, lengths):
    states = sum(lengths)
    return Hmms(
        np.array(lengths),
        rng.uniform(0.2, 0.9, states),
        rng.dirichlet([2, 2], states),
        rng.normal(size=(states, 2, 3)),
        rng.uniform(0.5, 2, (states, 2, 3)),
    )


def path_score(path, densities, stay):
    steps = sum(np.log(stay[a] if a == b else 1 - stay[a]) for a, b in pairwise(path))
    return densities[np.arange(len(path)), path].sum() + steps


@given(seeds)
def test_densities_are_those_of_scipy(seed):
    rng = np.random.default_rng(seed)
    models, frames = random_models(rng, [2, 3]), rng.normal(size=(4, 3))
    parts = norm.logpdf(frames[:, None, None], models.means, np.sqrt(models.variances)).sum(axis=3)
    expected = logsumexp(parts, b=models.weights, axis=2)
    assert models.log_densities(frames) == pytest.approx(expected, abs=1e-4)


@given(seeds, st.sampled_from([(0, 0, 0), (1, 0, 1), (0, 1, 0)]))
def test_alignment_is_the_best_of_all_paths(seed, optional):
    rng = np.random.default_rng(seed)
    densities, stay = rng.normal(size=(5, 3)), rng.uniform(0.2, 0.9, 3)
    needed = {state for state in range(3) if not optional[state]}
    paths = [p for p in product(range(3), repeat=5) if [*p] == sorted(p) and needed <= {*p}]
    scores = [path_score(p, densities, stay) + np.log(1 - stay[p[-1]]) for p in paths]
    score, path = align(densities, stay, np.array(optional, bool))
    assert score == pytest.approx(max(scores))
    assert tuple(path) == paths[np.argmax(scores)]


def test_too_few_frames_have_no_path():
    assert align(np.zeros((2, 3)), np.full(3, 0.5), np.zeros(3, bool))[0] == -np.inf


@given(seeds)
def test_scoring_in_batches_equals_aligning_one_by_one(seed):
    rng = np.random.default_rng(seed)
    models, segments = random_models(rng, [3, 3]), [rng.normal(size=(n, 3)) for n in (4, 9, 3)]
    scores = best_path_scores(models, segments)
    for row, column in product(range(3), range(2)):
        one = models.chain(models.states_of(column))
        alone = align(one.log_densities(segments[row]), one.stay, np.zeros(3, bool))[0]
        assert scores[row, column] == pytest.approx(alone, abs=1e-3)


@given(seeds)
def test_decoding_finds_the_best_path_through_the_loop(seed):
    rng = np.random.default_rng(seed)
    models, penalty = random_models(rng, [2, 2]), 0.5
    sequences = [3 * rng.normal(size=(n, 4)).astype(np.float32) for n in (3, 5, 1)]
    following = {0: (0, 1), 1: (1, 0, 2), 2: (2, 3), 3: (3, 0, 2)}
    for densities, found in zip(sequences, decode(models, sequences, penalty), strict=True):
        scores = {
            path: path_score(path, densities, models.stay)
            + np.log(models.stay[path[-1]])
            - penalty * len(entries(models, np.array(path)))
            for path in product(range(4), repeat=len(densities))
            if path[0] in (0, 2) and all(b in following[a] for a, b in pairwise(path))
        }
        assert tuple(found) == max(scores, key=scores.get)


def test_estimation_recovers_means_and_durations():
    states = np.tile(np.repeat([0, 1], [10, 2]), 200)
    frames = np.random.default_rng(0).normal(3 * states[:, None], 1, (len(states), 2))
    models = estimate(np.array([2]), frames, states)
    assert models.means[:, 0, 0] == pytest.approx([0, 3], abs=0.15)
    assert models.stay == pytest.approx([0.9, 0.5], abs=0.01)


def test_adaptation_moves_only_seen_states_and_floors_variances():
    models = Hmms(np.array([2]), np.full(2, 0.5), np.ones((2, 1)), *np.ones((2, 2, 1, 1)))
    adapted = models.adapted(np.full((90, 1), 2.0), np.zeros(90, int), relevance=10, floor=0.6)
    assert adapted.means.ravel() == pytest.approx([1.9, 1])
    assert adapted.variances.ravel() == pytest.approx([0.6, 1])


def test_perplexity_gain_on_paper():
    speaker, probe = np.array([0, 1, 0, 1]), np.array([0, 1, 1])
    # The speaker has P(1|0) = (2 + 1) / (2 + 2) and P(1|1) = (0 + 1) / (1 + 2).
    gain = log_perplexity_gains([probe], [speaker], np.full((2, 2), 0.5), relevance=2)
    assert gain.item() == pytest.approx((np.log(0.75 / 0.5) + np.log(1 / 3 / 0.5)) / 2)


@given(st.lists(st.integers(0, 3)))
def test_a_background_bigram_gives_every_token_a_chance(tokens):
    bigram = background_bigram([np.array(tokens, int)], 4)
    assert bigram.min() > 0
    assert bigram.sum(axis=1) == pytest.approx(1)
