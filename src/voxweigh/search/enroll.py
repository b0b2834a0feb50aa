"""Adding recordings to a gallery. One bad file stops nothing, and a second run resumes."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from voxweigh import tables
from voxweigh.audio.source import Source, SourceLike, as_source
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.errors import InputError, UnsuitableError, VoxweighError
from voxweigh.findings import Finding
from voxweigh.parallel import cluster, map_parallel
from voxweigh.population.basis import warm_up
from voxweigh.population.manifest import read_population
from voxweigh.profiles.files import load_profile
from voxweigh.profiles.profile import Profile
from voxweigh.screening.screen_training import SYNTHETIC_LABELS, without_fakes
from voxweigh.search.admission import Admission
from voxweigh.search.gallery import Gallery, checked_name, name_key, open_gallery
from voxweigh.storage import PathLike, check_output, sha256
from voxweigh.trials.batches import examine_each
from voxweigh.trials.exhibit import Exhibit

_COMMIT_EVERY_S = 1.0


@dataclass(frozen=True)
class Outcome:
    """What became of one recording. ``already`` means that the gallery held it before.

    Where a check refused it, `finding` is that check's, such as `several_voices` or `other_voice`.
    """

    path: str
    speaker: str
    status: Literal["enrolled", "already", "refused"]
    error: VoxweighError | None = None
    finding: Finding | None = None


@dataclass(frozen=True)
class Enrolment(tables.Tabular):
    gallery: str
    profile: str
    voices: int
    files: Sequence[Outcome]
    notes: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        counts = Counter(each.status for each in self.files)
        files = [
            {"path": e.path, "speaker": e.speaker, "status": e.status}
            | {"refused": e.error and str(e.error)}
            for e in self.files
        ]
        totals = {status: counts[status] for status in ("enrolled", "already", "refused")}
        return asdict(replace(self, files=())) | totals | {"files": files}

    def columns(self) -> tables.Columns:
        """Return a row for each recording."""
        rows = (each.values() for each in self.to_dict()["files"])
        return tables.columns_of(["path", "speaker", "status", "refused"], rows)


@dataclass(frozen=True)
class _Request:
    """Where a manifest states `hashes`, the file must have one of them."""

    name: str
    source: Source
    hashes: Sequence[str] = ()


def enroll(
    gallery: Gallery | PathLike,
    name: str,
    *recordings: SourceLike | list[SourceLike],
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    trust_names: bool = False,
    keep_paths: bool = True,
    exact: bool = False,
    scheduler: str | None = None,
) -> Enrolment:
    """Add recordings of one speaker to a gallery file, which is made if it is missing.

    `profile`, `systems` and `encoder` are fixed when the gallery is made. A recording that sounds
    like another speaker than the name's earlier ones is refused, unless `trust_names` is set.
    So is one that holds several voices, unless its `Source` picks a `voice`.
    Without `keep_paths`, as for temporary files, the gallery records each file's name but not its
    folder.
    """
    requests = [_Request(checked_name(name), source) for source in flattened(recordings)]
    with cluster(scheduler):
        return _enrolled(
            gallery, requests, profile, systems, encoder, trust_names, exact, keep_paths
        )


def enroll_manifest(
    gallery: Gallery | PathLike,
    manifest: tables.TableLike,
    *,
    where: Sequence[str] = (),
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    trust_names: bool = False,
    exact: bool = False,
    scheduler: str | None = None,
) -> Enrolment:
    """Like `enroll`, for a table with `path` and `speaker` or a folder of speakers' folders.

    Rows whose `label` says that they are fakes are passed over, with a note, and a stated `sha256`
    must match.
    """
    manifest = tables.as_table(manifest, "manifest")
    sessions = read_population(manifest, without_fakes(manifest, where), limited=False)
    hashes, fakes = {}, 0
    if tables.is_table(manifest):
        table = tables.read_table(manifest, ["path", "speaker"])
        hashes = _stated_hashes(table)
        fakes = sum(tables.name_key(label) in SYNTHETIC_LABELS for label in table.column("label"))
    requests = [
        _Request(checked_name(each.speaker), source, hashes.get((each.speaker, source.name), ()))
        for each in sessions
        for source in each.sources
    ]
    with cluster(scheduler):
        done = _enrolled(gallery, requests, profile, systems, encoder, trust_names, exact)
    if not fakes:
        return done
    note = f"{manifest}: rows labelled as fakes are not enrolled, and it has {fakes:,}."
    return replace(done, notes=[note, *done.notes])


def flattened(recordings: Sequence[SourceLike | list[SourceLike]]) -> list[Source]:
    lists = (each if isinstance(each, list) else [each] for each in recordings)
    if sources := [as_source(recording) for each in lists for recording in each]:
        return sources
    raise InputError("Give at least one recording.")


def _stated_hashes(table: tables.Table) -> dict[tuple[str, str], list[str]]:
    """By speaker and path."""
    hashes = defaultdict[tuple[str, str], list[str]](list)
    columns = table.names("speaker"), table.column("path"), table.column("sha256")
    for speaker, cell, stated in zip(*columns, strict=True):
        for path in table.resolve_many(cell) if stated else ():
            hashes[speaker, str(path)] += stated.lower().replace("|", " ").split()
    return hashes


def _enrolled(
    path: PathLike,
    requests: Sequence[_Request],
    profile: Profile | PathLike | None,
    systems: str | Sequence[str] | None,
    encoder: EncoderLike | None,
    trust_names: bool,
    exact: bool,
    keep_paths: bool = True,
) -> Enrolment:
    wanted = load_profile(profile, systems, encoder)
    with ExitStack() as stack:

        def opened(*, named: bool, chosen: bool) -> tuple[Gallery, Profile]:
            gallery = stack.enter_context(open_gallery(path, profile=wanted))
            if (named and wanted.name != gallery.profile_name) or (
                chosen and list(wanted.chosen) != gallery.systems
            ):
                raise InputError(
                    f"{path}: was made with the profile {gallery.profile_name} and the systems "
                    f"{','.join(gallery.systems)}. Leave out the choice, or start another gallery."
                )
            # Another encoder is refused here, and the gallery's own may have moved.
            given = encoder or (wanted.encoder if named and not wanted.calibrated else None)
            return gallery, warm_up(load_profile(gallery.profile, encoder=given), exact=exact)

        # A new gallery is made only once there is something to put in it.
        gallery: Gallery | None = None
        if Path(path).exists():
            gallery, own = opened(named=bool(profile), chosen=bool(systems))
        else:
            check_output(path, ())
            own = warm_up(wanted, exact=exact)
        hashes = map_parallel(_hash, requests, progress="files")
        outcomes = [_held(gallery, *each) for each in zip(requests, hashes, strict=True)]
        rows = [row for row, outcome in enumerate(outcomes) if outcome is None]
        results = examine_each(own.active, [requests[row].source for row in rows], exact=exact)
        waiting, since = list[tuple[int, Exhibit]](), time.monotonic()
        admission: Admission | None = None
        for row, result in zip(rows, results, strict=True):
            request = requests[row]
            if isinstance(result, InputError):
                outcomes[row] = Outcome(request.source.name, request.name, "refused", result)
            elif against := [finding for finding in result.findings if finding.refuses]:
                outcomes[row] = _refused(request, against[0].message, against[0])
            else:
                waiting.append((row, result))
            # Other processes get their turn between these short transactions.
            if waiting and (row == rows[-1] or time.monotonic() - since > _COMMIT_EVERY_S):
                if gallery is None:
                    gallery, own = opened(named=True, chosen=True)
                if admission is None:
                    admission = Admission(
                        gallery, own, trust_names=trust_names, keep_paths=keep_paths
                    )
                with gallery.transaction(write=True):
                    for at, found in waiting:
                        held = _held(gallery, requests[at], found.recording.sha256)
                        outcomes[at] = held or _added(admission, requests[at], found)
                waiting, since = [], time.monotonic()
        voices = 0 if gallery is None else len(gallery)
        notes = admission.notes if admission else []
        return Enrolment(str(path), own.name, voices, [*filter(None, outcomes)], notes)


def _hash(request: _Request) -> str:
    """Empty for an array, and for a file whose error `examine` will tell."""
    audio = request.source.audio
    try:
        request.source.spans()
        return "" if isinstance(audio, np.ndarray) else sha256(Path(audio))
    except InputError:
        return ""


def _held(gallery: Gallery | None, request: _Request, digest: str) -> Outcome | None:
    if digest and request.hashes and digest not in request.hashes:
        reason = "is not the file whose sha256 the manifest states. Restore it, or correct the row."
        return _refused(request, f"{request.source.name}: {reason}")
    if gallery is None or not digest or (holder := gallery.holder(request.source, digest)) is None:
        return None
    if name_key(holder) == name_key(request.name):
        return Outcome(request.source.name, holder, "already")
    return _refused(request, f"{request.source.name}: is enrolled as {holder!r}. Check the name.")


def _added(admission: Admission, request: _Request, found: Exhibit) -> Outcome:
    if finding := admission.add(request.name, found):
        return _refused(request, finding.message, finding)
    return Outcome(request.source.name, request.name, "enrolled")


def _refused(request: _Request, reason: str, finding: Finding | None = None) -> Outcome:
    return Outcome(request.source.name, request.name, "refused", UnsuitableError(reason), finding)
