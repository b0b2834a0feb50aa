"""A phonetician's tables of measurements: one row for each token."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.errors import InputError
from voxweigh.population.manifest import sessions_in
from voxweigh.tables import (
    Table,
    TableLike,
    column_key,
    first_spellings,
    name_key,
    read_table,
    unpadded_key,
)
from voxweigh.tables.filters import PEOPLE_COLUMNS, filtered, sexes_in

MOST_FEATURES, MOST_TOKENS = 100, 2_000_000

_NOT_MEASUREMENTS = {*PEOPLE_COLUMNS, "", "sample", "session", "sex", "token", "repetition"}
_NOT_MEASUREMENTS |= {"half", "file", "age", "gender", "_1"}  # readr calls an unnamed column ...1
_BOOKKEEPING = re.compile(r"(^|[\W_])(id|index|row|unnamed|time|start|end|onset|offset)([\W_]|$)")
_OTHER_UNITS = 50  # the ratio between the nearest values of two tables
_FEWEST_TO_SEE_A_COUNTER = 12
_LOOKS_NUMERIC = re.compile(r"[+\-−]?[.,]?\d[\d.,eE+\s'’-]*")


@dataclass(frozen=True)
class Measurements:
    """The complete rows of the table `name`. A label is empty where the table gives none."""

    name: str
    values: Floats
    samples: list[str]
    sources: list[str]
    sessions: list[str]
    sexes: list[str]


def read_measurements(
    samples: TableLike, background: TableLike, features: Sequence[str] | None, where: Sequence[str]
) -> tuple[Measurements, Measurements, list[str], list[str]]:
    """Return the samples, the background, the features' names, and notes on what was left out."""
    tables = [read_table(samples, ["sample"], MOST_TOKENS)]
    tables = filtered([*tables, read_table(background, [PEOPLE_COLUMNS], MOST_TOKENS)], where)
    notes: list[str] = []
    names = list(features) if features else _shared_features(tables[0], tables[1], notes)
    if len(names) > MOST_FEATURES or len({*map(column_key, names)}) < len(names):
        raise InputError(f"{tables[0]}: name up to {MOST_FEATURES} different features.")
    keys = "sample", _source_column(tables[1])
    own, others = (_complete(t, key, names, notes) for t, key in zip(tables, keys, strict=True))
    if incomplete := {*tables[0].column("sample")} - {*own.samples}:
        name = min(incomplete)
        raise InputError(
            f"{tables[0]}: sample {name[:40]!r} has no complete row. Measure it, or name fewer "
            "features."
        )
    _check_units(own, others, names)
    return own, others, names, notes


def _check_units(own: Measurements, others: Measurements, names: Sequence[str]) -> None:
    """Refuse a feature that one table has in kHz, or with 2.180 for 2180, and the other in Hz."""
    for name, ours, theirs in zip(names, own.values.T, others.values.T, strict=True):
        smaller, larger = sorted((ours, theirs), key=np.max)
        # A feature that never varies is refused later, for that reason.
        if np.ptp(theirs) and 0 < _OTHER_UNITS * smaller.max() < larger.min():
            raise InputError(
                f"{own.name}: {name} is about {np.median(ours):.4g}, and in {others.name} about "
                f"{np.median(theirs):.4g}. Give both one unit, and no thousands separator."
            )


def _source_column(table: Table) -> str:
    present = [*filter(table.has, PEOPLE_COLUMNS)]
    if len({tuple(map(name_key, table.column(name))) for name in present}) > 1:
        raise InputError(
            f"{table.path}: has both a source and a speaker column. Rename the one that does not "
            "say who spoke."
        )
    return next(iter(present), "source")


def _counts_up(table: Table, name: str) -> bool:
    """A row number or a running time would tell the sources apart perfectly."""
    cells = table.column(name)
    if len(cells) < _FEWEST_TO_SEE_A_COUNTER or not all(map(_LOOKS_NUMERIC.fullmatch, cells)):
        return False
    try:
        return bool((np.diff(table.numbers(name)) > 0).all())
    except InputError:  # which is raised again if the column is used
        return False


def _is_mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(_LOOKS_NUMERIC.fullmatch(cell)) for cell in cells) > len(cells)


def _shared_features(samples: Table, background: Table, notes: list[str]) -> list[str]:
    """The numeric columns of both tables. A stray word in one is an error, not a reason to skip."""
    names = []
    for name in samples.header:
        if column_key(name) in _NOT_MEASUREMENTS:
            continue
        filled = [list(filter(None, table.column(name))) for table in (background, samples)]
        numeric = any(map(_is_mostly_numbers, filled))
        if _BOOKKEEPING.search(column_key(name)):  # but f2_onset may be a measurement
            if numeric:
                notes.append(
                    f"The column {name!r} is not used. If it is a measurement, name the features."
                )
        elif numeric and _counts_up(background, name):
            notes.append(f"The column {name!r} is not used: it only counts up.")
        elif numeric and background.has(name):
            names.append(name)
        elif numeric:
            notes.append(f"The column {name!r} is not used: the background lacks it.")
        elif len({*filled[0], *filled[1]}) > 1:
            notes.append(f"Tokens are pooled over the values of {name!r}; a filter can pick one.")
    if not names:
        raise InputError(
            f"{samples.path}: shares no column of numbers with {background.path}. "
            "Give the measurements the same names in both."
        )
    return names


def _complete(table: Table, key: str, names: Sequence[str], notes: list[str]) -> Measurements:
    for name in names:
        table.written(name)  # raises where there is no such column
    values = np.column_stack([table.numbers(name) for name in names])
    sessions = sessions_in(table)
    needed = {key: table.column(key)}
    if key != "sample" and any(sessions):  # a gap would pass for a session of its own
        needed["session"] = sessions
    for name, cells in needed.items():
        if "" in cells:
            raise table.error(cells.index(""), f"the {name} is empty or NA. Fill it in.")
    rows = np.flatnonzero(np.isfinite(values).all(axis=1)).tolist()
    if not rows:
        raise InputError(f"{table}: has no complete row. Measure more, or name fewer features.")
    if len(rows) < len(values):
        notes.append(f"{table.path.name}: left out {len(values) - len(rows)} incomplete rows.")
    if len(names) > 1 and len(set(zip(*table.columns, strict=True))) * 2 <= len(table):
        raise InputError(
            f"{table.path}: half of its rows or more repeat others, as when a script appends to "
            "an old file. Keep each token once."
        )
    people = table.names(_source_column(table))
    keys = {name: unpadded_key(name) for name in set(people)}
    samples, sexes = _samples(table), sexes_in(table)
    return Measurements(
        name=str(table),
        values=values[rows],
        samples=[samples[row] for row in rows],
        sources=[keys[people[row]] for row in rows],
        sessions=[sessions[row] for row in rows],
        sexes=[sexes[row] for row in rows],
    )


def _samples(table: Table) -> list[str]:
    """Q1 and q1 may be one sample, but ann_i and ann_I are two."""
    cells = table.column("sample")
    for row, (cell, first) in enumerate(zip(cells, first_spellings(cells), strict=True)):
        if cell != first:
            raise table.error(row, f"the sample {cell!r} may or may not be {first!r}. Rename one.")
    return cells
