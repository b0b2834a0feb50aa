"""The record that says how far a profile's likelihood ratios can be trusted."""

import math
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.features.conditions import Conditions
from voxweigh.stats.bounds import elub
from voxweigh.stats.crossvalidation import cllr_interval
from voxweigh.stats.metrics import measure


@dataclass(frozen=True)
class Validation:
    """Cross-validated performance on trials in like conditions. Rates are fractions.

    Attributes:
        conditions: The conditions of those trials, in words.
        cllr_interval: 95%, from a bootstrap over speakers.
        misleading_same: Same-speaker trials with an LR below 1.
        misleading_different: Different-speaker trials with an LR above 1.
        speakers: How many speakers gave the same-speaker trials.
        people: How many speakers are in any trial; 0 where an older profile does not say.
        speaker_pairs: How many pairs of people the different-speaker trials hold, or 0 likewise.
    """

    conditions: str
    cllr: float
    cllr_interval: tuple[float, float]
    cllr_min: float
    eer: float
    misleading_same: float
    misleading_different: float
    same_trials: int
    different_trials: int
    speakers: int
    people: int = 0
    speaker_pairs: int = 0


def validate_trials(conditions: str, ln_lr: Floats, speakers: Integers) -> Validation:
    """From each trial's ln LR and the numbers of its two speakers, shape (trials, 2)."""
    same = speakers[:, 0] == speakers[:, 1]
    found = measure(ln_lr, same)
    shared = {
        name: getattr(found, name) for name in Validation.__annotations__ if hasattr(found, name)
    }
    return Validation(
        conditions=conditions,
        cllr_interval=cllr_interval(ln_lr, speakers),
        speakers=len(np.unique(speakers[same])),
        people=len(np.unique(speakers)),
        speaker_pairs=distinct_pairs(speakers[~same]),
        **shared,
    )


def supported_bounds(ln_lr: Floats, speakers: Integers, sessions: Integers) -> tuple[float, float]:
    """The log10 bounds that trials support once shared speakers and copies are discounted.

    The set counts as one trial per pair of speakers, and one per pair of a speaker's sessions.
    """
    same: Mask = speakers[:, 0] == speakers[:, 1]
    speaker_pairs = distinct_pairs(speakers[~same])
    worth = min(distinct_pairs(sessions[same]), speaker_pairs), speaker_pairs
    lower, upper = elub(ln_lr, same, independent=worth)
    widest = math.log10(speaker_pairs)
    return max(lower, -widest), min(upper, widest)


def distinct_pairs(pairs: Integers) -> int:
    """How many unordered pairs occur in the rows."""
    return len(np.unique(pairs.min(axis=1) * (pairs.max() + 1) + pairs.max(axis=1)))


def condition_class(conditions: Conditions) -> str:
    """The broad class of conditions under which the built-in profiles record their validation."""
    band = "telephone band" if conditions.narrowband else "wide band"
    length = ("under 4 s", "4 to 12 s", "over 12 s")[np.digitize(conditions.speech_s, (4, 12))]
    return f"{band}, {'clear' if conditions.clear else 'noisy or reverberant'}, {length}"


def class_pair(first: str, second: str, *, lengths: bool = True) -> str:
    if not lengths:
        first, second = (name.rpartition(", ")[0] for name in (first, second))
    return (
        f"{first}, on both sides" if first == second else " against ".join(sorted((first, second)))
    )


def trial_classes(questioned: Conditions, known: Conditions) -> list[str]:
    """The classes that a trial belongs to, the narrower first."""
    sides = condition_class(questioned), condition_class(known)
    return [class_pair(*sides), class_pair(*sides, lengths=False)]
