"""A screen for converted and synthetic speech. It flags; it never vouches for a recording."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Arrays, Seconds
from voxweigh.audio.recording import read_audio
from voxweigh.audio.source import Source, SourceLike, as_source
from voxweigh.errors import InputError, UnsuitableError, VoxweighError
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.fine_structure import LONGEST_SPEECH_S, MEASURES, fine_structure
from voxweigh.features.item import Item
from voxweigh.parallel import map_parallel
from voxweigh.screening.findings import Finding, clock, refusal
from voxweigh.screening.speech import check_speech
from voxweigh.screening.voices import Ear, read_voice
from voxweigh.stats.pooling import log_odds
from voxweigh.storage import DATA_FOLDER, PathLike, read_archive, write_archive

SCREEN_FILE = DATA_FOLDER / "spoof-screen.zip"
SCREEN_FORMAT = ("voxweigh spoof screen", 1)
FEWEST_FRAMES = 12
ASSUMPTION = "The likelihood ratio assumes natural speech. The spoof screen cannot confirm that."
NO_FLAG = "No flag does not show that a recording is genuine."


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
    refused: str | None = None

    @property
    def verdict(self) -> str:
        if self.refused:
            return "not screened"
        words = "flagged: it resembles synthetic speech" if self.flagged else "no flag"
        part = f", screened up to {clock(self.until_s)}" if self.until_s else ""
        return f"{words} (score {self.score:+z.2f}{part})"

    @property
    def findings(self) -> list[Finding]:
        message = (
            f"{self.path}: resembles converted or synthetic speech. If it is, the likelihood ratio "
            "does not apply. Have its authenticity examined."
        )
        return [Finding("synthetic", message)] if self.flagged else []

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"caution": NO_FLAG}


def load_screen(screen: Screen | PathLike | None = None) -> Screen:
    """The built-in screen, or one that `train_screen` wrote."""
    if screen is None:
        return _built_in()
    return screen if isinstance(screen, Screen) else _read(screen, Path(screen).name)


def screen_item(item: Item, screen: Screen | None = None) -> Screened:
    """Screen the first minute of speech of an item that has some."""
    screen, name = load_screen(screen), item.recording.name
    frames = fine_structure(item)
    if len(frames) < FEWEST_FRAMES:
        reason = f"{name}: has too little steady speech to screen. Use a longer recording."
        return Screened(name, None, None, screen.name, screen.tested_on, refused=reason)
    score = round(log_odds(screen.network, frames) - screen.threshold, 2)
    beyond = item.speech_indices[LONGEST_SPEECH_S * FRAMES_PER_S :]
    until_s = item.recording.file_time(int(beyond[0]) / FRAMES_PER_S) if len(beyond) else None
    return Screened(name, score, score > 0, screen.name, screen.tested_on, until_s)


def spoof(
    files: SourceLike | list[SourceLike],
    *,
    screen: Screen | PathLike | None = None,
    ear: Ear | None = None,
) -> list[Screened]:
    """Screen each recording. One that cannot be screened is `refused` and spares the others.

    A source's `voice` is picked by the `ear`, which `casework.exhibit.ear_for` gives.

    Raises:
        InputError, UnsuitableError: None of them could be screened.
    """
    chosen = load_screen(screen)
    sources = [as_source(each) for each in (files if isinstance(files, list) else [files])]

    def attempt(source: Source) -> Screened | VoxweighError:
        try:
            item = Item(read_voice(source, ear) if ear else read_audio(source))
        except InputError as error:
            return error.with_traceback(None)
        if reason := refusal(check_speech(item)):
            return UnsuitableError(reason)
        found = screen_item(item, chosen)
        return UnsuitableError(found.refused) if found.refused else found

    results: Sequence[Screened | VoxweighError] = map_parallel(attempt, sources, progress="files")
    errors = [each for each in results if isinstance(each, VoxweighError)]
    if errors and len(errors) == len(results):
        raise max(errors, key=lambda each: each.exit_status)
    return [
        each
        if isinstance(each, Screened)
        else Screened(source.name, None, None, chosen.name, chosen.tested_on, refused=str(each))
        for source, each in zip(sources, results, strict=True)
    ]


@cache
def _built_in() -> Screen:
    return _read(SCREEN_FILE, "built-in")


def _read(path: PathLike, name: str) -> Screen:
    header, arrays = read_archive(path, *SCREEN_FORMAT)
    try:
        network = {key: array.astype(np.float32) for key, array in arrays.items()}
        screen = Screen(name, network, float(header["threshold"]), str(header["tested_on"]))
        with np.errstate(all="ignore"):
            trial = log_odds(network, np.zeros((1, MEASURES))) - screen.threshold
    except (KeyError, TypeError, ValueError):
        trial = np.nan
    if not np.isfinite(trial):
        raise InputError(f"{path}: is damaged. Restore it from a copy, or train it again.")
    return screen
