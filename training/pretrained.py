"""The catalogue's models for tests, training and benchmarks, fetched once into `.cache`."""

from pathlib import Path
from urllib.request import urlopen

from voxweigh.encoders.catalogue import find_model
from voxweigh.storage import atomic_write

FOLDER = Path(__file__).resolve().parents[1] / ".cache" / "models"


def fetched(name: str) -> Path:
    """Return a copy of a model's file, for `voxweigh.add_model`, which checks its hash."""
    model = find_model(name)
    path = FOLDER / Path(model.path).name
    if not path.exists():
        with urlopen(model.url, timeout=300) as response, atomic_write(path) as file:
            file.write(response.read())
    return path
