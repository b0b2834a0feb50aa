"""Listeners' responses, from a study or from anyone's table, with what is known of each trial."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, numbered
from voxweigh.errors import InputError
from voxweigh.listening.contrast import compacted
from voxweigh.listening.matching import check_same_study, check_same_trials, trial_names
from voxweigh.listening.session import QUESTIONS
from voxweigh.listening.store import TRIALS, Store, is_study
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import (
    Table,
    TableLike,
    as_table,
    column_key,
    listed,
    name_key,
    read_table,
    table_name,
    write_table,
)

MAX_RESPONSES = 5_000_000

_ANSWER_COLUMNS = ["listener", "trial", "response", "response_ms", "plays", "position", "time"]


@dataclass(frozen=True)
class Column:
    """Text as numbers: cell i is ``names[codes[i]]``. The names are sorted."""

    codes: Integers
    names: list[str]

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Column":
        """Number the distinct texts of some cells."""
        names = sorted(dict.fromkeys(cells))
        number = {name: code for code, name in enumerate(names)}
        return cls(np.fromiter(map(number.__getitem__, cells), int, len(cells)), names)

    def where(self, holds: Callable[[str], bool]) -> Mask:
        """Return a mask of the cells whose text passes a test."""
        mask: Mask = np.array([holds(name) for name in self.names], bool)[self.codes]
        return mask

    def folded(self) -> "Column":
        """Merge names that differ only in case, spacing and the like, spelled as most often."""
        usual: dict[str, str] = {}
        for code in np.argsort(-np.bincount(self.codes, minlength=len(self.names)), kind="stable"):
            usual.setdefault(name_key(self.names[code]), self.names[code])
        merged = Column.of([usual[name_key(name)] for name in self.names])
        return Column(merged.codes[self.codes], merged.names)


class Responses:
    """A table with a row for each response. Other tables add columns to it, by `trial`."""

    def __init__(self, responses: TableLike, others: Sequence[TableLike] = ()) -> None:
        given = as_table(responses, "responses")
        self.others = [read_table(as_table(other, "trials"), ["trial"]) for other in others]
        self.is_study = False
        if isinstance(given, str | os.PathLike) and is_study(given):
            self.is_study = True
            self.table, trials = _study_tables(given)
            check_same_study(self.table.path.with_name(TRIALS), self.others)
            self.others.append(trials)
        else:
            self.table = read_table(given, ["listener", "trial", "response"], MAX_RESPONSES)
        if others:
            check_same_trials([*self.others, self.table])
        self.listener, self.trial = self.column("listener"), Column.of(trial_names(self.table))
        for name, column in (("listener", self.listener), ("trial", self.trial)):
            if column.names[0] == "":
                raise self.table.error(int(column.codes.argmin()), f"has no {name}. Fill it in.")

    def has(self, name: str) -> bool:
        """Return whether any of the tables has this column."""
        return any(table.has(name) for table in (self.table, *self.others))

    def machines(self, score: str) -> list[str]:
        """Return a name for each table's column of scores that is called `score`.

        Where several tables have one, each is renamed after its table, as in ``score (a.csv)``.
        """
        options = ("", "_a", "_b")
        titles = [score + option for option in options]
        tables = [self.table, *self.others]
        holders = [at for at, table in enumerate(tables) if any(map(table.has, titles))]
        if len(holders) < 2:
            return [score]
        files = [table_name(tables[at]) for at in holders]
        if len(set(map(column_key, files))) < len(files):
            files = [f"table {number}" for number in range(1, len(files) + 1)]
        names = [f"{score} ({file})" for file in files]
        for at, name in zip(holders, names, strict=True):
            tables[at] = tables[at].renamed({score + option: name + option for option in options})
        self.table, *self.others = tables
        return names

    def column(self, name: str) -> Column:
        """Return a cell for each response; empty where another table lacks the trial."""
        if self.table.has(name):
            return Column.of(self.table.column(name)).folded()
        table = self._holder(name)
        found = Column.of([*table.column(name), ""])
        used, codes = compacted(found.codes[self._rows(table, found.codes)])
        return Column(codes, [found.names[code] for code in used]).folded()

    def numbers(self, name: str, *, option: str = "") -> Floats:
        """Return a number or NaN for each response. `option` picks the rows for a or for b."""
        in_responses = self.table.has(name) and not option
        table = self.table if in_responses else self._holder(name)
        if option:
            options = table.column("option")
            table = table.only([n for n, cell in enumerate(options) if cell.casefold() == option])
        values = table.numbers(name)
        if table is self.table:
            return values
        rows = self._rows(table, numbered(values))
        return np.append(values, np.nan)[rows]  # a missing trial's row is -1

    def per_trial(self, name: str, values: Floats | Integers) -> Floats:
        """Return one value for each trial from a value for each response, which must agree."""
        found = np.empty(len(self.trial.names))
        found[self.trial.codes] = values
        repeated = found[self.trial.codes]
        both_missing = np.isnan(repeated) & np.isnan(values)
        conflicts = np.flatnonzero((repeated != values) & ~both_missing)
        if len(conflicts):
            row = conflicts[0]
            trial = self.trial.names[self.trial.codes[row]]
            raise self.table.error(
                int(row),
                f"trial {trial[:40]!r} has another {name} on a later line. Make them agree, or "
                "give each trial a name of its own.",
            )
        return found

    def notes(self) -> list[str]:
        """Return a note if a listener answered a trial more than once."""
        pairs = np.sort(self.listener.codes * len(self.trial.names) + self.trial.codes)
        repeats = int((np.diff(pairs) == 0).sum())
        if not repeats:
            return []
        return [
            f"{repeats:,} rows repeat a listener and a trial. Each counts as a further response."
        ]

    def _holder(self, name: str) -> Table:
        """Return the first further table that has this column."""
        for table in self.others:
            if table.has(name):
                return table
        titles = dict.fromkeys(t for table in (self.table, *self.others) for t in table.header)
        raise InputError(
            f"{self.table.path}: has no column {name!r}, only {listed([*titles], 30)}."
        )

    def _rows(self, table: Table, codes: Integers) -> Integers:
        """Return for each response its trial's row in `table`, or -1.

        `codes` stand for the rows' values. Rows of one trial must have the same code.
        """
        rows: dict[str, int] = {}
        for row, trial in enumerate(trial_names(table)):
            if codes[rows.setdefault(trial, row)] != codes[row]:
                raise table.error(row, f"trial {trial[:40]!r} is there twice. Keep one row.")
        found = np.array([rows.get(trial, -1) for trial in self.trial.names])
        if found.max() < 0:
            raise InputError(f"{table.path}: names none of the trials of {self.table.path}.")
        by_response: Integers = found[self.trial.codes]
        return by_response


def blank_note(column: str, count: int) -> str:
    """Return the note on responses that a split by this column has no place for."""
    return f"{count:,} responses have no {column}. They are in the totals, but in no group by it."


def export_responses(study: PathLike, output: PathLike, *, overwrite: bool = False) -> int:
    """Write a study's responses as one CSV table, and return their number.

    Args:
        study: The study's folder.
        output: The table. It has a row for each response, with the facts of its trial and listener.
        overwrite: Replace `output` even if it is no earlier export of this study.
    """
    answers, trials = _study_tables(study)
    files = answers.path, answers.path.with_name(TRIALS)
    output = claim_output(output, [answers.path.parent], protected=files, overwrite=overwrite)
    facts = {row[0]: row[1:] for row in trials.rows}
    rows = ([*row, *facts[row[1]]] for row in answers.rows)
    write_table(output, [*answers.header, *trials.header[1:]], rows)
    return len(answers)


def _study_tables(path: PathLike) -> tuple[Table, Table]:
    """Return a study's table of responses, and its table of the facts of each trial."""
    with closing(Store(path)) as store:
        answers, trials, forms = store.answers(), store.trials(), store.questionnaires()
        file, is_xab = store.file, store.settings["design"] == "xab"
    if not answers:
        raise InputError(f"{path}: has no responses yet. Open it with `serve --study`.")
    header = _ANSWER_COLUMNS + [f"listener_{name}" for name in QUESTIONS]
    if is_xab:
        header.append("first")
    else:
        header.append("training_plays")
    rows = []
    for answer in answers:
        if is_xab:  # the store holds the button; the table holds the trial's option
            first, second = ("b", "a") if answer.swapped else ("a", "b")
            answer = answer._replace(response=first if answer.response == "A" else second)
        row = [str(cell) for cell in answer[: len(_ANSWER_COLUMNS)]]
        row += [forms[answer.listener][name] for name in QUESTIONS]
        if is_xab:
            row.append(first)
        else:
            row.append(str(answer.training_plays))
        rows.append(row)
    names = list(next(iter(trials.values())))
    facts = [[trial, *(each[name] for name in names)] for trial, each in trials.items()]
    return Table.of(file, header, rows), Table.of(file, ["trial", *names], facts)
