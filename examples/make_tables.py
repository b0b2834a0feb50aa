"""Write the simulated tables that the tutorials use: python examples/make_tables.py

Every number is drawn from a normal distribution with a fixed seed. None was measured on a person.
"""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent

# Of F1 to F3 in Hz: the mean, and the spread between speakers, sessions and tokens.
MEAN_HZ = np.array([530, 1840, 2480])
SPEAKER_HZ, SESSION_HZ, TOKEN_HZ = np.array([[45, 130, 160], [15, 35, 45], [30, 70, 90]])
FORMANTS = ["f1_hz", "f2_hz", "f3_hz"]
TOKENS = 8

Row = Sequence[object]


def tokens(voice_hz: np.ndarray, rng: np.random.Generator) -> list[list[int]]:
    """Return the formants of one session's tokens of a vowel."""
    session_hz = rng.normal(voice_hz, SESSION_HZ)
    return rng.normal(session_hz, TOKEN_HZ, (TOKENS, 3)).round().astype(int).tolist()


def background_vowels(rng: np.random.Generator) -> Iterator[Row]:
    yield "speaker", "session", *FORMANTS
    for speaker in range(1, 31):
        voice_hz = rng.normal(MEAN_HZ, SPEAKER_HZ)
        for session in (1, 2):
            for token in tokens(voice_hz, rng):
                yield f"s{speaker:02}", session, *token


def case_vowels(rng: np.random.Generator) -> Iterator[Row]:
    """The caller and the suspect are one speaker, and the witness is another."""
    yield "sample", *FORMANTS
    first, second = rng.normal(MEAN_HZ, SPEAKER_HZ, (2, 3))
    for sample, voice_hz in (("caller", first), ("suspect", first), ("witness", second)):
        for token in tokens(voice_hz, rng):
            yield sample, *token


def engine_scores(rng: np.random.Generator) -> Iterator[Row]:
    """Cosines of four same-speaker trials for each speaker, and one for each pair of speakers."""
    yield "speaker_a", "speaker_b", "same_speaker", "score"
    for first in range(1, 31):
        for second in [first, first, first, *range(first, 31)]:
            same = first == second
            score = rng.normal(0.6 if same else 0.2, 0.11)
            yield f"s{first:02}", f"s{second:02}", int(same), round(score, 3)


def responses(rng: np.random.Generator) -> Iterator[Row]:
    """Ratings from 0 to 9, by listeners who each have a bias of their own."""
    yield "listener", "trial", "truth", "response"
    truths = np.resize(["same", "different"], 60)
    likeness = rng.normal(np.where(truths == "same", 6, 3), 1.2)
    for listener in range(1, 9):
        ratings = rng.normal(likeness + rng.normal(0, 0.8), 1.8).round().clip(0, 9).astype(int)
        for trial, (truth, rating) in enumerate(zip(truths, ratings, strict=True), 1):
            yield f"L{listener}", trial, truth, rating


TABLES = {
    "background-vowels.csv": background_vowels,
    "case-vowels.csv": case_vowels,
    "engine-scores.csv": engine_scores,
    "responses.csv": responses,
}

if __name__ == "__main__":
    for seed, (name, rows) in enumerate(TABLES.items()):
        with (FOLDER / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(rows(np.random.default_rng(seed)))
