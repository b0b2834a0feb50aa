"""A vector system, adapted to an examiner's population under a case's conditions."""

from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Arrays, Floats
from voxweigh.stats.adaptation import Adaptation
from voxweigh.stats.normalisation import Whitening, s_norm
from voxweigh.storage import nested
from voxweigh.systems.protocol import Indexable, Sample, Scores
from voxweigh.systems.wrapped import WrappedSystem


class AdaptedSystem(WrappedSystem):
    """Its parameters are the base system's, and its own under ``adapted/``."""

    def __init__(self, base: Indexable, own: Arrays) -> None:
        super().__init__(base)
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

    def probe(self, sample: Sample) -> Arrays:
        return self._prepared(self.base.probe(sample), 0)

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        return self._prepared(self.base.enrol(samples), 1)

    def score(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        (first, first_cohort), (second, second_cohort) = (
            [np.stack([each[part] for each in side]) for part in ("adapted", "adapted_cohort")]
            for side in (probes, models)
        )
        return {self.name: s_norm(first @ second.T, first_cohort, second_cohort)}

    def novelty(self, sample: Sample) -> float:
        mean, deviation = self._usual_novelty
        return float((self.base.novelty(sample) - mean) / deviation)

    def _prepared(self, base: Arrays, side: int) -> Arrays:
        """Add to what the base system prepared, so that it too can score the result."""
        adapted, cohort = self._adaptation.prepare(base["vector"], side)
        return base | {"adapted": adapted, "adapted_cohort": cohort}
