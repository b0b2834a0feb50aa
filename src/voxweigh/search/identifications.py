"""What a search of a gallery says of one voice, and the table of many such answers."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from pathlib import Path
from typing import Any

from voxweigh.arrays import Seconds, Span
from voxweigh.audio.source import format_times
from voxweigh.errors import InputError, VoxweighError
from voxweigh.findings.voices import voice_label
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import Columns, Records, Tabular, columns_of, write_columns


@dataclass(frozen=True)
class Candidate:
    """An enrolled speaker, weighed against one voice.

    Attributes:
        log10_lr: That this voice is the speaker. None where that comparison is `refused`.
        recording_log10_lr: That the speaker is one of the recording's several voices, which allows
            for choosing the best of them. With no reason to favour any voice, it is the mean of
            their LRs. None where the recording is one voice.
    """

    speaker: str
    log10_lr: float | None
    bounds: tuple[float, float] | None
    refused: str | None
    recording_log10_lr: float | None = None


@dataclass(frozen=True)
class Identification(Tabular):
    """The answer for one voice of a recording.

    Attributes:
        speaker: None for none of the gallery's `voices`, and where there is an `error`.
        shares_audio_with: The enrolled speakers whose audio this voice's turns hold.
        channel, voice: Which of several this is, as `Source` takes them, or None.
        spans_s: Its turns, in seconds of the file.
        voices_searched: How many voices of the recording were searched, on all its channels.
    """

    path: str
    speaker: str | None
    decision: str
    candidates: Sequence[Candidate]
    profile: str
    voices: int
    speech_s: Seconds
    notes: Sequence[str] = ()
    error: VoxweighError | None = None
    shares_audio_with: Sequence[str] = ()
    _: KW_ONLY
    channel: int | None = None
    voice: int | None = None
    spans_s: Sequence[Span] = ()
    voices_searched: int = 1

    @property
    def label(self) -> str:
        """The path, with the channel and the voice where the recording has several."""
        return voice_label(self.path, self.channel, self.voice)

    def to_dict(self) -> dict[str, Any]:
        parts = {name: value for name, value in vars(self).items() if name != "error"}
        candidates = [asdict(candidate) for candidate in self.candidates]
        return parts | {"candidates": candidates, "refused": self.error and str(self.error)}

    def columns(self) -> Columns:
        """Return a row for each candidate, or one with the reason why no search was made."""
        whose = [self.channel, self.voice, format_times(self.spans_s, 3)]
        rows: list[list[object]] = []
        for rank, each in enumerate(self.candidates, 1):
            answer = [rank, each.speaker, each.log10_lr, each.refused, each.recording_log10_lr]
            rows.append([self.path, self.speaker, *answer, *whose])
        if self.error:
            rows.append([self.path, None, None, None, None, str(self.error), None, *whose])
        header = ["path", "speaker", "rank", "candidate", "log10_lr", "refused"]
        return columns_of([*header, "recording_log10_lr", "channel", "voice", "turns"], rows)


def shared_notes(found: Sequence[Identification]) -> list[str]:
    """Return the notes that every voice which was searched has."""
    lists = [each.notes for each in found if not each.error]
    return [note for note in next(iter(lists), ()) if all(note in each for each in lists)]


def check_table_name(path: PathLike) -> None:
    """Keep a slip from replacing a recording, a label file or a gallery."""
    if Path(path).suffix.lower() != ".csv":
        raise InputError(f"{path}: the name of a table to write must end in .csv.")


def write_identifications(
    path: PathLike, found: Sequence[Identification], *, overwrite: bool = False
) -> None:
    """Write a row for each candidate, and one for each voice that was refused."""
    check_table_name(path)
    path = claim_output(path, dict.fromkeys(each.path for each in found), overwrite=overwrite)
    write_columns(path, Records(found).columns())
