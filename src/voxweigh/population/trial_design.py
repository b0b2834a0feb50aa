"""Which of a matched population's samples are compared with which."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Integers, rows_by
from voxweigh.population.simulation import SimulatedSession, Target
from voxweigh.stats.adaptation import Vectors
from voxweigh.systems.protocol import Sample, System

_MOST_TRIALS = 40_000  # of each kind
# So that each still meets enough strangers to draw a gallery from, however large the population.
_MOST_ASKED = 400
_MOST_TEST_TRIALS, _MOST_TESTS_ASKED = 200_000, 1000


@dataclass(frozen=True)
class Examples:
    """One side's samples, with three numbers for each.

    Attributes:
        origins: The place in the list of simulated sessions of the one that it was cut from.
        sessions: Its session or, for want of two sessions, the part that stands in for one.
    """

    samples: list[Sample]
    origins: Integers
    speakers: Integers
    sessions: Integers

    def vectors(self, system: System) -> Vectors:
        return Vectors(np.stack([system.probe(s)["vector"] for s in self.samples]), self.speakers)


def examples(
    simulated: Sequence[SimulatedSession],
    names: Sequence[str],
    targets: Sequence[Target],
    within_session: bool,
) -> list[Examples]:
    """For each target. Speakers are numbered by their place in `names`."""
    numbers = {name: number for number, name in enumerate(names)}
    sessions: dict[object, int] = {}
    sides = []
    for target in targets:
        samples, rows = [], []
        for index, each in enumerate(simulated):
            speaker, session = numbers[each.session.speaker], each.session.name
            for part, sample in each.samples.get(target, {}).items():
                where = (index, part) if within_session else (speaker, session)
                samples.append(sample)
                rows.append((index, speaker, sessions.setdefault(where, len(sessions))))
        sides.append(Examples(samples, *np.array(rows, int).reshape(-1, 3).T))
    return sides


def enrolment_groups(known: Examples, counts: Sequence[int]) -> list[list[int]]:
    """Models of up to each count of samples, which leave the speaker one session for probes."""
    by_speaker, sessions = defaultdict(list), known.sessions.tolist()
    for index, speaker in enumerate(known.speakers.tolist()):
        by_speaker[speaker].append(index)
    groups = {}
    for count in counts:
        for index, speaker in enumerate(known.speakers.tolist()):
            own = sessions[index]
            others = sorted({sessions[i] for i in by_speaker[speaker]} - {own})
            spared = others[index % len(others)] if others else -1
            peers = [i for i in by_speaker[speaker] if i != index and sessions[i] != spared]
            peers.sort(key=lambda i: sessions[i] == own)
            group = [index, *peers[: count - 1]]
            groups[frozenset(group)] = group
    return list(groups.values())


def trial_pairs(
    questioned: Examples, known: Examples, groups: Sequence[list[int]], sexes: NDArray[np.str_]
) -> Integers:
    """Same-sex pairs of a probe and a group, of which the same-speaker ones span two sessions."""
    rng, asked = np.random.default_rng(0), some_of(len(questioned.samples), _MOST_ASKED)
    share = min(1, 2 * _MOST_TRIALS / max(1, len(groups) * len(asked)))
    probes_of = {questioned.speakers[rows[0]]: rows for rows in rows_by(questioned.speakers)}
    askers, same, different = questioned.speakers[asked], [], []
    asker_sexes = sexes[askers]
    for group in groups:
        speaker = known.speakers[group[0]]
        own, drawn = probes_of.get(speaker, asked[:0]), rng.random(len(asked)) < share
        same.append(own[(questioned.sessions[own, None] != known.sessions[group]).all(axis=1)])
        different.append(asked[(askers != speaker) & (asker_sexes == sexes[speaker]) & drawn])
    return np.concatenate([rng.permutation(_as_pairs(same))[:_MOST_TRIALS], _as_pairs(different)])


def tested_pairs(speakers: Integers, sessions: Any, sexes: Any, roles: Any) -> Integers:
    """Of a test set's recordings: same-speaker pairs across sessions, and same-sex strangers."""
    rng, count = np.random.default_rng(0), len(speakers)
    probes, models = np.flatnonzero(roles != "known"), roles != "questioned"
    asked = probes[some_of(len(probes), _MOST_TESTS_ASKED)]
    share = 2 * _MOST_TEST_TRIALS / (count * min(count, _MOST_TESTS_ASKED))
    lists, rows_of = [probes[:0]] * count, rows_by(speakers)
    for probe in asked:
        drawn = models & (sexes == sexes[probe]) & (rng.random(count) < share)
        lists[probe] = np.flatnonzero(drawn & (speakers != speakers[probe]))
    for probe in probes:
        own = rows_of[speakers[probe]]
        own = rng.permutation(own[models[own] & (sessions[own] != sessions[probe])])
        lists[probe] = np.union1d(lists[probe], own[: _MOST_TEST_TRIALS // count])
    return _as_pairs(lists)[:, ::-1]


def some_of(count: int, most: int) -> Integers:
    """At most so many of the numbers below `count`, drawn with a fixed seed, in order."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def _as_pairs(lists: Sequence[Integers]) -> Integers:
    """A row for each number in the lists: that number, and the place of its list."""
    places = np.repeat(np.arange(len(lists)), [len(each) for each in lists])
    return np.column_stack([np.concatenate([np.empty(0, int), *lists]), places])
