"""The report's figures, as SVG. No user's text is drawn in them: captions carry that."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxweigh.arrays import Floats
from voxweigh.casework import verbal_scale
from voxweigh.casework.parts import Part
from voxweigh.features.filterbank import BANDS, CENTRES_HZ, DB_PER_NEPER, HOP, streamed_log_mel
from voxweigh.report import curves
from voxweigh.report.curves import DIFFERENT, GREY, INK, SAME, Plotted
from voxweigh.trials.exhibit import Exhibit

_COLUMNS = 900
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


@styled
def tippett(trials: Plotted) -> str:
    axes = half_width()
    curves.draw_tippett(axes, trials)
    return finish(axes)


@styled
def distributions(trials: Plotted) -> str:
    axes = half_width("log10 likelihood ratio", "Share of trials (%)")
    edges = np.histogram_bin_edges(trials.spread, 30)
    for kind, colour, label in (
        (~trials.same, DIFFERENT, "Different speakers"),
        (trials.same, SAME, "Same speaker"),
    ):
        shares = 100 * np.histogram(trials.spread[kind], edges)[0] / kind.sum()
        axes.stairs(shares, edges, fill=True, alpha=0.55, color=colour, label=label)
    curves.mark_cases(axes, trials.marked)
    curves.shade_beyond(axes, trials.bounds)
    return finish(axes)


@styled
def det(trials: Plotted) -> str:
    axes = half_width()
    curves.draw_det(axes, trials)
    return finish(axes)


@styled
def ece(trials: Plotted) -> str:
    axes = half_width()
    curves.draw_ece(axes, trials)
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
    axes.plot(log10_lr, 0.56, "v", color=INK, markersize=10, clip_on=False)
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


def half_width(across: str = "", up: str = "") -> Axes:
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
