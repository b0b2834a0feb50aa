"""Reading embeddings that were made elsewhere: NumPy archives, Kaldi's files and tables."""

import io
import os
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.encoders.kaldi_vectors import read_ark, read_scp, vector_at
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, read_bytes
from voxweigh.tables import Table, TableLike, read_table

EmbeddingsLike: TypeAlias = TableLike | Sequence[PathLike]
_Entries: TypeAlias = Iterator[tuple[str, Any]]

MAX_BYTES = 2_000_000_000
MAX_DIMENSIONS = 4096
NAME_COLUMNS = ("utterance", "utt", "utt_id", "id", "key", "path", "file", "name")

_VECTOR_COLUMNS = ("embedding", "vector")
_NUMBERED_TITLE = re.compile(r"(\D*)(\d{1,9})\]?")


@dataclass(frozen=True)
class Embeddings:
    """Vectors of one length by name, and the files that they were read from."""

    vectors: Mapping[str, Floats]
    dimensions: int
    files: Sequence[PathLike]

    def names_for(self, cells: Iterable[str]) -> dict[str, str]:
        """Return the name of the embedding that each cell means, for those that mean one.

        A path also finds a name that lacks its extension or its folders, unless another of the
        cells would find that name too.
        """
        found = {}
        for cell in set(cells):
            path = PurePosixPath(cell.replace("\\", "/"))
            spellings = (cell, str(path), str(path.parent / path.stem), path.name, path.stem)
            if name := next((each for each in spellings if each in self.vectors), None):
                found[cell] = name
        claims = Counter(found.values())
        return {cell: name for cell, name in found.items() if cell == name or claims[name] == 1}


def read_embeddings(given: EmbeddingsLike) -> Embeddings:
    """Read one or more files of embeddings, a frame of them, or a dict of vectors by name."""
    vectors: dict[str, Floats] = {}
    files: list[PathLike] = []
    parts = given if isinstance(given, list | tuple) else [given]
    dimensions = 0
    for part in parts:
        origin = os.fspath(part) if isinstance(part, str | os.PathLike) else "<embeddings>"
        for name, values in _entries(part, files):
            vector = _as_vector(origin, name, values)
            if vectors and len(vector) != dimensions:
                raise InputError(
                    f"{origin}: {name[:40]!r} has {len(vector)} dimensions, and those before it "
                    f"have {dimensions}. Give embeddings from one engine."
                )
            if name in vectors and not np.array_equal(vectors[name], vector, equal_nan=True):
                raise InputError(f"{origin}: two embeddings are named {name[:40]!r}. Rename one.")
            vectors[name], dimensions = vector, len(vector)
    if not vectors:
        raise InputError(f"{', '.join(map(str, files))}: holds no embeddings.")
    return Embeddings(vectors, dimensions, files)


def _entries(given: Any, files: list[PathLike]) -> _Entries:
    """Yield names and values, and add each file that is read to `files`."""
    if not isinstance(given, str | os.PathLike):
        is_vectors = isinstance(given, Mapping) and not set(NAME_COLUMNS) & set(given)
        if is_vectors:
            yield from ((str(name), values) for name, values in given.items())
        else:
            yield from _table_entries(read_table(given, []))
        return
    path = Path(given)
    files.append(path)
    if path.suffix.lower() == ".npz":
        yield from _npz_entries(path)
    elif path.suffix.lower() == ".ark":
        yield from read_ark(path, read_bytes(path, MAX_BYTES))
    elif path.suffix.lower() == ".scp":
        by_archive = defaultdict(list)
        for name, archive, offset in read_scp(path):
            by_archive[archive].append((name, offset))
        for archive, places in by_archive.items():
            files.append(archive)
            content = read_bytes(archive, MAX_BYTES)
            yield from ((name, vector_at(archive, content, name, at)) for name, at in places)
    else:
        yield from _table_entries(read_table(path, [NAME_COLUMNS]))


def _npz_entries(path: Path) -> _Entries:
    """Yield from an array for each name, or from an array of names beside one of vectors."""
    content = io.BytesIO(read_bytes(path, MAX_BYTES))
    try:
        if sum(each.file_size for each in zipfile.ZipFile(content).infolist()) > MAX_BYTES:
            raise InputError(f"{path}: unpacks to over {MAX_BYTES // 10**6:,} MB. Split it.")
        content.seek(0)
        with np.load(content, allow_pickle=False) as archive:
            arrays = {name: np.asarray(array) for name, array in archive.items()}
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and numpy have a dozen kinds between them
        raise InputError(
            f"{path}: is damaged, or holds Python objects, which are never loaded. Save its names "
            "as an array of strings."
        ) from error
    texts = {key: each for key, each in arrays.items() if each.dtype.kind in "SU" and each.ndim}
    if not texts:
        yield from arrays.items()
        return
    named = [each for key, each in texts.items() if key.removesuffix("s") in NAME_COLUMNS]
    candidates = named if len(texts) > 1 else list(texts.values())
    matrices = [each for each in arrays.values() if each.ndim > 1]
    if len(candidates) != 1 or len(matrices) != 1 or len(candidates[0]) != len(matrices[0]):
        raise InputError(
            f"{path}: needs an array `names`, and one matrix with a row for each name. Or give "
            "each embedding an array of its own."
        )
    names = candidates[0].tolist()
    for name, values in zip(names, matrices[0], strict=True):
        yield name.decode(errors="replace") if isinstance(name, bytes) else str(name), values


def _table_entries(table: Table) -> _Entries:
    """Yield from numbered columns such as `e0`, `e1` and so on, or from one that lists numbers."""
    column = next((name for name in NAME_COLUMNS if table.has(name)), None)
    if column is None:
        raise InputError(f"{table.path}: needs a column named {' or '.join(NAME_COLUMNS)}.")
    names = table.written(column)
    if listing := next((name for name in _VECTOR_COLUMNS if table.has(name)), None):
        for name, cell in zip(names, table.column(listing), strict=True):
            yield name, re.findall(r"[^\s,;|\[\]()]+", cell)
        return
    families = defaultdict(list)
    for title in table.header:
        if found := _NUMBERED_TITLE.fullmatch(title):
            families[found[1].lower()].append((int(found[2]), title))
    largest = max(families.values(), key=len, default=[])
    titles = sorted(largest)
    if len(titles) < 2:
        raise InputError(
            f"{table.path}: needs a numbered column for each dimension, such as e0, e1 and so on, "
            "or one column named embedding."
        )
    matrix = np.column_stack([table.numbers(title) for _, title in titles])
    yield from zip(names, matrix, strict=True)


def _as_vector(origin: str, name: str, values: Any) -> Floats:
    problem = f"{origin}: {name[:40]!r} is not one vector of 2 to {MAX_DIMENSIONS:,} numbers."
    try:
        with np.errstate(over="ignore"):  # an infinite one is refused where it is used
            vector = np.asarray(values, np.float32).squeeze()
    except (TypeError, ValueError) as error:
        raise InputError(problem) from error
    if vector.ndim != 1 or not 2 <= len(vector) <= MAX_DIMENSIONS:
        raise InputError(f"{problem} Give each embedding a name.")
    return vector
