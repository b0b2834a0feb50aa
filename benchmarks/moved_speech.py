"""A simulated imitator: real speech whose F0 and formants Praat moves by known factors."""

import numpy as np
import parselmouth
from parselmouth.praat import call, run

from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ


def moved(samples: Floats, f0_factor: float, formant_factor: float) -> Floats:
    run("random_initializeWithSeedUnsafelyButPredictably: 1")
    sound = parselmouth.Sound(samples.astype(float), RATE_HZ)
    changed = call(sound, "Change speaker", 60, 500, formant_factor, f0_factor, 1, 1).values[0]
    return (0.7 * changed / np.abs(changed).max()).astype(np.float32)
