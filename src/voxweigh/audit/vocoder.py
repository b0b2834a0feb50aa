"""Praat's linear-prediction vocoder, with the envelope as mel cepstra that can be averaged."""

import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call
from scipy.linalg import solve_toeplitz

from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features.filterbank import FRAMES_PER_S, HOP

COEFFICIENTS = 32

_LPC_ORDER = 28
_FFT_SIZE = 512
_WINDOW_S = 0.02
_EMPHASIS_HZ = 50.0
_PITCH_RANGE_HZ = (65.0, 500.0)
_SUBSTEPS = 2  # filters a frame: larger jumps between them click
_MARGIN_SAMPLES = 1600  # Praat analyses no frame near the ends


@dataclass(frozen=True)
class Speech:
    """Speech as the vocoder describes it, in frames centred every 10 ms from 5 ms on.

    Attributes:
        cepstra: Of the natural-log power envelope on the mel scale, shape (frames, 32).
        f0_hz: 0 where a frame is unvoiced.
    """

    cepstra: Floats
    f0_hz: Floats


def analyse(samples: Floats) -> Speech:
    """Measure the spectral envelope and F0 of samples at 16 kHz."""
    count = len(samples) // HOP
    dither = 1e-5 * np.random.default_rng(0).standard_normal(len(samples) + 2 * _MARGIN_SAMPLES)
    sound = parselmouth.Sound(
        np.pad(samples, _MARGIN_SAMPLES) + dither, RATE_HZ, -_MARGIN_SAMPLES / RATE_HZ
    )
    times = (np.arange(count) + 0.5) / FRAMES_PER_S
    step = 1 / FRAMES_PER_S

    pitch = sound.to_pitch_ac(step, _PITCH_RANGE_HZ[0], pitch_ceiling=_PITCH_RANGE_HZ[1])
    f0_hz = pitch.selected_array["frequency"][np.rint((times - pitch.x1) / step).astype(int)]

    lpc = call(sound, "To LPC (autocorrelation)", _LPC_ORDER, _WINDOW_S, step, _EMPHASIS_HZ)
    matrix = call(lpc, "Down to Matrix (lpc)")
    rows = matrix.values.T[np.rint((times - matrix.x1) / step).astype(int)]
    shape = np.abs(np.fft.rfft(np.column_stack([np.ones(count), rows]), _FFT_SIZE)) ** -2
    sound.pre_emphasize(_EMPHASIS_HZ, normalize=False)
    energy = (
        sound.values[0, _MARGIN_SAMPLES - HOP : _MARGIN_SAMPLES + (count + 1) * HOP] ** 2
    ).reshape(-1, HOP)
    power = np.convolve(energy.mean(axis=1), (0.2, 0.6, 0.2), "valid")
    envelope = np.log(shape * (power / shape.mean(axis=1))[:, None])
    to_cepstra, _ = _mel_cosine_bases()
    return Speech((envelope @ to_cepstra).astype(np.float32), f0_hz.astype(np.float32))


def synthesise(speech: Speech, rng: np.random.Generator) -> Floats:
    """Filter pulses and noise by the envelope, and return 16 kHz samples that peak at 0.7."""
    count = len(speech.f0_hz)
    places = np.clip((np.arange(count * _SUBSTEPS) + 0.5) / _SUBSTEPS - 0.5, 0, count - 1)
    cepstra = np.column_stack([np.interp(places, range(count), c) for c in speech.cepstra.T])
    _, to_log_spectrum = _mel_cosine_bases()
    autocorrelations = np.fft.irfft(np.exp(cepstra @ to_log_spectrum))[:, : _LPC_ORDER + 1]
    autocorrelations[:, 0] *= 1 + 1e-7  # keeps the filters stable
    filters = np.array([solve_toeplitz(row[:-1], -row[1:]) for row in autocorrelations])
    gains = np.sqrt(
        np.maximum(autocorrelations[:, 0] + (filters * autocorrelations[:, 1:]).sum(axis=1), 0)
    )
    at = (np.arange(count * HOP) + 0.5) * _SUBSTEPS / HOP - 0.5
    excitation = _excitation(speech.f0_hz, rng) * np.interp(at, range(len(gains)), gains)
    sound = call([_as_lpc(filters), parselmouth.Sound(excitation, RATE_HZ)], "Filter", False)
    sound.de_emphasize(_EMPHASIS_HZ, normalize=False)
    sound.subtract_mean()
    sound.scale_peak(0.7)
    return np.asarray(sound.values[0], np.float32)


def _excitation(f0_hz: Floats, rng: np.random.Generator) -> Floats:
    """Return a source of unit power: pulses with a little breath where voiced, or else noise."""
    noise = rng.standard_normal(len(f0_hz) * HOP)
    voiced = np.flatnonzero(f0_hz)
    if not len(voiced):
        return noise
    tier = call("Create PitchTier", "f0", 0, len(f0_hz) / FRAMES_PER_S)
    for frame in voiced[::2].tolist():
        call(tier, "Add point", (frame + 0.5) / FRAMES_PER_S, float(f0_hz[frame]))
    train = call(tier, "To Sound (pulse train)", RATE_HZ, 1, 0.05, 30, False).values[0]
    contour = np.repeat(np.interp(range(len(f0_hz)), voiced, f0_hz[voiced]), HOP)
    pulses = (np.resize(train, len(noise)) - contour / RATE_HZ) * np.sqrt(RATE_HZ / contour)
    mixed: Floats = np.where(np.repeat(f0_hz > 0, HOP), pulses + 0.15 * noise, noise)
    return mixed


def _as_lpc(filters: Floats) -> parselmouth.Data:
    """Return filters (frames, order) as Praat's LPC object, which it makes only from a file."""
    step = 1 / (FRAMES_PER_S * _SUBSTEPS)
    head = [0, len(filters) * step, len(filters), step, step / 2, 1 / RATE_HZ, _LPC_ORDER]
    frames = (f"{_LPC_ORDER} {' '.join(map(repr, row))} 1" for row in filters.tolist())
    lines = ['File type = "ooTextFile"', 'Object class = "LPC 1"', "", *map(str, head), *frames, ""]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "filters.LPC")
        path.write_text("\n".join(lines), "ascii")
        return parselmouth.read(str(path))


@cache
def _mel_cosine_bases() -> tuple[Floats, Floats]:
    """Return the matrices that take a log spectrum to mel cepstra, and back."""
    mels = np.log1p(np.fft.rfftfreq(_FFT_SIZE, 1 / RATE_HZ) / 1000)
    cosines = np.cos(np.pi * np.outer(np.arange(COEFFICIENTS), mels / mels[-1]))
    weights = np.sqrt(np.gradient(mels))
    return weights[:, None] * np.linalg.pinv(cosines * weights), cosines
