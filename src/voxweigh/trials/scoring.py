"""The two sides of a trial, and what the systems and the conditions say about a pair of them."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, Mask
from voxweigh.features.conditions import Conditions
from voxweigh.stats.calibration import Evidence, SystemEvidence
from voxweigh.stats.pairs import paired_scores
from voxweigh.systems import FALLBACK_PRIMARY
from voxweigh.systems.adapted import AdaptedSystem
from voxweigh.systems.protocol import Sample, System, Traits, is_indexable
from voxweigh.trials.circumstances import condition_products, trait_terms


@dataclass(frozen=True)
class Side:
    """A questioned sample or a known speaker, made ready for each system.

    `novelty` and `traits` are by the systems that have a vector.
    """

    conditions: Conditions
    recordings: int
    prepared: Mapping[str, Arrays]
    novelty: Mapping[str, float]
    traits: Mapping[str, Traits]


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
    """Each system's evidence on some trials, with the `terms` and `clearness` of `Evidence`."""

    systems: Mapping[str, SystemEvidence]
    terms: Floats
    clearness: Floats

    @property
    def scores(self) -> dict[str, Floats]:
        """By system, each of shape (trials, streams)."""
        return {name: own.scores for name, own in self.systems.items()}

    def of(self, rows: Integers) -> "Trials":
        systems = {
            name: replace(own, **{k: v[rows] for k, v in vars(own).items() if v is not None})
            for name, own in self.systems.items()
        }
        return Trials(systems, self.terms[rows], self.clearness[rows])

    def scored(self, system: str) -> Mask:
        """Return which trials the system did not abstain on."""
        return np.asarray(np.isfinite(self.systems[system].scores).all(axis=1))

    def evidence(self, systems: Sequence[str]) -> Evidence:
        return Evidence([self.systems[name] for name in systems], self.terms, self.clearness)


def run_trials(
    systems: Mapping[str, System],
    questioned: Sequence[Side],
    known: Sequence[Side],
    pairs: Integers,
) -> Trials:
    """Score `pairs` of indices into `questioned` and `known`, shape (trials, 2)."""
    sides = questioned, known
    terms, clearness = condition_products(
        [side.conditions for side in questioned], [side.conditions for side in known], pairs
    )
    further_known = 1 - 1 / np.array([side.recordings for side in known])[pairs[:, 1]]
    terms = np.column_stack([terms, further_known])

    @cache
    def circumstances(name: str) -> Floats:
        first, second = ([(s.conditions, s.traits[name]) for s in side] for side in sides)
        return np.hstack([terms[:, 1:], trait_terms(first, second, pairs, clearness)])

    found = {}
    for name, system in systems.items():
        probes, models = ([each.prepared[name] for each in side] for side in sides)
        witness = name if is_indexable(system) else FALLBACK_PRIMARY
        first, second = (
            np.array([_unfamiliarity(each.novelty[witness]) for each in side]) for side in sides
        )
        found[name] = SystemEvidence(
            scores=_paired_scores(system, probes, models, pairs),
            circumstances=circumstances(witness),
            novelty=(first[pairs[:, 0]] + second[pairs[:, 1]]) / 2,
        )
        if isinstance(system, AdaptedSystem):
            unadapted = _paired_scores(system.base, probes, models, pairs)
            found[name] = replace(found[name], built_in_scores=unadapted)
    return Trials(found, terms, clearness)


def _side(
    systems: Mapping[str, System], samples: Sequence[Sample], prepared: Mapping[str, Arrays]
) -> Side:
    conditions = [sample.conditions for sample in samples]
    shares = np.array([each.speech_s for each in conditions], float)
    shares /= shares.sum()
    novelty, traits = {}, {}
    for name, system in systems.items():
        if is_indexable(system):
            novelty[name] = float(shares @ [system.novelty(sample) for sample in samples])
            each = [system.traits(sample) for sample in samples]
            traits[name] = Traits(
                novelty=float(shares @ [own.novelty for own in each]),
                alterations=shares @ [own.alterations for own in each],
                ripple=shares @ [own.ripple for own in each],
            )
    return Side(pooled_conditions(conditions), len(samples), prepared, novelty, traits)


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
