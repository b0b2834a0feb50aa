"""Adding recordings to a gallery. One bad file stops nothing, and a second run resumes."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from voxweigh.audio.source import Source, SourceLike, as_source
from voxweigh.casework.basis import ProfileBasis, make_basis
from voxweigh.casework.batches import examine_each
from voxweigh.casework.exhibit import Exhibit
from voxweigh.casework.population import read_population
from voxweigh.casework.profile import Profile
from voxweigh.casework.profile_files import load_profile
from voxweigh.casework.weighing import weigh
from voxweigh.errors import InputError, UnsuitableError, VoxweighError
from voxweigh.parallel import cluster, map_parallel
from voxweigh.screening.findings import refusal
from voxweigh.search.gallery import Gallery, checked_name, name_key
from voxweigh.storage import PathLike, sha256

MAX_RECORDINGS_OF_A_VOICE = 500

_COMMIT_EVERY_S = 1.0
_OTHER_VOICE_LOG10_LR = -1.3


@dataclass(frozen=True)
class Outcome:
    """What became of one recording. ``already`` means that the gallery held it before."""

    path: str
    speaker: str
    status: Literal["enrolled", "already", "refused"]
    error: VoxweighError | None = None


@dataclass(frozen=True)
class Enrolment:
    gallery: str
    profile: str
    voices: int
    files: Sequence[Outcome]

    def to_dict(self) -> dict[str, Any]:
        counts = Counter(each.status for each in self.files)
        files = [
            {"path": e.path, "speaker": e.speaker, "status": e.status}
            | {"refused": e.error and str(e.error)}
            for e in self.files
        ]
        totals = {status: counts[status] for status in ("enrolled", "already", "refused")}
        return asdict(replace(self, files=())) | totals | {"files": files}


@dataclass(frozen=True)
class _Request:
    name: str
    source: Source


def enroll(
    gallery: PathLike,
    name: str,
    *recordings: SourceLike | list[SourceLike],
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    trust_names: bool = False,
    exact: bool = False,
    scheduler: str | None = None,
) -> Enrolment:
    """Add recordings of one speaker to a gallery file, which is made if it is missing.

    `profile` and `systems` are fixed when the gallery is made. A recording that sounds like another
    speaker than the name's earlier ones is refused, unless `trust_names` is set.
    """
    requests = [_Request(checked_name(name), source) for source in flattened(recordings)]
    with cluster(scheduler):
        return _enrolled(gallery, requests, profile, systems, trust_names, exact)


def enroll_manifest(
    gallery: PathLike,
    manifest: PathLike,
    *,
    where: Sequence[str] = (),
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    trust_names: bool = False,
    exact: bool = False,
    scheduler: str | None = None,
) -> Enrolment:
    """Like `enroll`, for a table with `path` and `speaker` or a folder of speakers' folders."""
    requests = [
        _Request(checked_name(sitting.speaker), source)
        for sitting in read_population(manifest, where, limited=False)
        for source in sitting.sources
    ]
    with cluster(scheduler):
        return _enrolled(gallery, requests, profile, systems, trust_names, exact)


def flattened(recordings: Sequence[SourceLike | list[SourceLike]]) -> list[Source]:
    lists = (each if isinstance(each, list) else [each] for each in recordings)
    if sources := [as_source(recording) for each in lists for recording in each]:
        return sources
    raise InputError("Give at least one recording.")


def _enrolled(
    path: PathLike,
    requests: Sequence[_Request],
    profile: Profile | PathLike | None,
    systems: str | Sequence[str] | None,
    trust_names: bool,
    exact: bool,
) -> Enrolment:
    wanted = load_profile(profile, systems)
    with Gallery(path, profile=wanted) as gallery:
        if (profile and wanted.name != gallery.profile_name) or (
            systems and list(wanted.chosen) != gallery.systems
        ):
            raise InputError(
                f"{path}: was made with the profile {gallery.profile_name} and the systems "
                f"{','.join(gallery.systems)}. Leave out the choice, or start another gallery."
            )
        own = make_basis(load_profile(gallery.profile), None, exact=exact).base
        hashes = map_parallel(_hash, requests, progress="files")
        outcomes = [_held(gallery, *each) for each in zip(requests, hashes, strict=True)]
        rows = [row for row, outcome in enumerate(outcomes) if outcome is None]
        results = examine_each(own.active, [requests[row].source for row in rows], exact=exact)
        waiting, since = [], time.monotonic()
        for row, result in zip(rows, results, strict=True):
            waiting.append((row, result))
            # Other processes get their turn between these short transactions.
            if row == rows[-1] or time.monotonic() - since > _COMMIT_EVERY_S:
                with gallery.transaction(write=True):
                    for at, found in waiting:
                        outcomes[at] = _add(gallery, own, requests[at], found, trust_names)
                waiting, since = [], time.monotonic()
        return Enrolment(str(path), own.name, len(gallery), [*filter(None, outcomes)])


def _hash(request: _Request) -> str:
    """Empty for an array, and for a file whose error `examine` will tell."""
    audio = request.source.audio
    try:
        request.source.spans()
        return "" if isinstance(audio, np.ndarray) else sha256(Path(audio))
    except InputError:
        return ""


def _held(gallery: Gallery, request: _Request, digest: str) -> Outcome | None:
    if not digest or (holder := gallery.holder(request.source, digest)) is None:
        return None
    if name_key(holder) == name_key(request.name):
        return Outcome(request.source.name, holder, "already")
    return _refused(request, f"{request.source.name}: is enrolled as {holder!r}. Check the name.")


def _add(
    gallery: Gallery,
    profile: Profile,
    request: _Request,
    found: Exhibit | InputError,
    trust_names: bool,
) -> Outcome:
    if isinstance(found, InputError):
        return Outcome(request.source.name, request.name, "refused", found)
    if outcome := _held(gallery, request, found.recording.sha256):
        return outcome
    earlier = gallery.exhibits(request.name)
    if reason := refusal(found.findings) or _misfit(profile, request, found, earlier, trust_names):
        return _refused(request, reason)
    model = profile.guide.enrol([each.voice.sample for each in (*earlier, found)])
    gallery.add_recording(request.name, found, model["vector"])
    return Outcome(request.source.name, request.name, "enrolled")


def _misfit(
    profile: Profile, request: _Request, new: Exhibit, earlier: list[Exhibit], trust_names: bool
) -> str | None:
    if len(earlier) >= MAX_RECORDINGS_OF_A_VOICE:
        return (
            f"{request.source.name}: {request.name!r} has {len(earlier)} recordings, the limit. "
            "More add nothing."
        )
    if not earlier:
        return None
    basis = ProfileBasis(profile.using([profile.guide.name]))
    weighed = weigh(basis, [new], [earlier], np.zeros((1, 2), int), enrolled=True)
    if repeated := refusal(f for f in weighed.findings[0] if f.code == "same_audio"):
        return repeated
    if trust_names or weighed.unbounded[0] > _OTHER_VOICE_LOG10_LR:
        return None
    return (
        f"{request.source.name}: sounds like another speaker than the earlier recordings of "
        f"{request.name!r}. Check the name; if it is right, enrol with --trust-names."
    )


def _refused(request: _Request, reason: str) -> Outcome:
    return Outcome(request.source.name, request.name, "refused", UnsuitableError(reason))
