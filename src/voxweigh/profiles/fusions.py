"""A calibration on the examiner's own speakers, with the bounds and record that it earns."""

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.profiles.profile import Fusion
from voxweigh.profiles.validation import supported_bounds, validate_trials
from voxweigh.profiles.validation_trials import ValidationTrials
from voxweigh.stats.fusion import Fuser, PopulationCalibration
from voxweigh.stats.metrics import LN10


def validated_fusion(
    fuser: Fuser,
    ln_lr: Floats,
    *,
    scores: Floats,
    speakers: Integers,
    folds: Integers,
    occasions: Integers,
    samples: Integers,
    title: str,
    highest_log10_lr: float,
) -> Fusion:
    """From each trial's cross-validated ln LR (or NaN). `ValidationTrials` explains the rest."""
    rows = np.isfinite(ln_lr)
    lower, upper = supported_bounds(ln_lr[rows], speakers[rows], occasions[rows])
    upper = min(upper, highest_log10_lr)
    trials = ValidationTrials(
        scores=scores,
        unbounded=ln_lr / LN10,
        bounds=np.broadcast_to([lower, upper], (len(ln_lr), 2)),
        speakers=speakers,
        folds=folds,
        sessions=occasions,
        samples=samples,
    )
    return Fusion(
        PopulationCalibration(**vars(fuser)),
        np.array([[0, lower, upper]]),
        {title: validate_trials(title, trials.log10_lr[rows] * LN10, speakers[rows])},
        {title: np.column_stack([trials.log10_lr, trials.same])},
        {title: trials},
    )
