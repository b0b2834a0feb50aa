"""The report on an audit: for each system, what it accepted and whom it named."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure as Plot

from voxweigh.audit.attacks import ATTACKS
from voxweigh.audit.outcomes import Outcome
from voxweigh.audit.vulnerability import GENUINE, IMPOSTOR, Audit
from voxweigh.report import audit_tables
from voxweigh.report.curves import DIFFERENT, GREY, INK, SAME
from voxweigh.report.document import Block, Bullets, Document, Figure, Figures, Heading, Paragraph
from voxweigh.report.figures import as_svg, styled
from voxweigh.report.phrases import shortened

_LONGEST_LABEL, _LAST_DRAWN = 20, "\u017f"


def audit_document(result: Audit) -> Document:
    made = [f"{name}: {words}." for name, words in ATTACKS.items() if name in result.flagged]
    blocks: list[Block] = [audit_tables.audit_facts(result), Paragraph(audit_tables.OUTCOME_KEY)]
    if made or result.notes:
        blocks.append(Bullets([*made, *result.notes]))
    for system, table in audit_tables.outcome_tables(result).items():
        outcomes = [each for each in result.outcomes if each.system == system]
        rows = "; ".join(f"{at}: {each.attack}" for at, each in enumerate(outcomes, 1))
        caption = (
            f"Each trial's LR for the target, with the median and the threshold. Rows: {rows}."
        )
        figure = Figure(_strips(outcomes, result.threshold_log10_lr), caption)
        title = f"Fusion of {system.replace('+', ', ')}" if "+" in system else f"System {system}"
        blocks += [Heading(title), table, Figures([figure])]
    return Document("Audit against attacks", blocks)


def _label(attack: str) -> str:
    """A name that the plot's font cannot draw stands only in the caption."""
    if not attack.isprintable() or max(attack) > _LAST_DRAWN:
        return ""
    return shortened(attack, _LONGEST_LABEL)


@styled
def _strips(outcomes: Sequence[Outcome], threshold: float) -> str:
    height = 0.5 + 0.26 * len(outcomes)
    figure = Plot(figsize=(6.5, height))
    box = (0.22, 0.4 / height, 0.76, 1 - 0.45 / height)
    axes = figure.add_axes(box, xlabel="log10 likelihood ratio", ylim=(len(outcomes) - 0.5, -0.5))
    rng, labels = np.random.default_rng(0), []
    for row, each in enumerate(outcomes):
        colour = {GENUINE: SAME, IMPOSTOR: GREY}.get(each.attack, DIFFERENT)
        heights = row + rng.uniform(-0.3, 0.3, len(each.log10_lr))
        axes.plot(each.log10_lr, heights, ".", color=colour, alpha=0.55, markersize=4)
        if each.median_log10_lr is not None:
            axes.vlines(each.median_log10_lr, row - 0.42, row + 0.42, INK, zorder=3)
        labels.append(f"{_label(each.attack)}  {row + 1}")
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.axvline(threshold, color="black", linestyle="--", linewidth=0.8)
    return as_svg(figure)
