from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voxweigh.arrays import unit_length
from voxweigh.stats.search.index import neighbours
from voxweigh.stats.search.linking import Fate, link_voices, pairs_within


@given(st.integers(0, 10**6))
def test_no_group_holds_two_voices_of_one_recording(seed):
    rng = np.random.default_rng(seed)
    recordings, pairs = rng.integers(8, size=14), np.array(list(combinations(range(14), 2)))
    log10_lr = rng.normal(1, 2, len(pairs))
    found = link_voices(recordings, pairs, log10_lr, log10_lr > 2, least_mean=0)
    assert len(set(zip(found.groups, recordings, strict=True))) == 14
    assert np.count_nonzero(found.fates == Fate.HOLDS) == 14 - len(set(found.groups))


def test_one_strong_pair_does_not_chain_two_people():
    people, pairs = np.repeat([0, 1], 3), np.array(list(combinations(range(6), 2)))
    log10_lr = np.where(people[pairs[:, 0]] == people[pairs[:, 1]], 4.0, -2.0)
    log10_lr[bridge := pairs.tolist().index([2, 3])] = 3
    found = link_voices(np.arange(6), pairs, log10_lr, log10_lr > 2, least_mean=1)
    assert (found.groups[:, None] == found.groups).tolist() == (people[:, None] == people).tolist()
    assert found.fates[bridge] == Fate.OUTVOTED


def test_a_small_group_is_weighed_in_full_and_a_large_one_in_part():
    pairs = pairs_within(np.repeat([0, 1], [5, 1000]))
    small = {tuple(sorted(pair)) for pair in pairs.tolist() if pair[0] < 5}
    assert small == set(combinations(range(5), 2)) and len(pairs) < 7000


def test_neighbours_are_those_of_the_exact_cosines():
    rng = np.random.default_rng(0)
    vectors = unit_length(rng.normal(size=(100, 64)).repeat(3, 0) + rng.normal(0, 0.7, (300, 64)))
    cosines = vectors @ vectors.T - 2 * np.eye(300)
    exact = np.sort(np.argsort(-cosines)[:, :2])
    assert (np.sort(neighbours(vectors.astype(np.float32), 2)) == exact).all()
