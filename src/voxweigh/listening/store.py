"""A study's folder: its design and answers, in SQLite. docs/reference/formats.md describes it."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from voxweigh.errors import InputError
from voxweigh.storage import PathLike

DATABASE, AUDIO, TRIALS = "study.sqlite", "audio", "trials.csv"
APPLICATION_ID, VERSION = 0x76786C74, 2

# Version 2 adds this table. It counts the playings of a step that is not answered yet.
_PLAYS = """
CREATE TABLE IF NOT EXISTS plays (
    listener TEXT NOT NULL, position INTEGER NOT NULL, plays INTEGER NOT NULL,
    PRIMARY KEY (listener, position)
) WITHOUT ROWID"""
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE trials (trial TEXT PRIMARY KEY, facts TEXT NOT NULL);
CREATE TABLE listeners (listener TEXT PRIMARY KEY, token TEXT NOT NULL UNIQUE);
CREATE TABLE steps (
    listener TEXT NOT NULL, position INTEGER NOT NULL, kind TEXT NOT NULL, trial TEXT NOT NULL,
    clips TEXT NOT NULL, swapped INTEGER NOT NULL, PRIMARY KEY (listener, position)
) WITHOUT ROWID;
CREATE TABLE answers (
    listener TEXT NOT NULL, position INTEGER NOT NULL, response TEXT NOT NULL,
    response_ms INTEGER, plays INTEGER NOT NULL, answered_at TEXT NOT NULL,
    PRIMARY KEY (listener, position)
) WITHOUT ROWID;
{_PLAYS};
"""


@dataclass(frozen=True)
class Step:
    """One screen of a listener's session. `clips` are in playing order.

    Attributes:
        kind: consent, questionnaire, instructions, training, practice, start, trial or rest.
        swapped: An XAB trial's option b is played first.
    """

    kind: str
    trial: str = ""
    clips: tuple[str, ...] = ()
    swapped: bool = False


class Answer(NamedTuple):
    """One response to a trial. `swapped` is as in `Step`.

    `training_plays` counts the playings of the training before it, where there is one.
    """

    listener: str
    trial: str
    response: str
    response_ms: int | None
    plays: int
    position: int
    answered_at: str
    swapped: bool
    training_plays: int | None


def write_store(
    folder: Path,
    settings: Mapping[str, Any],
    trials: Mapping[str, Mapping[str, str]],
    sessions: Mapping[str, Sequence[Step]],
) -> None:
    """Write a new study's database, with a secret token for each listener's link."""
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        database.executescript(_SCHEMA)
        for table, rows in (("settings", settings), ("trials", trials)):
            pairs = ((name, json.dumps(value)) for name, value in rows.items())
            database.executemany(f"INSERT INTO {table} VALUES (?, ?)", pairs)
        for listener, steps in sessions.items():
            token = secrets.token_urlsafe(18)  # not from the seed, which would give it away
            database.execute("INSERT INTO listeners VALUES (?, ?)", (listener, token))
            database.executemany(
                "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (listener, position, step.kind, step.trial, " ".join(step.clips), step.swapped)
                    for position, step in enumerate(steps)
                ),
            )
        database.commit()


def is_study(path: PathLike) -> bool:
    """Return whether a path names a study, and not a table."""
    return Path(path).is_dir() or Path(path).suffix == Path(DATABASE).suffix


class Store:
    """An open study. Threads may share it. A change is on the disk when its call returns."""

    def __init__(self, path: PathLike, *, write: bool = False) -> None:
        self.file = Path(path, DATABASE) if Path(path).is_dir() else Path(path)
        self.folder = self.file.parent
        if not self.file.is_file():
            raise InputError(f"{path}: is not a study. Make one with `listen create`.")
        self._lock = threading.RLock()
        with self._guarded():
            self._database = sqlite3.connect(
                self.file, isolation_level=None, check_same_thread=False
            )
        if self._one("PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{self.file}: is not a study. Make one with `listen create`.")
        if (version := self._one("PRAGMA user_version")) not in (1, VERSION):
            raise InputError(f"{self.file}: is a study of version {version}. Upgrade voxweigh.")
        if write:
            self._rows("PRAGMA journal_mode = WAL")
            self._rows("PRAGMA synchronous = FULL")
            if version < VERSION:
                with self.transaction():
                    self._rows(_PLAYS)
                    self._rows(f"PRAGMA user_version = {VERSION}")
        self.settings = self._decoded("SELECT * FROM settings")
        self.tokens: dict[str, str] = dict(self._rows("SELECT * FROM listeners ORDER BY 1"))

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make several changes with one wait for the disk. No other thread sees them before."""
        with self._lock, self._guarded(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def position(self, listener: str) -> int:
        """Return how many steps this listener has finished."""
        return int(
            self._one(
                "SELECT coalesce(max(position) + 1, 0) FROM answers WHERE listener = ?", listener
            )
        )

    def step(self, listener: str, position: int) -> Step | None:
        """Return a listener's step at this position, or None after the last."""
        query = "SELECT kind, trial, clips, swapped FROM steps WHERE listener = ? AND position = ?"
        rows = self._rows(query, listener, position)
        if not rows:
            return None
        kind, trial, clips, swapped = rows[0]
        return Step(kind, trial, tuple(clips.split()), bool(swapped))

    def progress(self, listener: str, position: int) -> tuple[int, int]:
        """Return the number of the listener's trials before `position`, and in all."""
        query = "SELECT total(position < ?), count() FROM steps WHERE listener = ? AND kind = ?"
        ((done, total),) = self._rows(query, position, listener, "trial")
        return int(done), total

    def record(
        self, listener: str, position: int, response: str, response_ms: int | None, plays: int
    ) -> None:
        """Store an answer. The first answer to a step stands, so sending it again does no harm."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        query = "INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?)"
        self._rows(query, listener, position, response, response_ms, plays, now)
        self._rows("DELETE FROM plays WHERE listener = ?", listener)

    def plays(self, listener: str, position: int) -> int:
        """Return how often the step that awaits an answer was played, which is at least once."""
        query = "SELECT coalesce(max(plays), 1) FROM plays WHERE listener = ? AND position = ?"
        return int(self._one(query, listener, position))

    def count_play(self, listener: str, position: int) -> None:
        """Count one more playing of a step, whether or not it has been answered."""
        if position < self.position(listener):
            query = "UPDATE answers SET plays = plays + 1 WHERE listener = ? AND position = ?"
        else:
            query = "INSERT INTO plays VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET plays = plays + 1"
        self._rows(query, listener, position)

    def last_training(self, listener: str, position: int) -> int | None:
        """Return the position of the listener's last training before this position, if any."""
        query = "SELECT max(position) FROM steps WHERE listener = ? AND position < ? AND kind = ?"
        found: int | None = self._one(query, listener, position, "training")
        return found

    def erase(self, listener: str) -> int:
        """Overwrite a listener's answers and return their number. The link then starts afresh."""
        if listener not in self.tokens:
            raise InputError(f"{self.file}: has no listener {listener!r}. Check the name.")
        self._rows("PRAGMA secure_delete = ON")
        count = self.position(listener)
        for table in ("answers", "plays"):
            self._rows(f"DELETE FROM {table} WHERE listener = ?", listener)
        self._rows("VACUUM")
        if self._one("PRAGMA wal_checkpoint(TRUNCATE)"):  # a reader holds on to the old pages
            raise StoreError(
                f"{self.file}: another program is reading it, so the answers of {listener} are "
                "withdrawn but their text is still in its files. Close that program, and withdraw "
                "the listener again."
            )
        return count

    def trials(self) -> dict[str, dict[str, str]]:
        """Return the facts of each trial, such as its truth and its speakers."""
        return self._decoded("SELECT * FROM trials")

    def questionnaires(self) -> dict[str, dict[str, str]]:
        """Return the questionnaire of each listener who has filled it in."""
        return self._decoded(
            "SELECT listener, response FROM answers JOIN steps USING (listener, position) "
            "WHERE kind = 'questionnaire'"
        )

    def answers(self) -> list[Answer]:
        """Return every response to a trial, listener by listener."""
        rows = self._rows(
            "SELECT listener, trial, response, response_ms, plays, position, answered_at, swapped, "
            "kind FROM answers JOIN steps USING (listener, position) "
            "WHERE kind IN ('trial', 'training') ORDER BY listener, position"
        )
        answers, training_plays = list[Answer](), dict[str, int]()
        for *columns, kind in rows:
            answer = Answer._make([*columns, training_plays.get(columns[0])])
            if kind == "training":
                training_plays[answer.listener] = answer.plays
            else:
                answers.append(answer)
        return answers

    def _decoded(self, query: str) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._rows(query)}

    def _one(self, query: str, *values: object) -> Any:
        return self._rows(query, *values)[0][0]

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock, self._guarded():
            return self._database.execute(query, values).fetchall()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(
                f"{self.file}: cannot be used ({error}). Check the disk, or restore a copy."
            ) from error


def withdraw_listener(study: PathLike, listener: str) -> int:
    """Erase all that one listener has given, and return how many answers that was.

    Args:
        study: The study's folder.
        listener: The listener's name in the study, such as `L07`.
    """
    with closing(Store(study, write=True)) as store:
        return store.erase(listener)


class StoreError(InputError):
    """The database failed, through no fault of what was asked of it."""
