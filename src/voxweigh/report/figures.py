"""The report's figures, as SVG. No user's text is drawn in them: captions carry that."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxweigh.arrays import Floats, Mask
from voxweigh.casework import verbal_scale
from voxweigh.casework.parts import Part
from voxweigh.features.filterbank import BANDS, CENTRES_HZ, DB_PER_NEPER, HOP, streamed_log_mel
from voxweigh.stats.metrics import LN10, Hull, convex_hull, log_cost, split_by_label
from voxweigh.trials.exhibit import Exhibit

SAME, DIFFERENT, INK, GREY = "#0072b2", "#d55e00", "#1d3557", "#8a8a8a"

_COLUMNS = 900
_POINTS = 300
_STYLE: Any = {
    "font.size": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.edgecolor": "#555555",
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "svg.hashsalt": "voxweigh",
    "svg.fonttype": "path",
}
styled = matplotlib.rc_context(_STYLE)
_probit = np.vectorize(NormalDist().inv_cdf)


@styled
def tippett(
    log10_lr: Floats,
    same: Mask,
    marked: Sequence[float] = (),
    bounds: Sequence[float] | None = None,
) -> str:
    """`marked` are a case's log10 LRs. What lies beyond the `bounds` is shaded."""
    axes = half_width("log10 likelihood ratio", "Share of trials")
    targets, others = split_by_label(log10_lr, same)
    shown = [targets[0], targets[-1], others[0], others[-1], 0, *marked]
    grid = np.linspace(min(shown) - 0.3, max(shown) + 0.3, 2 * _POINTS)
    axes.plot(
        grid, 1 - np.searchsorted(others, grid) / len(others), DIFFERENT, label="Different speakers"
    )
    axes.plot(
        grid, np.searchsorted(targets, grid, "right") / len(targets), SAME, label="Same speaker"
    )
    axes.axvline(0, color=GREY, linewidth=0.5)
    _mark(axes, marked, bounds)
    return finish(axes)


@styled
def distributions(
    log10_lr: Floats,
    same: Mask,
    marked: Sequence[float] = (),
    bounds: Sequence[float] | None = None,
) -> str:
    axes = half_width("log10 likelihood ratio", "Share of trials (%)")
    edges = np.histogram_bin_edges(log10_lr, 30)
    for kind, colour, label in (
        (~same, DIFFERENT, "Different speakers"),
        (same, SAME, "Same speaker"),
    ):
        shares = 100 * np.histogram(log10_lr[kind], edges)[0] / kind.sum()
        axes.stairs(shares, edges, fill=True, alpha=0.55, color=colour, label=label)
    _mark(axes, marked, bounds)
    return finish(axes)


def _mark(axes: Axes, marked: Sequence[float], bounds: Sequence[float] | None) -> None:
    for number, log10_lr in enumerate(marked):
        label = None if number else "This case"
        axes.axvline(log10_lr, color="black", linestyle="--", linewidth=1, label=label)
    if bounds:
        left, right = axes.get_xlim()
        left, right = min(left, bounds[0]), max(right, bounds[1])
        for beyond in ((left, bounds[0]), (bounds[1], right)):
            axes.axvspan(*beyond, color="#e4e4e4", linewidth=0, zorder=0)
        axes.set_xlim(left, right)


@styled
def det(log10_lr: Floats, same: Mask) -> str:
    hull = convex_hull(*split_by_label(log10_lr, same))
    axes = det_axes(hull.eer)
    det_curve(axes, hull, color=INK)
    axes.plot(
        *_probit([max(hull.eer, 0.0005)] * 2),
        "o",
        color=INK,
        markersize=4,
        clip_on=False,
        label=f"Equal error rate {hull.eer:.1%}",
    )
    return finish(axes)


def det_axes(highest_eer: float) -> Axes:
    axes = half_width("False acceptance (%)", "False rejection (%)")
    ticks = np.array([0.1, 0.5, 2, 5, 10, 20, 40])
    if highest_eer > 0.25:
        ticks = np.append(ticks, 60)
    limits = _probit([0.0005, ticks[-1] / 100 + 0.1])
    axes.plot(limits, limits, color=GREY, linewidth=0.5)
    labels = [f"{tick:g}" for tick in ticks]
    axes.set(xlim=limits, ylim=limits)
    axes.set_xticks(_probit(ticks / 100), labels)
    axes.set_yticks(_probit(ticks / 100), labels)
    axes.grid(color="#e4e4e4", linewidth=0.5)
    return axes


def det_curve(axes: Axes, hull: Hull, **style: Any) -> None:
    # The hull's edges are straight in probability, so they bend on these axes.
    steps = np.linspace(0, len(hull.miss) - 1, 20 * len(hull.miss))
    rates = [np.interp(steps, np.arange(len(each)), each) for each in (hull.false_alarm, hull.miss)]
    axes.plot(*_probit(np.clip(rates, 1e-6, 1 - 1e-6)), **style)


@styled
def ece(log10_lr: Floats, same: Mask) -> str:
    """Empirical cross-entropy against the prior odds (Ramos et al. 2013)."""
    axes = half_width("log10 prior odds", "Cross-entropy (bits)")
    sides = split_by_label(log10_lr * LN10, same)
    hull = convex_hull(*sides)
    shares = np.diff(hull.miss), -np.diff(hull.false_alarm)
    best = np.log(np.maximum(shares[0], 1e-30) / np.maximum(shares[1], 1e-30))
    binned = [np.unique(side.round(2), return_counts=True) for side in sides]
    odds = np.linspace(-3, 3, 61) * LN10
    prior = 1 / (1 + np.exp(-odds))

    def curve(targets: tuple[Floats, Any], others: tuple[Floats, Any]) -> Floats:
        missed = np.average(log_cost(-targets[0] - odds[:, None]), 1, targets[1])
        cost: Floats = prior * missed + (1 - prior) * np.average(
            log_cost(others[0] + odds[:, None]), 1, others[1]
        )
        return cost

    neutral = np.zeros(1), np.ones(1)
    axes.plot(odds / LN10, curve(neutral, neutral), ":", color=GREY, label="LR always 1")
    axes.plot(odds / LN10, curve(*binned), INK, label="Method")
    axes.plot(
        odds / LN10,
        curve((best, shares[0]), (best, shares[1])),
        "--",
        color=SAME,
        linewidth=0.9,
        label="At best",
    )
    return finish(axes)


@styled
def verbal_bands(log10_lr: float, bounds: tuple[float, float], scale: verbal_scale.Scale) -> str:
    """The result on a ruler of the verbal bands, faded beyond the bounds."""
    figure = Figure(figsize=(6.5, 0.95))
    axes = figure.add_axes((0.035, 0.24, 0.93, 0.74))
    tops = [math.log10(top) for top, _ in scale]
    shown = max(3, 1 + int(np.searchsorted(tops, max(map(abs, bounds)))))
    edges = [0, *(min(top, 9) for top in tops[:shown])]
    for sign, colour in ((-1, DIFFERENT), (1, SAME)):
        for band in range(len(edges) - 1):
            left, right = sign * edges[band], sign * edges[band + 1]
            axes.axvspan(
                left, right, 0, 0.42, color=colour, alpha=0.55 * band / shown + 0.03, linewidth=0
            )
            if band:
                axes.text(
                    (left + right) / 2,
                    0.2,
                    scale[band][1],
                    ha="center",
                    va="center",
                    size=6.5 if shown < 5 else 4.5,
                    parse_math=False,
                )
        axes.axvspan(
            bounds[sign > 0], sign * edges[-1], 0, 0.42, color="white", alpha=0.6, linewidth=0
        )
    axes.text(-edges[-1], 0.85, "← Supports different speakers", color=DIFFERENT)
    axes.text(edges[-1], 0.85, "Supports the same speaker →", color=SAME, ha="right")
    axes.plot(log10_lr, 0.56, "v", color=INK, markersize=10)
    ticks = sorted({sign * edge for edge in edges[1:] for sign in (-1, 1)})
    axes.set_xticks(ticks, [verbal_scale.written(tick) for tick in ticks])
    axes.set(xlim=(-edges[-1], edges[-1]), ylim=(0, 1), yticks=[])
    axes.spines["left"].set_visible(False)
    return as_svg(figure)


@styled
def parts(weighed: Sequence[Part], whole: float, bounds: tuple[float, float]) -> str:
    figure = Figure(figsize=(6.5, 1.7))
    axes = figure.add_axes(
        (0.08, 0.22, 0.9, 0.64), xlabel="Time in the file (s)", ylabel="log10 LR"
    )
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.axhline(whole, color=INK, linestyle="--", linewidth=0.9, label="All the speech")
    for part in weighed:
        if part.log10_lr is None:
            continue
        colour = SAME if part.log10_lr > 0 else DIFFERENT
        axes.plot(
            (part.spans[0][0], part.spans[-1][1]),
            [part.log10_lr] * 2,
            color=colour,
            linewidth=4,
            solid_capstyle="butt",
            marker="|",
            markeredgecolor="white",
        )
    values = [*bounds, *(part.log10_lr for part in weighed if part.log10_lr is not None)]
    axes.set_ylim(min(values) - 0.4, max(values) + 0.4)
    return finish(axes)


@styled
def recording(exhibit: Exhibit) -> str:
    """Waveform and spectrogram of the whole file, marking the stretches and speech used."""
    chosen = exhibit.recording
    duration_s = chosen.format.duration_s
    peaks: list[Floats] = []

    def watched() -> Iterator[Floats]:
        for block in replace(chosen, spans=((0, duration_s),), held=None).blocks():
            peaks.append(np.maximum.reduceat(np.abs(block), np.arange(0, len(block), HOP)))
            yield block
        yield np.zeros(3 * HOP, np.float32)  # so that the shortest file has a frame

    frames = streamed_log_mel(watched())
    envelope, image = _thinned(np.concatenate(peaks)), _thinned(frames).astype(float) * DB_PER_NEPER
    figure = Figure(figsize=(6.5, 2.0))
    wave = figure.add_axes((0.07, 0.7, 0.92, 0.29), xticks=[], yticks=[], xlim=(0, duration_s))
    wave.fill_between(
        np.linspace(0, duration_s, len(envelope)), -envelope, envelope, color=INK, linewidth=0.2
    )
    wave.set_ylim(np.array([-1.5, 1.05]) * max(float(envelope.max()), 1e-4))
    wave.axis("off")
    spectrum = figure.add_axes((0.07, 0.19, 0.92, 0.5), xlabel="Time (s)", ylabel="kHz")
    top = max(image.max(), -40)
    spectrum.imshow(
        image.T,
        "Greys",
        origin="lower",
        aspect="auto",
        interpolation="none",
        vmin=top - 60,
        vmax=top,
        extent=(0, duration_s, 0, BANDS),
    )
    spectrum.set_yticks(
        np.interp([500, 1000, 2000, 4000, 7000], CENTRES_HZ, np.arange(BANDS) + 0.5),
        ["0.5", "1", "2", "4", "7"],
    )
    times = np.linspace(0, duration_s, 2 * _COLUMNS)
    used, spoken = (
        np.searchsorted(np.ravel(spans), times, "right") % 2 == 1
        for spans in (chosen.spans, exhibit.speech_in_file())
    )
    wave.fill_between(
        times,
        0.02,
        0.12,
        where=spoken,
        color=SAME,
        linewidth=0,
        transform=wave.get_xaxis_transform(),
    )
    for axes in (wave, spectrum):
        axes.fill_between(
            times,
            0,
            1,
            where=~used,
            color="white",
            alpha=0.72,
            linewidth=0,
            transform=axes.get_xaxis_transform(),
        )
    return as_svg(figure)


def _thinned(values: Floats) -> Floats:
    starts = np.unique(np.linspace(0, len(values), _COLUMNS, endpoint=False).astype(int))
    thinned: Floats = np.maximum.reduceat(values, starts)
    return thinned


def half_width(across: str, up: str) -> Axes:
    return Figure(figsize=(3.2, 2.35)).add_axes((0.16, 0.17, 0.81, 0.72), xlabel=across, ylabel=up)


def finish(axes: Axes) -> str:
    axes.legend(
        loc="lower right",
        bbox_to_anchor=(1.02, 1),
        ncols=3,
        fontsize=6.5,
        handlelength=1.3,
        columnspacing=0.9,
        handletextpad=0.4,
        borderaxespad=0,
    )
    assert isinstance(axes.figure, Figure)
    return as_svg(axes.figure)


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :]
