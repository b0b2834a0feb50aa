"""Features kept on disk under a hash of all that they depend on."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from voxweigh.arrays import Arrays
from voxweigh.errors import InputError
from voxweigh.storage import DATA_FOLDER, read_archive, write_archive
from voxweigh.trials.software import versions

Entry: TypeAlias = tuple[dict[str, Any], Arrays]

_CACHE_FORMAT = ("voxweigh cache", 1)


def cached(folder: Path, key: object, make: Callable[[], Entry]) -> Entry:
    name = hashlib.sha256(repr((_code_digest(), key)).encode()).hexdigest()[:32]
    path = folder / name[:2] / f"{name}.zip"
    with suppress(InputError):  # missing or damaged: make it again
        return read_archive(path, *_CACHE_FORMAT)
    entry = make()
    with suppress(InputError):  # a read-only or full disk only costs time
        write_archive(path, *_CACHE_FORMAT, *entry, private=True)
    return entry


def front_end_digest(parameters: Arrays) -> str:
    """Of the parameters on which a system's features depend."""
    used = [
        array.tobytes()
        for name, array in sorted(parameters.items())
        if name.startswith("background")
    ]
    return hashlib.sha256(b"".join(used)).hexdigest()


@cache
def _code_digest() -> str:
    """Changes whenever the code, libraries or parameters that make the cached features do."""
    package = DATA_FOLDER.parent
    paths = [*package.glob("*.py"), *DATA_FOLDER.glob("*.zip")]
    for part in (
        "audio",
        "features",
        "stats",
        "systems",
        "screening",
        "encoders",
        "trials",
        "population",
    ):
        paths += (package / part).rglob("*.py")
    code = b"".join(path.read_bytes() for path in sorted(paths))
    return hashlib.sha256(code + repr(versions()).encode()).hexdigest()
