"""The speech that a design can draw on: stretches of a manifest's recordings, read on demand."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats, Mask, Seconds, runs
from voxweigh.audio.recording import RATE_HZ, Recording, read_audio
from voxweigh.audio.source import SETTINGS, Source
from voxweigh.casework.exhibit import ear_for
from voxweigh.casework.population import Sitting, read_population
from voxweigh.features.filterbank import FRAMES_PER_S, HOP
from voxweigh.features.item import Item
from voxweigh.listening import sounds
from voxweigh.parallel import map_parallel
from voxweigh.screening.voices import read_voice
from voxweigh.storage import PathLike, atomic_write
from voxweigh.tables import column_key, read_table

_LONGEST_READ_S = 600  # of one sitting
_LEAST_SPEECH = 0.6  # of a sample
_SEARCH_STEP_FRAMES, _LONGEST_PAUSE_FRAMES = 5, 60
_MOST_CONDITION_VALUES = 20
_NOT_CONDITIONS = {"path", "speaker", "session", "sex", "gender", "role", "split", *SETTINGS}


@dataclass(frozen=True)
class Clip:
    """Frames `start` to `end` of a sitting's speech, counted after long pauses are shortened."""

    sitting: Sitting
    start: int
    end: int


@dataclass
class _Tape:
    """A sitting's recordings end to end. `kept` marks each one's frames, `speech` those kept."""

    kept: list[Mask] = field(default_factory=list)
    speech: Mask = field(default_factory=lambda: np.zeros(0, bool))


class Material:
    def __init__(self, manifest: PathLike, where: Sequence[str]) -> None:
        self.conditions = [] if Path(manifest).is_dir() else _condition_columns(manifest)
        self.sittings: dict[str, list[Sitting]] = defaultdict(list)
        for sitting in read_population(manifest, where, self.conditions):
            self.sittings[sitting.speaker].append(sitting)
        self._tapes: dict[Sitting, _Tape] = {}

    def sex(self, speaker: str) -> str:
        return self.sittings[speaker][0].sex

    def read(self, sittings: Iterable[Sitting]) -> None:
        """Find the speech in these sittings, on all cores."""
        new = [sitting for sitting in dict.fromkeys(sittings) if sitting not in self._tapes]
        self._tapes.update(zip(new, map_parallel(_tape, new, progress="recordings"), strict=True))

    def whole(self, sitting: Sitting) -> Clip:
        if sitting not in self._tapes:
            self.read([sitting])
        return Clip(sitting, 0, len(self._tapes[sitting].speech))

    def samples(self, within: Clip, length_s: Seconds) -> list[Clip]:
        """Stretches of this length that are mostly speech and do not overlap."""
        speech, frames = self._tapes[within.sitting].speech, round(length_s * FRAMES_PER_S)
        found, start = [], within.start
        while start + frames <= within.end:
            if speech[start : start + frames].mean() >= _LEAST_SPEECH:
                found.append(Clip(within.sitting, start, start + frames))
                start += frames
            else:
                start += _SEARCH_STEP_FRAMES
        return found

    def write(self, names: dict[Clip, str], folder: Path) -> None:
        by_sitting: dict[Sitting, list[Clip]] = defaultdict(list)
        for clip in names:
            by_sitting[clip.sitting].append(clip)

        def write_sitting(sitting: Sitting) -> None:
            tape = self._tapes[sitting]
            frames = _frames(sitting, tape)
            for clip in by_sitting[sitting]:
                part, speech = frames[clip.start : clip.end], tape.speech[clip.start : clip.end]
                spoken = part[speech] if speech.any() else part
                with atomic_write(folder / names[clip]) as file:
                    file.write(sounds.as_wav(sounds.levelled(part.ravel(), spoken)))

        map_parallel(write_sitting, list(by_sitting), progress="clips")

    def facts(self, questioned: Clip, known: Clip) -> dict[str, str]:
        """What a trial can be split by. `same_session` is empty for two speakers."""
        first, second = questioned.sitting, known.sitting
        same = first.speaker == second.speaker
        facts = {
            "speaker_a": second.speaker,
            "speaker_b": first.speaker,
            "speaker_sex": second.sex,
            "same_session": _yes(first.session == second.session) if same else "",
        }
        for name, heard, trained in zip(self.conditions, first.groups, second.groups, strict=True):
            key = column_key(name)
            facts |= {f"questioned_{key}": heard, f"known_{key}": trained}
            facts[f"same_{key}"] = _yes(heard == trained) if heard and trained else ""
        return facts


def by_session(sittings: Sequence[Sitting]) -> list[list[Sitting]]:
    return [list(group) for _, group in groupby(sittings, lambda sitting: sitting.session)]


def _yes(true: bool) -> str:
    return "yes" if true else "no"


def _condition_columns(manifest: PathLike) -> list[str]:
    """The manifest's further columns whose few values each hold for several recordings."""
    table = read_table(manifest, ["path", "speaker"])
    most = min(_MOST_CONDITION_VALUES, len(table) // 2)
    names = [name for name in table.header if name and column_key(name) not in _NOT_CONDITIONS]
    return [name for name in names if 1 < len(set(table.column(name))) <= most]


def _read(source: Source) -> Recording:
    return read_voice(source, ear_for({}, exact=True))


def _tape(sitting: Sitting) -> _Tape:
    tape = _Tape()
    for source in sitting.sources:
        left_s = _LONGEST_READ_S - sum(map(len, tape.kept)) / FRAMES_PER_S
        if left_s <= 1:
            break
        speech = Item(read_audio((_read(source).samples(left_s), RATE_HZ))).speech
        kept, half = np.ones(len(speech), bool), _LONGEST_PAUSE_FRAMES // 2
        for start, end in runs(~speech).tolist():
            first = start + half if start else 0
            last = end - half if end < len(speech) else end
            kept[first : max(first, last)] = False
        tape.kept.append(kept)
        tape.speech = np.concatenate([tape.speech, speech[kept]])
    return tape


def _frames(sitting: Sitting, tape: _Tape) -> Floats:
    pieces = []
    for source, kept in zip(sitting.sources, tape.kept, strict=False):
        samples = _read(source).samples(len(kept) / FRAMES_PER_S)
        pieces.append(samples.reshape(-1, HOP)[kept])
    return np.concatenate(pieces)
