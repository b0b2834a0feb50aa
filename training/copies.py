"""Simulated copies of the training speech, from which the built-in profiles learn."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from training.corpora import Talk, excerpt, read_talks
from training.random_channels import random_channel
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item
from voxweigh.parallel import map_parallel
from voxweigh.screening.speech import LEAST_SPEECH_S
from voxweigh.systems.protocol import Member, Sample, System

BACKGROUND = "librispeech-background"
# Corpora that share a source, an accent and a style are one domain.
DOMAINS = {
    "librispeech": "librispeech",
    "librispeech-background": "librispeech",
    "speechocean": "speechocean",
    "an4": "an4",
    "emodb": "emodb",
    "dspspeech": "dspspeech",
    "fsdd": "fsdd",
}


@dataclass(frozen=True)
class Plan:
    """How many copies to make of each talk, how long, and what share of them left clean."""

    seed: int
    lengths_s: tuple[float, float]
    clean_share: float
    of_returning_readers: int
    of_one_session_readers: int
    of_other_domains: int


FULL = Plan(1, (1.4, 70), 0.1, 26, 14, 26)
# The phonetic analyses are some twenty times as slow as the encoder.
SMALL = Plan(2, (3, 40), 0.4, 5, 1, 2)


class Copies:
    """Copy number `n` is `talks[n]`, cut at random and sent through a random channel."""

    def __init__(self, corpora: Path, plan: Plan = FULL) -> None:
        talks = [talk for corpus in DOMAINS for talk in read_talks(corpora, corpus)]
        sessions = defaultdict(set)
        for talk in talks:
            sessions[talk.speaker].add(talk.session)

        def copies(talk: Talk) -> int:
            if DOMAINS[talk.corpus] != "librispeech":
                return plan.of_other_domains
            returns = len(sessions[talk.speaker]) > 1
            return plan.of_returning_readers if returns else plan.of_one_session_readers

        self.talks = [talk for talk in talks for _ in range(copies(talk))]
        self._voices = [talk.samples for talk in talks if talk.corpus == BACKGROUND]
        self._plan = plan

    def item(self, number: int) -> Item | None:
        """None where too little speech is left."""
        plan = self._plan
        rng = np.random.default_rng([plan.seed, number])
        length_s = math.exp(rng.uniform(*map(math.log, plan.lengths_s)))
        speech = excerpt(self.talks[number].samples, int(length_s * RATE_HZ), rng)[1]
        channel = Channel() if rng.random() < plan.clean_share else random_channel(rng)
        heard = np.rint(simulate(speech, channel, rng, voices=self._voices) * 30_000)
        item = Item(read_audio((heard.astype(np.int16), RATE_HZ)))
        return item if item.speech_s >= LEAST_SPEECH_S else None

    def member(self, number: int, systems: Mapping[str, System]) -> Member | None:
        if not (item := self.item(number)):
            return None
        talk = self.talks[number]
        sample = Sample.of(item, systems, exact=False)
        return Member(sample, talk.speaker, talk.session, talk.sex, DOMAINS[talk.corpus])

    def members(self, systems: Mapping[str, System]) -> list[Member]:
        numbers = range(len(self.talks))
        found = map_parallel(lambda n: self.member(n, systems), numbers, progress="copies")
        return list(filter(None, found))

    @property
    def background_speakers(self) -> set[str]:
        return {talk.speaker for talk in self.talks if talk.corpus == BACKGROUND}
