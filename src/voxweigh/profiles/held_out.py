"""The built-in profiles' held-out trials, from which any subset of systems is fused on demand."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.profiles.profile import Fusion, Profile, Subset, bounds_at
from voxweigh.profiles.validation import supported_bounds, validate_trials
from voxweigh.stats.calibration import Calibration, StackedCalibration
from voxweigh.stats.folds import Split, leave_speakers_out
from voxweigh.stats.metrics import LN10

FOLDS = 4  # a trial of a left-out corpus may span two, and the others must train it

_QUANTILES = 300
_CLEARNESS_QUANTILES = (0.4, 0.75, 0.93)  # where the trials are divided for bounding


@dataclass(frozen=True)
class Design:
    """Who is in each trial, and in what conditions. A speaker's number gives their fold.

    Attributes:
        speakers, sessions: (trials, 2).
        classes: Indices into `class_names`.
    """

    speakers: Integers
    sessions: Integers
    clearness: Floats
    weights: Floats
    classes: Integers
    class_names: NDArray[np.str_]

    @property
    def same(self) -> Mask:
        return np.asarray(self.speakers[:, 0] == self.speakers[:, 1])

    @property
    def folds(self) -> Integers:
        return self.speakers % FOLDS

    def fusion(
        self, calibration: Calibration | StackedCalibration, outcome: Floats, widest: float
    ) -> Fusion:
        """Bounds and validation, from rows of a cross-validated ln LR (or NaN) and its trust.

        No bound lies further from 0 than `widest`, in log10.
        """
        ln_lr, trust = outcome.T
        scored = np.flatnonzero(np.isfinite(ln_lr))
        bounds = self._bounds(ln_lr * trust, scored, widest)
        reported = trust * np.clip(ln_lr, *(LN10 * bounds_at(bounds, self.clearness).T))
        validations, scores, same = {}, {}, self.same
        for number, name in enumerate(self.class_names.tolist()):
            rows = scored[self.classes[scored] == number]
            validations[name] = validate_trials(name, reported[rows], self.speakers[rows])
            scores[name] = _quantile_trials(reported[rows] / LN10, same[rows])
        return Fusion(calibration, bounds, validations, scores)

    def _bounds(self, ln_lr: Floats, scored: Integers, widest: float) -> Floats:
        table, order = [], scored[np.argsort(self.clearness[scored])]
        for rows in np.split(order, (np.array(_CLEARNESS_QUANTILES) * len(order)).astype(int)):
            ends = supported_bounds(ln_lr[rows], self.speakers[rows], self.sessions[rows])
            table.append([np.median(self.clearness[rows]), *np.clip(ends, -widest, widest)])
        return np.array(table, float)


def stacked_fusion(
    design: Design,
    outcomes: Mapping[str, Floats],
    profile: Profile,
    subset: Subset,
) -> Fusion | None:
    """`outcomes` holds each system's cross-validated ln LR and trust, shape (trials, 2)."""
    if set(subset) - set(outcomes):
        return None
    ln_lrs, trusts = np.stack([outcomes[name] for name in subset]).astype(float).T
    inputs = StackedCalibration.inputs(ln_lrs, trusts)
    scored, same = np.asarray(np.isfinite(inputs).all(axis=1)), design.same

    def fitted(rows: Mask) -> Floats:
        return StackedCalibration.fit_weights(inputs[rows], same[rows], design.weights[rows])

    def predict(split: Split) -> Floats:
        return inputs[split.tested] @ fitted(split.training & scored)

    ln_lr = leave_speakers_out(design.folds, predict)
    alone = (profile.fusions[name,].calibration for name in subset)
    parts = [part for part in alone if isinstance(part, Calibration)]
    calibration = StackedCalibration(parts, fitted(scored))
    if not calibration.weights[1:].any():  # the leader alone, with its own, larger validation
        return replace(profile.fusions[subset[:1]], calibration=calibration)
    widest = profile.limits.widest_log10_lr(profile.systems[name] for name in subset)
    return design.fusion(calibration, np.column_stack([ln_lr, trusts[:, 0]]), widest)


def _quantile_trials(log10_lr: Floats, same: Mask) -> Floats:
    levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    values = np.concatenate([np.quantile(log10_lr[same == flag], levels) for flag in (True, False)])
    return np.column_stack([values, np.repeat([1, 0], _QUANTILES)]).astype(np.float16)
