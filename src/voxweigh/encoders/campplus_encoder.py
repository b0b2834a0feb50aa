"""CAM++ as an encoder: how speech is prepared for it, and its tracks of embeddings over time."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from voxweigh.arrays import Floats, Integers, unit_length
from voxweigh.encoders.campplus import FINE, encode, plan_windows, preload
from voxweigh.encoders.catalogue import HOW_TO_INSTALL, find_model
from voxweigh.encoders.protocol import CELL_FRAMES, Encoding
from voxweigh.errors import MissingModelError
from voxweigh.features.filterbank import DB_PER_NEPER
from voxweigh.features.item import Item
from voxweigh.features.voice import VoiceFrames
from voxweigh.parallel import shown

_CONTEXT_FLOOR = 0.02  # many channels are silent throughout, and have no logarithm


@dataclass(frozen=True)
class SpeechPreparation:
    """How an item's filterbank is prepared for CAM++.

    The defaults are those of release 0.1.0, and never change: a file that lacks a setting was made
    with its default.

    Attributes:
        depth_nepers: How far the floor lies under the speech's level; 9 is 39 dB.
        blanks_above_telephone: Whether the bands above 4 kHz of a telephone recording are set to 0.
            The network never met such bands in training, and tells voices apart less well.
    """

    depth_nepers: float = 9.0
    blanks_above_telephone: bool = True


@dataclass(frozen=True)
class CamPlusPlus:
    """The catalogue's `neural` model (Wang et al. 2023), with 192 dimensions."""

    front_end: SpeechPreparation

    kind = "campplus"
    name = "neural"
    description = "CAM++ neural speaker embeddings (Wang et al. 2023)"
    path = None
    reads_audio = True

    @property
    def sha256(self) -> str | None:
        return find_model(self.name).sha256

    @property
    def installed(self) -> bool:
        return find_model(self.name).installed

    def check(self) -> None:
        if not self.installed:
            raise MissingModelError(
                "The neural system needs its weights.", f"Run {HOW_TO_INSTALL}."
            )

    def warm_up(self, *, exact: bool, bulk: bool) -> None:
        preload(exact=exact, bulk=bulk)

    def encode(self, item: Item, *, exact: bool) -> Encoding:
        encoding, track = self._run(item, plan_windows(len(item.speech_indices)), exact)
        _TRACKS.setdefault(item, {})[self] = track
        return encoding

    def coarse_track(self, item: Item, *, exact: bool) -> Floats:
        """Return a unit embedding for every `CELL_FRAMES` of speech, from the pass of `encode`."""
        if self not in _TRACKS.get(item, {}):
            self.encode(item, exact=exact)
        return _TRACKS[item][self]

    def fine_track(self, item: Item, *, exact: bool) -> Floats:
        """Return such a track from a pass of its own, in short windows that overlap by half."""
        count = len(item.speech_indices)
        last = max(0, count // CELL_FRAMES * CELL_FRAMES - FINE)
        starts = [*range(0, last, FINE // 2), last]
        plan = [(start + np.arange(FINE)) % count for start in starts]
        return self._run(item, plan, exact, progress="speech")[1]

    def _run(
        self, item: Item, plan: list[Integers], exact: bool, progress: str | None = None
    ) -> tuple[Encoding, Floats]:
        """Encode the windows of `plan`, which index the speech frames, and join their tracks."""
        voice = VoiceFrames(
            item,
            self.front_end.depth_nepers * DB_PER_NEPER,
            blank=self.front_end.blanks_above_telephone,
        )
        speech = item.speech_indices
        windows = shown((voice[speech[window]] for window in plan), progress, len(plan))
        window_tracks: list[Floats] = []
        embedding, pooled = encode(windows, exact=exact, track=window_tracks)
        track = np.zeros((max(1, len(speech) // CELL_FRAMES), len(embedding)), np.float32)
        for window, vectors in zip(plan, window_tracks, strict=True):
            covered = track[window[0] // CELL_FRAMES :][: len(vectors)]
            # Where windows overlap, each counts most in its middle.
            taper = np.hanning(len(vectors) + 2)[1:-1, None].astype(np.float32)
            covered += (unit_length(vectors) * taper)[: len(covered)]
        return Encoding(embedding, np.log(pooled + _CONTEXT_FLOOR)), unit_length(track)


# So that screening an item needs no second pass. An entry lasts as long as its item.
_TRACKS: WeakKeyDictionary[Item, dict[CamPlusPlus, Floats]] = WeakKeyDictionary()
