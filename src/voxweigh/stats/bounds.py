"""How large and how small an LR the validation can support (ELUB; Vergeer et al. 2016)."""

import numpy as np

from voxweigh.arrays import Floats, Mask
from voxweigh.stats.metrics import LN10, split_by_label

_STEP = 0.01
_FURTHEST = 9


def elub(
    ln_lr: Floats, same: Mask, *, independent: tuple[int, int] | None = None
) -> tuple[float, float]:
    """The log10 range within which acting on the LRs beats ignoring them, at every threshold.

    One misleading trial is added to each class. Trials that share speakers are not independent:
    `independent` says how many same- and different-speaker trials the set is really worth.
    """
    targets, others = split_by_label(ln_lr, same)
    worth_same, worth_different = independent or (len(targets), len(others))
    ends = np.array([min(targets[0], others[0]), max(targets[-1], others[-1])]) / LN10
    lowest, highest = (np.clip(ends, -_FURTHEST, _FURTHEST) // _STEP).astype(int)
    steps = np.arange(min(0, lowest), max(0, highest + 1) + 1)
    threshold = steps * _STEP * LN10
    missed = np.searchsorted(targets, threshold, "right") / len(targets)
    accepted = 1 - np.searchsorted(others, threshold, "right") / len(others)
    miss = (missed * worth_same + 1) / (worth_same + 1)
    false_alarm = (accepted * worth_different + 1) / (worth_different + 1)
    harmful = steps[miss + np.exp(threshold) * false_alarm > np.minimum(1, np.exp(threshold))]
    lower = np.max(harmful[harmful <= 0] + 1, initial=steps[0])
    upper = np.min(harmful[harmful >= 0] - 1, initial=steps[-1])
    return round(min(0, int(lower)) * _STEP, 2), round(max(0, int(upper)) * _STEP, 2)
