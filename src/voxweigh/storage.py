"""Reading and atomically writing files, and the pickle-free archive that holds parameters."""

import hashlib
import io
import json
import os
import threading
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Arrays
from voxweigh.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

DATA_FOLDER = Path(__file__).parent / "data"
MAX_TEXT_BYTES = 1_000_000_000
_HEADER = "header.json"
_PARSING = threading.Lock()


@contextmanager
def open_input(path: PathLike) -> Iterator[io.BufferedReader]:
    """Open a regular file for reading, or say why not."""
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is a folder or a device. Name a file.")
        file = path.open("rb")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{path}: cannot be opened ({cause}). Check the path.") from error
    with file:
        yield file


def read_text(path: PathLike) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit

    with open_input(path) as file:
        if os.fstat(file.fileno()).st_size > MAX_TEXT_BYTES:
            raise InputError(
                f"{path}: is over the limit of {MAX_TEXT_BYTES // 10**6} MB. Split it."
            )
        text = UnicodeDammit(file.read(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path}: is not plain text. Save it as UTF-8 text, such as CSV.")
    return text


def sha256(path: PathLike) -> str:
    with open_input(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_output(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse, before any long work, an output that cannot be written or would replace an input."""
    path = Path(path)
    if path.exists():
        if not path.is_file():
            raise InputError(f"{path}: is a folder or a device. Name a file to write.")
        if any(os.path.exists(given) and path.samefile(given) for given in inputs):  # noqa: PTH110
            raise InputError(
                f"{path}: is one of the inputs, which are never changed. Name another."
            )
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be written in {folder}. Choose another place.")


@contextmanager
def atomic_write(path: PathLike) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` only once it is complete."""
    path = Path(path)
    partial = path.parent / f".voxweigh-{os.urandom(6).hex()}.part"
    try:
        check_output(path, ())
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror or error}). Choose another place."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_archive(
    path: PathLike, kind: str, version: int, header: Mapping[str, Any], arrays: Arrays
) -> None:
    """A zip of `header.json` and `.npy` files; equal content gives equal bytes."""
    header = {"format": kind, "version": version, **header}
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: PathLike, kind: str, version: int) -> tuple[dict[str, Any], Arrays]:
    """The header and arrays of an archive whose header has this `format` and `version`."""
    with open_input(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                header = json.loads(archive.read(_HEADER))
                if header["format"] != kind:
                    raise KeyError("format")
                if header["version"] != version:
                    raise InputError(
                        f"{path}: is a {kind} of version {header['version']}, and this release "
                        f"reads version {version}. Upgrade voxweigh."
                    )
                names = [name for name in archive.namelist() if name != _HEADER]
                return header, {
                    name.removesuffix(".npy"): _read_array(archive.open(name)) for name in names
                }
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{path}: is damaged, or is not a {kind}. Restore it from a copy."
            ) from error


def _read_array(member: IO[bytes]) -> NDArray[Any]:
    """`np.load` without pickles, but safe in threads: Python 3.11 cannot parse in two at once."""
    np.lib.format.read_magic(member)
    with _PARSING:
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(member)
    values = np.frombuffer(member.read(), dtype)
    return values.reshape(shape, order="F" if fortran else "C").copy(order="K")


def nested(prefix: str, arrays: Arrays) -> Arrays:
    """`arrays` with each name put under `prefix/`."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `nested`: the arrays under `prefix/`."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
