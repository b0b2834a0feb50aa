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
from voxweigh.features.filterbank import FRAMES_PER_S, HOP
from voxweigh.features.item import Item
from voxweigh.listening import sounds
from voxweigh.parallel import map_parallel
from voxweigh.population.manifest import Session, read_population
from voxweigh.screening.voices import read_voice
from voxweigh.storage import atomic_write
from voxweigh.tables import TableLike, column_key, is_table, read_table
from voxweigh.trials.exhibit import embedder_for

_LONGEST_READ_S = 600  # of one session
_LEAST_SPEECH = 0.6  # of a sample
_SEARCH_STEP_FRAMES, _LONGEST_PAUSE_FRAMES = 5, 60
_MOST_CONDITION_VALUES = 20
_NOT_CONDITIONS = {"path", "speaker", "session", "sex", "gender", "role", "split", *SETTINGS}
_NOT_CONDITIONS |= {"start", "end", "recording"}


@dataclass(frozen=True)
class Clip:
    """Frames `start` to `end` of a session's speech, counted after long pauses are shortened."""

    session: Session
    start: int
    end: int


@dataclass
class _SpeechMap:
    """Where a session's speech lies, with its recordings end to end and long pauses shortened.

    Attributes:
        kept: For each recording, the frames that are left.
        speech: For each frame that is left, whether it is speech.
    """

    kept: list[Mask] = field(default_factory=list)
    speech: Mask = field(default_factory=lambda: np.zeros(0, bool))


class Material:
    """A manifest's sessions by speaker. `conditions` names the columns that can split results."""

    def __init__(self, manifest: TableLike, where: Sequence[str]) -> None:
        self.conditions = _condition_columns(manifest) if is_table(manifest) else []
        self.sessions: dict[str, list[Session]] = defaultdict(list)
        for session in read_population(manifest, where, self.conditions):
            self.sessions[session.speaker].append(session)
        self._speech_maps: dict[Session, _SpeechMap] = {}

    def sex(self, speaker: str) -> str:
        """Return `f`, `m`, or an empty text where the manifest does not say."""
        return self.sessions[speaker][0].sex

    def read(self, sessions: Iterable[Session]) -> None:
        """Find the speech in these sessions, on all cores."""
        new = [session for session in dict.fromkeys(sessions) if session not in self._speech_maps]
        self._speech_maps.update(
            zip(new, map_parallel(_map_speech, new, progress="recordings"), strict=True)
        )

    def whole(self, session: Session) -> Clip:
        """Return a whole session as one clip."""
        if session not in self._speech_maps:
            self.read([session])
        return Clip(session, 0, len(self._speech_maps[session].speech))

    def samples(self, within: Clip, length_s: Seconds) -> list[Clip]:
        """Return stretches of `length_s` seconds that are mostly speech and do not overlap."""
        speech, frames = self._speech_maps[within.session].speech, round(length_s * FRAMES_PER_S)
        found, start = [], within.start
        while start + frames <= within.end:
            if speech[start : start + frames].mean() >= _LEAST_SPEECH:
                found.append(Clip(within.session, start, start + frames))
                start += frames
            else:
                start += _SEARCH_STEP_FRAMES
        return found

    def write(self, names: dict[Clip, str], folder: Path) -> None:
        """Write each clip, levelled, as a WAV file of the given name."""
        by_session: dict[Session, list[Clip]] = defaultdict(list)
        for clip in names:
            by_session[clip.session].append(clip)

        def write_session(session: Session) -> None:
            speech_map = self._speech_maps[session]
            frames = _frames(session, speech_map)
            for clip in by_session[session]:
                part, speech = (
                    frames[clip.start : clip.end],
                    speech_map.speech[clip.start : clip.end],
                )
                spoken = part[speech] if speech.any() else part
                with atomic_write(folder / names[clip]) as file:
                    file.write(sounds.as_wav(sounds.levelled(part.ravel(), spoken)))

        map_parallel(write_session, list(by_session), progress="clips")

    def facts(self, questioned: Clip, known: Clip) -> dict[str, str]:
        """Return what a trial can be split by. `same_session` is empty for two speakers."""
        first, second = questioned.session, known.session
        same = first.speaker == second.speaker
        facts = {
            "speaker_a": second.speaker,
            "speaker_b": first.speaker,
            "speaker_sex": second.sex,
            "same_session": _yes_or_no(first.name == second.name) if same else "",
        }
        for name, heard, trained in zip(self.conditions, first.groups, second.groups, strict=True):
            key = column_key(name)
            facts |= {f"questioned_{key}": heard, f"known_{key}": trained}
            facts[f"same_{key}"] = _yes_or_no(heard == trained) if heard and trained else ""
        return facts


def by_session(sessions: Sequence[Session]) -> list[list[Session]]:
    """Group neighbouring entries of one session name."""
    return [list(group) for _, group in groupby(sessions, lambda session: session.name)]


def _yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"


def _condition_columns(manifest: TableLike) -> list[str]:
    """Return the further columns whose few values each hold for several recordings."""
    table = read_table(manifest, ["path", "speaker"])
    most = min(_MOST_CONDITION_VALUES, len(table) // 2)
    names = [name for name in table.header if name and column_key(name) not in _NOT_CONDITIONS]
    return [name for name in names if 1 < len(set(table.column(name))) <= most]


def _read(source: Source) -> Recording:
    return read_voice(source, embedder_for({}, exact=True))


def _map_speech(session: Session) -> _SpeechMap:
    speech_map = _SpeechMap()
    for source in session.sources:
        left_s = _LONGEST_READ_S - sum(map(len, speech_map.kept)) / FRAMES_PER_S
        if left_s <= 1:
            break
        speech = Item(read_audio((_read(source).samples(left_s), RATE_HZ))).speech
        kept, half = np.ones(len(speech), bool), _LONGEST_PAUSE_FRAMES // 2
        for start, end in runs(~speech).tolist():
            # A long pause keeps its two ends, but nothing is kept before or after the speech.
            first = start + half if start else 0
            last = end - half if end < len(speech) else end
            kept[first : max(first, last)] = False
        speech_map.kept.append(kept)
        speech_map.speech = np.concatenate([speech_map.speech, speech[kept]])
    return speech_map


def _frames(session: Session, speech_map: _SpeechMap) -> Floats:
    """Return the samples of the frames that are kept, shape (frames, samples in a frame)."""
    pieces = []
    for source, kept in zip(session.sources, speech_map.kept, strict=False):
        samples = _read(source).samples(len(kept) / FRAMES_PER_S)
        pieces.append(samples.reshape(-1, HOP)[kept])
    return np.concatenate(pieces)
