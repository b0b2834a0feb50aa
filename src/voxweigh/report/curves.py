"""Drawing Tippett, DET and ECE curves on Matplotlib axes, for the reports and the public plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from voxweigh.arrays import Floats, Mask, sigmoid
from voxweigh.stats.metrics import LN10, Hull, convex_hull, log_cost, split_by_label

SAME, DIFFERENT, INK, GREY = "#0072b2", "#d55e00", "#1d3557", "#8a8a8a"

_POINTS = 600
_SHOWN_QUANTILES = (0.002, 0.998)  # a few wild LRs would squeeze all the others into a line
_probit = np.vectorize(NormalDist().inv_cdf)


@dataclass(frozen=True)
class Plotted:
    """Trials to draw, with all values in log10.

    Attributes:
        log10_lr: As they were validated.
        unbounded: Where known. Most trials can lie at a bound, which would hide their spread.
        marked: The results of a case.
    """

    log10_lr: Floats
    same: Mask
    unbounded: Floats | None = None
    bounds: Sequence[float] | None = None
    marked: Sequence[float] = ()

    @classmethod
    def within(
        cls, bounds: Sequence[float], unbounded: Floats, same: Mask, marked: Sequence[float] = ()
    ) -> "Plotted":
        """Return trials that are all held to the same bounds."""
        return cls(np.clip(unbounded, bounds[0], bounds[1]), same, unbounded, bounds, marked)

    @property
    def spread(self) -> Floats:
        """The LRs that show best how far the classes lie apart."""
        return self.log10_lr if self.unbounded is None else self.unbounded


def draw_tippett(axes: Axes, trials: Plotted, label: str | None = None) -> None:
    """Draw the share of each class of trials that lies beyond each LR.

    With a `label`, both curves take the next colour, so that methods can share the axes. Their
    bounds are then dotted lines in that colour, and otherwise what lies beyond them is shaded.
    """
    targets, others = split_by_label(trials.spread, trials.same)
    ends = np.concatenate([np.quantile(side, _SHOWN_QUANTILES) for side in (targets, others)])
    shown = [0, *ends, *trials.marked, *(trials.bounds or ())]
    grid = np.linspace(min(shown) - 0.3, max(shown) + 0.3, _POINTS)
    at_or_above = 1 - np.searchsorted(others, grid) / len(others)
    at_or_below = np.searchsorted(targets, grid, "right") / len(targets)
    if label is None:
        axes.plot(grid, at_or_above, color=DIFFERENT, label="Different speakers")
        axes.plot(grid, at_or_below, color=SAME, label="Same speaker")
        shade_beyond(axes, trials.bounds)
    else:
        [line] = axes.plot(grid, at_or_below, label=label)
        axes.plot(grid, at_or_above, color=line.get_color())
        for bound in trials.bounds or ():
            axes.axvline(bound, color=line.get_color(), linestyle=":", linewidth=1)
    mark_cases(axes, trials.marked)
    axes.axvline(0, color=GREY, linewidth=0.5)
    axes.set(xlabel="log10 likelihood ratio", ylabel="Share of trials")


def shade_beyond(axes: Axes, bounds: Sequence[float] | None) -> None:
    """Shade the log10 LRs that lie beyond the bounds, if there are any."""
    if bounds:
        left, right = axes.get_xlim()
        left, right = min(left, bounds[0]), max(right, bounds[1])
        for beyond in ((left, bounds[0]), (bounds[1], right)):
            axes.axvspan(*beyond, color="#e4e4e4", linewidth=0, zorder=0)
        axes.set_xlim(left, right)


def mark_cases(axes: Axes, log10_lrs: Sequence[float]) -> None:
    """Mark the LR of a case, or of each of its comparisons."""
    for number, value in enumerate(np.unique(log10_lrs).tolist()):
        label = "This case" if number == 0 else None
        axes.axvline(value, color="black", linestyle="--", linewidth=1, label=label)


def draw_det(axes: Axes, trials: Plotted, label: str | None = None) -> None:
    """Draw the two error rates at every threshold (Martin et al. 1997), and mark the EER."""
    hull = convex_hull(*split_by_label(trials.log10_lr, trials.same))
    draw_det_scales(axes, hull.eer)
    colour = draw_det_curve(axes, hull, color=INK if label is None else None)
    axes.plot(
        *_probit([max(hull.eer, 0.0005)] * 2),
        "o",
        color=colour,
        markersize=4,
        clip_on=False,
        label=f"Equal error rate {hull.eer:.1%}"
        if label is None
        else f"{label}, EER {hull.eer:.1%}",
    )


def draw_det_scales(axes: Axes, highest_eer: float) -> None:
    """Give both axes a normal-deviate scale. Axes that hold curves already never shrink."""
    ticks = [0.1, 0.5, 2, 5, 10, 20, 40]
    if highest_eer > 0.25 or (axes.lines and axes.get_xlim()[1] > 0):
        ticks.append(60)
    limits = _probit([0.0005, ticks[-1] / 100 + 0.1])
    axes.plot(limits, limits, color=GREY, linewidth=0.5)
    places, labels = _probit(np.array(ticks) / 100), [f"{tick:g}" for tick in ticks]
    axes.set(xlim=limits, ylim=limits, xlabel="False acceptance (%)", ylabel="False rejection (%)")
    axes.set_xticks(places, labels)
    axes.set_yticks(places, labels)
    axes.grid(color="#e4e4e4", linewidth=0.5)


def draw_det_curve(axes: Axes, hull: Hull, **style: Any) -> Any:
    """Draw the ROC's convex hull on normal-deviate scales, and return the line's colour."""
    # The hull's edges are straight in probability, so they bend on these axes.
    steps = np.linspace(0, len(hull.miss) - 1, 20 * len(hull.miss))
    rates = [np.interp(steps, np.arange(len(each)), each) for each in (hull.false_alarm, hull.miss)]
    [line] = axes.plot(*_probit(np.clip(rates, 1e-6, 1 - 1e-6)), **style)
    return line.get_color()


def draw_ece(axes: Axes, trials: Plotted, label: str | None = None) -> None:
    """Draw the empirical cross-entropy against the prior odds (Ramos et al. 2013)."""
    targets, others = split_by_label(trials.log10_lr * LN10, trials.same)
    hull = convex_hull(targets, others)
    same_shares, other_shares = np.diff(hull.miss), -np.diff(hull.false_alarm)
    best_ln_lr = np.log(np.maximum(same_shares, 1e-30) / np.maximum(other_shares, 1e-30))
    log10_odds = np.linspace(-3, 3, 61)

    def entropy(targets: tuple[Floats, Any], others: tuple[Floats, Any]) -> Floats:
        """Each class is given as ln LRs and their weights."""
        odds = log10_odds[:, None] * LN10
        missed = np.average(log_cost(-targets[0] - odds), axis=1, weights=targets[1])
        accepted = np.average(log_cost(others[0] + odds), axis=1, weights=others[1])
        prior = sigmoid(odds[:, 0])
        return np.asarray(prior * missed + (1 - prior) * accepted)

    if not any(line.get_label() == "LR always 1" for line in axes.lines):
        neutral = np.zeros(1), np.ones(1)
        axes.plot(log10_odds, entropy(neutral, neutral), ":", color=GREY, label="LR always 1")
    method = entropy(*(np.unique(side.round(2), return_counts=True) for side in (targets, others)))
    best = entropy((best_ln_lr, same_shares), (best_ln_lr, other_shares))
    if label is None:
        axes.plot(log10_odds, method, color=INK, label="Method")
        axes.plot(log10_odds, best, "--", color=SAME, linewidth=0.9, label="At best")
    else:
        [line] = axes.plot(log10_odds, method, label=label)
        colour = line.get_color()
        axes.plot(log10_odds, best, "--", color=colour, linewidth=0.9, label=f"{label}, at best")
    axes.set(xlabel="log10 prior odds", ylabel="Cross-entropy (bits)")
