"""What is sampled or done in blocks, on populations of bare vectors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.material import write_rows
from voxweigh import InputError, Population, load_profile
from voxweigh.arrays import unit_length
from voxweigh.population import cohort_similarity, trial_design
from voxweigh.population.basis import PopulationBasis
from voxweigh.stats.adaptation import Vectors, variant_scores
from voxweigh.stats.crossvalidation import adapted_vectors, cllr_interval
from voxweigh.stats.pairs import paired_scores


@given(st.integers(0, 10**6))
def test_pairs_in_blocks_are_the_whole_matrixs(seed):
    rng = np.random.default_rng(seed)
    whole, pairs = rng.random((700, 9, 2)), rng.integers((700, 9), size=(rng.integers(1, 50), 2))
    found = paired_scores(lambda rows, columns: whole[np.ix_(rows, columns)], pairs)
    assert np.array_equal(found, whole[*pairs.T])


def test_a_large_populations_trials_are_few_and_still_fill_galleries():
    rows, sexes = np.arange(6000), np.array(["f", "m"] * 500)
    side = trial_design.Examples([None] * len(rows), rows // 2, rows // 6, rows // 2)
    groups = trial_design.enrolment_groups(side, [1])
    pairs = trial_design.trial_pairs(side, side, groups, sexes)
    speakers = side.speakers[pairs]
    same = speakers[:, 0] == speakers[:, 1]
    assert same.sum() == 6000 * 4 and np.diff(side.sessions[pairs[same]]).all()
    assert (~same).sum() == pytest.approx(40_000, rel=0.05) and not (np.diff(speakers) % 2).any()
    assert np.unique(pairs[~same, 0], return_counts=True)[1].min() > 50


def test_a_test_sets_trials_are_bounded_however_many_recordings_a_speaker_has():
    speakers, sessions = np.divmod(np.arange(4000), 1000)
    blank = np.full(4000, "")
    pairs = trial_design.tested_pairs(speakers, sessions % 2, blank, blank)
    same = speakers[pairs[:, 0]] == speakers[pairs[:, 1]]
    assert same.sum() == 200_000 and (~same).sum() < 400_000
    assert np.diff(sessions[pairs[same]] % 2).all()


def test_one_person_listed_twice_is_found_among_thousands():
    rng, speakers = np.random.default_rng(0), np.arange(3000) // 2
    voices = rng.standard_normal((1500, 192), "f4")
    voices[1400] = voices[700]
    rows = unit_length(voices[speakers] + 0.5 * rng.standard_normal((3000, 192), "f4"))
    known = cohort_similarity.centred(Vectors(rows, speakers))
    threshold = cohort_similarity.same_person_cosine(known, np.arange(3000), np.zeros(1500), True)
    (note,) = cohort_similarity.possible_duplicates(known, threshold, [*map(str, range(1500))])
    assert "speakers 700 and 1400" in note


def test_the_interval_of_many_speakers_is_that_of_their_mean():
    rng, own = np.random.default_rng(0), np.arange(10_000)
    speakers = np.column_stack([np.tile(own, 2), np.r_[own, own[::-1]]])
    ln_lr = np.r_[rng.choice([0.0, 99], len(own)), np.full(len(own), -99)]  # half cost one bit
    low, high = cllr_interval(ln_lr, speakers)
    assert high - low == pytest.approx(2 * 1.96 * 0.25 / len(own) ** 0.5, rel=0.1)


def test_a_speaker_gives_only_so_many_sessions(tmp_path):
    (tmp_path / "a.wav").touch()
    rows = [{"path": "a.wav", "speaker": "AB"[n > 69], "session": n} for n in range(72)]
    population = Population(write_rows(tmp_path / "people.csv", rows))
    basis = PopulationBasis(load_profile("classic"), population, exact=True)
    assert len(basis.simulated) == 52 and "20 were not used" in basis.notes()[0]


def test_large_features_have_a_lower_limit(tmp_path):
    rows = [{"path": "a.wav", "speaker": n} for n in range(2501)]
    population = Population(write_rows(tmp_path / "people.csv", rows))
    with pytest.raises(InputError, match="2,500 sessions, the limit"):
        PopulationBasis(load_profile("classic"), population, exact=True)


def test_wide_vectors_are_validated_on_the_scores_that_a_case_gets():
    rng, speakers = np.random.default_rng(0), np.arange(48) // 2
    quirks = rng.normal(size=(96, 6)) @ rng.normal(size=(6, 3000)) / 2
    rows = unit_length(quirks + rng.normal(size=(96, 3000))).astype(np.float32)
    questioned, known = (Vectors(side, speakers) for side in np.split(rows, 2))
    held, pairs = np.arange(24) < 4, np.argwhere(np.ones((8, 8)))
    training = questioned.of(~held), known.of(~held)
    direct = variant_scores(training, questioned.rows, known.rows, pairs)
    in_span = adapted_vectors(questioned, known, known)(held, pairs)[:, 0]
    assert (np.abs(in_span - direct) < 0.02 * direct.std(axis=0)).all()
