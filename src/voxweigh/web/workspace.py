"""The private folder of uploads and results, which lasts only as long as the server."""

import os
import re
import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from pathlib import Path

from anyio import open_file

from voxweigh.errors import InputError

_PREFIX, _LOCK = "voxweigh-uploads-", "lock"
_SPARE_BYTES = 200_000_000
_LONGEST_NAME_BYTES = 180


class Desk:
    def __init__(self, max_upload_mb: int) -> None:
        _remove_abandoned()
        self.max_upload_mb = max_upload_mb
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = _locked(self.folder)
        self._uploads: dict[str, Path] = {}

    def close(self) -> None:
        self._lock.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def new_folder(self) -> Path:
        folder = self.folder / secrets.token_hex(8)
        folder.mkdir()
        return folder

    async def receive(self, name: str, size: int, chunks: AsyncIterator[bytes]) -> Path:
        """Store an upload of a stated size. The name of its folder is its identifier."""
        if size > self.max_upload_mb * 10**6:
            raise InputError(
                f"{name}: is over the limit of {self.max_upload_mb:,} MB. Cut it, or start the "
                "server with a higher --max-upload-mb."
            )
        if size + _SPARE_BYTES > shutil.disk_usage(self.folder).free:
            raise InputError(f"{name}: does not fit in {self.folder.parent}. Free some space.")
        path = self.new_folder() / safe_name(name)
        try:
            async with await open_file(path, "wb") as file:
                async for chunk in chunks:
                    await file.write(chunk)
            self._uploads[path.parent.name] = path
        except OSError as error:
            raise InputError(f"{name}: cannot be stored ({error.strerror}).") from error
        finally:
            if path.parent.name not in self._uploads:
                shutil.rmtree(path.parent, ignore_errors=True)
        return path

    def remove(self, upload: str) -> None:
        if path := self._uploads.pop(upload, None):
            shutil.rmtree(path.parent, ignore_errors=True)

    def place(self, upload: str, folder: Path) -> str:
        """Link an upload into a job's folder, and give its path from there.

        It keeps its own name where that is free, so that a case file works beside the originals.
        """
        if not (path := self._uploads.get(upload)):
            raise InputError("A recording is no longer on the server. Add it again.")
        target, number = folder / path.name, 1
        while target.exists() and not target.samefile(path):
            number += 1
            target = folder / f"{number}.more" / path.name
        if not target.exists():
            target.parent.mkdir(exist_ok=True)
            os.link(path, target)
        return target.relative_to(folder).as_posix()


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
