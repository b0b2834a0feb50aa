"""Handing samples to Praat, and laying its tracks on the filterbank's frames."""

from typing import Any

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features.filterbank import FRAMES_PER_S, HOP, WINDOW, frame_count

STEP_S = 1 / FRAMES_PER_S

_SHORTEST_S = 0.1


def sound_of(samples: Floats, rate_hz: float = RATE_HZ) -> Any:
    """A Parselmouth Sound, or None for audio that is shorter than Praat's windows."""
    import parselmouth

    if len(samples) < _SHORTEST_S * rate_hz:
        return None
    return parselmouth.Sound(samples.astype(float), rate_hz)


def on_frames(samples: Floats, times_s: Floats, values: Floats) -> Floats:
    """The values, which are `STEP_S` apart, at the nearest frames; NaN beyond their ends."""
    count = frame_count(len(samples))
    track = np.full((count, *values.shape[1:]), np.nan, np.float32)
    if len(times_s):
        frames = round((times_s[0] * RATE_HZ - WINDOW / 2) / HOP) + np.arange(len(times_s))
        inside = (frames >= 0) & (frames < count)
        track[frames[inside]] = values[inside]
    return track
