"""A Gallery: enrolled voices, with the profile that made them, in one file."""

import io
import json
import sqlite3
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from voxweigh import tables
from voxweigh.arrays import Floats, Seconds
from voxweigh.audio.source import SETTINGS, Source, format_times
from voxweigh.errors import InputError
from voxweigh.profiles.files import read_profile, save_profile
from voxweigh.profiles.profile import Profile
from voxweigh.search.database import SCHEMA, Database
from voxweigh.search.voice_index import VoiceIndex
from voxweigh.storage import PathLike, atomic_write, claim_output
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.exhibit_files import exhibit_entry, exhibit_from

MAX_NAME_LENGTH = 200

# A label file may change or go, so the times that it gave are kept in its place.
_KEPT_SETTINGS = [name for name in SETTINGS if name not in ("labels", "tier", "label")]


@dataclass(frozen=True)
class EnrolledVoice:
    name: str
    recordings: int
    speech_s: Seconds


class Gallery:
    """An open gallery file, to be used in a ``with`` block and from one thread.

    With a `profile`, a gallery that does not exist yet is made. Letter case and spacing do
    not tell names apart.
    """

    def __init__(self, path: PathLike, *, profile: Profile | None = None) -> None:
        self.path = Path(path)
        self._database = Database(path, create=profile is not None)
        self._voice_index: VoiceIndex | None = None
        try:
            with self.transaction(write=profile is not None) as connection:
                if self._database.is_blank():
                    if profile is None:
                        raise InputError(f"{path}: is empty. Enrol a voice in it first.")
                    _initialise(connection, profile)
                about = connection.execute("SELECT name, systems FROM profile").fetchone()
        except BaseException:
            self.close()
            raise
        self.profile_name: str = about[0]
        self.systems: list[str] = about[1].split(",")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return int(self._rows("SELECT count(*) FROM voices")[0][0])

    def close(self) -> None:
        self._database.connection.close()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Makes several calls one step, which other processes see whole or not at all."""
        try:
            with self._database.transaction(write=write) as connection:
                yield connection
        except BaseException:
            self._voice_index = None  # it may hold changes that were rolled back
            raise

    @cached_property
    def profile(self) -> Profile:
        with TemporaryDirectory() as folder:
            copy = Path(folder, "profile")
            with atomic_write(copy) as file:
                file.write(self._rows("SELECT archive FROM profile")[0][0])
            try:
                return read_profile(copy)
            except InputError as error:
                raise InputError(str(error).replace(str(copy), f"{self.path}'s profile")) from error

    def voices(self) -> list[EnrolledVoice]:
        rows = self._rows(
            "SELECT name, count(recordings.id), round(total(speech_s), 2) FROM voices "
            "LEFT JOIN recordings ON voice = voices.id GROUP BY key ORDER BY key"
        )
        return [EnrolledVoice(*row) for row in rows]

    def exhibits(self, name: str) -> list[Exhibit]:
        """A voice's recordings, oldest first; none where the name is not enrolled."""
        return [each for _, each in self._named_exhibits("key = ?", name_key(name))]

    def parts_of(self, sha256: str) -> list[tuple[str, Exhibit]]:
        """The names and recordings that are enrolled from one file."""
        # An identity starts with the hash, and has an index.
        start = json.dumps([sha256])[:-1]
        return self._named_exhibits("identity BETWEEN ? AND ?", start, f"{start}~")

    def holder(self, source: Source, sha256: str) -> str | None:
        """The name under which this part of this audio is enrolled."""
        rows = self._rows(
            "SELECT name FROM recordings JOIN voices ON voice = voices.id WHERE identity = ?",
            _identity(source, sha256),
        )
        return rows[0][0] if rows else None

    def nearest(self, vectors: Floats, count: int) -> list[list[tuple[str, float]]]:
        """For each row, the names and cosines of the nearest voices, best first."""
        with self.transaction():
            index = self._index()
            return index.nearest(vectors, count) if index else [[] for _ in vectors]

    def put_voices(self, names: Sequence[str], vectors: Floats) -> list[int]:
        """Add voices, or replace the vectors by which they are found. Gives their ids."""
        with self.transaction(write=True) as connection:
            index = self._index(vectors.shape[1])
            assert index
            ids = [
                connection.execute(
                    "INSERT INTO voices (name, key, vector) VALUES (?, ?, ?) "
                    "ON CONFLICT (key) DO UPDATE SET vector = excluded.vector RETURNING id",
                    (checked_name(name), name_key(name), vector.tobytes()),
                ).fetchall()[0][0]
                for name, vector in zip(names, vectors.astype("<f4"), strict=True)
            ]
            if max(ids) > index.capacity:
                raise InputError(
                    f"{self.path}: is full, with {index.capacity:,} voices. Start another gallery."
                )
            index.put(ids, vectors)
            return ids

    def add_recording(self, name: str, exhibit: Exhibit, vector: Floats) -> None:
        """`vector` is the voice's, from all its recordings and this one."""
        source, digest = exhibit.recording.source, exhibit.recording.sha256
        # A picked voice is kept by its times, since another release may number it otherwise.
        part = (
            replace(source, times=exhibit.recording.spans, voice=None) if source.voice else source
        )
        # A fingerprint follows the audio moment by moment, and a gallery should not.
        header, arrays = exhibit_entry(exhibit, fingerprint=False)
        kept: dict[str, Any] = dict(arrays)
        np.savez(stored := io.BytesIO(), header=np.bytes_(json.dumps(header)), **kept)
        path = "" if isinstance(source.audio, np.ndarray) else str(Path(source.name).absolute())
        with self.transaction(write=True):
            self._rows(
                "INSERT INTO recordings (voice, identity, path, settings, sha256, speech_s, "
                "exhibit) VALUES (?, ?, ?, ?, ?, ?, ?)",
                self.put_voices([name], vector[None])[0],
                _identity(source, digest),
                json.dumps(path),  # a file's name need not be valid Unicode
                json.dumps(_settings(part)),
                digest,
                exhibit.speech_s,
                stored.getvalue(),
            )

    def rename(self, name: str, new_name: str) -> None:
        with self.transaction(write=True):
            voice, new = self._id(name), (checked_name(new_name), name_key(new_name))
            if self._rows("SELECT 1 FROM voices WHERE key = ? AND id != ?", new[1], voice):
                raise InputError(f"{self.path}: already holds {new_name!r}. Choose another name.")
            self._rows("UPDATE voices SET name = ?, key = ? WHERE id = ?", *new, voice)

    def remove(self, *names: str) -> None:
        """Delete voices, and rebuild the file so that no byte of them is left in it."""
        with self.transaction(write=True):
            for voice in [self._id(name) for name in names]:
                if index := self._index():
                    index.wipe(voice)
                self._rows("DELETE FROM voices WHERE id = ?", voice)
        # Rows that SQLite once moved between pages can leave copies that no deletion wipes.
        try:
            with self._database.explained():
                self._database.connection.execute("PRAGMA temp_store = FILE")
                self._database.connection.execute("VACUUM")
        except InputError as error:
            raise InputError(
                f"{error} The voices were removed, but traces may stay until the next removal."
            ) from error

    def export(self, output: PathLike, *, overwrite: bool = False) -> None:
        """Write a manifest that `enroll` reads or, for a name in ``.npz``, names and vectors."""
        # By its place: closing any handle on the file would drop this process's locks on it.
        about = [str(self.path.resolve())]
        output = claim_output(output, (), protected=[self.path], about=about, overwrite=overwrite)
        suffix = Path(output).suffix.lower()
        if suffix not in (".csv", ".npz"):
            raise InputError(f"{output}: an export's name must end in .csv or .npz.")
        with self.transaction() as connection:
            if suffix == ".csv":
                header = ["path", "speaker", "sha256", "speech_s", "added", *_KEPT_SETTINGS]
                return tables.write_table(output, header, _manifest_rows(connection))
            rows = self._rows("SELECT name, vector FROM voices ORDER BY key")
        vectors = np.array([np.frombuffer(vector, "<f4") for _, vector in rows])
        with atomic_write(output) as file:
            np.savez(file, names=np.array([name for name, _ in rows], str), vectors=vectors)
        return None

    def _named_exhibits(self, condition: str, *values: str) -> list[tuple[str, Exhibit]]:
        rows = self._rows(
            "SELECT name, path, settings, exhibit FROM recordings JOIN voices ON voice = voices.id "
            f"WHERE {condition} ORDER BY recordings.id",
            *values,
        )
        try:
            return [(name, _exhibit(*stored)) for name, *stored in rows]
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise self._database.damaged() from error

    def _id(self, name: str) -> int:
        rows = self._rows("SELECT id FROM voices WHERE key = ?", name_key(name))
        if not rows:
            raise InputError(f"{self.path}: holds no voice named {name!r}. List its voices.")
        return int(rows[0][0])

    def _index(self, width: int | None = None) -> VoiceIndex | None:
        """None while there is no voice to tell the vectors' width."""
        if not self._voice_index:
            stored = self._rows("SELECT length(vector) / 4 FROM voices LIMIT 1")
            width = stored[0][0] if stored else width
            self._voice_index = VoiceIndex(self._database.connection, width) if width else None
        return self._voice_index

    def _rows(self, statement: str, *values: object) -> list[Any]:
        with self.transaction() as connection:
            return connection.execute(statement, values).fetchall()


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    unprintable = any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in name)
    if unprintable or not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(
            f"Cannot use the name {name[:40]!r}. Write one line of up to {MAX_NAME_LENGTH} "
            "characters."
        )
    return name


def name_key(name: str) -> str:
    return tables.name_key(checked_name(name))


def _initialise(connection: sqlite3.Connection, profile: Profile) -> None:
    for statement in SCHEMA:
        connection.execute(statement)
    profile.calibrate_ahead()
    with TemporaryDirectory() as folder:
        save_profile(profile, copy := Path(folder, "profile"))
        about = profile.name, ",".join(profile.chosen), copy.read_bytes()
    connection.execute("INSERT INTO profile VALUES (?, ?, ?)", about)


def _settings(source: Source) -> dict[str, Any]:
    settings = {name: getattr(source, name) for name in _KEPT_SETTINGS}
    settings["times"] = format_times(source.spans() or (), 4)
    settings["phones"] = source.phones and str(Path(source.phones).absolute())
    return {name: value for name, value in settings.items() if value not in (None, "")}


def _identity(source: Source, sha256: str) -> str:
    part = _settings(source)
    return json.dumps([sha256, *map(part.get, ("track", "channel", "times", "voice"))])


def _exhibit(path: str, settings: str, stored: bytes) -> Exhibit:
    with np.load(io.BytesIO(stored), allow_pickle=False) as archive:
        arrays = dict(archive)
    source = Source(json.loads(path) or "array", **json.loads(settings))
    return exhibit_from(json.loads(arrays.pop("header").item()), arrays, source)


def _manifest_rows(connection: sqlite3.Connection) -> Iterator[Sequence[object]]:
    for path, settings, *facts in connection.execute(
        "SELECT path, settings, name, sha256, speech_s, added FROM recordings "
        "JOIN voices ON voice = voices.id ORDER BY key, recordings.id"
    ):
        given = json.loads(settings)
        yield [json.loads(path), *facts, *(given.get(name, "") for name in _KEPT_SETTINGS)]
