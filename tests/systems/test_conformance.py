"""What every system promises, checked on the built-in ones."""

import numpy as np
import pytest

from tests.digits import FIRST, SECOND, spoken
from tests.material import need_shared
from voxweigh import Source, load_profile
from voxweigh.storage import read_archive, write_archive
from voxweigh.systems import SYSTEMS, make_system
from voxweigh.systems.protocol import Member, is_indexable
from voxweigh.trials.exhibit import examine


@pytest.fixture(scope="module")
def systems():
    return load_profile(systems=list(SYSTEMS)).active


@pytest.fixture(scope="module")
def reading(systems, man, other_man):
    """Two samples of one speaker, then two of another."""
    paths = [speaker[session][0] for speaker in (man, other_man) for session in (0, 1)]
    return [examine(Source(path, times="0-12"), systems).voice.sample for path in paths]


@pytest.fixture(scope="module")
def digits(systems):
    need_shared()  # the word models reject many generated digits
    found = []
    for speaker in (FIRST, SECOND):
        for take in (0, 1):
            said = Source(spoken(speaker, "0123", take, pause=1600), rate=16_000, text="0123")
            found.append(examine(said, {"hmm": systems["hmm"]}).voice.sample)
    return found


@pytest.fixture(params=SYSTEMS)
def case(request, systems):
    return systems[request.param], request.getfixturevalue(
        "digits" if request.param == "hmm" else "reading"
    )


def scores(system, probes, models):
    found = system.score([system.probe(s) for s in probes], [system.enrol(m) for m in models])
    return np.stack(list(found.values()), axis=-1)


def test_systems_with_a_vector_come_first(systems):
    """A population's fusion and its primary system rely on that order."""
    kinds = [is_indexable(systems[name]) for name in SYSTEMS]
    assert kinds == sorted(kinds, reverse=True)


@pytest.mark.parametrize("name", [name for name in SYSTEMS if name != "neural"])
def test_without_the_neural_system_a_built_in_lr_stops_at_20(name):
    assert load_profile(systems=name).fusion.bounds[:, 2].max() <= 1.3


def test_a_vector_system_can_be_fitted_on_a_few_recordings(systems, reading):
    members = [Member(sample, str(at // 2), str(at), "m") for at, sample in enumerate(reading)]
    assert np.isfinite(scores(systems["gmm"].fit(members), reading[:1], [reading[1:2]])).all()


def test_a_speaker_scores_higher_against_themselves(case):
    system, (first, again, other, other_again) = case
    found = scores(system, [first, other], [[again], [other_again]]).sum(axis=-1)
    assert np.trace(found) > np.trace(found[::-1])


def test_a_trial_stands_alone(case):
    system, group = case
    together = scores(system, group, [[each] for each in group[::-1]] + [group[:2]])
    assert together.shape[:2] == (4, 5) and np.isfinite(together).all()
    np.testing.assert_allclose(
        scores(system, group[:1], [group[2:3]])[0, 0], together[0, 1], atol=2e-3
    )


def test_parameters_and_features_save_as_plain_arrays(case, tmp_path):
    system, group = case
    write_archive(tmp_path / "features", "test", 1, {}, group[0].features[system.name])
    write_archive(tmp_path / "model", "test", 1, {}, system.enrol(group[:2]))
    write_archive(tmp_path / "system", "test", 1, {}, system.parameters)
    restored = make_system(system.name, read_archive(tmp_path / "system", "test", 1)[1])
    trial = group[:1], [group[1:2]]
    np.testing.assert_array_equal(scores(restored, *trial), scores(system, *trial))


def test_the_least_speech_gives_a_score_or_a_reason(systems, reading, man):
    short = examine(Source(man[0][1], times="0.4-2.2"), systems).voice.sample
    for system in systems.values():
        found = scores(system, [short], [reading[1:2]])
        assert not np.isinf(found).any()
        if np.isnan(found).any():
            assert system.abstention(system.probe(short), system.enrol(reading[1:2]))
