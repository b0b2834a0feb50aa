"""Users' tables: read as spreadsheets and people really save them, and written safely."""

import csv
import gc
import io
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, atomic_write, read_text

_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 50
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    """Cells as text, with the line of the file on which each row ends."""

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]

    def has(self, name: str) -> bool:
        return column_key(name) in map(column_key, self.header)

    def column(self, name: str) -> list[str]:
        """The cells under `name`, whatever its letter case and spacing; empty ones if absent."""
        found = [
            at for at, title in enumerate(self.header) if column_key(title) == column_key(name)
        ]
        if len(found) > 1:
            raise InputError(f"{self.path}: has {len(found)} columns named {name!r}. Keep one.")
        return [row[found[0]] for row in self.rows] if found else [""] * len(self.rows)

    def names(self, name: str) -> list[str]:
        """A column in which names with one `name_key` all take their first spelling."""
        cells, first = self.column(name), dict[str, str]()
        spelled = {cell: first.setdefault(name_key(cell), cell) for cell in dict.fromkeys(cells)}
        return [spelled[cell] for cell in cells]

    def numbers(self, name: str) -> Floats:
        """A column of numbers with a decimal point or comma; NaN where a cell is empty."""
        cells = [cell.replace("−", "-") for cell in self.column(name)]
        for row, cell in enumerate(cells):
            if cell and not _NUMBER.fullmatch(cell):
                raise self.error(row, f"{name} is {cell[:40]!r}. Write a plain, finite number.")
        commas = [row for row, cell in enumerate(cells) if "," in cell]
        if commas and (
            any("." in cell for cell in cells)
            or all(_GROUPED.fullmatch(cells[row]) for row in commas)
        ):
            raise self.error(
                commas[0],
                f"the comma in {cells[commas[0]]!r} could mark decimals or thousands. "
                "Use decimal points and no thousands separator.",
            )
        return np.array([float(cell.replace(",", ".") or "nan") for cell in cells])

    def resolve(self, cell: str) -> Path:
        """A path that is relative to the table, with either kind of slash."""
        path = self.path.parent / cell
        return path if os.path.lexists(path) else self.path.parent / cell.replace("\\", "/")

    def resolve_many(self, cell: str) -> list[Path]:
        """The paths in a cell that may list several, separated by ``;`` or ``|``."""
        parts = [cell] if os.path.lexists(self.resolve(cell)) else re.split(r"[;|]", cell)
        return [self.resolve(part.strip()) for part in parts if part.strip()]

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {message}")


def name_key(name: str) -> str:
    """Equal for names that differ only in case, Unicode form, spacing or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


@contextmanager
def _uncollected() -> Iterator[None]:
    """The collector would search a million new rows for cycles, again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_uncollected()
def read_table(path: PathLike, required: Sequence[str]) -> Table:
    """Read a delimited text table. Its header is the first line that has the required columns."""
    text = io.StringIO(read_text(path), newline="")
    skipped, separator = _find_header(path, text, required)
    clean = _unescaped if "'" in text.getvalue() else str.strip
    text.seek(0)
    reader = csv.reader(islice(text, skipped, None), delimiter=separator, skipinitialspace=True)
    try:
        header = [_unescaped(cell) for cell in next(reader)]
        table = Table(Path(path), header, [], [])
        for raw in reader:
            row = list(map(clean, raw))
            if not any(row) or row == header or (row[0].startswith("#") and not any(row[1:])):
                continue
            table.lines.append(skipped + reader.line_num)
            if len(row) != len(header):
                if any(row[len(header) :]):
                    raise table.error(
                        -1, f"has more cells than the header. Quote any {separator!r}."
                    )
                row = row[: len(header)] + [""] * (len(header) - len(row))
            table.rows.append(row)
    except csv.Error as error:
        raise InputError(f"{path}, line {skipped + reader.line_num}: {error}.") from error
    if not table.rows:
        raise InputError(f"{path}: has a header but no rows.")
    return table


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8 CSV atomically. Text that a spreadsheet would run gets a leading apostrophe."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", errors="backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(map(_escaped, header))
        writer.writerows(map(_escaped, row) for row in rows)
        text.detach()


def write_with_columns(path: PathLike, table: Table, added: Mapping[str, Sequence[object]]) -> None:
    """`table` with new columns, which take the place of any of the same name."""
    kept = [at for at, title in enumerate(table.header) if column_key(title) not in added]
    rows = zip(table.rows, *added.values(), strict=True)
    write_table(
        path,
        [*(table.header[at] for at in kept), *added],
        ([*(row[at] for at in kept), *new] for row, *new in rows),
    )


def _find_header(path: PathLike, text: Iterable[str], required: Sequence[str]) -> tuple[int, str]:
    wanted = {column_key(name) for name in required}
    closest: list[str] = []
    rank = (-1, 0)
    for number, line in enumerate(islice(text, _HEADER_WITHIN_LINES)):
        for separator in _SEPARATORS:
            cells = next(
                csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []
            )
            found = wanted.intersection(map(column_key, cells))
            # Only a line without any other separator can be a header that spaces divide.
            if separator == " " and set(line) & set(_SEPARATORS[:-1]):
                continue
            if found == wanted:
                return number, separator
            if (len(found), len(cells)) > rank:
                closest, rank = cells, (len(found), len(cells))
    missing = [name for name in required if column_key(name) not in map(column_key, closest)]
    seen = ", ".join(repr(cell[:30]) for cell in closest[:12]) or "nothing"
    raise InputError(
        f"{path}: needs a column named {' and '.join(missing)}. Its header has {seen}."
    )


def _escaped(cell: object) -> object:
    risky = (
        isinstance(cell, str) and cell.startswith(_FORMULA_START) and not _NUMBER.fullmatch(cell)
    )
    return f"'{cell}" if risky else cell


def _unescaped(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_START, 1) else cell
