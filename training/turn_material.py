"""Recordings of one voice and of several, on which the several-voices check is trained."""

import math
from dataclasses import replace

import numpy as np

from training.conversations import TELEPHONE, Conversation, by_speaker, call, splice
from training.corpora import Talk, excerpt
from training.random_channels import random_channel
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.labels import Interval
from voxweigh.audio.recording import RATE_HZ

# "joined" is one voice from two sessions or moods. A "handover" is one turn of each of two
# voices, such as an announcement and then a caller.
COUNTS = {"one": 1500, "joined": 150, "handover": 600, "call": 330, "meeting": 20}
SEVERAL = ("handover", "call", "meeting")
# In all but the audiobooks, strangers share a microphone, so a change of channel is no help.
CORPORA = {
    "librispeech": 0.4,
    "librispeech-background": 0.25,
    "speechocean": 0.14,
    "an4": 0.09,
    "emodb": 0.07,
    "dspspeech": 0.05,
}


def recording(talks: list[Talk], kind: str, number: int) -> Conversation:
    """Return seeded recording `number` of one of the kinds in `COUNTS`, through some channel."""
    rng = np.random.default_rng([list(COUNTS).index(kind), number])
    corpus = rng.choice(list(CORPORA), p=list(CORPORA.values()))
    speakers = by_speaker([talk for talk in talks if talk.corpus == corpus])
    own, *others = (speakers[name] for name in rng.permutation(list(speakers)))
    own = [own[at] for at in rng.permutation(len(own))]
    strangers = [each[rng.integers(len(each))] for each in others]
    made = _spoken(kind, own, strangers, rng)
    channel = (Channel(), TELEPHONE, random_channel(rng), random_channel(rng))[number % 4]
    if number % 8 == 5:
        channel = replace(channel, snr_db=rng.uniform(6, 18), babble_voices=6)
    channel = replace(channel, snr_db=channel.snr_db + 3)
    crowd = [talk.samples for talk in talks if talk.corpus == "librispeech-background"]
    return replace(made, samples=simulate(made.samples, channel, rng, voices=crowd))


def _spoken(
    kind: str, own: list[Talk], strangers: list[Talk], rng: np.random.Generator
) -> Conversation:
    def seconds(shortest_s: float, longest_s: float) -> float:
        return math.exp(rng.uniform(math.log(shortest_s), math.log(longest_s)))

    if kind == "one":
        samples = excerpt(own[0].samples, int(seconds(3, 35) * RATE_HZ), rng)[1]
        return Conversation(samples, [Interval(0, len(samples) / RATE_HZ, own[0].speaker)])
    if kind == "joined":
        return splice([own[0], own[-1]], [seconds(3, 20), seconds(2, 9)], rng, (4, 20))
    if kind == "meeting":
        chosen = [own[0], *strangers[: rng.integers(2, 6)]]
        return splice(chosen, rng.uniform(5, 15, len(chosen)).tolist(), rng)
    pair = [own[0], next(each for each in strangers if each.sex == own[0].sex)]
    if rng.random() < 0.15:
        pair[1] = strangers[0]
    if kind == "handover":
        return call(pair, [seconds(2, 10), seconds(1.7, 5)], [(20, 20)] * 2, rng)
    if rng.random() < 0.5:  # the second party only puts in a few words
        return call(pair, [seconds(10, 28), seconds(3, 8)], [(1.5, 6), (0.7, 1.8)], rng)
    return call(pair, [seconds(5, 20), seconds(4, 15)], [(1.5, 6)] * 2, rng)
