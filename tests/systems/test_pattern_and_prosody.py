from dataclasses import replace

import numpy as np
import pytest

from tests.material import KNOWN, samples
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.annotation import Annotation
from voxweigh.features.item import Item
from voxweigh.stats.metrics import convex_hull
from voxweigh.systems.pattern import PatternSystem
from voxweigh.systems.prosody import ProsodySystem
from voxweigh.systems.protocol import Member, Sample

SYSTEMS = (PatternSystem({}), ProsodySystem({}))
both = pytest.mark.parametrize("untrained", SYSTEMS, ids=lambda system: system.name)


def sample_of(item):
    return Sample(item.conditions, {s.name: s.extract(item, exact=True) for s in SYSTEMS})


def scored(system, questioned, known):
    return system.score([system.probe(s) for s in questioned], [system.enrol([s]) for s in known])


@pytest.fixture(scope="module")
def members(train_readings):
    """24 speakers in turn, with 8 s from each of two sessions."""
    sessions = {}
    for row in train_readings:
        sessions.setdefault(row["speaker"], {}).setdefault(row["session"], row)
    returning = [list(each.values())[:2] for each in sessions.values() if len(each) > 1][:24]
    return [
        Member(
            sample_of(Item(read_audio((samples(row["path"], 8), RATE_HZ)))),
            *(row[name] for name in ("speaker", "session", "sex")),
        )
        for rows in returning
        for row in rows
    ]


@pytest.fixture(scope="module")
def item():
    return Item(read_audio(KNOWN))


@both
def test_unseen_speakers_are_told_apart_across_sessions(untrained, members):
    held = [member.sample for member in members[24:]]
    streams = scored(untrained.fit(members[:24]), held[::2], held[1::2])
    same = np.eye(12, dtype=bool)
    for name in streams.keys() - {"prosody_words"}:
        hull = convex_hull(np.sort(streams[name][same]), np.sort(streams[name][~same]))
        assert hull.eer < (0.4 if name == "prosody_rhythm" else 0.3), name


@both
def test_a_score_does_not_depend_on_the_other_trials(untrained, members):
    system, some = untrained.fit(members), [member.sample for member in members[:7]]
    alone = scored(system, some[2:3], some[5:6])
    for name, scores in scored(system, some, some).items():
        assert scores[2, 5] == pytest.approx(alone[name][0, 0], abs=1e-9)


@both
def test_it_abstains_on_too_little_speech_and_names_the_side(untrained, members, item):
    system, whole = untrained.fit(members), sample_of(item)
    short = sample_of(item.only(item.speech_indices[:35]))
    scores = next(iter(scored(system, [whole, short], [whole, short]).values()))
    assert np.isnan(scores).tolist() == [[False, True], [True, True]]
    assert "the known side" in system.abstention(system.probe(whole), system.enrol([short]))
    for name, values in system.enrol([whole]).items():
        np.testing.assert_array_equal(system.enrol([short, whole])[name], values)

    unusable = untrained.fit([replace(member, sample=short) for member in members])
    assert np.isnan(next(iter(scored(unusable, [whole], [whole]).values()))).all()
    assert "population" in unusable.abstention(unusable.probe(whole), unusable.enrol([whole]))


@both
def test_a_population_without_repeats_still_gives_scores(untrained, members):
    some = [members[1].sample]
    assert np.isfinite([*scored(untrained.fit(members[::2]), some, some).values()]).all()


def test_word_choice_needs_two_texts_that_are_not_one_script(members, item):
    rng = np.random.default_rng(0)
    words = np.array([f"word{number}" for number in range(60)])

    def text(habits):
        return " ".join(rng.choice(words, 400, p=habits))

    def saying(words):
        part = item.only(item.speech_indices[:200])
        part.annotation = Annotation(words)
        return sample_of(part)

    habits = rng.dirichlet(np.full(60, 4.0), 22)
    population = [replace(members[2 * n], sample=saying(text(h))) for n, h in enumerate(habits[2:])]
    script = text(habits[0])
    known = [saying(each) for each in (text(habits[0]), text(habits[1]), script.upper(), "")]
    streams = scored(ProsodySystem({}).fit(population), [saying(script)], known)
    same_habits, other_habits, same_script, no_text = streams["prosody_words"][0]
    assert same_habits > 0.4 > 0.25 > other_habits
    assert same_script == no_text == 0
