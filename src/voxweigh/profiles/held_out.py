"""The built-in profiles' held-out trials: their bounds and validation, and fusions on demand."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.profiles.profile import Fusion, Profile, Subset, bounds_at
from voxweigh.profiles.validation import (
    ALL_CONDITIONS,
    distinct_pairs,
    supported_bounds,
    validate_trials,
)
from voxweigh.profiles.validation_trials import ValidationTrials
from voxweigh.stats.calibration import Calibration, Calibrator, StackedCalibration
from voxweigh.stats.folds import Split, leave_speakers_out
from voxweigh.stats.metrics import LN10

_QUANTILES = 100
_CLEARNESS_QUANTILES = (0.4, 0.75, 0.93)  # where the trials are divided for bounding
_FEWEST_SPEAKERS, _FEWEST_TRIALS = 12, 60  # of each kind, for a class to have its own validation


@dataclass(frozen=True)
class Design:
    """Who is in each trial, and in what conditions.

    Attributes:
        samples: Each trial's questioned sample and known model, shape (trials, 2).
        owners: Each sample's speaker, session, fold and sex (0 unknown, 1 female, 2 male).
        weights: What each trial counts for in a fit.
        kinds: Each trial's row of `memberships`.
        memberships: Whether a kind of trial belongs to each class, shape (kinds, classes).
        classes: The classes' names.
    """

    samples: Integers
    owners: Integers
    clearness: Floats
    weights: Floats
    kinds: Integers
    memberships: Mask
    classes: NDArray[np.str_]

    @property
    def speakers(self) -> Integers:
        return np.asarray(self.owners[self.samples, 0], int)

    @property
    def sessions(self) -> Integers:
        return np.asarray(self.owners[self.samples, 1], int)

    @property
    def folds(self) -> Integers:
        return np.asarray(self.owners[self.samples, 2], int)

    @property
    def same(self) -> Mask:
        speakers = self.speakers
        return np.asarray(speakers[:, 0] == speakers[:, 1])

    def of(self, rows: Integers | Mask) -> "Design":
        return replace(
            self,
            samples=self.samples[rows],
            clearness=self.clearness[rows],
            weights=self.weights[rows],
            kinds=self.kinds[rows],
        )

    def trials(self, name: str, ln_lr: Floats, scores: Floats, bounds: Floats) -> ValidationTrials:
        """Return a class's trials, from all trials' cross-validated ln LRs and raw scores."""
        rows = self.memberships[self.kinds, self.classes.tolist().index(name)] & np.isfinite(ln_lr)
        own = self.of(rows)
        return ValidationTrials(
            scores=scores[rows].astype(float),
            unbounded=ln_lr[rows].astype(float) / LN10,
            bounds=bounds_at(bounds, own.clearness),
            speakers=own.speakers,
            folds=own.folds,
            sessions=own.sessions,
            samples=own.samples.astype(int),
        )

    def bounds(self, ln_lr: Floats, caps: tuple[float, float]) -> Floats:
        """Return the table of `Fusion.bounds` that cross-validated ln LRs support, within `caps`.

        A case is of one sex, so only as many pairs of speakers count as the rarer sex has.
        """
        speakers, sessions, same = self.speakers, self.sessions, self.same
        sexes, scored = self.owners[self.samples[:, 0], 3], np.flatnonzero(np.isfinite(ln_lr))
        table, order = [], scored[np.argsort(self.clearness[scored], kind="stable")]
        for rows in np.split(order, (np.array(_CLEARNESS_QUANTILES) * len(order)).astype(int)):
            strangers = rows[~same[rows]]
            pairs = min(distinct_pairs(speakers[strangers[sexes[strangers] == s]]) for s in (1, 2))
            ends = supported_bounds(ln_lr[rows], speakers[rows], sessions[rows], pairs)
            table.append([np.median(self.clearness[rows]), *np.clip(ends, *caps)])
        return np.array(table, float)

    def fusion(
        self, calibration: Calibrator, ln_lr: Floats, scores: Floats, bounds: Floats
    ) -> Fusion:
        """Return a fusion with a validation for each class that has enough trials."""
        validations, quantiles, kept = {}, {}, {}
        for name in sorted(self.classes.tolist(), key=lambda name: name != ALL_CONDITIONS):
            trials = self.trials(name, ln_lr, scores, bounds)
            same = trials.same
            enough = min(same.sum(), (~same).sum()) >= _FEWEST_TRIALS
            if enough and len(np.unique(trials.speakers[same])) >= _FEWEST_SPEAKERS:
                validations[name] = validate_trials(name, trials.log10_lr * LN10, trials.speakers)
                quantiles[name], kept[name] = _quantile_trials(trials.log10_lr, same), trials
        return Fusion(calibration, bounds, validations, quantiles, kept)


class TrialsOnDemand(Mapping[str, ValidationTrials]):
    """A fusion's validation trials. They are read only for a report or an export."""

    def __init__(self, fusion: Fusion, read: Callable[[str], ValidationTrials]) -> None:
        self._names, self._read = list(fusion.validations), read

    def __getitem__(self, name: str) -> ValidationTrials:
        if name not in self._names:
            raise KeyError(name)
        return self._read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def stacked_fusion(
    design: Design, outcomes: Mapping[str, Floats], profile: Profile, subset: Subset
) -> Fusion | None:
    """Fuse any systems, from each one's cross-validated ln LRs in `outcomes`."""
    if set(subset) - set(outcomes):
        return None
    ln_lrs = np.column_stack([outcomes[name] for name in subset]).astype(float)
    scored, same = np.asarray(np.isfinite(ln_lrs).all(axis=1)), design.same

    def fitted(rows: Mask) -> Floats:
        return StackedCalibration.fit_weights(ln_lrs[rows], same[rows], design.weights[rows])

    def predict(split: Split) -> Floats:
        return np.asarray(ln_lrs[split.tested] @ fitted(split.training & scored))

    alone = (profile.fusions[name,].calibration for name in subset)
    parts = [part for part in alone if isinstance(part, Calibration)]
    calibration = StackedCalibration(parts, fitted(scored))
    if not calibration.weights[1:].any():  # the leader alone, with its own, larger validation
        return replace(profile.fusions[subset[:1]], calibration=calibration)
    ln_lr = leave_speakers_out(design.folds, predict)
    caps = profile.limits.built_in_caps(profile.systems[name] for name in subset)
    return design.fusion(calibration, ln_lr, ln_lrs, design.bounds(ln_lr, caps))


def _quantile_trials(log10_lr: Floats, same: Mask) -> Floats:
    levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    values = np.concatenate([np.quantile(log10_lr[same == flag], levels) for flag in (True, False)])
    return np.column_stack([values, np.repeat([1, 0], _QUANTILES)]).astype(np.float16)
