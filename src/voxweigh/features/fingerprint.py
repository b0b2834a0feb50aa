"""A fingerprint that finds the same stretch of audio in two recordings, even cut or re-encoded.

Syllable peaks serve as landmarks, and their coarse surroundings propose how two recordings might
line up. Fine detail then decides: a copy keeps it, and a person repeating a phrase does not.
"""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, Seconds, unit_length
from voxweigh.features.filterbank import FRAMES_PER_S, bands_between

_BANDS = slice(bands_between(300, 3400).start, bands_between(300, 3400).start + 40)
_GROUPS = 8
_PEAK_RADIUS = 7
_PATCH = np.arange(-21, 22, 6)
_DEPTH = 5.0  # nepers below the local peak; quieter cells belong to the channel's noise
_FRAMES_AT_ONCE = 30_000
_MARGIN = 64
_LANDMARKS_AT_ONCE = 256
_PROPOSING_SIMILARITY = 0.72
# Frames to check, the fewest that will do, and the correlation that marks a copy. A repeated
# word can reach 0.6, but over seconds the timing drifts apart.
_CHECKS = ((200, 80, 0.65), (400, 350, 0.42))
_HOPELESS = 0.25


@dataclass(frozen=True)
class Fingerprint:
    """What is kept of a recording to recognise its audio.

    Attributes:
        landmarks: The frames of the syllable peaks.
        patches: The coarse spectrum around each landmark, shape (landmarks, 64).
        detail: The fine spectrum of every frame, shape (frames, 40).
    """

    landmarks: Integers
    patches: Floats
    detail: Integers


def fingerprint(frames: Floats, speech: Mask) -> Fingerprint:
    """Return the fingerprint of log-mel `frames`, with landmarks only where there is speech."""
    parts = []
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        first, end = max(0, start - _MARGIN), min(len(frames), start + _FRAMES_AT_ONCE)
        bands = frames[first : end + _MARGIN, _BANDS].astype(np.float32)
        level = _smoothed(bands.max(axis=1), 2)
        floor = _smoothed(_running_max(level, 20), 10) - _DEPTH
        bands = np.maximum(bands, floor[:, None])
        peaks = first + np.flatnonzero(level == _running_max(level, _PEAK_RADIUS))
        peaks = peaks[(peaks >= start) & (peaks < end) & speech[peaks]]
        detail = _detail(bands)[start - first : end - first]
        parts.append((peaks, _patches(bands, peaks - first), detail))
    return Fingerprint(*(np.concatenate(part) for part in zip(*parts, strict=True)))


def shared_moment(first: Fingerprint, second: Fingerprint) -> tuple[Seconds, Seconds] | None:
    """Return a time in each recording at which both hold the same audio, if there is one."""
    if len(first.landmarks) > len(second.landmarks):
        found = shared_moment(second, first)
        return None if found is None else (found[1], found[0])
    for frame, offset in _proposals(first, second):
        for length, fewest, threshold in _CHECKS:
            checked, correlation = _agreement(first.detail, second.detail, frame, offset, length)
            if checked >= fewest and correlation > threshold:
                return frame / FRAMES_PER_S, max(0, frame + offset) / FRAMES_PER_S
            if correlation < _HOPELESS:
                break
    return None


def _proposals(short: Fingerprint, long: Fingerprint) -> list[tuple[int, int]]:
    """Return the frames of `short` and offsets into `long` on which two nearby landmarks agree."""
    matches: list[tuple[int, int]] = []
    for start in range(0, len(short.landmarks), _LANDMARKS_AT_ONCE):
        similarity = short.patches[start : start + _LANDMARKS_AT_ONCE] @ long.patches.T
        best = similarity.argmax(axis=1)
        (close,) = (similarity[np.arange(len(best)), best] > _PROPOSING_SIMILARITY).nonzero()
        frames = short.landmarks[start + close]
        matches += zip(
            frames.tolist(), (long.landmarks[best[close]] - frames).tolist(), strict=True
        )
    proposals = []
    for step in (1, 2):
        for (frame, offset), (later, later_offset) in zip(matches, matches[step:], strict=False):
            if abs(offset - later_offset) <= 3:
                proposals.append(((frame + later) // 2, (offset + later_offset) // 2))
    return proposals


def _agreement(
    first: Integers, second: Integers, frame: int, offset: int, length: int
) -> tuple[int, float]:
    """Return how many frames around `frame` overlap, and their best correlation near `offset`."""
    lowest, highest = max(0, 2 - offset), min(len(first), len(second) - offset - 2)
    start = max(lowest, min(frame - length // 2, highest - length))
    end = min(highest, start + length)
    if end <= start:
        return 0, 0.0
    ours = first[start:end].astype(np.float32)
    theirs = second[start + offset - 2 : end + offset + 2].astype(np.float32)
    best = max(np.vdot(ours, theirs[shift : shift + end - start]) for shift in range(5))
    return end - start, float(best / max(1, np.sqrt(np.vdot(ours, ours) * np.vdot(theirs, theirs))))


def _patches(bands: Floats, peaks: Integers) -> Floats:
    """Return a unit vector of the coarse spectrum around each peak."""
    coarse = _smoothed(bands @ np.eye(_GROUPS, dtype=np.float32).repeat(40 // _GROUPS, axis=0), 3)
    patches = coarse[np.clip(peaks[:, None] + _PATCH, 0, len(bands) - 1)]
    # Without each band's mean the channel is gone, and with less of each moment's the syllable.
    patches -= patches.mean(axis=1, keepdims=True)
    patches -= 0.5 * patches.mean(axis=2, keepdims=True)
    return unit_length(patches.reshape(len(peaks), len(_PATCH) * _GROUPS))


def _detail(bands: Floats) -> Integers:
    """Return the bands' quick and narrow changes, in one byte each."""
    quick = _smoothed(bands, 1) - _smoothed(bands, 4)
    fine = quick - _smoothed(quick.T, 3).T
    return np.clip(np.rint(fine * 160), -127, 127).astype(np.int8)


def _smoothed(values: Floats, radius: int) -> Floats:
    """Return the running mean along the first axis."""
    before, after = np.repeat(values[:1], radius, axis=0), np.repeat(values[-1:], radius, axis=0)
    padded = np.concatenate([before, values, after])
    total = padded[: len(values)].copy()
    for shift in range(1, 2 * radius + 1):
        total += padded[shift : shift + len(values)]
    return total / (2 * radius + 1)


def _running_max(values: Floats, radius: int) -> Floats:
    """Return the largest value within `radius` places of each."""
    largest, covered = np.pad(values, radius, "edge"), 1
    while step := min(covered, 2 * radius + 1 - covered):  # each pass doubles the stretch
        largest, covered = np.maximum(largest[:-step], largest[step:]), covered + step
    return largest
