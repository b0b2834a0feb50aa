"""Starting and stopping the server."""

import ipaddress
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from voxweigh.errors import InputError, VoxweighError
from voxweigh.listening.store import Store, StoreError
from voxweigh.storage import PathLike
from voxweigh.web.guard import LISTENERS_PREFIX, Guard
from voxweigh.web.jobs import Jobs
from voxweigh.web.listener_routes import listener_routes
from voxweigh.web.pages import refusal
from voxweigh.web.request_schemas import absolute
from voxweigh.web.workbench_routes import workbench_routes
from voxweigh.web.workspace import Workspace

STUDY_PORT = 8642  # fixed, so that listeners' links outlive a restart

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@dataclass(frozen=True)
class Addresses:
    """Each address holds its own secret. There is no `workbench` on a network."""

    workbench: str | None
    listeners: dict[str, str]


def serve(
    *,
    study: PathLike | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    public_url: str | None = None,
    max_upload_mb: int = 2000,
    population: PathLike | None = None,
    cohort: PathLike | None = None,
    gallery: PathLike | None = None,
    open_browser: bool = False,
    on_start: Callable[[Addresses], None] = print,
) -> None:
    """Run the workbench, and a `study` if one is given, until the process is told to stop.

    With a `host` other than loopback, or the `public_url` of a proxy, only the study is served.
    `population`, `cohort` and `gallery` are what the pages offer at first.
    """
    public = _origin(public_url)
    port = port if port is not None else STUDY_PORT if study else 0
    if not (0 <= port < 2**16 and max_upload_mb > 0):
        raise InputError("Choose a port from 0 to 65535, and an upload limit of 1 MB or more.")
    family, address = _resolved(host, port)
    on_network = not ipaddress.ip_address(address).is_loopback
    if (on_network or public) and not study:
        raise InputError("The workbench is for this computer only. Only a --study can be opened.")
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(study, write=True))) if study else None
        listening = stack.enter_context(_bound(family, address, port))
        name = socket.gethostname() if ipaddress.ip_address(address).is_unspecified else host
        base = (
            public or f"http://{f'[{name}]' if ':' in name else name}:{listening.getsockname()[1]}"
        )
        app, links, secret = _application(), {}, None
        if store:
            app.include_router(listener_routes(store))
            links = {who: f"{base}{LISTENERS_PREFIX}{key}/" for who, key in store.tokens.items()}
        if not (on_network or public):
            secret = f"/{secrets.token_urlsafe(24)}"
            workspace = stack.enter_context(closing(Workspace(max_upload_mb)))
            jobs = stack.enter_context(closing(Jobs(workspace)))
            offered = {
                "population": absolute(str(population or "")),
                "cohort": absolute(str(cohort or "")),
                "gallery": absolute(str(gallery or "")),
            }
            app.include_router(workbench_routes(workspace, jobs, offered), prefix=secret)
        hosts = {*_LOOPBACK_NAMES, name.lower(), urlsplit(base).hostname or ""}
        guard = Guard(app, hosts, on_network, public, secret)
        server = uvicorn.Server(
            uvicorn.Config(
                guard,
                interface="asgi3",
                lifespan="off",
                ws="none",
                log_level="error",  # a log of requests would hold the secrets
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=60,
                timeout_graceful_shutdown=2,
            )
        )
        stack.enter_context(_stopped_by_signals(server))
        on_start(Addresses(secret and f"{base}{secret}/", links))
        if open_browser and secret:
            address = base + guard.new_ticket()
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.run([listening])


def _application() -> FastAPI:
    # Its own redirects would name plain HTTP, even behind a proxy that speaks HTTPS.
    app = FastAPI(openapi_url=None, redirect_slashes=False)

    def refuse(request: Request, error: Exception) -> Response:
        status, message = 400, str(error)
        if isinstance(error, StoreError):  # its own message names a file of the server's
            status, message = 503, "The answers cannot be stored just now. Tell the study's owner."
        elif isinstance(error, HTTPException):
            status, message = error.status_code, error.detail
        elif isinstance(error, RequestValidationError):
            first = error.errors()[0]
            message = f"{first['loc'][-1]}: {first['msg']}."
        return refusal(request.headers, status, message)

    for kind in (VoxweighError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, refuse)
    return app


def _origin(url: str | None) -> str | None:
    if url is None:
        return None
    origin = url.rstrip("/").lower()
    scheme, _, rest = origin.partition("://")
    if scheme not in ("http", "https") or not rest or set(rest) & set("/?#@ "):
        raise InputError(f"{url}: write the public address without a path, like https://lab.test.")
    return origin


def _resolved(host: str, port: int) -> tuple[socket.AddressFamily, str]:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError) as error:
        raise InputError(f"{host}: is not a known host. Name one of this computer's.") from error
    return family, str(address[0])


def _bound(family: socket.AddressFamily, address: str, port: int) -> socket.socket:
    try:
        listening = socket.create_server((address, port), family=family, backlog=512)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {address}, port {port}. Choose another --port, or stop the server "
            "that has it."
        ) from error
    # Accepted connections inherit it. Without it, every small answer waits 40 ms.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


@contextmanager
def _stopped_by_signals(server: uvicorn.Server) -> Iterator[None]:
    """Uvicorn raises a signal again once it has stopped, which would skip deleting the uploads."""
    on_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in _STOP_SIGNALS if on_main}
    for number, handler in before.items():
        if handler is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
