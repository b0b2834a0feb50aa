"""Figures of F0, vowels and spectral patterns, as SVG. No user's text is drawn in them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from voxweigh.arrays import Floats
from voxweigh.audio.recording import Recording
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.phonetic.acoustics import Acoustics
from voxweigh.features.phonetic.quartertones import CENTRES_HZ, EDGES_HZ
from voxweigh.phonetics.inspection import PatternSimilarity, Series
from voxweigh.report.curves import DIFFERENT, GREY, INK, SAME
from voxweigh.report.figures import as_svg, finish, half_width, styled

_MOST_POINTS, _MOST_TOKENS = 3000, 40
DIPHTHONGS = ("EY", "OW", "AY", "AW", "OY")
_SMOOTHED_BANDS = 9


@styled
def f0_track(acoustics: Acoustics, recording: Recording) -> str:
    """F0 against the time in the file, beside its distribution."""
    assert acoustics.f0
    figure = Figure(figsize=(6.5, 1.8))
    axes = figure.add_axes(
        (0.08, 0.21, 0.78, 0.76), xlabel="Time in the file (s)", ylabel="F0 (Hz)"
    )
    voiced = np.flatnonzero(np.isfinite(acoustics.f0_hz))
    drawn = voiced[:: 1 + len(voiced) // _MOST_POINTS]
    times = [recording.file_time(frame / FRAMES_PER_S) for frame in drawn.tolist()]
    axes.plot(times, acoustics.f0_hz[drawn], ".", color=INK, markersize=2, markeredgewidth=0)
    spread = figure.add_axes((0.87, 0.21, 0.12, 0.76), sharey=axes)
    limits = acoustics.f0_hz[voiced].min() / 1.1, acoustics.f0_hz[voiced].max() * 1.1
    counts, edges = np.histogram(acoustics.f0_hz[voiced], np.geomspace(*limits, 50))
    spread.stairs(counts, edges, orientation="horizontal", fill=True, color=SAME, alpha=0.55)
    spread.axis("off")
    for each in (axes, spread):
        each.axhline(acoustics.f0["median_hz"], color=GREY, linestyle="--", linewidth=0.7)
    axes.set_yscale("log")
    ticks = [60, 80, 100, 125, 150, 200, 250, 300, 400, 500, 600]
    axes.set_yticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.set_ylim(*limits)
    return as_svg(figure)


@styled
def vowel_space(acoustics: Acoustics) -> str:
    """F1 against F2, the way up that phoneticians draw them."""
    axes = half_width("F2 (Hz)", "F1 (Hz)")
    frames = acoustics.formants_hz
    reach = np.percentile(frames, (2, 97), axis=0) * [[0.85], [1.1]]
    frames = frames[:: 1 + len(frames) // (_MOST_POINTS // 2)]
    axes.plot(*frames.T[1::-1], ".", color="#c4c4c4", markersize=2, label="Voiced frames", mew=0)
    vowels = [vowel for vowel in acoustics.vowels if vowel.label not in DIPHTHONGS]
    if vowels:
        each = np.concatenate([vowel.tokens_hz[:_MOST_TOKENS] for vowel in vowels])
        axes.plot(*each.T[1::-1], ".", color=SAME, markersize=4, alpha=0.6, label="Vowels", mew=0)
    for vowel in vowels:
        f1_hz, f2_hz = np.clip(vowel.median_hz, *reach)[:2]
        axes.text(f2_hz, f1_hz, vowel.label, color=INK, weight="bold", ha="center", va="center")
    axes.set(xlim=reach[::-1, 1], ylim=reach[::-1, 0])
    return finish(axes)


@styled
def spectral_patterns(patterns: Sequence[tuple[str, Floats]]) -> str:
    """One or two patterns, each with a word for the legend."""
    axes = _over_quartertones("Intensity (dB)")
    for (label, bounds), colour in zip(patterns, (SAME, DIFFERENT), strict=False):
        axes.fill_between(CENTRES_HZ, *bounds, color=colour, alpha=0.5, linewidth=0, label=label)
    return finish(axes)


@styled
def similarity_by_frequency(similarity: PatternSimilarity) -> str:
    axes = _over_quartertones("Overlap over union")
    shared = np.isfinite(similarity.by_band)
    total, count = (
        np.convolve(values, np.ones(_SMOOTHED_BANDS), "same")
        for values in (np.nan_to_num(similarity.by_band), shared)
    )
    axes.plot(CENTRES_HZ, similarity.by_band, color=GREY, linewidth=0.5, label="Each band")
    axes.plot(CENTRES_HZ, total / np.where(shared, count, np.nan), color=INK, label="Smoothed")
    axes.axhline(similarity.similarity, color=SAME, linestyle="--", linewidth=0.9, label="Mean")
    axes.set_ylim(0, 1)
    return finish(axes)


@styled
def similarity_over_series(series: Series) -> str:
    axes = _over_recordings(series, "Overlap over union")
    for column, style, colour, label in (
        (series.to_previous, "s:", GREY, "Against the previous"),
        (series.to_first, "o-", INK, "Against the first"),
    ):
        values = [each.similarity if each else np.nan for each in column]
        axes.plot(
            np.arange(len(values)) + 1, values, style, color=colour, markersize=3, label=label
        )
    axes.set_ylim(0, 1)
    return finish(axes)


@styled
def f0_over_series(series: Series) -> str:
    axes = _over_recordings(series, "F0 (Hz)")
    summaries = [(each.acoustics and each.acoustics.f0) or {} for each in series.recordings]
    low, median, high = (
        [each.get(name, np.nan) for each in summaries] for name in ("p10_hz", "median_hz", "p90_hz")
    )
    numbers = np.arange(len(median)) + 1
    axes.vlines(numbers, low, high, color=SAME, alpha=0.55, label="10th to 90th percentile")
    axes.plot(numbers, median, "o-", color=INK, markersize=3, label="Median")
    return finish(axes)


@styled
def change_by_frequency(series: Series) -> str:
    """The middle of each recording's pattern less the first's, as an image."""
    absent = np.full(len(CENTRES_HZ), np.nan)
    middles = [e.acoustics.pattern_db.mean(0) if e.acoustics else absent for e in series.recordings]
    figure = Figure(figsize=(6.5, 2.0))
    axes = figure.add_axes((0.08, 0.19, 0.82, 0.78), xlabel="Recording", ylabel="Frequency (Hz)")
    axes.set_facecolor("#bbbbbb")
    image = axes.imshow(
        (middles[1:] - middles[0]).T,
        "RdBu_r",
        origin="lower",
        aspect="auto",
        interpolation="none",
        vmin=-15,
        vmax=15,
        extent=(1.5, len(middles) + 0.5, 0, 7),
    )
    axes.set_yticks(range(8), [f"{hertz:.0f}" for hertz in EDGES_HZ[::24]])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.colorbar(image, figure.add_axes((0.91, 0.19, 0.015, 0.78)), label="dB")
    return as_svg(figure)


def _over_quartertones(up: str) -> Axes:
    axes = half_width("Frequency (Hz)", up)
    axes.set(xscale="log", xlim=EDGES_HZ[[0, -1]] * (1, 1.15))
    axes.set_xticks(EDGES_HZ[::24], [f"{hertz:.0f}" for hertz in EDGES_HZ[::24]])
    axes.minorticks_off()
    return axes


def _over_recordings(series: Series, up: str) -> Axes:
    axes = half_width("Recording", up)
    axes.set_xlim(0.5, len(series.recordings) + 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return axes
