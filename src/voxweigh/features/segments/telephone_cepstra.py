"""The front end of Zetterholm, Blomberg and Elenius (2004): 39 numbers every 10 ms at 8 kHz."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxweigh.arrays import Floats
from voxweigh.audio.decoding import Block, resample
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features.cepstra import cosine_transform, slopes
from voxweigh.features.filterbank import DB_PER_NEPER, FRAMES_PER_S, mel_triangles

STATIC = 13  # energy, then 12 cepstra

_RATE_HZ = 8000
_WINDOW, _FFT_SIZE = 205, 256  # 25.6 ms
_BANDS, _LOW_HZ, _HIGH_HZ = 24, 300, 3400
_PREEMPHASIS = 0.97
_DEPTH_DB = 45  # under the loud frames: deeper silence belongs to the channel
_FRAMES_AT_ONCE = 4096

_TRIANGLES = mel_triangles(_BANDS, (_LOW_HZ, _HIGH_HZ), _FFT_SIZE, _RATE_HZ)[0]


def telephone_cepstra(samples: Floats, speed: float = 1.0) -> Floats:
    """Return log energy, 12 mel cepstra and both derivatives (frames, 39) of 16 kHz samples.

    Energy is relative to the loud frames, so nothing depends on the level. `speed` plays the
    samples faster.
    """
    blocks = resample(iter([Block(samples[:, None], round(speed * RATE_HZ))]), _RATE_HZ)
    narrow = np.concatenate([*blocks, np.zeros(_WINDOW // 2, np.float32)])
    narrow = np.pad(narrow, (0, max(0, _WINDOW - len(narrow))))
    narrow[1:] -= _PREEMPHASIS * narrow[:-1]
    frames = sliding_window_view(narrow, _WINDOW)[:: _RATE_HZ // FRAMES_PER_S]
    parts = np.array_split(frames, len(frames) // _FRAMES_AT_ONCE + 1)
    power = np.concatenate([_band_powers(part) for part in parts])
    power /= max(float(np.quantile(power.mean(axis=1), 0.99)), 1e-20)
    power += np.exp(-_DEPTH_DB / DB_PER_NEPER)
    static = cosine_transform(np.log(power), STATIC)
    static[:, 0] = np.log(power.mean(axis=1))
    first = slopes(static)
    return np.hstack([static, first, slopes(first)], dtype=np.float32)


def _band_powers(frames: Floats) -> Floats:
    spectrum = np.fft.rfft(frames * np.hamming(_WINDOW).astype(np.float32), _FFT_SIZE)
    powers: Floats = (spectrum.real**2 + spectrum.imag**2) @ _TRIANGLES.astype(np.float32)
    return powers
