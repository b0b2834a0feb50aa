"""What a word recogniser takes in: the frames in and around speech, and the stated words."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Mask
from voxweigh.features.item import Item
from voxweigh.features.telephone_cepstra import STATIC, telephone_cepstra

_MARGIN = 12  # frames kept on either side of speech, for faint beginnings and endings
_WORD = re.compile(r"[^\s.,;:!?\"()/\-\u2013\u3001\u3002]+")


@dataclass(frozen=True)
class Utterance:
    """`frames` (frames, 39) have the speech's mean taken out, and `speech` marks that speech."""

    frames: Floats
    speech: Mask
    prompt: tuple[str, ...]


def utterance_of(item: Item, speed: float = 1.0) -> Utterance:
    """Played at another `speed`, it sounds like a smaller or a larger speaker's."""
    frames = item.feature(_cepstra) if speed == 1 else telephone_cepstra(item.audio, speed)
    places = (np.arange(len(frames)) * speed).astype(int)
    speech = np.append(item.speech, False)[np.minimum(places, len(item.speech))]
    near = np.convolve(speech, np.ones(2 * _MARGIN + 1))[_MARGIN:-_MARGIN] > 0
    frames, speech = frames[near], speech[near]
    if speech.any():
        frames[:, :STATIC] -= frames[speech, :STATIC].mean(axis=0)
    text = item.annotation.text if item.annotation.verbatim else ""
    return Utterance(frames, speech, words_of(text))


def words_of(text: str) -> tuple[str, ...]:
    """The words in lower case, without punctuation."""
    return tuple(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def _cepstra(item: Item) -> Floats:
    return telephone_cepstra(item.audio)
