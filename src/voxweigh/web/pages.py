"""The static files, by name only, so that no path from a request reaches the disk."""

from collections.abc import Collection
from pathlib import Path

from fastapi import HTTPException, Response

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FILES = {file.name: file for file in Path(__file__).with_name("static").iterdir()}


def page(name: str, allowed: Collection[str] = _FILES) -> Response:
    if name not in allowed:
        raise HTTPException(404, "There is no such page.")
    return Response(_FILES[name].read_bytes(), media_type=_TYPES[_FILES[name].suffix])
