"""A calibration on the examiner's own speakers, with the bounds and record that it earns."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Integers
from voxweigh.profiles.profile import Fusion
from voxweigh.profiles.validation import supported_bounds, validate_trials
from voxweigh.profiles.validation_trials import ValidationTrials
from voxweigh.stats.fusion import PopulationCalibration
from voxweigh.stats.metrics import LN10

FEWEST_RETURNING_OF_A_SEX = 3  # with fewer, an interval would claim certainty


def validated_fusion(
    calibration: PopulationCalibration,
    ln_lr: Floats,
    *,
    scores: Floats,
    speakers: Integers,
    folds: Integers,
    sessions: Integers,
    samples: Integers,
    title: str,
    highest_log10_lr: float,
    sexes: NDArray[np.str_] | None = None,
    hears_sex: bool = True,
) -> Fusion:
    """Bound and validate a calibration, for each sex apart and for all its trials together.

    Args:
        ln_lr: Each trial's cross-validated ln LR, or NaN. `ValidationTrials` explains the rest.
        sexes: Each speaker's sex, by their number. Pairs of women say nothing on how often a man
            is mistaken for another, so each sex's trials are held to their own bounds.
        hears_sex: Whether a case's sex can be told. If not, every trial gets the narrower bounds.
    """
    trials = ValidationTrials(
        scores=scores,
        unbounded=ln_lr / LN10,
        bounds=np.zeros((len(ln_lr), 2)),
        speakers=speakers,
        folds=folds,
        sessions=sessions,
        samples=samples,
    )
    by_sex = {}
    trial_sexes = np.full(len(ln_lr), "") if sexes is None else sexes[speakers[:, 1]]
    for sex in ("f", "m"):
        rows = trial_sexes == sex
        if _can_validate(own := trials.of(rows)):
            trials.bounds[rows] = _supported(own, highest_log10_lr)
            by_sex[sex] = _fusion(calibration, trials.of(rows), title, trials.bounds[rows][0])
    bounds = _narrowest(by_sex.values()) if by_sex else _supported(trials, highest_log10_lr)
    if not hears_sex:
        trials.bounds[:] = bounds
        return _fusion(calibration, trials, title, bounds)
    trials.bounds[~trials.bounds.any(axis=1)] = bounds
    return replace(_fusion(calibration, trials, title, bounds), by_sex=by_sex)


def capped_by_sex(fusion: Fusion, speakers_by_sex: dict[str, int]) -> Fusion:
    """Migrate a fusion of version 1, which counted both sexes' pairs together.

    Its trials do not say whose they are, so each sex keeps the whole validation. Its bounds are
    held to the number of pairs that its speakers can form, and a voice of unclear sex gets the
    narrower ones.
    """
    by_sex = {}
    for sex, count in speakers_by_sex.items():
        widest = math.log10(max(1, math.comb(count, 2)))
        by_sex[sex] = replace(fusion, bounds=np.clip(fusion.bounds, -widest, widest))
    counted = [by_sex[s] for s, n in speakers_by_sex.items() if n >= FEWEST_RETURNING_OF_A_SEX]
    narrowest = np.array([[0, *_narrowest([fusion, *counted])]])
    return replace(fusion, bounds=narrowest, by_sex=by_sex)


def _narrowest(fusions: Iterable[Fusion]) -> Floats:
    """Return the lower and the upper log10 bound that all these fusions support."""
    tables = np.concatenate([fusion.bounds for fusion in fusions])
    return np.array([tables[:, 1].max(), tables[:, 2].min()])


def _can_validate(trials: ValidationTrials) -> bool:
    scored = trials.scored()
    returning = np.unique(scored.speakers[scored.same])
    return len(returning) >= FEWEST_RETURNING_OF_A_SEX and not scored.same.all()


def _supported(trials: ValidationTrials, highest_log10_lr: float) -> Floats:
    scored = trials.scored()
    lower, upper = supported_bounds(scored.unbounded * LN10, scored.speakers, scored.sessions)
    return np.array([lower, min(upper, highest_log10_lr)])


def _fusion(
    calibration: PopulationCalibration, trials: ValidationTrials, title: str, bounds: Floats
) -> Fusion:
    scored = trials.scored()
    return Fusion(
        calibration,
        np.array([[0, *bounds]]),
        {title: validate_trials(title, scored.log10_lr * LN10, scored.speakers)},
        {title: np.column_stack([trials.log10_lr, trials.same])},
        {title: trials},
    )
