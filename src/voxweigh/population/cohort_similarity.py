"""How alike a population's voices are, which tells who is in it twice and who resembles it."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Integers, numbered, unit_length
from voxweigh.stats.adaptation import Vectors
from voxweigh.stats.normalisation import group_means

_SAME_PERSON_DEVIATIONS = 4.7
_ROWS_AT_ONCE = 1000
_LISTED = 5


def centred(side: Vectors) -> Vectors:
    """Rows whose products are cosines about the side's mean."""
    return Vectors(unit_length(side.rows - side.rows.mean(axis=0)), side.speakers)


def same_person_cosine(
    known: Vectors, sessions: Integers, sexes: NDArray[np.str_], within_session: bool
) -> float:
    """A cosine that strangers all but never reach, and that most returning speakers do.

    `known` is `centred`. Of a large population, some speakers drawn with a fixed seed suffice.
    """
    turns = np.random.default_rng(0).permutation(len(sexes))[known.speakers]
    rows = np.argsort(turns, kind="stable")[:_ROWS_AT_ONCE]
    speakers, sessions = known.speakers[rows], sessions[rows]
    cosines, same = known.rows[rows] @ known.rows[rows].T, speakers[:, None] == speakers
    strangers = cosines[~same & (sexes[speakers][:, None] == sexes[speakers])]
    # Each further member is another chance for a stranger, which a Gaussian tail offsets so.
    deviations = math.sqrt(_SAME_PERSON_DEVIATIONS**2 + 2 * math.log(len(turns) / len(rows)))
    beyond_strangers = float(strangers.mean() + deviations * strangers.std())
    returns = cosines[same & (sessions[:, None] != sessions)]
    if within_session or not len(returns):
        return beyond_strangers
    return max(beyond_strangers, float(np.quantile(returns, 0.1)))


def possible_duplicates(known: Vectors, threshold: float, names: Sequence[str]) -> list[str]:
    """A note on speakers who may be one person, if any. `known` is `centred`, and by speaker."""
    alike = []
    for start in range(0, len(known.rows), _ROWS_AT_ONCE):
        rows, speakers = known.rows[start:], known.speakers[start:]
        cosines = rows[:_ROWS_AT_ONCE] @ rows.T
        cosines[speakers[:_ROWS_AT_ONCE, None] >= speakers] = -1
        nearest = cosines.argmax(axis=1)
        alike += [
            (-cosines[row, other], names[speakers[row]], names[speakers[other]])
            for row, other in enumerate(nearest)
            if cosines[row, other] > threshold
        ]
    # Among millions of pairs some pass by chance, so the most alike come first.
    found = list(dict.fromkeys(f"{first} and {second}" for _, first, second in sorted(alike)))
    if not found:
        return []
    listed = "; ".join(found[:_LISTED])
    if len(found) > _LISTED:
        listed += " and others"
    return [
        f"The population's speakers {listed} may be one person. They count as different, which "
        "can only weaken support for one speaker."
    ]


def similarity_to_others(side: Vectors) -> tuple[float, float]:
    """The mean and deviation of a row's mean product with the other speakers' rows."""
    own = numbered(side.speakers)
    counts = np.bincount(own)[own]
    with_own = np.vecdot(side.rows, group_means(side.rows, own)[own]) * counts
    closeness = (side.rows @ side.rows.sum(axis=0) - with_own) / (len(own) - counts)
    return float(closeness.mean()), float(closeness.std())
