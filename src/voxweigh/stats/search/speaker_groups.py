"""Sorting a track, a unit vector for each moment of speech, into speakers.

Neighbouring moments share audio and words, so they are alike whoever speaks. Every likeness here
is therefore measured between moments that lie apart: a group cannot vouch for itself.
"""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, unit_length
from voxweigh.stats.clustering import average_linkage, best_path, group_sums, renumbered

CHUNK = 5  # moments that are first taken together
MOST_GROUPS = 60

_NEAR = 5  # moments either way
_ROUNDS = 3
_PRIOR_PAIRS, _PRIOR_MOMENTS = 100, 3
_LEAST_COHERENCE = 0.05


@dataclass(frozen=True)
class Grouping:
    """The settings for one kind of track.

    Attributes:
        seed: The mean cosine down to which chunks form the first, too many, groups.
        coherence: The usual cosine between one speaker's moments.
        merge: The correlation, corrected for each group's incoherence, that makes two groups one.
        leniency: Lowers `merge` for a small group, by this over the root of its size.
        newcomer: The cosine that a moment needs to another group to leave a group of one turn.
        switch: The cost of a change of speaker in running speech, and in a long pause.
    """

    seed: float
    coherence: float
    merge: float
    leniency: float
    newcomer: float
    switch: tuple[float, float]

    def __call__(self, track: Floats, pauses: Floats, speakers: int | None = None) -> Integers:
        """A speaker for each moment. `pauses` is from 0 to 1 for the pause before each."""
        costs = self.costs(pauses)
        fewest, chunks = speakers or 1, np.arange(len(track)) // CHUNK
        seeds = average_linkage(
            unit_length(group_sums(track, chunks)),
            self.seed,
            fewest=2 * fewest - 1,
            most=MOST_GROUPS,
        )
        groups = _reassigned(seeds[chunks], _cosines(track, seeds[chunks]), costs, fewest)
        for rounds_left in reversed(range(_ROUNDS)):
            groups = self._merged(track, groups, fewest, None if rounds_left else speakers)
            if groups.max():
                groups = _reassigned(groups, self.scores(track, groups), costs, fewest)
        return renumbered(groups)

    def costs(self, pauses: Floats) -> Floats:
        return self.switch[0] + (self.switch[1] - self.switch[0]) * pauses

    def _merged(self, track: Floats, groups: Integers, fewest: int, most: int | None) -> Integers:
        sums, pairs = (group_sums(each, groups) for each in far_sums(track, groups))
        while len(sums) > fewest:
            own, sizes = self._coherences(sums.diagonal(), pairs.diagonal()), np.bincount(groups)
            likeness = sums / np.maximum(pairs, 1) / np.sqrt(np.outer(own, own))
            likeness += self.leniency / np.sqrt(np.minimum.outer(sizes, sizes))
            np.fill_diagonal(likeness, -np.inf)
            if likeness.max() < self.merge and len(sums) <= (most or MOST_GROUPS):
                break
            kept, gone = divmod(int(likeness.argmax()), len(sums))
            into = renumbered(np.where(np.arange(len(sums)) == gone, kept, np.arange(len(sums))))
            sums, pairs = (group_sums(group_sums(each, into).T, into) for each in (sums, pairs))
            groups = into[groups]
        return groups

    def scores(self, track: Floats, groups: Integers) -> Floats:
        """Return how like each group each moment is, shape (moments, groups)."""
        sums, counts = far_sums(track, groups)
        own = self._coherences(*(group_sums(each, groups).diagonal() for each in (sums, counts)))
        prior = _PRIOR_MOMENTS * self.newcomer * (counts < np.bincount(groups))
        scores: Floats = (sums + prior) / (counts + _PRIOR_MOMENTS) / np.sqrt(own)
        return scores

    def _coherences(self, sums: Floats, pairs: Floats) -> Floats:
        """Each group's mean cosine, shrunk toward the recording's, and that toward the usual."""
        shared = (sums.sum() + _PRIOR_PAIRS * self.coherence) / (pairs.sum() + _PRIOR_PAIRS)
        own: Floats = (sums + _PRIOR_PAIRS * shared) / (pairs + _PRIOR_PAIRS)
        return np.maximum(own, _LEAST_COHERENCE)


def _cosines(track: Floats, groups: Integers) -> Floats:
    return track @ unit_length(group_sums(track, groups)).T


def _reassigned(groups: Integers, scores: Floats, costs: Floats, fewest: int) -> Integers:
    """The best path; or `groups` itself where that would leave fewer than `fewest`."""
    path = renumbered(best_path(scores, costs))
    return path if path.max() + 1 >= fewest else groups


def far_sums(track: Floats, groups: Integers) -> tuple[Floats, Floats]:
    """For each moment and group: the sum of its cosines to members not near it, and how many."""
    sums = track @ group_sums(track, groups).T
    counts = np.tile(np.bincount(groups).astype(np.float32), (len(track), 1))
    rows = np.arange(len(track))
    for shift in range(min(_NEAR + 1, len(track))):
        early, late = slice(len(track) - shift), slice(shift, None)
        cosines = np.vecdot(track[early], track[late])
        for here, there in ((early, late), (late, early))[: 1 + bool(shift)]:
            sums[rows[here], groups[there]] -= cosines
            counts[rows[here], groups[there]] -= 1
    return sums, counts
