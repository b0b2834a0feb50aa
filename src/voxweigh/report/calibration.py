"""The report on a calibration of anyone's scores, with the LRs of the case it was applied to."""

import math
from pathlib import PureWindowsPath

import numpy as np

from voxweigh.casework import verbal_scale
from voxweigh.report import figures, phrases
from voxweigh.report.calibration_phrases import lr_text, method_rows, place
from voxweigh.report.curves import Plotted
from voxweigh.report.document import (
    Block,
    Bullets,
    Document,
    Facts,
    Figure,
    Figures,
    Heading,
    Outcome,
    Paragraph,
    Table,
)
from voxweigh.report.performance import performance_blocks
from voxweigh.scores.calibrate import Calibrated
from voxweigh.stats.metrics import LN10

MOST_ROWS, MOST_MARKED = 200, 12

_NAMING_COLUMNS = 2
_SAME = "both samples are of one speaker"
_DIFFERENT = "they are of two speakers, like those on whom the method was calibrated"


def calibration_document(result: Calibrated) -> Document:
    metrics, values = result.metrics, result.log10_lr
    blocks: list[Block] = [Facts([("Calibrated on", result.source)])]
    marked: list[float] = []
    if result.applied:
        blocks = [
            Facts([("Scores", result.rows.table.path.name), ("Calibrated on", result.source)])
        ]
        if len(values) == 1 and not result.refused[0]:
            blocks += outcome(float(values[0]), result.bounds, "scores")
        blocks += [Heading("Results"), _results(result), *cut_short(len(values))]
        if len(values) <= MOST_MARKED:
            marked = values[np.isfinite(values)].tolist()
    if result.notes:
        blocks.append(Bullets(result.notes))
    ranges = [
        (f"Range of {name}", f"{low:.4g} to {high:.4g}")
        for name, (low, high) in zip(result.weights, result.calibrator.ranges.T, strict=True)
    ]
    rows = method_rows(result) + ranges + phrases.refused_rows(metrics, "left out")
    rows.append(("Cllr before bounding", f"{metrics.cllr:.3f}"))
    blocks += [
        Heading("Calibration"),
        Paragraph(
            "The likelihood ratios hold only for scores of the same system, from recordings in "
            "the same conditions and of the same kind of speaker as the calibration's."
        ),
        Facts(rows),
        Heading("Performance"),
        *performance_blocks(
            result.bounded,
            Plotted.within(result.bounds, metrics.ln_lr / LN10, metrics.same, marked),
        ),
    ]
    title = "Likelihood ratios from scores" if result.applied else "Calibration of scores"
    return Document(title, blocks)


def outcome(log10_lr: float, bounds: tuple[float, float], evidence: str) -> list[Block]:
    """Return the boxed result of a single comparison. `evidence` is a plural, such as "scores"."""
    if verbal_scale.times(log10_lr) == 1:
        sentence = f"The {evidence} are about as probable if {_SAME} as if {_DIFFERENT}."
    else:
        first, second = (_SAME, _DIFFERENT) if log10_lr > 0 else (_DIFFERENT, _SAME)
        times = verbal_scale.written(abs(log10_lr))
        sentence = f"The {evidence} are about {times} times as probable if {first} as if {second}."
    caption = f"The validation supports likelihood ratios from {phrases.bounds_text(bounds)}."
    ruler = figures.verbal_bands(log10_lr, bounds, verbal_scale.VERBAL_SCALE)
    words = verbal_scale.verbal(log10_lr).capitalize()
    return [
        Outcome("Likelihood ratio", verbal_scale.written(log10_lr), words, sentence),
        Figures([Figure(ruler, caption)]),
    ]


def result_cells(log10_lr: float, bounds: tuple[float, float], refused: str) -> list[str]:
    """Return an LR as a number and in words, or for NaN the reason why it was `refused`."""
    if math.isnan(log10_lr):
        return ["none", refused]
    return [lr_text(log10_lr, bounds), verbal_scale.verbal(log10_lr)]


def cut_short(count: int) -> list[Block]:
    """Return a sentence for a table of results that has more rows than are shown."""
    if count <= MOST_ROWS:
        return []
    return [Paragraph(f"These are the first {MOST_ROWS} of {count:,}. The output table has all.")]


def _results(result: Calibrated) -> Table:
    """Return a row for each score, named by its place and by the table's first other columns."""
    table = result.rows.table
    others = table.without([*result.weights, "refused", "notes", "log10_lr", ""])
    titles, names = others.header[:_NAMING_COLUMNS], others.columns[:_NAMING_COLUMNS]
    rows = []
    for row, value in enumerate(result.log10_lr[:MOST_ROWS].tolist()):
        scores = [f"{score:g}" for score in result.rows.scores[row]]
        if result.rows.refused[row]:
            scores = [phrases.MISSING] * len(scores)
        cells = result_cells(value, result.bounds, result.refused[row])
        named = [_without_folder(column[row]) for column in names]
        rows.append([place(result, row), *named, *scores, *cells])
    header = ["Place", *titles, *result.weights, "LR", "In words"]
    return Table(header, rows, widths=[2] * (len(header) - 1) + [5])


def _without_folder(cell: str) -> str:
    """A report names no folder of the examiner's machine."""
    path = PureWindowsPath(cell)  # which takes either kind of slash
    return path.name if path.root else cell
