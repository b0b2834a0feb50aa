"""The figures of a listening test, as SVG. No user's text is drawn in them."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from voxweigh.arrays import Floats
from voxweigh.listening.agreement import SystemAgreement
from voxweigh.listening.contrast import Contrast
from voxweigh.listening.listeners import Listener
from voxweigh.report.curves import DIFFERENT, GREY, INK, SAME, draw_det_curve, draw_det_scales
from voxweigh.report.figures import finish, half_width, styled

_MACHINE_COLOURS = (DIFFERENT, "#009e73", "#cc79a7")
_MOST_POINTS = 2000

MOST_MACHINES = len(_MACHINE_COLOURS)


@styled
def det(contrast: Contrast) -> str:
    axes = half_width()
    draw_det_scales(axes, contrast.methods["individual"].eer)
    axes.set_position((0.16, 0.17, 0.81, 0.68))  # room for a second line of the legend
    draw_det_curve(axes, contrast.methods["individual"], color=GREY, label="Individuals")
    draw_det_curve(axes, contrast.methods["mean"], color=SAME, label="Panel mean")
    drawn = zip(contrast.machines.items(), _MACHINE_COLOURS, strict=False)
    for number, ((name, hull), colour) in enumerate(drawn, 1):
        draw_det_curve(axes, hull, color=colour, label=f"Machine {number}")
        if number == 1 and name in contrast.fusions:
            draw_det_curve(
                axes, contrast.fusions[name], color=INK, linestyle="--", label="Panel and 1"
            )
    return finish(axes)


@styled
def panel_size(eers: Mapping[int, float]) -> str:
    axes = half_width("Listeners in the panel", "Equal error rate (%)")
    rates = 100 * np.array(list(eers.values()))
    axes.plot(list(eers), rates, "o-", color=SAME, markersize=3, label="Panel mean")
    axes.set_ylim(0, max(1.1 * rates.max(), 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return finish(axes)


@styled
def listeners(people: Sequence[Listener]) -> str:
    axes = _full_width("Bias: lenient to strict", "Error (%)")
    points = [(each.bias, 100 * each.error) for each in people if each.bias is not None]
    across, up = np.reshape(points[:_MOST_POINTS], (-1, 2)).T
    axes.axvline(0, color=GREY, linewidth=0.5)
    axes.plot(across, up, "o", color=SAME, markersize=3, alpha=0.6, label="A listener")
    return finish(axes)


@styled
def space(heard: Floats, scored: Floats | None, up: int) -> str:
    axes = half_width("Dimension 1", f"Dimension {up + 1}")
    if scored is not None:
        ends = np.stack([heard, scored])
        axes.plot(ends[:, :, 0], ends[:, :, up], color="#cccccc", linewidth=0.5)
        axes.plot(*scored[:, [0, up]].T, "x", color=DIFFERENT, markersize=3, label="Machine 1")
    axes.plot(*heard[:, [0, up]].T, "o", color=SAME, markersize=3, label="Listeners")
    for number, point in enumerate(heard[:, [0, up]], 1):
        axes.annotate(str(number), tuple(point), (2, 2), textcoords="offset points", size=6)
    axes.set_aspect("equal", "datalim")
    axes.set(xticks=[], yticks=[])  # the units mean nothing
    return finish(axes)


@styled
def agreement(found: SystemAgreement) -> str:
    axes = _full_width("Size of the difference in score", "Agreement (%)")
    axes.set_ylim(-3, 103)
    step = 1 + len(found.shares) // _MOST_POINTS
    across, up = found.differences[::step], 100 * np.array(found.shares[::step])
    axes.axhline(50, color=GREY, linewidth=0.5)
    axes.plot(across, up, "o", color=SAME, markersize=3, alpha=0.6, label="A trial")
    if line := found.regression:
        ends = np.array([min(across), max(across)])
        axes.plot(ends, 100 * (line.intercept + line.slope * ends), INK, label="Regression")
    return finish(axes)


def _full_width(across: str, up: str) -> Axes:
    return Figure(figsize=(6.5, 2.2)).add_axes((0.09, 0.19, 0.89, 0.7), xlabel=across, ylabel=up)
