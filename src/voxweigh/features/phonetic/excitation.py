"""How regularly the vocal folds beat, by matching each glottal cycle with its two neighbours."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Integers
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features.filterbank import HOP, WINDOW

COLUMNS = ("jitter", "shimmer_db", "harmonicity_db", "h1_h2_db", "h2_h4_db")

_SIZE = 1024  # three cycles at the lowest F0
_SEARCH_SAMPLES = 24  # samples by which a period may differ from the one that F0 gives
_FRAMES_AT_ONCE = 128
_TINY = 1e-12


def cycle_measures(samples: Floats, frames: Integers, f0_hz: Floats) -> Floats:
    """Return the `COLUMNS` at these voiced filterbank frames, of given F0: shape (frames, 5).

    Jitter is the difference of two successive periods over their mean, and shimmer that of two
    cycles' levels. Harmonicity is periodic over aperiodic power. H1, H2 and H4 are harmonics.
    """
    windows = sliding_window_view(np.pad(samples, _SIZE // 2), _SIZE)
    pieces: list[Floats] = [np.empty((0, len(COLUMNS)))]
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        part = slice(start, start + _FRAMES_AT_ONCE)
        segments = windows[frames[part] * HOP + WINDOW // 2]
        pieces.append(_measured(segments - segments.mean(axis=1, keepdims=True), f0_hz[part]))
    return np.concatenate(pieces)


def _measured(segments: Floats, f0_hz: Floats) -> Floats:
    """Return the `COLUMNS` for the cycle in the middle of each segment."""
    rows = np.arange(len(segments))[:, None]
    period = np.rint(RATE_HZ / f0_hz).astype(int)[:, None]
    first = _SIZE // 2 - period // 2
    inside = (np.arange(_SIZE) >= first) & (np.arange(_SIZE) < first + period)
    whole, cycle = (np.fft.rfft(each, norm="ortho") for each in (segments, segments * inside))
    products = np.fft.irfft(whole * cycle.conj(), norm="ortho") * _SIZE**0.5
    running = np.cumsum(segments**2, axis=1)

    def energy(lags: Integers) -> Floats:
        before = first + lags - 1
        found: Floats = np.maximum(running[rows, before + period] - running[rows, before], _TINY)
        return found

    own, offsets = energy(np.zeros_like(period)), np.arange(-_SEARCH_SAMPLES, _SEARCH_SAMPLES + 1)
    neighbours = []
    for side in (-1, 1):
        lags = side * (period + offsets)
        correlation = products[rows, lags] / np.sqrt(own * energy(lags))
        best = np.where(
            np.abs(offsets) < np.minimum(period / 6, _SEARCH_SAMPLES), correlation, -2
        ).argmax(1)
        # A parabola through the peak and its neighbours gives the period between samples.
        left, peak, right = correlation[rows, best[:, None] + (-1, 0, 1)].T
        step = np.clip((right - left) / np.maximum(4 * peak - 2 * (left + right), 1e-6), -0.5, 0.5)
        lag = lags[rows, best[:, None]]
        level_db = 10 * np.log10(energy(lag) / own)[:, 0]
        neighbours.append([side * lag[:, 0] + step, level_db, peak + (right - left) * step / 4])
    periods, levels_db, correlations = np.swapaxes(neighbours, 0, 1)
    periodic = np.clip(correlations.mean(axis=0), 0.1, 0.9999)
    return np.column_stack(
        [
            np.abs(periods[1] - periods[0]) / periods.mean(axis=0),
            np.abs(levels_db).mean(axis=0),
            10 * np.log10(periodic / (1 - periodic)),
            -np.diff(_harmonics_db(whole, f0_hz)),
        ]
    )


def _harmonics_db(spectra: NDArray[np.complex128], f0_hz: Floats) -> Floats:
    """Return the levels of harmonics 1, 2 and 4. A sum of three bins applies the Hann window."""
    bins = np.rint(np.outer(f0_hz, (1, 2, 4)) * _SIZE / RATE_HZ).astype(int)
    near = spectra[np.arange(len(spectra))[:, None, None], bins[..., None] + np.arange(-2, 3)]
    windowed = near[..., 1:-1] - (near[..., :-2] + near[..., 2:]) / 2
    levels: Floats = 10 * np.log10((np.abs(windowed) ** 2).sum(axis=-1) + _TINY)
    return levels
