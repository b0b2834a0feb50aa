"""Which enrolled speaker is each voice of a recording, if any?"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from voxweigh.audio.source import SourceLike
from voxweigh.casework import verbal_scale
from voxweigh.casework.compare import BUILT_IN_NOTE
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.errors import InputError, UnsuitableError, VoxweighError
from voxweigh.findings import refusal
from voxweigh.parallel import cluster
from voxweigh.population.basis import Population, make_basis
from voxweigh.population.cohort import CohortLike
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import Basis, Weighed, odd_one_out, weigh
from voxweigh.screening.synthetic import ASSUMPTION
from voxweigh.search.copies import UNCHECKED, same_selection
from voxweigh.search.enroll import flattened
from voxweigh.search.gallery import Gallery, name_key, open_gallery
from voxweigh.search.identifications import Candidate, Identification
from voxweigh.search.shortlists import Shortlists, search_profile
from voxweigh.stats.search.identification import SHORTLIST, any_voice, names_best, required_log10_lr
from voxweigh.storage import PathLike
from voxweigh.tables import Records, TableLike
from voxweigh.trials.batches import examine_parties_of_each
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.parties import Party

# A recording's path, and its voices or the error that reading it gave.
Heard: TypeAlias = tuple[str, Sequence[Party] | InputError]

MAX_TOP = 1000
SEARCH_NOTE = (
    "Each LR is for one comparison. The best of many is high by chance, so a name is a lead: "
    "compare new recordings before it is used as evidence."
)
CHOICE_NOTE = (
    "The recording's {count} voices were each searched. To say that someone speaks in it, use the "
    "LR for the whole recording, which allows for choosing the best voice: it is the mean of "
    "their LRs, with 1 for a voice that could not be weighed. A name takes {count} times the "
    "usual LR."
)
MIXED_NOTE = (
    "Candidate {name}: the enrolled recordings do not sound enough alike to be one voice, so a "
    "comparison would refuse them. Check that all are of one person before you rely on this LR."
)
CLASSIC_NOTE = (
    "On its own, the weak classic profile seldom gives an LR that is high enough for a name. To "
    "get one, give a cohort or a population, or enrol the voices anew with the neural model."
)
WITHHELD = "Nobody is named:"

_PAIRS_AT_ONCE = 4000
_ADVICE_ON_TWO = "Check whether they are one person, enrolled under two names."


def identify(
    gallery: Gallery | PathLike,
    *recordings: SourceLike | list[SourceLike],
    top: int = 10,
    population: Population | TableLike | None = None,
    cohort: CohortLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    exact: bool = False,
    scheduler: str | None = None,
    resume: PathLike | None = None,
) -> Records[Identification]:
    """For each voice, give the `top` candidates of a gallery, and the speaker if one stands out.

    A recording of one voice gets one answer. A call gets one for each voice of each channel. Each
    LR is what `compare` gives for that voice against that speaker's recordings. By default the
    gallery's own profile and systems are used. `scheduler` and `resume` are as in `score`.
    """
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"Ask for 1 to {MAX_TOP} candidates.")
    sources = flattened(recordings)
    with open_gallery(gallery) as opened, cluster(scheduler):
        base = search_profile(opened, profile, systems, encoder)
        basis = make_basis(base, population, cohort=cohort, exact=exact)
        search = Search(opened, basis, top=top, exact=exact)
        wanted = search.shortlists.systems
        results = examine_parties_of_each(wanted, sources, exact=exact, resume=resume)
        return Records(search(zip((source.name for source in sources), results, strict=True)))


def stands_out(weighed: Weighed, ranked: Sequence[int], enrolled: int, searched: int = 1) -> bool:
    """Return whether the first of these trials, which are best first, names its speaker.

    Where a recording has several voices, each is so many times less likely to be a given speaker.
    """
    bound = weighed.bounds[ranked[0], 1]
    less = math.log10(searched)
    return names_best(weighed.unbounded[list(ranked)] - less, enrolled, bound - less)


def basis_notes(profile: Profile) -> list[str]:
    """Return what a reader must know of the population or cohort behind a search's LRs."""
    return profile.basis_notes if profile.record or profile.cohort else [BUILT_IN_NOTE]


def unused_name(wanted: str, names: Iterable[str]) -> str:
    """Return a name for someone unknown that is none of these, even as RTTM would write them."""
    taken = {name_key(name).replace(" ", "_") for name in names}
    while wanted in taken:
        wanted = f"other_{wanted}"
    return wanted


@dataclass(frozen=True)
class _Listed:
    """A shortlisted speaker. `row` is the trial's, or None where the speaker is unavailable."""

    recordings: Sequence[Exhibit]
    row: int | None


class Search:
    """Identifies voices whose exhibits hold the features of `shortlists.systems`."""

    def __init__(self, gallery: Gallery, basis: Basis, *, top: int, exact: bool) -> None:
        self._basis, self._top, self._enrolled = basis, top, len(gallery)
        if not self._enrolled:
            raise InputError(f"{gallery.path}: holds no voices. Enrol some first.")
        self.shortlists = Shortlists(gallery, basis.base, exact=exact)
        self._mixed: dict[str, bool] = {}

    def __call__(self, recordings: Iterable[Heard]) -> Iterator[Identification]:
        """Yield an answer for each voice, and one for each recording that could not be read."""
        batch, pairs = [], 0
        for heard in recordings:
            batch.append(heard)
            pairs += max(self._top, SHORTLIST) * len(_probes(heard)) ** 2
            if pairs >= _PAIRS_AT_ONCE:
                yield from self._answers(batch)
                batch, pairs = [], 0
        yield from self._answers(batch)

    def _answers(self, batch: Sequence[Heard]) -> Iterator[Identification]:
        weighed, lists = self._weighed([_probes(heard) for heard in batch])
        for (path, parties), listed in zip(batch, lists, strict=True):
            if isinstance(parties, InputError):
                yield self._refused(path, parties)
                continue
            own_lists = iter(listed)
            for party in parties:
                exhibit, source = party.exhibit, party.source
                if exhibit.usable:
                    answer = self._decided(path, exhibit, next(own_lists), weighed, len(parties))
                else:
                    answer = self._refused(path, UnsuitableError(refusal(exhibit.findings)))
                if len(parties) > 1 and not answer.error:
                    answer = _with_choice(answer, listed, weighed, len(parties))
                yield replace(
                    answer,
                    speech_s=exhibit.speech_s,
                    channel=source.chosen_channel(),
                    voice=source.voice or None,
                    spans_s=party.spans_s,
                    voices_searched=len(parties),
                )

    def _weighed(
        self, recordings: Sequence[Sequence[Exhibit]]
    ) -> tuple[Weighed, list[list[dict[str, _Listed]]]]:
        """Weigh each voice against its own shortlist, and those of its recording's other voices."""
        probes = [probe for voices in recordings for probe in voices]
        names, known, pairs = self.shortlists(probes, max(self._top, SHORTLIST))
        places = [dict[str, int]() for _ in probes]
        for probe, place in pairs.tolist():
            places[probe][names[place]] = place
        lists, trials, first = [], list[tuple[int, int]](), 0
        for voices in recordings:
            numbers = range(first, first + len(voices))
            everyone = {name: place for probe in numbers for name, place in places[probe].items()}
            lists.append([dict[str, _Listed]() for _ in voices])
            for probe, listed in zip(numbers, lists[-1], strict=True):
                for name in {**places[probe], **everyone}:
                    place = places[probe].get(name, everyone[name])
                    if name in self.shortlists.unavailable:
                        listed[name] = _Listed(known[place], None)
                    else:
                        listed[name] = _Listed(known[place], len(trials))
                        trials.append((probe, place))
            first += len(voices)
        pairs = np.array(trials, int).reshape(-1, 2)
        return weigh(self._basis, probes, known, pairs, enrolled=True), lists

    def _refused(self, path: str, error: VoxweighError) -> Identification:
        return Identification(
            path=path,
            speaker=None,
            decision="No search was made.",
            candidates=[],
            profile=self._basis.base.name,
            voices=self._enrolled,
            speech_s=0.0,
            error=error,
        )

    def _decided(
        self,
        path: str,
        probe: Exhibit,
        listed: Mapping[str, _Listed],
        weighed: Weighed,
        searched: int,
    ) -> Identification:
        rows = {name: each.row for name, each in listed.items() if each.row is not None}
        findings = {name: weighed.findings[row] for name, row in rows.items()}
        reasons = {
            name: refusal(findings[name]) if name in rows else self.shortlists.unavailable[name]
            for name in listed
        }
        refused = [name for name, reason in reasons.items() if reason]
        scored = sorted(rows.keys() - refused, key=lambda n: (-weighed.unbounded[rows[n]], n))
        copies = [name for name in rows if any(f.code == "same_audio" for f in findings[name])]
        holders = [
            name
            for name, each in listed.items()
            if any(same_selection(probe.recording, known.recording) for known in each.recordings)
        ]
        speaker = None
        if holders:
            speaker = holders[0]
            decision = f"This very recording is enrolled as {speaker}, so no LR is given for that."
        elif copies:
            # What they share may be an announcement, or the other party's turn.
            decision = (
                f"{WITHHELD} it shares audio with what is enrolled as {copies[0]}, which "
                f"does not show who speaks. {reasons[copies[0]]}"
            )
        elif not scored:
            return self._refused(path, UnsuitableError(reasons[refused[0]]))
        elif refused:
            decision = (
                f"{WITHHELD} it may be {refused[0]}, who could not be weighed. "
                f"{reasons[refused[0]]}"
            )
        else:
            speaker, decision = self._named({n: rows[n] for n in scored}, weighed, searched)
        notes = [finding.message for finding in probe.findings]
        used = self._basis.base
        if scored:
            used = weighed.profiles[rows[scored[0]]] or used
            flags = (finding for finding in findings[scored[0]] if finding not in probe.findings)
            notes += [f"Candidate {scored[0]}: {finding.message}" for finding in flags]
            if self._is_mixed(scored[0], listed[scored[0]].recordings):
                notes.append(MIXED_NOTE.format(name=scored[0]))
        if not holders:
            nearest = next(iter(listed.values())).recordings
            notes += [f.message for each in nearest for f in each.findings if f.code == UNCHECKED]
        if speaker is None and used.is_classic and not (used.record or used.cohort):
            notes.append(CLASSIC_NOTE)
        notes += [SEARCH_NOTE, ASSUMPTION, *basis_notes(used)]
        shown = list(dict.fromkeys([*holders, *copies, *scored, *refused]))[: self._top]
        return Identification(
            path=path,
            speaker=speaker,
            decision=decision,
            candidates=[_candidate(name, reasons[name], listed[name], weighed) for name in shown],
            profile=used.name,
            voices=self._enrolled,
            speech_s=probe.speech_s,
            notes=list(dict.fromkeys(notes)),
            shares_audio_with=list(dict.fromkeys([*holders, *copies])),
        )

    def _is_mixed(self, name: str, recordings: Sequence[Exhibit]) -> bool:
        """Return whether a speaker's recordings fail `compare`'s check that they are one voice."""
        profile = self._basis.base
        if not profile.calibrated:  # weighing has then made that check
            return False
        if name not in self._mixed:
            samples = [each.voice.sample for each in recordings]
            self._mixed[name] = odd_one_out(profile, samples) is not None
        return self._mixed[name]

    def _named(
        self, ranked: Mapping[str, int], weighed: Weighed, searched: int
    ) -> tuple[str | None, str]:
        """Return the name and the decision, from each candidate's row, best first."""
        names, rows = list(ranked), list(ranked.values())
        # The second would be named, were the first not there.
        two = len(rows) > 1 and stands_out(weighed, rows[1:], self._enrolled, searched)
        if stands_out(weighed, rows, self._enrolled, searched):
            decision = f"{names[0]} stands out among the {self._enrolled:,} enrolled."
            if two:
                decision += f" It also sounds like {names[1]}. {_ADVICE_ON_TWO}"
            return names[0], decision
        if two:
            both = f"{names[0]} and {names[1]}"
            return None, f"{WITHHELD} it sounds like both {both}. {_ADVICE_ON_TWO}"
        needed = required_log10_lr(self._enrolled) + math.log10(searched)
        past = ", or past the bound a clear lead" if needed > weighed.bounds[rows[0], 1] else ""
        return None, (
            f"None of the {self._enrolled:,} enrolled is named. That takes an LR of "
            f"{verbal_scale.written(needed)} and no close rival{past}."
        )


def _probes(heard: Heard) -> list[Exhibit]:
    if isinstance(heard[1], InputError):
        return []
    return [party.exhibit for party in heard[1] if party.exhibit.usable]


def _candidate(name: str, reason: str | None, listed: _Listed, weighed: Weighed) -> Candidate:
    if reason or listed.row is None:
        return Candidate(name, None, None, reason)
    lower, upper = weighed.bounds[listed.row].tolist()
    return Candidate(name, float(weighed.log10_lr[listed.row]), (lower, upper), None)


def _with_choice(
    answer: Identification, lists: Sequence[Mapping[str, _Listed]], weighed: Weighed, searched: int
) -> Identification:
    """Return the answer for one of several voices, with each candidate's LR for the recording."""

    def for_recording(candidate: Candidate) -> Candidate:
        if candidate.refused:
            return candidate
        rows = (each[candidate.speaker].row for each in lists)
        kept = [row for row in rows if row is not None and not refusal(weighed.findings[row])]
        return replace(candidate, recording_log10_lr=any_voice(weighed.log10_lr[kept], searched))

    return replace(
        answer,
        candidates=[for_recording(candidate) for candidate in answer.candidates],
        notes=[CHOICE_NOTE.format(count=searched), *answer.notes],
    )
