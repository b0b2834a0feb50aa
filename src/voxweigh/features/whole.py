"""Getting back from part of an item to all of it."""

import numpy as np

from voxweigh.features.item import Item
from voxweigh.features.speech import speech_frames


def whole(item: Item) -> Item:
    """Return the item with all its speech, so that no feature depends on which part asks first."""
    return item.only(np.flatnonzero(speech_frames(item.detections, len(item.frames))))
