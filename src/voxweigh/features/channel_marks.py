"""Marks that a room, a line or a disguise leaves on an item's filterbank."""

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.features.conditions import SPEECH_BANDS
from voxweigh.features.f0_sketch import median_f0
from voxweigh.features.item import Item

_MOST_FRAMES = 30_000  # five minutes of speech show them as well as hours do
_SMOOTH_TERMS = 12  # of the spectrum's cosine series: these describe the voice and the microphone
_VOWEL_BANDS = slice(10, 50)


def ripple(item: Item) -> Floats:
    """Return the fine structure of the long-term log spectrum, which one room gives all voices."""
    spectrum = _speech_frames(item)[:, SPEECH_BANDS].mean(axis=0)
    count = len(spectrum)
    angles = np.outer(np.arange(_SMOOTH_TERMS, count), np.arange(count) + 0.5) * np.pi / count
    coefficients: Floats = np.sqrt(2 / count) * np.cos(angles) @ spectrum
    return coefficients.astype(np.float32)


def texture(item: Item) -> Floats:
    """Return each band's spread, its movement and its harmonics' depth, and then the log F0."""
    frames = _speech_frames(item)
    louder = frames[np.argsort(frames[:, _VOWEL_BANDS].max(axis=1))[len(frames) // 2 :]]
    parts = [
        frames.std(axis=0),
        np.abs(np.diff(frames, axis=0)).mean(axis=0),
        np.abs(np.diff(louder, 2, axis=1)).mean(axis=0),
        np.log([median_f0(item)]),
    ]
    return np.concatenate(parts, dtype=np.float32)


def _speech_frames(item: Item) -> Floats:
    return item.frames[item.speech_indices[:_MOST_FRAMES]].astype(np.float32)
