"""The private folder of uploads and results, which lasts only as long as the server."""

import os
import re
import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from anyio import open_file

from voxweigh.errors import InputError
from voxweigh.storage import open_input

_PREFIX, _LOCK = "voxweigh-uploads-", "lock"
_SPARE_BYTES = 200_000_000
_LONGEST_NAME_BYTES = 180


class Workspace:
    def __init__(self, max_upload_mb: int) -> None:
        _remove_abandoned()
        self.max_upload_mb = max_upload_mb
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = _locked(self.folder)
        self._uploads: dict[str, Path] = {}

    def close(self) -> None:
        self._lock.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def upload(self, identifier: str) -> Path:
        if identifier not in self._uploads:
            raise InputError("A file is no longer on the server. Add it again.")
        return self._uploads[identifier]

    def new_folder(self) -> Path:
        folder = self.folder / secrets.token_hex(8)
        folder.mkdir()
        return folder

    async def receive(self, name: str, size: int, chunks: AsyncIterator[bytes]) -> Path:
        """Store an upload of a stated size. The name of its folder is its identifier."""
        if size > self.max_upload_mb * 10**6:
            raise InputError(
                f"{name}: is over the limit of {self.max_upload_mb:,} MB. Cut it, or have the "
                "server started with a higher upload limit."
            )
        with self._new_upload(name, size) as path:
            async with await open_file(path, "wb") as file:
                async for chunk in chunks:
                    await file.write(chunk)
        return path

    def copy_in(self, original: Path) -> Path:
        """Store a copy of a file of this computer, as if it had been uploaded."""
        with open_input(original) as source:
            size = os.fstat(source.fileno()).st_size
            with self._new_upload(original.name, size) as path, path.open("wb") as file:
                shutil.copyfileobj(source, file)
        return path

    def remove(self, upload: str) -> None:
        if path := self._uploads.pop(upload, None):
            shutil.rmtree(path.parent, ignore_errors=True)

    @contextmanager
    def _new_upload(self, name: str, size: int) -> Iterator[Path]:
        if size + _SPARE_BYTES > shutil.disk_usage(self.folder).free:
            raise InputError(f"{name}: does not fit in {self.folder.parent}. Free some space.")
        path = self.new_folder() / safe_name(name)
        try:
            yield path
            self._uploads[path.parent.name] = path
        except OSError as error:
            raise InputError(f"{name}: cannot be stored ({error.strerror}).") from error
        finally:
            if path.parent.name not in self._uploads:
                shutil.rmtree(path.parent, ignore_errors=True)


class JobFolder:
    """The folder that one job runs in. `uploads` tells which upload each path there is."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self.path = workspace, workspace.new_folder()
        self.uploads: dict[str, str] = {}

    def place(self, upload: str, role: str) -> str:
        """Link an upload into the folder, and return its path from there. A path stays as it is.

        An upload keeps its own name, which label files and case files rely on. Where another has
        that name, it goes into a folder named after its `role`, as in ``known/audio.wav``.
        """
        if Path(upload).is_absolute():
            return upload
        original = self._workspace.upload(upload)
        folders = chain(["", role], (f"{role}-{number}" for number in count(2)))
        targets = (self.path / folder / original.name for folder in folders)
        target = next(each for each in targets if _is_free_for(original, each))
        if not target.exists():
            target.parent.mkdir(exist_ok=True)
            os.link(original, target)
        name = target.relative_to(self.path).as_posix()
        self.uploads[name] = upload
        return name


def _is_free_for(original: Path, target: Path) -> bool:
    return target.samefile(original) if target.exists() else not target.parent.is_file()


def safe_name(name: str) -> str:
    """One plain file name, as near as can be to what the user's own file is called."""
    last = re.sub(r"[\x00-\x1f]", "_", re.split(r"[/\\]", name)[-1])
    short = last.encode(errors="replace")[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
    return short.strip(". ") or "recording"


def _locked(folder: Path) -> sqlite3.Connection:
    """SQLite's lock works on every system, and dies with its process."""
    lock = sqlite3.connect(folder / _LOCK, timeout=0, check_same_thread=False)
    lock.execute("BEGIN EXCLUSIVE")
    return lock


def _remove_abandoned() -> None:
    """A server that was killed outright leaves its uploads to the next one."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(sqlite3.Error), closing(_locked(lock.parent)):
            shutil.rmtree(lock.parent, ignore_errors=True)
