"""The record that says how far a profile's likelihood ratios can be trusted."""

import math
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.features.conditions import Conditions
from voxweigh.stats.bounds import elub
from voxweigh.stats.crossvalidation import cllr_interval
from voxweigh.stats.metrics import LN10, Metrics, measure
from voxweigh.trials.circumstances import FAMILIARITIES

ALL_CONDITIONS = "all simulated conditions"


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


@dataclass(frozen=True)
class BoundedMetrics(Metrics):
    """Of LRs within their bounds. The 95% interval is None where the speakers are not known."""

    cllr_interval: tuple[float, float] | None


def measure_bounded(
    ln_lr: Floats, same: Mask, bounds: tuple[float, float], speakers: Integers | None
) -> BoundedMetrics:
    """Measure ln LRs once they are held to log10 `bounds`. `speakers` has shape (trials, 2)."""
    held = np.clip(ln_lr, bounds[0] * LN10, bounds[1] * LN10)
    interval = None if speakers is None else cllr_interval(held, speakers)
    return BoundedMetrics(**vars(measure(held, same)), cllr_interval=interval)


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


def supported_bounds(
    ln_lr: Floats, speakers: Integers, sessions: Integers, most_pairs: float = math.inf
) -> tuple[float, float]:
    """The log10 bounds that trials support once shared speakers and copies are discounted.

    The set counts as one trial per pair of speakers, and one per pair of a speaker's sessions.
    No more than `most_pairs` of speakers count, and no bound exceeds the number that do.
    """
    same: Mask = speakers[:, 0] == speakers[:, 1]
    speaker_pairs = int(min(distinct_pairs(speakers[~same]), most_pairs))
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


def trial_classes(questioned: str, known: str, familiarity: int) -> list[str]:
    """Return the classes that a trial belongs to, from the narrowest to the one of all trials.

    Args:
        questioned, known: Each side's `condition_class`.
        familiarity: A place in `FAMILIARITIES`.
    """
    without_lengths = [name.rpartition(", ")[0] for name in (questioned, known)]
    names = [_class_pair(questioned, known), _class_pair(*without_lengths), ALL_CONDITIONS]
    if not familiarity:
        return names
    kind = f"; speech that is {FAMILIARITIES[familiarity]}"
    return [name + kind for name in names] + [ALL_CONDITIONS]


def _class_pair(first: str, second: str) -> str:
    if first == second:
        return f"{first}, on both sides"
    return " against ".join(sorted((first, second)))
