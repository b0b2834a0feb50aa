"""Fundamental frequency, by Praat's autocorrelation method (Boersma 1993), in two passes.

Over a wide range Praat takes formants and fricatives for F0, above all where a telephone has
removed the fundamental. So a first pass finds the speaker's usual pitch, and a second searches
around it, as De Looze and Hirst (2008) propose. They take quartiles, which a quarter of wrong
frames can move; the mode is used here.
"""

from typing import TypeAlias

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.errors import InputError
from voxweigh.features.item import Item
from voxweigh.features.phonetic.praat import STEP_S, on_frames, sound_of
from voxweigh.features.whole import whole
from voxweigh.parallel import in_process

PitchRange: TypeAlias = tuple[float, float]

WIDE_RANGE_HZ: PitchRange = (60.0, 600.0)

_LIMITS_HZ = (40, 2000)
_FLOOR_OVER_MODE, _CEILING_OVER_MODE = 0.6, 2.0
_MODE_WIDTH_OCTAVES = 2 / 3
_FEWEST_FRAMES = 20


def pitch(item: Item) -> Floats:
    """Return `pitch_track` of the item's audio, within its `pitch_range`."""
    return in_process(pitch_track, item.audio, item.feature(pitch_range))


def wide_pitch(item: Item) -> Floats:
    """Return the first pass, which has more errors but also finds creak."""
    return in_process(pitch_track, item.audio)


def pitch_range(item: Item) -> PitchRange:
    """Return the floor and ceiling in Hz that the user set, or else those of the speaker."""
    if item.annotation.pitch_range_hz is not None:
        return item.annotation.pitch_range_hz
    f0_hz = item.feature(wide_pitch)
    return speaker_range(f0_hz[whole(item).speech[: len(f0_hz)]])


def speaker_range(f0_hz: Floats) -> PitchRange:
    """Return a floor and ceiling in whole Hz around the mode of a first pass (NaN: unvoiced)."""
    octaves = np.sort(np.log2(f0_hz[np.isfinite(f0_hz)], dtype=float))
    if len(octaves) < _FEWEST_FRAMES:
        return WIDE_RANGE_HZ
    ends = np.searchsorted(octaves, octaves + _MODE_WIDTH_OCTAVES)
    densest = np.argmax(ends - np.arange(len(octaves)))
    mode_hz = 2 ** np.median(octaves[densest : ends[densest]])
    floor_hz = max(_LIMITS_HZ[0], round(_FLOOR_OVER_MODE * mode_hz))
    return float(floor_hz), float(round(_CEILING_OVER_MODE * mode_hz))


def checked_pitch_range(given: PitchRange) -> PitchRange:
    """Return a range that the user gave, or refuse one that Praat cannot search."""
    lowest, highest = _LIMITS_HZ
    if np.shape(given) != (2,) or not lowest <= given[0] < given[1] <= highest:
        raise InputError(
            f"A pitch range is a floor and a higher ceiling, from {lowest} to {highest} Hz."
        )
    return float(given[0]), float(given[1])


def pitch_track(samples: Floats, range_hz: PitchRange = WIDE_RANGE_HZ) -> Floats:
    """Return F0 in Hz at each filterbank frame of 16 kHz samples; NaN where there is no voicing."""
    sound = sound_of(samples)
    if sound is None:
        return on_frames(samples, np.empty(0), np.empty(0))
    track = sound.to_pitch_ac(time_step=STEP_S, pitch_floor=range_hz[0], pitch_ceiling=range_hz[1])
    f0_hz = track.selected_array["frequency"]
    return on_frames(samples, track.xs(), np.where(f0_hz > 0, f0_hz, np.nan))
