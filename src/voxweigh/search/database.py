"""A gallery's SQLite file: its schema and transactions. docs/reference/formats.md describes it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from voxweigh.errors import InputError
from voxweigh.storage import PathLike, create_private, open_input

APPLICATION_ID = 0x56585747  # "VXWG"

_VERSION_1 = (
    "CREATE TABLE profile (name TEXT, systems TEXT, archive BLOB)",
    """CREATE TABLE voices (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE, vector BLOB NOT NULL
    )""",
    """CREATE TABLE recordings (
        id INTEGER PRIMARY KEY,
        voice INTEGER NOT NULL REFERENCES voices ON DELETE CASCADE,
        identity TEXT NOT NULL UNIQUE,
        path TEXT NOT NULL,
        settings TEXT NOT NULL,
        sha256 TEXT NOT NULL,
        speech_s REAL NOT NULL,
        added TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
        exhibit BLOB NOT NULL
    )""",
    "CREATE INDEX recordings_by_voice ON recordings (voice)",
    "CREATE TABLE blocks (number INTEGER PRIMARY KEY, scales BLOB NOT NULL, codes BLOB NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
)
_VERSION_2 = (
    """CREATE TABLE fingerprints (
        recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
        selection TEXT NOT NULL,
        arrays BLOB NOT NULL
    )""",
    "CREATE INDEX fingerprints_by_selection ON fingerprints (selection)",
)
_MIGRATIONS = (_VERSION_1, _VERSION_2)
VERSION = len(_MIGRATIONS)

_SETTINGS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = EXTRA",
    "temp_store = MEMORY",
    "trusted_schema = OFF",
)
_LOCK_WAIT_S = 600
_REMEDIES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and start again",
    sqlite3.SQLITE_IOERR: "the disk failed or is full. Check it and start again",
    sqlite3.SQLITE_BUSY: "another process keeps it locked. Start again when that has finished",
    sqlite3.SQLITE_READONLY: "it is read-only. Check the permissions of the file and its folder",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check the permissions of it and its folder",
}


class Database:
    """With `create`, a missing file is made, empty, and readable by its owner alone."""

    def __init__(self, path: PathLike, *, create: bool) -> None:
        self.path = Path(path)
        if create and not self.path.exists():
            create_private(path)
        # Closing any handle on the file would drop the locks that other threads hold on it.
        if not self.path.is_file():
            with open_input(path):
                pass
        with self.explained():
            # Not as a URI: SQLite refuses one that names a server, as a Windows share's does.
            self.connection = sqlite3.connect(
                self.path.absolute(), timeout=_LOCK_WAIT_S, isolation_level=None
            )
            for setting in _SETTINGS:
                self.connection.execute(f"PRAGMA {setting}")

    def version(self) -> int:
        """Return the file's version, or 0 if it is blank. Raises InputError if it is no gallery."""
        kind, version, tables = self.connection.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not tables:
            return 0
        if kind != APPLICATION_ID or version < 1:
            raise self.damaged()
        if version > VERSION:
            raise InputError(
                f"{self.path}: is a gallery of version {version}, and this release reads version "
                f"{VERSION}. Upgrade voxweigh."
            )
        return int(version)

    def migrate(self) -> None:
        """Bring a blank or older file to this version, within the caller's transaction."""
        for version in range(self.version(), VERSION):
            for statement in _MIGRATIONS[version]:
                self.connection.execute(statement)
            self.connection.execute(f"PRAGMA user_version = {version + 1}")

    def damaged(self) -> InputError:
        return InputError(
            f"{self.path}: is damaged, or is not a voxweigh gallery. Name a gallery or a new file."
        )

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on the disk when it ends. One inside another joins that."""
        if self.connection.in_transaction:
            yield self.connection
            return
        with self.explained(), self.connection:
            self.connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield self.connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if not remedy:
                raise self.damaged() from error
            raise InputError(f"{self.path}: {remedy}. What it held before is safe.") from error
