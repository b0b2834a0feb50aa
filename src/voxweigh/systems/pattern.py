"""The `pattern` system: Stassen's spectral voice patterns, with the session's colouring removed.

The paper's bounds are the extremes of 1 s epochs. These are percentiles of shorter ones, which do
not widen with the length of a recording. `benchmarks/stassen.py` sets the two side by side.
"""

from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Arrays, Floats
from voxweigh.features.item import Item
from voxweigh.features.phonetic.quartertones import LEAST_PATTERN_S, QUARTERTONES, spectral_pattern
from voxweigh.stats.models.patterns import similarity
from voxweigh.stats.normalisation import Whitening, ridge, within_groups
from voxweigh.systems.back_ends.cohort import CohortSystem
from voxweigh.systems.back_ends.covariates import channel_terms, numbered_speakers
from voxweigh.systems.protocol import Member, Sample, Scores

_NUISANCE_RANK = 15
_NARROWEST_DB = 1.0


class PatternSystem(CohortSystem):
    """Compares the lower and upper bound of the intensity in each quartertone band."""

    name = "pattern"
    description = "Spectral voice patterns in quartertones (Stassen)"

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        return {"bounds": spectral_pattern(item).astype(np.float16)}

    def learn(self, population: Sequence[Member]) -> Arrays:
        members = [member for member in population if self._has_pattern(member.sample)]
        if not members:
            return {"weights": np.ones(QUARTERTONES, np.float32)}
        bounds, terms = self._stacked([member.sample for member in members])
        carried = np.isfinite(bounds)
        mean = np.nansum(bounds, axis=0) / np.maximum(carried.sum(axis=0, dtype=np.float32), 1)
        centres = ridge(terms, np.nan_to_num(bounds - mean))
        deviations = np.nan_to_num(bounds - mean - terms @ centres)
        speakers, repeated = numbered_speakers(members)
        nuisance = (within_groups(deviations, speakers) * carried)[repeated]
        whitening = Whitening.identity(len(mean))
        if nuisance.any():
            whitening = Whitening.fit(nuisance, min(_NUISANCE_RANK, 1 + len(nuisance) // 4), 0.01)

        def squares(rows: Floats) -> Floats:
            by_bound = whitening(rows) ** 2 * carried[repeated]
            sums: Floats = 1 + by_bound.reshape(-1, QUARTERTONES).sum(axis=0)
            return sums

        # A band weighs by the spread between speakers in it, over the spread within one.
        weights = np.sqrt(np.maximum(squares(deviations[repeated]) / squares(nuisance) - 1, 0.02))
        return {"mean": mean, "centres": centres, "weights": weights, **vars(whitening)}

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        samples = [each for each in samples if self._has_pattern(each)]
        own = self.parameters
        if not samples or "mean" not in own:
            return {"bounds": np.full((2, QUARTERTONES), np.nan, np.float16)}
        bounds, terms = self._stacked(samples)
        carried = np.isfinite(bounds)
        deviations = np.where(carried, bounds - own["mean"] - terms @ own["centres"], 0)
        cleaned = own["mean"] + Whitening(own["axes"], own["removed"])(deviations)
        lengths = np.array([[sample.conditions.speech_s] for sample in samples])
        weights = carried * lengths / (lengths + 5)
        total = weights.sum(axis=0)
        total[total == 0] = np.nan  # a band that no recording carries
        pooled = ((weights * cleaned).sum(axis=0) / total).reshape(2, -1)
        pooled[1] = np.maximum(pooled[1], pooled[0] + _NARROWEST_DB)
        return {"bounds": pooled.astype(np.float16)}

    def raw_scores(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        first = np.array([probe["bounds"] for probe in probes], np.float32)
        second = np.array([model["bounds"] for model in models], np.float32)
        scores, _ = similarity(first, second, self.parameters["weights"])
        return {self.name: scores}

    def abstention(self, probe: Arrays, model: Arrays) -> str:
        needs = f"the {LEAST_PATTERN_S:g} s of speech that a spectral pattern needs"
        for side, prepared in (("questioned", probe), ("known", model)):
            if "mean" in self.parameters and np.isnan(prepared["bounds"]).all():
                return f"the {side} side has no recording with {needs}"
        return f"too few of the population's recordings have {needs}"

    def _has_pattern(self, sample: Sample) -> bool:
        return bool(np.isfinite(sample.features[self.name]["bounds"]).any())

    def _stacked(self, samples: Sequence[Sample]) -> tuple[Floats, Floats]:
        """Return a row of both bounds for each sample, and the terms of its channel."""
        bounds = [sample.features[self.name]["bounds"].ravel() for sample in samples]
        return np.array(bounds, np.float32), channel_terms(samples)
