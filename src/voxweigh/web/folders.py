"""Listing this computer's folders, since a browser tells a page no path."""

import os
from pathlib import Path
from typing import Any

import psutil

from voxweigh.errors import InputError

MOST_LISTED = 2000


def list_folder(path: Path) -> dict[str, Any]:
    """Return the folders and files in a folder, or in the folder of a file, less hidden ones."""
    try:
        folder = Path(os.path.normpath(path.parent if path.is_file() else path))
        with os.scandir(folder) as found:
            entries = [
                {"name": each.name, "path": each.path, "is_folder": os.path.isdir(each)}  # noqa: PTH112
                for each in found
                if not each.name.startswith(".")
            ]
    except OSError as error:
        raise InputError(f"{path}: cannot be opened ({error.strerror}).") from error
    entries.sort(key=lambda entry: (not entry["is_folder"], str(entry["name"]).casefold()))
    return {
        "path": str(folder),
        "file": str(folder / path.name) if path.is_file() else None,
        "separator": os.sep,
        "trail": [_place(each, each.name) for each in (*reversed(folder.parents), folder)],
        "entries": entries[:MOST_LISTED],
        "unlisted": len(entries[MOST_LISTED:]),
    }


def usual_places() -> list[dict[str, str]]:
    """Return the folders from which a picker starts: the server's, the user's, and the drives."""
    mounts = [Path(each.mountpoint) for each in psutil.disk_partitions()]
    drives = sorted({Path(Path.cwd().anchor), *filter(os.path.isdir, mounts)})
    named = [_place(Path.cwd(), "Starting folder"), _place(Path.home(), "Home")]
    return named + [_place(drive, "") for drive in drives]


def _place(folder: Path, name: str) -> dict[str, str]:
    return {"name": name or str(folder), "path": str(folder)}
