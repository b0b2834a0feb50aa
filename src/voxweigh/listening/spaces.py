"""Voices as points in three dimensions, as listeners hear them and as machines score them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.stats.scaling import Agreement, agreement, complete_subset, scale

FEWEST_SPEAKERS = 6

_MOST_SPEAKERS, _MOST_CANDIDATES, _MOST_SPACES = 200, 400, 4


@dataclass(frozen=True)
class Space:
    """Speakers of whom every pair was heard. `machines` holds each one's stress and agreement."""

    speakers: list[str]
    points: Floats
    stress: float
    machines: Mapping[str, tuple[float, Agreement]]

    def to_dict(self) -> dict[str, Any]:
        machines = {
            name: {
                "points": fit.second.tolist(),
                "stress": stress,
                "correlations": fit.correlations,
                "p_values": fit.p_values,
            }
            for name, (stress, fit) in self.machines.items()
        }
        return vars(self) | {"points": self.points.tolist(), "machines": machines}


def voice_spaces(
    names: Sequence[str], pairs: Integers, heard: Floats, machines: Mapping[str, Floats]
) -> list[Space]:
    """From each different-speaker trial's two speakers, shape (trials, 2), and its scores."""
    distinct = np.unique(np.sort(pairs, axis=1) @ [len(names), 1])
    partners = np.bincount(np.ravel(np.divmod(distinct, len(names))), minlength=len(names))
    candidates = np.sort(np.argsort(-partners, kind="stable")[:_MOST_CANDIDATES])
    used = np.isin(pairs, candidates).all(axis=1) & (pairs[:, 0] != pairs[:, 1])
    size = len(candidates)
    cells = np.searchsorted(candidates, pairs[used]) @ [size, 1]

    def summed(values: Floats) -> Floats:
        sums = np.bincount(cells, values[used], size * size).reshape(size, size)
        return np.asarray(sums + sums.T, float)

    counts = summed(np.ones(len(pairs)))

    def scaled(scores: Floats, members: Integers) -> tuple[Floats, float]:
        alike = (summed(scores) / np.maximum(counts, 1))[np.ix_(members, members)]
        return scale(scores.max() + 0.1 * (np.ptp(scores) or 1) - alike)

    spaces, linked = list[Space](), counts > 0
    while len(spaces) < _MOST_SPACES:
        members = complete_subset(linked)[:_MOST_SPEAKERS]
        if len(members) < FEWEST_SPEAKERS:
            break
        linked[members] = linked[:, members] = False
        points, stress = scaled(heard, members)
        others = {name: scaled(scores, members) for name, scores in machines.items()}
        fits = {name: (own, agreement(points, at)) for name, (at, own) in others.items()}
        spaces.append(Space([names[each] for each in candidates[members]], points, stress, fits))
    return spaces
