from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

from voxweigh.arrays import unit_length
from voxweigh.screening.tracks import NEURAL_GROUPING
from voxweigh.stats.clustering import average_linkage, best_path, renumbered
from voxweigh.stats.search.identification import (
    SHORTLIST,
    any_voice,
    identification_rates,
    names_best,
)
from voxweigh.stats.search.index import nearest, quantised
from voxweigh.stats.search.resegmentation import STEP, resegmented
from voxweigh.stats.search.splitting import best_split, separation

SEEDS = st.integers(0, 10**6)


def track_of(speakers, rng, width=64):
    voices = unit_length(rng.standard_normal((max(speakers) + 1, width)))
    noise = 1.1 * unit_length(rng.standard_normal((len(speakers), width)))
    return unit_length(voices[speakers] + noise).astype(np.float32)


@pytest.mark.parametrize("count", [3, 500, 70_000])
def test_the_codes_keep_the_true_nearest_and_skip_empty_rows(count):
    rng = np.random.default_rng(0)
    vectors, queries = (unit_length(rng.standard_normal((n, 48), "f4")) for n in (count, 35))
    vectors[1] = 0
    for query, rows in zip(queries, nearest(*quantised(vectors), queries, 50), strict=True):
        assert set(np.argsort(-vectors @ query)[:10]) - {1} <= set(rows)
        assert 1 not in rows and len(rows) == min(50, count - 1)


@given(SEEDS)
def test_no_path_beats_the_best(seed):
    rng = np.random.default_rng(seed)
    scores, costs = rng.standard_normal((5, 3)), rng.random(5)

    def worth(path):
        return scores[range(5), path].sum() - costs[1:] @ (np.diff(path) != 0)

    best = max(map(worth, product(range(3), repeat=5)))
    assert worth(best_path(scores, costs)) == pytest.approx(best)


@given(SEEDS)
def test_agglomeration_is_scipys(seed):
    vectors = unit_length(np.random.default_rng(seed).standard_normal((25, 4)))
    theirs = hierarchy.fcluster(hierarchy.linkage(vectors, "average", "cosine"), 0.6, "distance")
    assert average_linkage(vectors, 0.4, most=25).tolist() == renumbered(theirs).tolist()


@pytest.mark.parametrize(("voices", "turns"), [(1, 8), (2, 8), (5, 20), (12, 240)])
def test_grouping_finds_the_speakers_of_a_synthetic_track(voices, turns):
    truth = np.repeat(np.arange(turns) % voices, 18)
    found = NEURAL_GROUPING(track_of(truth, np.random.default_rng(0)), np.zeros(len(truth)))
    assert found.max() + 1 == voices and np.mean(found == truth) > 0.98


@given(SEEDS, st.integers(1, 5))
def test_a_stated_number_of_speakers_is_kept(seed, stated):
    track = track_of(np.repeat([0, 1, 2, 0], 15), np.random.default_rng(seed))
    assert NEURAL_GROUPING(track, np.zeros(len(track)), stated).max() + 1 == stated


def test_a_split_parts_two_voices_and_not_one():
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 0], 400)
    one, two = track_of(0 * truth, rng), track_of(truth, rng)
    assert np.mean(best_split(two) == truth) > 0.98
    assert separation(one, best_split(one))[-1] > 0.7 > 0.3 > separation(two, truth)[-1]


def test_resegmentation_finds_a_short_turn_that_the_labels_missed():
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 0, 1, 0], [600, 500, 400, 80, 400])
    cepstra = rng.standard_normal((len(truth), 10)).astype(np.float32) + 1.5 * truth[:, None]
    rough = np.repeat([0, 1, 0], [640, 490, 850])
    steps = len(truth) // STEP
    found = resegmented(rough, cepstra, lambda _: np.zeros((steps, 2)), np.zeros(steps))
    assert np.count_nonzero(found != truth) <= STEP


def test_the_lr_for_any_of_several_voices_is_calibrated():
    """For a calibrated LR, the mean of 1 / LR is 1 where its proposition is true."""
    rng, sigma = np.random.default_rng(0), 1.5
    means = np.array([1, -1, -1]) * sigma**2 / 2
    voices = rng.normal(means, sigma, (5000, 3)) / np.log(10)
    assert np.mean([10 ** -any_voice(each, 3) for each in voices]) == pytest.approx(1, abs=0.08)
    assert np.mean(10 ** -voices.max(axis=1)) < 0.6  # the best voice's own LR overstates
    assert any_voice(np.array([2.0]), 2) == pytest.approx(np.log10(50.5))


@pytest.mark.parametrize("overconfidence", [0, 1.5])
def test_strangers_are_not_named_more_often_as_the_gallery_grows(overconfidence):
    """Calibrated strangers have ln LR from N(-s²/2, s²). Past the bound they need not be."""
    rng, sigma = np.random.default_rng(0), 4

    def named(voices):
        log10_lr = rng.normal(-(sigma**2) / 2, sigma, (400, voices)) / np.log(10)
        ranked = -np.sort(-log10_lr)[:, :SHORTLIST] + overconfidence * (voices > 500)
        return np.mean([names_best(each, voices, 3) for each in ranked])

    assert max(map(named, (5, 50, 1000, 10_000))) < 0.03


def test_a_close_rival_or_a_useless_method_names_nobody():
    assert names_best(np.array([3.0, 0]), 2, 3)
    assert not names_best(np.array([3.0, 2.9]), 2, 3)
    assert not names_best(np.array([3.0, 0]), 2, 0)


def rates_of(log10_lr, pairs, bound=9):
    outcomes = np.column_stack([log10_lr, np.full(len(pairs), bound), np.minimum(log10_lr, bound)])
    return identification_rates(pairs[:, 0], pairs, outcomes)


def test_rank_one_is_a_matter_of_chance_for_scores_that_are():
    pairs = np.argwhere(np.ones((150, 150)))
    rates = rates_of(np.random.default_rng(0).random(len(pairs)), pairs)
    assert [each.speakers for each in rates] == [2, 5, 10, 20, 50, 100]
    assert [each.rank1 for each in rates] == pytest.approx(
        [1 / r.speakers for r in rates], abs=0.06
    )
    perfect = rates_of(6.0 * (pairs[:, 0] == pairs[:, 1]) - 3, pairs)
    assert {tuple(vars(each).values())[1:] for each in perfect} == {(1, 1, 0, 0)}


def test_the_rates_look_past_the_bound_as_identify_does():
    """Everyone has one double, whose LR of 1,000 is shown as 20: too little to name one of 20."""
    pairs = np.argwhere(np.ones((41, 41)))
    distance = (pairs[:, 1] - pairs[:, 0]) % 41
    twenty = rates_of(np.select([distance == 0, distance == 1], [6.0, 3], -3), pairs, 1.3)[-1]
    assert twenty.speakers == 20 and twenty.named_rightly == 1
    assert twenty.strangers_named == pytest.approx(20 / 40, abs=0.05)
