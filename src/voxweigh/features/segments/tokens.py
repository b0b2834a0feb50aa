"""Tokens: the steady parts of chosen speech sounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from voxweigh.audio.labels import Interval
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features.filterbank import FRAMES_PER_S, WINDOW
from voxweigh.features.item import Item
from voxweigh.features.segments.phones import phones
from voxweigh.features.segments.sounds import CLASSES, bare, canonical, canonical_labels

SHORTEST_S = 0.03
STEADY_SHARE = 0.7

_HALF_WINDOW_S = WINDOW / RATE_HZ / 2


@dataclass(frozen=True)
class Token:
    """One instance of a speech sound.

    Attributes:
        unit: The sound's place in `units_of`.
        steady: Its middle part.
        frames: The frames whose centres lie in that part.
    """

    unit: int
    steady: Interval
    frames: slice


def units_of(sound: str) -> Sequence[str]:
    """Return the members of a class of sounds. Any other name stands for itself."""
    return CLASSES.get(sound, (sound,))


def tokens(item: Item, sound: str) -> list[Token]:
    """Return each instance of a class or label that lies in the item's speech."""
    intervals = item.feature(phones)
    if sound in CLASSES:
        wanted, labels = units_of(sound), canonical_labels(intervals)
    elif item.annotation.phones is None:
        wanted, labels = [canonical(sound)], [each.label for each in intervals]
    else:  # the user's own labels may tell apart what ARPAbet merges
        wanted, labels = [bare(sound)], [bare(each.label) for each in intervals]
    analysed_s = len(item.audio) / RATE_HZ - 2 * _HALF_WINDOW_S
    found = []
    for each, label in zip(intervals, labels, strict=True):
        length_s = each.end_s - each.start_s
        if label not in wanted or round(length_s, 6) < SHORTEST_S:
            continue
        edge_s = length_s * (1 - STEADY_SHARE) / 2
        steady = Interval(each.start_s + edge_s, each.end_s - edge_s, each.label)
        first, last = (_frame_at(time_s) for time_s in (steady.start_s, steady.end_s))
        if steady.end_s <= analysed_s and item.speech[first:last].any():
            found.append(Token(wanted.index(label), steady, slice(first, last)))
    return found


def _frame_at(time_s: float) -> int:
    """Return the first frame whose centre is not before this time."""
    return max(0, math.ceil((time_s - _HALF_WINDOW_S) * FRAMES_PER_S))
