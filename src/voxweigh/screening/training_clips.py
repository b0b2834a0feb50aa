"""The one treatment that natural and synthetic speech both get before the screen learns them."""

import math

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.audio.channels import RESPONSE_HZ, Channel, simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item
from voxweigh.screening.synthetic import Measures, measures_of

CLIP_S = (1.5, 4.5)

_WIDE_CODECS = (None, None, None, None, None, "g722", "opus", "mp3", "aac")
_NARROW_CODECS = ("alaw", "alaw", "mulaw", "mulaw", "gsm", "gsm", "opus-narrow", "g723")
_NARROW_SHARE = 0.3
_TRIM_BELOW = 0.05  # of the peak


def treated(samples: Floats, rng: np.random.Generator) -> Floats:
    """A stretch of trimmed `samples` at another speed and level, through a random channel.

    It is never told the label, so nothing that it does can give the label away.
    """
    loud = np.flatnonzero(np.abs(samples) >= _TRIM_BELOW * np.abs(samples).max())
    samples = samples[loud[0] : loud[-1] + 1]
    rate = 500 * round(RATE_HZ * 2 ** rng.uniform(-0.2, 0.2) / 500)
    length = int(rng.triangular(*CLIP_S, CLIP_S[1]) * rate)
    start = rng.integers(max(1, len(samples) - length + 1))
    clip = samples[start : start + length]
    # Slowed audio lacks the top of the band, as some generators do.
    clip = read_audio((clip * rng.choice([-1, 1]).astype(np.float32), rate)).samples()
    heard = simulate(clip, _channel(rng), rng) * 10 ** rng.uniform(-1, 0)
    rounded: Floats = np.round(heard * 32768) / 32768
    return rounded


def measured(samples: Floats) -> Measures:
    """In half precision, so that thousands of clips fit in memory."""
    found = measures_of(Item(read_audio((samples, RATE_HZ))))
    return {kind: rows.astype(np.float16) for kind, rows in found.items()}


def _channel(rng: np.random.Generator) -> Channel:
    narrow = rng.random() < _NARROW_SHARE
    codecs = _NARROW_CODECS if narrow else _WIDE_CODECS
    count = len(RESPONSE_HZ)
    return Channel(
        rt60_s=rng.uniform(0.15, 0.7) if rng.random() < 0.15 else 0,
        direct_db=rng.uniform(3, 18),
        snr_db=rng.uniform(12, 45) if rng.random() < 0.55 else math.inf,
        noise_slope_db=rng.uniform(-8, 0),
        response_db=tuple(rng.normal(0, 2, count) + rng.normal(0, 4) * np.linspace(-1, 1, count)),
        low_hz=rng.uniform(100, 350) if narrow else rng.choice([0, rng.uniform(40, 150)]),
        high_hz=rng.uniform(3300, 4000) if narrow else rng.choice([8000, rng.uniform(6000, 8000)]),
        codec=codecs[rng.integers(len(codecs))],
    )
