"""The speech detector: a small network that also judges noise, reverberation and coding.

Dilated convolutions over the filterbank give one row of `OUTPUTS` every 40 ms, from about
1.3 s of context either way. `training/speech_detector.py` trains it.
"""

import math
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxweigh.arrays import Arrays, Floats, Mask
from voxweigh.features.filterbank import BANDS, bands_between
from voxweigh.storage import DATA_FOLDER, read_archive

FRAMES_PER_STEP = 4
DILATIONS = (1, 2, 4, 8, 16, 1)
# `speech`, `babble` and the two codec families are log-odds; the rest are in `SCALES` of a unit.
OUTPUTS = ("speech", "babble", "gsm", "celp", "snr_db", "noise_slope_db", "rt60_s", "clarity_db")
SCALES = np.array([1, 1, 1, 1, 10, 3, 0.3, 10], np.float32)
DETECTOR_FILE = DATA_FOLDER / "speech-detector.zip"
DETECTOR_FORMAT = ("voxweigh speech detector", 1)

_LEVEL_BANDS = bands_between(200, 3400)
_LEVEL_STEPS = 50  # either way
_DYNAMIC_RANGE = 18.0  # nepers of power: 78 dB
_STEPS_AT_ONCE = 2000
_MARGIN_STEPS = _LEVEL_STEPS + sum(DILATIONS)
_SILENCE = -16.0  # a band power below the rounding noise of 16-bit audio


def detector_input(frames: Floats) -> Floats:
    """Return frames relative to the loudest moment nearby, stacked in fours: (steps, 320)."""
    frames = np.pad(
        frames.astype(np.float32), ((0, -len(frames) % FRAMES_PER_STEP), (0, 0)), "edge"
    )
    steps = frames.reshape(-1, FRAMES_PER_STEP, BANDS)
    peaks = np.pad(steps[:, :, _LEVEL_BANDS].max(axis=2).max(axis=1), _LEVEL_STEPS, "edge")
    level = np.maximum(sliding_window_view(peaks, 2 * _LEVEL_STEPS + 1).max(axis=1), _SILENCE)
    relative = np.maximum(steps.reshape(len(steps), -1) - level[:, None], -_DYNAMIC_RANGE)
    scaled: Floats = relative * np.float32(0.25) + 2
    return scaled


def detect(frames: Floats) -> Floats:
    """Return the network's `OUTPUTS` for log-mel frames, in their units: shape (steps, 8)."""
    pieces: list[Floats] = [np.empty((0, len(OUTPUTS)), np.float32)]
    for start in range(0, math.ceil(len(frames) / FRAMES_PER_STEP), _STEPS_AT_ONCE):
        first, last = max(0, start - _MARGIN_STEPS), start + _STEPS_AT_ONCE + _MARGIN_STEPS
        outputs = _forward(detector_input(frames[first * FRAMES_PER_STEP : last * FRAMES_PER_STEP]))
        pieces.append(outputs[start - first :][:_STEPS_AT_ONCE] * SCALES)
    return np.concatenate(pieces)


def speech_frames(outputs: Floats, count: int) -> Mask:
    """Return which of `count` 10 ms frames are speech, from the outputs of `detect`."""
    if not count:
        return np.zeros(0, bool)
    centres = FRAMES_PER_STEP * np.arange(len(outputs)) + (FRAMES_PER_STEP - 1) / 2
    return np.interp(np.arange(count), centres, outputs[:, 0]) > 0


def _forward(inputs: Floats) -> Floats:
    """Run the network: an input layer, residual dilated convolutions and an output layer."""
    weights = _weights()
    hidden = np.maximum(inputs @ weights["input/weight"] + weights["input/bias"], 0)
    for layer, dilation in enumerate(DILATIONS):
        before, now, after = weights[f"layer{layer}/weight"]
        mixed = hidden @ now + weights[f"layer{layer}/bias"]
        mixed[dilation:] += hidden[:-dilation] @ before
        mixed[:-dilation] += hidden[dilation:] @ after
        hidden += np.maximum(mixed, 0)
    outputs: Floats = hidden @ weights["output/weight"] + weights["output/bias"]
    return outputs


@cache
def _weights() -> Arrays:
    return read_archive(DETECTOR_FILE, *DETECTOR_FORMAT)[1]
