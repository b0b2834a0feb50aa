"""The spread of simulated channels that the shipped parameters are trained under."""

import math

import numpy as np

from voxweigh.audio.channels import RESPONSE_HZ, Channel

NARROW_CODECS = {"alaw": 3, "mulaw": 3, "gsm": 4, "g723": 2, "opus-narrow": 2}
WIDE_CODECS = {None: 14, "g722": 1, "opus": 2, "mp3": 1, "aac": 1}


def random_channel(rng: np.random.Generator, *, narrow: bool | None = None) -> Channel:
    """A telephone or microphone channel; a quarter are neither noisy nor reverberant."""
    narrow = rng.random() < 0.5 if narrow is None else narrow
    room, noise = ((0, 0), (0, 1), (1, 0), (1, 1))[rng.choice(4, p=(0.3, 0.35, 0.1, 0.25))]
    if narrow:
        low_hz = rng.choice([0, rng.uniform(80, 200), rng.uniform(200, 380)], p=(0.15, 0.2, 0.65))
        high_hz = rng.uniform(3200, 4200)
    else:
        low_hz = rng.uniform(60, 300) if rng.random() < 0.25 else 0
        high_hz = rng.uniform(4800, 7600) if rng.random() < 0.15 else 8000
    return Channel(
        rt60_s=room * math.exp(rng.uniform(math.log(0.2), math.log(1.1))),
        direct_db=rng.uniform(-4, 12),
        snr_db=rng.triangular(0, 13, 32) if noise else math.inf,
        noise_slope_db=rng.uniform(-8, 0.5),
        babble_voices=int(rng.integers(3, 10)) if rng.random() < 0.4 else 0,
        response_db=_microphone(rng) if rng.random() < 0.5 else (),
        low_hz=float(low_hz),
        high_hz=high_hz,
        overdrive_db=rng.uniform(3, 16) if rng.random() < 0.06 else 0,
        codec=_weighted(NARROW_CODECS if narrow else WIDE_CODECS, rng),
    )


def _microphone(rng: np.random.Generator) -> tuple[float, ...]:
    count = len(RESPONSE_HZ)
    ripple = rng.normal(0, rng.uniform(0.5, 3.5), count)
    return tuple(ripple + rng.normal(0, 5) * np.linspace(-1, 1, count))


def _weighted(weights: dict, rng: np.random.Generator) -> str | None:
    shares = np.array([*weights.values()]) / sum(weights.values())
    return [*weights][rng.choice(len(weights), p=shares)]
