"""Installing the neural weights, which are their makers' and do not come with voxweigh."""

import sys
from dataclasses import dataclass

from voxweigh.encoders.campplus import WINDOW_FRAMES, load_network
from voxweigh.encoders.campplus_weights import (
    SHA256,
    SIZE_BYTES,
    URL,
    verified,
    weights_installed,
    weights_path,
)
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, atomic_write, open_input


@dataclass(frozen=True)
class Model:
    """A set of third-party weights, and whether this machine has it."""

    name: str
    installed: bool
    path: str
    size_bytes: int = SIZE_BYTES
    sha256: str = SHA256
    url: str = URL
    credit: str = "CAM++ by the 3D-Speaker team, Apache-2.0"


def list_models() -> list[Model]:
    """The weights that voxweigh can use."""
    return [Model("neural", weights_installed(), str(weights_path()))]


def add_model(path: PathLike) -> Model:
    """Install the neural weights from a file, after checking its SHA-256."""
    with open_input(path) as file:
        return _install(verified(file.read, str(path), f"Get it from {URL}"))


def download_model(url: str = URL) -> Model:
    """Install the neural weights from their makers, or from a mirror, checking their SHA-256."""
    import http.client
    import urllib.request

    from tqdm import tqdm

    by_hand = "Fetch it another way, then run `voxweigh models add FILE`."
    try:
        with (
            urllib.request.urlopen(url, timeout=60) as response,
            tqdm.wrapattr(
                response, "read", total=SIZE_BYTES, leave=False, disable=not sys.stderr.isatty()
            ) as stream,
        ):
            content = verified(stream.read, url, by_hand)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"{url}: cannot be downloaded ({error}). {by_hand}") from error
    return _install(content)


def _install(content: bytes) -> Model:
    with atomic_write(weights_path()) as file:
        file.write(content)
    for frames in WINDOW_FRAMES:
        load_network(frames, exact=True)  # builds the graph now, so that the first case need not
    return list_models()[0]
