"""Likelihood ratios that rest on several comparisons: pooled recordings, a named alternative."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.casework import verbal_scale
from voxweigh.casework.compare import Comparison
from voxweigh.errors import UnsuitableError
from voxweigh.profiles.derived_trials import (
    DerivedCalibration,
    alternative_calibration,
    pooled_calibration,
)
from voxweigh.profiles.validation import Validation
from voxweigh.profiles.validation_trials import ValidationTrials
from voxweigh.stats.fusion import Fuser
from voxweigh.stats.metrics import LN10


@dataclass(frozen=True, kw_only=True)
class Combined:
    """One LR for pooled questioned recordings, or for one named speaker against another.

    Attributes:
        questioned: The name of the pool, or of the recording.
        rows: The places of the recordings that were used among the case's rows, from 0.
        known: The speaker whom an LR above 1 supports.
        alternative: The speaker whom an LR below 1 supports; None for the population.
        score: What was calibrated: the mean, or the difference, of unbounded log10 LRs.
        comparisons: Those that it rests on.
        notes: What a reader must know beside the number.
    """

    questioned: str
    rows: Sequence[int]
    known: str
    alternative: str | None = None
    refused: str | None = None
    notes: Sequence[str] = ()
    score: float | None = field(default=None, repr=False)
    calibration: DerivedCalibration | None = field(default=None, repr=False)
    comparisons: Sequence[Comparison] = field(default=(), repr=False)

    @property
    def bounds(self) -> tuple[float, float] | None:
        return self.calibration.bounds if self.calibration else None

    @property
    def validation(self) -> Validation | None:
        return self.calibration.validation if self.calibration else None

    @property
    def log10_lr(self) -> float | None:
        if self.calibration is None or self.score is None:
            return None
        return float(np.clip(self.calibration.unbounded(self.score), *self.calibration.bounds))

    @property
    def at_bound(self) -> bool:
        if self.bounds is None or self.log10_lr is None:
            return False
        return bool(np.isclose(self.log10_lr, self.bounds).any())

    @property
    def verbal(self) -> str | None:
        if self.log10_lr is None:
            return None
        scale = self.comparisons[0].case.scale
        if self.alternative is None:
            return verbal_scale.verbal(self.log10_lr, scale)
        return verbal_scale.verbal(self.log10_lr, scale, favoured=(self.known, self.alternative))

    @property
    def statement(self) -> str | None:
        if self.log10_lr is None:
            return None
        if self.alternative is None:
            same = f"{self.known} is the one voice in the pooled recordings"
            different = self.comparisons[0].method.tested_propositions[1]
        else:
            same, different = (f"the speaker is {n}" for n in (self.known, self.alternative))
        return verbal_scale.statement(self.log10_lr, same, different)

    def to_dict(self) -> dict[str, Any]:
        return {
            "questioned": self.questioned,
            "rows": list(self.rows),
            "known": self.known,
            "alternative": self.alternative,
            "log10_lr": self.log10_lr,
            "bounds": self.bounds and list(self.bounds),
            "verbal": self.verbal,
            "statement": self.statement,
            "refused": self.refused,
            "validation": self.validation and asdict(self.validation),
            "notes": list(self.notes),
        }


def pooled(question: Combined) -> Combined:
    """Answer a question whose `comparisons` are of one voice's recordings with one speaker."""
    comparisons = question.comparisons
    if len(comparisons) < 2:
        return replace(
            question, refused="Fewer than two of its recordings have a likelihood ratio."
        )
    bounds = np.array([each.bounds for each in comparisons])
    # The built-in trials are a sparse sample, in which few share both a speaker and a model.
    if not all(each.profile.record and _kept_trials(each) for each in comparisons):
        return _averaged(question, bounds)
    try:
        limits = float(bounds[:, 0].min()), float(bounds[:, 1].max())
        calibration = pooled_calibration(_validation_trials(comparisons), limits)
    except UnsuitableError as error:
        return replace(question, refused=str(error))
    return replace(question, score=float(np.mean(_unbounded(comparisons))), calibration=calibration)


def _averaged(question: Combined, bounds: Floats) -> Combined:
    """Pool without trials to calibrate on, by the mean of the reported log LRs.

    Cllr is convex, so that mean costs no more than its members do on average. The worst of their
    validations therefore holds for it.
    """
    validations = [each.validation for each in question.comparisons if each.validation]
    lower, upper = bounds.mean(axis=0).tolist()
    unchanged = DerivedCalibration(
        fuser=Fuser(np.array([0, LN10]), np.empty((2, 0))),
        bounds=(lower, upper),
        validation=max(validations, key=lambda each: each.cllr),
        trials=None,
    )
    values = [each.log10_lr for each in question.comparisons if each.log10_lr is not None]
    return replace(question, score=float(np.mean(values)), calibration=unchanged)


def against_alternative(question: Combined) -> Combined:
    """Answer a question whose `comparisons` are of one recording with the two named speakers."""
    comparisons = question.comparisons
    if len(comparisons) < 2:
        return replace(
            question, refused="It needs a likelihood ratio for each of the two speakers."
        )
    known_log10_lr, alternative_log10_lr = _unbounded(comparisons)
    if max(known_log10_lr, alternative_log10_lr) < 0:
        reason = (
            f"The recording supports neither {question.known} nor {question.alternative} over a "
            "stranger, and the choice between them was tested only where one of the two speaks."
        )
        return replace(question, refused=reason)
    try:
        limit = min(each.bounds[1] for each in comparisons if each.bounds)
        first, second = _validation_trials(comparisons)
        calibration = alternative_calibration(first, second, limit)
    except UnsuitableError as error:
        return replace(question, refused=str(error))
    return replace(question, score=known_log10_lr - alternative_log10_lr, calibration=calibration)


def _unbounded(comparisons: Sequence[Comparison]) -> list[float]:
    return [each.unbounded for each in comparisons if each.unbounded is not None]


def _kept_trials(comparison: Comparison) -> ValidationTrials | None:
    assert comparison.validation
    return comparison.profile.trials(comparison.validation)


def _validation_trials(comparisons: Sequence[Comparison]) -> list[ValidationTrials]:
    """Return each comparison's scored trials, with the speakers numbered alike in all."""
    records = [each.profile.record for each in comparisons]
    names = sorted({speaker for record in records if record for speaker, _ in record.sessions})
    found = []
    for comparison, record in zip(comparisons, records, strict=True):
        trials = _kept_trials(comparison)
        if trials is None:
            raise UnsuitableError(
                "This profile has not kept the trials on which such a question could be tested. "
                "Give a population."
            )
        if record:  # a speaker who is unusable in one pair of conditions has no number there
            numbers = np.searchsorted(names, sorted({speaker for speaker, _ in record.sessions}))
            trials = replace(trials, speakers=numbers[trials.speakers])
        found.append(trials.scored())
    return found
