"""The back end of every system that scores pairs in its own way, and has no single vector.

Its raw scores are normalised against a cohort of the population that it was fitted on.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, dealt
from voxweigh.features.item import Item
from voxweigh.stats.normalisation import cohort_statistics, s_norm
from voxweigh.storage import nested, under
from voxweigh.systems.protocol import Member, Sample, Scores

_FEWEST_IN_A_COHORT = 10


class CohortSystem(ABC):
    """A `System` whose raw scores get adaptive S-norm against a cohort.

    Parameters named `background...` are those on which `extract` depends, and `fit` keeps them.

    Attributes:
        defaults: The settings that an examiner can change, as text.
        cohort_size: 0 for no normalisation.
        unnormalised: Streams that are left as they are.
    """

    name: str
    description: str
    defaults: ClassVar[Mapping[str, str]] = {}
    cohort_size: ClassVar[int] = 120
    unnormalised: ClassVar[tuple[str, ...]] = ()

    def __init__(self, parameters: Arrays) -> None:
        self.parameters = parameters

    @abstractmethod
    def extract(self, item: Item, *, exact: bool) -> Arrays: ...

    @abstractmethod
    def learn(self, population: Sequence[Member]) -> Arrays:
        """Return the parameters for `enrol` and `raw_scores`. Cross-validation calls it often."""

    @abstractmethod
    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        """Return small arrays, which always have the same names and differ only in length."""

    @abstractmethod
    def raw_scores(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        """Return the same streams every time, unnormalised, with NaN where it abstains."""

    @abstractmethod
    def abstention(self, probe: Arrays, model: Arrays) -> str: ...

    def warm_up(self, *, exact: bool, bulk: bool) -> None:  # noqa: B027
        """Load nothing: most systems need only their parameters."""

    def setting(self, name: str) -> str:
        """Return the examiner's setting of this name, or else its default."""
        return str(self.parameters.get(f"background_settings/{name}", self.defaults[name]))

    def configured(self, settings: Mapping[str, str]) -> Self:
        own = {name: np.array(settings[name]) for name in self.defaults if name in settings}
        return type(self)(self.parameters | nested("background_settings", own))

    def probe(self, sample: Sample) -> Arrays:
        return self.enrol([sample])

    def fit(self, population: Sequence[Member]) -> Self:
        kept = {k: v for k, v in self.parameters.items() if k.startswith("background")}
        system = type(self)(kept | self.learn(population))
        if not self.cohort_size:
            return system
        probes = [system.probe(each) for each in self._cohort_of(population, "questioned")]
        cohorts = nested("cohort/probes", _packed(probes))
        has_two_sides = any(member.role for member in population)
        probes_differ_from_models = type(self).probe is not CohortSystem.probe
        if has_two_sides or probes_differ_from_models:
            models = [system.enrol([each]) for each in self._cohort_of(population, "known")]
            cohorts |= nested("cohort/models", _packed(models))
        return type(self)(system.parameters | cohorts)

    def score(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        raw = self.raw_scores(probes, models)
        if not self.cohort_size:
            return raw
        cohort_probes, cohort_models = self._cohorts
        by_probe = self.raw_scores(probes, cohort_models)
        by_model = self.raw_scores(cohort_probes, models)
        normalised = dict(raw)
        for name, scores in raw.items():
            if name not in self.unnormalised:
                normalised[name] = s_norm(
                    scores, _statistics(by_probe[name]), _statistics(by_model[name].T)
                )
        return normalised

    @cached_property
    def _cohorts(self) -> tuple[list[Arrays], list[Arrays]]:
        """The cohort as probes and as models. One set may serve as both."""
        probes = _unpacked(under("cohort/probes", self.parameters))
        models = under("cohort/models", self.parameters)
        return probes, _unpacked(models) if models else probes

    def _cohort_of(self, population: Sequence[Member], role: str) -> list[Sample]:
        """Return the cohort for one side, with as many different speakers as possible."""
        has_role = [member.role in ("", role) for member in population]
        speakers = [member.speaker for member in population]
        order = dealt(list(zip(speakers, has_role, strict=True)))
        return [population[row].sample for row in order if has_role[row]][: self.cohort_size]


def _statistics(cohort_scores: Floats) -> Floats:
    """Return the mean and deviation of each row's higher half; NaN where too few were scored."""
    counts = np.isfinite(cohort_scores).sum(axis=1)
    filled = np.nan_to_num(cohort_scores, nan=-np.inf)
    statistics = np.full((len(counts), 2), np.nan)
    for count in np.unique(counts[counts >= _FEWEST_IN_A_COHORT]).tolist():
        top = max(_FEWEST_IN_A_COHORT, count // 2)
        statistics[counts == count] = cohort_statistics(filled[counts == count], top)
    return statistics


def _packed(prepared: Sequence[Arrays]) -> Arrays:
    """Join several probes or models into one array for each name, to be stored."""
    packed: Arrays = {}
    for name in prepared[0]:
        packed[f"values/{name}"] = np.concatenate([each[name] for each in prepared])
        packed[f"ends/{name}"] = np.cumsum([len(each[name]) for each in prepared])
    return packed


def _unpacked(packed: Arrays) -> list[Arrays]:
    """Undo `_packed`."""
    ends = under("ends", packed)
    columns = [np.split(packed[f"values/{name}"], ends[name][:-1]) for name in ends]
    return [dict(zip(ends, row, strict=True)) for row in zip(*columns, strict=True)]
