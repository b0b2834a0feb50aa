"""Which enrolled speaker is this, if any?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import numpy as np

from voxweigh.arrays import Integers, Seconds
from voxweigh.audio.source import SourceLike
from voxweigh.casework import wording
from voxweigh.casework.basis import Population, make_basis
from voxweigh.casework.batches import examine_each
from voxweigh.casework.compare import BUILT_IN_NOTE
from voxweigh.casework.exhibit import Exhibit
from voxweigh.casework.profile import Profile
from voxweigh.casework.weighing import Basis, Weighed, weigh
from voxweigh.errors import InputError, UnsuitableError, VoxweighError
from voxweigh.parallel import cluster
from voxweigh.screening.findings import refusal
from voxweigh.search.enroll import flattened
from voxweigh.search.gallery import Gallery
from voxweigh.search.shortlists import Shortlists, search_profile
from voxweigh.stats.identification import SHORTLIST, names_best, required_log10_lr
from voxweigh.storage import PathLike
from voxweigh.tables import write_table

MAX_TOP = 1000
SEARCH_NOTE = (
    "Each LR is for one comparison. The best of many is high by chance, so a name is a lead: "
    "compare new recordings before it is used as evidence."
)

_PAIRS_AT_ONCE = 4000


@dataclass(frozen=True)
class Candidate:
    """Where a comparison with this speaker is `refused`, it has no LR."""

    speaker: str
    log10_lr: float | None
    bounds: tuple[float, float] | None
    refused: str | None


@dataclass(frozen=True)
class Identification:
    """`speaker` is None for none of the gallery's `voices`, and where there is an `error`."""

    path: str
    speaker: str | None
    decision: str
    candidates: Sequence[Candidate]
    profile: str
    voices: int
    speech_s: Seconds
    notes: Sequence[str] = ()
    error: VoxweighError | None = None

    def to_dict(self) -> dict[str, Any]:
        parts = {name: value for name, value in vars(self).items() if name != "error"}
        candidates = [asdict(candidate) for candidate in self.candidates]
        return parts | {"candidates": candidates, "refused": self.error and str(self.error)}


def identify(
    gallery: PathLike,
    *recordings: SourceLike | list[SourceLike],
    top: int = 10,
    population: Population | PathLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    exact: bool = False,
    scheduler: str | None = None,
    resume: PathLike | None = None,
) -> list[Identification]:
    """For each recording, the `top` candidates of a gallery, and the speaker if one stands out.

    Each LR is what `compare` gives against that speaker's recordings. By default the gallery's own
    profile and systems are used. `scheduler` and `resume` are as in `score`.
    """
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"Ask for 1 to {MAX_TOP} candidates.")
    sources, found = flattened(recordings), list[Identification]()
    with Gallery(gallery) as opened, cluster(scheduler):
        basis = make_basis(search_profile(opened, profile, systems), population, exact=exact)
        search = Search(opened, basis, top=top, exact=exact)
        results = examine_each(search.shortlists.systems, sources, exact=exact, resume=resume)
        named = zip((source.name for source in sources), results, strict=True)
        while batch := list(islice(named, _PAIRS_AT_ONCE // max(top, SHORTLIST))):
            found += search(batch)
    return found


def write_identifications(path: PathLike, found: Sequence[Identification]) -> None:
    """A table with a row for each candidate, and one for each recording that was refused."""
    rows: list[list[object]] = []
    for each in found:
        rows += [[each.path, "", "", "", "", str(each.error)]] * bool(each.error)
        for rank, other in enumerate(each.candidates, 1):
            value = "" if other.log10_lr is None else f"{other.log10_lr:.6f}"
            rows.append(
                [each.path, each.speaker or "", rank, other.speaker, value, other.refused or ""]
            )
    write_table(path, ["path", "speaker", "rank", "candidate", "log10_lr", "refused"], rows)


def stands_out(weighed: Weighed, ranked: Sequence[int], voices: int) -> bool:
    """Whether the first of these trials, which are best first, names its speaker."""
    bound = weighed.bounds[ranked[0], 1]
    # A mismatch of style weakens the LR that is shown, but not the one that ranks.
    shown = bool(weighed.log10_lr[ranked[0]] >= min(required_log10_lr(voices), bound))
    return shown and names_best(weighed.unbounded[list(ranked)], voices, bound)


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
        weighed = weigh(self._basis, probes, known, pairs, enrolled=True)
        rows = iter(np.split(np.arange(len(pairs)), np.flatnonzero(np.diff(pairs[:, 0])) + 1))
        speakers, found = [names[k] for k in pairs[:, 1].tolist()], []
        for path, each in batch:
            if isinstance(each, InputError):
                found.append(self._refused(path, each, 0.0))
            elif each.usable:
                found.append(self._decided(path, each, speakers, weighed, next(rows)))
            else:
                reason = UnsuitableError(refusal(each.findings))
                found.append(self._refused(path, reason, each.speech_s))
        return found

    def _refused(self, path: str, error: VoxweighError, speech_s: Seconds) -> Identification:
        about = self._basis.base.name, self._voices, speech_s
        return Identification(path, None, "No search was made.", [], *about, error=error)

    def _decided(
        self, path: str, probe: Exhibit, speakers: Sequence[str], weighed: Weighed, rows: Integers
    ) -> Identification:
        reasons = {row: refusal(weighed.findings[row]) for row in rows.tolist()}
        copies = [r for r in reasons if any(f.code == "same_audio" for f in weighed.findings[r])]
        scored = sorted((r for r in reasons if not reasons[r]), key=lambda r: -weighed.unbounded[r])
        ranked = list(dict.fromkeys([*copies, *scored, *reasons]))
        best, speaker = ranked[0], None
        needed = required_log10_lr(self._voices)
        if copies:
            speaker = speakers[best]
            decision = f"It holds audio that is enrolled as {speaker}, so no LR is given for that."
        elif not scored:
            return self._refused(path, UnsuitableError(reasons[best]), probe.speech_s)
        elif stands_out(weighed, scored, self._voices):
            speaker = speakers[best]
            decision = f"{speaker} stands out among the {self._voices:,} enrolled."
        else:
            decision = (
                f"None of the {self._voices:,} enrolled is named. That takes an LR of "
                f"{wording.written(needed)} and no close rival"
                f"{', or past the bound a clear lead' if needed > weighed.bounds[best, 1] else ''}."
            )
        candidates = [
            Candidate(speakers[row], None, None, reasons[row])
            if reasons[row]
            else Candidate(
                speakers[row], weighed.log10_lr[row].item(), (*weighed.bounds[row].tolist(),), None
            )
            for row in ranked[: self._top]
        ]
        used = weighed.profiles[best] or self._basis.base
        flags = [finding.message for finding in weighed.findings[best] if not finding.refuses]
        notes = [*flags, SEARCH_NOTE, *(used.match.notes if used.match else [BUILT_IN_NOTE])]
        about = used.name, self._voices, probe.speech_s
        return Identification(path, speaker, decision, candidates, *about, notes)
