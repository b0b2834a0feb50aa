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
    """Parameters named ``background...`` are those on which `extract` depends; `fit` keeps them.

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
        """The parameters that `enrol` and `raw_scores` need. Cross-validation calls it often."""

    @abstractmethod
    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        """Small arrays, which always have the same names and differ only in their first axis."""

    @abstractmethod
    def raw_scores(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        """Always the same streams, with NaN where it abstains."""

    @abstractmethod
    def abstention(self, probe: Arrays, model: Arrays) -> str: ...

    def warm_up(self, *, exact: bool, bulk: bool) -> None:  # noqa: B027
        """Most need only their parameters."""

    def setting(self, name: str) -> str:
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
        if any(member.role for member in population) or type(self).probe is not CohortSystem.probe:
            models = [system.enrol([each]) for each in self._cohort_of(population, "known")]
            cohorts |= nested("cohort/models", _packed(models))
        return type(self)(system.parameters | cohorts)

    def score(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        raw = self.raw_scores(probes, models)
        if not self.cohort_size:
            return raw
        by_probe = self.raw_scores(probes, self._cohorts[1])
        by_model = self.raw_scores(self._cohorts[0], models)
        return {
            name: scores
            if name in self.unnormalised
            else s_norm(scores, _statistics(by_probe[name]), _statistics(by_model[name].T))
            for name, scores in raw.items()
        }

    @cached_property
    def _cohorts(self) -> tuple[list[Arrays], list[Arrays]]:
        probes, models = (under(f"cohort/{side}", self.parameters) for side in ("probes", "models"))
        return _unpacked(probes), _unpacked(models or probes)

    def _cohort_of(self, population: Sequence[Member], role: str) -> list[Sample]:
        """As many different speakers as there can be."""
        keys = [(member.speaker, member.role in ("", role)) for member in population]
        return [population[row].sample for row in dealt(keys) if keys[row][1]][: self.cohort_size]


def _statistics(cohort_scores: Floats) -> Floats:
    """Of each row's nearest half; NaN where too few of the cohort could be scored."""
    counts = np.isfinite(cohort_scores).sum(axis=1)
    filled = np.nan_to_num(cohort_scores, nan=-np.inf)
    statistics = np.full((len(counts), 2), np.nan)
    for count in np.unique(counts[counts >= _FEWEST_IN_A_COHORT]).tolist():
        top = max(_FEWEST_IN_A_COHORT, count // 2)
        statistics[counts == count] = cohort_statistics(filled[counts == count], top)
    return statistics


def _packed(prepared: Sequence[Arrays]) -> Arrays:
    packed: Arrays = {}
    for name in prepared[0]:
        packed[f"values/{name}"] = np.concatenate([each[name] for each in prepared])
        packed[f"ends/{name}"] = np.cumsum([len(each[name]) for each in prepared])
    return packed


def _unpacked(packed: Arrays) -> list[Arrays]:
    ends = under("ends", packed)
    columns = [np.split(packed[f"values/{name}"], ends[name][:-1]) for name in ends]
    return [dict(zip(ends, row, strict=True)) for row in zip(*columns, strict=True)]
