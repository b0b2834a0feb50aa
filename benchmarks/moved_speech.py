"""A simulated imitator: real speech whose F0 and formants Praat moves by known factors."""

import parselmouth
from parselmouth.praat import call, run

from training.corpora import peak_scaled
from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ


def moved(samples: Floats, f0_factor: float, formant_factor: float) -> Floats:
    """Return 16 kHz samples with their F0 and their formants multiplied by these factors."""
    run("random_initializeWithSeedUnsafelyButPredictably: 1")
    sound = parselmouth.Sound(samples.astype(float), RATE_HZ)
    changed = call(sound, "Change speaker", 60, 500, formant_factor, f0_factor, 1, 1).values[0]
    return peak_scaled(changed)
