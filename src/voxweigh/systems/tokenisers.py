"""Recognisers that need no transcripts: loops of self-organised, phone-sized units.

Each is trained on one language and one band by `training/tokenisers.py` (after Siu et al. 2014).
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.features.cepstra import cosine_transform, slopes
from voxweigh.features.filterbank import bands_between
from voxweigh.features.item import Item
from voxweigh.features.voice import VoiceFrames
from voxweigh.stats.models.hmm import Hmms, decode
from voxweigh.storage import DATA_FOLDER, read_archive, under

TOKENISERS_FILE = DATA_FOLDER / "tokenisers.zip"
TOKENISERS_FORMAT = ("voxweigh tokenisers", 1)
UNITS, STATES_PER_UNIT = 64, 3


class FrontEnd(NamedTuple):
    """The cepstra of one band.

    Attributes:
        with_slopes: How many of the first cepstra also have their slopes.
        equalised: Whether each recording's variances are made 1, which helps in noise and costs
            on clean speech.
    """

    low_hz: int
    high_hz: int
    cepstra: int
    with_slopes: int
    equalised: bool


BANDS = {
    "wide": FrontEnd(20, 7600, cepstra=32, with_slopes=10, equalised=False),
    "telephone": FrontEnd(100, 3600, cepstra=36, with_slopes=4, equalised=True),
}

_DEPTH_DB = 60
_ENTRY_PENALTY = 2.0
_LONGEST_PIECE = 150  # frames; pieces are decoded side by side


def band_frames(item: Item, band: str) -> Iterator[list[Floats]]:
    """Yield the speech's normalised cepstra as lists of pieces, none of which spans a pause."""
    low_hz, high_hz, count, with_slopes, equalised = BANDS[band]
    voice = VoiceFrames(item, _DEPTH_DB)
    for part in voice.parts:
        static = cosine_transform(voice[part][:, bands_between(low_hz, high_hz)], count)
        frames = np.hstack([static, slopes(static[:, :with_slopes])])
        if equalised:
            frames /= np.maximum(frames.std(axis=0), 1e-3)
        stretches = np.split(frames, np.flatnonzero(np.diff(part) > 1) + 1)
        yield [
            piece
            for stretch in stretches
            for piece in np.array_split(stretch, math.ceil(len(stretch) / _LONGEST_PIECE))
        ]


def decode_pieces(units: Hmms, pieces: Sequence[Floats]) -> Integers:
    """Return the state of every frame of the pieces, end to end."""
    ends = np.cumsum([len(piece) for piece in pieces])[:-1]
    densities = np.split(units.log_densities(np.concatenate(pieces)), ends)
    return np.concatenate(decode(units, densities, _ENTRY_PENALTY))


def state_paths(item: Item) -> dict[str, Integers]:
    """Return the state of every speech frame, for each tokeniser."""
    paths: dict[str, list[Integers]] = {name: [] for name in tokenisers()}
    for band in BANDS:
        for pieces in band_frames(item, band):
            for name, units in tokenisers().items():
                if name.endswith(band):
                    paths[name].append(decode_pieces(units, pieces))
    return {name: np.concatenate(parts) for name, parts in paths.items()}


@cache
def tokenisers() -> Mapping[str, Hmms]:
    """Return the built-in tokenisers by name. Each name ends with that of its band."""
    header, arrays = read_archive(TOKENISERS_FILE, *TOKENISERS_FORMAT)
    return {name: Hmms.of(under(name, arrays)) for name in header["names"]}
