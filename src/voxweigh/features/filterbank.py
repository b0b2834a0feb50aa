"""Kaldi's 80-band log-mel filterbank, on which every other feature is built."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxweigh.arrays import Floats, Span
from voxweigh.audio.recording import RATE_HZ

BANDS = 80
FRAMES_PER_S = 100
HOP = RATE_HZ // FRAMES_PER_S
WINDOW = 400
DB_PER_NEPER = 10 / float(np.log(10))

_FFT_SIZE = 512
_PREEMPHASIS = 0.97
_SMALLEST_POWER = 1e-13
_FRAMES_AT_ONCE = 256  # keeps the intermediate arrays in the processor's cache


def mel_triangles(bands: int, range_hz: Span, fft_size: int, rate_hz: int) -> tuple[Floats, Floats]:
    """Return each FFT bin's weight in each band (bins, bands), and the bands' centres in Hz."""
    edges = np.linspace(np.log1p(range_hz[0] / 700), np.log1p(range_hz[1] / 700), bands + 2)
    bins = np.log1p(np.fft.rfftfreq(fft_size, 1 / rate_hz) / 700)
    weights = np.maximum(0, 1 - np.abs(bins[:, None] - edges[1:-1]) / np.diff(edges)[0])
    return weights, 700 * np.expm1(edges[1:-1])


_TRIANGLES, CENTRES_HZ = mel_triangles(BANDS, (20, RATE_HZ / 2), _FFT_SIZE, RATE_HZ)
_WEIGHTS = (_TRIANGLES * _FFT_SIZE**2).astype(np.float32)
_POVEY = (np.hanning(WINDOW) ** 0.85).astype(np.float32)


def frame_count(samples: int) -> int:
    """Return how many whole frames fit in this many samples."""
    return max(0, 1 + (samples - WINDOW) // HOP)


def log_mel(samples: Floats) -> Floats:
    """Return the natural-log band powers of 16 kHz samples in [-1, 1], shape (frames, 80).

    Frames are 25 ms long, 10 ms apart and lie wholly inside the audio. There is no dither.
    """
    count = frame_count(len(samples))
    power = np.empty((count, BANDS), np.float32)
    if not count:
        return power
    samples = samples.astype(np.float32, copy=False)
    # The window is zero at a frame's first sample, so the whole signal can be emphasised at once.
    emphasised = samples.copy()
    emphasised[1:] -= _PREEMPHASIS * samples[:-1]
    frames = sliding_window_view(emphasised, WINDOW)[::HOP]
    offsets = sliding_window_view(samples, WINDOW)[::HOP].mean(axis=1) * (1 - _PREEMPHASIS)
    padded = np.zeros((min(count, _FRAMES_AT_ONCE), _FFT_SIZE), np.float32)
    for start in range(0, count, _FRAMES_AT_ONCE):
        part, size = slice(start, start + _FRAMES_AT_ONCE), min(_FRAMES_AT_ONCE, count - start)
        np.multiply(frames[part] - offsets[part, None], _POVEY, out=padded[:size, :WINDOW])
        # Without a norm, NumPy transforms in double precision and takes four times as long.
        spectrum = np.fft.rfft(padded[:size], norm="forward")
        np.matmul(spectrum.real**2 + spectrum.imag**2, _WEIGHTS, out=power[part])
    return np.log(np.maximum(power, _SMALLEST_POWER, out=power), out=power)


def streamed_log_mel(blocks: Iterable[Floats]) -> Floats:
    """Return `log_mel` of consecutive blocks, in half precision so that hours fit in memory."""
    frames = np.empty((0, BANDS), np.float16)
    left: Floats = np.empty(0, np.float32)
    for block in blocks:
        left = np.concatenate([left, block])
        new, start = log_mel(left), len(frames)
        frames.resize((start + len(new), BANDS), refcheck=False)  # joining pieces would double it
        frames[start:] = new
        left = left[len(new) * HOP :]
    return frames


def bands_between(low_hz: float, high_hz: float) -> slice:
    """Return the bands whose centres lie in this range."""
    return slice(*np.searchsorted(CENTRES_HZ, (low_hz, high_hz)).tolist())
