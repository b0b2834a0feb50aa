"""The voices of a pile of recordings: which are people, and the LRs of their likeliest pairs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, unit_length
from voxweigh.findings import refusal
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import Basis, weigh
from voxweigh.stats.search.index import neighbours
from voxweigh.trials.exhibit import Exhibit, check_pair
from voxweigh.trials.parties import Party

FEWEST_FOR_A_COHORT = 10

_NEIGHBOURS, _CHECKED_FOR_COPIES = 8, 3
_COPY_SHARE = 0.8  # of the longer voice's speech, that the shorter has in a copy of a recording


@dataclass(frozen=True)
class WeighedPairs:
    """Pairs of voices (pairs, 2), with their log10 LRs as in `Weighed` and their upper bounds."""

    pairs: Integers
    log10_lr: Floats
    unbounded: Floats
    upper: Floats

    def __add__(self, other: "WeighedPairs") -> "WeighedPairs":
        both = zip(vars(self).values(), vars(other).values(), strict=True)
        return WeighedPairs(*(np.concatenate(each) for each in both))


def nearest_voices(profile: Profile, exhibits: Sequence[Exhibit]) -> Integers:
    """Return the places of each voice's nearest others, nearest first: (voices, neighbours)."""
    if len(exhibits) < 2:
        return np.empty((len(exhibits), 0), int)
    vectors = np.array([profile.primary.probe(each.voice.sample)["vector"] for each in exhibits])
    if len(vectors) >= FEWEST_FOR_A_COHORT:  # what the whole pile shares is its line, not a person
        vectors = unit_length(vectors - vectors.mean(axis=0))
    return neighbours(vectors, min(_NEIGHBOURS, len(vectors) - 1))


def neighbour_pairs(nearest: Integers) -> Integers:
    """Return each voice with each of its neighbours, as distinct pairs with the lower first."""
    own = np.repeat(np.arange(len(nearest)), nearest.shape[1])
    return np.unique(np.sort(np.column_stack([own, nearest.ravel()]), axis=1), axis=0)


def shared_audio(
    parties: Sequence[Party], recordings: Integers, nearest: Integers
) -> dict[int, str]:
    """Return why each voice that shares audio with another recording is no evidence of a person.

    Where two recordings are copies throughout, the first stands for both. Otherwise what they
    share was played into both, as an announcement is.
    """
    by_recordings = defaultdict(list)
    for first, second in neighbour_pairs(nearest[:, :_CHECKED_FOR_COPIES]).tolist():
        apart = recordings[first] != recordings[second]
        if apart and refusal(check_pair(parties[first].exhibit, parties[second].exhibit)):
            by_recordings[recordings[first], recordings[second]].append((first, second))
    counts, copies, played = np.bincount(recordings), dict[int, str](), []
    for (earlier, later), pairs in by_recordings.items():
        throughout = len(pairs) >= max(counts[earlier], counts[later])
        if throughout and all(_equally_long(parties[a], parties[b]) for a, b in pairs):
            copies |= {b: f"It is a copy of {parties[a].label}." for a, b in pairs}
        else:
            played += pairs
    reasons = {
        voice: f"It shares audio with {parties[other].label}, as a recorded message would."
        for pair in played
        for voice, other in (pair, pair[::-1])
    }
    return reasons | copies


def weigh_pairs(
    basis: Basis, exhibits: Sequence[Exhibit], pairs: Integers
) -> tuple[WeighedPairs, dict[int, str]]:
    """Return the pairs that have an LR, and a reason for each voice of a pair that has none."""
    known = [[each] for each in exhibits]
    weighed = weigh(basis, exhibits, known, pairs, enrolled=True, keep_profiles=False)
    kept, reasons = np.ones(len(pairs), bool), dict[int, str]()
    for row, findings in enumerate(weighed.findings):
        if reason := refusal(findings):
            kept[row] = False
            reasons |= dict.fromkeys(pairs[row].tolist(), reason)
    found = WeighedPairs(
        pairs[kept], weighed.log10_lr[kept], weighed.unbounded[kept], weighed.bounds[kept, 1]
    )
    return found, reasons


def _equally_long(first: Party, second: Party) -> bool:
    shorter, longer = sorted([first.exhibit.speech_s, second.exhibit.speech_s])
    return shorter >= _COPY_SHARE * longer
