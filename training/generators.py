"""Speech generators from outside the package: vocoder copies of real speech, and synthesisers."""

import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call
from scipy import fft
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.signal import ShortTimeFFT
from scipy.signal.windows import hann

from voxweigh.arrays import Floats, sigmoid
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.audit import vocoder

PIPER_VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
FLITE_VOICES = ("kal16", "awb", "rms", "slt")
ESPEAK_VOICES = ("en-us", "en-gb+m3", "en-us+f2", "en-gb+f4", "en-us+klatt", "en-gb+klatt2")


def lpc_copy(samples: Floats, rng: np.random.Generator) -> Floats:
    return vocoder.synthesise(vocoder.analyse(samples), rng)


def world_copy(samples: Floats, rng: np.random.Generator) -> Floats:
    """WORLD (Morise et al. 2016), with F0 moved and the envelope smoothed as a model would."""
    import pyworld

    f0_hz = vocoder.analyse(samples).f0_hz.astype(float)
    wave, times = samples.astype(float), (np.arange(len(f0_hz)) + 0.5) / 100
    envelope = np.log(pyworld.cheaptrick(wave, f0_hz, times, RATE_HZ))
    breath = pyworld.d4c(wave, f0_hz, times, RATE_HZ)
    envelope = np.exp(gaussian_filter1d(envelope, rng.uniform(0.1, 1.5), axis=0))
    return pyworld.synthesize(f0_hz * 2 ** rng.normal(0, 0.1), envelope, breath, RATE_HZ, 10.0)


def griffin_lim_copy(samples: Floats, rng: np.random.Generator) -> Floats:
    """From a mel spectrogram without phase (Griffin and Lim 1984), with momentum."""
    size, bands = int(rng.choice([512, 768, 1024])), int(rng.choice([64, 80, 128]))
    hop, window = size // 4, np.hanning(size + 1)[:-1].astype(np.float32)

    def spectra(wave: Floats) -> np.ndarray:
        return fft.rfft(np.lib.stride_tricks.sliding_window_view(wave, size)[::hop] * window)

    def wave(spectrum: np.ndarray) -> Floats:
        quarters = (fft.irfft(spectrum) * window).reshape(len(spectrum), 4, hop)
        return sum(np.pad(quarters[:, k], ((k, 3 - k), (0, 0))) for k in range(4)).ravel() / 1.5

    mels = np.log1p(fft.rfftfreq(size, 1 / RATE_HZ) / 700)
    bank = np.maximum(0, 1 - np.abs(mels[:, None] / mels[-1] * (bands - 1) - np.arange(bands)))
    wanted = np.abs(spectra(np.pad(samples, size))) @ bank @ np.linalg.pinv(bank, 1e-2)
    wanted = np.maximum(wanted, 0).astype(np.float32)
    current = last = (wanted * np.exp(2j * np.pi * rng.random(wanted.shape))).astype(np.complex64)
    for _ in range(rng.integers(10, 40)):
        rebuilt = spectra(wave(current))
        ahead, last = rebuilt - 0.48 * last, rebuilt
        current = ahead * (wanted / (np.abs(ahead) + 1e-12))
    return wave(current)[size:-size]


def psola_copy(samples: Floats, rng: np.random.Generator) -> Floats:
    """A voice changer: Praat moves the formants and F0 by overlap and add."""
    sound = parselmouth.Sound(samples.astype(float), RATE_HZ)
    f0_hz = np.nan_to_num(call(sound.to_pitch(), "Get quantile", 0, 0, 0.5, "Hertz"), nan=150)
    octaves = rng.uniform(0.15, 0.6) * (1 if f0_hz < 160 else -1)
    settings = 2 ** (0.3 * octaves), f0_hz * 2**octaves, rng.uniform(0.8, 1.2), 1.0
    return call(sound, "Change gender", 70, 500, *settings).values[0]


def distorted(samples: Floats, rng: np.random.Generator) -> Floats:
    """No generator, but one or two faults that generators share: an outline that moves too
    slowly, harmonics too deep or too shallow, and phases that drift."""
    transform = ShortTimeFFT(hann(512, sym=False), 128, RATE_HZ)
    spectra = transform.stft(samples)
    size, faults = np.log(np.abs(spectra) + 1e-6), rng.permutation(3)[: rng.integers(1, 3)]
    outline = np.log(gaussian_filter1d(np.exp(size), 5, axis=0))
    above = sigmoid((transform.f[:, None] - rng.uniform(-500, 2000)) / 200)
    change = np.zeros(spectra.shape, complex)
    if 0 in faults:
        level = outline.mean(axis=0)
        change += gaussian_filter1d(outline - level, rng.uniform(1.5, 4), axis=1) + level - outline
    if 1 in faults:
        change += (size - outline) * above * rng.choice([-0.8, 1.2]) * rng.uniform(0.6, 1)
    if 2 in faults:
        drift = gaussian_filter(rng.standard_normal(size.shape), rng.uniform((2, 1.5), (8, 6)))
        change += 1j * drift / drift.std() * above * rng.uniform(0.8, 2.5)
    return transform.istft(spectra * np.exp(change), k1=len(samples))


def piper(voice: str, text: str) -> Floats:
    chunks = list(_piper_voice(voice).synthesize(text))
    samples = np.concatenate([np.pad(chunk.audio_float_array, 3000) for chunk in chunks])
    return read_audio((samples, chunks[0].sample_rate)).samples()


def flite(text: str, rng: np.random.Generator) -> Floats:
    pace = f"duration_stretch={rng.uniform(0.9, 1.2)}"
    return _spoken("flite", "-voice", rng.choice(FLITE_VOICES), "--setf", pace, "-t", text, "-o")


def espeak(text: str, rng: np.random.Generator) -> Floats:
    pitch = str(rng.integers(30, 70))
    return _spoken("espeak-ng", text, "-v", rng.choice(ESPEAK_VOICES), "-p", pitch, "-w")


def _spoken(*command: str) -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, Path(folder, "said.wav")], check=True)
        return read_audio(Path(folder, "said.wav")).samples()


@cache
def _piper_voice(voice: str):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    model, settings = (
        hf_hub_download("rhasspy/piper-voices", PIPER_VOICES[voice] + end) for end in ("", ".json")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    config = PiperConfig.from_dict(json.loads(Path(settings).read_text("utf-8")))
    return PiperVoice(onnxruntime.InferenceSession(model, options), config)
