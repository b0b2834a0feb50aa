"""The conditions of a recording: how much speech, in what band, how noisy and how reverberant."""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Mask, Seconds, sigmoid
from voxweigh.features.filterbank import (
    BANDS,
    CENTRES_HZ,
    DB_PER_NEPER,
    FRAMES_PER_S,
    bands_between,
)
from voxweigh.features.speech import FRAMES_PER_STEP, OUTPUTS

SPEECH_BANDS = bands_between(300, 3400)
TELEPHONE_HZ = 4000
ABOVE_TELEPHONE = bands_between(TELEPHONE_HZ, np.inf)

_EDGE_DB = -22  # against the median of the speech bands
_NARROWBAND_UP_TO_HZ = 4600  # resamplers leave images just above 4 kHz
_FRAMES_AT_ONCE = 30_000
_DRY_CLARITY_DB = 25
_TILT_BANDS = bands_between(400, 3000)
_USUAL_TILT_DB = -1.5  # after the filterbank's pre-emphasis


@dataclass(frozen=True)
class Conditions:
    """Measured on the speech of one recording.

    Attributes:
        low_hz, bandwidth_hz: The lowest and highest frequency that carry speech.
        tilt_db: The slope of the spectrum per octave from 400 to 3000 Hz; 0 is usual for speech.
        snr_db: Speech over noise within 300 to 3400 Hz, up to 40 dB.
        babble: How much the noise is like other voices, from 0 to 1.
        noise_slope_db: The tilt of steady noise per octave.
        clarity_db: C50, the sound that arrives within 50 ms over what comes later, up to 30 dB.
        rt60_s: Reverberation time; 0 where the room is too faint to measure.
        gsm, celp: How much it sounds like GSM, or like a low-rate CELP codec, from 0 to 1.
        clipped: The fraction of samples at the peak level.
    """

    speech_s: Seconds
    low_hz: float
    bandwidth_hz: float
    tilt_db: float
    snr_db: float
    babble: float
    noise_slope_db: float
    clarity_db: float
    rt60_s: Seconds
    gsm: float
    celp: float
    clipped: float

    @property
    def narrowband(self) -> bool:
        """Whether the speech has no more bandwidth than a telephone's."""
        return self.bandwidth_hz <= TELEPHONE_HZ

    @property
    def clear(self) -> bool:
        """Whether the recording is neither noisy nor reverberant."""
        return self.snr_db >= 22 and self.clarity_db >= 18


def long_term_spectrum(frames: Floats, speech: Mask) -> Floats:
    """Return the natural log of each band's mean power over the speech frames."""
    total = np.zeros(BANDS)
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        part = slice(start, start + _FRAMES_AT_ONCE)
        total += np.exp(frames[part][speech[part]], dtype=np.float32).sum(axis=0)
    return np.log(total / np.count_nonzero(speech))


def measure_conditions(
    spectrum: Floats, detections: Floats, speech: Mask, *, rate_hz: int, clipped: float
) -> Conditions:
    """Measure the conditions of a recording that has some speech.

    Args:
        spectrum: Its `long_term_spectrum`.
        detections: The speech detector's outputs, a row for every 40 ms.
        speech: Which 10 ms frames are speech.
        rate_hz: The file's own sample rate, which limits the bandwidth.
        clipped: The fraction of its samples at the peak level.
    """
    speech_per_step = np.add.reduceat(
        speech, np.arange(0, len(speech), FRAMES_PER_STEP), dtype=float
    )
    means = dict(zip(OUTPUTS, np.average(detections, axis=0, weights=speech_per_step), strict=True))
    low_hz, high_hz = _band_edges(spectrum)
    if high_hz < _NARROWBAND_UP_TO_HZ:
        high_hz = min(high_hz, TELEPHONE_HZ)
    return Conditions(
        speech_s=int(np.count_nonzero(speech)) / FRAMES_PER_S,
        low_hz=low_hz,
        bandwidth_hz=min(high_hz, rate_hz / 2),
        tilt_db=_tilt(spectrum),
        snr_db=min(float(means["snr_db"]), 40),
        babble=float(sigmoid(means["babble"])),
        noise_slope_db=float(means["noise_slope_db"]),
        clarity_db=min(float(means["clarity_db"]), 30),
        rt60_s=max(float(means["rt60_s"]), 0) if means["clarity_db"] < _DRY_CLARITY_DB else 0.0,
        gsm=float(sigmoid(means["gsm"])),
        celp=float(sigmoid(means["celp"])),
        clipped=clipped,
    )


def _tilt(spectrum: Floats) -> float:
    """Return the spectrum's slope in dB per octave, less the usual slope of speech."""
    slope = np.polyfit(np.log2(CENTRES_HZ[_TILT_BANDS]), spectrum[_TILT_BANDS], 1)[0]
    return float(DB_PER_NEPER * slope - _USUAL_TILT_DB)


def _band_edges(spectrum: Floats) -> tuple[float, float]:
    """Return the lowest and highest frequency in Hz at which the spectrum is above `_EDGE_DB`."""
    above_edge_db = DB_PER_NEPER * (spectrum - np.median(spectrum[SPEECH_BANDS])) - _EDGE_DB
    first, last = np.flatnonzero(above_edge_db >= 0)[[0, -1]]

    def crossing(outside: int, inside: int) -> float:
        return float(np.interp(0, above_edge_db[[outside, inside]], CENTRES_HZ[[outside, inside]]))

    return (
        crossing(first - 1, first) if first else float(CENTRES_HZ[0]),
        crossing(last + 1, last) if last < BANDS - 1 else 8000.0,
    )


def handicaps(conditions: Conditions) -> Floats:
    """Return the conditions as nine distances from a long studio recording.

    In order: a narrow band, noise, echo, shortness, GSM, CELP, babble, lost bass and clipping.
    Each is about 1 in ordinary casework, and is capped where the training data end.
    """
    noise = (32 - conditions.snr_db) / 20
    distances = (
        min(1, (7000 - conditions.bandwidth_hz) / 3000),
        noise,
        (28 - conditions.clarity_db) / 18,
        2 / min(conditions.speech_s, 60) ** 0.5,
        conditions.gsm,
        conditions.celp,
        noise * conditions.babble,
        (conditions.low_hz - 100) / 120,
        min(1, 20 * conditions.clipped) ** 0.5,
    )
    return np.clip(distances, 0, (1, 1.7, 1.5, 2, 1, 1, 1.7, 2, 1))
