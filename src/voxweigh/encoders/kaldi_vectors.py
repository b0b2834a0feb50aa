"""Reading vectors from Kaldi's ark and scp files, as at https://kaldi-asr.org/doc/io.html.

Other readers run the commands that an scp file names, or load pickles from an archive. This one
reads numbers only.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.errors import InputError
from voxweigh.text_files import read_lines, text_lines

_KEY = re.compile(rb"\s*+(\S++)\s")
# Float or double; then a vector's length, or the width of a matrix with one row.
_BINARY = re.compile(rb"\0B([FD])(?:V |M \x04\x01\0\0\0)\x04(.{4})", re.DOTALL)
_TEXT = re.compile(rb"\s*+\[\s*+([^\]\n]*+)\s*+\]")
_PLACE = re.compile(r"(.+):(\d{1,15})")


def read_ark(path: Path, content: bytes) -> Iterator[tuple[str, Floats]]:
    """Yield each key and vector of a binary or text archive."""
    end = 3 if content.startswith(b"\xef\xbb\xbf") else 0
    last = len(content.rstrip())
    while end < last:
        key = _KEY.match(content, end)
        if not key:
            raise InputError(f"{path}: ends in the middle of an entry. Copy it again.")
        name = key[1].decode(errors="replace")
        vector, end = _vector(path, name, content, key.end())
        yield name, vector


def read_scp(path: Path) -> Iterator[tuple[str, Path, int]]:
    """Yield each key of a script file, with its archive and its place there in bytes."""

    @cache
    def archive(written: str) -> Path:
        # Paths are relative to the recipe, some levels up, or are those of another machine.
        folder = path.absolute().parent
        places = [base / written for base in (folder, *folder.parents, Path.cwd())]
        places.append(folder / Path(written).name)
        return next((place for place in places if place.is_file()), places[0])

    for number, line in enumerate(text_lines(read_lines(path)[0]), 1):
        if words := line.split(maxsplit=1):
            place = _PLACE.fullmatch(words[-1].strip())
            if len(words) < 2 or not place:
                raise InputError(
                    f"{path}, line {number}: is not a key and a place such as xvector.ark:12. "
                    "Commands are never run. Give the archive itself."
                )
            yield words[0], archive(place[1]), int(place[2])


def vector_at(path: Path, content: bytes, name: str, offset: int) -> Floats:
    """Return the vector that a script file places at `offset` of an archive."""
    if not content[max(0, offset - 1000) : offset].endswith(f"{name} ".encode()):
        raise InputError(
            f"{path}: does not hold {name[:40]!r} where its scp file says. Give the archive "
            "itself, or the scp file that was written with it."
        )
    return _vector(path, name, content, offset)[0]


def _vector(path: Path, name: str, content: bytes, start: int) -> tuple[Floats, int]:
    """Return the vector that begins at `start`, and where it ends."""
    try:
        if found := _BINARY.match(content, start):
            kind = "<f4" if found[1] == b"F" else "<f8"
            vector = np.frombuffer(content, kind, int.from_bytes(found[2], "little"), found.end())
            return vector, found.end() + vector.nbytes
        if found := _TEXT.match(content, start):
            return np.array(found[1].split(), float), found.end()
    except ValueError as error:
        raise InputError(f"{path}: the vector {name[:40]!r} is damaged or cut short.") from error
    raise InputError(
        f"{path}: {name[:40]!r} is not one uncompressed vector. Give embeddings, not features."
    )
