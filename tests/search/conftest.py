import shutil

import pytest

import voxweigh
from tests.material import write_rows


@pytest.fixture(scope="session")
def cast(voices):
    """Six test speakers, by name."""
    return dict(list(voices.items())[:6])


@pytest.fixture(scope="session")
def enrolled(tmp_path_factory, cast):
    """A gallery of the first four of the cast, from their first sessions."""
    folder = tmp_path_factory.mktemp("gallery")
    rows = [{"path": s[0][0], "speaker": name, "times": "0-12"} for name, s in cast.items()]
    manifest = write_rows(folder / "voices.csv", rows[:4])
    voxweigh.enroll_manifest(folder / "voices.db", manifest, exact=True)
    return folder / "voices.db"


@pytest.fixture
def gallery(enrolled, tmp_path):
    return shutil.copy(enrolled, tmp_path / "voices.db")
