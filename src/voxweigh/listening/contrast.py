"""Listeners, their panel and machines, measured on the very same trials."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.stats.metrics import Hull
from voxweigh.stats.ratings.panels import Ratings, hull_of


@dataclass(frozen=True)
class Contrast:
    """How well one set of same-speaker and different-speaker trials was told apart.

    Attributes:
        methods: The ROC convex hull of single responses, and of each way to combine the panel's.
        machines: That of each machine.
        fusions: That of each machine fused with the panel's mean.
    """

    responses: int
    same_trials: int
    different_trials: int
    methods: Mapping[str, Hull]
    machines: Mapping[str, Hull]
    fusions: Mapping[str, Hull]

    def to_dict(self) -> dict[str, Any]:
        def rates(hulls: Mapping[str, Hull]) -> dict[str, Any]:
            return {name: {"eer": h.eer, "cllr_min": h.cllr_min} for name, h in hulls.items()}

        return {
            "responses": self.responses,
            "same_trials": self.same_trials,
            "different_trials": self.different_trials,
            "eer": {name: hull.eer for name, hull in self.methods.items()},
            "cllr_min": {name: hull.cllr_min for name, hull in self.methods.items()},
            "machines": rates(self.machines),
            "fusions": rates(self.fusions),
        }


def contrast(
    ratings: Ratings,
    panels: Mapping[str, Floats],
    machines: Mapping[str, Floats],
    fusions: Mapping[str, Floats],
) -> Contrast:
    """Measure the ratings, and the scores of panels, machines and fusions on their trials.

    Each mapping holds a score for every trial of `ratings`.
    """
    same = ratings.same

    def hulls(scores: Mapping[str, Floats]) -> dict[str, Hull]:
        return {name: hull_of(values, same) for name, values in scores.items()}

    return Contrast(
        responses=len(ratings.value),
        same_trials=int(same.sum()),
        different_trials=int((~same).sum()),
        methods={"individual": hull_of(ratings.value, same[ratings.trial])} | hulls(panels),
        machines=hulls(machines),
        fusions=hulls(fusions),
    )


def selected(
    listener: Integers, trial: Integers, value: Floats, same: Mask, rows: Mask
) -> tuple[Ratings, Integers, Integers]:
    """Return the responses in `rows`, numbered anew, and their listeners' and trials' old numbers.

    `same` has an entry for each trial, and the other arrays one for each response.
    """
    listeners, new_listener = compacted(listener[rows])
    trials, new_trial = compacted(trial[rows])
    return Ratings(new_listener, new_trial, value[rows], same[trials]), listeners, trials


def compacted(codes: Integers) -> tuple[Integers, Integers]:
    """Return the codes that occur, in rising order, and each code's place among those."""
    present = np.bincount(codes) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[codes]
