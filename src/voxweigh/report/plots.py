"""Tippett, DET and ECE plots on Matplotlib axes, drawn as in the reports."""

from dataclasses import replace
from typing import TypeAlias

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from voxweigh.casework.compare import Comparison
from voxweigh.errors import InputError
from voxweigh.phonetics.mvkd import MvkdResult
from voxweigh.population.validated import Validated
from voxweigh.report import curves
from voxweigh.report.case.basis import validation_trials
from voxweigh.report.curves import Plotted
from voxweigh.scores.calibrate import Calibrated
from voxweigh.scores.evaluate import Evaluation, evaluate
from voxweigh.stats.metrics import LN10
from voxweigh.tables import TableLike

TrialsLike: TypeAlias = (
    Evaluation | Calibrated | Validated | Comparison | MvkdResult | TableLike | ArrayLike
)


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
    if case is not None:
        found = replace(found, marked=[case])
    curves.draw_tippett(axes, found, label)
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
    curves.draw_det(axes, found, label)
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
    curves.draw_ece(axes, found, label)
    axes.legend()
    return axes


def _axes(given: Axes | None) -> Axes:
    if given is not None:
        return given
    import matplotlib.pyplot as plt  # it starts a backend, which a given axes does not need

    return plt.gca()


def _trials(given: TrialsLike, labels: ArrayLike | None) -> Plotted:
    if isinstance(given, Calibrated):
        return Plotted.within(given.bounds, given.metrics.ln_lr / LN10, given.metrics.same)
    if isinstance(given, Validated):
        return Plotted(given.scores[:, 0], given.scores[:, 1] == 1, given.unbounded, given.bounds)
    if isinstance(given, Comparison):
        if given.refused:
            raise InputError("A comparison that was refused has no validation to draw.")
        return validation_trials([given])
    if isinstance(given, MvkdResult):
        checked = given.validation
        if checked is None:
            raise InputError("These LRs are not calibrated, so there is no validation to draw.")
        return Plotted.within(checked.bounds, checked.log10_lr, checked.same)
    if not isinstance(given, Evaluation):
        given = evaluate(given, labels)
    return Plotted(given.ln_lr / LN10, given.same)
