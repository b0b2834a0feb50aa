"""Calibrating and validating the built-in systems on speakers and corpora they have not met."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations

import numpy as np

from voxweigh.casework.evidence import known_side, questioned_side, run_trials
from voxweigh.casework.profile import Fusion, Profile, bounds_at
from voxweigh.casework.validation import (
    class_pair,
    condition_class,
    supported_bounds,
    validate_trials,
)
from voxweigh.stats.calibration import Calibration, Evidence
from voxweigh.stats.metrics import LN10
from voxweigh.systems.protocol import Member, System

SUBSETS = (("neural",), ("gmm",), ("neural", "gmm"))
# Only here does `session` mean another day, so only this domain gives same-speaker trials.
CROSS_SESSION_DOMAIN = "librispeech"
FOLDS = 2
QUANTILES = 300
# In log10. Strangers who say the same words into one microphone can look like one speaker to the
# Gaussian mixtures, and their novelty does not show it: alone, they may say no more than 20.
WIDEST_BOUND, WIDEST_BOUND_WITHOUT_NEURAL = 3.0, 1.3
CLEARNESS_QUANTILES = (0.4, 0.75, 0.93)  # where the trials are divided for bounding
SAME_TRIALS, DIFFERENT_TRIALS = 60_000, 60_000
# The weight of each kind of different-speaker trial.
SHARES = {"cross-session domain": 0.5, "other domain in training": 0.15, "domain left out": 0.35}


@dataclass(frozen=True)
class HeldOut:
    """Trials scored by systems that were trained without their speakers. One row a trial."""

    scores: np.ndarray
    novelty: np.ndarray
    terms: np.ndarray
    clearness: np.ndarray
    speakers: np.ndarray
    sessions: np.ndarray
    classes: np.ndarray
    weights: np.ndarray

    def evidence(self, subset: Sequence[str], rows: np.ndarray) -> Evidence:
        columns = [SUBSETS[-1].index(name) for name in subset]
        scores, novelty = self.scores[rows][:, columns], self.novelty[rows][:, columns]
        return Evidence(scores, novelty, self.terms[rows], self.clearness[rows])


def train_profile(
    untrained: Mapping[str, System],
    members: Sequence[Member],
    background: set[str],
    clean: Sequence[Member],
) -> Profile:
    """Both built-in profiles in one. Speakers in `background` are never held out.

    `clean` holds undegraded recordings, two a session, of the cross-session domain.
    """
    trials, folds = held_out_trials(untrained, members, background)
    speakers = len({member.speaker for member in members})
    population = (
        f"{speakers} adults reading aloud, mostly English audiobooks, "
        "heard through simulated rooms, noise and telephone channels"
    )
    fusions = {subset: fuse(subset, trials, folds) for subset in SUBSETS}
    systems = _fitted(untrained, members)
    retention = {name: _retention(system, clean) for name, system in systems.items()}
    return Profile("built-in", population, systems, fusions, SUBSETS[0], retention)


def held_out_trials(
    untrained: Mapping[str, System], members: Sequence[Member], background: set[str]
) -> tuple[HeldOut, np.ndarray]:
    """The trials, and the fold of each speaker that they number."""
    ordered = sorted({(m.speaker in background, m.domain, m.sex, m.speaker) for m in members})
    speaker_number = {speaker: number for number, (*_, speaker) in enumerate(ordered)}
    session_number = {name: n for n, name in enumerate(sorted({m.session for m in members}))}
    rng = np.random.default_rng(0)
    parts = defaultdict(list)
    for left_out, held in _splits(members, speaker_number, background):
        systems = _fitted(untrained, [member for member in members if member.speaker not in held])
        for domain in sorted({member.domain for member in members if member.speaker in held}):
            group = [m for m in members if m.speaker in held and m.domain == domain]
            kind = 2 if left_out else int(domain != CROSS_SESSION_DOMAIN)
            if part := _trials(systems, group, speaker_number, session_number, rng):
                parts[[*SHARES][kind]].append(part)
    weighted = [part for kind, group in parts.items() for part in _shared_out(group, kind)]
    columns = (np.concatenate([getattr(p, f.name) for p in weighted]) for f in fields(HeldOut))
    return HeldOut(*columns), np.arange(len(ordered)) % FOLDS


def fuse(subset: Sequence[str], trials: HeldOut, folds: np.ndarray) -> Fusion:
    """Calibrate on all the trials, and validate each fold with the other folds' calibration."""
    same = trials.speakers[:, 0] == trials.speakers[:, 1]

    def calibrated(rows: np.ndarray) -> Calibration:
        return Calibration.fit(trials.evidence(subset, rows), same[rows], trials.weights[rows])

    ln_lr, trust = np.zeros(len(same)), np.zeros(len(same))
    for fold in range(FOLDS):
        inside = folds[trials.speakers] == fold
        calibration = calibrated(~inside.any(axis=1))
        # A trial of a left-out domain may span two folds: its first speaker places it.
        evidence = trials.evidence(subset, inside[:, 0])
        ln_lr[inside[:, 0]] = calibration.ln_lr(evidence)
        trust[inside[:, 0]] = calibration.trust(evidence)
    widest = WIDEST_BOUND if "neural" in subset else WIDEST_BOUND_WITHOUT_NEURAL
    bounds = _bounds_by_clearness(ln_lr * trust, trials, widest)
    reported = trust * np.clip(ln_lr, *(LN10 * bounds_at(bounds, trials.clearness).T))
    names, classes = np.unique(trials.classes, return_inverse=True)
    validations, scores = {}, {}
    for number, name in enumerate(names.tolist()):
        rows = classes == number
        validations[name] = validate_trials(name, reported[rows], trials.speakers[rows])
        scores[name] = _quantile_trials(reported[rows] / LN10, same[rows])
    return Fusion(calibrated(np.ones(len(same), bool)), bounds, validations, scores)


def _quantile_trials(log10_lr: np.ndarray, same: np.ndarray) -> np.ndarray:
    levels = (np.arange(QUANTILES) + 0.5) / QUANTILES
    values = np.concatenate([np.quantile(log10_lr[same == flag], levels) for flag in (True, False)])
    return np.column_stack([values, np.repeat([1, 0], QUANTILES)]).astype(np.float16)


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


def _bounds_by_clearness(ln_lr: np.ndarray, trials: HeldOut, widest: float) -> np.ndarray:
    table = []
    order = np.argsort(trials.clearness)
    for rows in np.split(order, (np.array(CLEARNESS_QUANTILES) * len(order)).astype(int)):
        ends = supported_bounds(ln_lr[rows], trials.speakers[rows], trials.sessions[rows])
        table.append([np.median(trials.clearness[rows]), *np.clip(ends, -widest, widest)])
    return np.array(table)


def _fitted(untrained: Mapping[str, System], members: Sequence[Member]) -> dict[str, System]:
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
) -> HeldOut | None:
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
    different_trials = DIFFERENT_TRIALS if cross_session else DIFFERENT_TRIALS // 3
    chosen = [
        rng.permutation(np.argwhere(same & new_session & cross_session))[:SAME_TRIALS],
        rng.permutation(np.argwhere(~same & (sexes[:, None] == sexes[first])))[:different_trials],
    ]
    pairs = np.concatenate(chosen)
    if not len(pairs):
        return None
    questioned = [questioned_side(systems, member.sample) for member in group]
    known = [known_side(systems, [group[i].sample for i in e]) for e in enrolments]
    evidence = run_trials(systems, questioned, known, pairs).evidence(SUBSETS[-1])
    both = np.column_stack([pairs[:, 0], first[pairs[:, 1]]])
    names = [[condition_class(side.conditions) for side in sides] for sides in (questioned, known)]
    # A speaker with many sessions has many more same-speaker trials, but is still one speaker.
    weights = np.ones(len(pairs))
    owners = speakers[chosen[0][:, 0]]
    weights[: len(owners)] = np.bincount(owners)[owners] ** -0.5
    return HeldOut(
        **vars(evidence),
        speakers=speakers[both],
        sessions=sessions[both],
        classes=np.array([class_pair(names[0][q], names[1][k]) for q, k in pairs], object),
        weights=weights,
    )


def _shared_out(parts: Sequence[HeldOut], kind: str) -> Iterator[HeldOut]:
    """The parts, with this kind's share of weight divided by the root of their speaker counts."""
    sizes = [math.sqrt(len(np.unique(part.speakers))) for part in parts]
    for part, size in zip(parts, sizes, strict=True):
        different = part.speakers[:, 0] != part.speakers[:, 1]
        each = SHARES[kind] * size / sum(sizes) / different.sum()
        yield replace(part, weights=np.where(different, each, part.weights))
