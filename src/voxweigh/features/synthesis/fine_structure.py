"""The fine structure of the voice source, which speech generators get slightly wrong.

Each 48 ms of speech is whitened by linear prediction. What remains says how periodic each band
is, how sharp and how simultaneous its pulses are, and how steady the harmonics' phases stay.
Level, pauses and duration do not enter.
"""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Integers
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features.conditions import SPEECH_BANDS
from voxweigh.features.filterbank import DB_PER_NEPER, FRAMES_PER_S, HOP, WINDOW
from voxweigh.features.item import Item
from voxweigh.features.phonetic.envelopes import predictor

MEASURES = 267

_Complex = NDArray[np.complexfloating]
_LONGEST_SPEECH_S = 60
_STRIDE, _RUN_FRAMES, _MOST_RUNS = 2, 20, 6
_DEPTH_DB = 25
_WINDOW_SAMPLES, _FFT_SIZE, _LPC_ORDER, _HARMONICS = 768, 1024, 18, 8
_TAPER = np.hanning(_WINDOW_SAMPLES).astype(np.float32)
_HERTZ = np.fft.rfftfreq(_FFT_SIZE, 1 / RATE_HZ).astype(np.float32)
_BAND_HZ = np.array([560, 1000, 1500, 2100, 2800, 3500, 4500, 5600, 6800])
_BAND_BINS = (_BAND_HZ * _FFT_SIZE // RATE_HZ)[:, None] + np.arange(-32, 32)
_BAND_SHAPE = np.sqrt(np.hanning(66)[1:-1]).astype(np.float32)
_SHARED_BANDS = slice(0, 5)  # those that a telephone passes
_LAGS = np.arange(RATE_HZ // 450, RATE_HZ // 65)
_TINY = np.float32(1e-12)


def screened_speech(item: Item) -> Integers:
    """Return the frames of the first minute of speech."""
    return item.speech_indices[: _LONGEST_SPEECH_S * FRAMES_PER_S]


def examined_frames(item: Item) -> Integers:
    """Return up to 120 of the louder frames, in runs spread over the first minute of speech."""
    first = screened_speech(item)
    even: Integers = first[(first % _STRIDE == 0) & (first >= 4) & (first < len(item.frames) - 4)]
    if not len(even):
        return even
    level = item.frames[even, SPEECH_BANDS].astype(np.float32).max(axis=1)
    loud = even[level > np.quantile(level, 0.9) - _DEPTH_DB / DB_PER_NEPER]
    run = np.arange(len(loud)) // _RUN_FRAMES
    chosen: Integers = loud[np.isin(run, np.rint(np.linspace(0, run[-1], _MOST_RUNS)))]
    return chosen


def fine_structure(item: Item) -> Floats:
    """Return a row of `MEASURES` for each examined frame whose next one is examined too."""
    frames = examined_frames(item)
    followed = np.flatnonzero(np.diff(frames) == _STRIDE)
    if not len(followed):
        return np.empty((0, MEASURES), np.float32)
    windows = _windows(item.recording.blocks(), frames * HOP + (WINDOW - _WINDOW_SAMPLES) // 2)
    values, changing, phases = _measures(windows)
    now, following = followed, followed + 1
    phase_change = (phases[following] * phases[now].conj()).real
    # Against the recording's own mean phases, so that a microphone's phase response cancels.
    others = (phases.sum(axis=0) - phases[now]) / len(phases)
    phase_typicality = (phases[now] * others.conj()).real
    change = np.log(np.abs(changing[following] - changing[now]) + 0.01)
    parts = [
        values[now],
        change,
        phase_change,
        phase_typicality,
        _dynamics(item.frames, frames[now]),
    ]
    return np.hstack(parts, dtype=np.float32)


def _windows(blocks: Iterable[Floats], starts: Integers) -> Floats:
    """Cut windows at these rising samples from a stream, and scale each to unit variance."""
    pieces, held, offset = [], np.empty(0, np.float32), 0
    for block in blocks:
        held = np.concatenate([held, block])
        if len(held) >= _WINDOW_SAMPLES:
            ready = starts + _WINDOW_SAMPLES <= offset + len(held)
            pieces.append(sliding_window_view(held, _WINDOW_SAMPLES)[starts[ready] - offset])
            starts = starts[~ready]
            if not len(starts):
                break
            held, offset = held[-_WINDOW_SAMPLES:], offset + len(held) - _WINDOW_SAMPLES
    windows = np.concatenate(pieces)
    windows -= windows.mean(axis=1, keepdims=True)
    scaled: Floats = windows / (windows.std(axis=1, keepdims=True) + _TINY)
    return scaled


def _spectra(tapered: Floats) -> _Complex:
    """Return the windows' spectra, with phases counted from each window's middle."""
    padded, half = np.zeros((len(tapered), _FFT_SIZE), np.float32), _WINDOW_SAMPLES // 2
    padded[:, :half], padded[:, -half:] = tapered[:, half:], tapered[:, :half]
    return np.fft.rfft(padded, norm="ortho")


def _harmonic_deviations(spectrum: _Complex, sloped: _Complex, bins: Integers) -> list[Floats]:
    """Return how far each harmonic differs from its neighbour in frequency and in growth.

    `sloped` is the spectrum under the taper's slope (Auger and Flandrin's reassignment).
    """
    own, moved = (np.take_along_axis(each, bins, axis=1) for each in (spectrum, sloped))
    ratio = moved * own.conj() / (_power(own) + _TINY) * (_FFT_SIZE / (2 * np.pi))
    numbers = np.arange(1, bins.shape[1] + 1)
    frequency_deviations = np.diff((bins - ratio.imag) / numbers, axis=1) * numbers[1:]
    return [
        np.log(np.abs(each) + 0.005) for each in (frequency_deviations, np.diff(ratio.real, axis=1))
    ]


def _cycle_repetition(residual: _Complex) -> Floats:
    """Return how exactly the middle 8 ms recur nearby, in three bands. Copies recur too well."""
    lags = np.r_[0, -_LAGS[-1] // 8 : -4, 5 : _LAGS[-1] // 8]
    spans = ((np.arange(128)[:, None] - lags + 8) % 128 < 16).astype(np.float32)
    bands = residual[:, np.array([[8], [96], [288]]) + np.arange(128)]
    waves = np.fft.ifft(bands, norm="ortho")
    middle = np.fft.fft(waves * spans[:, 0], norm="ortho")
    shared = 128 * _power(np.fft.ifft(bands * middle.conj(), norm="ortho")[:, :, lags[1:]])
    sizes = _power(waves) @ spans
    best = (shared / (sizes[:, :, 1:] * sizes[:, :, :1] + _TINY**2)).max(axis=2)
    dissimilarity: Floats = np.log(1.003 - np.minimum(best, 1))
    return dissimilarity


def _measures(windows: Floats) -> tuple[Floats, Floats, _Complex]:
    """Measure each window.

    Returns:
        The measures that count as they are; those whose change from frame to frame counts; and
            relative phases, which no time shift alters.
    """
    spectrum = _spectra(windows * _TAPER)
    power = _power(spectrum) + _TINY
    residual = spectrum * _inverse_filter(power)
    period, voicing = _period(power)
    f0_bins = _FFT_SIZE / period

    # Each band's harmonicity, flatness and level.
    bands = residual[:, _BAND_BINS] * _BAND_SHAPE
    band_power = _power(bands) + _TINY
    total = band_power.sum(axis=2)
    angles = (2 * np.pi / f0_bins)[:, None] * np.arange(len(_HERTZ), dtype=np.float32)
    in_phase = (band_power * np.cos(angles)[:, _BAND_BINS]).sum(axis=2)
    quadrature = (band_power * np.sin(angles)[:, _BAND_BINS]).sum(axis=2)
    comb = in_phase / total + 1j * quadrature / total
    flatness = np.log(band_power).mean(axis=2) - np.log(total / 64)
    level = np.log(power[:, _BAND_BINS].sum(axis=2) / power.sum(axis=1, keepdims=True))

    # The pulses in each band's temporal envelope: how sharp they are, and how simultaneous.
    envelopes = _power(np.fft.ifft(bands, 128, norm="ortho")) / total[:, :, None]
    sharpness = np.log((envelopes**2).sum(axis=2) + _TINY)
    cycles = (2 * np.pi * f0_bins)[:, None] * np.fft.fftfreq(128).astype(np.float32)
    cycles = cycles[:, :, None] * np.arange(1, 4, dtype=np.float32)
    modulations = envelopes @ np.cos(cycles) - 1j * (envelopes @ np.sin(cycles))
    pulse = modulations[:, _SHARED_BANDS, 0].sum(axis=1, keepdims=True)
    delay = _unit_phasors(
        modulations[:, :, 0] * (pulse - modulations[:, :, 0] * (_BAND_HZ < 3000)).conj()
    )
    shape = _unit_phasors(
        modulations[:, _SHARED_BANDS, 1].sum(axis=1, keepdims=True) * pulse.conj() ** 2
    )
    centred_envelopes = envelopes - envelopes.mean(axis=1, keepdims=True) * 0.5
    band_synchrony = (centred_envelopes[:, 1:] * centred_envelopes[:, :-1]).sum(axis=2)
    band_synchrony /= np.exp((sharpness[:, 1:] + sharpness[:, :-1]) / 2)

    # The first harmonics: their height over the valleys between, and their relative phases.
    steps = np.rint(f0_bins[:, None] * np.arange(1, _HARMONICS + 1, 0.5)).astype(int)
    at_steps = np.take_along_axis(np.log(power), steps, axis=1)
    peaks, valleys = at_steps[:, ::2], at_steps[:, 1::2]
    harmonics = _unit_phasors(np.take_along_axis(residual, steps[:, ::2], axis=1))
    rises = harmonics[:, 1:] * harmonics[:, :-1].conj()
    to_first, bends = rises * harmonics[:, :1].conj(), rises[:, 1:] * rises[:, :-1].conj()
    to_pulse = rises * _unit_phasors(pulse).conj()

    # The shape of the residual's waveform within a telephone's band.
    wave = np.fft.irfft(residual * (_HERTZ < 3400), norm="ortho")
    squares = wave * wave
    scale = squares.mean(axis=1) + _TINY
    skew = (squares * wave).mean(axis=1) / scale**1.5
    kurtosis = np.log((squares * squares).mean(axis=1) / scale**2 + 1)

    values = [
        np.column_stack([voicing, np.log(period), np.abs(skew), kurtosis]),
        np.real(comb),
        np.abs(comb),
        flatness,
        np.maximum(level, -12),
        sharpness,
        np.abs(modulations).reshape(len(modulations), -1),
        delay.real,
        delay.imag,
        shape.imag,
        band_synchrony,
        peaks - valleys,
        bends.real,
        to_pulse.real,
        *_harmonic_deviations(spectrum, _spectra(windows * np.gradient(_TAPER)), steps[:, ::2]),
        _cycle_repetition(residual),
    ]
    changing = [np.log(period)[:, None] * 5, np.diff(peaks, axis=1), sharpness[:, :6]]
    phases = [
        to_first,
        bends,
        to_pulse,
        harmonics[:, :1] * _unit_phasors(pulse).conj(),
        delay,
        shape,
    ]
    phases.append(np.tanh(skew)[:, None])
    return np.hstack(values), np.hstack(changing), np.hstack(phases)


def _inverse_filter(power: Floats) -> _Complex:
    """Return the frequency response that whitens each power spectrum, by linear prediction."""
    lags = np.fft.irfft(power, norm="ortho")[:, : _LPC_ORDER + 1].T.astype(float)
    lags[0] *= 1 + 1e-5
    taps = np.vstack([np.ones(len(power)), -predictor(lags)])
    response: _Complex = np.fft.rfft(taps.T.astype(np.float32), _FFT_SIZE, norm="ortho") * 32
    return response


def _period(power: Floats) -> tuple[Floats, Floats]:
    """Return each frame's period in samples, and how strongly the frame repeats at it."""
    lags = np.fft.irfft(np.sqrt(power) / (1 + (_HERTZ / 1500) ** 4), norm="ortho")
    lags /= lags[:, :1]
    middle = lags[:, _LAGS]
    is_peak = (middle >= lags[:, _LAGS - 1]) & (middle >= lags[:, _LAGS + 1])
    best = _LAGS[np.where(is_peak, middle, -1).argmax(axis=1)]
    before, top, after = np.take_along_axis(lags, best[:, None] + np.arange(-1, 2), axis=1).T
    shift = np.clip((after - before) / (2 * (2 * top - before - after) + 1e-6), -0.5, 0.5)
    return best.astype(np.float32) + shift, top


def _dynamics(log_mel: Floats, frames: Integers) -> Floats:
    """Return how fast the filterbank's outline and detail change, in eight groups of bands."""
    around = log_mel[frames + np.arange(-4, 5)[:, None]].astype(np.float32)
    around = np.maximum(around, around.max(axis=(0, 2), keepdims=True) - 14)
    groups = around.reshape(9, len(frames), 8, 10)
    changes = [groups[4 - k] - 2 * groups[4] + groups[4 + k] for k in (1, 2, 4)]
    sizes = [np.abs(c.mean(axis=2)) for c in changes] + [c.std(axis=2) for c in changes]
    logs: Floats = np.log(np.hstack(sizes) + 0.05)
    return logs


def _power(values: _Complex) -> Floats:
    power: Floats = values.real**2 + values.imag**2
    return power


def _unit_phasors(values: _Complex) -> _Complex:
    unit: _Complex = values / (np.abs(values) + _TINY)
    return unit
