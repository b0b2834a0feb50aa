import json
import os
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import settings

import voxweigh
from tests.material import SHARED, corpus, need_shared, samples, write_audio, write_rows
from tests.voices import write_readings
from training.pretrained import fetched
from training.reference_encoder import checkpoint
from voxweigh.cli import main
from voxweigh.encoders.catalogue import find_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """A home of the tests' own, with the models that `compare` uses installed."""
    folder = tmp_path_factory.mktemp("home")
    os.environ["VOXWEIGH_HOME"] = str(folder)
    voxweigh.add_model(checkpoint())
    with suppress(OSError):  # without its hub, only the tests that need it skip
        voxweigh.add_model(fetched("segmentation"))
    return folder


@pytest.fixture
def segmentation_model():
    if not find_model("segmentation").installed:
        pytest.skip("needs the segmentation model, whose hub could not be reached")


@pytest.fixture
def bare_home(tmp_path, monkeypatch):
    monkeypatch.setenv("VOXWEIGH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def cli(capsys):
    """Runs a command in this process. With --json, `data` is what it printed."""

    def run(*arguments, status=0):
        try:
            found = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            found = stop.code
        out, err = capsys.readouterr()
        assert found == status, err
        data = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(out=out, err=err, data=data, text=" ".join(out.split()))

    return run


@pytest.fixture(scope="session")
def readings(tmp_path_factory):
    """Manifest rows of read speech: LibriSpeech's test speakers, or generated ones without it.

    This fixture and those built on it never skip. A test that holds only of real speech is
    marked `@real_speech`.
    """
    if SHARED.is_dir():
        return corpus("librispeech", "test")
    # The first men are so unlike that even the built-in profiles tell them apart, and the
    # spoof screen flags not even a short stretch of them.
    numbers = (103, 101, 110, 108, 104, 107, 100, 105)
    return write_readings(tmp_path_factory.mktemp("readings"), numbers, (24, 12))


@pytest.fixture(scope="session")
def train_readings(tmp_path_factory):
    """The same of other speakers, at least 13 of each sex."""
    if SHARED.is_dir():
        return corpus("librispeech", "train")
    return write_readings(tmp_path_factory.mktemp("readings"), range(13), (13,))


@pytest.fixture(scope="session")
def voices(readings):
    """Recordings of test speakers: `voices[speaker][session]` is a list of paths."""
    found = {}
    for row in readings:
        found.setdefault(row["speaker"], {}).setdefault(row["session"], []).append(row["path"])
    return {speaker: list(sessions.values()) for speaker, sessions in found.items()}


@pytest.fixture(scope="session")
def man(voices):
    return voices["ls1089" if SHARED.is_dir() else "m103"]


@pytest.fixture(scope="session")
def other_man(voices, readings, man):
    men = (voices[row["speaker"]] for row in readings if row["sex"] == "m")
    return next(each for each in men if each != man)


@pytest.fixture(scope="session")
def people(tmp_path_factory, train_readings):
    """A small population: 26 train speakers, with 7 s (of files of 13 s) from two sessions."""
    sessions = {}
    for row in train_readings:
        sessions.setdefault((row["sex"], row["speaker"]), {}).setdefault(row["session"], row)
    rows = []
    for sex in "fm":
        returning = [s for (own, _), s in sessions.items() if own == sex and len(s) > 1]
        rows += [row for each in returning[:13] for row in list(each.values())[:2]]
    folder, listed = tmp_path_factory.mktemp("people"), []
    for number, row in enumerate(rows):
        # Decoding the corpus's Opus files would take a fifth of every run on this population.
        copy = write_audio(folder / f"{number}.wav", samples(row["path"], 13))
        names = {name: row[name] for name in ("speaker", "session", "sex")}
        listed.append({"path": copy} | names | {"times": "0-7"})
    return write_rows(folder / "people.csv", listed)


@pytest.fixture(scope="session")
def variants(tmp_path_factory, man):
    """The kinds of file that examiners receive, all made from `source.wav` beside the folder."""
    need_shared()
    folder = tmp_path_factory.mktemp("variants")
    source = folder / "source.wav"
    cut = ["ffmpeg", "-v", "error", "-i", man[0][0], "-t", "5", "-ar", "16000", source]
    subprocess.run(cut, check=True)
    script = SHARED / "bench" / "make_audio_variants.sh"
    subprocess.run(["bash", script, source, folder / "files"], check=True)
    return folder / "files"
