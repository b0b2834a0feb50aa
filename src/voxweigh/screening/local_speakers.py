"""What the segmentation model hears in an item, window by window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.encoders import segmentation
from voxweigh.features.filterbank import HOP, WINDOW
from voxweigh.features.item import Item
from voxweigh.parallel import shown

WINDOW_FRAMES = segmentation.WINDOW_SAMPLES // HOP

_PRIOR_FRAMES = 5


@dataclass(frozen=True)
class Window:
    """The probability of each of the model's classes, shape (frames, 7), from frame `start` on."""

    start: int
    probabilities: Floats

    @property
    def frames(self) -> slice:
        return slice(self.start, self.start + len(self.probabilities))

    @property
    def alone(self) -> Floats:
        """The probability that each local speaker speaks alone, shape (frames, 3)."""
        return self.probabilities[:, 1:4]

    @property
    def weights(self) -> Floats:
        """Where windows overlap, each counts most in its middle."""
        return np.hamming(len(self.probabilities)).astype(np.float32)[:, None]


def hear_windows(item: Item, starts: Sequence[int] | None = None) -> list[Window]:
    """Return the windows at these rising frames. By default they cover all and overlap by half."""
    progress = "windows" if starts is None else None
    if starts is None:
        last = max(0, len(item.frames) - WINDOW_FRAMES)
        starts = [*range(0, last, WINDOW_FRAMES // 2), last]
    outputs = shown(segmentation.segment(_samples(item, starts)), progress, len(starts))
    windows = []
    for start, probabilities in zip(starts, outputs, strict=True):
        middles = np.arange(min(WINDOW_FRAMES, len(item.frames) - start)) * HOP + WINDOW // 2
        steps = np.rint((middles - segmentation.FIRST_SAMPLE) / segmentation.STEP_SAMPLES)
        windows.append(Window(start, probabilities.take(steps.astype(int), axis=0, mode="clip")))
    return windows


def speaker_counts(windows: Sequence[Window]) -> Floats:
    """Return each frame's probabilities that nobody, one or two speak, shape (frames, 3)."""
    counts = np.eye(3, dtype=np.float32)[segmentation.CLASSES.sum(axis=1).astype(int)]
    return _averaged(windows, (each.probabilities @ counts for each in windows), 3)


def local_turns(windows: Sequence[Window]) -> Integers:
    """Return a number for each frame, which one local speaker's frames in one window share."""
    numbers = np.zeros(windows[-1].frames.stop, int)
    side_by_side = [*windows[:-1:2], windows[-1]]
    for place, window in reversed(list(enumerate(side_by_side))):
        numbers[window.frames] = 3 * place + window.alone.argmax(axis=1)
    return numbers


def speaker_activity(windows: Sequence[Window], speakers: Integers) -> Floats:
    """Return how likely each speaker is to speak in each frame, overlap included.

    `speakers` numbers the frames in which one speaks alone, and is -1 in the others. Each local
    speaker is shared out among the speakers of the frames in which it is heard alone.
    """
    numbers = np.arange(speakers.max() + 1)

    def activity(window: Window) -> Floats:
        shares = window.alone.T @ (speakers[window.frames, None] == numbers)
        shares /= shares.sum(axis=1, keepdims=True) + _PRIOR_FRAMES
        found: Floats = window.probabilities @ segmentation.CLASSES @ shares
        return found

    return _averaged(windows, map(activity, windows), len(numbers))


def _averaged(windows: Sequence[Window], values: Iterator[Floats], width: int) -> Floats:
    sums = np.zeros((windows[-1].frames.stop, width), np.float32)
    weights = np.zeros((len(sums), 1), np.float32)
    for window, value in zip(windows, values, strict=True):
        sums[window.frames] += window.weights * value
        weights[window.frames] += window.weights
    sums /= weights
    return sums


def _samples(item: Item, starts: Sequence[int]) -> Iterator[Floats]:
    """Yield each window's samples, while holding little more than one of them."""
    blocks, held, first = item.recording.blocks(), np.empty(0, np.float32), 0
    for start in starts:
        begin = start * HOP
        while first + len(held) < begin + segmentation.WINDOW_SAMPLES:
            if (block := next(blocks, None)) is None:
                break
            spent = min(begin - first, len(held))
            held, first = np.concatenate([held[spent:], block]), first + spent
        yield held[begin - first :][: segmentation.WINDOW_SAMPLES]
