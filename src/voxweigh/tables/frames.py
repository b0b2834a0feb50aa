"""Tables in memory: pandas and Polars frames and dicts of columns, going in and coming out."""

import html
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np

from voxweigh.errors import InputError
from voxweigh.storage import PathLike
from voxweigh.tables.table import Table

_SHOWN_ROWS = 20
_WHOLE_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})")
_NUMBER = re.compile(rf"{_WHOLE_NUMBER.pattern}(\.[0-9]+)?(e[+-][0-9]+)?|nan|")
_Record = TypeVar("_Record")


class Frame(Protocol):
    """A pandas or Polars data frame."""

    @property
    def columns(self) -> Any: ...


# A CSV file, a workbook, a Kaldi data folder, a frame, a dict of columns, or a result with rows.
TableLike: TypeAlias = PathLike | Table | Frame | Mapping[str, Any]
Columns: TypeAlias = dict[str, Any]  # each a list or an array, and all of one length


def is_in_memory(given: object) -> bool:
    """Return whether `given` is a frame, a dict of columns or a `Table`."""
    return isinstance(given, Mapping) or hasattr(given, "columns")


def as_table(given: TableLike, name: str = "table") -> PathLike | Table:
    """Return a path as it is, and a copy of a frame or dict as a `Table`.

    Messages call that table ``<name>``. Its paths are relative to the current folder.
    """
    if isinstance(given, str | os.PathLike | Table):
        return given
    label = f"<{name}>"
    if isinstance(given, Tabular):
        titled = list(given.columns().items())
    elif hasattr(given, "items"):  # a dict, or pandas
        titled = list(given.items())
    elif hasattr(given, "iter_columns"):  # Polars
        titled = [(column.name, column) for column in given.iter_columns()]
    else:
        raise InputError(
            "A table is a path, a pandas or Polars frame or a dict of columns, not "
            f"{type(given).__name__}."
        )
    for title, column in titled:
        if isinstance(column, str | Mapping) or not isinstance(column, Iterable):
            raise InputError(f"{label}: the column {title!r} must be a list of cells.")
    columns = [[_text(cell) for cell in column] for _, column in titled]
    lengths = {len(column) for column in columns}
    if len(lengths) > 1:
        raise InputError(f"{label}: has columns of {min(lengths)} and of {max(lengths)} rows.")
    header = [str(title).strip() for title, _ in titled]
    rows = range(max(lengths, default=0))
    return Table(Path(label), header, columns, rows, row_word="row")


def _text(cell: object) -> str:
    """Return a cell as a file would hold it. It may list paths, or pairs of times."""
    if cell is None:
        return ""
    if isinstance(cell, list | tuple | np.ndarray) or hasattr(cell, "to_list"):
        parts = list(cell)  # type: ignore[call-overload]
        if parts and all(np.shape(part) == (2,) for part in parts):
            return ",".join(f"{start:f}-{end:f}" for start, end in parts)
        return "|".join(map(_text, parts))
    return str(cell).strip()


class Tabular(ABC):
    """A result with rows, which becomes a frame and shows itself in a notebook."""

    @abstractmethod
    def columns(self) -> Columns:
        """Return the rows as a dict of columns, for which no library is needed."""

    def to_frame(self, library: Literal["pandas", "polars"] = "pandas") -> Any:
        """Return the rows as a data frame of pandas or of Polars, which you install yourself."""
        if library not in ("pandas", "polars"):
            raise InputError(f"The library must be 'pandas' or 'polars', not {library!r}.")
        try:
            module = import_module(library)
        except ImportError as error:
            error.add_note(f"Install {library}, or use columns() for a dict of columns.")
            raise
        return module.DataFrame(self.columns())

    def _facts(self) -> list[tuple[str, str]]:
        """Return the names and values that a notebook shows above the rows."""
        return []

    def _repr_html_(self) -> str:
        return facts_html(self._facts()) + columns_html(self.columns())


class Records(list[_Record], Tabular):
    """A list of results of one kind, with the rows of them all."""

    def columns(self) -> Columns:
        joined: Columns = {}
        for record in self:
            own = record.columns() if isinstance(record, Tabular) else _one_row(record)
            for title, cells in own.items():
                joined.setdefault(title, []).extend(cells)
        return joined


def _one_row(record: Any) -> Columns:
    """Return a dataclass's fields as a row, with an error as its message."""
    cells = {field.name: getattr(record, field.name) for field in fields(record)}
    return {
        title: [str(cell) if isinstance(cell, Exception) else cell] for title, cell in cells.items()
    }


def typed_columns(table: Table) -> Columns:
    """Return a table's columns, with numbers and truth values as such. 007 stays text."""
    return {title: _typed(cells) for title, cells in zip(table.header, table.columns, strict=True)}


def _typed(cells: list[str]) -> Any:
    distinct = set(cells)
    if distinct <= {"True", "False"}:
        return np.array([cell == "True" for cell in cells])
    if all(map(_WHOLE_NUMBER.fullmatch, distinct)):
        return np.array(cells, np.int64)
    if any(distinct) and all(map(_NUMBER.fullmatch, distinct)):
        return np.array([float(cell) if cell else np.nan for cell in cells])
    return cells


def columns_of(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Columns:
    """Return rows as a dict of columns."""
    columns: Columns = {title: [] for title in header}
    for row in rows:
        for column, cell in zip(columns.values(), row, strict=True):
            column.append(cell)
    return columns


def facts_html(facts: Iterable[tuple[str, object]]) -> str:
    """Return an HTML table with a name and its value in each row."""
    rows = "".join(f"<tr>{_cell('th', name)}{_cell('td', value)}</tr>" for name, value in facts)
    return f"<table>{rows}</table>" if rows else ""


def columns_html(columns: Columns) -> str:
    """Return an HTML table of the first rows, and say how many there are."""
    count = max(map(len, columns.values()), default=0)
    header = "".join(_cell("th", title) for title in columns)
    rows = zip(*(column[:_SHOWN_ROWS] for column in columns.values()), strict=True)
    body = "".join(f"<tr>{''.join(_cell('td', cell) for cell in row)}</tr>" for row in rows)
    shown = f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"
    if count > _SHOWN_ROWS:
        shown += f"<p>The first {_SHOWN_ROWS} of {count:,} rows</p>"
    return shown


def _cell(tag: str, value: object) -> str:
    if isinstance(value, float | np.floating):
        value = "" if np.isnan(value) else f"{value:.3f}"
    text = "" if value is None else html.escape(str(value))
    # The classes keep Jupyter from reading dollar signs in a name as mathematics.
    return f'<{tag} class="tex2jax_ignore mathjax_ignore" style="text-align:left">{text}</{tag}>'
