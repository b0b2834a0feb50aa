"""A population as the examiner lists it: a manifest, or a folder with one subfolder a speaker."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voxweigh.audio.source import SETTINGS, Source
from voxweigh.casework.trial_lists import row_sources
from voxweigh.errors import InputError
from voxweigh.storage import PathLike
from voxweigh.tables import Table, column_key, name_key, read_table

MAX_RECORDINGS, MAX_SPEAKERS = 200_000, 5000
ROLES = ("questioned", "known")

_ROLE_WORDS = {"q": "questioned", "offender": "questioned", "k": "known", "suspect": "known"}
_SEXES = dict.fromkeys(("f", "female", "w", "woman"), "f") | dict.fromkeys(
    ("m", "male", "man"), "m"
)
_NOT_AUDIO = re.compile(
    r"(?i)\.(txt|[ct]sv|json|md|pdf|textgrid|rttm|lab|db|ini|docx?|xlsx?|od[st]|rtf|jpg|png|xml)"
)


@dataclass(frozen=True)
class Sitting:
    """One speaker's recordings from one session.

    Attributes:
        session: Empty where the manifest does not say.
        sex: ``f``, ``m`` or, where unknown, empty.
        role: If one of `ROLES`, the one side whose conditions these recordings have.
        groups: The values of the columns that results are broken down by.
    """

    speaker: str
    session: str
    sex: str
    role: str
    groups: tuple[str, ...]
    sources: tuple[Source, ...]


def read_population(
    path: PathLike, where: Sequence[str] = (), by: Sequence[str] = (), *, limited: bool = True
) -> list[Sitting]:
    """The sittings of the rows that pass every filter, such as ``sex=f`` or ``speaker!=a,b``."""
    table = (
        _folder_table(Path(path)) if Path(path).is_dir() else read_table(path, ["path", "speaker"])
    )
    rows = _filtered(table, where)
    if limited and len(rows) > MAX_RECORDINGS:
        raise InputError(f"{path}: lists over {MAX_RECORDINGS:,} recordings, the limit. Filter it.")
    paths, roles = table.column("path"), _folded(table, "role")
    speakers, sessions = table.names("speaker"), table.names("session")
    groups = [_column(table, name) for name in by]
    sexes = _speaker_sexes(table, speakers)
    # `label` and `tier` may mean something else in a manifest that names no label files.
    names = [name for name in SETTINGS if table.has("labels") or name not in ("tier", "label")]
    settings = {name: table.column(name) for name in names}
    if not all(cell.isdecimal() for cell in settings["voice"] if cell):  # such as "whisper"
        del settings["voice"]
    has_sessions = any(sessions[row] for row in rows)
    sittings: dict[tuple[str, str, str, str, tuple[str, ...]], list[Source]] = defaultdict(list)
    for row in rows:
        if not (paths[row] and speakers[row] and (sessions[row] or not has_sessions)):
            raise table.error(row, "its path, speaker or session is empty. Fill it in.")
        role = _ROLE_WORDS.get(roles[row], roles[row])
        key = (
            speakers[row],
            sessions[row],
            sexes[speakers[row]],
            role,
            tuple(g[row] for g in groups),
        )
        sittings[key] += row_sources(
            table, row, paths[row], {k: v[row] for k, v in settings.items()}
        )
    if limited and len({key[0] for key in sittings}) > MAX_SPEAKERS:
        raise InputError(f"{path}: lists over {MAX_SPEAKERS:,} speakers, the limit. Filter it.")
    return [Sitting(*key, tuple(sources)) for key, sources in sorted(sittings.items())]


def recordings_in(path: str) -> list[str]:
    """The recordings in a folder and its subfolders; a file stands for itself."""
    if not Path(path).is_dir():
        return [path]
    if found := [str(Path(path, *parts)) for parts in sorted(_audio_files(Path(path)))]:
        return found
    raise InputError(f"{path}: holds no recordings. Check the folder.")


def _filtered(table: Table, where: Sequence[str]) -> list[int]:
    rows = list(range(len(table.rows)))
    for condition in where:
        found = re.fullmatch(r"([^=]+?)(!?)=(.*)", condition)
        if not found:
            raise InputError(
                f"Cannot read the filter {condition!r}. Write it like sex=f or age!=70."
            )
        spelling: Mapping[str, str] = _SEXES if column_key(found[1]) == "sex" else {}
        wanted = {spelling.get(v, v) for v in map(name_key, found[3].split(","))}
        cells = [name_key(cell) for cell in _column(table, found[1])]
        rows = [
            row
            for row in rows
            if (spelling.get(cells[row], cells[row]) in wanted) != bool(found[2])
        ]
        if not rows:
            raise InputError(f"{table.path}: no row is left after the filter {condition!r}.")
    return rows


def _column(table: Table, name: str) -> list[str]:
    if not table.has(name):
        raise InputError(f"{table.path}: has no column {name!r}, only {', '.join(table.header)}.")
    return table.column(name)


def _folded(table: Table, name: str) -> list[str]:
    return [name_key(cell) for cell in table.column(name)]


def sexes_in(table: Table) -> list[str]:
    """For each row ``f``, ``m`` or, where unknown, nothing."""
    return [
        _SEXES.get(cell, "") for cell in _folded(table, "sex" if table.has("sex") else "gender")
    ]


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
    return Table(
        folder / "listing", ["path", "speaker", "session"], rows, [*range(1, len(rows) + 1)]
    )


def _audio_files(folder: Path) -> Iterator[tuple[str, ...]]:
    for parent, _, names in os.walk(folder, followlinks=True):
        for name in names:
            parts = Path(parent, name).relative_to(folder).parts
            hidden = any(part.startswith(".") for part in parts)
            if not hidden and not _NOT_AUDIO.fullmatch(Path(name).suffix):
                yield parts
