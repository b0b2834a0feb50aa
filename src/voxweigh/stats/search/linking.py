"""Grouping voices into people from the likelihood ratios of some of their pairs."""

from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, rows_by

_PARTNERS = 12  # with whom each member of a large candidate group is weighed


class Fate(IntEnum):
    """What became of a pair."""

    WEAK = 0
    HOLDS = 1  # it joined two groups
    WITHIN = 2  # its voices were in one group already
    ONE_RECORDING = 3  # it would have joined two voices of one recording
    OUTVOTED = 4  # the other pairs across its two groups speak against it


@dataclass(frozen=True)
class Linkage:
    """A number for each voice that its group shares, and a `Fate` for each pair."""

    groups: Integers
    fates: Integers


def link_voices(
    recordings: Integers, pairs: Integers, log10_lr: Floats, strong: Mask, least_mean: float
) -> Linkage:
    """Join groups along the `strong` pairs, from the highest LR down.

    Two groups stay apart if they have a recording in common, or if the mean log10 LR of all the
    pairs across them is under `least_mean`. So one doubtful voice cannot chain two people together.

    Args:
        recordings: For each voice, the number of its recording.
        pairs: Distinct pairs of voices, shape (pairs, 2).
    """
    groups, fates = np.arange(len(recordings)), np.full(len(pairs), Fate.WEAK)
    members = {voice: [voice] for voice in range(len(recordings))}
    heard_in = {voice: {recording} for voice, recording in enumerate(recordings.tolist())}
    # For two groups, the sum of the log10 LRs across them and their number.
    across: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)
    for (first, second), value in zip(pairs.tolist(), log10_lr.tolist(), strict=True):
        across[first][second] = across[second][first] = (value, 1)
    rows = np.flatnonzero(strong)
    for row in rows[np.argsort(-log10_lr[rows], kind="stable")].tolist():
        gone, kept = sorted(groups[pairs[row]].tolist(), key=lambda group: len(members[group]))
        if gone == kept:
            fates[row] = Fate.WITHIN
        elif not heard_in[gone].isdisjoint(heard_in[kept]):
            fates[row] = Fate.ONE_RECORDING
        elif across[gone][kept][0] < least_mean * across[gone][kept][1]:
            fates[row] = Fate.OUTVOTED
        else:
            fates[row] = Fate.HOLDS
            groups[members[gone]] = kept
            members[kept] += members.pop(gone)
            heard_in[kept] |= heard_in.pop(gone)
            _merge_sums(across, gone, kept)
    return Linkage(groups, fates)


def pairs_within(groups: Integers) -> Integers:
    """Return the pairs within each group: all in a small one, and a seeded few for each member.

    Nearest neighbours flatter a group, so these are weighed as well before it is believed.
    """
    rng, found = np.random.default_rng(0), [np.empty((0, 2), int)]
    for members in rows_by(groups):
        if len(members) > 2:
            order = rng.permutation(members)
            shifts = range(1, min(_PARTNERS, len(members)) // 2 + 1)
            found += [np.column_stack([order, np.roll(order, shift)]) for shift in shifts]
    return np.concatenate(found)


def _merge_sums(across: dict[int, dict[int, tuple[float, int]]], gone: int, kept: int) -> None:
    for other, (total, count) in across.pop(gone).items():
        del across[other][gone]
        if other != kept:
            before = across[kept].get(other, (0.0, 0))
            across[kept][other] = across[other][kept] = (before[0] + total, before[1] + count)
