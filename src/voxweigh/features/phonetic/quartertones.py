"""Spectra of a recording's speech in 168 quartertones from 64 to 8192 Hz, epoch by epoch."""

import numpy as np

from voxweigh.arrays import Floats, Mask, Seconds
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features.conditions import Conditions
from voxweigh.features.filterbank import HOP
from voxweigh.features.item import Item

QUARTERTONES = 168
EDGES_HZ: Floats = 64 * 2 ** (np.arange(QUARTERTONES + 1) / 24)
CENTRES_HZ: Floats = np.sqrt(EDGES_HZ[:-1] * EDGES_HZ[1:])
EPOCH_S, PERCENTILES = 0.25, (25, 95)
LEAST_PATTERN_S = 1.5

_LEVEL_BANDS = (CENTRES_HZ > 300) & (CENTRES_HZ < 3400)  # what every channel passes
_DEPTH_DB = 90
_SAMPLES_AT_ONCE = 500_000
_NARROWBAND_TOP_HZ = 3500
_WIDEBAND_TOP = 0.95  # of the bandwidth, where resamplers start to cut


def spectral_pattern(item: Item) -> Floats:
    """Return each quartertone's lower and upper bound in dB, shape (2, 168).

    Bands that the channel does not carry are NaN, and with too little speech all are.
    """
    samples = speech_samples(item)
    if len(samples) < LEAST_PATTERN_S * RATE_HZ:
        return np.full((2, QUARTERTONES), np.nan, np.float32)
    bounds = np.percentile(quartertone_spectra(samples, EPOCH_S, overlap=2), PERCENTILES, axis=0)
    return np.where(carried_bands(item.conditions), bounds, np.nan).astype(np.float32)


def speech_samples(item: Item) -> Floats:
    """Return the item's samples with the pauses cut out."""
    frames = item.audio[: len(item.audio) // HOP * HOP].reshape(-1, HOP)
    return frames[item.speech_indices[item.speech_indices < len(frames)]].ravel()


def quartertone_spectra(samples: Floats, epoch_s: Seconds, *, overlap: int = 1) -> Floats:
    """Return each epoch's band powers in dB (epochs, 168). `overlap` epochs cover each sample.

    0 dB is the median epoch's power from 300 to 3400 Hz, so the recording level does not matter.
    """
    size = round(epoch_s * RATE_HZ)
    if len(samples) < size:
        return np.empty((0, QUARTERTONES), np.float32)
    epochs = np.lib.stride_tricks.sliding_window_view(samples, size)[:: size // overlap]
    window = np.hanning(size).astype(np.float32)
    # A band may be narrower than a bin, so its power is read off the cumulative spectrum.
    edges = np.minimum(EDGES_HZ * size / RATE_HZ + 0.5, size // 2)
    bins, share = edges.astype(int), edges % 1
    pieces = []
    for part in np.array_split(epochs, 1 + epochs.size // _SAMPLES_AT_ONCE):
        spectrum = np.fft.rfft(part * window, norm="forward")
        power = spectrum.real**2 + spectrum.imag**2
        below = np.cumsum(power, axis=1, dtype=float)[:, bins] - (1 - share) * power[:, bins]
        pieces.append(np.diff(below))
    bands = np.concatenate(pieces)
    level = max(float(np.median(bands[:, _LEVEL_BANDS].sum(axis=1))), 1e-30)
    return np.asarray(10 * np.log10(np.maximum(bands / level, 10 ** (-_DEPTH_DB / 10))), np.float32)


def carried_bands(conditions: Conditions) -> Mask:
    """Return a mask of the quartertones that a recording's channel passes."""
    top_hz = _WIDEBAND_TOP * conditions.bandwidth_hz
    # In a wide band, a want of bass is usually the voice's own: nothing lies below its F0.
    bottom_hz = 0.0
    if conditions.narrowband:
        bottom_hz, top_hz = conditions.low_hz, min(top_hz, _NARROWBAND_TOP_HZ)
    return (EDGES_HZ[:-1] >= bottom_hz) & (EDGES_HZ[1:] <= top_hz)
