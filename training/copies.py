"""Simulated copies of the training speech, from which the built-in profiles learn."""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from training.corpora import Talk, excerpt, read_talks
from training.random_channels import random_channel
from voxweigh.arrays import Integers
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import RATE_HZ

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
SHORTEST_S, LONGEST_S = 1.4, 70
COPIES, COPIES_OF_ONE_SESSION_READERS = 26, 14


class Copies:
    """Copy number `n` is `talks[n]`, cut at random and sent through a random channel."""

    def __init__(self, corpora: Path) -> None:
        talks = [talk for corpus in DOMAINS for talk in read_talks(corpora, corpus)]
        sessions = defaultdict(set)
        for talk in talks:
            sessions[talk.speaker].add(talk.session)

        def copies(talk: Talk) -> int:
            plentiful = DOMAINS[talk.corpus] == "librispeech" and len(sessions[talk.speaker]) == 1
            return COPIES_OF_ONE_SESSION_READERS if plentiful else COPIES

        self.talks = [talk for talk in talks for _ in range(copies(talk))]
        self._voices = [talk.samples for talk in talks if talk.corpus == "librispeech-background"]

    def __call__(self, number: int) -> Integers:
        rng = np.random.default_rng([1, number])
        length_s = math.exp(rng.uniform(math.log(SHORTEST_S), math.log(LONGEST_S)))
        speech = excerpt(self.talks[number].samples, int(length_s * RATE_HZ), rng)[1]
        channel = Channel() if rng.random() < 0.1 else random_channel(rng)
        return np.rint(simulate(speech, channel, rng, voices=self._voices) * 30_000).astype(
            np.int16
        )
