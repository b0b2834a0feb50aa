"""Finding who speaks when in one item.

There is one path. The frames in which one person speaks get a track, the track is grouped into
speakers, the changes are placed finely, and the other frames of speech are shared out. The
segmentation model, where it is installed, informs the first and the last of these steps.
"""

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.encoders.protocol import CELL_FRAMES
from voxweigh.features.item import Item
from voxweigh.screening.local_speakers import (
    hear_windows,
    local_turns,
    speaker_activity,
    speaker_counts,
)
from voxweigh.screening.tracks import Embedder, neural_track, pauses, refined, sketched_track
from voxweigh.screening.turns import Turn, turns_of
from voxweigh.stats.clustering import renumbered
from voxweigh.systems.neural import fine_track

_LIKELY = 0.65  # the probability from which anyone, or two at once, are taken to speak
_LEAST_AGREED_SHARE = 0.6
_FEWEST_FRAMES, _BRIEF_FRAMES = 100, 500
_GAP_BETWEEN_LOCAL_TURNS, _GAP_WITHIN_LOCAL_TURNS = 100, 10  # frames of pause that they count as
_NEAR_FRAMES, _ACTIVITY_WEIGHT = 30, 0.3


def find_turns(item: Item, embedder: Embedder, speakers: int | None = None) -> list[Turn]:
    """Return the turns of an item that holds some speech, in order of their starts.

    The number of `speakers` is found unless it is given. Fewer than that are returned only where
    there is too little speech.
    """
    if embedder.segments and (active := _with_segmentation(item, embedder, speakers)) is not None:
        return turns_of(item, active)
    found = _speakers(item, np.zeros(len(item.frames), int), embedder, speakers)
    return turns_of(item, found[:, None] == np.arange(found.max() + 1))


def _with_segmentation(item: Item, embedder: Embedder, speakers: int | None) -> Mask | None:
    """Return who speaks in each frame, or None where the model misses most of the speech."""
    windows = hear_windows(item)
    counts = speaker_counts(windows)
    talk, overlap = counts[:, 0] < 1 - _LIKELY, counts[:, 2] > _LIKELY
    alone = talk & ~overlap
    # The speech detector leaves out the short pauses, but it also misses distant voices.
    if np.count_nonzero(alone & item.speech) > _LEAST_AGREED_SHARE * np.count_nonzero(alone):
        alone &= item.speech
    if np.count_nonzero(alone) < _FEWEST_FRAMES:
        if len(item.speech_indices) > _BRIEF_FRAMES:
            return None
        # The few frames are one voice, which has at least the likeliest half second.
        talk[np.argsort(counts[:, 0])[: _FEWEST_FRAMES // 2]] = True
        return talk[:, None]
    found = _speakers(item.only(np.flatnonzero(alone)), local_turns(windows), embedder, speakers)
    claims = _ACTIVITY_WEIGHT * speaker_activity(windows, found)
    for speaker in range(claims.shape[1]):
        claims[:, speaker] += _nearness(found == speaker)
    active, rows = np.zeros(claims.shape, bool), np.arange(len(claims))
    for speaking in (talk, talk & overlap)[: claims.shape[1]]:
        best = claims.argmax(axis=1)
        active[rows, best] = speaking
        claims[rows, best] = -1
    return active


def _speakers(item: Item, local: Integers, embedder: Embedder, speakers: int | None) -> Integers:
    """Return the speaker of each speech frame, numbered from 0, and -1 for the other frames.

    The encoder hears the frames of each `local` turn side by side, so that a few words which
    interrupt someone else do not blur into that voice.
    """
    frames, tracks = item.speech_indices, [sketched_track(item)]
    gaps = np.diff(frames) - 1
    if embedder.neural:
        heard = item.only(frames)
        heard.speech_indices = frames[np.argsort(renumbered(local[frames]), kind="stable")]
        tracks.append(neural_track(heard, fine_track(heard, exact=embedder.exact)))
        if local.any():
            within = np.minimum(np.diff(heard.speech_indices) - 1, _GAP_WITHIN_LOCAL_TURNS)
            changes = np.diff(local[heard.speech_indices]) != 0
            gaps = np.where(changes, _GAP_BETWEEN_LOCAL_TURNS, within)
    best = tracks[-1]
    groups = best.grouping(best.vectors, pauses(gaps, CELL_FRAMES, len(best.vectors)), speakers)
    found = np.full(len(item.frames), -1)
    found[frames] = refined(item, tracks, best.by_frame(groups), speakers or 1)
    return found


def _nearness(own: Mask) -> Floats:
    """Return 2 in a speaker's own frames, and elsewhere a value that falls from 1 with distance."""
    frames, places = np.arange(len(own)), np.flatnonzero(own)
    after = np.searchsorted(places, frames)
    distance = np.minimum(
        abs(frames - places.take(after - 1, mode="clip")),
        abs(frames - places.take(after, mode="clip")),
    )
    found: Floats = own + 1 / (1 + distance / _NEAR_FRAMES)
    return found
