"""Reports on a set of trials: an evaluation of scores, or a validation on a population."""

from collections.abc import Sequence
from dataclasses import dataclass

from voxweigh.arrays import Floats, Mask
from voxweigh.population.validate import Validated
from voxweigh.profiles.validation import Validation
from voxweigh.report import figures, phrases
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
from voxweigh.scores.evaluate import Evaluation
from voxweigh.stats.metrics import LN10, Metrics

CLLR_MEANING = (
    "Cllr is the mean cost of the likelihood ratios: 0 is perfect, and 1 is the cost of giving no "
    "answer. Cllr-min is what perfect calibration would leave. An LR misleads when it lies on the "
    "wrong side of 1."
)


@dataclass(frozen=True)
class Plotted:
    """Trials to draw, with all values in log10.

    Attributes:
        log10_lr: As validated, so within any bounds.
        unbounded: Where known. Most trials can lie at a bound, which would hide their spread.
        marked: The results of a case.
    """

    log10_lr: Floats
    same: Mask
    unbounded: Floats | None = None
    bounds: Sequence[float] | None = None
    marked: Sequence[float] = ()


def performance_blocks(found: Validation | Metrics, trials: Plotted) -> list[Block]:
    facts = Facts(phrases.performance_rows(found))
    return [facts, Paragraph(CLLR_MEANING), *performance_figures(trials)]


def performance_figures(trials: Plotted, *, brief: bool = False) -> list[Figures]:
    """Return four plots in two rows or, if `brief`, the two that say the most."""
    caption = (
        "Tippett plot: the share of different-speaker trials at or above each LR, and of "
        "same-speaker trials at or below it."
    )
    spread, same = trials.log10_lr, trials.same
    if trials.unbounded is not None:
        spread = trials.unbounded
        caption += " The LRs are drawn before bounding."
    if trials.bounds:
        caption += " Grey lies beyond the bounds, and is never reported."
    tippett = Figure(figures.tippett(spread, same, trials.marked, trials.bounds), caption)
    entropy = Figure(
        figures.ece(trials.log10_lr, same),
        "Empirical cross-entropy. The method informs wherever it lies under the dotted line.",
    )
    if brief:
        return [Figures([tippett, entropy])]
    histogram = figures.distributions(spread, same, trials.marked, trials.bounds)
    det = Figure(
        figures.det(trials.log10_lr, same), "DET curve: the two errors at every threshold."
    )
    return [
        Figures([tippett, Figure(histogram, "The spread of the same LRs.")]),
        Figures([det, entropy]),
    ]


def scores_document(result: Evaluation) -> Document:
    blocks: list[Block] = [Facts([("Scores", result.source)]), Heading("Performance")]
    blocks += performance_blocks(result, Plotted(result.ln_lr / LN10, result.same))
    return Document("Evaluation of likelihood ratios", blocks)


def validation_document(result: Validated) -> Document:
    blocks: list[Block] = [
        Facts(phrases.basis_rows(result)),
        *[Bullets(result.notes)] * bool(result.notes),
        Heading("Performance"),
    ]
    blocks += performance_blocks(
        result.overall, Plotted(result.scores[:, 0], result.scores[:, 1] == 1)
    )
    for column, groups in result.breakdown.items():
        rows = [[value, *phrases.breakdown_row(found)] for value, found in groups.items()]
        blocks += [Heading(f"By {column}"), Table([column, *phrases.BREAKDOWN_HEADER], rows)]
    if result.identification:
        rates = [phrases.identification_row(each) for each in result.identification]
        blocks += [
            Heading("Identification"),
            Paragraph("In galleries of one sex, drawn at random from the trials above."),
            Table(phrases.IDENTIFICATION_HEADER, rates),
        ]
    return Document("Validation of voice comparison", blocks)
