"""Writing tables that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from voxweigh.storage import PathLike, atomic_write
from voxweigh.tables.names import column_key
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


def write_with_columns(path: PathLike, table: Table, added: Mapping[str, Sequence[object]]) -> None:
    """`table` with new columns, which take the place of any of the same name."""
    kept = [at for at, title in enumerate(table.header) if column_key(title) not in added]
    rows = zip(*(table.columns[at] for at in kept), *added.values(), strict=True)
    write_table(path, [*(table.header[at] for at in kept), *added], rows)


def _escaped(cell: object) -> object:
    risky = isinstance(cell, str) and cell.startswith(_FORMULA_START) and not NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
