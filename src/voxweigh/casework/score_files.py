"""Scores and their labels: from one table, or from NIST or Kaldi score and key files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats, Mask
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, read_text
from voxweigh.tables import Table, column_key, read_table

_SAME = {"1", "true", "yes", "y", "t", "same", "same_speaker", "ss", "target", "tgt", "tar"}
_DIFFERENT = {"0", "false", "no", "n", "f", "different", "different_speaker", "diff", "ds"} | {
    "nontarget", "non_target", "non", "imp", "impostor", "imposter", "_1",
}  # fmt: skip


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
    """Read score `columns` and labels. A row with a `refused` reason and no score gets 0.

    Args:
        label: The column of labels, such as 1 and 0, or target and nontarget; None for no labels.
        key: A NIST or Kaldi key file with the labels. Then `path` is their score file.
        same, different: Other words for the labels. With both, rows that have neither stay out.
    """
    if key is not None and label is None:
        table, columns = _unlabelled(path), ["score"]
    elif key is not None:
        table, columns, label = _joined(path, key), ["score"], "label"
    else:
        table = read_table(path, [*columns, *([label] if label else [])])
    scores = np.column_stack([table.numbers(column) for column in columns])
    refused = np.array([bool(reason) for reason in table.column("refused")])
    scores[refused[:, None] & np.isnan(scores)] = 0
    for row in np.flatnonzero(~np.isfinite(scores).all(axis=1))[:1]:
        raise table.error(int(row), "has no finite score. Fill it in or remove the row.")
    labels = _labels(table, label, same, different) if label else np.full(len(scores), -1)
    if label and not {0, 1} <= set(np.unique(labels).tolist()):
        raise InputError(f"{key or path}: needs both same-speaker and different-speaker trials.")
    return ScoreFile(table, scores, labels == 1, labels >= 0, refused)


def label_meanings(labels: Sequence[str], same: str | None, different: str | None) -> list[int]:
    """For each label: 1 for same speaker, 0 for different, -1 for neither."""
    meanings = dict.fromkeys([column_key(different)] if different else _DIFFERENT, 0)
    meanings |= dict.fromkeys([column_key(same)] if same else _SAME, 1)
    found = []
    for word in map(column_key, labels):
        whole = word.replace(",", ".").rstrip("0").removesuffix(".") if word[1:2] in ".," else word
        found.append(meanings.get(word, meanings.get(whole, -1) if word else -1))
    return found


def _labels(table: Table, label: str, same: str | None, different: str | None) -> Floats:
    """1 for same speaker, 0 for different, -1 for a row to leave out."""
    cells = table.column(label)
    distinct = list(dict.fromkeys(cells))
    known = dict(zip(distinct, label_meanings(distinct, same, different), strict=True))
    for cell in distinct:
        if known[cell] < 0 and not (same and different):
            raise table.error(
                cells.index(cell),
                f"the label {cell[:40]!r} is neither same nor different. Use 1 and 0, or name "
                "the two labels with --same and --different.",
            )
    return np.array([known[cell] for cell in cells])


def _unlabelled(path: PathLike) -> Table:
    """A NIST or Kaldi score file. A trial is a model, a segment and perhaps a side."""
    numbered = _fields(path)
    lines, rows = [line for line, _ in numbered], [fields for _, fields in numbered]
    if len(rows[0]) < 3:
        raise InputError(f"{path}: needs a model, a segment and a score on each line.")
    seen = set()
    for line, fields in numbered:
        if len(fields) != len(rows[0]) or tuple(fields[:-1]) in seen:
            raise InputError(f"{path}, line {line}: repeats a trial, or has other fields.")
        seen.add(tuple(fields[:-1]))
    sides = (f"side_{extra}" for extra in range(1, len(rows[0]) - 2))
    return Table(Path(path), ["model", "segment", *sides, "score"], rows, lines)


def _joined(scores_path: PathLike, key_path: PathLike) -> Table:
    """Each trial of the key with its score."""
    scored = _unlabelled(scores_path)
    width = len(scored.header) - 1
    by_trial = {
        tuple(row[:-1]): (line, row[-1])
        for line, row in zip(scored.lines, scored.rows, strict=True)
    }
    table = Table(scored.path, [*scored.header, "label"], [], [])
    for line, fields in _fields(key_path):
        # VoxCeleb's lists put the label first.
        for trial, label in ((fields[:width], fields[width : width + 1]), (fields[1:], fields[:1])):
            if label and (found := by_trial.get(tuple(trial))):
                table.rows.append([*trial, found[1], *label])
                table.lines.append(found[0])
                break
        else:
            raise InputError(
                f"{key_path}, line {line}: has no label, or {scores_path} has no score for this "
                "trial."
            )
    return table


def _fields(path: PathLike) -> list[tuple[int, list[str]]]:
    """The numbered lines of a whitespace-separated file, less NIST's header."""
    lines = [(n, line.split()) for n, line in enumerate(read_text(path).splitlines(), 1)]
    kept = [(n, f) for n, f in lines if f and f[0].lower() != "modelid" and f[0][0] != "#"]
    if not kept:
        raise InputError(f"{path}: holds no trials.")
    return kept
