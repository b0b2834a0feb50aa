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
from voxweigh.casework.batches import anywhere, lost_file
from voxweigh.casework.caching import Entry, cached, front_end_digest
from voxweigh.casework.cells import Cell
from voxweigh.casework.excerpts import Joined
from voxweigh.casework.exhibit import ear_for
from voxweigh.casework.population import Sitting
from voxweigh.errors import InputError
from voxweigh.features.conditions import Conditions
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.fingerprint import Fingerprint
from voxweigh.features.item import Item
from voxweigh.home import cache_folder
from voxweigh.parallel import map_parallel, spread
from voxweigh.screening.findings import refusal
from voxweigh.screening.speech import check_speech
from voxweigh.screening.voices import Ear, several_voices, worth_checking
from voxweigh.storage import nested, sha256, under
from voxweigh.systems.protocol import Sample, System

_BABBLE_SITTINGS, _BABBLE_S = 12, 30


@dataclass(frozen=True)
class Target:
    """A cell to put the population in, perhaps with noise from the case's own pauses.

    With `labelled`, the population's transcripts and phone labels are used, as the case's are.
    """

    cell: Cell
    role: str = ""
    labelled: bool = False
    noise_digest: str = ""
    noise: Floats | None = field(default=None, compare=False, repr=False)


@dataclass
class Matched:
    """One sitting: what it holds as recorded, and its samples for each target, by part.

    A sitting that cannot be used has a `problem` and nothing else. One of its `failures` costs only
    that target, or else one trial's labels would change another's population.
    """

    sitting: Sitting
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
        return self.problem or next(filter(None, map(self.failures.get, targets)), "")


class Matcher:
    """Reads each sitting at most once for all the targets of a call.

    With `halve`, every sitting gives two separate parts, for want of a second session.
    Whatever was made with a case's noise is kept in `case_folder` only.
    """

    def __init__(
        self,
        sittings: Sequence[Sitting],
        systems: Mapping[str, System],
        *,
        exact: bool,
        halve: bool,
        case_folder: Path | None = None,
    ) -> None:
        self.matched = map_parallel(_hashed, sittings)
        self._systems, self._exact, self._halve = systems, exact, halve
        self._case_folder = case_folder and case_folder.absolute()
        self._ear = ear_for(systems, exact=exact)
        self._front_ends = [(name, front_end_digest(s.parameters)) for name, s in systems.items()]
        readable = sorted((m for m in self.matched if not m.problem), key=lambda m: m.hashes)
        self._crowd = [_as_job(each) for each in readable[:_BABBLE_SITTINGS]]
        self._crowd_lock = threading.Lock()

    def match(
        self, targets: Sequence[Target], hear: Callable[[Matched, Fingerprint], None] | None = None
    ) -> None:
        """Fill in each sitting's survey and its samples for these targets, and let `hear` it."""
        waiting = [each for each in self.matched if not each.problem]
        work, jobs = partial(self._match, targets), [_as_job(each) for each in waiting]
        results = spread(work, jobs, lost=_lost, progress="population")
        for each, (found, fingerprint) in zip(waiting, results, strict=True):
            each.conditions, each.problem = found.conditions, _as_given(found.problem, found, each)
            each.samples = found.samples | each.samples
            each.failures |= {t: _as_given(why, found, each) for t, why in found.failures.items()}
            if hear and fingerprint:
                hear(each, fingerprint)

    def __getstate__(self) -> dict[str, Any]:
        """What a worker on a cluster needs."""
        local = ("matched", "_crowd_lock", "_crowd_audio")
        return {name: value for name, value in vars(self).items() if name not in local}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _crowd_lock=threading.Lock())

    def _match(
        self, targets: Sequence[Target], matched: Matched
    ) -> tuple[Matched, Fingerprint | None]:
        sitting = matched.sitting
        joined = Joined(sitting, self._ear, self._systems)
        vouched = all(source.voice == 0 for source in sitting.sources)
        try:
            header, arrays = cached(
                cache_folder() / "population",
                (matched.identity, self._ear.neural, self._exact),
                lambda: _survey(joined.audio, vouched, self._ear),
            )
        except InputError as error:
            return replace(matched, problem=str(error)), None
        if header["problem"]:
            matched.problem = header["problem"].replace("array", sitting.sources[0].name, 1)
            return matched, None
        matched.conditions = Conditions(**header["conditions"])
        for target in targets:
            if target in matched.samples or sitting.role not in ("", target.role):
                continue
            folder = self._case_folder if target.noise_digest else None
            try:
                entry = cached(
                    (folder or cache_folder()) / "population",
                    self._key(matched, target, joined),
                    partial(self._simulate, matched, target, joined, arrays["speech"]),
                )
                matched.samples[target] = self._samples(*entry)
            except InputError as error:
                matched.samples[target], matched.failures[target] = {}, str(error)
        return matched, Fingerprint(**under("fingerprint", arrays))

    def _key(self, matched: Matched, target: Target, joined: Joined) -> object:
        """All that `_simulate` depends on."""
        sources, speaker = matched.sitting.sources, matched.sitting.speaker
        settings = target.cell, target.noise_digest, target.labelled, self._exact, self._halve
        texts = [s.text for s in sources if target.labelled or joined.by_words]
        phones = [(s.phones and sha256(s.phones), s.phone_tier) for s in sources if target.labelled]
        crowd = [
            (each.identity, each.sitting.speaker == speaker)
            for each in self._crowd
            if target.cell.noise == "babble"
        ]
        return matched.identity, settings, texts, phones, crowd, self._front_ends

    def _simulate(self, matched: Matched, target: Target, joined: Joined, speech: Mask) -> Entry:
        from voxweigh.audio.channels import simulate

        assert matched.conditions
        channel = target.cell.channel(matched.conditions)
        seed = hashlib.sha256(repr((matched.hashes, target.cell)).encode()).digest()
        rng = np.random.default_rng(list(seed))
        voices = self._voices(matched) if channel.babble_voices and target.noise is None else []
        wanted, header = int(target.cell.speech_s * FRAMES_PER_S), {}
        arrays: Arrays = {}
        parts = joined.excerpts(speech, wanted, rng, halve=self._halve, labelled=target.labelled)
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

    def _voices(self, matched: Matched) -> list[Floats]:
        with self._crowd_lock:
            crowd = self._crowd_audio
        others = [audio for speaker, audio in crowd if speaker != matched.sitting.speaker]
        return others or [audio for _, audio in crowd]

    @cached_property
    def _crowd_audio(self) -> list[tuple[str, Floats]]:
        crowd = []
        for each in self._crowd:
            with suppress(InputError):
                audio = Joined(each.sitting, self._ear, (), _BABBLE_S).audio
                crowd.append((each.sitting.speaker, audio))
        return crowd


def _hashed(sitting: Sitting) -> Matched:
    try:
        hashes = [sha256(source.name) for source in sitting.sources]
        return Matched(sitting, hashes, [*map(_selection, sitting.sources)])
    except InputError as error:
        return Matched(sitting, problem=str(error))


def _as_job(matched: Matched) -> Matched:
    """Without what is already known of it, and readable by any worker."""
    sitting = replace(matched.sitting, sources=tuple(map(anywhere, matched.sitting.sources)))
    done: dict[Target, dict[int, Sample]] = {target: {} for target in matched.samples}
    return Matched(sitting, matched.hashes, matched.selections, samples=done)


def _as_given(message: str, job: Matched, matched: Matched) -> str:
    """With the files named as the examiner named them."""
    for sent, given in zip(job.sitting.sources, matched.sitting.sources, strict=True):
        message = message.replace(sent.name, given.name)
    return message


def _lost(job: Matched) -> tuple[Matched, Fingerprint | None]:
    return replace(job, problem=str(lost_file(job.sitting.sources[0]))), None


def _selection(source: Source) -> object:
    return source.channel, source.track, source.spans(), source.voice, source.rate, source.encoding


def _survey(audio: Floats, one_voice: bool, ear: Ear) -> Entry:
    item = Item(read_audio((audio, RATE_HZ)))
    if problem := refusal(check_speech(item)):
        return {"problem": problem}, {}
    if not one_voice and worth_checking(item, ear) and several_voices(item, ear):
        remedy = "Select one speaker's times, or set its `voice`."
        return {"problem": f"array: its session holds several voices. {remedy}"}, {}
    arrays = {"speech": item.speech, **nested("fingerprint", vars(item.fingerprint))}
    return {"problem": "", "conditions": asdict(item.conditions)}, arrays
