"""Whether an item holds a second voice.

A first look uses only what has been computed anyway. The few recordings that it finds suspicious
get a closer look: they are divided in two with care, each part is described on its own, and the
segmentation model is asked too. `training/turns.py` fits the regression behind each look.
"""

from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from voxweigh.arrays import Floats, Integers, unit_length, widened
from voxweigh.encoders.protocol import CELL_FRAMES
from voxweigh.features.conditions import handicaps
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.screening.local_speakers import WINDOW_FRAMES, hear_windows
from voxweigh.screening.tracks import (
    Embedder,
    Track,
    centre,
    frame_cepstra,
    neural_track,
    parameters,
    refined,
    sketched_track,
)
from voxweigh.stats.search.resegmentation import gaussian_scores
from voxweigh.stats.search.splitting import FEWEST_MOMENTS, best_split, separation
from voxweigh.systems.neural import coarse_track

LEAST_CHECKED_FRAMES = FEWEST_MOMENTS * CELL_FRAMES
LONG_S = 14  # a single voice this long seldom passes for two, so it has levels of its own
SEGMENTATION_SIGNS = 4  # the last of a closer look's signs

_LEAST_PART_FRAMES, _MOST_PART_FRAMES = 60, 1000
_UNSURE_FRAMES = 10  # either side of a change of speaker
_MOST_SUSPICION, _MOST_WINDOWS = 8, 4
_CLOSE_CALL, _ROUNDING = 1.0, 0.5
_CLEAR_FRAMES, _CLEAR_SHARE = 200, 0.08  # a refusal takes one or the other of the second voice
_STRETCH_FRAMES, _GLANCE_FRAMES = 200, 2000


class Doubt(IntEnum):
    """How sure it is that there is a second voice."""

    NONE = 0
    SLIGHT = 1  # enough to look for turns
    NOTABLE = 2  # enough to tell the examiner
    CLEAR = 3  # enough to refuse


@dataclass(frozen=True)
class SecondVoice:
    """`frames` are those of the smaller part."""

    doubt: Doubt = Doubt.NONE
    frames: Integers = field(default_factory=lambda: np.empty(0, int))


@dataclass(frozen=True)
class Look:
    """A division of the speech frames into `parts` 0 and 1, and `signs` that it is real."""

    track: Track
    parts: Integers
    signs: Floats


def second_voice(item: Item, embedder: Embedder) -> SecondVoice:
    """Return what there is of a second voice. Too little speech to tell counts as one voice."""
    if len(item.speech_indices) < LEAST_CHECKED_FRAMES:
        return SecondVoice()
    first = first_look(item, embedder)
    suspicion = _suspicion(item, first, embedder)
    if suspicion < 0 or not (closer := closer_look(item, first, suspicion, embedder)):
        return SecondVoice()
    name = regression_name(embedder, "closer")
    score, levels = closer.signs @ parameters()[name], _levels(name, item)
    if embedder.neural and not embedder.exact and abs(score - levels[-1]) < _CLOSE_CALL:
        # A refusal must not hang on rounding.
        return second_voice(item.only(item.speech_indices), replace(embedder, exact=True))
    frames = item.speech_indices[closer.parts == 1]
    doubt = Doubt(int(np.searchsorted(levels, score)))
    if len(frames) < min(_CLEAR_FRAMES, _CLEAR_SHARE * len(item.speech_indices)):
        doubt = min(doubt, Doubt.NOTABLE)
    return SecondVoice(doubt, frames)


def several_voices(item: Item, embedder: Embedder) -> bool:
    """Return whether an item clearly holds more than one voice."""
    return second_voice(item, embedder).doubt == Doubt.CLEAR


def worth_checking(item: Item, embedder: Embedder) -> bool:
    """Glance at 20 s from all over an item, for those that are not encoded in full anyway."""
    if not embedder.neural:
        return True
    frames = _excerpt(item.speech_indices, _GLANCE_FRAMES)
    if len(frames) < LEAST_CHECKED_FRAMES:
        return False

    def suspicion(by: Embedder) -> float:
        part = item.only(frames)
        return _suspicion(part, first_look(part, by), by)

    # Most lie so far from suspicion that the fast precision cannot change the answer.
    if embedder.exact and suspicion(replace(embedder, exact=False)) < -_CLOSE_CALL - _ROUNDING:
        return False
    return len(frames) == len(item.speech_indices) or suspicion(embedder) >= -_CLOSE_CALL


def regression_name(embedder: Embedder, look: str) -> str:
    """Return the name of a look's coefficients among the `parameters`."""
    kind = "neural" if embedder.neural else "classic"
    return (
        f"{kind}/{look}/segmented" if look == "closer" and embedder.segments else f"{kind}/{look}"
    )


def first_look(item: Item, embedder: Embedder) -> Look:
    if embedder.neural:
        track = neural_track(item, coarse_track(item, exact=embedder.exact))
    else:
        track = sketched_track(item)
    parts = best_split(track.vectors)
    signs = [1, *separation(track.vectors, parts), *_shape(parts), *_hardships(item)]
    return Look(track, track.by_frame(parts), np.array(signs))


def closer_look(item: Item, first: Look, suspicion: float, embedder: Embedder) -> Look | None:
    """Return None where one part is too short to judge."""
    tracks = [first.track, sketched_track(item)] if embedder.neural else [first.track]
    parts = refined(item, tracks, first.parts, fewest=2)
    if parts.mean() > 0.5:
        parts = 1 - parts
    sure = ~widened(np.diff(parts, append=parts[-1]) != 0, _UNSURE_FRAMES)
    own = [item.speech_indices[sure & (parts == part)] for part in (0, 1)]
    cells = parts[CELL_FRAMES // 2 :: CELL_FRAMES][: len(first.track.vectors)]
    if min(map(len, own)) < _LEAST_PART_FRAMES or not cells.any():
        return None
    leaning = gaussian_scores(frame_cepstra(item), parts) @ [-1, 1]
    signs = [1, min(suspicion, _MOST_SUSPICION), *_shape(cells), *_hardships(item)]
    signs += [leaning[parts == part].mean() for part in (0, 1)]
    for track in tracks:
        signs += separation(track.vectors, cells).tolist()
    if embedder.neural:
        larger, smaller = (_embedding(item, frames, embedder) for frames in own)
        signs.append(larger @ smaller)
    if embedder.segments:
        signs += _segmentation_signs(item, parts)
    return Look(first.track, parts, np.array(signs))


def _suspicion(item: Item, first: Look, embedder: Embedder) -> float:
    """Return by how much a first look passes the level for a closer one."""
    name = regression_name(embedder, "first")
    return float(first.signs @ parameters()[name] - _levels(name, item)[0])


def _levels(name: str, item: Item) -> Floats:
    levels: Floats = parameters()[f"{name}/levels"][int(item.speech_s >= LONG_S)]
    return levels


def _hardships(item: Item) -> Floats:
    """A narrow band, noise and echo."""
    return handicaps(item.conditions)[:3]


def _shape(parts: Integers) -> list[float]:
    """Return how small each part is, and how scattered the smaller one."""
    sizes = np.bincount(parts) * CELL_FRAMES / FRAMES_PER_S
    return [*sizes**-0.5, np.log(np.count_nonzero(np.diff(parts)) / sizes[1])]


def _embedding(item: Item, frames: Integers, embedder: Embedder) -> Floats:
    """Return the embedding of these frames, heard without the rest of the recording."""
    part = item.only(_excerpt(frames, _MOST_PART_FRAMES))
    return unit_length(coarse_track(part, exact=embedder.exact).mean(axis=0) - centre(part))


def _segmentation_signs(item: Item, parts: Integers) -> list[float]:
    """Return how far the segmentation model hears two speakers, where both parts are present."""
    labels = np.full(len(item.frames), -1)
    labels[item.speech_indices] = parts
    last = max(0, len(labels) - WINDOW_FRAMES)

    def of_rarer_part(start: int) -> int:
        own = labels[start : start + WINDOW_FRAMES]
        return min(int(np.count_nonzero(own == part)) for part in (0, 1))

    starts = sorted([*range(0, last, WINDOW_FRAMES), last], key=of_rarer_part, reverse=True)
    apart = paired = others = overlap = speech = 0.0
    for window in hear_windows(item, sorted(starts[:_MOST_WINDOWS])):
        own = labels[window.frames]
        first, second = (window.alone[own == part].sum(axis=0) + 1e-3 for part in (0, 1))
        weight = min(first.sum(), second.sum())
        apart += weight * np.abs(first / first.sum() - second / second.sum()).sum() / 2
        paired += weight
        others += np.sort(first + second)[:2].sum()
        overlap += window.probabilities[own >= 0, 4:].sum()
        speech += np.count_nonzero(own >= 0)
    share = (apart + 1) / (paired + 20)  # of the two parts' frames that it gives to two speakers
    rates = np.array([others, overlap]) / max(speech, 1) + [0.005, 0.002]
    return [share, np.log((share + 0.01) / (1.01 - share)), *np.log(rates)]


def _excerpt(frames: Integers, most: int) -> Integers:
    """Return at most so many frames, in stretches of 2 s from all over."""
    if len(frames) <= most:
        return frames
    parts = np.array_split(frames, most // _STRETCH_FRAMES)
    return np.concatenate([part[:_STRETCH_FRAMES] for part in parts])
