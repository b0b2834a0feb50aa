"""Tables of trials: which recordings, and which parts of them, to compare."""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Integers
from voxweigh.audio.source import Source
from voxweigh.tables import Table, TableLike, read_table
from voxweigh.trials.selections import read_sources


@dataclass(frozen=True)
class TrialList:
    """Each distinct source once. `pairs` index `questioned` and `known`, a row for each trial."""

    table: Table
    questioned: list[tuple[Source, ...]]
    known: list[tuple[Source, ...]]
    pairs: Integers


def read_trials(trials: TableLike) -> TrialList:
    """Read a table with the columns `questioned` and `known`, and each side's settings."""
    table = read_table(trials, ["questioned", "known"])
    # A recording that is on both sides, or in several groups, is then analysed only once.
    distinct: dict[tuple[object, ...], Source] = {}
    groups, columns = {}, []
    for side in ("questioned", "known"):
        numbers: dict[tuple[Source, ...], int] = {}
        rows = read_sources(table, side)
        columns.append([numbers.setdefault(group, len(numbers)) for group in rows])
        groups[side] = [
            tuple(distinct.setdefault(tuple(vars(source).values()), source) for source in group)
            for group in numbers
        ]
    return TrialList(table, groups["questioned"], groups["known"], np.array(columns).T)
