"""Where the tests find recordings and reference values, and how they make their own."""

import csv
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

from voxweigh.audio.labels import labelled_part
from voxweigh.audio.recording import RATE_HZ, read_audio

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("VOXWEIGH_SHARED", ROOT.parent / "shared"))
QUESTIONED, KNOWN, OTHER = (
    ROOT / "examples" / name for name in ("questioned.m4a", "known.wav", "other.flac")
)


real_speech = pytest.mark.skipif(
    not SHARED.is_dir(), reason="holds only of real speech, from the corpora in ../shared"
)


def need_shared():
    if not SHARED.is_dir():
        pytest.skip("needs the corpora and reference data in ../shared")


def corpus(name, split=None):
    need_shared()
    folder = SHARED / "corpora" / name
    rows = read_rows(folder / "manifest.csv")
    return [row | {"path": folder / row["path"]} for row in rows if split in (None, row["split"])]


def reference(*parts):
    need_shared()
    return SHARED.joinpath("reference", *parts)


def read_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def samples(source, seconds=3600):
    return read_audio(source).samples(seconds)


def write_audio(path, audio, rate=RATE_HZ):
    soundfile.write(path, np.clip(audio, -1, 0.9999), rate)
    return path


def pdf_text(path):
    found = subprocess.run(["pdftotext", path, "-"], check=True, capture_output=True, text=True)
    return " ".join(found.stdout.split())


def labelled_spans(path, **choice):
    return labelled_part(path, **choice).spans
