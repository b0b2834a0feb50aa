"""Tippett, DET and ECE plots on Matplotlib axes, drawn as in the reports."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from voxweigh.arrays import Floats, Mask
from voxweigh.casework.compare import Comparison
from voxweigh.errors import InputError
from voxweigh.phonetics.mvkd import MvkdResult
from voxweigh.population.validate import Validated
from voxweigh.report import curves
from voxweigh.scores.calibrate import Calibrated
from voxweigh.scores.evaluate import Evaluation, evaluate
from voxweigh.stats.metrics import LN10
from voxweigh.tables import TableLike

TrialsLike: TypeAlias = (
    Evaluation | Calibrated | Validated | Comparison | MvkdResult | TableLike | ArrayLike
)


@dataclass(frozen=True)
class _Trials:
    """Where there are `bounds`, `log10_lr` has not been held to them. `case` is a case's own."""

    log10_lr: Floats
    same: Mask
    bounds: tuple[float, float] | None = None
    case: float | None = None

    @property
    def reported(self) -> Floats:
        return self.log10_lr if self.bounds is None else np.clip(self.log10_lr, *self.bounds)


def plot_tippett(
    trials: TrialsLike,
    labels: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    label: str | None = None,
    case: float | None = None,
) -> Axes:
    """Draw a Tippett plot, and return its axes.

    It shows the share of different-speaker trials at or above each LR, and of same-speaker trials
    at or below it. A method with bounds is drawn before bounding, with the bounds marked.

    Args:
        trials: The result of `evaluate`, `calibrate`, `validate`, `compare`, `mvkd` or `score`; a
            table with `log10_lr` and `same_speaker`; or, with `labels`, an array of log10 LRs.
        labels: True or 1 for each same-speaker trial, and False or 0 for the others.
        ax: The axes to draw on. By default, pyplot's current ones.
        label: The method's name in the legend, where several share the axes.
        case: A log10 LR to mark. For the result of `compare` it is that comparison's.
    """
    found, axes = _trials(trials, labels), _axes(ax)
    curves.draw_tippett(axes, found.log10_lr, found.same, label)
    if found.bounds is not None:
        curves.mark_bounds(axes, found.bounds)
    if case is None:
        case = found.case
    if case is not None:
        curves.mark_cases(axes, case)
    axes.legend()
    return axes


def plot_det(
    trials: TrialsLike,
    labels: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    label: str | None = None,
) -> Axes:
    """Draw a detection error trade-off curve with its equal error rate, and return its axes.

    The curve is the ROC's convex hull, on normal-deviate scales. The arguments are those of
    `plot_tippett`.
    """
    found, axes = _trials(trials, labels), _axes(ax)
    curves.draw_det(axes, found.reported, found.same, label)
    axes.legend()
    return axes


def plot_ece(
    trials: TrialsLike,
    labels: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    label: str | None = None,
) -> Axes:
    """Draw the empirical cross-entropy against the prior odds, and return its axes.

    At even odds the method's curve is its Cllr, and the dashed one its Cllr-min. The method informs
    wherever it lies under the dotted curve. The arguments are those of `plot_tippett`.
    """
    found, axes = _trials(trials, labels), _axes(ax)
    curves.draw_ece(axes, found.reported, found.same, label)
    axes.legend()
    return axes


def _axes(given: Axes | None) -> Axes:
    if given is not None:
        return given
    import matplotlib.pyplot as plt  # it starts a backend, which a given axes does not need

    return plt.gca()


def _trials(given: TrialsLike, labels: ArrayLike | None) -> _Trials:
    if isinstance(given, Calibrated):
        return _Trials(given.metrics.ln_lr / LN10, given.metrics.same, given.bounds)
    if isinstance(given, Validated):
        return _Trials(given.scores[:, 0], given.scores[:, 1] == 1)
    if isinstance(given, Comparison):
        if given.validation is None:
            raise InputError("A comparison that was refused has no validation to draw.")
        scores = given.profile.fusion.scored(given.validation).astype(float)
        return _Trials(scores[:, 0], scores[:, 1] == 1, case=given.log10_lr)
    if isinstance(given, MvkdResult):
        if given.validation is None:
            raise InputError("These LRs are not calibrated, so there is no validation to draw.")
        return _Trials(given.validation.log10_lr, given.validation.same, given.validation.bounds)
    if not isinstance(given, Evaluation):
        given = evaluate(given, labels)
    return _Trials(given.ln_lr / LN10, given.same)
