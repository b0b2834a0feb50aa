"""Where an item's speech sounds lie. Times are seconds of the chosen audio; pauses are gaps."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import widened
from voxweigh.audio.labels import Interval
from voxweigh.features.filterbank import FRAMES_PER_S, HOP
from voxweigh.features.item import Item
from voxweigh.features.segments.sphinx import UNKNOWN_SOUND, Alignment, align, recognise
from voxweigh.features.whole import whole
from voxweigh.parallel import in_process

# On read speech the right text agrees in 24% (noisy, echoing) to 48% (clean) of the frames.
LEAST_AGREEMENT, LEAST_AGREEMENT_WHEN_CLEAR = 0.2, 0.33

_MOST_UNKNOWN = 0.6
_MARGIN = 12  # frames decoded on either side of speech


def phones(item: Item) -> Sequence[Interval]:
    """Return the user's labels; else the text's sounds, where it fits; else the phone loop's."""
    if item.annotation.phones is not None:
        return item.annotation.phones
    if aligned := item.feature(aligned_phones):
        return aligned
    return item.feature(phone_loop)


def origin_of_phones(item: Item) -> str:
    """Whether `phones` are "labelled", "aligned" or "recognised"."""
    if item.annotation.phones is not None:
        return "labelled"
    return "aligned" if item.feature(aligned_phones) else "recognised"


def phone_loop(item: Item, model: str | None = None) -> list[Interval]:
    """Sounds recognised without regard to words; in ARPAbet, unless `model` names a folder."""
    speech = whole(item).speech[: len(item.audio) // HOP]
    if not speech.any():
        return []
    kept = np.flatnonzero(widened(speech, _MARGIN))
    samples = item.audio[: len(speech) * HOP].reshape(-1, HOP)[kept].ravel()
    found = []
    for each in in_process(recognise, samples, model):
        first, last = frame_range(each)
        start = int(kept[min(first, len(kept) - 1)])
        end = start + last - first
        found.append(Interval(start / FRAMES_PER_S, end / FRAMES_PER_S, each.label))
    return found


@cache
def phone_loop_of(model: str) -> Callable[[Item], list[Interval]]:
    """The feature that is `phone_loop` with the pocketsphinx acoustic model in this folder."""
    return lambda item: phone_loop(item, model)


def aligned_words(item: Item) -> list[Interval]:
    """The words of a verbatim text, wherever `aligned_phones` trusts it."""
    return item.feature(_alignment).words if item.feature(aligned_phones) else []


def _alignment(item: Item) -> Alignment:
    return in_process(align, item.audio, item.annotation.text)


def aligned_phones(item: Item) -> list[Interval]:
    """The sounds of a verbatim text, or none where the phone loop hears other words."""
    if not (item.annotation.verbatim and item.annotation.text.strip()):
        return []
    aligned = item.feature(_alignment).phones
    if not aligned or not item.feature(phone_loop):
        return []
    heard = whole(item).conditions
    clear = not heard.narrowband and heard.clear
    least = LEAST_AGREEMENT_WHEN_CLEAR if clear else LEAST_AGREEMENT
    if agreement(aligned, item.feature(phone_loop)) < least:
        return []
    return [each for each in aligned if each.label != UNKNOWN_SOUND]


def agreement(aligned: Sequence[Interval], recognised: Sequence[Interval]) -> float:
    """The share of the recognised sounds' frames that carry the same label in both.

    Frames of words outside the dictionary count neither way, up to `_MOST_UNKNOWN` of all.
    """
    frames = max((frame_range(each)[1] for each in recognised), default=0)
    heard = frame_labels(recognised, frames)
    said = frame_labels(aligned, frames)[heard != ""]
    if not len(said):
        return 0.0
    unknown = min(float(np.mean(said == UNKNOWN_SOUND)), _MOST_UNKNOWN)
    return float(np.mean(said == heard[heard != ""])) / (1 - unknown)


def frame_range(interval: Interval) -> tuple[int, int]:
    """The interval's first filterbank frame, and the one after its last."""
    return round(interval.start_s * FRAMES_PER_S), round(interval.end_s * FRAMES_PER_S)


def frame_labels(intervals: Sequence[Interval], frames: int) -> NDArray[np.object_]:
    """Each frame's label, and "" in the gaps."""
    labels = np.full(frames, "", object)
    for each in intervals:
        labels[slice(*frame_range(each))] = each.label
    return labels
