"""Cohorts for the held-out trials: other people of the same domain, recorded in the same venue."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from training.copies import Recorded
from voxweigh.arrays import numbered
from voxweigh.stats.cohort_levels import stranger_level, upper_mean
from voxweigh.systems.cohort_normalised import cohort_streams

_SIZES = (9, 20)
_FEWEST = 3
_MISMATCHED_SHARE = 0.1  # an examiner's cohort is not always like the case
_TRIALS_AT_ONCE = 4000


def cohort_scores(
    recorded: Sequence[Recorded],
    vectors: np.ndarray,
    sides: np.ndarray,
    firsts: np.ndarray,
    pairs: np.ndarray,
) -> np.ndarray:
    """Return each trial's streams with a cohort, or NaN where its venues have too few people.

    Args:
        vectors: Each copy's vector.
        sides, firsts: Each probe's or model's vector, and the number of its first copy.
        pairs: Each trial's two places in those.
    """
    speakers = np.append(numbered([each.member.speaker for each in recorded]), -1)
    own, other = _cohorts(recorded, speakers)
    mismatched = np.random.default_rng(0).random(len(pairs)) < _MISMATCHED_SHARE
    members = np.where(mismatched[:, None, None], other[firsts[pairs]], own[firsts[pairs]])
    used, places = np.unique(members, return_inverse=True)
    to_members, among = sides @ vectors[used].T, vectors[used] @ vectors[used].T
    found = []
    for rows in np.array_split(np.arange(len(pairs)), len(pairs) // _TRIALS_AT_ONCE + 1):
        probe, model = pairs[rows].T
        who, at = speakers[members[rows]], places[rows]
        in_trial = speakers[firsts[pairs[rows]]]
        absent = (who == -1) | (who[..., None] == in_trial[:, None, None]).any(axis=-1)
        levels = [
            upper_mean(np.where(absent[:, side], np.nan, to_members[each[:, None], at[:, side]]))
            for each, side in ((probe, 1), (model, 0))
        ]
        skipped = (
            absent[:, 0, :, None] | absent[:, 1, None] | (who[:, 0, :, None] == who[:, 1, None])
        )
        level = stranger_level(np.where(skipped, np.nan, among[at[:, 0, :, None], at[:, 1, None]]))
        streams = cohort_streams(np.vecdot(sides[probe], sides[model]), *levels, level)
        enough = (~absent).sum(axis=-1).min(axis=-1) >= _FEWEST
        found.append(np.where(enough[:, None], np.column_stack([*streams.values()]), np.nan))
    return np.concatenate(found)


def _cohorts(recorded: Sequence[Recorded], speakers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each copy, the cohort of its own domain and that of its venue's other domain.

    Each is a row of copies' numbers, filled up with -1.
    """
    rng, groups = np.random.default_rng(1), defaultdict(list)
    for at, each in enumerate(recorded):
        groups[each.venue.seed, each.member.domain].append(at)
    own, other = np.full((2, len(recorded), _SIZES[1]), -1)
    for (venue, domain), rows in groups.items():
        one_each = list({speakers[at]: at for at in rng.permutation(rows)}.values())
        drawn = one_each[: rng.integers(*_SIZES)]
        own[rows, : len(drawn)] = drawn
        for (their_venue, their_domain), theirs in groups.items():
            if their_venue == venue and their_domain != domain:
                other[theirs, : len(drawn)] = drawn
    return own, other
