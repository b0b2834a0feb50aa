"""A session's copies depend on neither the cache nor the other trials' conditions."""

from dataclasses import replace

from tests.material import real_speech
from voxweigh import Source, load_profile
from voxweigh.population.condition_bins import ConditionBin, stated_bin
from voxweigh.population.manifest import Session
from voxweigh.population.simulation import Simulator, Target

PLAIN = Target(ConditionBin(2.5, as_recorded=True))


def simulated(sources, targets, systems="gmm"):
    """The first of some sessions, each of another speaker."""
    sessions = [Session(str(at), "", "", "", (), own) for at, own in enumerate(sources)]
    active = load_profile("classic", systems).active
    simulator = Simulator(sessions, active, exact=True, halve=False)
    simulator.simulate(targets)
    return simulator.simulated[0]


def measured(found, target):
    return [sample.conditions for sample in found.samples[target].values()]


def test_one_part_and_two_are_cached_apart(man):
    one = replace(PLAIN, most_parts=1)
    found = simulated([(Source(man[0][0], times="0-9"),)], [PLAIN, one])
    assert [len(measured(found, target)) for target in (PLAIN, one)] == [2, 1]


def test_bad_labels_cost_only_the_trials_that_use_labels(man, tmp_path):
    source = Source(man[0][0], times="0-4", phones=tmp_path / "gone.TextGrid")
    labelled = replace(PLAIN, labelled=True)
    found = simulated([(source,)], [labelled, PLAIN])
    assert measured(found, PLAIN) and not found.left_out([PLAIN])
    assert not measured(found, labelled) and "gone.TextGrid" in found.left_out([PLAIN, labelled])


@real_speech
def test_babble_follows_the_other_speakers_selections(man, other_man):
    target, own = (
        Target(stated_bin(ConditionBin(2.5), "noise=babble,snr=7")),
        Source(man[0][0], times="0-4"),
    )
    first, second = (
        measured(simulated([(own,), (Source(other_man[0][0], times=times),)], [target]), target)
        for times in ("0-4", "5-9")
    )
    assert first and first != second


def test_the_recordings_that_hmm_takes_follow_their_texts(man):
    def copies(texts):
        spans = ("0-2", "2-5", "5-7.5", "7.5-11")
        own = tuple(Source(man[0][0], times=t, text=w) for t, w in zip(spans, texts, strict=True))
        return measured(simulated([own], [PLAIN], "hmm"), PLAIN)

    first, second = copies("aabb"), copies("abab")
    assert first and first != second
