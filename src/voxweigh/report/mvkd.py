"""The report on likelihood ratios from a table of measurements."""

import numpy as np
from matplotlib.figure import Figure as Drawing

from voxweigh.arrays import Floats
from voxweigh.phonetics.mvkd import MvkdResult
from voxweigh.report import figures, phrases
from voxweigh.report.calibration import MOST_MARKED, MOST_ROWS, cut_short, outcome, result_cells
from voxweigh.report.curves import GREY, Plotted
from voxweigh.report.document import (
    Block,
    Bullets,
    Document,
    Facts,
    Figure,
    Figures,
    Heading,
    Paragraph,
    Table,
)
from voxweigh.report.performance import performance_blocks

_MOST_DRAWN_SAMPLES, _MOST_DRAWN_FEATURES, _MOST_DRAWN_SOURCES = 4, 12, 500
_MARKERS = "o^sD"
_METHOD = (
    "The raw likelihood ratio is the multivariate kernel density of Aitken and Lucy (2004). It "
    "weighs how alike two samples are against how common such values are among the background's "
    "sources. Raw ratios overstate the evidence, so each is calibrated by logistic regression on "
    "pairs whose sources are known, and is held within the bounds that those pairs support. Only "
    "the calibrated ratio is a statement of strength. The measurements were taken as given."
)


def mvkd_document(result: MvkdResult) -> Document:
    data, checked = result.data, result.validation
    values = result.calibrated_log10_lr
    if values is None:
        values = np.full(len(result.pairs), np.nan)
    facts = [
        ("Samples", f"{len(result.samples):,} in {data.samples_name}"),
        ("Features", ", ".join(result.features)),
        (
            "Background",
            f"{result.background_sources:,} sources with {data.background_tokens:,} tokens in "
            f"{data.background_name}",
        ),
    ]
    if data.filters:
        facts.append(("Rows used", ", ".join(data.filters)))
    blocks: list[Block] = [Facts(facts)]
    if len(values) == 1 and checked and np.isfinite(values[0]):
        blocks += outcome(float(values[0]), checked.bounds, "measurements")
    blocks += [Heading("Results"), _results(result, values), *cut_short(len(values))]
    if result.notes:
        blocks.append(Bullets(result.notes))
    blocks += [Heading("Measurements"), *_measurements(result)]
    blocks += [Heading("Method"), Paragraph(_METHOD)]
    if checked:
        basis = f"{checked.sources:,} sources of the {checked.calibrated_on}"
        blocks += [
            Heading("Validation"),
            Facts(
                [
                    ("Calibrated on", f"{basis}, with both sources of each trial left out"),
                    ("Bounds", phrases.bounds_text(checked.bounds)),
                    ("Cllr before bounding", f"{checked.metrics.cllr:.3f}"),
                    ("Cllr of the raw ratios", f"{checked.raw_cllr:.3f}"),
                ]
            ),
        ]
        marked = values[np.isfinite(values)].tolist() if len(values) <= MOST_MARKED else []
        trials = Plotted.within(checked.bounds, checked.log10_lr, checked.same, marked)
        blocks += performance_blocks(checked.bounded, trials)
    return Document("Likelihood ratios from measurements", blocks)


def _results(result: MvkdResult, values: Floats) -> Table:
    rows = []
    for at, (first, second) in enumerate(result.pairs[:MOST_ROWS].tolist()):
        if result.validation is None:
            cells = ["none", "not calibrated"]
        else:
            cells = result_cells(float(values[at]), result.validation.bounds, result.remarks[at])
        names = result.samples[first], result.samples[second]
        rows.append([*names, *cells, f"{result.log10_lr[at]:+.2f}"])
    return Table(["Sample", "Against", "LR", "In words", "Raw log10 LR"], rows, (2, 2, 2, 5, 2))


def _measurements(result: MvkdResult) -> list[Block]:
    """Return the means of the background and of a few samples, as a table and a figure."""
    data = result.data
    compared = np.unique(result.pairs).tolist()
    shown = compared if len(compared) <= _MOST_DRAWN_SAMPLES else []
    centre, spread = data.background_means.mean(axis=0), data.background_means.std(axis=0, ddof=1)
    header = ["Feature", "Background's mean", "Deviation between sources"]
    header += [
        f"{number}: {result.samples[at]} (n = {data.tokens[at]:,.0f})"
        for number, at in enumerate(shown, 1)
    ]
    rows = []
    for at, name in enumerate(result.features):
        numbers = centre[at], spread[at], *data.means[shown, at]
        rows.append([f"{at + 1}: {name}", *(f"{value:.5g}" for value in numbers)])
    blocks: list[Block] = [Table(header, rows)]
    if shown and len(rows) <= _MOST_DRAWN_FEATURES and spread.all():
        sources = (data.background_means[:_MOST_DRAWN_SOURCES] - centre) / spread
        caption = (
            "The samples' means among those of the background's sources, numbered as in the "
            "table. Samples that lie close together and far from the crowd support one speaker."
        )
        drawn = _among_sources((data.means[shown] - centre) / spread, sources)
        blocks.append(Figures([Figure(drawn, caption)]))
    return blocks


@figures.styled
def _among_sources(samples: Floats, sources: Floats) -> str:
    """Draw a row for each feature, from standardised means of shape (any, features)."""
    count = sources.shape[1]
    figure = Drawing(figsize=(6.5, 0.9 + 0.28 * count), layout="constrained")
    axes = figure.add_subplot(xlabel="Standard deviations from the background's mean")
    heights = np.broadcast_to(np.arange(count), sources.shape)
    axes.plot(sources.ravel(), heights.ravel(), "|", color=GREY, label="Background's sources")
    for number, means in enumerate(samples):
        axes.plot(
            means,
            np.arange(count),
            _MARKERS[number],
            fillstyle="none",
            label=f"Sample {number + 1}",
        )
    axes.set_yticks(range(count), [f"Feature {number}" for number in range(1, count + 1)])
    axes.set_ylim(count - 0.5, -0.5)
    return figures.finish(axes)
