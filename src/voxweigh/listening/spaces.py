"""Voices as points in three dimensions, as listeners hear them and as machines score them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.stats.ratings.scaling import Agreement, agreement, complete_subset, scale

FEWEST_SPEAKERS = 6

_MOST_SPEAKERS, _MOST_CANDIDATES, _MOST_SPACES = 200, 400, 4


@dataclass(frozen=True)
class Space:
    """Speakers of whom every pair was heard, placed by multidimensional scaling.

    Attributes:
        points: Where the listeners put each speaker, shape (speakers, 3).
        stress: Kruskal's stress-1 of those points: 0 is a perfect fit.
        machines: The stress of each machine's scaling, and its agreement with the listeners'.
    """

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
    """Scale each of the largest sets of speakers in which every pair was heard.

    Args:
        names: The speakers.
        pairs: The numbers of the two speakers of each different-speaker trial, shape (trials, 2).
        heard: The panel's mean rating of each trial.
        machines: Each machine's score for each trial.
    """
    # Only the speakers who were heard against the most others can lie in a complete set.
    distinct_pairs = np.unique(np.sort(pairs, axis=1) @ [len(names), 1])
    partners = np.bincount(np.ravel(np.divmod(distinct_pairs, len(names))), minlength=len(names))
    candidates = np.sort(np.argsort(-partners, kind="stable")[:_MOST_CANDIDATES])
    used = np.isin(pairs, candidates).all(axis=1) & (pairs[:, 0] != pairs[:, 1])
    size = len(candidates)
    cells = np.searchsorted(candidates, pairs[used]) @ [size, 1]

    def sums_by_pair(values: Floats) -> Floats:
        sums = np.bincount(cells, values[used], size * size).reshape(size, size)
        return np.asarray(sums + sums.T, float)

    counts = sums_by_pair(np.ones(len(pairs)))

    def scaled(scores: Floats, members: Integers) -> tuple[Floats, float]:
        similarities = (sums_by_pair(scores) / np.maximum(counts, 1))[np.ix_(members, members)]
        spread = np.ptp(scores) if np.ptp(scores) > 0 else 1
        return scale(scores.max() + 0.1 * spread - similarities)  # all distances are positive

    spaces, linked = list[Space](), counts > 0
    while len(spaces) < _MOST_SPACES:
        members = complete_subset(linked)[:_MOST_SPEAKERS]
        if len(members) < FEWEST_SPEAKERS:
            break
        linked[members] = linked[:, members] = False
        points, stress = scaled(heard, members)
        fits = {}
        for name, scores in machines.items():
            machine_points, machine_stress = scaled(scores, members)
            fits[name] = machine_stress, agreement(points, machine_points)
        spaces.append(Space([names[each] for each in candidates[members]], points, stress, fits))
    return spaces
