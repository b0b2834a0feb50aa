"""Which audio of a session stands in for a case recording of a given length."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.audio.labels import Interval
from voxweigh.audio.recording import RATE_HZ
from voxweigh.audio.source import Source
from voxweigh.features.annotation import Annotation, within
from voxweigh.features.filterbank import FRAMES_PER_S, HOP, WINDOW
from voxweigh.features.item import Item
from voxweigh.population.manifest import Session
from voxweigh.screening.speech import LEAST_SPEECH_S
from voxweigh.screening.tracks import Embedder
from voxweigh.screening.voices import read_voice
from voxweigh.systems import READ_PHONE_LABELS

LONGEST_SESSION_S = 300

_ENOUGH_FOR_TWO = 1.5  # times the speech that is wanted


class Joined:
    """The start of a session's recordings, end to end. They are read when first needed."""

    def __init__(
        self,
        session: Session,
        embedder: Embedder,
        systems: Collection[str],
        longest_s: float = LONGEST_SESSION_S,
    ) -> None:
        self._sources, self.by_words = session.sources, "hmm" in systems
        # A `cached_property` would let only one thread at a time read, in Python 3.11.
        self._read = cache(partial(_read, session.sources, embedder, longest_s))
        self._annotation = cache(
            partial(_annotation, session.sources, embedder, systems, self._read)
        )

    @property
    def audio(self) -> Floats:
        return self._read()[0]

    def excerpts(
        self,
        speech: Mask,
        wanted: int,
        rng: np.random.Generator,
        *,
        halve: bool,
        labelled: bool,
        most_parts: int = 2,
    ) -> Iterator[tuple[int, Floats, Annotation]]:
        """One or two numbered parts that share no audio, with about `wanted` frames of speech.

        With `halve` there are two, even if they are then shorter. To compare words, short
        recordings are taken whole, so that no word is cut and their text still holds.
        """
        frames, edges = np.flatnonzero(speech), self._read()[1]
        has_two = most_parts > 1 and len(frames) >= _ENOUGH_FOR_TWO * wanted
        count = 2 if halve or has_two else 1
        lengths = np.diff(np.searchsorted(frames, edges / HOP))
        if self.by_words and len(lengths) > halve and np.median(lengths) <= 2 * wanted:
            for number, part in enumerate(self._repetitions(min(count, len(lengths)))):
                taken = part[: np.abs(np.cumsum(lengths[part]) - wanted).argmin() + 1]
                yield number, *self._whole(sorted(taken), labelled)
            return
        for number, part in enumerate(np.array_split(frames, count)):
            if len(part) >= LEAST_SPEECH_S * FRAMES_PER_S:
                first = rng.integers(max(1, len(part) - wanted))
                start, end = part[first], part[first : first + wanted][-1]
                span = start / FRAMES_PER_S, end / FRAMES_PER_S
                said = self._annotation() if labelled else Annotation()
                audio = self.audio[start * HOP : end * HOP + WINDOW]
                yield number, audio, said.excerpt(span, len(self.audio) / RATE_HZ)

    def _repetitions(self, count: int) -> list[Integers]:
        """The recordings in `count` lists, which begin with the same texts where those recur."""
        seen, turns = Counter[str | None](), []
        for source in self._sources[: len(self._read()[1]) - 1]:
            turns.append(seen[source.text])
            seen[source.text] += 1
        order = np.argsort(turns, kind="stable")
        if not any(turns):
            return np.array_split(order, count)
        return [order[np.array(turns)[order] % count == number] for number in range(count)]

    def _whole(self, recordings: Sequence[int], labelled: bool) -> tuple[Floats, Annotation]:
        cuts = [self._read()[1][at : at + 2] for at in recordings]
        audio = np.concatenate([self.audio[start:end] for start, end in cuts])
        if not labelled:
            return audio, Annotation()
        texts, phones = [self._sources[at].text for at in recordings], self._annotation().phones
        spans = [(start / RATE_HZ, end / RATE_HZ) for start, end in cuts]
        text = " ".join(filter(None, texts))
        return audio, Annotation(text, phones and within(phones, spans), verbatim=all(texts))


def _read(sources: Sequence[Source], embedder: Embedder, left_s: float) -> tuple[Floats, Integers]:
    """The samples, and where each recording starts and the last ends."""
    pieces = []
    for source in sources:
        if left_s > 0:
            pieces.append(read_voice(source, embedder).samples(left_s))
            left_s -= len(pieces[-1]) / RATE_HZ
    return np.concatenate(pieces), np.cumsum([0, *map(len, pieces)])


def _annotation(
    sources: Sequence[Source],
    embedder: Embedder,
    systems: Collection[str],
    read: Callable[[], tuple[Floats, Integers]],
) -> Annotation:
    """Sounds are found before the channel can hide them."""
    text = " ".join(source.text or "" for source in sources).strip()
    labelled = all(source.text or source.phones for source in sources)
    if not (labelled and set(systems) & set(READ_PHONE_LABELS)):
        return Annotation(text)
    from voxweigh.features.segments.phones import phones

    found: list[Interval] = []
    for source, start in zip(sources, read()[1][:-1].tolist(), strict=False):
        item = Item(read_voice(source, embedder))
        found += [each.shifted(start / RATE_HZ) for each in item.feature(phones)]
    return Annotation(text, found)
