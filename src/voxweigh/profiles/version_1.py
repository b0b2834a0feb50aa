"""The calibration of release 0.1.0's built-in profiles, which its galleries still hold.

It shifts each score by the recordings' novelty, and then shrinks the log LR and its bounds. It was
validated with that shrinkage, so it must be applied with it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Arrays, Floats
from voxweigh.stats.calibration import Evidence
from voxweigh.storage import under

_MOST_SHIFT = 0.6  # of the way from a typical stranger's score to the ceiling


@dataclass(frozen=True)
class Version1Calibration:
    """`arrays` are as a file of version 1 holds them: one calibration, or several and `weights`."""

    arrays: Arrays

    @property
    def coefficients(self) -> Floats:
        return self.arrays.get("weights", np.ones(1))

    def terms(self, evidence: Evidence) -> Floats:
        parts = self._parts(evidence)
        leader = parts[0]
        columns = [leader.ln_lr, *(part.ln_lr * part.shrinkage for part in parts[1:])]
        terms: Floats = np.column_stack(columns) * leader.shrinkage[:, None]
        return terms

    def ln_lr(self, evidence: Evidence) -> Floats:
        return self.terms(evidence) @ self.coefficients

    def shrinkage(self, evidence: Evidence) -> Floats:
        """Return the factor on each trial's bounds, which `ln_lr` already includes."""
        return self._parts(evidence)[0].shrinkage

    def _parts(self, evidence: Evidence) -> Sequence["_Part"]:
        novelty = np.hstack(
            [np.broadcast_to(own.novelty[:, None], own.scores.shape) for own in evidence.systems]
        )
        if "weights" not in self.arrays:
            return [_part(self.arrays, evidence.scores, novelty, evidence)]
        return [
            _part(under(str(place), self.arrays), own.scores, own.novelty[:, None], evidence)
            for place, own in enumerate(evidence.systems)
        ]


@dataclass(frozen=True)
class _Part:
    ln_lr: Floats
    shrinkage: Floats


def _part(arrays: Arrays, scores: Floats, novelty: Floats, evidence: Evidence) -> _Part:
    baseline, ceiling = arrays["baseline"], arrays["ceiling"]
    levelled = 3 * np.tanh(novelty / 3)
    drivers = np.stack([levelled, levelled * evidence.clearness[:, None]], axis=-1)
    reach = np.where(ceiling > baseline + 1e-9, ceiling - baseline, np.inf)
    shift = np.clip(np.vecdot(drivers, arrays["shift"]) / reach, 0, _MOST_SHIFT)
    shifted = ((scores - baseline) / reach - shift) / (1 - shift)
    inputs = np.hstack([evidence.terms, *(evidence.terms * each[:, None] for each in shifted.T)])
    shrinkage = 1 / (1 + (arrays["caution"] * novelty**2).mean(axis=1))
    return _Part(inputs @ arrays["coefficients"], shrinkage)
