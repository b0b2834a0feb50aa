"""A report is disclosed to others, so it prints no folder of the examiner's machine."""

import os
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath

from voxweigh.storage import PathLike


def file_name(path: PathLike) -> str:
    """Return a path's last part, whichever kind of slash it has."""
    return PureWindowsPath(path).name


class FolderRemover:
    """Takes the folders of known `paths` out of messages. `renamed` gives some a name to print."""

    def __init__(self, paths: Iterable[PathLike], renamed: Mapping[str, str] | None = None) -> None:
        shown = {os.fspath(path): file_name(path) for path in paths} | dict(renamed or {})
        longest_first = sorted(shown, key=len, reverse=True)
        self._shown = {path: shown[path] for path in longest_first if path != file_name(path)}

    def __call__(self, message: str) -> str:
        for path, name in self._shown.items():
            message = message.replace(path, name)
        return message
