"""GMM voice conversion: a mixture of linear maps (Stylianou, Cappé and Moulines 1998).

The speakers need not say the same words. Frames are paired with their nearest neighbours, and
paired again after each conversion (Erro, Moreno and Bonafonte 2010).
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from voxweigh.arrays import Floats, Integers
from voxweigh.audit.vocoder import Speech
from voxweigh.stats.gmm import Mixture, train_mixture

_COMPONENTS, _ROUNDS = 16, 3
_MATCHED = 13  # coefficients that carry the speech sound
_RIDGE = 20.0  # frames
_MOST_FRAMES = 6000


@dataclass(frozen=True)
class Conversion:
    """Means and deviations are rows for the source, then the target; pitch is ln Hz."""

    mixture: Mixture
    maps: Floats
    spread: Floats
    means: Floats
    deviations: Floats
    pitch: Floats

    def __call__(self, speech: Speech) -> Speech:
        """The source's words and timing with the target's envelope and F0 range."""
        frames = (speech.cepstra - self.means[0]) / self.deviations[0]
        converted = gaussian_filter1d(_design(self.mixture, frames) @ self.maps, 0.6, axis=0)
        cepstra = converted * self.spread * self.deviations[1] + self.means[1]
        (mean, deviation), (target_mean, target_deviation) = self.pitch
        standard = np.clip((np.log(np.maximum(speech.f0_hz, 1)) - mean) / deviation, -3, 3)
        f0_hz = np.exp(target_mean + target_deviation * standard)
        return Speech(cepstra, np.where(speech.f0_hz > 0, f0_hz, 0))


def train_conversion(source: Speech, target: Speech) -> Conversion:
    both = [each.cepstra[:: -(-len(each.cepstra) // _MOST_FRAMES)] for each in (source, target)]
    means, deviations = (np.array([f(c, axis=0) for c in both]) for f in (np.mean, np.std))
    own, wanted = ((c - m) / d for c, m, d in zip(both, means, deviations, strict=True))
    mixture = train_mixture(own[:, :_MATCHED], _COMPONENTS)
    design, converted = _design(mixture, own), own
    scale = np.sqrt(deviations[1, :_MATCHED])
    for _ in range(_ROUNDS):
        there, back = _nearest(converted[:, :_MATCHED] * scale, wanted[:, :_MATCHED] * scale)
        inputs, outputs = np.vstack([design, design[back]]), np.vstack([wanted[there], wanted])
        gram = inputs.T @ inputs + _RIDGE * np.eye(inputs.shape[1], dtype=np.float32)
        maps = np.linalg.solve(gram, inputs.T @ outputs)
        # Averaging muffles the voice, so most of the target's variance is restored.
        spread = np.minimum((design @ maps).std(axis=0) ** -0.8, 2)
        converted = design @ maps * spread
    pitch = np.array([pitch_range(source), pitch_range(target)])
    return Conversion(mixture, maps, spread, means, deviations, pitch)


def pitch_range(speech: Speech) -> tuple[float, float]:
    """The centre and spread of ln F0, by quartiles so that octave errors do not count."""
    voiced = speech.f0_hz[speech.f0_hz > 0]
    low, centre, high = np.quantile(np.log(voiced if len(voiced) else [120.0]), (0.25, 0.5, 0.75))
    return float(centre), max(float(high - low) / 1.349, 0.02)


def _design(mixture: Mixture, frames: Floats) -> Floats:
    """Each component's share of a frame, times the frame."""
    sound = frames[:, :_MATCHED]
    shares = softmax(mixture.log_densities(sound) / 2, axis=1)
    terms = np.column_stack([np.full(len(frames), 4.0), sound])
    products: Floats = shares[:, :, None] * terms[:, None]
    return products.reshape(len(frames), -1).astype(np.float32)


def _nearest(first: Floats, second: Floats) -> tuple[Integers, Integers]:
    products = first @ second.T
    there = (products - 0.5 * (second**2).sum(axis=1)).argmax(axis=1)
    return there, (second @ first.T - 0.5 * (first**2).sum(axis=1)).argmax(axis=1)
