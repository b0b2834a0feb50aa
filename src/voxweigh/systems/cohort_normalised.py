"""A vector system that also says how high strangers score, from an unlabelled cohort."""

from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Arrays, Floats
from voxweigh.stats.cohort_levels import same_voice_cosine, stranger_level, upper_mean
from voxweigh.systems.protocol import Indexable, Sample, Scores
from voxweigh.systems.wrapped import WrappedSystem

# The parameter that holds the usual deviation of strangers' cosines, and their highest level.
COHORT_LIMITS = "cohort_limits"


class CohortNormalisedSystem(WrappedSystem):
    """Scores three streams, which `cohort_streams` describes.

    Args:
        base: The built-in system.
        questioned, known: One vector for each of the cohort's voices, in that side's conditions.
    """

    def __init__(self, base: Indexable, questioned: Floats, known: Floats) -> None:
        super().__init__(base)
        self._members = questioned, known
        spread = float(base.parameters[COHORT_LIMITS][0])
        self._same_voice = [same_voice_cosine(side, spread) for side in self._members]
        cosines = questioned @ known.T
        np.fill_diagonal(cosines, np.nan)
        self.stranger_level = float(stranger_level(cosines))

    def probe(self, sample: Sample) -> Arrays:
        return self._prepared(self.base.probe(sample), 0)

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        return self._prepared(self.base.enrol(samples), 1)

    def score(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        first, second = (np.stack([each["vector"] for each in side]) for side in (probes, models))
        levels = [np.concatenate([each["level"] for each in side]) for side in (probes, models)]
        return cohort_streams(first @ second.T, levels[0][:, None], levels[1], self.stranger_level)

    def _prepared(self, base: Arrays, side: int) -> Arrays:
        """Add a recording's level against the other side's cohort, less those who may be it."""
        vector = base["vector"]
        itself = self._members[side] @ vector > self._same_voice[side]
        if 2 * itself.sum() > len(itself):  # no one is most of a cohort, but one may be typical
            itself[:] = False
        cosines = np.where(itself, np.nan, self._members[1 - side] @ vector)
        return base | {"level": upper_mean(cosines[None]), "members": np.flatnonzero(itself)}


def cohort_streams(
    cosines: Floats, probe_levels: Floats, model_levels: Floats, level: Floats | float
) -> Scores:
    """Return the cosine, the two sides' mean level against the cohort, and the cohort's own."""
    return {
        "cosine": cosines,
        "sides_level": (probe_levels + model_levels) / 2,
        "cohort_level": np.broadcast_to(level, cosines.shape),
    }
