"""Formant frequencies, by Praat's Burg method."""

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ
from voxweigh.errors import InputError
from voxweigh.features.item import Item
from voxweigh.features.phonetic.envelopes import TELEPHONE
from voxweigh.features.phonetic.praat import STEP_S, on_frames, sound_of
from voxweigh.features.whole import whole
from voxweigh.parallel import in_process

# One ceiling serves both sexes: two recordings must be measured alike to be compared.
CEILING_HZ, POLES = 5250.0, 5
NARROWBAND_CEILING_HZ, NARROWBAND_POLES = 3800.0, 4
MEASURED = 4

_LOWEST_CEILING_HZ, _HIGHEST_FOR_FOUR_HZ = 3000, 4200
_SKIRT_HZ = 100


def formants(item: Item) -> Floats:
    """Return `formant_track` of the item's audio, with its `formant_settings`."""
    return in_process(formant_track, item.audio, *formant_settings(item))


def formant_settings(item: Item) -> tuple[float, int]:
    """Return the ceiling in Hz and the number of formants sought under it.

    Unless the user set the ceiling, it is lower for telephone speech.
    """
    item = whole(item)
    ceiling_hz = item.annotation.formant_ceiling_hz
    narrowband = item.speech.any() and item.conditions.narrowband
    if ceiling_hz is None:
        ceiling_hz = NARROWBAND_CEILING_HZ if narrowband else CEILING_HZ
    if narrowband or ceiling_hz <= _HIGHEST_FOR_FOUR_HZ:
        return ceiling_hz, NARROWBAND_POLES
    return ceiling_hz, POLES


def checked_formant_ceiling(ceiling_hz: float) -> float:
    """Return a ceiling that the user gave, or refuse one that no voice could need."""
    if not _LOWEST_CEILING_HZ <= ceiling_hz <= RATE_HZ / 2:
        raise InputError(f"A formant ceiling is from {_LOWEST_CEILING_HZ} to {RATE_HZ // 2} Hz.")
    return float(round(ceiling_hz))


def telephone_formants(item: Item) -> Floats:
    """`formant_track` within the telephone band, where any two recordings can be measured alike."""
    return in_process(formant_track, item.audio, TELEPHONE[1], NARROWBAND_POLES, TELEPHONE[0])


def formant_track(
    samples: Floats, ceiling_hz: float = CEILING_HZ, poles: int = POLES, floor_hz: float = 0
) -> Floats:
    """F1 to F4 in Hz at each filterbank frame of 16 kHz samples, shape (frames, 4).

    `poles` formants are sought between `floor_hz` and `ceiling_hz`. One that is not found is NaN.
    Unvoiced frames have values too, which mean little.
    """
    from parselmouth.praat import call

    sound = sound_of(_resampled(samples, 2 * ceiling_hz, floor_hz), 2 * ceiling_hz)
    if sound is None:
        return on_frames(samples, np.empty(0), np.empty((0, MEASURED)))
    track = sound.to_formant_burg(STEP_S, poles, ceiling_hz)
    found = np.stack([call(track, "To Matrix", n + 1).values[0] for n in range(MEASURED)], axis=1)
    return on_frames(samples, track.xs(), np.where(found > 0, found, np.nan))


def _resampled(samples: Floats, rate_hz: float, floor_hz: float) -> Floats:
    """Praat's own resampling has the same brick wall, and takes as long as its analysis."""
    seconds = len(samples) // RATE_HZ + 1
    seconds += -seconds % (1 << max(0, seconds.bit_length() - 4))  # a large prime would be slow
    centred = samples - samples.sum() / max(len(samples), 1)  # an offset would take up a pole
    spectrum = np.fft.rfft(centred, seconds * RATE_HZ, norm="forward")
    if floor_hz:
        spectrum *= np.clip((np.arange(len(spectrum)) / seconds - floor_hz) / _SKIRT_HZ + 1, 0, 1)
    resampled = np.fft.irfft(spectrum, round(seconds * rate_hz), norm="forward")
    return resampled[: int(len(samples) * rate_hz / RATE_HZ)]
