"""What every request must pass before any page or handler sees it."""

import ipaddress
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxweigh.web.pages import refusal

LISTENERS_PREFIX = "/listen/"

_LARGEST_BODY, _LARGEST_ANSWER = 20_000_000, 20_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "media-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # case audio must not linger in the browser's cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """ASGI middleware.

    The token is part of the path and not a cookie, which other local ports would also receive.

    Attributes:
        hosts: The names by which this server may be called.
        any_address: A bare IP address will do too: unlike a name, it cannot be rebound.
        public_origin: Where a proxy in front of this server is reached.
        workbench: The workbench's secret path, or None where there is none.
    """

    app: ASGIApp
    hosts: Collection[str]
    any_address: bool
    public_origin: str | None
    workbench: str | None
    _tickets: set[str] = field(default_factory=set)

    def new_ticket(self) -> str:
        """A path that leads to the workbench once.

        A browser is started with this, because other users can read its command line.
        """
        self._tickets.add(ticket := f"/{secrets.token_urlsafe(24)}")
        return ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self.app
        if reason := self._refusal(scope):
            answer = refusal(Headers(scope=scope), *reason)
        elif scope["path"] in self._tickets or scope["path"] == self.workbench:
            self._tickets.discard(scope["path"])
            answer = RedirectResponse(f"{self.workbench}/")
        await answer(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers, path = Headers(scope=scope), scope["path"]
        host = headers.get("host", "")
        if not self._is_own(host):
            return 403, "This server does not go by that name. Use the address that it printed."
        if headers.get("origin") not in (None, f"http://{host}", self.public_origin):
            return 403, "Requests from other sites are refused."
        at_workbench = self.workbench and secrets.compare_digest(
            path[: len(self.workbench)].encode(errors="replace"), self.workbench.encode()
        )
        if not (at_workbench or path.startswith(LISTENERS_PREFIX) or path in self._tickets):
            return 403, "This address is not whole. Use all of the one that you were given."
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        largest = _LARGEST_BODY if at_workbench else _LARGEST_ANSWER
        is_upload = at_workbench and scope["method"] == "PUT"  # streamed, and has its own limit
        if not is_upload and int(headers.get("content-length", 0)) > largest:
            return 413, "The request is too large."
        return None

    def _is_own(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self.hosts or (self.any_address and bool(ipaddress.ip_address(name)))
        except ValueError:
            return False
