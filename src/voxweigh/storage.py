"""Reading and atomically writing files, and the pickle-free archive that holds parameters."""

import hashlib
import io
import json
import os
import shutil
import sys
import threading
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Arrays
from voxweigh.errors import InputError
from voxweigh.receipts import Input, has_receipt, inputs_digest, keep_receipt

PathLike: TypeAlias = str | os.PathLike[str]

DATA_FOLDER = Path(__file__).parent / "data"
_HEADER = "header.json"
_PARTIAL = ".part"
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


def read_bytes(path: PathLike, most_bytes: int) -> bytes:
    """The content of a file, which must not be larger than `most_bytes`."""
    with open_input(path) as file:
        if os.fstat(file.fileno()).st_size > most_bytes:
            raise InputError(f"{path}: is over the limit of {most_bytes // 10**6:,} MB. Split it.")
        return file.read()


def sha256(path: PathLike) -> str:
    with open_input(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_sha256(folder: PathLike) -> str:
    """Return a hash of the names and content of a folder's own files, less hidden ones."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: is not a folder. Check the path.")
    files = sorted(path for path in Path(folder).glob("[!.]*") if path.is_file())
    return hashlib.sha256(json.dumps([(f.name, sha256(f)) for f in files]).encode()).hexdigest()


def relative_path(path: PathLike, folder: PathLike) -> str:
    """Return `path` as seen from `folder`, with forward slashes; whole if on another drive."""
    resolved = Path(path).resolve()
    try:
        return Path(os.path.relpath(resolved, Path(folder).resolve())).as_posix()
    except ValueError:
        return resolved.as_posix()


@dataclass(frozen=True)
class Output:
    """A path that `claim_output` has granted to the result of inputs with this `digest`."""

    path: str
    digest: str
    overwrite: bool

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.path


def check_replaceable(path: PathLike, digest: str | None = None) -> None:
    """Refuse to replace a file that is not an unaltered result, of the inputs with this digest."""
    path = Path(path)
    if path.exists() and path.stat().st_size and not has_receipt(path, digest):
        raise InputError(
            f"{path}: exists, and may hold other work, such as corrections or the result of other "
            "inputs. Name another file, or add --overwrite (in Python, overwrite=True)."
        )


def claim_output(
    path: PathLike,
    inputs: Iterable[Input],
    *,
    protected: Iterable[PathLike] = (),
    about: Iterable[str] = (),
    overwrite: bool = False,
) -> Output:
    """Reserve a file for a result, before the work. Give what is returned to `atomic_write`.

    A result replaces only an empty file or an unaltered result of the same inputs.

    Args:
        path: The file. One that was claimed already keeps the terms of that claim.
        inputs: The files or samples whose content says whose result this is.
        protected: Further files that are read, such as a profile, and may differ between runs.
        about: Texts that also say whose result this is, such as a case's number.
        overwrite: Replace any file but one of `inputs` or `protected`.
    """
    inputs = list(inputs)
    files = (each for each in inputs if not isinstance(each, np.ndarray))
    check_output(path, chain(files, protected))
    if isinstance(path, Output):
        return path
    output = Output(os.fspath(path), inputs_digest(inputs, about), overwrite)
    if not overwrite:
        check_replaceable(path, output.digest)
    target = Path(os.path.realpath(path))
    _remove_partials(target.parent, _partial_prefix(target))
    return output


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
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be written in {folder}. Choose another place.")


def check_new_folder(folder: PathLike) -> None:
    """Refuse a folder that cannot be written, or whose files would mix with the new ones."""
    folder = Path(folder)
    check_output(folder / ".new", ())
    _remove_partials(folder, ".voxweigh-")
    _remove_partials(folder.resolve().parent, _partial_prefix(folder.resolve()))
    if folder.exists() and not (os.access(folder, os.R_OK) and not any(folder.iterdir())):
        raise InputError(f"{folder}: exists and is not an empty folder. Name a new one.")


@contextmanager
def atomic_write(path: PathLike, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Open a binary file that takes the place of `path` only once it is complete.

    Only its owner can read a `private` file, or a claimed `Output`.
    """
    target = Path(os.path.realpath(path))  # a link stays a link
    try:
        check_output(path, ())
        target.parent.mkdir(parents=True, exist_ok=True)
        with _partial_file(target, private or isinstance(path, Output)) as partial:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if isinstance(path, Output):
                if not path.overwrite:  # it may have been signed or corrected during the work
                    check_replaceable(path, path.digest)
                keep_receipt(partial, path.digest)
            partial.replace(target)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror or error}). Choose another place."
        ) from error


def create_private(path: PathLike) -> None:
    """Make an empty file that only its owner can read, unless another process has just made it."""
    target = Path(os.path.realpath(path))
    check_output(path, ())
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if sys.platform == "win32":  # where a rename never replaces
            with _partial_file(target, private=True) as partial, suppress(FileExistsError):
                partial.rename(target)
        else:
            target.touch(0o600)
    except OSError as error:
        raise InputError(f"{path}: cannot be made ({error.strerror}).") from error


@contextmanager
def _partial_file(target: Path, private: bool) -> Iterator[Path]:
    """An empty file in a hidden folder beside `target`, which is removed afterwards.

    Windows ignores a file's mode. But Python gives a folder of mode 0o700 an access list for its
    owner, and a file that is made in that folder keeps the list when it is moved out.
    """
    folder = partial_path(target)
    try:
        folder.mkdir(0o700 if private else 0o777)
        partial = folder / "file"
        partial.touch(0o600 if private else 0o666)
        yield partial
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def partial_path(target: Path) -> Path:
    """Return a new hidden name beside `target`. The next run clears it if this one is killed."""
    return target.parent / f"{_partial_prefix(target)}{os.urandom(4).hex()}{_PARTIAL}"


def _partial_prefix(target: Path) -> str:
    return f".voxweigh-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:8]}"


def _remove_partials(folder: Path, prefix: str) -> None:
    """Remove what a run that was killed had begun to write."""
    for partial in folder.glob(f"{prefix}*{_PARTIAL}"):
        with suppress(OSError):
            if partial.is_dir():
                shutil.rmtree(partial)
            else:
                partial.unlink()


def write_archive(
    path: PathLike,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Arrays,
    *,
    private: bool = False,
) -> None:
    """Write `archive_bytes` to a file."""
    with atomic_write(path, private=private) as file:
        file.write(archive_bytes(kind, version, header, arrays))


def archive_bytes(kind: str, version: int, header: Mapping[str, Any], arrays: Arrays) -> bytes:
    """Return a zip of `header.json` and `.npy` files; equal content gives equal bytes."""
    header = {"format": kind, "version": version, **header, "members": len(arrays)}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
    return content.getvalue()


def read_archive(
    path: PathLike, kind: str, version: int, content: bytes | None = None
) -> tuple[dict[str, Any], Arrays]:
    """Return the header and arrays of an archive of this `format`, at `version` or before.

    With `content`, that is read, and `path` only names it in messages.
    """
    with open_input(path) if content is None else io.BytesIO(content) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                # A damaged length can hide later members in a comment. None is ever compressed.
                if any(each.comment or each.compress_type for each in archive.infolist()):
                    raise zipfile.BadZipFile
                header = json.loads(archive.read(_HEADER), parse_constant=int)  # so NaN fails
                if header["format"] != kind:
                    raise KeyError("format")
                if header["version"] not in range(1, version + 1):
                    raise InputError(
                        f"{path}: is a {kind} of version {header['version']}, and this release "
                        f"reads version {version}. Upgrade voxweigh."
                    )
                names = [name for name in archive.namelist() if name != _HEADER]
                if header.pop("members") != len(names):
                    raise KeyError("members")
                return header, {
                    name.removesuffix(".npy"): _read_array(archive.open(name)) for name in names
                }
        except (InputError, MemoryError):
            raise
        except Exception as error:  # zipfile, json and numpy have a dozen kinds between them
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
