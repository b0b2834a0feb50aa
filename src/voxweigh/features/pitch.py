"""Fundamental frequency, by Praat's autocorrelation method (Boersma 1993)."""

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.features.item import Item
from voxweigh.features.praat import STEP_S, on_frames, sound_of
from voxweigh.parallel import in_process

FLOOR_HZ, CEILING_HZ = 60.0, 600.0


def pitch(item: Item) -> Floats:
    """`pitch_track` of the item's audio."""
    return in_process(pitch_track, item.audio)


def pitch_track(samples: Floats) -> Floats:
    """F0 in Hz at each filterbank frame of 16 kHz samples, and NaN where there is no voicing."""
    sound = sound_of(samples)
    if sound is None:
        return on_frames(samples, np.empty(0), np.empty(0))
    track = sound.to_pitch_ac(time_step=STEP_S, pitch_floor=FLOOR_HZ, pitch_ceiling=CEILING_HZ)
    f0_hz = track.selected_array["frequency"]
    return on_frames(samples, track.xs(), np.where(f0_hz > 0, f0_hz, np.nan))
