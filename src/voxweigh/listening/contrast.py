"""Listeners, their panel and machines, measured on the very same trials."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.stats.metrics import Hull
from voxweigh.stats.panels import Ratings, hull_of


@dataclass(frozen=True)
class Contrast:
    """Error curves by method, by machine, and by the machine that is fused with the panel."""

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
    """Each mapping holds a score for every trial of `ratings`."""
    same = ratings.same
    methods, *others = (
        {name: hull_of(scores, same) for name, scores in each.items()}
        for each in (panels, machines, fusions)
    )
    individual = {"individual": hull_of(ratings.value, same[ratings.trial])}
    counts = len(ratings.value), int(same.sum()), int((~same).sum())
    return Contrast(*counts, individual | methods, *others)


def selected(
    listener: Integers, trial: Integers, value: Floats, same: Mask, rows: Mask
) -> tuple[Ratings, Integers, Integers]:
    """These responses alone, numbered anew, and the old numbers of their listeners and trials."""
    (listeners, new_listener), (trials, new_trial) = (
        renumbered(codes[rows]) for codes in (listener, trial)
    )
    return Ratings(new_listener, new_trial, value[rows], same[trials]), listeners, trials


def renumbered(codes: Integers) -> tuple[Integers, Integers]:
    """The codes that occur, and each code's place among those."""
    present = np.bincount(codes) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[codes]
