"""Reports on a set of trials: an evaluation of scores, or a validation on a population."""

from voxweigh.profiles.validation import Validation
from voxweigh.report import figures, phrases
from voxweigh.report.curves import Plotted
from voxweigh.report.document import (
    Block,
    Bullets,
    Document,
    Facts,
    Figure,
    Figures,
    Heading,
    Paragraph,
)
from voxweigh.scores.evaluate import Evaluation
from voxweigh.stats.metrics import LN10, Metrics

CLLR_MEANING = (
    "Cllr is the mean cost of the likelihood ratios: 0 is perfect, and 1 is the cost of giving no "
    "answer. Cllr-min is what perfect calibration would leave. An LR misleads when it lies on the "
    "wrong side of 1."
)


def performance_blocks(found: Validation | Metrics, trials: Plotted) -> list[Block]:
    facts = Facts(phrases.performance_rows(found))
    return [facts, Paragraph(CLLR_MEANING), *performance_figures(trials)]


def performance_figures(trials: Plotted, *, brief: bool = False) -> list[Figures]:
    """Return four plots in two rows or, if `brief`, the two that say the most."""
    caption = (
        "Tippett plot: the share of different-speaker trials at or above each LR, and of "
        "same-speaker trials at or below it."
    )
    if trials.unbounded is not None:
        caption += " The LRs are drawn before bounding."
    if trials.bounds:
        caption += " Grey lies beyond the bounds, and is never reported."
    tippett = Figure(figures.tippett(trials), caption)
    entropy = Figure(
        figures.ece(trials),
        "Empirical cross-entropy. The method informs wherever it lies under the dotted line.",
    )
    if brief:
        return [Figures([tippett, entropy])]
    histogram = figures.distributions(trials)
    det = Figure(figures.det(trials), "DET curve: the two errors at every threshold.")
    return [
        Figures([tippett, Figure(histogram, "The spread of the same LRs.")]),
        Figures([det, entropy]),
    ]


def scores_document(result: Evaluation) -> Document:
    blocks: list[Block] = [Facts([("Scores", result.source)])]
    if result.notes:
        blocks.append(Bullets(list(result.notes)))
    blocks.append(Heading("Performance"))
    blocks += performance_blocks(result, Plotted(result.ln_lr / LN10, result.same))
    return Document("Evaluation of likelihood ratios", blocks)
