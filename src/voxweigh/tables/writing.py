"""Writing tables that are safe to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence

from voxweigh.storage import PathLike, atomic_write
from voxweigh.tables.table import NUMBER, Table

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def write_table(
    path: PathLike,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    private: bool = False,
) -> None:
    """Write UTF-8 CSV atomically. Text that a spreadsheet would run gets a leading apostrophe."""
    with atomic_write(path, private=private) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", errors="backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(map(_escaped, header))
        writer.writerows(map(_escaped, row) for row in rows)
        text.detach()


def write_columns(path: PathLike, columns: Mapping[str, Iterable[object]]) -> None:
    """Write a dict of columns as CSV. Numbers get six decimals, and None and NaN an empty cell."""
    cells = [map(formatted, column) for column in columns.values()]
    write_table(path, list(columns), zip(*cells, strict=True))


def formatted(cell: object) -> object:
    """Return a result's cell as it is written to a file."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.6f}"
    return "" if cell is None else cell


def write_with_columns(path: PathLike, table: Table, added: Mapping[str, Iterable[object]]) -> None:
    """Write `table` with new columns, which take the place of any of the same name."""
    kept = table.without(added)
    rows = zip(*kept.columns, *(map(formatted, column) for column in added.values()), strict=True)
    write_table(path, [*kept.header, *added], rows)


def _escaped(cell: object) -> object:
    risky = isinstance(cell, str) and cell.startswith(_FORMULA_START) and not NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
