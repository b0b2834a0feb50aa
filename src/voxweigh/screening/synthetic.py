"""A screen for converted and synthetic speech. It flags; it never vouches for a recording."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Arrays, Floats, Seconds
from voxweigh.errors import InputError, UnsuitableError, VoxweighError
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.features.synthesis.fine_structure import MEASURES, fine_structure, screened_speech
from voxweigh.features.synthesis.trajectories import MOVEMENTS, trajectories
from voxweigh.findings import Finding, clock, refuse_unless_overruled
from voxweigh.stats.models.pooling import log_odds
from voxweigh.storage import DATA_FOLDER, PathLike, read_archive, write_archive

SCREEN_FILE = DATA_FOLDER / "spoof-screen.zip"
SCREEN_FORMAT = ("voxweigh spoof screen", 1)
ASSUMPTION = (
    "The likelihood ratio assumes natural speech. Authenticity was not examined: current voice "
    "cloning and conversion pass unnoticed."
)
NO_FLAG = (
    "This is no examination of authenticity. The screen misses nearly all current voice cloning "
    "and conversion, so a recording that it does not flag may well be synthetic."
)

_FEWEST_FRAMES = 12

Measures = dict[str, Floats]  # rows of each kind; every kind has a network of its own


@dataclass(frozen=True)
class Screen:
    """`tested_on` says in plain words what it was trained and tested on, and how it did."""

    name: str
    network: Arrays
    threshold: float
    tested_on: str

    def save(self, path: PathLike) -> None:
        halved = {name: array.astype(np.float16) for name, array in self.network.items()}
        header = {"threshold": self.threshold, "tested_on": self.tested_on}
        write_archive(path, *SCREEN_FORMAT, header, halved)


@dataclass(frozen=True)
class Screened:
    """One recording's result. Where it was `refused`, `score` and `flagged` are None.

    Attributes:
        score: Higher is more like synthetic speech, and above 0 is flagged. It is no LR.
        until_s: Where in the file the screened speech ends, if later speech was not screened.
    """

    path: str
    score: float | None
    flagged: bool | None
    screen: str
    tested_on: str
    until_s: Seconds | None = None
    error: VoxweighError | None = field(default=None, compare=False, repr=False)

    @property
    def refused(self) -> str | None:
        return str(self.error) if self.error else None

    @property
    def verdict(self) -> str:
        if self.refused:
            return "not screened"
        words = (
            "flagged: it resembles synthetic speech"
            if self.flagged
            else "authenticity not examined"
        )
        part = f", screened up to {clock(self.until_s)}" if self.until_s else ""
        return f"{words} (score {self.score:+z.2f}{part})"

    def findings(self, overruled: Collection[str] = ()) -> list[Finding]:
        """Return the refusal that a flag brings, unless the examiner has overruled it."""
        if not self.flagged:
            return []
        return [refuse_unless_overruled("synthetic", overruled, name=self.path)]

    def to_dict(self) -> dict[str, Any]:
        facts = {key: value for key, value in vars(self).items() if key != "error"}
        return facts | {"refused": self.refused, "caution": NO_FLAG}


def load_screen(screen: Screen | PathLike | None = None) -> Screen:
    """The built-in screen, or one that `train_screen` wrote."""
    if screen is None:
        return _built_in()
    return screen if isinstance(screen, Screen) else _read(screen, Path(screen).name)


def measures_of(item: Item) -> Measures:
    """Empty where there is too little steady speech."""
    frames = fine_structure(item)
    enough = len(frames) >= _FEWEST_FRAMES
    return {"source": frames, "movement": trajectories(item)} if enough else {}


def synthetic_odds(network: Arrays, measures: Measures) -> float:
    """The mean log odds of the networks, whose arrays are named `kind/array`."""
    total = 0.0
    for kind, rows in measures.items():
        total += log_odds({key.removeprefix(f"{kind}/"): network[key] for key in network}, rows)
    return total / len(measures)


def screen_item(item: Item, screen: Screen | None = None) -> Screened:
    """Screen the first minute of speech of an item that has some."""
    screen, name = load_screen(screen), item.recording.name
    if not (measures := measures_of(item)):
        reason = f"{name}: has too little steady speech to screen. Use a longer recording."
        return Screened(
            name, None, None, screen.name, screen.tested_on, error=UnsuitableError(reason)
        )
    score = round(synthetic_odds(screen.network, measures) - screen.threshold, 2)
    beyond = item.speech_indices[len(screened_speech(item)) :]
    until_s = item.recording.file_time(int(beyond[0]) / FRAMES_PER_S) if len(beyond) else None
    return Screened(name, score, score > 0, screen.name, screen.tested_on, until_s)


@cache
def _built_in() -> Screen:
    return _read(SCREEN_FILE, "built-in")


def _read(path: PathLike, name: str) -> Screen:
    header, arrays = read_archive(path, *SCREEN_FORMAT)
    try:
        network = {key: array.astype(np.float32) for key, array in arrays.items()}
        screen = Screen(name, network, float(header["threshold"]), str(header["tested_on"]))
        blank: Measures = {"source": np.zeros((1, MEASURES)), "movement": np.zeros((1, MOVEMENTS))}
        with np.errstate(all="ignore"):
            trial = synthetic_odds(network, blank) - screen.threshold
    except (KeyError, TypeError, ValueError):
        trial = np.nan
    if not np.isfinite(trial):
        raise InputError(f"{path}: is damaged. Restore it from a copy, or train it again.")
    return screen
