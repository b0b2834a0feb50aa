"""A population as the examiner lists it: a manifest, or a folder with one subfolder a speaker."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voxweigh.audio.source import Source
from voxweigh.errors import InputError
from voxweigh.tables import (
    Table,
    TableLike,
    as_table,
    first_spellings,
    is_table,
    name_key,
    read_table,
    unpadded_key,
)
from voxweigh.tables.filters import filtered, sexes_in, value_key
from voxweigh.trials.selections import read_sources

MAX_RECORDINGS, MAX_SPEAKERS = 20_000, 5000
ROLES = ("questioned", "known")

_ROLE_WORDS = {"q": "questioned", "offender": "questioned", "k": "known", "suspect": "known"}
_NOT_AUDIO = re.compile(
    r"(?i)\.(txt|[ct]sv|json|md|pdf|textgrid|rttm|lab|db|ini|docx?|xlsx?|od[st]|rtf|jpg|png|xml)"
)


@dataclass(frozen=True)
class Session:
    """One speaker's recordings from one session.

    Attributes:
        name: Empty where the manifest does not say.
        sex: ``f``, ``m`` or, where unknown, empty.
        role: If one of `ROLES`, the one side whose conditions these recordings have.
        groups: The values of the columns that results are broken down by.
    """

    speaker: str
    name: str
    sex: str
    role: str
    groups: tuple[str, ...]
    sources: tuple[Source, ...]


def read_population(
    manifest: TableLike, where: Sequence[str] = (), by: Sequence[str] = (), *, limited: bool = True
) -> list[Session]:
    """The sessions of the rows that pass every filter, such as ``sex=f`` or ``speaker!=a,b``.

    A list that is not `limited` validates nothing: it has any size, and its sexes go unread.
    """
    [table] = filtered([read_manifest(as_table(manifest, "manifest"))], where)
    return sessions_of(table, read_sources(table), by, limited=limited)


def sessions_of(
    table: Table,
    sources: Sequence[tuple[Source, ...]],
    by: Sequence[str] = (),
    *,
    limited: bool = True,
) -> list[Session]:
    """Group a manifest's rows into sessions. `sources` has the recordings of each row."""
    path = table.path
    if limited and len(table) > MAX_RECORDINGS:
        raise InputError(f"{path}: lists over {MAX_RECORDINGS:,} recordings, the limit. Filter it.")
    roles = table.column("role")
    speakers, session_names = table.names("speaker"), sessions_in(table)
    groups = [first_spellings(table.written(name), value_key(name)) for name in by]
    sexes = _speaker_sexes(table, speakers) if limited else {}
    sessions: dict[tuple[str, str, str, str, tuple[str, ...]], list[Source]] = defaultdict(list)
    has_sessions = any(session_names)
    for row, (speaker, session) in enumerate(zip(speakers, session_names, strict=True)):
        if not (sources[row] and speaker and (session or not has_sessions)):
            raise table.error(row, "its path, speaker or session is empty or NA. Give each a name.")
        role = role_named(roles[row])
        key = speaker, session, sexes.get(speaker, ""), role, tuple(each[row] for each in groups)
        sessions[key] += sources[row]
    if limited and len({key[0] for key in sessions}) > MAX_SPEAKERS:
        raise InputError(f"{path}: lists over {MAX_SPEAKERS:,} speakers, the limit. Filter it.")
    return [Session(*key, tuple(sources)) for key, sources in sorted(sessions.items())]


def read_manifest(manifest: TableLike) -> Table:
    """Read a table with `path` and `speaker`, or list a folder with a subfolder a speaker."""
    if is_table(manifest):
        return read_table(manifest, ["path", "speaker"])
    assert isinstance(manifest, str | os.PathLike)
    return _folder_table(Path(manifest))


def role_named(cell: str) -> str:
    """Return the one of `ROLES` that a cell stands for, or else its own word."""
    word = name_key(cell)
    return _ROLE_WORDS.get(word, word)


def recordings_in(path: str) -> list[str]:
    """The recordings in a folder and its subfolders; a file stands for itself."""
    if not Path(path).is_dir():
        return [path]
    if found := [str(Path(path, *parts)) for parts in sorted(_audio_files(Path(path)))]:
        return found
    raise InputError(f"{path}: holds no recordings. Check the folder.")


def sessions_in(table: Table) -> list[str]:
    """One session spelled in two ways would pass for two, and flatter the validation."""
    return first_spellings(table.column("session"), unpadded_key)


def _speaker_sexes(table: Table, speakers: Sequence[str]) -> Mapping[str, str]:
    sexes: dict[str, str] = defaultdict(str)
    for row, (speaker, sex) in enumerate(zip(speakers, sexes_in(table), strict=True)):
        if speaker and sex:
            if sexes[speaker] not in ("", sex):
                raise table.error(
                    row, f"{speaker} has another sex on an earlier line. Correct one."
                )
            sexes[speaker] = sex
    return sexes


def _folder_table(folder: Path) -> Table:
    """Rows for ``speaker/file`` or, where most files lie deeper, ``speaker/session/file``."""
    files = sorted(parts for parts in _audio_files(folder) if len(parts) > 1)
    if not files:
        raise InputError(f"{folder}: holds no subfolders of recordings. Give each speaker one.")
    nested = 2 * sum(len(parts) > 2 for parts in files) > len(files)
    rows = [
        [
            str(Path(*parts)),
            parts[0],
            "" if not nested else parts[1] if len(parts) > 2 else "loose files",
        ]
        for parts in files
    ]
    return Table.of(folder / "listing", ["path", "speaker", "session"], rows)


def _audio_files(folder: Path) -> Iterator[tuple[str, ...]]:
    for parent, _, names in os.walk(folder, followlinks=True):
        for name in names:
            parts = Path(parent, name).relative_to(folder).parts
            hidden = any(part.startswith(".") for part in parts)
            if not hidden and not _NOT_AUDIO.fullmatch(Path(name).suffix):
                yield parts
