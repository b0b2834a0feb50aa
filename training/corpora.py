"""The speech corpora as lists of talks: stretches of one speaker in one session."""

import argparse
import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.parallel import map_parallel

LONGEST_TALK_S = 70


@dataclass(frozen=True)
class Talk:
    corpus: str
    speaker: str
    session: str
    sex: str
    samples: Floats


def corpora_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="the folder that holds each corpus's folder")
    return parser


def read_manifest(corpus: Path, split: str) -> list[dict[str, str]]:
    """The rows of one split, or of ``all``."""
    with (corpus / "manifest.csv").open(newline="", encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if split in (row["split"], "all")]


def read_talks(folder: Path, corpus: str, split: str = "train") -> list[Talk]:
    """One split of a corpus, with each session's files joined and cut into talks."""
    sessions = defaultdict(list)
    for row in read_manifest(folder / corpus, split):
        sessions[row["speaker"], row["session"], row["sex"]].append(folder / corpus / row["path"])

    def joined(paths: list[Path]) -> Floats:
        return np.concatenate([read_audio(path).samples() for path in paths])

    return [
        Talk(corpus, *key, part)
        for key, samples in zip(sessions, map_parallel(joined, [*sessions.values()]), strict=True)
        for part in np.array_split(samples, -(-len(samples) // (LONGEST_TALK_S * RATE_HZ)))
    ]


def peak_scaled(samples: Floats) -> Floats:
    return (0.7 * samples / max(np.abs(samples).max(), 1e-9)).astype(np.float32)


def excerpt(samples: Floats, length: int, rng: np.random.Generator) -> tuple[int, Floats]:
    """A random stretch of at most `length` samples, and where it starts."""
    start = int(rng.integers(max(1, len(samples) - length + 1)))
    return start, samples[start : start + length]
