"""The static files, by name only, so that no path from a request reaches the disk."""

import html
from collections.abc import Collection
from pathlib import Path
from string import Template

from fastapi import HTTPException, Response
from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, JSONResponse

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FOLDER = Path(__file__).with_name("static")
_FILES = {file.relative_to(_FOLDER).as_posix(): file for file in _FOLDER.rglob("*.*")}


def page(name: str, allowed: Collection[str] = _FILES) -> Response:
    if name not in allowed:
        raise HTTPException(404, "There is no such page.")
    return Response(_FILES[name].read_bytes(), media_type=_TYPES[_FILES[name].suffix])


def refusal(request_headers: Headers, status: int, message: str) -> Response:
    """Return an error as a page for someone who followed a link, and as JSON for a script."""
    message = message.encode(errors="replace").decode()
    if "text/html" not in request_headers.get("accept", ""):
        return JSONResponse({"error": message}, status)
    template = Template(_FILES["refusal.html"].read_text(encoding="utf-8"))
    return HTMLResponse(template.substitute(message=html.escape(message)), status)
