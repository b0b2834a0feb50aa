"""A table's cells, and what they mean as names, numbers and paths."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.errors import InputError
from voxweigh.tables.names import column_key, first_spellings, unpadded_key

# As R, pandas, MATLAB, Excel, databases and Praat write a missing value.
_MISSING = ("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "#N/A", "NULL", "--undefined--", "?")
_NO_NUMBER = {"", "na", "n/a", "nan", "none", "null", "-", "–", "—", "."}
NUMBER = re.compile(r"[+-]?(\d++[.,]?\d*+|[.,]\d++)([eE][+-]?\d++)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[ \xa0\u202f'’](?=\d{3}(?!\d))")
_LARGEST = 1e100
_ROWS_TO_SEE_THE_MARK = 100
_ROUNDED_NAME = re.compile(r"\d[.,]\d+E\+\d\d")


@dataclass(frozen=True)
class Table:
    """Columns of cells as text.

    Attributes:
        path: What messages call the table, and what the paths in it are relative to.
        lines: For each row the line of the file on which it ends, or its number in a workbook or
            a frame. `row_word` says which.
        missing: The cells that count as empty.
        separator: Between the cells of a text file; empty for other tables.
        files: What the table was read from: nothing, for a frame.
    """

    path: Path
    header: list[str]
    columns: list[list[str]]
    lines: Sequence[int]
    _: KW_ONLY
    missing: frozenset[str] = frozenset(_MISSING)
    separator: str = ""
    row_word: str = "line"
    files: tuple[Path, ...] = ()

    @classmethod
    def of(cls, path: Path, header: list[str], rows: Sequence[Sequence[str]]) -> "Table":
        """From what no spreadsheet has saved, such as folders' names: there, NA is a name."""
        columns = [[row[at] for row in rows] for at in range(len(header))]
        return cls(path, header, columns, range(1, len(rows) + 1), missing=frozenset())

    def __str__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<Table {self.path} with {len(self):,} rows of {listed(self.header)}>"

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def is_workbook(self) -> bool:
        return self.row_word == "row" and bool(self.files)

    @property
    def rows(self) -> list[list[str]]:
        return [list(row) for row in zip(*self.columns, strict=True)]

    def only(self, rows: Sequence[int]) -> "Table":
        columns = [[column[row] for row in rows] for column in self.columns]
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows])

    def without(self, names: Iterable[str]) -> "Table":
        """Return the table without any columns of these names."""
        dropped = set(map(column_key, names))
        kept = [at for at, title in enumerate(self.header) if column_key(title) not in dropped]
        header, columns = [self.header[at] for at in kept], [self.columns[at] for at in kept]
        return replace(self, header=header, columns=columns)

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """Return the table with each column that is a key of `names` called by its value."""
        new = {column_key(old): name for old, name in names.items()}
        return replace(self, header=[new.get(column_key(title), title) for title in self.header])

    def has(self, name: str) -> bool:
        return column_key(name) in self._places

    def written(self, name: str) -> list[str]:
        """The cells under `name` as they stand, whatever the title's letter case and spacing."""
        found = self._places.get(column_key(name), [])
        if len(found) > 1:
            raise InputError(f"{self.path}: has {len(found)} columns named {name!r}. Keep one.")
        if not found:
            raise InputError(f"{self.path}: has no column {name!r}, only {listed(self.header)}.")
        return self.columns[found[0]]

    def column(self, name: str) -> list[str]:
        """As `written`, but empty for NA and its like, and where there is no such column."""
        cells = self.written(name) if self.has(name) else [""] * len(self)
        if self.missing.isdisjoint(cells):
            return cells
        return ["" if cell in self.missing else cell for cell in cells]

    def names(self, name: str) -> list[str]:
        """A column in which names with one `name_key` all take their first spelling."""
        cells, twins = first_spellings(self.column(name)), dict[str, str]()
        for cell in dict.fromkeys(cells):
            if _ROUNDED_NAME.fullmatch(cell):
                problem = f"a spreadsheet has rounded the {name} to {cell}. Save it as text."
                raise self.error(cells.index(cell), problem)
            if (twin := twins.setdefault(unpadded_key(cell.removeprefix("#")), cell)) != cell:
                problem = f"the {name} {cell!r} may or may not be {twin!r}. Rename one."
                raise self.error(cells.index(cell), problem)
        return cells

    def numbers(self, name: str) -> Floats:
        """A column of numbers with a decimal point or comma; NaN where a cell is empty or NA."""
        cells, values = self.column(name), None
        if "_" not in "".join(cells):  # which `float` would pass over
            with suppress(ValueError):
                values = np.fromiter((float(cell or "nan") for cell in cells), float, len(cells))
        if values is None:
            values = self._typed_numbers(name, cells)
        too_large = np.abs(values) > _LARGEST
        if too_large.any():
            row = int(too_large.argmax())
            raise self.error(row, f"{name} is too large. Write a plain, finite number.")
        if self._may_group_with_points(cells, values):
            self._check_not_grouped(cells, ".")
        return values

    def resolve(self, cell: str) -> Path:
        """A path that is relative to the table, with either kind of slash."""
        path = self.path.parent / cell
        return path if os.path.lexists(path) else self.path.parent / cell.replace("\\", "/")

    def resolve_many(self, cell: str) -> list[Path]:
        """The paths in a cell that may list several, separated by ``;`` or ``|``."""
        parts = [cell] if os.path.lexists(self.resolve(cell)) else re.split(r"[;|]", cell)
        return [self.resolve(part.strip()) for part in parts if part.strip()]

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, {self.row_word} {self.lines[row]}: {message}")

    def ambiguous_mark(self, row: int, cell: str) -> InputError:
        return self.error(
            row,
            f"the mark in {cell[:40]!r} could be for decimals or thousands. Use decimal points "
            "and no thousands separator, and save it with commas between the cells.",
        )

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, title in enumerate(self.header):
            places.setdefault(column_key(title), []).append(at)
        return places

    def _typed_numbers(self, name: str, cells: list[str]) -> Floats:
        plain = {cell: _plain(cell) for cell in set(cells)}
        if wrong := {cell for cell, text in plain.items() if text and not NUMBER.fullmatch(text)}:
            row = next(n for n, cell in enumerate(cells) if cell in wrong)
            raise self.error(row, f"{name} is {cells[row][:40]!r}. Write a plain, finite number.")
        if comma := next((cell for cell in cells if "," in cell), None):
            self._check_not_grouped(cells, ",")
            if any("." in text for text in plain.values()):
                raise self.ambiguous_mark(cells.index(comma), comma)
        return np.array([float(plain[cell].replace(",", ".") or "nan") for cell in cells])

    def _may_group_with_points(self, cells: list[str], values: Floats) -> bool:
        """Return whether a formant such as 1.534 might stand for 1534 in this table."""
        if not self.separator:  # its numbers were never text
            return False
        hundreds = np.flatnonzero((np.abs(values) >= 100) & (values == np.rint(values)))
        if any("." not in cells[row] for row in hundreds):  # as beside 987
            return True
        first = (cell for column in self.columns for cell in column[:_ROWS_TO_SEE_THE_MARK])
        numbers = [cell for cell in first if NUMBER.fullmatch(cell)]
        if any("," in cell for cell in numbers):
            return True
        # A spreadsheet separates cells by semicolons where the point groups thousands.
        has_decimal_points = any("." in cell and not _GROUPED.fullmatch(cell) for cell in numbers)
        return self.separator == ";" and not has_decimal_points

    def _check_not_grouped(self, cells: list[str], mark: str) -> None:
        marked = [cell for cell in cells if mark in cell and _plain(cell)]
        if marked and all(_GROUPED.fullmatch(_plain(cell)) for cell in marked):
            raise self.ambiguous_mark(cells.index(marked[0]), marked[0])


def _plain(cell: str) -> str:
    if cell.casefold() in _NO_NUMBER:
        return ""
    return _THOUSANDS_SPACE.sub("", cell).replace("−", "-")


def listed(names: Sequence[str], most: int = 12) -> str:
    """Some of the user's names, short enough for a message."""
    shown = [repr(name[:30]) for name in names[:most]]
    if len(names) > most:
        shown.append("...")
    return ", ".join(shown)
