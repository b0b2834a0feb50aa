"""Receipts, by which a run knows its own earlier result in any format.

A receipt is a file in voxweigh's home folder, named by the hash of a result. Each line is one hash
of that result together with its inputs. No name, path or content can be recovered from it.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.home import home

Input: TypeAlias = str | os.PathLike[str] | Floats

# With its size, this much tells one input from another, and an archive is not read twice.
_HASHED_BYTES = 4_000_000


def inputs_digest(inputs: Iterable[Input], about: Iterable[str]) -> str:
    """Return one hash of the content of the inputs, in order, and of the texts that are given."""
    digests = dict.fromkeys(map(_input_digest, inputs))
    return hashlib.sha256(ascii([*digests, *filter(None, about)]).encode()).hexdigest()


def has_receipt(result: Path, digest: str | None) -> bool:
    """Return whether this user wrote exactly this file: from inputs with this digest, or any."""
    try:
        receipt = _receipt(result)
        lines = receipt.read_bytes().split()
    except OSError:
        return False
    return digest is None or _line(receipt, digest) in lines


def keep_receipt(result: Path, digest: str) -> None:
    with suppress(OSError):  # without a receipt, the next run only has to be told to overwrite
        receipt = _receipt(result)
        receipt.parent.mkdir(0o700, parents=True, exist_ok=True)
        with receipt.open("ab") as file:
            file.write(_line(receipt, digest) + b"\n")


def _receipt(result: Path) -> Path:
    with result.open("rb") as file:
        return home() / "receipts" / hashlib.file_digest(file, "sha256").hexdigest()


def _line(receipt: Path, digest: str) -> bytes:
    return hashlib.sha256(f"{receipt.name} {digest}".encode()).hexdigest().encode()


def _input_digest(given: Input) -> str:
    """A folder, or a file that cannot be read, is known by its place."""
    if isinstance(given, np.ndarray):
        return hashlib.sha256(given.tobytes()).hexdigest()
    path = Path(given)
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                start = hashlib.sha256(file.read(_HASHED_BYTES)).hexdigest()
            return f"{path.stat().st_size} {start}"
    return str(path.absolute())
