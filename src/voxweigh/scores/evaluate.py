"""Evaluating anyone's scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from voxweigh.arrays import Floats, Mask
from voxweigh.errors import InputError
from voxweigh.scores.files import given_scores
from voxweigh.stats.metrics import LN10, Metrics, measure
from voxweigh.stats.strays import sentinels
from voxweigh.tables import Columns, TableLike, Tabular, facts_html

_MOST_CALIBRATION_LOSS = 0.1
_UNCALIBRATED = (
    "These scores do not behave as log likelihood ratios: their Cllr of {cllr:.3f} is far above "
    "their Cllr-min of {cllr_min:.3f}. They may be raw scores such as cosines, or in another base, "
    "or calibrated for other conditions. For raw scores only the EER, Cllr-min, the lowest "
    "detection cost and the DET curve mean anything. Calibrate them before you quote one."
)


@dataclass(frozen=True)
class Evaluation(Metrics, Tabular):
    """The metrics of a set of trials, and the trials themselves for a report or a plot.

    Attributes:
        refused: The number of trials that have a reason or a sentinel in place of a score.
    """

    source: str
    ln_lr: Floats = field(repr=False, compare=False)
    same: Mask = field(repr=False, compare=False)
    refused: int = 0
    notes: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        return self._metrics() | {"notes": list(self.notes)}

    def columns(self) -> Columns:
        """Return the metrics as one row, so that several evaluations can be stacked."""
        return {name: [value] for name, value in self._metrics().items()}

    def _metrics(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*Metrics.__annotations__, "refused")}

    def _repr_html_(self) -> str:
        return facts_html([*self._metrics().items(), *(("Note", note) for note in self.notes)])


def evaluate(
    scores: TableLike | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    score: str = "log10_lr",
    base: int | str = 10,
    prior: float = 0.01,
    **layout: Any,
) -> Evaluation:
    """Return the EER, Cllr, Cllr-min and detection costs of log likelihood ratios.

    A trial that was refused counts as LR 1. So does one whose score is a sentinel such as -999,
    and a note names it. A note also says where the scores do not behave as log LRs.

    Args:
        scores: A table, a frame, the result of `score` or, with `labels`, the scores themselves.
        labels: True or 1 for each same-speaker trial, and False or 0 for the others.
        score: The table's column of scores.
        base: The base of the scores' logarithm, 10 or ``"e"``.
        prior: The same-speaker prior of the detection costs.
        layout: How a table gives its labels. `label` names their column, `same_speaker` by
            default. `same` and `different` are other words than 1 and 0 or target and nontarget;
            with both, other rows stay out. `key` is the NIST or Kaldi key of a score file.

    Examples:
        >>> round(evaluate([2.0, 1.0, -1.0, 0.5], [1, 1, 0, 0]).cllr, 3)
        0.587
    """
    if str(base) not in ("10", "e"):
        raise InputError(f"The base must be 10 or e, not {base!r}.")
    found = given_scores(scores, labels, [score], **layout)
    if found.scores.shape[1] != 1:
        raise InputError("Scores and labels must be two lists of one length.")
    values, notes = found.scores[:, 0], []
    coded = sentinels(values) & found.labelled
    if coded.any():
        notes.append(f"Counted as LR 1, as a code for a missing score: {found.listed(coded)}.")
    ln_lr = values * (1 if base == "e" else LN10)
    ln_lr[coded] = 0
    same = found.same
    if not found.labelled.all():
        ln_lr, same = ln_lr[found.labelled], same[found.labelled]
    metrics = measure(ln_lr, same, prior=prior)
    if _is_uncalibrated(metrics, same):
        notes.append(_UNCALIBRATED.format(cllr=metrics.cllr, cllr_min=metrics.cllr_min))
    return Evaluation(
        **vars(metrics),
        source=found.name,
        ln_lr=ln_lr,
        same=same,
        refused=int(((found.refused | coded) & found.labelled).sum()),
        notes=notes,
    )


def _is_uncalibrated(metrics: Metrics, same: Mask) -> bool:
    # Cllr-min is fitted to the trials, so with few of them it lies below even true LRs' Cllr.
    by_chance = min(same.sum(), (~same).sum()) ** -0.5
    return bool(metrics.cllr - metrics.cllr_min > _MOST_CALIBRATION_LOSS + by_chance)
