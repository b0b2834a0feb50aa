"""A cohort: unlabelled recordings of other people, which show how alike strangers sound."""

import hashlib
import json
import os
from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.audio.source import Source, SourceLike, as_source
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.findings import Finding, note
from voxweigh.population.condition_bins import ConditionBin, bin_of_side, restated_bin
from voxweigh.population.domain_checks import check_domain
from voxweigh.population.manifest import MAX_RECORDINGS, ROLES, Session, recordings_in
from voxweigh.population.simulation import SimulatedSession, Simulator, Target
from voxweigh.population.trial_design import some_of
from voxweigh.profiles.profile import CohortRecord, Profile
from voxweigh.stats.cohort_levels import distinct_voices, same_voice_cosine
from voxweigh.storage import PathLike
from voxweigh.systems.cohort_normalised import COHORT_LIMITS, CohortNormalisedSystem
from voxweigh.systems.protocol import Sample
from voxweigh.tables import TableLike, as_table, is_table, read_table, table_files, table_name
from voxweigh.tables.filters import filtered
from voxweigh.trials.batches import examine_parties_of_each
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.scoring import Side
from voxweigh.trials.selections import read_sources

FEWEST_RECORDINGS, FEWEST_VOICES = 10, 4
MOST_RECORDINGS = 60  # more would cost time, and no longer change the LR

_AMPLE_VOICES = 8
# Repeated voices are sought in this much of each recording, whatever the case's conditions.
_AS_RECORDED = Target(ConditionBin(20, as_recorded=True), most_parts=1)


@dataclass(frozen=True)
class Cohort:
    """Ten or more recordings of other people, made as the case's were. They need no labels.

    A recording may be a call between several people, and one person may recur.

    Attributes:
        recordings: A folder, a table or frame with `path`, or a list of recordings.
        where: Filters on a table's columns, such as ``"line=mobile"``.
        description: What these recordings are, in the examiner's words.
        questioned_conditions, known_conditions, as_recorded: As for a `Population`.
    """

    recordings: TableLike | Sequence[SourceLike]
    _: KW_ONLY
    where: Sequence[str] = ()
    description: str | None = None
    questioned_conditions: str | None = None
    known_conditions: str | None = None
    as_recorded: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.recordings, list | tuple):
            object.__setattr__(self, "recordings", as_table(self._table, "cohort"))

    @property
    def filters(self) -> list[str]:
        return [self.where] if isinstance(self.where, str) else list(self.where)

    @property
    def name(self) -> str:
        """What a report calls it, without any folder."""
        if self.description:
            return self.description
        if isinstance(self.recordings, list | tuple):
            return "a list of recordings"
        return ", ".join([table_name(self._table), *self.filters])

    def sources(self) -> list[Source]:
        """Return the recordings that pass the filters."""
        if not isinstance(self.recordings, list | tuple) and is_table(self._table):
            [table] = filtered([read_table(self._table, ["path"])], self.filters)
            return [source for row in read_sources(table) for source in row]
        if self.filters:
            raise InputError("Only a cohort that is a table can be filtered.")
        if isinstance(self.recordings, list | tuple):
            return [as_source(each) for each in self.recordings]
        return [Source(path) for path in recordings_in(os.fspath(self._table))]

    def files(self) -> list[PathLike]:
        """Return the files behind it, which no output may replace."""
        own = [] if isinstance(self.recordings, list | tuple) else table_files(self._table)
        return [*own, *(file for source in self.sources() for file in source.files)]

    @property
    def _table(self) -> Any:
        return self.recordings


CohortLike: TypeAlias = Cohort | TableLike | Sequence[SourceLike]


def as_cohort(given: CohortLike) -> Cohort:
    return given if isinstance(given, Cohort) else Cohort(given)


class CohortBasis:
    """A profile for each pair of condition bins, with the cohort put in those conditions."""

    def __init__(self, base: Profile, cohort: Cohort, *, exact: bool) -> None:
        check_adaptable(base)
        self.base, self._cohort, self._exact = base, cohort, exact
        for text in (cohort.questioned_conditions, cohort.known_conditions):
            restated_bin(ConditionBin(10), text, as_recorded=False)  # finds a typing error early
        listed = cohort.sources()
        if not FEWEST_RECORDINGS <= len(listed) <= MAX_RECORDINGS:
            raise InputError(
                f"The cohort has {len(listed):,} recordings. Give from {FEWEST_RECORDINGS} to "
                f"{MAX_RECORDINGS:,}."
            )
        if any(isinstance(source.audio, np.ndarray) for source in listed):
            raise InputError("A cohort's recordings must be files. Save the arrays first.")
        self._listed = len(listed)
        drawn = [listed[at] for at in some_of(len(listed), MOST_RECORDINGS)]
        self._whole = self._simulator(drawn)
        self._parties: Simulator | None = None  # the voices of recordings that hold several
        self._unusable: list[str] = []

    def key(self, exhibits: Sequence[Exhibit], side: str) -> Target:
        cohort = self._cohort
        stated = (cohort.questioned_conditions, cohort.known_conditions)[ROLES.index(side)]
        condition_bin = restated_bin(bin_of_side(exhibits), stated, as_recorded=cohort.as_recorded)
        return Target(condition_bin, most_parts=1)

    def prepare(self, keys: Sequence[Any]) -> None:
        if not keys:
            return
        targets = list(dict.fromkeys([_AS_RECORDED, *keys]))
        self._whole.simulate(targets)
        if self._parties is None:
            self._parties = self._simulator(self._voices_in_calls())
        self._parties.simulate(targets)

    def profile(self, questioned: Any, known: Any) -> Profile:
        targets = _AS_RECORDED, questioned, known
        assert self._parties, "the bins are prepared first"
        voices = [each for each in self._whole.simulated if not each.problem]
        voices += self._parties.simulated
        members = [each for each in voices if all(each.samples.get(target) for target in targets)]
        members.sort(key=lambda each: json.dumps(each.identity))  # wherever its files lie
        as_recorded, first, second = (
            [next(iter(each.samples[target].values())) for each in members] for target in targets
        )
        record = CohortRecord(
            name=self._cohort.name,
            digest=_digest(members),
            recordings=self._listed,
            bins=[str(target.condition_bin) for target in (questioned, known)],
            notes=self._notes(lost=len(voices) - len(members)),
        )
        return adapted_to_cohort(self.base, record, as_recorded, (first, second))

    def check(
        self, profile: Profile, exhibits: Sequence[Exhibit], side: Side, role: str
    ) -> list[Finding]:
        findings = check_domain(profile, exhibits, side, role)
        if alike := len(side.prepared[profile.primary.name]["members"]):
            name = ", ".join(exhibit.recording.name for exhibit in exhibits)
            findings.append(note("in_cohort", name=name, voices=alike))
        return findings

    def _simulator(self, sources: Sequence[Source]) -> Simulator:
        sessions = [
            Session(speaker=str(number), name="", sex="", role="", groups=(), sources=(source,))
            for number, source in enumerate(sources)
        ]
        primary = self.base.primary
        return Simulator(sessions, {primary.name: primary}, exact=self._exact, halve=False)

    def _voices_in_calls(self) -> list[Source]:
        """Return each voice of the recordings that could not be used as they are."""
        failed = [each for each in self._whole.simulated if each.problem]
        primary, voices = self.base.primary, []
        sources = [each.session.sources[0] for each in failed]
        results = examine_parties_of_each({primary.name: primary}, sources, exact=self._exact)
        for each, parties in zip(failed, results, strict=True):
            usable = []
            if not isinstance(parties, InputError):
                usable = [party for party in parties if party.exhibit.usable]
            if not usable:
                self._unusable.append(each.problem)
            for party in usable:
                spans = party.exhibit.recording.spans
                voices.append(replace(party.source, times=spans, voice=0, speakers=None))
        return voices

    def _notes(self, *, lost: int) -> list[str]:
        notes = []
        if self._listed > MOST_RECORDINGS:
            notes.append(
                f"Of the cohort's {self._listed:,} recordings, {MOST_RECORDINGS} were drawn with "
                "a fixed seed."
            )
        if self._unusable:
            first = self._unusable[0]
            for source in (m.session.sources[0] for m in self._whole.simulated):
                first = first.replace(source.name, Path(source.name).name)
            count = len(self._unusable)
            notes.append(f"{count} of the cohort's recordings were left out. The first: {first}")
        if lost:
            notes.append(
                f"{lost} of the cohort's voices were left out, as they could not be used in the "
                "conditions of the case."
            )
        return notes


class PileBasis:
    """One profile for every trial, whose cohort is voices that have been analysed already.

    Raises:
        InputError: The profile takes no cohort.
        UnsuitableError: There are too few distinct voices.
    """

    def __init__(self, base: Profile, exhibits: Sequence[Exhibit], name: str) -> None:
        check_adaptable(base)
        self.base = base
        usable = sorted((e for e in exhibits if e.usable), key=lambda e: repr(e.recording.identity))
        samples = [usable[at].voice.sample for at in some_of(len(usable), 4 * MOST_RECORDINGS)]
        record = CohortRecord(
            name=name, digest="", recordings=len(samples), bins=["as recorded"] * 2
        )
        self._profile = adapted_to_cohort(base, record, samples, (samples, samples))

    def key(self, exhibits: Sequence[Exhibit], side: str) -> Hashable:
        return None

    def prepare(self, keys: Sequence[Hashable]) -> None:
        """The voices are used as they are."""

    def profile(self, questioned: Hashable, known: Hashable) -> Profile:
        return self._profile

    def check(
        self, profile: Profile, exhibits: Sequence[Exhibit], side: Side, role: str
    ) -> list[Finding]:
        return check_domain(profile, exhibits, side, role)


def check_adaptable(profile: Profile) -> None:
    """Raise InputError unless a cohort can adapt this profile."""
    if profile.record:
        raise InputError(f"{profile.name} already has its population, so it takes no cohort.")
    if profile.primary.name not in profile.chosen:
        raise InputError("A cohort adapts the systems neural and gmm. Choose one of those.")
    if profile.primary.name not in profile.cohort_fusions:
        raise InputError(
            "A cohort borrows the built-in calibration, and this profile has none for it: it has "
            "another encoder, or was made by release 0.1.0. Give a population, or enrol anew."
        )


def adapted_to_cohort(
    base: Profile,
    record: CohortRecord,
    as_recorded: Sequence[Sample],
    sides: tuple[Sequence[Sample], Sequence[Sample]],
) -> Profile:
    """Return the profile with a cohort, from each member as recorded and in each side's conditions.

    Raises:
        UnsuitableError: The cohort holds too few people, or its strangers are too alike.
    """
    system = base.primary
    spread, highest_level = system.parameters[COHORT_LIMITS].tolist()

    def vectors(samples: Sequence[Sample], rows: Integers) -> Floats:
        return np.stack([system.probe(samples[row])["vector"] for row in rows])

    kept: Integers = np.arange(len(as_recorded))
    if len(kept) >= FEWEST_VOICES:
        everyone = vectors(as_recorded, kept)
        kept = distinct_voices(everyone, same_voice_cosine(everyone, spread))
    if len(kept) < FEWEST_VOICES:
        problem = (
            f"The cohort has {len(kept)} distinct, usable voices, and needs {FEWEST_VOICES}. "
            "Add recordings of other people."
        )
        raise UnsuitableError(" ".join([problem, *record.notes]))
    adapted = CohortNormalisedSystem(system, vectors(sides[0], kept), vectors(sides[1], kept))
    if adapted.stranger_level > highest_level:
        raise UnsuitableError(
            "The cohort's recordings sound more alike than any strangers that the method was "
            "validated on. Check that they are of different people."
        )
    notes = list(record.notes)
    if len(kept) < _AMPLE_VOICES:
        notes.append(
            f"The cohort seems to hold only {len(kept)} people. With {_AMPLE_VOICES} or more, it "
            "would show better how alike strangers sound."
        )
    record = replace(
        record,
        voices=len(kept),
        repeats=len(as_recorded) - len(kept),
        stranger_level=adapted.stranger_level,
        notes=notes,
    )
    return replace(
        base,
        population=f"a cohort of {len(kept)} voices ({record.name}), with the built-in population",
        systems={**base.systems, system.name: adapted},
        fusions={(system.name,): base.cohort_fusions[system.name]},
        calibrate=None,
        cohort=record,
    )


def _digest(members: Sequence[SimulatedSession]) -> str:
    return hashlib.sha256(json.dumps([each.identity for each in members]).encode()).hexdigest()
