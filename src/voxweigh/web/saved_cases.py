"""A case of the workbench in a folder of its own. docs/reference/formats.md describes it."""

import json
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from voxweigh.errors import InputError
from voxweigh.storage import atomic_write, check_new_folder, open_input, sha256
from voxweigh.text_files import read_text
from voxweigh.web.jobs import Job, Jobs
from voxweigh.web.request_schemas import Words
from voxweigh.web.workspace import Workspace

FORMAT, VERSION = "voxweigh workbench case", 1
INDEX, RECORDINGS, RESULTS, SHOWN = "workbench.json", "recordings", "results", ".shown.json"

_MOST_BYTES = 200_000_000


class File(BaseModel):
    """On a page it has an upload's `id` or an `error`; in the folder, a `path` and a hash."""

    name: str
    id: str | None = None
    error: str | None = None
    path: str | None = None
    sha256: str | None = None


class Part(BaseModel):
    """What is chosen on one channel of one track."""

    times: str = ""
    speakers: int | None = None
    one_voice: bool = False
    text: str = ""
    labels: File | None = None
    tier: str = ""
    label: str = ""
    phones: File | None = None
    phone_tier: str = ""


class Recording(BaseModel):
    """`parts` are keyed by track and channel, as in ``1/2``."""

    audio: File
    track: int | None = None
    channel: int | None = None
    rate: int | None = None
    encoding: str = ""
    parts: dict[str, Part] = {}
    overrule: list[str] = []
    pool: str = ""


class Speaker(BaseModel):
    """`alternative_to` is another speaker's place in the list, from 0."""

    name: str
    alternative_to: int | None = Field(None, ge=0)
    recordings: list[Recording]


class Method(BaseModel):
    basis: Literal["built_in", "cohort", "population"] = "built_in"
    cohort: str = ""
    population: str = ""
    filters: str = ""
    description: str = ""
    as_recorded: bool = False
    profile: Literal["", "neural", "classic", "file"] = ""
    profile_file: str = ""
    systems: list[str] = []
    screen: str = ""


class Case(BaseModel):
    questioned: list[Recording]
    speakers: list[Speaker]
    method: Method
    words: Words

    def files(self) -> Iterator[File]:
        known = (recording for speaker in self.speakers for recording in speaker.recordings)
        for recording in (*self.questioned, *known):
            yield recording.audio
            for part in recording.parts.values():
                yield from filter(None, (part.labels, part.phones))


class SavedResult(BaseModel):
    """`outdated` says that the case was changed after this result."""

    folder: str
    outdated: bool


class _Index(BaseModel):
    saved: str
    case: Case
    result: SavedResult | None


class _Shown(BaseModel):
    """What a page shows of a result. `uploads` has the hash of each recording that it names."""

    blocks: list[dict[str, Any]]
    alerts: list[dict[str, Any]]
    files: dict[str, str]
    uploads: dict[str, str]


def save_case_folder(
    folder: Path,
    case: Case,
    workspace: Workspace,
    *,
    replacing: str | None,
    result: Job | None,
    outdated: bool,
) -> str:
    """Save a case with copies of its files, and return the time of saving.

    No recording or result that is in the folder already is changed or removed.

    Args:
        replacing: The time at which this page last saved or opened the folder. Without it the
            folder must be new, so that one case never replaces another, or a later state of itself.
        result: The job whose report the page shows.
    """
    if (folder / INDEX).exists():
        if _read_index(folder).saved != replacing:
            raise InputError(
                f"{folder}: holds a case that was saved from elsewhere. Use “Save as…”."
            )
    elif replacing is None:
        check_new_folder(folder)
    try:
        folder.mkdir(0o700, exist_ok=True)
        for file in case.files():
            if file.id:
                _keep_file(file, workspace.upload(file.id), folder)
        kept = None
        if result:
            kept = SavedResult(folder=_keep_result(result, folder), outdated=outdated)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror or error}).") from error
    index = _Index(saved=datetime.now(UTC).isoformat(), case=case, result=kept)
    record = {"format": FORMAT, "version": VERSION} | index.model_dump()
    _write_json(folder / INDEX, record)
    return index.saved


def open_case_folder(folder: Path, workspace: Workspace, jobs: Jobs) -> dict[str, Any]:
    """Return a saved case, with its files as new uploads and its result as a finished job.

    A file that is gone or changed gets an `error`, so that the rest of the case still opens.
    """
    index = _read_index(folder)
    uploads: dict[str | None, str | None] = {}
    for file in index.case.files():
        file.id = None
        if file.path:
            _restore_file(file, folder, workspace)
            uploads[file.sha256] = file.id
    opened = {"saved": index.saved, "case": index.case.model_dump(), "result": None}
    if not index.result:
        return opened
    try:
        job = _restore_result(_inside(folder, index.result.folder), uploads, workspace, jobs)
    except InputError as error:
        return opened | {"problem": f"The saved result cannot be shown. {error}"}
    return opened | {"result": {"id": job.state["id"], "outdated": index.result.outdated}}


def _keep_file(file: File, upload: Path, folder: Path) -> None:
    file.id, file.sha256 = None, sha256(upload)
    file.path = f"{RECORDINGS}/{file.sha256[:12]}/{upload.name}"
    target = folder / file.path
    if not (target.is_file() and sha256(target) == file.sha256):
        _copy(upload, target)


def _restore_file(file: File, folder: Path, workspace: Workspace) -> None:
    try:
        copy = workspace.copy_in(_inside(folder, file.path or ""))
    except InputError as error:
        file.error = str(error)
        return
    if sha256(copy) == file.sha256:
        file.id = copy.parent.name
    else:
        workspace.remove(copy.parent.name)
        file.error = f"{file.path}: has changed since it was saved. Add the original again."


def _keep_result(job: Job, folder: Path) -> str:
    """Copy a job's report, case file and recordings, which together can be handed over."""
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}-{job.folder.name[:4]}"
    name = job.state.setdefault("saved_as", stamp)
    target = folder / RESULTS / name
    if not target.exists():
        hashes = {path: sha256(job.folder / path) for path in job.state["uploads"]}
        shown = _Shown.model_validate(job.state | {"uploads": hashes})
        target.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=target.parent) as partial:
            copy = shutil.copytree(job.folder, Path(partial, name))
            _write_json(copy / SHOWN, shown.model_dump())
            copy.rename(target)
    return f"{RESULTS}/{name}"


def _restore_result(
    saved: Path, uploads: dict[str | None, str | None], workspace: Workspace, jobs: Jobs
) -> Job:
    try:
        text = read_text(saved / SHOWN, most_bytes=_MOST_BYTES)
        shown = _Shown.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"{saved}: is damaged.") from error
    folder = workspace.new_folder()
    for name in (*shown.files.values(), *shown.uploads):
        _copy(_inside(saved, name), _inside(folder, name))
    named = {path: uploads.get(digest) for path, digest in shown.uploads.items()}
    return jobs.adopt(folder, shown.model_dump() | {"uploads": named, "saved_as": saved.name})


def _read_index(folder: Path) -> _Index:
    if not (folder / INDEX).is_file():
        raise InputError(f"{folder}: holds no saved case. Choose a folder that “Save as…” made.")
    text = read_text(folder / INDEX, most_bytes=_MOST_BYTES)
    try:
        record = json.loads(text)
        if record["format"] != FORMAT:
            raise KeyError("format")
        if record["version"] != VERSION:
            stated = repr(record["version"])[:20]
            raise InputError(f"{folder}: is a saved case of version {stated}. Upgrade voxweigh.")
        return _Index.model_validate(record)
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{folder / INDEX}: is damaged. Restore it from a copy.") from error


def _inside(folder: Path, relative: str) -> Path:
    """A case may come from someone else, and must not reach beyond its own folder."""
    if "\0" in relative or not (folder / relative).resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{relative[:80]!r}: lies outside the case's folder.")
    return folder / relative


def _copy(original: Path, target: Path) -> None:
    with open_input(original) as source, atomic_write(target, private=True) as file:
        shutil.copyfileobj(source, file)


def _write_json(path: Path, record: dict[str, Any]) -> None:
    with atomic_write(path, private=True) as file:
        file.write(json.dumps(record, indent=1).encode())
