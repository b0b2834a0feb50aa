"""A calibration on the examiner's own speakers, with the bounds and record that it earns."""

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.profiles.profile import Fusion, Subset
from voxweigh.profiles.validation import HIGHEST_WITHOUT_NEURAL, supported_bounds, validate_trials
from voxweigh.stats.fusion import Fuser, PopulationCalibration
from voxweigh.stats.metrics import LN10


def validated_fusion(
    fuser: Fuser, ln_lr: Floats, speakers: Integers, occasions: Integers, title: str, subset: Subset
) -> Fusion:
    """From each trial's cross-validated ln LR (or NaN), and its two speakers and occasions."""
    rows = np.isfinite(ln_lr)
    lower, upper = supported_bounds(ln_lr[rows], speakers[rows], occasions[rows])
    if "neural" not in subset:
        upper = min(upper, HIGHEST_WITHOUT_NEURAL)
    bounded = np.clip(ln_lr / LN10, lower, upper)
    return Fusion(
        PopulationCalibration(**vars(fuser)),
        np.array([[0, lower, upper]]),
        {title: validate_trials(title, bounded[rows] * LN10, speakers[rows])},
        {title: np.column_stack([bounded, speakers[:, 0] == speakers[:, 1]])},
    )
