"""GMM voice conversion: a mixture of linear maps (Stylianou, Cappé and Moulines 1998).

The speakers need not say the same words. Frames are paired with their nearest neighbours, and
paired again after each conversion (Erro, Moreno and Bonafonte 2010).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from voxweigh.arrays import Floats, Integers
from voxweigh.audit.vocoder import Speech
from voxweigh.stats.models.gmm import Mixture, train_mixture

_COMPONENTS = 16
_PAIRING_ROUNDS = 3
_PHONETIC_COEFFICIENTS = 13  # the first cepstra, which carry the speech sound
_RIDGE_FRAMES = 20.0
_MOST_FRAMES = 6000
_FALLBACK_F0_HZ = 120.0
_QUARTILE_RANGE_IN_DEVIATIONS = 1.349  # of a normal distribution


class SpeakerStatistics(NamedTuple):
    """The mean and standard deviation of a speaker's cepstra, and of ln F0 in Hz."""

    means: Floats
    deviations: Floats
    log_f0_centre: float
    log_f0_spread: float

    def standardised(self, cepstra: Floats) -> Floats:
        """Return cepstra in standard deviations from this speaker's mean."""
        return (cepstra - self.means) / self.deviations


@dataclass(frozen=True)
class Conversion:
    """A trained conversion from one speaker's voice to another's.

    Attributes:
        mixture: Divides the source's frames into classes of sound.
        maps: The linear maps of all classes, stacked: shape (regressors, coefficients).
        gains: Restores the variance of each converted coefficient.
    """

    mixture: Mixture
    maps: Floats
    gains: Floats
    source: SpeakerStatistics
    target: SpeakerStatistics

    def __call__(self, speech: Speech) -> Speech:
        """Return the source's words and timing with the target's envelope and F0 range."""
        source, target = self.source, self.target
        mapped = _regressors(self.mixture, source.standardised(speech.cepstra)) @ self.maps
        smoothed = gaussian_filter1d(mapped, 0.6, axis=0)
        cepstra = smoothed * self.gains * target.deviations + target.means

        log_f0 = np.log(np.maximum(speech.f0_hz, 1)).astype(float)
        z_scores = np.clip((log_f0 - source.log_f0_centre) / source.log_f0_spread, -3, 3)
        f0_hz = np.exp(target.log_f0_centre + target.log_f0_spread * z_scores)
        return Speech(cepstra, np.where(speech.f0_hz > 0, f0_hz, 0))


def train_conversion(source: Speech, target: Speech) -> Conversion:
    """Fit a conversion from the speaker of `source` to the speaker of `target`."""
    source_frames, source_statistics = _standardised_frames(source)
    target_frames, target_statistics = _standardised_frames(target)
    phonetic = slice(_PHONETIC_COEFFICIENTS)
    mixture = train_mixture(source_frames[:, phonetic], _COMPONENTS)
    regressors = _regressors(mixture, source_frames)
    weights = np.sqrt(target_statistics.deviations[phonetic])

    converted = source_frames
    for _ in range(_PAIRING_ROUNDS):
        ours, theirs = converted[:, phonetic] * weights, target_frames[:, phonetic] * weights
        # Pairs are sought from both sides, so that every target frame is used.
        inputs = np.vstack([regressors, regressors[_nearest(theirs, ours)]])
        outputs = np.vstack([target_frames[_nearest(ours, theirs)], target_frames])
        gram = inputs.T @ inputs + _RIDGE_FRAMES * np.eye(inputs.shape[1], dtype=np.float32)
        maps = np.linalg.solve(gram, inputs.T @ outputs)
        # Averaging muffles the voice, so most of the target's variance is restored.
        gains = np.minimum((regressors @ maps).std(axis=0) ** -0.8, 2)
        converted = regressors @ maps * gains
    return Conversion(mixture, maps, gains, source_statistics, target_statistics)


def pitch_range(speech: Speech) -> tuple[float, float]:
    """Return the centre and spread of ln F0, by quartiles so that octave errors do not count."""
    voiced = speech.f0_hz[speech.f0_hz > 0]
    if not len(voiced):
        voiced = np.array([_FALLBACK_F0_HZ])
    low, centre, high = np.quantile(np.log(voiced), (0.25, 0.5, 0.75))
    return float(centre), max(float(high - low) / _QUARTILE_RANGE_IN_DEVIATIONS, 0.02)


def _standardised_frames(speech: Speech) -> tuple[Floats, SpeakerStatistics]:
    """Return evenly spaced frames, at most `_MOST_FRAMES`, and the statistics that scaled them."""
    cepstra = speech.cepstra[:: math.ceil(len(speech.cepstra) / _MOST_FRAMES)]
    centre, spread = pitch_range(speech)
    statistics = SpeakerStatistics(cepstra.mean(axis=0), cepstra.std(axis=0), centre, spread)
    return statistics.standardised(cepstra), statistics


def _regressors(mixture: Mixture, frames: Floats) -> Floats:
    """Return each component's posterior for a frame, times a constant and the frame."""
    sound = frames[:, :_PHONETIC_COEFFICIENTS]
    posteriors = softmax(mixture.log_densities(sound) / 2, axis=1)
    terms = np.column_stack([np.full(len(frames), 4.0), sound])
    products: Floats = posteriors[:, :, None] * terms[:, None]
    return products.reshape(len(frames), -1).astype(np.float32)


def _nearest(queries: Floats, candidates: Floats) -> Integers:
    """Return the row of the nearest candidate to each query, by Euclidean distance."""
    rows: Integers = (queries @ candidates.T - 0.5 * (candidates**2).sum(axis=1)).argmax(axis=1)
    return rows
