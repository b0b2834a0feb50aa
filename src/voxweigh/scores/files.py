"""Scores and their labels: from one table, or from NIST or Kaldi score and key files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, read_lines, text_lines
from voxweigh.tables import Table, column_key, name_key, read_table, table_of

_SAME = {"1", "+1", "true", "yes", "y", "t", "same", "same_speaker", "ss", "target", "tgt", "tar"}
_DIFFERENT = {"0", "false", "no", "n", "f", "different", "different_speaker", "diff", "ds"} | {
    "nontarget", "non_target", "non", "imp", "impostor", "imposter", "_1",
}  # fmt: skip
_NO_REASON = {"", "0", "false", "no", "none", "-"}


@dataclass(frozen=True)
class ScoreFile:
    """Scores (rows, columns). `same` means something only where a row is `labelled`."""

    table: Table
    scores: Floats
    same: Mask
    labelled: Mask
    refused: Mask


def read_scores(
    path: PathLike,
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
        key: A NIST or Kaldi key file with the labels. Then `path` is their score file.
        same, different: Other words for the labels. With both, rows that have neither stay out.
    """
    if key is None and label and column_key(label) in map(column_key, columns):
        raise InputError(f"{path}: {label} is named as both score and label. Name two columns.")
    if key is None:
        table = labelled = read_table(path, [*columns, *([label] if label else [])])
    elif label is None:
        table, columns = _unlabelled(path)[0], ["score"]
    else:
        (table, labelled), columns, label = _joined(path, key), ["score"], "label"
    scores = np.column_stack([table.numbers(column) for column in columns])
    reasons = table.column("refused")
    refused = _each(reasons, {cell: name_key(cell) not in _NO_REASON for cell in set(reasons)}) > 0
    scores[refused] = 0
    for row in np.flatnonzero(~np.isfinite(scores).all(axis=1))[:1]:
        raise table.error(int(row), "has no finite score. Fill it in or remove the row.")
    labels = _labels(labelled, label, same, different) if label else np.full(len(scores), -1)
    if label and not ((labels == 0).any() and (labels == 1).any()):
        raise InputError(f"{key or path}: needs both same-speaker and different-speaker trials.")
    return ScoreFile(table, scores, labels == 1, labels >= 0, refused)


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


def _unlabelled(path: PathLike) -> tuple[Table, dict[str, int]]:
    """A NIST or Kaldi score file, and each trial's row: a model, a segment and perhaps a side."""
    table = _fields(path)
    sides = (f"side_{extra}" for extra in range(1, len(table.header) - 2))
    rows: dict[str, int] = {}
    for row, trial in enumerate(_trials(table.columns[:-1])):
        if rows.setdefault(trial, row) != row:
            raise table.error(row, "repeats a trial. Keep one line.")
    return replace(table, header=["model", "segment", *sides, "score"]), rows


def _joined(scores_path: PathLike, key_path: PathLike) -> tuple[Table, Table]:
    """The scores of the key's trials, and their labels."""
    (scored, rows), key = _unlabelled(scores_path), _fields(key_path)
    width = len(scored.header) - 1
    if len(key.header) <= width:
        raise key.error(0, f"needs a label, and a trial in {width} fields as in {scores_path}.")
    label_first = next(_trials(key.columns[1 : width + 1])) in rows  # as in VoxCeleb's lists
    label_first &= next(_trials(key.columns[:width])) not in rows
    trials = _trials(key.columns[label_first : width + label_first])
    found = [rows.pop(trial, -1) for trial in trials]
    if -1 in found:
        raise key.error(found.index(-1), f"repeats a trial, or {scores_path} has no score for it.")
    labels = [key.columns[0 if label_first else width]]
    scored = scored.only(found)
    return (
        replace(scored, header=[*scored.header, "label"], columns=scored.columns + labels),
        replace(key, header=["label"], columns=labels),
    )


def _trials(columns: Sequence[Sequence[str]]) -> Iterator[str]:
    return map(" ".join, zip(*columns, strict=True))


def _fields(path: PathLike) -> Table:
    """The lines of a whitespace-separated file, less NIST's header."""
    text = read_lines(path)[0].replace('"', "")  # as R quotes them
    lines = enumerate(map(str.split, text_lines(text)), 1)
    kept = ((n, f) for n, f in lines if f and f[0].lower() != "modelid" and f[0][0] != "#")
    number, first = next(kept, (1, []))
    if len(first) < 3:
        raise InputError(
            f"{path}: needs a model, a segment and a score or label on each line, with spaces "
            "between."
        )

    def checked() -> Iterator[tuple[int, list[str]]]:
        yield number, first
        for line, fields in kept:
            if len(fields) != len(first):
                raise InputError(f"{path}, line {line}: needs {len(first)} fields, as above.")
            yield line, fields

    return table_of(path, [""] * len(first), checked())
