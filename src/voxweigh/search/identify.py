"""Which enrolled speaker is this, if any?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Seconds
from voxweigh.audio.source import SourceLike
from voxweigh.casework import verbal_scale
from voxweigh.casework.compare import BUILT_IN_NOTE
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.errors import InputError, UnsuitableError, VoxweighError
from voxweigh.findings import refusal
from voxweigh.parallel import cluster
from voxweigh.population.basis import Population, make_basis
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import Basis, Weighed, weigh
from voxweigh.screening.synthetic import ASSUMPTION
from voxweigh.search.copies import UNCHECKED, same_selection
from voxweigh.search.enroll import flattened
from voxweigh.search.gallery import Gallery, open_gallery
from voxweigh.search.shortlists import Shortlists, search_profile
from voxweigh.stats.identification import SHORTLIST, names_best, required_log10_lr
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import Columns, Records, TableLike, Tabular, columns_of, write_columns
from voxweigh.trials.batches import examine_each
from voxweigh.trials.exhibit import Exhibit

MAX_TOP = 1000
SEARCH_NOTE = (
    "Each LR is for one comparison. The best of many is high by chance, so a name is a lead: "
    "compare new recordings before it is used as evidence."
)
WITHHELD = "Nobody is named:"

_PAIRS_AT_ONCE = 4000


@dataclass(frozen=True)
class Candidate:
    """Where a comparison with this speaker is `refused`, it has no LR."""

    speaker: str
    log10_lr: float | None
    bounds: tuple[float, float] | None
    refused: str | None


@dataclass(frozen=True)
class Identification(Tabular):
    """`speaker` is None for none of the gallery's `voices`, and where there is an `error`.

    `shares_audio_with` names the voices whose enrolled audio the recording holds.
    """

    path: str
    speaker: str | None
    decision: str
    candidates: Sequence[Candidate]
    profile: str
    voices: int
    speech_s: Seconds
    notes: Sequence[str] = ()
    error: VoxweighError | None = None
    shares_audio_with: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        parts = {name: value for name, value in vars(self).items() if name != "error"}
        candidates = [asdict(candidate) for candidate in self.candidates]
        return parts | {"candidates": candidates, "refused": self.error and str(self.error)}

    def columns(self) -> Columns:
        """Return a row for each candidate, or one with the reason why no search was made."""
        rows: list[list[object]] = [
            [self.path, self.speaker, rank, each.speaker, each.log10_lr, each.refused]
            for rank, each in enumerate(self.candidates, 1)
        ]
        if self.error:
            rows.append([self.path, None, None, None, None, str(self.error)])
        return columns_of(["path", "speaker", "rank", "candidate", "log10_lr", "refused"], rows)


def identify(
    gallery: Gallery | PathLike,
    *recordings: SourceLike | list[SourceLike],
    top: int = 10,
    population: Population | TableLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    exact: bool = False,
    scheduler: str | None = None,
    resume: PathLike | None = None,
) -> Records[Identification]:
    """For each recording, the `top` candidates of a gallery, and the speaker if one stands out.

    Each LR is what `compare` gives against that speaker's recordings. By default the gallery's own
    profile and systems are used. `scheduler` and `resume` are as in `score`.
    """
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"Ask for 1 to {MAX_TOP} candidates.")
    sources, found = flattened(recordings), Records[Identification]()
    with open_gallery(gallery) as opened, cluster(scheduler):
        base = search_profile(opened, profile, systems, encoder)
        basis = make_basis(base, population, exact=exact)
        search = Search(opened, basis, top=top, exact=exact)
        results = examine_each(search.shortlists.systems, sources, exact=exact, resume=resume)
        named = zip((source.name for source in sources), results, strict=True)
        while batch := list(islice(named, _PAIRS_AT_ONCE // max(top, SHORTLIST))):
            found += search(batch)
    return found


def shared_notes(found: Sequence[Identification]) -> list[str]:
    """The notes that every recording which was searched has."""
    lists = [each.notes for each in found if not each.error]
    return [note for note in next(iter(lists), ()) if all(note in each for each in lists)]


def check_table_name(path: PathLike) -> None:
    """Keeps a slip from replacing a recording, a label file or a gallery."""
    if Path(path).suffix.lower() != ".csv":
        raise InputError(f"{path}: the name of a table to write must end in .csv.")


def write_identifications(
    path: PathLike, found: Sequence[Identification], *, overwrite: bool = False
) -> None:
    """A table with a row for each candidate, and one for each recording that was refused."""
    check_table_name(path)
    path = claim_output(path, [each.path for each in found], overwrite=overwrite)
    write_columns(path, Records(found).columns())


def stands_out(weighed: Weighed, ranked: Sequence[int], voices: int) -> bool:
    """Whether the first of these trials, which are best first, names its speaker."""
    bound, shown = weighed.bounds[ranked[0], 1], weighed.log10_lr[ranked[0]]
    return names_best(weighed.unbounded[list(ranked)], voices, bound, shown)


@dataclass(frozen=True)
class _Listed:
    """A shortlisted voice. `row` is its trial's, or None where it is unavailable."""

    name: str
    recordings: Sequence[Exhibit]
    row: int | None


class Search:
    """Identifies exhibits that hold the features of `shortlists.systems`."""

    def __init__(self, gallery: Gallery, basis: Basis, *, top: int, exact: bool) -> None:
        self._basis, self._top, self._voices = basis, top, len(gallery)
        if not self._voices:
            raise InputError(f"{gallery.path}: holds no voices. Enrol some first.")
        self.shortlists = Shortlists(gallery, basis.base, exact=exact)

    def __call__(self, batch: Sequence[tuple[str, Exhibit | InputError]]) -> list[Identification]:
        probes = [each for _, each in batch if isinstance(each, Exhibit) and each.usable]
        names, known, pairs = self.shortlists(probes, max(self._top, SHORTLIST))
        lists, trials = [list[_Listed]() for _ in probes], list[tuple[int, int]]()
        for probe, k in pairs.tolist():
            available = names[k] not in self.shortlists.unavailable
            lists[probe].append(_Listed(names[k], known[k], len(trials) if available else None))
            trials += [(probe, k)] * available
        pairs = np.array(trials, int).reshape(-1, 2)
        weighed = weigh(self._basis, probes, known, pairs, enrolled=True)
        shortlists, found = iter(lists), []
        for path, each in batch:
            if isinstance(each, InputError):
                found.append(self._refused(path, each, 0.0))
            elif each.usable:
                found.append(self._decided(path, each, next(shortlists), weighed))
            else:
                reason = UnsuitableError(refusal(each.findings))
                found.append(self._refused(path, reason, each.speech_s))
        return found

    def _refused(self, path: str, error: VoxweighError, speech_s: Seconds) -> Identification:
        about = self._basis.base.name, self._voices, speech_s
        return Identification(path, None, "No search was made.", [], *about, error=error)

    def _decided(
        self, path: str, probe: Exhibit, listed: Sequence[_Listed], weighed: Weighed
    ) -> Identification:
        rows = {each.name: each.row for each in listed if each.row is not None}
        findings = {name: weighed.findings[row] for name, row in rows.items()}
        reasons = {
            each.name: self.shortlists.unavailable.get(each.name) or refusal(findings[each.name])
            for each in listed
        }
        copies = [name for name in rows if any(f.code == "same_audio" for f in findings[name])]
        scored = sorted(
            (n for n in rows if not reasons[n]), key=lambda n: -weighed.unbounded[rows[n]]
        )
        refused = [name for name, reason in reasons.items() if reason]
        holders = [
            each.name
            for each in listed
            if any(same_selection(probe.recording, known.recording) for known in each.recordings)
        ]
        if not (holders or copies or scored):
            return self._refused(path, UnsuitableError(reasons[refused[0]]), probe.speech_s)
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
        elif refused:
            decision = (
                f"{WITHHELD} it may be {refused[0]}, who could not be weighed. "
                f"{reasons[refused[0]]}"
            )
        else:
            speaker, decision = self._named(scored, [rows[name] for name in scored], weighed)
        candidates = [
            Candidate(name, None, None, reasons[name])
            if reasons[name]
            else Candidate(
                name,
                weighed.log10_lr[rows[name]].item(),
                (*weighed.bounds[rows[name]].tolist(),),
                None,
            )
            for name in [*dict.fromkeys([*holders, *copies, *scored, *refused])][: self._top]
        ]
        notes = [finding.message for finding in probe.findings]
        for name in scored[:1]:
            flags = (finding for finding in findings[name] if finding not in probe.findings)
            notes += [f"Candidate {name}: {finding.message}" for finding in flags]
        unchecked = (
            f for each in listed[0].recordings for f in each.findings if f.code == UNCHECKED
        )
        notes += [finding.message for finding in unchecked if not holders]
        used = (weighed.profiles[rows[scored[0]]] if scored else None) or self._basis.base
        notes += [SEARCH_NOTE, ASSUMPTION, *(used.record.notes if used.record else [BUILT_IN_NOTE])]
        about = used.name, self._voices, probe.speech_s, [*dict.fromkeys(notes)]
        shared = [*dict.fromkeys([*holders, *copies])]
        return Identification(path, speaker, decision, candidates, *about, shares_audio_with=shared)

    def _named(
        self, names: Sequence[str], ranked: Sequence[int], weighed: Weighed
    ) -> tuple[str | None, str]:
        # The second would be named, were the first not there.
        two = len(ranked) > 1 and stands_out(weighed, ranked[1:], self._voices)
        advice = "Check whether they are one person, enrolled under two names."
        if stands_out(weighed, ranked, self._voices):
            decision = f"{names[0]} stands out among the {self._voices:,} enrolled."
            return names[
                0
            ], f"{decision} It also sounds like {names[1]}. {advice}" if two else decision
        if two:
            return None, f"{WITHHELD} it sounds like both {names[0]} and {names[1]}. {advice}"
        needed = required_log10_lr(self._voices)
        past = ", or past the bound a clear lead" if needed > weighed.bounds[ranked[0], 1] else ""
        return None, (
            f"None of the {self._voices:,} enrolled is named. That takes an LR of "
            f"{verbal_scale.written(needed)} and no close rival{past}."
        )
