"""Cepstra of the spectral envelope within a band, by linear prediction or from mel bands."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features.cepstra import cosine_transform
from voxweigh.features.filterbank import HOP, WINDOW, bands_between, frame_count
from voxweigh.features.item import Item

Band = tuple[float, float]

WIDE: Band = (60.0, 7600.0)
TELEPHONE: Band = (300.0, 3400.0)
COEFFICIENTS = 12
KINDS = ("lpc", "mel")

_ORDERS = {WIDE: 18, TELEPHONE: 12}
_SERIES_LENGTH = 48  # of the cepstrum from which a narrower band's is derived
_FFT_SIZE = 512
_FLOOR = 1e-6  # of a frame's power, so that a pure tone or an empty band stays predictable
_FRAMES_AT_ONCE = 1024


@cache
def envelopes_in(kind: str, band: Band) -> Callable[[Item], Floats]:
    """Return the feature that gives cepstra from 1 up at each frame, shape (frames, at most 12).

    `kind` is `lpc` or `mel`, and `band` is in Hz. Equal arguments give the same function, so that
    an item computes the feature once.
    """

    def envelopes(item: Item) -> Floats:
        if kind == "mel":
            return mel_cepstra(item.frames[: frame_count(len(item.audio))], band)
        if band in _ORDERS:
            return lpc_cepstra(item.audio, band, _ORDERS[band])
        parent = TELEPHONE if TELEPHONE[0] <= band[0] and band[1] <= TELEPHONE[1] else WIDE
        start, end = np.clip((np.array(band) - parent[0]) / (parent[1] - parent[0]), 0, 1)
        kept = int(np.clip(round((end - start) * _ORDERS[parent]), 2, COEFFICIENTS))
        series = lpc_cepstra(item.audio, parent, _ORDERS[parent], _SERIES_LENGTH)
        return series @ band_limiting(start, end - start, _SERIES_LENGTH, kept).astype(np.float32)

    return envelopes


def lpc_cepstra(samples: Floats, band: Band, order: int, count: int = COEFFICIENTS) -> Floats:
    """Return cepstra 1 to `count` of an all-pole fit to each frame's spectrum within `band`.

    This is selective linear prediction (Makhoul 1975): no pole is spent on what a channel has
    filtered out. `samples` are at 16 kHz, and `band` is in Hz.
    """
    if len(samples) < WINDOW:
        return np.empty((0, count), np.float32)
    first, last = (round(hz * _FFT_SIZE / RATE_HZ) for hz in band)
    bins = np.arange(first, last)
    cosines = np.cos(np.pi * np.outer(np.arange(order + 1), bins - first + 0.5) / len(bins))
    cosines *= np.abs(1 - 0.97 * np.exp(2j * np.pi * bins / _FFT_SIZE)) ** 2  # pre-emphasis
    # A recorder's constant offset would leak through the window into the lowest bins.
    centred = np.subtract(samples, samples.mean(), dtype=np.float32)
    frames = sliding_window_view(centred, WINDOW)[::HOP]
    window = np.hamming(WINDOW).astype(np.float32)
    pieces = []
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        part = frames[start : start + _FRAMES_AT_ONCE] * window
        spectrum = np.fft.rfft(part, _FFT_SIZE, norm="forward")[:, first:last]
        autocorrelation = cosines @ (spectrum.real**2 + spectrum.imag**2).T
        autocorrelation[0] = autocorrelation[0] * (1 + _FLOOR) + 1e-30
        pieces.append(_cepstrum(predictor(autocorrelation), count).T.astype(np.float32))
    return np.concatenate(pieces)


def mel_cepstra(log_mel: Floats, band: Band) -> Floats:
    """Return cepstra from 1 up of the filterbank's bands within `band`, which is in Hz."""
    inside = log_mel[:, bands_between(*band)].astype(np.float32)
    width = inside.shape[1]
    cepstra: Floats = cosine_transform(inside, min(COEFFICIENTS + 1, width)) / (2 * width) ** 0.5
    return cepstra[:, 1:]


def band_limiting(start: float, width: float, length: int, kept: int) -> Floats:
    """Return the matrix (length, kept) from cepstra to those of a part of their band.

    `start` and `width` are fractions of that band, and the cepstra count from 1 (Clermont 2022).
    """
    rates = np.arange(1, length + 1)[:, None] * width
    phases = np.pi * np.arange(1, length + 1)[:, None] * start
    halves = [(rates + sign * np.arange(1, kept + 1)) / 2 for sign in (1, -1)]
    return np.asarray(sum(np.sinc(half) * np.cos(phases + np.pi * half) for half in halves))


def predictor(autocorrelation: Floats) -> Floats:
    """Run Levinson's recursion on all frames at once: (order + 1, frames) to (order, frames)."""
    taps = np.zeros_like(autocorrelation[1:])
    error = autocorrelation[0].copy()
    for n in range(len(taps)):
        predicted = (taps[:n] * autocorrelation[n:0:-1]).sum(axis=0)
        taps[n] = (autocorrelation[n + 1] - predicted) / error
        taps[:n] -= taps[n] * taps[:n][::-1]
        error *= 1 - taps[n] ** 2
    return taps


def _cepstrum(taps: Floats, count: int) -> Floats:
    """Convert predictor coefficients (order, frames) to cepstra (count, frames)."""
    padded = np.pad(taps, ((0, max(0, count - len(taps))), (0, 0)))
    cepstrum = padded[:count].copy()
    for n in range(1, count):
        cepstrum[n] += np.arange(1, n + 1) / (n + 1) @ (cepstrum[:n] * padded[n - 1 :: -1])
    return cepstrum
