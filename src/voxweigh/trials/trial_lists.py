"""Tables of trials: which recordings, and which parts of them, to compare."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Integers
from voxweigh.audio.source import FILE_SETTINGS, SETTINGS, Source
from voxweigh.storage import PathLike
from voxweigh.tables import Table, name_key, read_table


@dataclass(frozen=True)
class TrialList:
    """Each distinct source once. `pairs` index `questioned` and `known`, a row for each trial."""

    table: Table
    questioned: list[tuple[Source, ...]]
    known: list[tuple[Source, ...]]
    pairs: Integers


def read_trials(path: PathLike) -> TrialList:
    table = read_table(path, ["questioned", "known"])
    sources: dict[tuple[object, ...], Source] = {}
    sides, columns = [], []
    for side in ("questioned", "known"):
        cells = zip(
            *map(table.column, [side, *(f"{side}_{name}" for name in SETTINGS)]), strict=True
        )
        numbers: dict[tuple[str, ...], int] = {}
        groups: list[tuple[Source, ...]] = []
        column = []
        for row, key in enumerate(cells):
            if key not in numbers:
                numbers[key] = len(groups)
                found = row_sources(table, row, key[0], dict(zip(SETTINGS, key[1:], strict=True)))
                groups.append(tuple(sources.setdefault(tuple(vars(s).values()), s) for s in found))
            column.append(numbers[key])
        sides.append(groups)
        columns.append(column)
    return TrialList(table, sides[0], sides[1], np.array(columns).T)


def setting_columns(table: Table) -> dict[str, list[str]]:
    """A manifest's settings, less the columns that only happen to have such a name."""
    unused = [] if table.has("labels") else ["tier", "label"]
    if not any(name_key(cell).isdecimal() for cell in set(table.column("voice"))):
        unused.append("voice")  # as for modal and whisper
    return {name: table.column(name) for name in SETTINGS if table.has(name) and name not in unused}


def row_sources(table: Table, row: int, cell: str, cells: Mapping[str, str]) -> Iterator[Source]:
    """The files that a cell names, with a row's settings. A setting may list one value a file."""
    paths: list[Path] = table.resolve_many(cell)
    for number, path in enumerate(paths):
        settings: dict[str, Any] = {}
        for name, text in cells.items():
            values = text.split("|") if len(paths) > 1 and "|" in text else [text] * len(paths)
            if len(values) != len(paths):
                raise table.error(
                    row, f"has {len(values)} values of {name} for {len(paths)} files."
                )
            if value := values[number].strip():
                settings[name] = _setting(table, row, name, value)
        yield Source(path, **settings)


def _setting(table: Table, row: int, name: str, value: str) -> object:
    if SETTINGS[name] is int:
        whole = name_key(value)
        if not whole.isdecimal() or len(whole) > 9:
            raise table.error(row, f"{name} is {value[:40]!r}. Write a whole number.")
        return int(whole)
    return table.resolve(value) if name in FILE_SETTINGS else value
