"""A vector system, adapted to an examiner's population under a case's conditions."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from voxweigh.arrays import Arrays, Floats
from voxweigh.features.item import Item
from voxweigh.stats.adaptation import Adaptation
from voxweigh.stats.normalisation import Whitening, s_norm
from voxweigh.storage import nested, under
from voxweigh.systems.protocol import Indexable, Member, Sample, Scores


class AdaptedSystem:
    """Its parameters are the base system's, and its own under ``adapted/``."""

    def __init__(self, base: Indexable, own: Arrays) -> None:
        self.base, self.name, self.description = base, base.name, base.description
        self.parameters = base.parameters | nested("adapted", own)
        self._usual_novelty = own["usual_novelty"]
        self._adaptation = Adaptation(
            own["centres"],
            Whitening(own["axes"], own["removed"]),
            (own["questioned_cohort"], own["known_cohort"]),
        )

    @classmethod
    def of(cls, base: Indexable, adaptation: Adaptation, novelties: Floats) -> "AdaptedSystem":
        """`novelties` are the population's own, against which a case's are then measured."""
        own = {
            "centres": adaptation.centres,
            **vars(adaptation.whitening),
            "questioned_cohort": adaptation.cohorts[0],
            "known_cohort": adaptation.cohorts[1],
            "usual_novelty": np.array([novelties.mean(), max(1, novelties.std())]),
        }
        return cls(base, own)

    def warm_up(self, *, exact: bool, bulk: bool) -> None:
        self.base.warm_up(exact=exact, bulk=bulk)

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        return self.base.extract(item, exact=exact)

    def fit(self, population: Sequence[Member]) -> Self:
        return type(self)(self.base.fit(population), under("adapted", self.parameters))

    def probe(self, sample: Sample) -> Arrays:
        return self._prepared(self.base.probe(sample), 0)

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        return self._prepared(self.base.enrol(samples), 1)

    def score(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        (first, first_cohort), (second, second_cohort) = (
            [np.stack([each[part] for each in side]) for part in ("adapted", "cohort")]
            for side in (probes, models)
        )
        return {self.name: s_norm(first @ second.T, first_cohort, second_cohort)}

    def abstention(self, probe: Arrays, model: Arrays) -> str:
        return self.base.abstention(probe, model)

    def configured(self, settings: Mapping[str, str]) -> Self:
        return self

    def novelty(self, sample: Sample) -> float:
        mean, deviation = self._usual_novelty
        return float((self.base.novelty(sample) - mean) / deviation)

    def apparent_sex(self, sample: Sample) -> float:
        return self.base.apparent_sex(sample)

    def _prepared(self, base: Arrays, side: int) -> Arrays:
        adapted, cohort = self._adaptation.prepare(base["vector"], side)
        return {"vector": base["vector"], "adapted": adapted, "cohort": cohort}
