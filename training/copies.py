"""Simulated copies of the training speech, from which the built-in profiles learn."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from training.corpora import Talk, excerpt, read_talks
from training.venues import Venue, random_venues
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item
from voxweigh.findings import refusal
from voxweigh.parallel import map_parallel
from voxweigh.screening.speech import check_speech
from voxweigh.systems.protocol import Member, Sample, System

BACKGROUND = "librispeech-background"
# Only here does a session mean another day.
CROSS_SESSION_DOMAIN = "librispeech"
# Corpora that share a source, an accent and a style are one domain.
DOMAINS = {
    "librispeech": CROSS_SESSION_DOMAIN,
    BACKGROUND: CROSS_SESSION_DOMAIN,
    "speechocean": "speechocean",
    "an4": "an4",
    "emodb": "emodb",
    "dspspeech": "dspspeech",
    "fsdd": "fsdd",
}
# How often each of the other domains visits a venue.
_VISITS = {"speechocean": 0.32, "an4": 0.3, "dspspeech": 0.19, "emodb": 0.16, "fsdd": 0.03}


@dataclass(frozen=True)
class Plan:
    """How many venues to simulate, how long the copies are, and who is recorded in each venue.

    Attributes:
        returning_readers: Readers of one sex, each in two sessions.
        single_readers: Readers of either sex, each in one session. They also serve as cohorts.
        visitors: Speakers of one other domain, each in two recordings.
    """

    seed: int
    venues: int
    lengths_s: tuple[float, float]
    returning_readers: int
    single_readers: int
    visitors: int


FULL = Plan(1, 220, (1.7, 45), 11, 16, 12)
# The phonetic analyses are some twenty times as slow as the encoder.
SMALL = Plan(2, 36, (3, 32), 8, 6, 6)


@dataclass(frozen=True)
class Copy:
    """A talk in a venue. `half` is 0 or 1 where a session's two copies must share no audio."""

    talk: Talk
    venue: Venue
    half: int | None = None


@dataclass(frozen=True)
class Recorded:
    """What is kept of a copy: a member of the training population, and where it was recorded."""

    member: Member
    venue: Venue
    half: int | None


class Copies:
    """Each copy is a talk, cut at random and recorded in a venue."""

    def __init__(self, corpora: Path, plan: Plan = FULL) -> None:
        talks = [talk for corpus in DOMAINS for talk in read_talks(corpora, corpus)]
        self._voices = [talk.samples for talk in talks if talk.corpus == BACKGROUND]
        self._plan = plan
        self.background_speakers = {talk.speaker for talk in talks if talk.corpus == BACKGROUND}
        by_speaker = defaultdict(list)
        for talk in talks:
            by_speaker[talk.speaker].append(talk)
        self.copies = [
            copy
            for venue in random_venues(plan.venues, plan.seed)
            for copy in self._recorded_in(venue, list(by_speaker.values()))
        ]

    def item(self, number: int) -> Item | None:
        """Return one copy's audio, or None where a case would be refused for such a recording."""
        copy, rng = self.copies[number], np.random.default_rng([self._plan.seed, number])
        samples = copy.talk.samples
        if copy.half is not None:
            samples = np.array_split(samples, 2)[copy.half]
        length_s = math.exp(rng.uniform(*map(math.log, self._plan.lengths_s)))
        speech = excerpt(samples, int(length_s * RATE_HZ), rng)[1]
        heard = copy.venue.record(speech, rng, self._voices)
        if not copy.venue.stored_at_8_khz:
            heard = np.rint(heard * 30_000).astype(np.int16)
        item = Item(read_audio((heard, RATE_HZ)))
        return None if refusal(check_speech(item)) else item

    def recorded(self, number: int, systems: Mapping[str, System]) -> Recorded | None:
        if not (item := self.item(number)):
            return None
        copy, sample = self.copies[number], Sample.of(item, systems, exact=False)
        talk = copy.talk
        member = Member(
            sample,
            talk.speaker,
            talk.session,
            talk.sex,
            DOMAINS[talk.corpus],
            alteration=copy.venue.alteration.label,
        )
        return Recorded(member, copy.venue, copy.half)

    def all_recorded(self, systems: Mapping[str, System]) -> list[Recorded]:
        numbers = range(len(self.copies))
        found = map_parallel(lambda n: self.recorded(n, systems), numbers, progress="copies")
        return [each for each in found if each]

    def _recorded_in(self, venue: Venue, speakers: Sequence[Sequence[Talk]]) -> list[Copy]:
        plan, rng = self._plan, np.random.default_rng([venue.seed, 2])

        def drawn(pool: Sequence, count: int) -> list:
            return [pool[at] for at in rng.permutation(len(pool))[:count]]

        sex, domain = "fm"[venue.seed % 2], rng.choice([*_VISITS], p=[*_VISITS.values()])
        returning, single, visitors = [], [], []
        for talks in speakers:
            if DOMAINS[talks[0].corpus] == domain:
                visitors.append(talks)
            elif DOMAINS[talks[0].corpus] != CROSS_SESSION_DOMAIN:
                continue
            elif talks[0].corpus == BACKGROUND or len({talk.session for talk in talks}) == 1:
                single.append(talks)
            elif talks[0].sex == sex:
                returning.append(talks)
        copies = []
        for talks in drawn(returning, plan.returning_readers):
            sessions = {talk.session: talk for talk in drawn(talks, len(talks))}
            copies += [Copy(talk, venue) for talk in list(sessions.values())[:2]]
        copies += [Copy(drawn(talks, 1)[0], venue) for talks in drawn(single, plan.single_readers)]
        for talks in drawn(visitors, plan.visitors):
            # A speaker's further sessions in these domains are other styles of one day.
            for talk in drawn(talks, 1 if len(visitors) >= plan.visitors else 2):
                copies += [Copy(talk, venue, half) for half in (0, 1)]
        return copies
