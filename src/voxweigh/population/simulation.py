"""Putting a population through a case's conditions, with every result cached as it is made."""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Arrays, Floats, Mask
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.audio.source import Source
from voxweigh.errors import InputError
from voxweigh.features.conditions import Conditions
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.fingerprint import Fingerprint
from voxweigh.features.item import Item
from voxweigh.findings import refusal
from voxweigh.home import cache_folder
from voxweigh.parallel import map_parallel, spread
from voxweigh.population.condition_bins import ConditionBin
from voxweigh.population.excerpts import Joined
from voxweigh.population.manifest import Session
from voxweigh.screening.second_voice import several_voices, worth_checking
from voxweigh.screening.speech import check_speech
from voxweigh.screening.tracks import Embedder
from voxweigh.storage import nested, sha256, under
from voxweigh.systems.protocol import Sample, System
from voxweigh.trials.batches import anywhere, lost_file
from voxweigh.trials.caching import Entry, cached, front_end_digest
from voxweigh.trials.exhibit import embedder_for

_BABBLE_SESSIONS, _BABBLE_S = 12, 30


@dataclass(frozen=True)
class Target:
    """A bin to put the population in, perhaps with noise from the case's own pauses.

    With `labelled`, the population's transcripts and phone labels are used, as the case's are.
    A session gives `most_parts` excerpts (1 or 2) if it is long enough.
    """

    condition_bin: ConditionBin
    role: str = ""
    labelled: bool = False
    most_parts: int = 2
    noise_digest: str = ""
    noise: Floats | None = field(default=None, compare=False, repr=False)


@dataclass
class SimulatedSession:
    """One session: what it holds as recorded, and its samples for each target, by part.

    A session that cannot be used has a `problem` and nothing else. One of its `failures` costs only
    that target, or else one trial's labels would change another's population.
    """

    session: Session
    hashes: list[str] = field(default_factory=list)
    selections: list[object] = field(default_factory=list)
    problem: str = ""
    conditions: Conditions | None = None
    samples: dict[Target, dict[int, Sample]] = field(default_factory=dict)
    failures: dict[Target, str] = field(default_factory=dict)

    @property
    def identity(self) -> object:
        return self.hashes, self.selections

    def left_out(self, targets: Sequence[Target]) -> str:
        """Why it cannot serve all these targets, if so."""
        if self.problem:
            return self.problem
        return next((self.failures[target] for target in targets if target in self.failures), "")


class Simulator:
    """Makes copies of each session in the conditions of some targets, and extracts their features.

    A session is read at most once for all the targets of a call.

    Args:
        halve: Every session gives two separate parts, for want of a second session.
        case_folder: The only place where anything made with a case's noise is kept.
    """

    def __init__(
        self,
        sessions: Sequence[Session],
        systems: Mapping[str, System],
        *,
        exact: bool,
        halve: bool,
        case_folder: Path | None = None,
    ) -> None:
        self.simulated = map_parallel(_hashed, sessions)
        self._systems, self._exact, self._halve = systems, exact, halve
        self._case_folder = case_folder and case_folder.absolute()
        self._embedder = embedder_for(systems, exact=exact)
        self._front_ends = [(name, front_end_digest(s.parameters)) for name, s in systems.items()]
        readable = sorted((m for m in self.simulated if not m.problem), key=lambda m: m.hashes)
        self._crowd = readable[:_BABBLE_SESSIONS]
        self._crowd_lock = threading.Lock()

    def simulate(
        self,
        targets: Sequence[Target],
        hear: Callable[[SimulatedSession, Fingerprint], None] | None = None,
    ) -> None:
        """Measure each session and make its samples. `hear` gets each one with its fingerprint."""
        self._crowd = [_as_job(each) for each in self._crowd]  # a cluster may have begun since
        waiting = [each for each in self.simulated if not each.problem]
        work, jobs = partial(self._simulate_session, targets), [_as_job(each) for each in waiting]
        results = spread(work, jobs, lost=_lost, progress="population")
        for each, (found, fingerprint) in zip(waiting, results, strict=True):
            each.conditions, each.problem = found.conditions, _as_given(found.problem, found, each)
            each.samples = found.samples | each.samples
            each.failures |= {t: _as_given(why, found, each) for t, why in found.failures.items()}
            if hear and fingerprint:
                hear(each, fingerprint)

    def __getstate__(self) -> dict[str, Any]:
        """What a worker on a cluster needs."""
        local = ("simulated", "_crowd_lock", "_crowd_audio")
        return {name: value for name, value in vars(self).items() if name not in local}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _crowd_lock=threading.Lock())

    def _simulate_session(
        self, targets: Sequence[Target], simulated: SimulatedSession
    ) -> tuple[SimulatedSession, Fingerprint | None]:
        session = simulated.session
        joined = Joined(session, self._embedder, self._systems)
        vouched = all(source.is_one_voice for source in session.sources)
        try:
            header, arrays = cached(
                cache_folder() / "population",
                (simulated.identity, self._embedder, self._exact),
                lambda: _survey(joined.audio, vouched, self._embedder),
            )
        except InputError as error:
            return replace(simulated, problem=str(error)), None
        if header["problem"]:
            simulated.problem = header["problem"].replace("array", session.sources[0].name, 1)
            return simulated, None
        simulated.conditions = Conditions(**header["conditions"])
        for target in targets:
            if target in simulated.samples or session.role not in ("", target.role):
                continue
            folder = self._case_folder if target.noise_digest else None
            try:
                entry = cached(
                    (folder or cache_folder()) / "population",
                    self._key(simulated, target, joined),
                    partial(self._copies, simulated, target, joined, arrays["speech"]),
                )
                simulated.samples[target] = self._samples(*entry)
            except InputError as error:
                simulated.samples[target], simulated.failures[target] = {}, str(error)
        return simulated, Fingerprint(**under("fingerprint", arrays))

    def _key(self, simulated: SimulatedSession, target: Target, joined: Joined) -> object:
        """All that `_copies` depends on."""
        sources, speaker = simulated.session.sources, simulated.session.speaker
        settings = (
            target.condition_bin,
            target.noise_digest,
            target.labelled,
            target.most_parts,
            self._exact,
            self._halve,
        )
        texts = [s.text for s in sources if target.labelled or joined.by_words]
        phones = [(s.phones and sha256(s.phones), s.phone_tier) for s in sources if target.labelled]
        crowd = [
            (each.identity, each.session.speaker == speaker)
            for each in self._crowd
            if target.condition_bin.noise == "babble"
        ]
        return simulated.identity, settings, texts, phones, crowd, self._front_ends

    def _copies(
        self, simulated: SimulatedSession, target: Target, joined: Joined, speech: Mask
    ) -> Entry:
        from voxweigh.audio.channels import simulate

        assert simulated.conditions
        channel = target.condition_bin.channel(simulated.conditions)
        seed = hashlib.sha256(repr((simulated.hashes, target.condition_bin)).encode()).digest()
        rng = np.random.default_rng(list(seed))
        voices = self._voices(simulated) if channel.babble_voices and target.noise is None else []
        wanted, header = int(target.condition_bin.speech_s * FRAMES_PER_S), {}
        arrays: Arrays = {}
        parts = joined.excerpts(
            speech,
            wanted,
            rng,
            halve=self._halve,
            labelled=target.labelled,
            most_parts=target.most_parts,
        )
        for number, audio, annotation in parts:
            noise = (
                None
                if target.noise is None
                else np.roll(target.noise, rng.integers(len(target.noise)))
            )
            heard = simulate(audio, channel, rng, voices=voices, noise=noise)
            item = Item(read_audio((heard, RATE_HZ)), annotation)
            if not refusal(check_speech(item)):
                header[str(number)] = asdict(item.conditions)
                for name, system in self._systems.items():
                    arrays |= nested(f"{number}/{name}", system.extract(item, exact=self._exact))
        return {"parts": header}, arrays

    def _samples(self, header: Mapping[str, Any], arrays: Arrays) -> dict[int, Sample]:
        return {
            int(part): Sample(
                Conditions(**conditions),
                {name: under(f"{part}/{name}", arrays) for name in self._systems},
            )
            for part, conditions in header["parts"].items()
        }

    def _voices(self, simulated: SimulatedSession) -> list[Floats]:
        with self._crowd_lock:
            crowd = self._crowd_audio
        others = [audio for speaker, audio in crowd if speaker != simulated.session.speaker]
        return others or [audio for _, audio in crowd]

    @cached_property
    def _crowd_audio(self) -> list[tuple[str, Floats]]:
        crowd = []
        for each in self._crowd:
            with suppress(InputError):
                audio = Joined(each.session, self._embedder, (), _BABBLE_S).audio
                crowd.append((each.session.speaker, audio))
        return crowd


def _hashed(session: Session) -> SimulatedSession:
    try:
        hashes = [sha256(source.name) for source in session.sources]
        return SimulatedSession(session, hashes, [*map(_selection, session.sources)])
    except InputError as error:
        return SimulatedSession(session, problem=str(error))


def _as_job(simulated: SimulatedSession) -> SimulatedSession:
    """Without what is already known of it, and readable by any worker."""
    session = replace(simulated.session, sources=tuple(map(anywhere, simulated.session.sources)))
    done: dict[Target, dict[int, Sample]] = {target: {} for target in simulated.samples}
    return SimulatedSession(session, simulated.hashes, simulated.selections, samples=done)


def _as_given(message: str, job: SimulatedSession, simulated: SimulatedSession) -> str:
    """With the files named as the examiner named them."""
    for sent, given in zip(job.session.sources, simulated.session.sources, strict=True):
        message = message.replace(sent.name, given.name)
    return message


def _lost(job: SimulatedSession) -> tuple[SimulatedSession, Fingerprint | None]:
    return replace(job, problem=str(lost_file(job.session.sources[0]))), None


def _selection(source: Source) -> object:
    voice = source.voice, source.speakers
    channel = source.chosen_channel()
    return channel, source.track, source.spans(), voice, source.rate, source.encoding


def _survey(audio: Floats, one_voice: bool, embedder: Embedder) -> Entry:
    item = Item(read_audio((audio, RATE_HZ)))
    if problem := refusal(check_speech(item)):
        return {"problem": problem}, {}
    if not one_voice and worth_checking(item, embedder) and several_voices(item, embedder):
        remedy = "Select one speaker's times, or set its `voice`."
        return {"problem": f"array: its session holds several voices. {remedy}"}, {}
    arrays = {"speech": item.speech, **nested("fingerprint", vars(item.fingerprint))}
    return {"problem": "", "conditions": asdict(item.conditions)}, arrays
