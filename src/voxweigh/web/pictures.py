"""Waveform, spectrogram and sound for any stretch of a recording, however long.

They are for looking and listening. No result is computed from them.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Seconds
from voxweigh.audio.recording import RATE_HZ

# No upload's name starts with a dot, so none can take the place of these.
SAMPLES, PEAKS, SKETCH = (Path(".view", name) for name in ("samples", "peaks", "sketch.npy"))
FULL_SCALE, PEAK_STEP, SNIPPET, BANDS = 32767, 160, 1024, 128

_FFT_SIZE, _WINDOWS_A_COLUMN = 2 * BANDS, 4
_WIDE_BAND_WINDOW, _WIDE_BAND_UNDER_S = 96, 6  # 6 ms shows the formants
_RANGE_DB, _FAINTEST_TOP_DB = 62, -70
_EMPHASIS = 1 + (np.arange(BANDS) * RATE_HZ / _FFT_SIZE / 500) ** 2


class View:
    """The files of `viewing.view`, as far as they have been written."""

    def __init__(self, folder: Path, channels: int) -> None:
        self._samples, self._peaks = (_mapped(folder / name, channels) for name in (SAMPLES, PEAKS))
        self._sketch = folder / SKETCH
        self.ready_s = len(self._samples) / RATE_HZ

    def sound(self, channel: int, start_s: Seconds, end_s: Seconds) -> Floats:
        part = self._samples[round(start_s * RATE_HZ) : round(end_s * RATE_HZ), channel]
        return part / np.float32(FULL_SCALE)

    def picture(
        self, channel: int, start_s: Seconds, end_s: Seconds, width: int, sketched_s: Seconds
    ) -> bytes:
        """For each column a byte of amplitude; then for each column `BANDS` bytes, up to 8 kHz.

        `sketched_s` is the length that the sketch covers, or 0 where it is not needed.
        """
        edges = (np.linspace(start_s, end_s, width + 1) * RATE_HZ).astype(int)
        ready = int(np.searchsorted(edges[:-1], min(len(self._peaks) * PEAK_STEP, self._count)))
        peaks = np.zeros(width, np.float32)
        windows = np.zeros((width, _WINDOWS_A_COLUMN, _FFT_SIZE), np.float32)
        if ready:
            peaks[:ready] = self._column_peaks(channel, edges[: ready + 1])
            shares = (np.arange(_WINDOWS_A_COLUMN) + 0.5) / _WINDOWS_A_COLUMN
            centres = (edges[:ready, None] + np.diff(edges)[:ready, None] * shares).astype(int)
            places = centres[:, :, None] + np.arange(_FFT_SIZE) - _FFT_SIZE // 2
            windows[:ready] = self._samples[np.clip(places, 0, self._count - 1), channel]
        if sketched_s and ready < width:
            sketch = np.load(self._sketch, mmap_mode="r")
            nearest = (edges[ready:-1] / RATE_HZ / sketched_s * len(sketch)).astype(int)
            snippets = sketch[np.minimum(nearest, len(sketch) - 1), :, channel]
            peaks[ready:] = np.abs(snippets).max(axis=1)
            windows[ready:] = snippets.reshape(-1, _WINDOWS_A_COLUMN, _FFT_SIZE)
        length = _WIDE_BAND_WINDOW if end_s - start_s < _WIDE_BAND_UNDER_S else _FFT_SIZE
        taper = np.pad(np.hanning(length) / length, (_FFT_SIZE - length) // 2) / FULL_SCALE
        power = (np.abs(np.fft.rfft(windows * taper)[..., :BANDS]) ** 2).mean(axis=1)
        level = 10 * np.log10(power * _EMPHASIS + 1e-20)
        top = max(np.quantile(level, 0.999), _FAINTEST_TOP_DB)
        shades = np.clip(1 + (level - top) / _RANGE_DB, 0, 1)
        scaled = np.concatenate([peaks / max(peaks.max(), 30), shades.ravel()])
        return bytes((255 * scaled).astype(np.uint8))

    @property
    def _count(self) -> int:
        return len(self._samples)

    def _column_peaks(self, channel: int, edges: NDArray[np.int_]) -> NDArray[np.int16]:
        coarse = edges[1] - edges[0] >= PEAK_STEP
        values, at = (self._peaks, edges // PEAK_STEP) if coarse else (self._samples, edges)
        sizes = np.abs(values[at[0] : at[-1] + 1, channel])
        peaks: NDArray[np.int16] = np.maximum.reduceat(sizes, at[:-1] - at[0])
        return peaks


def _mapped(path: Path, channels: int) -> NDArray[np.int16]:
    rows = path.stat().st_size // (2 * channels) if path.exists() else 0
    if not rows:
        return np.empty((0, channels), np.int16)
    return np.asarray(np.memmap(path, np.int16, "r", shape=(rows, channels)))
