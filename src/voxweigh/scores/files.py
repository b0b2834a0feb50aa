"""Scores and their labels: from arrays, one table, or NIST or Kaldi score and key files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxweigh.arrays import Floats, Integers, Mask, numbered
from voxweigh.errors import InputError
from voxweigh.receipts import Input
from voxweigh.scores.key_files import read_keyed_scores, read_score_list
from voxweigh.storage import PathLike
from voxweigh.tables import (
    Table,
    TableLike,
    as_table,
    column_key,
    first_spellings,
    listed,
    name_key,
    read_table,
    table_inputs,
)
from voxweigh.tables.frames import is_in_memory

_SAME = {"1", "+1", "true", "yes", "y", "t", "same", "same_speaker", "ss", "target", "tgt", "tar"}
_DIFFERENT = {"0", "false", "no", "n", "f", "different", "different_speaker", "diff", "ds"} | {
    "nontarget", "non_target", "non", "imp", "impostor", "imposter", "_1",
}  # fmt: skip
_NO_REASON = {"", "0", "false", "no", "none", "-"}
_ROWS_NAMED = 10
_SIDES = (
    ("a", "b"),
    ("1", "2"),
    ("questioned", "known"),
    ("test", "enrol"),
    ("test", "enroll"),
    ("test", "model"),
)
_SPEAKER_TITLES = ("speaker_{}", "speaker{}", "{}_speaker", "spk_{}", "spk{}", "{}_spk")


@dataclass(frozen=True)
class ScoreFile:
    """A row for each trial.

    Attributes:
        table: Where the rows stand. It has no columns where the scores came as an array.
        columns: The names of the columns of `scores`, whose shape is (rows, columns).
        same: It means something only where a row is `labelled`.
        refused: Where the table gives a reason in place of a score, which is then 0.
        key: The file that holds the labels, if it is another.
    """

    table: Table
    columns: Sequence[str]
    scores: Floats
    same: Mask
    labelled: Mask
    refused: Mask
    key: PathLike | None = None

    @property
    def name(self) -> str:
        return str(self.table) if self.table.header else "array"

    def reasons(self) -> NDArray[np.object_]:
        """Return the table's reason for each refused row, and an empty text for the others."""
        return np.where(self.refused, np.array(self.table.column("refused"), object), "")

    def inputs(self) -> list[Input]:
        """Return what tells `claim_output` whose result this is."""
        return table_inputs(self.table, self.key) if self.table.header else [self.scores]

    def listed(self, rows: Mask) -> str:
        """Return the first of these rows in words, with their places and scores."""
        found, table = np.flatnonzero(rows).tolist(), self.table
        named = [
            f"{table.row_word} {table.lines[row]} ({', '.join(f'{s:g}' for s in self.scores[row])})"
            for row in found[:_ROWS_NAMED]
        ]
        if len(found) > _ROWS_NAMED:
            named.append(f"and {len(found) - _ROWS_NAMED:,} more")
        return f"{table.path.name}, {', '.join(named)}"


def given_scores(
    scores: Any, labels: ArrayLike | None, columns: Sequence[str], **layout: Any
) -> ScoreFile:
    """Return the scores of a table, as `read_scores` does, or of an array with its `labels`."""
    is_table = isinstance(scores, str | os.PathLike) or is_in_memory(scores)
    if is_table and labels is None:
        return read_scores(scores, columns, **layout)
    if isinstance(scores, str | os.PathLike):
        raise InputError(f"{scores}: a file holds its own labels. Name their column with label=.")
    try:
        values = np.atleast_1d(np.asarray(scores, float))
    except (TypeError, ValueError) as error:
        raise InputError(f"The scores must be an array of numbers ({error}).") from error
    if values.ndim > 2 or not values.size:
        raise InputError("The scores must have the shape (trials,) or (trials, systems).")
    values = values.reshape(len(values), -1)
    if is_table:  # a frame whose columns are all scores
        columns = [str(name) for name in scores.columns]
    elif len(columns) != values.shape[1]:
        columns = [f"score_{number}" for number in range(1, values.shape[1] + 1)]
    table = Table(Path("<scores>"), [], [], range(len(values)), row_word="row")
    _check_finite(table, values)
    nothing = np.zeros(len(values), bool)
    if layout.get("label", "") is None:
        return ScoreFile(table, columns, values, same=nothing, labelled=nothing, refused=nothing)
    given = np.asarray(labels)
    same = given if given.dtype == bool else given == 1
    if given.shape != (len(values),) or not (given.dtype == bool or (same | (given == 0)).all()):
        raise InputError("Give a label for each score: 1 for same speaker, 0 for different.")
    return ScoreFile(table, columns, values, same=same, labelled=~nothing, refused=nothing)


def read_scores(
    scores: TableLike,
    columns: Sequence[str],
    *,
    label: str | None = "same_speaker",
    key: PathLike | None = None,
    same: str | None = None,
    different: str | None = None,
) -> ScoreFile:
    """Read score `columns` and labels. A row with a `refused` reason gets 0.

    Args:
        label: The column of labels, such as 1 and 0, or target and nontarget; None for no labels.
        key: A NIST or Kaldi key file with the labels. Then `scores` is their score file.
        same, different: Other words for the labels. With both, rows that have neither stay out.
    """
    path = as_table(scores, "scores")
    if key is None and label and column_key(label) in map(column_key, columns):
        raise InputError(f"{path}: {label} is named as both score and label. Name two columns.")
    if key is None:
        table = labelled = read_table(path, [*columns, *([label] if label else [])])
    elif isinstance(path, Table):
        raise InputError("A key goes with a NIST or Kaldi score file. Put the labels in the frame.")
    elif label is None:
        table, columns = read_score_list(path)[0], ["score"]
    else:
        (table, labelled), columns, label = read_keyed_scores(path, key), ["score"], "label"
    values = np.column_stack([table.numbers(column) for column in columns])
    reasons = table.column("refused")
    refused = _each(reasons, {cell: name_key(cell) not in _NO_REASON for cell in set(reasons)}) > 0
    values[refused] = 0
    _check_finite(table, values)
    labels = _labels(labelled, label, same, different) if label else np.full(len(values), -1)
    if label and not ((labels == 0).any() and (labels == 1).any()):
        raise InputError(f"{key or path}: needs both same-speaker and different-speaker trials.")
    return ScoreFile(
        table, columns, values, same=labels == 1, labelled=labels >= 0, refused=refused, key=key
    )


def speaker_columns(table: Table) -> list[str] | None:
    """Return the two columns whose titles plainly name a trial's speakers, if there are such."""
    for sides, title in product(_SIDES, _SPEAKER_TITLES):
        columns = [title.format(side) for side in sides]
        if all(map(table.has, columns)):
            return columns
    return None


def speaker_numbers(found: ScoreFile, speakers: Any, rows: Mask) -> Integers:
    """Return numbers for the two speakers of these rows, shape (rows, 2).

    `speakers` is the titles of two columns, or the names themselves in two columns or two rows.
    """
    table, given = found.table, np.asarray(speakers)
    if given.shape == (len(table), 2):
        cells = given.T.astype(str).ravel().tolist()
    elif given.shape == (2, len(table)):
        cells = given.astype(str).ravel().tolist()
    elif not table.header:
        raise InputError(f"Give two speakers for each score, in the shape ({len(table)}, 2).")
    elif given.shape == (2,) and all(map(table.has, given.astype(str))):
        cells = table.column(str(given[0])) + table.column(str(given[1]))
    else:
        raise InputError(f"{table.path}: name two speaker columns from {listed(table.header)}.")
    cells = first_spellings(["" if cell in ("nan", "None") else cell for cell in cells])
    number = {name: at for at, name in enumerate(sorted(set(cells), key=name_key))}
    names = np.array([number[cell] for cell in cells]).reshape(2, -1).T
    if (empty := rows & (names == number.get("", -1)).any(axis=1)).any():
        raise table.error(int(empty.argmax()), "a speaker is empty or NA. Fill it in.")
    if (wrong := rows & ((names[:, 0] == names[:, 1]) != found.same)).any():
        raise table.error(int(wrong.argmax()), "its speakers and its label disagree. Correct one.")
    return numbered(names[rows]).reshape(-1, 2)


def _check_finite(table: Table, scores: Floats) -> None:
    if not np.isfinite(scores).all():
        row = int(np.isfinite(scores).all(axis=1).argmin())
        raise table.error(row, "has no finite score. Fill it in or remove the row.")


def label_meanings(labels: Sequence[str], same: str | None, different: str | None) -> list[int]:
    """For each label: 1 for same speaker, 0 for different, -1 for neither."""
    meanings = dict.fromkeys([_word(different)] if different else _DIFFERENT, 0)
    meanings |= dict.fromkeys([_word(same)] if same else _SAME, 1)
    return [meanings.get(_word(label), -1) for label in labels]


def _word(label: str) -> str:
    return column_key(name_key(label)) or label


def _labels(table: Table, label: str, same: str | None, different: str | None) -> Integers:
    """1 for same speaker, 0 for different, -1 for a row to leave out."""
    cells = table.column(label)
    distinct = list(dict.fromkeys(cells))
    known = dict(zip(distinct, label_meanings(distinct, same, different), strict=True))
    for cell in distinct:
        # Beside 0 and 1, -1 usually stands for unknown.
        is_third = name_key(cell) == "-1" and "0" in map(name_key, distinct)
        if (known[cell] < 0 or is_third) and not (same and different):
            raise table.error(
                cells.index(cell),
                f"the label {cell[:40]!r} is neither same nor different. Use 1 and 0, or name "
                "the two labels with --same and --different.",
            )
    return _each(cells, known)


def _each(cells: Sequence[str], meanings: Mapping[str, int]) -> Integers:
    return np.fromiter(map(meanings.__getitem__, cells), np.int8, len(cells))
