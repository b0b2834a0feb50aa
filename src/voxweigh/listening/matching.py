"""Checking that tables which are joined by `trial` describe the same trials.

Every study numbers its trials from 1, so another study's scores would join without a fault.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath

from voxweigh.scores.files import label_meanings
from voxweigh.tables import Table, name_key, read_table, unpadded_key

_XAB_TRUTHS = ("a", "b", "identical")
_STUDY_MARK = re.compile(r"s[0-9a-f]{8}")  # as `listen create` writes it

# Gives each row's value of one fact about its trial, in one spelling; empty where it is not stated.
_Fact = Callable[[Table], list[str]]


def trial_names(table: Table) -> list[str]:
    """Return each row's trial. 7.0 is 7, but other names stay exact: some differ in case alone."""
    cells = table.written("trial")
    keys = {cell: key if (key := name_key(cell)).isdecimal() else cell for cell in set(cells)}
    return [keys[cell] for cell in cells]


def check_same_trials(tables: Sequence[Table]) -> None:
    """Refuse tables that give one trial two truths, or two pairs of speakers."""
    _check(tables[::-1], "truth", _truths)
    _check(tables[::-1], "pair of speakers", _speakers)


def check_same_study(trial_list: Path, tables: Sequence[Table]) -> None:
    """Refuse the scores of other clips than those in a study's own list of trials."""
    if tables and trial_list.is_file():
        tables = [read_table(trial_list, ["trial"]), *tables]
        _check(tables, "study", _study_marks)
        for option in ("", "a", "b"):
            own = [_rows_of_option(table, option) for table in tables]
            _check(own, "questioned clip", _questioned_clips)


def _check(tables: Sequence[Table], what: str, fact: _Fact) -> None:
    """Raise an error at the first row that contradicts an earlier table."""
    stated: dict[str, tuple[str, Table]] = {}
    for table in tables:
        for row, (trial, value) in enumerate(zip(trial_names(table), fact(table), strict=True)):
            if not value:
                continue
            earlier, holder = stated.setdefault(trial, (value, table))
            if value != earlier and holder is not table:
                raise table.error(
                    row,
                    f"trial {trial[:40]!r} has another {what} in {holder.path}, so the two seem "
                    "to be of different studies. Give the scores of this study's own trials.",
                )


def _truths(table: Table) -> list[str]:
    if table.has("truth"):
        cells = table.column("truth")
    elif table.has("option"):  # there, same_speaker is about one option and not about the trial
        return [""] * len(table)
    else:
        cells = table.column("same_speaker")
    words = list(set(cells))
    truths = {word: name_key(word) for word in words if name_key(word) in _XAB_TRUTHS}
    for word, meaning in zip(words, label_meanings(words, None, None), strict=True):
        if meaning >= 0:
            truths[word] = "same" if meaning else "different"
    return [truths.get(cell, "") for cell in cells]


def _speakers(table: Table) -> list[str]:
    pairs = list(zip(table.column("speaker_a"), table.column("speaker_b"), strict=True))
    keys = {pair: "\n".join(sorted(map(unpadded_key, pair))) for pair in set(pairs) if all(pair)}
    return [keys.get(pair, "") for pair in pairs]


def _study_marks(table: Table) -> list[str]:
    return [cell if _STUDY_MARK.fullmatch(cell) else "" for cell in table.column("study")]


def _rows_of_option(table: Table, option: str) -> Table:
    options = table.column("option")
    return table.only([row for row, cell in enumerate(options) if cell.casefold() == option])


def _questioned_clips(table: Table) -> list[str]:
    """The clips may have been moved or converted for the machine, so only their stems count."""
    return [PureWindowsPath(cell).stem for cell in table.column("questioned")]
