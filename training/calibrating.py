"""Calibrating and validating the built-in systems on speakers and corpora they have not met."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from operator import attrgetter

import numpy as np

from voxweigh.profiles.held_out import FOLDS, Design
from voxweigh.profiles.limits import Limits
from voxweigh.profiles.profile import Fusion, Profile
from voxweigh.profiles.validation import class_pair, condition_class
from voxweigh.stats.calibration import Calibration
from voxweigh.stats.folds import Split, leave_speakers_out
from voxweigh.systems.protocol import Member, System
from voxweigh.trials.scoring import Trials, known_side, questioned_side, run_trials

SUBSETS = (("neural",), ("gmm",), ("neural", "gmm"))
# Only here does `session` mean another day, so only this domain gives same-speaker trials.
CROSS_SESSION_DOMAIN = "librispeech"
SAME_TRIALS, DIFFERENT_TRIALS = 60_000, 60_000
# The weight of each kind of different-speaker trial.
SHARES = {"cross-session domain": 0.5, "other domain in training": 0.15, "domain left out": 0.35}


@dataclass(frozen=True)
class Part:
    """One domain's trials, scored by systems that were trained without its speakers."""

    trials: Trials
    speakers: np.ndarray
    sessions: np.ndarray
    classes: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class HeldOut:
    trials: Trials
    design: Design

    def calibration(self, subset: Sequence[str], rows: np.ndarray) -> Calibration:
        rows = rows & np.all([self.trials.scored(name) for name in subset], axis=0)
        evidence = self.trials.of(rows).evidence(subset)
        return Calibration.fit(evidence, self.design.same[rows], self.design.weights[rows])

    def outcome(self, subset: Sequence[str], teacher: "HeldOut") -> np.ndarray:
        """Each trial's ln LR and trust, from `teacher`'s trials of the other folds' speakers."""

        def predict(split: Split) -> np.ndarray:
            calibration = teacher.calibration(subset, split.training)
            evidence = self.trials.of(split.tested).evidence(subset)
            return np.column_stack([calibration.ln_lr(evidence), calibration.trust(evidence)])

        return leave_speakers_out(self.design.folds, predict, training_folds=teacher.design.folds)

    def fusion(self, systems: Mapping[str, System], subset: tuple[str, ...]) -> Fusion:
        calibration = self.calibration(subset, np.ones(len(self.design.same), bool))
        widest = Limits().widest_log10_lr(systems[name] for name in subset)
        return self.design.fusion(calibration, self.outcome(subset, self), widest)


def train_profile(
    untrained: Mapping[str, System],
    members: Sequence[Member],
    background: set[str],
    clean: Sequence[Member],
) -> Profile:
    """Both built-in profiles in one. Speakers in `background` are never held out.

    `clean` holds undegraded recordings, two a session, of the cross-session domain.
    """
    (held_out,) = held_out_trials([(untrained, members)], background)
    speakers = len({member.speaker for member in members})
    population = (
        f"{speakers} adults reading aloud, mostly English audiobooks, "
        "heard through simulated rooms, noise and telephone channels"
    )
    fusions = {subset: held_out.fusion(untrained, subset) for subset in SUBSETS}
    systems = fitted(untrained, members)
    retention = {name: _retention(system, clean) for name, system in systems.items()}
    return Profile("built-in", population, systems, fusions, SUBSETS[0], retention)


def held_out_trials(
    stages: Sequence[tuple[Mapping[str, System], Sequence[Member]]], background: set[str]
) -> list[HeldOut]:
    """Trials among each stage's members, scored by its systems and the earlier stages'.

    Later stages are smaller, so their trials are classed without regard to length.
    """
    everyone = [member for _, members in stages for member in members]
    ordered = sorted({(m.speaker in background, m.domain, m.sex, m.speaker) for m in everyone})
    speaker_number = {speaker: number for number, (*_, speaker) in enumerate(ordered)}
    session_number = {name: n for n, name in enumerate(sorted({m.session for m in everyone}))}
    rngs = [np.random.default_rng(stage) for stage in range(len(stages))]
    parts = [defaultdict(list) for _ in stages]
    for left_out, held in _splits(everyone, speaker_number, background):
        systems = {}
        for (untrained, members), rng, found in zip(stages, rngs, parts, strict=True):
            systems |= fitted(untrained, [each for each in members if each.speaker not in held])
            for domain in sorted({member.domain for member in members if member.speaker in held}):
                group = [m for m in members if m.speaker in held and m.domain == domain]
                kind = 2 if left_out else int(domain != CROSS_SESSION_DOMAIN)
                numbers = speaker_number, session_number
                if part := _trials(
                    systems, group, *numbers, rng, small=members is not stages[0][1]
                ):
                    found[[*SHARES][kind]].append(part)
    return [
        _joined([part for kind, group in found.items() for part in _shared_out(group, kind)])
        for found in parts
    ]


def _joined(parts: Sequence[Part]) -> HeldOut:
    scores, novelty = (
        {
            name: np.concatenate([getattr(part.trials, kind)[name] for part in parts])
            for name in parts[0].trials.scores
        }
        for kind in ("scores", "novelty")
    )
    terms, clearness, speakers, sessions, weights, classes = (
        np.concatenate([attrgetter(name)(part) for part in parts])
        for name in (
            "trials.terms",
            "trials.clearness",
            "speakers",
            "sessions",
            "weights",
            "classes",
        )
    )
    names, classes = np.unique(classes, return_inverse=True)
    design = Design(speakers, sessions, clearness, weights, classes, names.astype(str))
    return HeldOut(Trials(scores, novelty, terms, clearness), design)


def _retention(system: System, clean: Sequence[Member]) -> list[float]:
    """Quantiles of the cosine between a speaker's sessions, over the cosine within them."""
    by_speaker = defaultdict(lambda: defaultdict(list))
    for member in clean:
        by_speaker[member.speaker][member.session].append(system.probe(member.sample)["vector"])
    ratios = [
        2 * np.mean(np.inner(first, second)) / (first[0] @ first[1] + second[0] @ second[1])
        for sessions in by_speaker.values()
        for first, second in combinations([v for v in sessions.values() if len(v) == 2], 2)
    ]
    return np.minimum(np.quantile(ratios, (np.arange(20) + 0.5) / 20), 1).round(3).tolist()


def fitted(untrained: Mapping[str, System], members: Sequence[Member]) -> dict[str, System]:
    return {name: system.fit(members) for name, system in untrained.items()}


def _splits(
    members: Sequence[Member], speaker_number: Mapping[str, int], background: set[str]
) -> Iterator[tuple[bool, set[str]]]:
    """Whether a whole domain is left out, and the speakers who are."""
    for fold in range(FOLDS):
        yield False, {s for s, n in speaker_number.items() if n % FOLDS == fold} - background
    for domain in sorted({member.domain for member in members} - {CROSS_SESSION_DOMAIN}):
        yield True, {member.speaker for member in members if member.domain == domain}


def _trials(
    systems: Mapping[str, System],
    group: Sequence[Member],
    speaker_number: Mapping[str, int],
    session_number: Mapping[str, int],
    rng: np.random.Generator,
    *,
    small: bool,
) -> Part | None:
    """A sample of one domain's trials; a fifth of the known sides have several recordings."""
    speakers = np.array([speaker_number[member.speaker] for member in group])
    sessions = np.array([session_number[member.session] for member in group])
    sexes = np.array([member.sex for member in group])
    enrolments = [np.array([index]) for index in range(len(group))]
    for index in rng.choice(len(group), len(group) // 4):
        peers = sessions == sessions[index] if rng.random() < 0.4 else speakers == speakers[index]
        enrolments.append(rng.permutation(np.flatnonzero(peers))[: rng.integers(2, 5)])
    first = np.array([enrolment[0] for enrolment in enrolments])
    same = speakers[:, None] == speakers[first]
    new_session = np.stack([~np.isin(sessions, sessions[e]) for e in enrolments], axis=1)
    cross_session = group[0].domain == CROSS_SESSION_DOMAIN
    different_trials = DIFFERENT_TRIALS // (1 if cross_session else 3) // (10 if small else 1)
    chosen = [
        rng.permutation(np.argwhere(same & new_session & cross_session))[:SAME_TRIALS],
        rng.permutation(np.argwhere(~same & (sexes[:, None] == sexes[first])))[:different_trials],
    ]
    pairs = np.concatenate(chosen)
    if not len(pairs):
        return None
    questioned = [questioned_side(systems, member.sample) for member in group]
    known = [known_side(systems, [group[i].sample for i in e]) for e in enrolments]
    both = np.column_stack([pairs[:, 0], first[pairs[:, 1]]])
    names = [[condition_class(side.conditions) for side in sides] for sides in (questioned, known)]
    # A speaker with many sessions has many more same-speaker trials, but is still one speaker.
    weights = np.ones(len(pairs))
    owners = speakers[chosen[0][:, 0]]
    weights[: len(owners)] = np.bincount(owners)[owners] ** -0.5
    return Part(
        run_trials(systems, questioned, known, pairs),
        speakers=speakers[both],
        sessions=sessions[both],
        classes=np.array(
            [class_pair(names[0][q], names[1][k], lengths=not small) for q, k in pairs], object
        ),
        weights=weights,
    )


def _shared_out(parts: Sequence[Part], kind: str) -> Iterator[Part]:
    """The parts, with this kind's share of weight divided by the root of their speaker counts."""
    sizes = [math.sqrt(len(np.unique(part.speakers))) for part in parts]
    for part, size in zip(parts, sizes, strict=True):
        different = part.speakers[:, 0] != part.speakers[:, 1]
        each = SHARES[kind] * size / sum(sizes) / different.sum()
        yield replace(part, weights=np.where(different, each, part.weights))
