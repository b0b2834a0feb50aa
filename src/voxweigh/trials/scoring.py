"""The two sides of a trial, and what the systems and the conditions say about a pair of them."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, Mask
from voxweigh.features.conditions import Conditions, handicaps
from voxweigh.stats.calibration import Evidence
from voxweigh.stats.pairs import paired_scores
from voxweigh.systems import FALLBACK_PRIMARY
from voxweigh.systems.protocol import Sample, System, is_indexable


@dataclass(frozen=True)
class Side:
    """A questioned sample or a known speaker, made ready for each system."""

    conditions: Conditions
    recordings: int
    prepared: Mapping[str, Arrays]
    novelty: Mapping[str, float]


def questioned_side(systems: Mapping[str, System], sample: Sample) -> Side:
    return _side(systems, [sample], {name: s.probe(sample) for name, s in systems.items()})


def known_side(systems: Mapping[str, System], samples: Sequence[Sample]) -> Side:
    return _side(systems, samples, {name: s.enrol(samples) for name, s in systems.items()})


def pooled_conditions(conditions: Sequence[Conditions]) -> Conditions:
    """The conditions of several recordings together: all their speech, and means by its length."""
    if len(conditions) == 1:
        return conditions[0]
    lengths = [each.speech_s for each in conditions]
    means = np.average([astuple(each) for each in conditions], axis=0, weights=lengths)
    return replace(Conditions(*means.tolist()), speech_s=round(sum(lengths), 2))


@dataclass(frozen=True)
class Trials:
    """Scores and novelty by system, each (trials, streams), and the terms of the conditions."""

    scores: Mapping[str, Floats]
    novelty: Mapping[str, Floats]
    terms: Floats
    clearness: Floats

    def of(self, rows: Integers) -> "Trials":
        scores, novelty = ({k: v[rows] for k, v in d.items()} for d in (self.scores, self.novelty))
        return Trials(scores, novelty, self.terms[rows], self.clearness[rows])

    def scored(self, system: str) -> Mask:
        return np.asarray(np.isfinite(self.scores[system]).all(axis=1))

    def evidence(self, systems: Sequence[str]) -> Evidence:
        scores = np.hstack([self.scores[name] for name in systems])
        novelty = np.hstack([self.novelty[name] for name in systems])
        return Evidence(scores, novelty, self.terms, self.clearness)


def run_trials(
    systems: Mapping[str, System],
    questioned: Sequence[Side],
    known: Sequence[Side],
    pairs: Integers,
) -> Trials:
    """Score `pairs` of indices into `questioned` and `known`, shape (trials, 2)."""
    scores, novelty = {}, {}
    for name, system in systems.items():
        probes, models = ([side.prepared[name] for side in sides] for sides in (questioned, known))
        scores[name] = _paired_scores(system, probes, models, pairs)
        witness = name if is_indexable(system) else FALLBACK_PRIMARY
        first, second = (
            np.array([_unfamiliarity(side.novelty[witness]) for side in sides])[indices]
            for sides, indices in zip((questioned, known), pairs.T, strict=True)
        )
        novelty[name] = np.broadcast_to((first + second)[:, None] / 2, scores[name].shape)
    return Trials(scores, novelty, *_terms(questioned, known, pairs))


def _side(
    systems: Mapping[str, System], samples: Sequence[Sample], prepared: Mapping[str, Arrays]
) -> Side:
    conditions = [sample.conditions for sample in samples]
    lengths = [each.speech_s for each in conditions]
    novelty = {
        name: float(np.average([system.novelty(sample) for sample in samples], weights=lengths))
        for name, system in systems.items()
        if is_indexable(system)
    }
    return Side(pooled_conditions(conditions), len(samples), prepared, novelty)


def _unfamiliarity(deviations: float) -> float:
    """Near 0 for a familiar sample, and rising with novelty from half a standard deviation."""
    return float(np.logaddexp(0, 2 * deviations - 1) / 2)


def _paired_scores(
    system: System,
    probes: Sequence[Arrays],
    models: Sequence[Arrays],
    pairs: Integers,
) -> Floats:
    def matrix(rows: Integers, columns: Integers) -> Floats:
        found = system.score([probes[i] for i in rows], [models[i] for i in columns])
        return np.stack(list(found.values()), axis=-1, dtype=float)

    return paired_scores(matrix, pairs)


def _terms(
    questioned: Sequence[Side], known: Sequence[Side], pairs: Integers
) -> tuple[Floats, Floats]:
    """Functions of the conditions that treat both sides alike, and each trial's clearness."""
    first, second = (
        np.array([_side_terms(side.conditions) for side in sides])[indices]
        for sides, indices in zip((questioned, known), pairs.T, strict=True)
    )
    total, product = first + second, (first * second)[:, :4]
    clearness = np.exp(-0.25 * total[:, :4].sum(axis=1))
    further_known = 1 - 1 / np.array([side.recordings for side in known])[pairs[:, 1]]
    return np.column_stack(
        [np.ones(len(pairs)), total, product, clearness, further_known]
    ), clearness


def _side_terms(conditions: Conditions) -> list[float]:
    narrow, noise, echo, short, gsm, celp, *_ = handicaps(conditions).tolist()
    return [narrow, noise, echo, short, gsm + celp, narrow * noise, short * (noise + echo)]
