"""Synthetic sounds that are not speech: noises, tones, DTMF and tunes, at 16 kHz."""

import numpy as np
from scipy.signal import butter, lfilter

from voxweigh.arrays import Floats
from voxweigh.audio.channels import steady_noise
from voxweigh.audio.recording import RATE_HZ

DTMF_HZ = ((697, 770, 852, 941), (1209, 1336, 1477, 1633))


def noise(length: int, rng: np.random.Generator) -> Floats:
    """Hiss or rumble: steady, swelling, or in bursts, knocks and clicks."""
    sound = steady_noise(rng.uniform(-9, 3), length, rng)
    if rng.random() < 0.4:
        centre = np.exp(rng.uniform(np.log(150), np.log(4000)))
        width = rng.uniform(1.1, 1.9)
        sound = lfilter(*butter(2, (centre / width, centre * width), "band", fs=RATE_HZ), sound)
    kind = rng.integers(4)
    if kind == 1:
        knots = rng.normal(0, rng.uniform(0.3, 2), int(rng.uniform(0.5, 10) * length / RATE_HZ) + 2)
        sound = sound * np.exp(
            np.interp(np.linspace(0, len(knots), length), range(len(knots)), knots)
        )
    elif kind == 2:
        sound = sound * (_gate(length, rng) + rng.uniform(0, 0.1))
    elif kind == 3:
        hits = rng.exponential(1, length) * (rng.random(length) < rng.uniform(1, 10) / RATE_HZ)
        decay = np.exp(-1 / (rng.uniform(0.003, 0.1) * RATE_HZ))
        sound = sound * (lfilter([1], [1, -decay], hits) + 0.01)
    return sound


def tones(length: int, rng: np.random.Generator) -> Floats:
    """Dial tones, beeps, hum, buzzers, sweeps and sirens."""
    time_s = np.arange(length) / RATE_HZ
    pitch = np.full(length, np.exp(rng.uniform(np.log(50), np.log(2500))))
    if rng.random() < 0.3:
        pitch *= 2 ** (rng.uniform(0.02, 1.2) * np.sin(time_s * np.exp(rng.uniform(-1.5, 3.5))))
    sound = _harmonics(pitch, rng.choice([1, 1, 3, 20]), rng.uniform(0.5, 2), rng)
    if rng.random() < 0.4:
        sound += np.sin(2 * np.pi * pitch[0] * rng.uniform(1.05, 1.5) * time_s)
    return sound * _gate(length, rng) if rng.random() < 0.6 else sound


def dtmf(length: int, rng: np.random.Generator) -> Floats:
    """Keys pressed on a telephone."""
    gate = _gate(length, rng, longest_s=0.3)
    press = np.cumsum(np.diff(gate, prepend=0) > 0)
    phase = 2 * np.pi * np.arange(length) / RATE_HZ
    return gate * sum(np.sin(rng.choice(group, press[-1] + 1)[press] * phase) for group in DTMF_HZ)


def tune(length: int, rng: np.random.Generator) -> Floats:
    """Up to three instruments playing random notes, some with vibrato."""
    sound = np.zeros(length)
    for _ in range(rng.integers(1, 4)):
        beat = int(rng.uniform(0.1, 0.8) * RATE_HZ)
        note, since = np.divmod(np.arange(length), beat)
        semitones = rng.integers(-8, 9, note[-1] + 1)[note] + rng.integers(-6, 26)
        vibrato = rng.choice([0, 0.3]) * np.sin(np.arange(length) / RATE_HZ * rng.uniform(25, 45))
        voice = _harmonics(130 * 2 ** ((semitones + vibrato) / 12), 12, rng.uniform(0.3, 2), rng)
        attack = np.minimum(1, np.minimum(since / rng.uniform(30, 1500), (beat - since) / 200))
        sound += voice * attack * np.exp(-since / beat * rng.uniform(0, 4))
    return sound


def _harmonics(pitch: Floats, count: int, rolloff: float, rng: np.random.Generator) -> Floats:
    phase = (2 * np.pi * (np.cumsum(pitch / RATE_HZ) % 1)).astype(np.float32)
    audible = max(1, min(count, int(RATE_HZ / 2 / pitch.max())))
    return sum(np.sin(k * phase) * rng.uniform(0.3, 1) / k**rolloff for k in range(1, audible + 1))


def _gate(length: int, rng: np.random.Generator, longest_s: float = 1.5) -> Floats:
    on, off = np.exp(rng.uniform(np.log(0.04), np.log(longest_s), 2)) * RATE_HZ
    jitter = rng.choice([0, 0.6]) * rng.uniform(-1, 1, 2 * int(length / (on + off) * 3 + 2))
    edges = np.cumsum(np.resize([on, off], len(jitter)) * (1 + jitter))
    return (np.searchsorted(edges, np.arange(length)) % 2 == 0).astype(float)
