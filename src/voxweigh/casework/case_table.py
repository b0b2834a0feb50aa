"""The table of a whole case: its questioned recordings and its known speakers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path, PureWindowsPath
from typing import cast

from voxweigh.audio.source import Source, SourceLike, as_source
from voxweigh.casework.compare import MAX_KNOWN
from voxweigh.errors import InputError
from voxweigh.population.manifest import ROLES, role_named
from voxweigh.storage import PathLike
from voxweigh.tables import Table, TableLike, name_key, read_table
from voxweigh.trials.selections import read_sources

MAX_QUESTIONED, MAX_SPEAKERS, MAX_ROWS = 100, 20, 500


@dataclass(frozen=True)
class CaseRow:
    """One recording of a case.

    Attributes:
        recording: A path, a `(samples, rate)` pair or a `Source`.
        role: `"questioned"` or `"known"`.
        speaker: Whose a known recording is. One speaker's recordings make one model.
        pool: Questioned recordings with the same text here are declared to hold one voice. They
            get one pooled LR as well as their own.
        alternative_to: On a known recording, another known speaker. That speaker is then also
            weighed against this one, rather than against the population.
        name: What results call the recording. By default that is its path.
    """

    recording: SourceLike
    role: str
    _: KW_ONLY
    speaker: str = ""
    pool: str = ""
    alternative_to: str = ""
    name: str = ""

    def __post_init__(self) -> None:
        words = self.role, self.speaker, self.pool, self.alternative_to, self.name
        if not all(isinstance(each, str) for each in words):
            raise InputError("A row's role, speaker, pool, alternative_to and name must be text.")
        if self.role not in ROLES:
            raise InputError(f"the role is {self.role[:40]!r}. Write questioned or known.")
        if self.role == "known" and not self.speaker:
            raise InputError("a known recording needs a speaker. Give the person a name.")
        if self.role == "known" and self.pool:
            raise InputError("only questioned recordings have a pool. Leave it empty here.")
        if self.role == "questioned" and self.alternative_to:
            raise InputError("only a known speaker is an alternative. Leave alternative_to empty.")

    @property
    def source(self) -> Source:
        return as_source(self.recording)

    @property
    def title(self) -> str:
        """The row's `name`, or else its path."""
        return self.name or self.source.name

    @property
    def file_name(self) -> str:
        """The `title` without any folder, as reports and exports give it."""
        return PureWindowsPath(self.title).name  # which knows both kinds of slash


def read_case(table: TableLike | Sequence[CaseRow]) -> tuple[list[CaseRow], Sequence[PathLike]]:
    """Return the checked rows, and the files that they were read from."""
    if not isinstance(table, list | tuple):
        read = read_table(cast("TableLike", table), ["path", "role"])
        rows = _rows_of(read)
        _check_rows(rows, str(read.path))
        return rows, read.files
    if not all(isinstance(row, CaseRow) for row in table):
        raise InputError("A case is a table, or a list of CaseRow.")
    _check_rows(table, "The case")
    return list(table), ()


def _rows_of(table: Table) -> list[CaseRow]:
    """Return the rows of a table with `path` and `role`. A known row may list several files."""
    speakers, pools = table.names("speaker"), table.names("pool")
    spellings = {name_key(speaker): speaker for speaker in speakers}
    columns = [table.column(name) for name in ("path", "role", "alternative_to")]
    rows = []
    for number, (sources, cell, role, rival) in enumerate(
        zip(read_sources(table), *columns, strict=True)
    ):
        role = role_named(role)
        if not sources:
            raise table.error(number, "its path is empty. Name a file.")
        if role == "questioned" and len(sources) > 1:
            raise table.error(number, "names several questioned files. Give each a row.")
        try:
            rows += [
                CaseRow(
                    source,
                    role,
                    speaker=speakers[number] if role == "known" else "",
                    pool=pools[number],
                    alternative_to=spellings.get(name_key(rival), rival),
                    name=cell if len(sources) == 1 else Path(source.name).name,
                )
                for source in sources
            ]
        except InputError as error:
            raise table.error(number, str(error)) from None
    return rows


def _check_rows(rows: Sequence[CaseRow], what: str) -> None:
    """Refuse rows that make no case, before any audio is read. Messages call them `what`."""
    questioned = [row for row in rows if row.role == "questioned"]
    speakers = Counter(row.speaker for row in rows if row.role == "known")
    if not questioned or not speakers:
        raise InputError(f"{what}: needs at least one questioned and one known recording.")
    for count, most, counted in (
        (len(rows), MAX_ROWS, "recordings"),
        (len(questioned), MAX_QUESTIONED, "questioned recordings"),
        (len(speakers), MAX_SPEAKERS, "known speakers"),
        (max(speakers.values()), MAX_KNOWN, "recordings of one speaker"),
    ):
        if count > most:
            raise InputError(f"{what}: has over {most} {counted}, the limit. Divide the case.")
    for pool, count in Counter(row.pool for row in questioned).items():
        if pool and count == 1:
            raise InputError(
                f"{what}: only one recording is in the pool {pool!r}. Give the same pool to each "
                "recording of that voice, or leave it empty."
            )
    for row in rows:
        if row.alternative_to and row.alternative_to not in set(speakers) - {row.speaker}:
            raise InputError(
                f"{what}: {row.speaker} is an alternative to {row.alternative_to!r}, who must be "
                f"another of the known speakers ({', '.join(speakers)})."
            )
