"""Reports on a set of trials: an evaluation of scores, or a validation on a population."""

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


def performance_blocks(
    found: Validation | Metrics, log10_lr: Floats, same: Mask, case: float | None = None
) -> list[Block]:
    tippett = (
        "Tippett plot: the share of different-speaker trials at or above each LR, and of "
        "same-speaker trials at or below it."
    )
    entropy = "Empirical cross-entropy. The method informs wherever it lies under the dotted line."
    return [
        Facts(phrases.performance_rows(found)),
        Paragraph(
            "Cllr is the mean cost of the likelihood ratios: 0 is perfect, and 1 is the cost of "
            "giving no answer. Cllr-min is what perfect calibration would leave. An LR misleads "
            "when it lies on the wrong side of 1."
        ),
        Figures(
            [
                Figure(figures.tippett(log10_lr, same, case), tippett),
                Figure(
                    figures.distributions(log10_lr, same, case), "The spread of the trials' LRs."
                ),
            ]
        ),
        Figures(
            [
                Figure(
                    figures.det(log10_lr, same), "DET curve: the two errors at every threshold."
                ),
                Figure(figures.ece(log10_lr, same), entropy),
            ]
        ),
    ]


def scores_document(result: Evaluation) -> Document:
    blocks: list[Block] = [Facts([("Scores", result.source)]), Heading("Performance")]
    blocks += performance_blocks(result, result.ln_lr / LN10, result.same)
    return Document("Evaluation of likelihood ratios", blocks)


def validation_document(result: Validated) -> Document:
    blocks: list[Block] = [
        Facts(phrases.basis_rows(result)),
        *[Bullets(result.notes)] * bool(result.notes),
        Heading("Performance"),
    ]
    blocks += performance_blocks(result.overall, result.scores[:, 0], result.scores[:, 1] == 1)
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
