"""Recordings of words, joined into the strings on which word models are trained and validated."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, dealt
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.annotation import Annotation
from voxweigh.features.item import Item
from voxweigh.features.segments.utterance import Utterance, utterance_of
from voxweigh.features.segments.words import words_of
from voxweigh.systems.hmm.training import SPEEDS, Example

WORDS_IN_A_STRING = 4


@dataclass(frozen=True)
class Take:
    """Samples at 16 kHz, and what they say."""

    samples: Floats
    text: str

    def item(self) -> Item:
        """Return the take with its text, ready for feature extraction."""
        return Item(read_audio((self.samples, RATE_HZ)), Annotation(self.text))

    def examples(self, speaker: str, sex: str) -> list[Example]:
        """Return an example at each speed, the true one first; none without speech."""
        item = self.item()
        if not item.speech_s:
            return []
        return [Example(utterance_of(item, speed), speaker, sex) for speed in SPEEDS]


@dataclass(frozen=True)
class SessionStrings:
    """One speaker's strings from a session, or from half of one.

    Strings of one `session` are never compared with each other.
    """

    speaker: str
    sex: str
    session: str
    strings: Sequence[Utterance]


def halves(takes: Iterable[Take]) -> tuple[list[Take], list[Take]]:
    """Divide takes into two sets that share the repetitions of each text."""
    ordered = sorted(takes, key=lambda take: words_of(take.text))
    return ordered[::2], ordered[1::2]


def strings(takes: Sequence[Take]) -> Iterator[Take]:
    """Shuffle takes and join them until each has four words. Every text comes before any recurs."""
    groups: list[list[Take]] = [[]]
    for take in (takes[row] for row in dealt([take.text for take in takes])):
        if sum(len(words_of(each.text)) for each in groups[-1]) >= WORDS_IN_A_STRING:
            groups.append([])
        groups[-1].append(take)
    for group in filter(None, groups):
        samples = np.concatenate([each.samples for each in group])
        yield Take(samples, " ".join(each.text for each in group))
