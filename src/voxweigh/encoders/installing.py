"""Installing the catalogue's models, from their hubs or from a file. Each is known by its hash."""

import hashlib
import sys
from collections.abc import Callable, Sequence

from voxweigh.encoders.campplus import WINDOW_FRAMES, load_network
from voxweigh.encoders.catalogue import Model, find_model, list_models
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, atomic_write, open_input, sha256

_PIECE_BYTES = 2**20
_BY_HAND = "Fetch it another way, then run `voxweigh models add FILE`."


def add_model(path: PathLike) -> Model:
    """Install a model from a file. Its SHA-256 tells which of the catalogue's models it is.

    Raises:
        InputError: The file cannot be read, or is none of the catalogue's.
    """
    remedy = "`voxweigh models list` gives each model's address."
    with open_input(path) as file:
        return _install(file.read, list_models(), str(path), remedy)


def download_model(name: str | None = None, *, url: str | None = None) -> Model:
    """Download a model from its hub, check its SHA-256, and install it.

    Args:
        name: One of `list_models`. By default, every model that `compare` uses is installed,
            unless it is intact already. One that fails does not stop the others.
        url: A mirror of the model's file. Without a `name`, the hash tells which model it is.

    Returns:
        The model, or the first of several.

    Raises:
        InputError: A download failed, or gave another file.
    """
    if name is not None:
        model = find_model(name)
        if model.sha256 is None:
            raise InputError(
                f"{name} is untried, so there is no hash to check a download against. Fetch "
                f"{model.url} yourself, and give that file as the encoder."
            )
        return _download(url or model.url, [model])
    if url is not None:
        return _download(url, list_models())
    wanted = [model for model in list_models() if model.default]
    failures = []
    for model in wanted:
        try:
            if not _is_intact(model):
                _download(model.url, [model])
        except InputError as error:
            failures.append(f"{model.name}: {error}")
    if failures:
        raise InputError(" ".join(failures))
    return find_model(wanted[0].name)


def _is_intact(model: Model) -> bool:
    return model.installed and sha256(model.path) == model.sha256


def _download(url: str, candidates: Sequence[Model]) -> Model:
    import http.client
    import urllib.request

    from tqdm import tqdm

    size_bytes = candidates[0].size_bytes if len(candidates) == 1 else None
    try:
        with (
            urllib.request.urlopen(url, timeout=60) as response,
            tqdm.wrapattr(
                response, "read", total=size_bytes, leave=False, disable=not sys.stderr.isatty()
            ) as stream,
        ):
            return _install(stream.read, candidates, url, _BY_HAND)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"{url}: cannot be downloaded ({error}). {_BY_HAND}") from error


def _install(
    read: Callable[[int], bytes], candidates: Sequence[Model], origin: str, remedy: str
) -> Model:
    """Install whichever of the candidates is read. No more is read than the largest holds."""
    pinned = {model.sha256: model for model in candidates if model.sha256}
    largest = max(model.size_bytes or 0 for model in candidates)
    content = b"".join(read(_PIECE_BYTES) for _ in range(largest // _PIECE_BYTES + 1))
    model = pinned.get(hashlib.sha256(content).hexdigest())
    if model is None:
        names = " or ".join(each.name for each in pinned.values())
        raise InputError(f"{origin}: is not the {names} model; its SHA-256 differs. {remedy}")
    with atomic_write(model.path) as file:
        file.write(content)
    if model.name == "neural":
        for frames in WINDOW_FRAMES:
            load_network(frames, exact=True)  # builds the graph, so that the first case need not
    return find_model(model.name)
