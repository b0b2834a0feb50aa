"""All that a listener's link can reach."""

import asyncio
import hashlib
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from voxweigh.listening.session import Sessions
from voxweigh.listening.store import Store
from voxweigh.web.batch_writer import BatchWriter
from voxweigh.web.guard import LISTENERS_PREFIX
from voxweigh.web.pages import page

_FILES = ("listen.js", "core/controls.js", "core/dom.js", "core/requests.js", "style.css")


class Answer(BaseModel):
    position: int = Field(ge=0, lt=2**31)
    response: str | dict[str, str]
    response_ms: int | None = None


def listener_routes(store: Store) -> APIRouter:
    routes, sessions = APIRouter(prefix=LISTENERS_PREFIX + "{token}"), Sessions(store)
    writer = BatchWriter(store)
    # By digest, so that the time of a look-up says nothing about any token.
    listeners = {_digest(token): listener for listener, token in store.tokens.items()}

    def who(token: str) -> str:
        if not (listener := listeners.get(_digest(token))):
            raise HTTPException(403, "This link is not part of the study. Check that it is whole.")
        return listener

    @routes.post("/answer")
    async def answer(token: str, given: Answer) -> dict[str, Any]:
        return await writer.stored(partial(sessions.answer, who(token), **dict(given)))

    @routes.get("/step")
    def step(token: str) -> dict[str, Any]:
        return sessions.current(who(token))

    @routes.get("/audio/{position}")
    async def audio(token: str, position: Annotated[int, Path(ge=0, lt=2**31)]) -> Response:
        listener = who(token)
        sound = await asyncio.to_thread(sessions.audio, listener, position)
        await writer.stored(partial(store.count_play, listener, position))
        return Response(sound, media_type="audio/wav")

    @routes.get("/")
    def start(token: str) -> Response:
        who(token)
        return page("listen.html")

    @routes.get("")
    def without_last_slash(token: str) -> Response:
        who(token)
        return RedirectResponse(f"{token}/")  # relative, so it keeps a proxy's scheme and host

    @routes.get("/{name:path}")
    def static(token: str, name: str) -> Response:
        if name != "style.css":  # the page that refuses a link needs it too
            who(token)
        return page(name, _FILES)

    return routes


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
