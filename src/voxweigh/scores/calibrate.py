"""Calibrating and fusing scores from other tools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, numbered
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.population.manifest import MAX_SPEAKERS
from voxweigh.profiles.validation import supported_bounds
from voxweigh.scores.evaluate import Evaluation, evaluate
from voxweigh.scores.files import ScoreFile, read_scores
from voxweigh.stats.bounds import elub
from voxweigh.stats.crossvalidation import FOLDS, cllr_interval
from voxweigh.stats.fusion import KAPPA, Fuser, held_out_ln_lr
from voxweigh.stats.metrics import LN10
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import first_spellings, listed, name_key, write_with_columns


@dataclass(frozen=True)
class Calibrated:
    """ln LR = `offset` + the scores times their `weights`, before any bi-Gaussianizing.

    Attributes:
        bounds: The ELUB bounds in log10, to which `log10_lr` is held.
        metrics: Of the unbounded LRs: cross-validated where speakers were named, else in-sample.
        log10_lr: For each row of the table, or of the table that it was applied to.
    """

    offset: float
    weights: Mapping[str, float]
    method: str
    kappa: float
    bounds: tuple[float, float]
    cross_validated: bool
    metrics: Evaluation
    cllr_interval: tuple[float, float] | None
    log10_lr: Floats = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        parts = {k: v for k, v in vars(self).items() if k not in ("metrics", "log10_lr")}
        return self.metrics.to_dict() | parts


def calibrate(
    scores: PathLike,
    output: PathLike | None = None,
    *,
    score: str | Sequence[str] = "score",
    speakers: Sequence[str] | None = None,
    method: str = "logistic",
    kappa: float | None = None,
    apply: PathLike | None = None,
    overwrite: bool = False,
    **layout: Any,
) -> Calibrated:
    """Turn one or more columns of scores into one calibrated log10 LR.

    Args:
        speakers: The two columns that name a trial's speakers. With them, each row's LR is
            cross-validated, and the bounds count speakers instead of trials.
        method: ``"logistic"`` or ``"bigaussian"``.
        kappa: The regularisation. By default there is none, unless the scores are separable.
        apply: Another table or score file of the same kind, to calibrate in place of this one.
        layout: `label`, `key`, `same` and `different`, as for `read_scores`.
    """
    columns = [score] if isinstance(score, str) else list(score)
    if output is not None:
        files = filter(None, (scores, apply, layout.get("key")))
        output = claim_output(output, files, overwrite=overwrite)
    if kappa is not None and not 0 <= kappa < np.inf:
        raise InputError("kappa must be 0 or more.")
    found = read_scores(scores, columns, **layout)
    rows = found.labelled & ~found.refused
    inputs, same = found.scores[rows], found.same[rows]
    if same.all() or not same.any():
        raise InputError(f"{scores}: needs scored trials of both kinds.")
    people = _speaker_numbers(found, speakers, rows) if speakers else None
    count = int(people.max()) + 1 if people is not None else min(same.sum(), (~same).sum())

    if people is not None and count > MAX_SPEAKERS:
        raise InputError(f"{scores}: names over {MAX_SPEAKERS:,} speakers, the limit. Use fewer.")
    if kappa is None:
        plain = Fuser.fit(inputs, same)(inputs)
        kappa = KAPPA if people is not None or plain[same].min() >= plain[~same].max() else 0.0
    regularisation = kappa / (2 * count)
    fuser = Fuser.fit(inputs, same, method=method, regularisation=regularisation)
    if people is None:
        ln_lr = fuser(inputs)
        bounds = elub(ln_lr, same)
    else:
        held_out = held_out_ln_lr(
            inputs, same, people % FOLDS, regularisation=regularisation, method=method
        )
        if held_out is None:
            raise UnsuitableError(f"{scores}: has too few speakers to cross-validate.")
        sessions = np.arange(people.size).reshape(-1, 2)  # unknown, so each trial has its own
        ln_lr, bounds = held_out, supported_bounds(held_out, people, sessions)
    target = (
        found if apply is None else read_scores(apply, columns, label=None, key=layout.get("key"))
    )
    log10_lr = fuser(target.scores) / LN10
    if apply is None:
        log10_lr[rows] = ln_lr / LN10
    log10_lr = np.where(target.refused, np.nan, np.clip(log10_lr, *bounds))
    if output is not None:
        name = "calibrated_log10_lr" if target.table.has("log10_lr") else "log10_lr"
        written = ["" if np.isnan(value) else f"{value:.6f}" for value in log10_lr.tolist()]
        write_with_columns(output, target.table, {name: written})
    return Calibrated(
        offset=float(fuser.coefficients[0]),
        weights=dict(zip(columns, fuser.coefficients[1:].tolist(), strict=False)),
        method=method,
        kappa=kappa,
        bounds=bounds,
        cross_validated=people is not None,
        metrics=replace(
            evaluate(ln_lr, same, base="e"),
            source=f"{scores}, calibrated",
            refused=int((found.refused & found.labelled).sum()),
        ),
        cllr_interval=None if people is None else cllr_interval(ln_lr, people),
        log10_lr=log10_lr,
    )


def _speaker_numbers(found: ScoreFile, columns: Sequence[str], rows: Mask) -> Integers:
    table = found.table
    if len(columns) != 2 or not all(map(table.has, columns)):
        raise InputError(f"{table.path}: name two speaker columns from {listed(table.header)}.")
    cells = first_spellings(table.column(columns[0]) + table.column(columns[1]))
    number = {name: at for at, name in enumerate(sorted(set(cells), key=name_key))}
    names = np.array([number[cell] for cell in cells]).reshape(2, -1).T
    for row in np.flatnonzero(rows & (names == number.get("", -1)).any(axis=1))[:1]:
        raise table.error(int(row), "a speaker is empty or NA. Fill it in.")
    for row in np.flatnonzero(rows & ((names[:, 0] == names[:, 1]) != found.same))[:1]:
        raise table.error(int(row), "its speakers and its label disagree. Correct one.")
    return numbered(names[rows]).reshape(-1, 2)
