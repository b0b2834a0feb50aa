"""A phonetician's tables of measurements: one row for each token."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.casework.population import sexes_in
from voxweigh.errors import InputError
from voxweigh.storage import PathLike
from voxweigh.tables import Table, column_key, name_key, read_table

MOST_FEATURES = 100

_SOURCE_COLUMNS = ("source", "speaker")
_NOT_MEASUREMENTS = {*_SOURCE_COLUMNS, "", "sample", "session", "sex", "token", "repetition"}
_NOT_MEASUREMENTS |= {"half", "file", "age"}
_BOOKKEEPING = re.compile(r"(^|[\W_])(id|index|row|unnamed|time|start|end|onset|offset)([\W_]|$)")
_FEWEST_TO_SEE_A_COUNTER = 12
_MISSING = {"na", "n/a", "nan", "--undefined--", "?", "-"}
_LOOKS_NUMERIC = re.compile(r"[+\-−]?[.,]?\d[\d.,eE+-]*")
_LARGEST = 1e100


@dataclass(frozen=True)
class Measurements:
    """The complete rows. A name is empty where the table gives none."""

    values: Floats
    samples: list[str]
    sources: list[str]
    sessions: list[str]
    sexes: list[str]


def read_measurements(
    samples: PathLike, background: PathLike, features: Sequence[str] | None, where: Sequence[str]
) -> tuple[Measurements, Measurements, list[str], list[str]]:
    """The samples, the background, the features' names, and notes on what was left out."""
    tables = [
        _filtered(table, where)
        for table in (read_table(samples, ["sample"]), _read_background(background))
    ]
    notes: list[str] = []
    names = list(features) if features else _shared_features(tables[0], tables[1], notes)
    if len(names) > MOST_FEATURES or len({*map(column_key, names)}) < len(names):
        raise InputError(f"{samples}: name up to {MOST_FEATURES} different features.")
    keys = "sample", _source_column(tables[1])
    own, others = (_complete(t, key, names, notes) for t, key in zip(tables, keys, strict=True))
    for name in sorted({*tables[0].column("sample")} - {*own.samples})[:1]:
        raise InputError(
            f"{samples}: sample {name!r} has no complete row. Measure it, or name fewer features."
        )
    return own, others, names, notes


def _read_background(path: PathLike) -> Table:
    try:
        return read_table(path, ["source"])
    except InputError as error:
        if "needs a column" not in str(error):
            raise
        return read_table(path, ["speaker"])


def _source_column(table: Table) -> str:
    return next(filter(table.has, _SOURCE_COLUMNS), "source")


def _filtered(table: Table, where: Sequence[str]) -> Table:
    kept = np.ones(len(table.rows), bool)
    for condition in where:
        found = re.fullmatch(r"(.+?)(!?)=(.+)", condition)
        if not found or not table.has(found[1]):
            raise InputError(
                f"{table.path}: cannot filter by {condition!r}. Write COLUMN=VALUES, with a "
                "column that both tables have."
            )
        values = [value.strip() for value in found[3].split(",")]
        kept &= np.isin(table.column(found[1]), values) != bool(found[2])
    if not kept.any():
        raise InputError(f"{table.path}: no row has {' and '.join(where)}. Check the filter.")
    rows = np.flatnonzero(kept).tolist()
    return replace(
        table, rows=[table.rows[at] for at in rows], lines=[table.lines[at] for at in rows]
    )


def _cells(table: Table, name: str) -> list[str]:
    return ["" if cell.casefold() in _MISSING else cell for cell in table.column(name)]


def _counts_up(table: Table, name: str) -> bool:
    """A row number or a running time would tell the sources apart perfectly."""
    cells = _cells(table, name)
    if len(cells) < _FEWEST_TO_SEE_A_COUNTER or not all(map(_LOOKS_NUMERIC.fullmatch, cells)):
        return False
    return bool((np.diff(table.numbers(name)) > 0).all())


def _shared_features(samples: Table, background: Table, notes: list[str]) -> list[str]:
    """The numeric columns of both tables. A stray word in one is an error, not a reason to skip."""
    names = []
    for name in samples.header:
        if column_key(name) in _NOT_MEASUREMENTS or _BOOKKEEPING.search(column_key(name)):
            continue
        cells = list(filter(None, _cells(background, name) + _cells(samples, name)))
        numeric = 2 * sum(bool(_LOOKS_NUMERIC.fullmatch(cell)) for cell in cells) > len(cells)
        if numeric and _counts_up(background, name):
            notes.append(f"The column {name!r} is not used: it only counts up.")
        elif numeric and background.has(name):
            names.append(name)
        elif numeric:
            notes.append(f"The column {name!r} is not used: the background lacks it.")
        elif len(set(cells)) > 1:
            notes.append(f"Tokens are pooled over the values of {name!r}; a filter can pick one.")
    if not names:
        raise InputError(
            f"{samples.path}: shares no column of numbers with {background.path}. "
            "Give the measurements the same names in both."
        )
    return names


def _complete(table: Table, key: str, names: Sequence[str], notes: list[str]) -> Measurements:
    columns = []
    for name in names:
        if not table.has(name):
            raise InputError(f"{table.path}: has no column {name!r}. Check the features' names.")
        alone = replace(table, header=[name], rows=[[cell] for cell in _cells(table, name)])
        columns.append(alone.numbers(name))
    values = np.column_stack(columns)
    for row in np.flatnonzero((np.abs(values) > _LARGEST).any(axis=1))[:1].tolist():
        raise table.error(row, "a value is too large to be a measurement. Correct it.")
    if "" in table.column(key):
        raise table.error(table.column(key).index(""), f"the {key} is empty. Name it.")
    rows = np.flatnonzero(np.isfinite(values).all(axis=1)).tolist()
    if len(rows) < len(values):
        notes.append(f"{table.path}: left out {len(values) - len(rows)} incomplete rows.")
    sources = [*map(name_key, table.column(_source_column(table)))]
    labels = table.column("sample"), sources, table.names("session"), sexes_in(table)
    return Measurements(values[rows], *([cells[at] for at in rows] for cells in labels))
