"""A Gallery: enrolled voices, with the profile that made them, in one file."""

import json
import sqlite3
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from voxweigh import tables
from voxweigh.arrays import Floats, Seconds
from voxweigh.audio.recording import Recording
from voxweigh.audio.source import Source
from voxweigh.errors import InputError
from voxweigh.features.fingerprint import Fingerprint
from voxweigh.profiles.files import profile_bytes, read_profile
from voxweigh.profiles.profile import Profile
from voxweigh.search import stored_recordings as stored
from voxweigh.search.database import Database
from voxweigh.search.voice_index import VoiceIndex
from voxweigh.storage import PathLike, atomic_write, claim_output
from voxweigh.trials.exhibit import Exhibit

MAX_NAME_LENGTH = 200

_FINGERPRINTS_SINCE_VERSION = 2


@dataclass(frozen=True)
class EnrolledVoice:
    name: str
    recordings: int
    speech_s: Seconds


@dataclass(frozen=True)
class EnrolledRecording:
    """`number` names it within its gallery. `settings` are those of its `Source`."""

    number: int
    speaker: str
    path: str
    settings: dict[str, Any]
    sha256: str
    speech_s: Seconds
    added: str
    has_fingerprint: bool


class Gallery:
    """An open gallery file, to be used in a ``with`` block and from one thread.

    With a `profile`, a gallery that does not exist yet is made. Letter case and spacing do
    not tell names apart. A gallery of an earlier version is read as it is, and is migrated when
    a recording or a fingerprint is added to it.
    """

    def __init__(self, path: PathLike, *, profile: Profile | None = None) -> None:
        self.path = Path(path)
        self._database = Database(path, create=profile is not None)
        self._voice_index: VoiceIndex | None = None
        try:
            with self.transaction(write=profile is not None) as connection:
                if not self._database.version():
                    if profile is None:
                        raise InputError(f"{path}: is empty. Enrol a voice in it first.")
                    self._database.migrate()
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

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        return self.voices()._repr_html_()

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
        ((content,),) = self._rows("SELECT archive FROM profile")
        return read_profile(f"{self.path}'s profile", content)

    def voices(
        self, *, containing: str = "", skip: int = 0, most: int | None = None
    ) -> tables.Records[EnrolledVoice]:
        """Return the voices in alphabetical order: all, or a page of those with some text."""
        rows = self._rows(
            "SELECT name, count(recordings.id), round(total(speech_s), 2) FROM voices "
            "LEFT JOIN recordings ON voice = voices.id WHERE instr(key, ?) "
            "GROUP BY key ORDER BY key LIMIT ? OFFSET ?",
            tables.name_key(containing),
            -1 if most is None else most,
            skip,
        )
        return tables.Records(EnrolledVoice(*row) for row in rows)

    def recordings(self, name: str | None = None) -> tables.Records[EnrolledRecording]:
        """Return the recordings of one voice, or of all, by name and then oldest first."""
        with self.transaction():
            fingerprinted = "0"
            if self._database.version() >= _FINGERPRINTS_SINCE_VERSION:
                fingerprinted = "recordings.id IN (SELECT recording FROM fingerprints)"
            condition, values = ("1", []) if name is None else ("voice = ?", [self._id(name)])
            rows = self._rows(
                "SELECT recordings.id, name, path, settings, sha256, speech_s, added, "
                f"{fingerprinted} FROM recordings JOIN voices ON voice = voices.id "
                f"WHERE {condition} ORDER BY key, recordings.id",
                *values,
            )
        return tables.Records(
            EnrolledRecording(
                number=number,
                speaker=speaker,
                path=json.loads(path),
                settings=json.loads(settings),
                sha256=sha256,
                speech_s=speech_s,
                added=added,
                has_fingerprint=bool(kept),
            )
            for number, speaker, path, settings, sha256, speech_s, added, kept in rows
        )

    def exhibit(self, number: int) -> Exhibit:
        """Return what is kept of the recording with this number."""
        found = self._named_exhibits("recordings.id = ?", number)
        if not found:
            raise InputError(f"{self.path}: holds no recording {number}. List its recordings.")
        return found[0][1]

    def fingerprint(self, recording: Recording) -> Fingerprint | None:
        """Return the fingerprint of an enrolled recording. Release 0.1.0 stored none."""
        with self.transaction():
            if self._database.version() < _FINGERPRINTS_SINCE_VERSION:
                return None
            rows = self._rows(
                "SELECT arrays FROM fingerprints WHERE selection = ?", stored.selection(recording)
            )
        with self._unpacking():
            return stored.unpack_fingerprint(rows[0][0]) if rows else None

    def keep_fingerprint(self, number: int, recording: Recording, found: Fingerprint) -> None:
        """Store the fingerprint of the enrolled recording with this number."""
        with self.transaction(write=True):
            self._database.migrate()
            self._rows(
                "INSERT OR REPLACE INTO fingerprints VALUES (?, ?, ?)",
                number,
                stored.selection(recording),
                stored.pack_fingerprint(found),
            )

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
            stored.identity(source, sha256),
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

    def add_recording(
        self, name: str, exhibit: Exhibit, vector: Floats, *, keep_path: bool = True
    ) -> None:
        """Add a recording. `vector` is the voice's, from all its recordings and this one."""
        source, digest = exhibit.recording.source, exhibit.recording.sha256
        part = source
        if source.voice:  # kept by its times, since another release may number it otherwise
            part = replace(source, times=exhibit.recording.spans, voice=None)
        if isinstance(source.audio, np.ndarray):
            path = ""
        elif keep_path:
            path = str(Path(source.name).absolute())
        else:
            path = Path(source.name).name
        with self.transaction(write=True):
            ((number,),) = self._rows(
                "INSERT INTO recordings (voice, identity, path, settings, sha256, speech_s, "
                "exhibit) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
                self.put_voices([name], vector[None])[0],
                stored.identity(source, digest),
                json.dumps(path),  # a file's name need not be valid Unicode
                json.dumps(stored.kept_settings(part)),
                digest,
                exhibit.speech_s,
                stored.pack_exhibit(exhibit),
            )
            self.keep_fingerprint(number, exhibit.recording, exhibit.voice.fingerprint)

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
                self._delete_voice(voice)
        self._rebuild()

    def remove_recordings(self, name: str, *numbers: int) -> None:
        """Delete recordings of a voice, as `remove` does. The voice goes with its last one."""
        with self.transaction(write=True):
            own = {each.number for each in self.recordings(name)}
            for number in numbers:
                if number not in own:
                    raise InputError(
                        f"{self.path}: {name!r} has no recording {number}. List its recordings."
                    )
                self._rows("DELETE FROM recordings WHERE id = ?", number)
            if left := self.exhibits(name):
                model = self.profile.primary.enrol([each.voice.sample for each in left])
                self.put_voices([name], model["vector"][None])
            else:
                self._delete_voice(self._id(name))
        self._rebuild()

    def export(self, output: PathLike, *, overwrite: bool = False) -> None:
        """Write a manifest that `enroll` reads or, for a name in ``.npz``, names and vectors."""
        # By its place: closing any handle on the file would drop this process's locks on it.
        about = [str(self.path.resolve())]
        output = claim_output(output, (), protected=[self.path], about=about, overwrite=overwrite)
        suffix = Path(output).suffix.lower()
        if suffix == ".csv":
            header = ["path", "speaker", "sha256", "speech_s", "added", *stored.KEPT_SETTINGS]
            tables.write_table(output, header, map(_manifest_row, self.recordings()))
        elif suffix == ".npz":
            rows = self._rows("SELECT name, vector FROM voices ORDER BY key")
            vectors = np.array([np.frombuffer(vector, "<f4") for _, vector in rows])
            with atomic_write(output) as file:
                np.savez(file, names=np.array([name for name, _ in rows], str), vectors=vectors)
        else:
            raise InputError(f"{output}: an export's name must end in .csv or .npz.")

    def _delete_voice(self, voice: int) -> None:
        if index := self._index():
            index.wipe(voice)
        self._rows("DELETE FROM voices WHERE id = ?", voice)

    def _rebuild(self) -> None:
        """Rows that SQLite once moved between pages can leave copies that no deletion wipes."""
        try:
            with self._database.explained():
                self._database.connection.execute("PRAGMA temp_store = FILE")
                self._database.connection.execute("VACUUM")
        except InputError as error:
            raise InputError(
                f"{error} The removal was made, but traces may stay until the next one."
            ) from error

    def _named_exhibits(self, condition: str, *values: object) -> list[tuple[str, Exhibit]]:
        rows = self._rows(
            "SELECT name, path, settings, exhibit FROM recordings JOIN voices ON voice = voices.id "
            f"WHERE {condition} ORDER BY recordings.id",
            *values,
        )
        with self._unpacking():
            return [(name, stored.unpack_exhibit(*columns)) for name, *columns in rows]

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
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


def open_gallery(
    gallery: Gallery | PathLike, *, profile: Profile | None = None
) -> AbstractContextManager[Gallery]:
    """Open a gallery's file for a ``with`` block. A gallery that is open already stays open."""
    if isinstance(gallery, Gallery):
        return nullcontext(gallery)
    return Gallery(gallery, profile=profile)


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
    profile.calibrate_ahead()
    about = profile.name, ",".join(profile.chosen), profile_bytes(profile)
    connection.execute("INSERT INTO profile VALUES (?, ?, ?)", about)


def _manifest_row(recording: EnrolledRecording) -> list[object]:
    facts = recording.path, recording.speaker, recording.sha256, recording.speech_s, recording.added
    return [*facts, *(recording.settings.get(name, "") for name in stored.KEPT_SETTINGS)]
