"""Calibrating and fusing scores from other tools."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.population.manifest import MAX_SPEAKERS
from voxweigh.profiles.validation import BoundedMetrics, measure_bounded, supported_bounds
from voxweigh.scores.calibrator import Calibrator
from voxweigh.scores.evaluate import Evaluation
from voxweigh.scores.files import ScoreFile, given_scores, speaker_columns, speaker_numbers
from voxweigh.stats.bounds import elub
from voxweigh.stats.crossvalidation import FOLDS, cllr_interval
from voxweigh.stats.fusion import KAPPA, Fuser, held_out_ln_lr
from voxweigh.stats.metrics import LN10, measure
from voxweigh.stats.strays import stray_scores
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import Columns, TableLike, Tabular, typed_columns, write_with_columns

_STRAY = "The score lies far from all the others, as a code for a failed trial does."
_OUTSIDE = "The score lies far outside those that were calibrated."


@dataclass(frozen=True)
class Calibrated(Tabular):
    """A fitted calibration, and the LRs of one table. `apply` gives those of new scores.

    ln LR = `offset` + the scores times their `weights`, before any bi-Gaussianizing.

    Attributes:
        source: The name of the table that was calibrated on.
        bounds: The ELUB bounds in log10, to which `log10_lr` is held.
        bounded: The metrics of the LRs as they are given: cross-validated where speakers were
            named, and otherwise in-sample.
        metrics, cllr_interval: The same before bounding, as other tools measure them.
        log10_lr: For each row of the table, or of the table that it was applied to. It is NaN
            where the row is `refused`.
        refused: For each of those rows, why it has no LR, or an empty text.
        applied: Whether those rows are another table's.
        speakers: How many the bounds count, or None where they count trials.
    """

    source: str
    offset: float
    weights: Mapping[str, float]
    method: str
    kappa: float
    bounds: tuple[float, float]
    cross_validated: bool
    bounded: BoundedMetrics
    metrics: Evaluation
    cllr_interval: tuple[float, float] | None
    log10_lr: Floats = field(repr=False)
    refused: list[str] = field(repr=False)
    applied: bool
    speakers: int | None
    notes: list[str]
    calibrator: Calibrator = field(repr=False)
    rows: ScoreFile = field(repr=False)

    def apply(self, scores: TableLike | ArrayLike) -> Floats:
        """Return the bounded log10 LRs of new scores.

        A score far outside those that were calibrated gives NaN, with a warning that names it.

        Args:
            scores: Shape (trials,), or (trials, columns) for a fusion; or a table or frame.
        """
        found = _new_scores(scores, [*self.weights])
        log10_lr, outside = _applied(self.calibrator, found)
        if outside.any():
            warnings.warn(_outside_note(self.calibrator, found, outside), stacklevel=2)
        return log10_lr

    def to_dict(self) -> dict[str, Any]:
        names = "offset", "weights", "method", "kappa", "bounds", "cross_validated", "cllr_interval"
        fitted = {name: getattr(self, name) for name in names}
        return (
            self.metrics.to_dict() | fitted | {"bounded": asdict(self.bounded), "notes": self.notes}
        )

    def results(self) -> Columns:
        """Return the columns that calibration adds to the table."""
        table, added = self.rows.table, Columns()
        if not table.header:  # the scores came as an array
            added |= dict(zip(self.weights, self.rows.scores.T, strict=True))
        added["calibrated_log10_lr" if table.has("log10_lr") else "log10_lr"] = self.log10_lr
        if any(self.refused):
            added["refused"] = self.refused
        return added

    def columns(self) -> Columns:
        """Return the table's own columns and its LRs."""
        results = self.results()
        return typed_columns(self.rows.table.without(results)) | results

    def _facts(self) -> list[tuple[str, str]]:
        measured = "cross-validated" if self.cross_validated else "on the training trials"
        return [
            ("Cllr", f"{self.bounded.cllr:.3f}, {measured}"),
            ("Bounds", "log10 LR {:+.2f} to {:+.2f}".format(*self.bounds)),
            *(("Note", note) for note in self.notes),
        ]


def calibrate(
    scores: TableLike | ArrayLike,
    output: PathLike | ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    score: str | Sequence[str] = "score",
    speakers: Sequence[str] | ArrayLike | None = None,
    method: str = "logistic",
    kappa: float | None = None,
    apply: TableLike | ArrayLike | None = None,
    overwrite: bool = False,
    **layout: Any,
) -> Calibrated:
    """Turn one or more columns of scores into one calibrated log10 LR.

    A score that lies far from all the others, such as a sentinel -999, is left out and gets no LR.
    Nor does a score in `apply` that lies far outside the calibration's. Notes name those rows.

    Args:
        scores: A table or a frame; or an array of shape (trials,) or (trials, systems).
        output: A CSV file for the table with its LRs. After an array, `labels` may stand here.
        labels: For an array: True or 1 for each same-speaker trial, and False or 0 for the others.
        score: The table's column of scores, or several to fuse.
        speakers: The two columns that name a trial's speakers, or the names in an array of shape
            (trials, 2). With them, each row's LR is cross-validated, and the bounds count speakers
            instead of trials. Columns such as `speaker_a` and `speaker_b` set the bounds even
            where they are not named.
        method: ``"logistic"`` or ``"bigaussian"``.
        kappa: The regularisation. By default there is none, unless the scores are separable or
            speakers are named.
        apply: Other scores of the same kind, to calibrate in place of these.
        layout: `label`, `key`, `same` and `different`, as for `evaluate`.

    Examples:
        >>> rng = np.random.default_rng(0)
        >>> same = np.arange(2000) < 200
        >>> fitted = calibrate(rng.normal(3 * same), same)
        >>> (fitted.apply([0.0, 3.0]) > 0).tolist()
        [False, True]
    """
    path = output if isinstance(output, str | os.PathLike) else None
    if output is not None and not isinstance(output, str | os.PathLike):
        labels = output
    if kappa is not None and not 0 <= kappa < np.inf:
        raise InputError("kappa must be 0 or more.")
    found = given_scores(scores, labels, [score] if isinstance(score, str) else score, **layout)
    target = found if apply is None else _new_scores(apply, found.columns, layout.get("key"))
    if path is not None:
        path = claim_output(path, [*found.inputs(), *target.inputs()], overwrite=overwrite)
    stray = _strays(found)
    rows = found.labelled & ~found.refused & ~stray
    inputs, same = found.scores[rows], found.same[rows]
    _check_both_kinds(found, same)
    people = None if speakers is None else speaker_numbers(found, speakers, rows)
    if kappa is None:
        kappa = KAPPA if people is not None or _is_separable(inputs, same) else 0.0
    calibrator, ln_lr = _fitted(found.name, inputs, same, people, method=method, kappa=kappa)
    counted = people
    if people is None and (columns := speaker_columns(found.table)):
        counted = speaker_numbers(found, columns, rows)
        calibrator = replace(calibrator, bounds=_bounds_by_speakers(ln_lr, counted))

    log10_lr, outside = _applied(calibrator, target)
    refused = np.where(outside, np.array(_OUTSIDE, object), target.reasons())
    notes = []
    if stray.any():
        notes.append(
            f"Left out, with no LR: {found.listed(stray)}. {_STRAY} Correct it or remove the row."
        )
    if apply is None:
        log10_lr[rows] = np.clip(ln_lr / LN10, *calibrator.bounds)
        log10_lr[stray], refused[stray], outside[stray] = np.nan, _STRAY, False
    if outside.any():
        notes.append(_outside_note(calibrator, target, outside))
    coefficients = calibrator.fuser.coefficients.tolist()
    result = Calibrated(
        source=Path(found.name).name,
        offset=coefficients[0],
        weights=dict(zip(found.columns, coefficients[1:], strict=True)),
        method=method,
        kappa=kappa,
        bounds=calibrator.bounds,
        cross_validated=people is not None,
        bounded=measure_bounded(ln_lr, same, calibrator.bounds, people),
        metrics=Evaluation(
            **vars(measure(ln_lr, same)),
            source=f"{found.name}, calibrated",
            ln_lr=ln_lr,
            same=same,
            refused=int((found.labelled & ~rows).sum()),
        ),
        cllr_interval=None if people is None else cllr_interval(ln_lr, people),
        log10_lr=log10_lr,
        refused=refused.tolist(),
        applied=apply is not None,
        speakers=None if counted is None else int(counted.max()) + 1,
        notes=notes,
        calibrator=calibrator,
        rows=target,
    )
    if path is not None:
        write_with_columns(path, target.table, result.results())
    return result


def _fitted(
    name: str, scores: Floats, same: Mask, people: Integers | None, *, method: str, kappa: float
) -> tuple[Calibrator, Floats]:
    """Return the calibrator, and each trial's ln LR: cross-validated where `people` are known."""
    if people is None:
        regularisation = kappa / (2 * min(same.sum(), (~same).sum()))
        fuser = Fuser.fit(scores, same, method=method, regularisation=regularisation)
        ln_lr = fuser(scores)
        return Calibrator(fuser, elub(ln_lr, same), scores), ln_lr
    count = int(people.max()) + 1
    if count > MAX_SPEAKERS:
        raise InputError(f"{name}: names over {MAX_SPEAKERS:,} speakers, the limit. Use fewer.")
    regularisation = kappa / (2 * count)
    fuser = Fuser.fit(scores, same, method=method, regularisation=regularisation)
    held_out = held_out_ln_lr(
        scores, same, people % FOLDS, regularisation=regularisation, method=method
    )
    if held_out is None:
        raise UnsuitableError(f"{name}: has too few speakers to cross-validate.")
    return Calibrator(fuser, _bounds_by_speakers(held_out, people), scores), held_out


def _bounds_by_speakers(ln_lr: Floats, people: Integers) -> tuple[float, float]:
    sessions = np.arange(people.size).reshape(-1, 2)  # unknown, so each trial has its own
    return supported_bounds(ln_lr, people, sessions)


def _strays(found: ScoreFile) -> Mask:
    """Return the labelled rows that have a stray score in any column."""
    rows = found.labelled & ~found.refused
    _check_both_kinds(found, found.same[rows])
    stray = np.zeros(len(rows), bool)
    for column in found.scores[rows].T:
        stray[rows] |= stray_scores(column, found.same[rows])
    return stray


def _check_both_kinds(found: ScoreFile, same: Mask) -> None:
    if same.all() or not same.any():
        raise InputError(f"{found.name}: needs scored trials of both kinds.")


def _is_separable(scores: Floats, same: Mask) -> bool:
    ln_lr = Fuser.fit(scores, same)(scores)
    return bool(ln_lr[same].min() >= ln_lr[~same].max())


def _new_scores(
    scores: TableLike | ArrayLike, columns: Sequence[str], key: PathLike | None = None
) -> ScoreFile:
    found = given_scores(scores, None, columns, label=None, key=key)
    if found.scores.shape[1] != len(columns):
        raise InputError(
            f"The calibration takes {len(columns)} score(s) for each trial, and these have "
            f"{found.scores.shape[1]}."
        )
    return found


def _applied(calibrator: Calibrator, found: ScoreFile) -> tuple[Floats, Mask]:
    """Return each row's log10 LR or NaN, and which rows lie outside the calibration's range."""
    log10_lr = np.where(found.refused, np.nan, calibrator(found.scores))
    return log10_lr, calibrator.outside(found.scores) & ~found.refused


def _outside_note(calibrator: Calibrator, found: ScoreFile, outside: Mask) -> str:
    ranges = " and ".join(f"{low:.4g} to {high:.4g}" for low, high in calibrator.ranges.T)
    return (
        f"No LR for {found.listed(outside)}. The calibration's scores run from {ranges}, and say "
        "nothing of one so far outside. Check that the same system made it."
    )
