"""A small network that sketches the voice five times a second, with no weights to download.

It tells the voices of one recording apart, and is too weak to serve as evidence.
`training/sketch.py` trains it.
"""

from functools import cache

import numpy as np

from voxweigh.arrays import Arrays, Floats, unit_length
from voxweigh.features.conditions import ABOVE_TELEPHONE
from voxweigh.features.filterbank import BANDS
from voxweigh.features.item import Item
from voxweigh.storage import DATA_FOLDER, read_archive

SKETCH_FILE = DATA_FOLDER / "voice-sketch.zip"
SKETCH_FORMAT = ("voxweigh voice sketch", 1)
LAYERS = 3
STEP_FRAMES, CELL_STEPS = 4, 5
DEPTH = 8.0  # nepers under the speech: 35 dB

_CONSTANT = 2.0
_STEPS_AT_ONCE = 4000 * CELL_STEPS


def sketch_input(item: Item, steps: slice = slice(None)) -> Floats:
    """Return two of every four speech frames, relative to the speech's level: (steps, 2, 80)."""
    speech = item.speech_indices
    chosen = speech[: len(speech) // STEP_FRAMES * STEP_FRAMES : 2].reshape(-1, 2)[steps]
    frames: Floats = item.frames[chosen].astype(np.float32)
    frames -= np.float32(item.level)
    if item.conditions.narrowband:
        frames[..., ABOVE_TELEPHONE] = -2 * DEPTH
    return frames


def sketch_track(item: Item) -> Floats:
    """Return a unit vector for every 0.2 s of an item's speech, from the second around it."""
    weights, cells = _weights(), []
    count = len(item.speech_indices) // (STEP_FRAMES * CELL_STEPS) * CELL_STEPS
    for start in range(0, count, _STEPS_AT_ONCE):
        inputs = sketch_input(item, slice(start, min(count, start + _STEPS_AT_ONCE)))
        cells.append(cell_features(inputs, weights) @ weights["output"])
    own = np.concatenate(cells)
    own -= own.mean(axis=0)
    track = own.copy()
    for shift, weight in ((1, 0.8), (2, 0.4)):
        track[shift:] += weight * own[:-shift]
        track[:-shift] += weight * own[shift:]
    # With the mean gone, a constant part lets cosines fall with distance, as a voice's would.
    return unit_length(np.column_stack([track, np.full(len(track), _CONSTANT, np.float32)]))


def cell_features(inputs: Floats, weights: Arrays) -> Floats:
    """Return the means of the last layer and of the bands, for each 0.2 s of `sketch_input`."""
    bands = hidden = np.maximum(inputs, -DEPTH).reshape(-1, 2 * BANDS)
    for layer in range(LAYERS):
        hidden = hidden @ weights[f"{layer}/weight"]
        hidden += weights[f"{layer}/bias"]
        np.maximum(hidden, 0, out=hidden)
    cells = len(inputs) // CELL_STEPS
    parts = hidden.reshape(cells, CELL_STEPS, -1), bands.reshape(cells, -1, BANDS)
    return np.hstack([np.ones(p.shape[1], np.float32) / p.shape[1] @ p for p in parts])


@cache
def _weights() -> Arrays:
    return {
        k: v.astype(np.float32) for k, v in read_archive(SKETCH_FILE, *SKETCH_FORMAT)[1].items()
    }
