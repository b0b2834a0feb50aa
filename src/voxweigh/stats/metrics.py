"""How well likelihood ratios separate, and how well they are calibrated.

Cllr and its minimum follow Brümmer and du Preez (2006); the equal error rate is taken on the
convex hull of the ROC. Scores are natural-log likelihood ratios throughout.
"""

import math
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Mask
from voxweigh.errors import InputError

LN10 = math.log(10)


@dataclass(frozen=True)
class Metrics:
    """How well some trials were scored. Rates are fractions.

    Attributes:
        eer: The equal error rate, on the ROC's convex hull.
        cllr: The mean cost of the LRs in bits: 0 is perfect, and 1 is the cost of giving no answer.
        cllr_min: The Cllr that a perfect calibration would leave.
        min_dcf: The lowest detection cost at `prior`, over the cost of guessing.
        act_dcf: That cost at the threshold which the LRs themselves imply.
        misleading_same: Same-speaker trials with an LR below 1.
        misleading_different: Different-speaker trials with an LR above 1.
    """

    eer: float
    cllr: float
    cllr_min: float
    min_dcf: float
    act_dcf: float
    prior: float
    misleading_same: float
    misleading_different: float
    same_trials: int
    different_trials: int


@dataclass(frozen=True)
class Hull:
    """The ROC's convex hull: miss and false-alarm rates at its corners, by rising threshold."""

    miss: Floats
    false_alarm: Floats

    @property
    def eer(self) -> float:
        """The rate at which the hull has as many misses as false alarms."""
        return float(np.interp(0, self.miss - self.false_alarm, self.miss))

    @property
    def cllr_min(self) -> float:
        """The Cllr in bits after the best monotonic calibration."""
        shares = np.stack([np.diff(self.miss), -np.diff(self.false_alarm)])
        shares = shares[:, shares.all(axis=0)]
        return float(np.sum(shares * np.log2(shares.sum(axis=0) / shares)) / 2)


def split_by_label(scores: Floats, same: Mask) -> tuple[Floats, Floats]:
    """Return the sorted scores of the same-speaker and of the different-speaker trials."""
    scores, same = np.asarray(scores, float), np.asarray(same, bool)
    if scores.ndim != 1 or scores.shape != same.shape:
        raise InputError("Scores and labels must be two lists of one length.")
    sides = scores.compress(same), scores.compress(~same)
    if not all(map(len, sides)):
        raise InputError("Both same-speaker and different-speaker trials are needed.")
    for side in sides:
        side.sort()
        if not np.isfinite(side[[0, -1]]).all():
            raise InputError("Every score must be a finite number.")
    return sides


def convex_hull(same: Floats, different: Floats) -> Hull:
    """Return the hull of sorted scores, by pooling adjacent violators. Ties share a threshold."""
    from scipy.optimize import isotonic_regression

    # A corner can lie only just below a same-speaker score that follows a different-speaker one.
    rejected = np.searchsorted(different, same)
    missed = np.flatnonzero(np.diff(rejected, prepend=0))
    misses = np.concatenate([[0], missed, [len(same)]])
    rejections = np.concatenate([[0], rejected[missed], [len(different)]])
    sizes = np.diff(misses + rejections)
    corners = isotonic_regression(np.diff(misses) / sizes, weights=sizes).blocks
    return Hull(misses[corners] / len(same), 1 - rejections[corners] / len(different))


def log_cost(ln_lr: Floats) -> Floats:
    """Return each trial's cost in bits as a different-speaker trial. Negate for same-speaker."""
    cost: Floats = np.log1p(np.exp(-np.abs(ln_lr)))
    cost += np.maximum(ln_lr, 0)
    cost /= math.log(2)
    return cost


def cllr(same: Floats, different: Floats) -> float:
    """Return the Cllr of each class's ln LRs: 0 is perfect, and 1 is the cost of no answer."""
    return (_mean_cost(same, -1) + _mean_cost(different, 1)) / 2


def measure(ln_lr: Floats, same: Mask, *, prior: float = 0.01) -> Metrics:
    """Return every metric of some trials. `prior` is the detection cost's same-speaker prior."""
    if not 0 < prior < 1:
        raise InputError(f"The prior must lie between 0 and 1, not {prior}.")
    targets, others = split_by_label(ln_lr, same)
    hull = convex_hull(targets, others)
    costs = np.array([prior, 1 - prior]) / min(prior, 1 - prior)
    threshold = math.log((1 - prior) / prior)
    miss = np.searchsorted(targets, threshold) / len(targets)
    false_alarm = 1 - np.searchsorted(others, threshold) / len(others)
    return Metrics(
        eer=hull.eer,
        cllr=cllr(targets, others),
        cllr_min=hull.cllr_min,
        min_dcf=float((costs @ [hull.miss, hull.false_alarm]).min()),
        act_dcf=float(costs @ [miss, false_alarm]),
        prior=prior,
        misleading_same=float(np.searchsorted(targets, 0) / len(targets)),
        misleading_different=float(1 - np.searchsorted(others, 0, "right") / len(others)),
        same_trials=len(targets),
        different_trials=len(others),
    )


def _mean_cost(scores: Floats, sign: int) -> float:
    step = 2**14  # pieces that stay in the processor's cache
    pieces = (scores[start : start + step] for start in range(0, len(scores), step))
    return float(sum(log_cost(sign * piece).sum() for piece in pieces) / len(scores))
