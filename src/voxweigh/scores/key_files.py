"""NIST, Kaldi and VoxCeleb lists of scores and of labels, with spaces between the fields."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from voxweigh.errors import InputError
from voxweigh.storage import PathLike
from voxweigh.tables import Table, table_of
from voxweigh.text_files import read_lines, text_lines


def read_score_list(path: PathLike) -> tuple[Table, dict[str, int]]:
    """Return a score file, and the row of each trial: a model, a segment, perhaps a side."""
    table = _fields(path)
    sides = (f"side_{extra}" for extra in range(1, len(table.header) - 2))
    rows: dict[str, int] = {}
    for row, trial in enumerate(_trials(table.columns[:-1])):
        if rows.setdefault(trial, row) != row:
            raise table.error(row, "repeats a trial. Keep one line.")
    return replace(table, header=["model", "segment", *sides, "score"]), rows


def read_keyed_scores(scores_path: PathLike, key_path: PathLike) -> tuple[Table, Table]:
    """Return the scores of the key's trials, and their labels."""
    (scored, rows), key = read_score_list(scores_path), _fields(key_path)
    width = len(scored.header) - 1
    if len(key.header) <= width:
        raise key.error(0, f"needs a label, and a trial in {width} fields as in {scores_path}.")
    leading, following = key.columns[:width], key.columns[1 : width + 1]
    if next(_trials(following)) in rows and next(_trials(leading)) not in rows:
        trials, labels = following, key.columns[0]  # the label comes first, as in VoxCeleb's lists
    else:
        trials, labels = leading, key.columns[width]
    found = [rows.pop(trial, -1) for trial in _trials(trials)]
    if -1 in found:
        raise key.error(found.index(-1), f"repeats a trial, or {scores_path} has no score for it.")
    scored = scored.only(found)
    return (
        replace(scored, header=[*scored.header, "label"], columns=[*scored.columns, labels]),
        replace(key, header=["label"], columns=[labels]),
    )


def _trials(columns: Sequence[Sequence[str]]) -> Iterator[str]:
    return map(" ".join, zip(*columns, strict=True))


def _fields(path: PathLike) -> Table:
    """Return the lines of a whitespace-separated file, less NIST's header."""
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
