"""What a word recogniser takes in: the frames in and around speech, and the stated words."""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Mask, widened
from voxweigh.features.item import Item
from voxweigh.features.segments.telephone_cepstra import STATIC, telephone_cepstra
from voxweigh.features.segments.words import words_of

_MARGIN = 12  # frames kept on either side of speech, for faint beginnings and endings


@dataclass(frozen=True)
class Utterance:
    """The input of the word recogniser.

    Attributes:
        frames: Cepstra with the speech's mean taken out, shape (frames, 39).
        speech: Which of those frames are speech.
        prompt: The stated words; empty if none are known.
    """

    frames: Floats
    speech: Mask
    prompt: tuple[str, ...]


def utterance_of(item: Item, speed: float = 1.0) -> Utterance:
    """Return an item as an utterance. Another `speed` mimics a smaller or a larger speaker."""
    frames = item.feature(_cepstra) if speed == 1 else telephone_cepstra(item.audio, speed)
    places = (np.arange(len(frames)) * speed).astype(int)
    speech = np.append(item.speech, False)[np.minimum(places, len(item.speech))]
    near = widened(speech, _MARGIN)
    frames, speech = frames[near], speech[near]
    if speech.any():
        frames[:, :STATIC] -= frames[speech, :STATIC].mean(axis=0)
    text = item.annotation.text if item.annotation.verbatim else ""
    return Utterance(frames, speech, words_of(text))


def _cepstra(item: Item) -> Floats:
    return telephone_cepstra(item.audio)
