"""Evaluating anyone's scores."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxweigh.arrays import Floats, Mask
from voxweigh.errors import InputError
from voxweigh.scores.files import read_scores
from voxweigh.stats.metrics import LN10, Metrics, measure
from voxweigh.storage import PathLike


@dataclass(frozen=True)
class Evaluation(Metrics):
    """The metrics of a set of trials, and the trials themselves for a report."""

    source: str
    ln_lr: Floats = field(repr=False, compare=False)
    same: Mask = field(repr=False, compare=False)
    refused: int = 0  # trials with a reason in place of a score

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*Metrics.__annotations__, "refused")}


def evaluate(
    scores: PathLike | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    score: str = "log10_lr",
    base: int | str = 10,
    prior: float = 0.01,
    **layout: Any,
) -> Evaluation:
    """EER, Cllr, Cllr-min and detection costs of log likelihood ratios.

    Args:
        scores: A table or, with `labels`, the scores themselves.
        labels: True or 1 for each same-speaker trial, and False or 0 for the others.
        score: The table's column of scores. A refused trial counts as LR 1.
        base: The base of the scores' logarithm, 10 or ``"e"``.
        prior: The same-speaker prior of the detection costs.
        layout: `label`, `key`, `same` and `different`, as for `read_scores`.
    """
    if str(base) not in ("10", "e"):
        raise InputError(f"The base must be 10 or e, not {base!r}.")
    refused = 0
    if isinstance(scores, str | os.PathLike):
        found = read_scores(scores, [score], **layout)
        refused = int((found.refused & found.labelled).sum())
        source, values, same = (
            os.fspath(scores),
            found.scores[found.labelled, 0],
            found.same[found.labelled],
        )
    else:
        source, values, given = "array", np.asarray(scores, float), np.asarray(labels)
        same = given if given.dtype == bool else given == 1
        if given.dtype != bool and not (same | (given == 0)).all():
            raise InputError("Give a label for each score: 1 for same speaker, 0 for different.")
    ln_lr = values if base == "e" else values * LN10
    return Evaluation(
        **vars(measure(ln_lr, same, prior=prior)),
        source=source,
        ln_lr=ln_lr,
        same=same,
        refused=refused,
    )
