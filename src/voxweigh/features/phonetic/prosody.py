"""A recording's intonation, rhythm and excitation, as named measures."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxweigh.arrays import Floats, Integers, Mask, runs
from voxweigh.features.filterbank import DB_PER_NEPER, FRAMES_PER_S, bands_between
from voxweigh.features.item import Item
from voxweigh.features.phonetic.excitation import cycle_measures
from voxweigh.features.phonetic.pitch import pitch, wide_pitch

Measures = dict[str, float]

LEAST_VOICED_S = 0.4

_BELOW, _ABOVE = 7.0, 11.0  # semitones from the median: beyond lie creak and octave errors
_STEEPEST = 2.0  # semitones a frame
_VOWEL_BANDS = bands_between(300, 2500)
_QUIET_DB, _SYLLABLE_DB = -25.0, 2.0
_SHORTEST_PAUSE, _LONGEST_PAUSE = 15, 200  # frames; a longer gap is another speaker's turn
_MODULATIONS_HZ = (1, 2.5, 4, 6, 9, 14, 22, 40)
_MOST_CYCLES = 1200

MEASURES = {
    "f0": (
        "median_st",
        "baseline_st",
        "log_spread",
        "log_reach_up",
        "rising_share",
        "log_rise",
        "log_fall",
        "log_bend",
        "log_flutter",
        "log_excursion",
        "onset_st",
        "offset_st",
        "accent_st",
    ),
    "rhythm": (
        "syllables_per_s",
        "log_syllable",
        "syllable_npvi",
        "voiced_share",
        "log_voicing",
        "voicing_spread",
        "log_voiceless",
        "pauses_per_s",
        "log_pause",
        "closures_per_s",
        "median_level_db",
        "log_attack",
        "log_decay",
        *(f"modulation_from_{low}_hz" for low in _MODULATIONS_HZ[:-1]),
    ),
    "excitation": (
        "log_jitter",
        "log_shimmer",
        "harmonicity_db",
        "harmonicity_spread_db",
        "h1_h2_db",
        "h1_h2_spread_db",
        "h2_h4_db",
        "root_creak",
        "root_loud_voiceless",
    ),
}


def prosodic_measures(item: Item) -> Measures | None:
    """Return the `MEASURES` by name, or None with too little voiced speech.

    One that this recording cannot show, such as the length of pauses without any, is NaN.
    """
    f0_hz = speech_f0(item)
    voiced = np.isfinite(f0_hz)
    if voiced.sum() < LEAST_VOICED_S * FRAMES_PER_S:
        return None
    speech = item.speech[: len(f0_hz)]
    power = np.exp(item.frames[: len(f0_hz), _VOWEL_BANDS], dtype=np.float32).sum(axis=1)
    level_db = DB_PER_NEPER * np.log(power)
    level_db = np.maximum(level_db - np.percentile(level_db[speech], 90), 1.6 * _QUIET_DB)
    semitones = 12 * np.log2(f0_hz / 100)
    median_st = np.quantile(semitones[voiced], 0.5, method="lower")
    offsets = semitones - median_st
    wide_st = 12 * np.log2(item.feature(wide_pitch)[speech] / 100)  # creak is under the floor
    modal = (offsets > -_BELOW) & (offsets < _ABOVE)
    return {
        **_intonation(np.where(modal, semitones, np.nan), level_db),
        **_timing(speech, voiced, level_db),
        **_dynamics(speech, level_db),
        **_excitation(item, f0_hz, modal, level_db),
        "root_creak": _mean(wide_st[np.isfinite(wide_st)] <= median_st - _BELOW) ** 0.5,
        "root_loud_voiceless": _mean(~voiced[speech & (level_db > -10)]) ** 0.5,
    }


def speech_f0(item: Item) -> Floats:
    """Return F0 in Hz at each analysed frame, and NaN outside the item's voiced speech."""
    f0_hz = item.feature(pitch)
    return np.where(item.speech[: len(f0_hz)], f0_hz, np.nan)


def _intonation(semitones: Floats, level_db: Floats) -> Measures:
    """Measure the level, range and movement of F0, given in semitones above 100 Hz."""
    voiced = np.isfinite(semitones)
    bottom, low, median, high, top = np.percentile(semitones[voiced], (5, 25, 50, 75, 95))
    steps = np.diff(semitones, append=np.nan)
    steps[np.abs(steps) > _STEEPEST] = np.nan
    glides = sliding_window_view(steps, 4).mean(axis=1)
    stretches = [
        semitones[start : end + 1] for start, end in _runs_of_at_least(np.isfinite(steps), 8)
    ]
    loud = voiced & (level_db > -6)
    return {
        "median_st": median,
        "baseline_st": bottom,
        "log_spread": np.log(high - low + 0.3),
        "log_reach_up": np.log(top - median + 0.3),
        "rising_share": _mean(glides[np.isfinite(glides)] > 0),
        "log_rise": _mean(np.log(glides[glides > 0] + 0.03)),
        "log_fall": _mean(np.log(0.03 - glides[glides < 0])),
        "log_bend": _mean(np.log(np.abs(glides[4:] - glides[:-4]) + 0.03)),
        "log_flutter": _mean(np.log(np.abs(np.diff(steps)) + 0.02)),
        "log_excursion": _mean(np.log([np.ptp(each) + 0.3 for each in stretches])),
        "onset_st": _mean(np.tanh([each[0] - each[3] for each in stretches])),
        "offset_st": _mean(np.tanh([each[-1] - each[-4] for each in stretches])),
        "accent_st": _mean(semitones[loud]) - _mean(semitones),
    }


def _timing(speech: Mask, voiced: Mask, level_db: Floats) -> Measures:
    """Measure the rates and lengths of syllables, voicing and pauses. Lengths are in frames."""
    sounding = speech & (level_db > _QUIET_DB)
    gaps, voiceless = _gaps(sounding), _gaps(voiced)
    pauses = gaps[(gaps >= _SHORTEST_PAUSE) & (gaps < _LONGEST_PAUSE)]
    speaking_s = (sounding.sum() + gaps[gaps < _SHORTEST_PAUSE].sum() + 1) / FRAMES_PER_S
    nuclei = _syllable_nuclei(voiced, level_db)
    syllables = np.diff(nuclei).astype(float)
    syllables[syllables > 50] = np.nan
    voicing = np.log(np.diff(_runs_of_at_least(voiced, 3))[:, 0])
    return {
        "syllables_per_s": len(nuclei) / speaking_s,
        "log_syllable": _mean(np.log(syllables)),
        "syllable_npvi": _mean(2 * np.abs(np.diff(syllables)) / (syllables[1:] + syllables[:-1])),
        "voiced_share": voiced.sum() / FRAMES_PER_S / speaking_s,
        "log_voicing": _mean(voicing),
        "voicing_spread": _mean(np.abs(voicing - _mean(voicing))),
        "log_voiceless": _mean(np.log(voiceless[voiceless < 25])),
        "pauses_per_s": len(pauses) / speaking_s,
        "log_pause": _mean(np.log(pauses)),
        "closures_per_s": np.count_nonzero(gaps < _SHORTEST_PAUSE) / speaking_s,
    }


def _dynamics(speech: Mask, level_db: Floats) -> Measures:
    """Measure how the level moves: its rises and falls, and their spectrum."""
    spoken = level_db[speech]
    steps = (level_db[2:] - level_db[:-2])[speech[1:-1]]
    power = np.abs(np.fft.rfft(spoken - spoken.mean(), max(len(spoken), 400))) ** 2
    hertz = np.linspace(0, FRAMES_PER_S / 2, len(power))
    bands = np.histogram(hertz, _MODULATIONS_HZ, weights=power)[0] + 1e-6
    shares = zip(_MODULATIONS_HZ, np.log(bands / bands.sum()), strict=False)
    return {
        "median_level_db": float(np.median(spoken)),
        "log_attack": _mean(np.log(steps[steps > 0] + 0.3)),
        "log_decay": _mean(np.log(0.3 - steps[steps < 0])),
        **{f"modulation_from_{low}_hz": share for low, share in shares},
    }


def _excitation(item: Item, f0_hz: Floats, modal: Mask, level_db: Floats) -> Measures:
    """Measure jitter, shimmer, harmonicity and the balance of the first harmonics."""
    # The louder half of the voicing stands furthest above the noise.
    frames = np.flatnonzero(modal & (level_db >= np.median(level_db[modal])))
    frames = frames[:: 1 + len(frames) // _MOST_CYCLES]
    jitter, shimmer, harmonicity, h1_h2, h2_h4 = cycle_measures(item.audio, frames, f0_hz[frames]).T
    if item.conditions.narrowband:  # a telephone cuts the first harmonics
        h1_h2 = h2_h4 = np.full(len(frames), np.nan)
    return {
        "log_jitter": _mean(np.log(jitter + 0.001)),
        "log_shimmer": _mean(np.log(shimmer + 0.05)),
        "harmonicity_db": _mean(harmonicity),
        "harmonicity_spread_db": float(harmonicity.std()),
        "h1_h2_db": _mean(h1_h2),
        "h1_h2_spread_db": float(h1_h2.std()),
        "h2_h4_db": _mean(h2_h4),
    }


def _syllable_nuclei(voiced: Mask, level_db: Floats) -> Integers:
    """Return the frames of the level's voiced peaks that have a dip on either side."""
    smooth = np.convolve(np.pad(level_db, 3, "edge"), np.hanning(7) / 3, "valid")
    around = sliding_window_view(np.pad(smooth, 12, "edge"), 25)
    peaks = np.flatnonzero(voiced & (smooth > _QUIET_DB) & (smooth >= around[:, 7:18].max(axis=1)))
    dips = np.maximum(around[peaks, :12].min(axis=1), around[peaks, 13:].min(axis=1))
    return np.compress(smooth[peaks] - dips > _SYLLABLE_DB, peaks)


def _runs_of_at_least(mask: Mask, frames: int) -> Integers:
    found = runs(mask)
    return found[found[:, 1] - found[:, 0] >= frames]


def _gaps(mask: Mask) -> Integers:
    """Return the lengths of the gaps between a mask's runs."""
    return np.diff(runs(mask).ravel())[1::2]


def _mean(values: Floats | Mask) -> float:
    """Return the mean of the finite values, or NaN if there are none."""
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else np.nan
