"""How high someone speaks, from a few frames of the filterbank.

Every `classic` comparison needs this, so it must be far cheaper than Praat. A small network, which
`training/f0_sketch.py` teaches Praat's answers, reads F0 off the spacing of the harmonics.
"""

from functools import cache

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers
from voxweigh.features.filterbank import bands_between
from voxweigh.features.item import Item
from voxweigh.storage import DATA_FOLDER, read_archive

F0_CLASSES_HZ: Floats = 60 * 2 ** (np.arange(40) / 12)
HARMONIC_BANDS = bands_between(0, 2000)
SKETCH_FILE = DATA_FOLDER / "f0-sketch.zip"
SKETCH_FORMAT = ("voxweigh F0 sketch", 1)

_MOST_FRAMES, _CLOSEST_FRAMES = 160, 4
_FIRST_FORMANT_BANDS = bands_between(330, 1200)
_DYNAMIC_RANGE = 12.0  # nepers of power


def median_f0(item: Item) -> float:
    """Return the median F0 in Hz over the louder half of an item's speech."""
    spoken = item.speech_indices
    step = max(_CLOSEST_FRAMES, -(-len(spoken) // _MOST_FRAMES))
    frames = item.frames[spoken[::step], HARMONIC_BANDS].astype(np.float32)
    return _median_f0(frames[louder_half(frames)])


def louder_half(frames: Floats) -> Integers:
    """The indices of the frames that are most likely to be vowels."""
    return np.argsort(frames[:, _FIRST_FORMANT_BANDS].max(axis=1))[len(frames) // 2 :]


def sketch_input(frames: Floats) -> Floats:
    """From float32 frames of the `HARMONIC_BANDS`."""
    relative = np.maximum(frames - frames.max(axis=1, keepdims=True), -_DYNAMIC_RANGE)
    scaled: Floats = relative / 3 + 1.5
    return scaled


def _median_f0(frames: Floats) -> float:
    weights, hidden = _weights(), sketch_input(frames)
    for layer in "01":
        hidden = np.maximum(hidden @ weights[f"{layer}/weight"] + weights[f"{layer}/bias"], 0)
    logits = hidden @ weights["2/weight"] + weights["2/bias"]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    # Squared, a frame that is sure of its F0 counts for more than one that is not.
    shares = ((odds / odds.sum(axis=1, keepdims=True)) ** 2).sum(axis=0)
    below = np.cumsum(shares) - shares / 2
    return float(np.interp(shares.sum() / 2, below, F0_CLASSES_HZ))


@cache
def _weights() -> Arrays:
    return read_archive(SKETCH_FILE, *SKETCH_FORMAT)[1]
