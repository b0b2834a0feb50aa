"""What `link` found in a pile of recordings, and the files that it is written to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from voxweigh.arrays import Seconds, Span
from voxweigh.audio.labels import Interval
from voxweigh.audio.rttm import recording_id
from voxweigh.audio.source import Source, format_times
from voxweigh.errors import VoxweighError
from voxweigh.findings.voices import voice_label
from voxweigh.receipts import Input
from voxweigh.search.turn_files import rttm_text
from voxweigh.storage import PathLike, atomic_write, claim_output, relative_path
from voxweigh.tables import Columns, Tabular, columns_of, write_columns, write_table

_MANIFEST_SETTINGS = ("channel", "track", "times", "rate", "encoding")


@dataclass(frozen=True)
class LinkedVoice:
    """One voice of one recording.

    Attributes:
        voice: Its number in its recording, or in its channel, from 1.
        spans_s: Its turns, in seconds of the file.
        group: The name that the voices of one person share. No other voice has it.
        left_out: Why it was weighed against nobody, if so.
        source: The stretches in which it speaks alone, to play, enrol or compare.
    """

    path: str
    channel: int | None
    voice: int
    spans_s: Sequence[Span]
    speech_s: Seconds
    group: str
    left_out: str | None
    source: Source = field(repr=False, compare=False)

    @property
    def label(self) -> str:
        return voice_label(self.path, self.channel, self.voice)


@dataclass(frozen=True)
class Group:
    """A person who recurs, or whom the gallery knows.

    Attributes:
        members: Places in `Links.voices`.
        weakest_log10_lr: The lowest of the links that joined them. None for a single voice.
        enrolled: Whether `name` is from the gallery.
    """

    name: str
    members: Sequence[int]
    weakest_log10_lr: float | None
    enrolled: bool = False


@dataclass(frozen=True)
class Link:
    """Two places in `Links.voices` that sound alike, and the `reason` why they were not grouped."""

    first: int
    second: int
    log10_lr: float
    reason: str


@dataclass(frozen=True)
class Links(Tabular):
    """The voices of a pile of recordings, and which of them are one person.

    Attributes:
        refused: The path and error of each recording that could not be read.
        least_log10_lr: What a link took, in a pile of this size.
        inputs: The recordings, which no output replaces.
    """

    voices: Sequence[LinkedVoice]
    groups: Sequence[Group]
    doubtful: Sequence[Link]
    refused: Sequence[tuple[str, VoxweighError]]
    profile: str
    least_log10_lr: float
    notes: Sequence[str]
    inputs: Sequence[Input] = field(default=(), repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "voices": [
                {name: value for name, value in vars(voice).items() if name != "source"}
                for voice in self.voices
            ],
            "groups": [asdict(group) for group in self.groups],
            "doubtful": [asdict(link) for link in self.doubtful],
            "refused": [{"path": path, "refused": str(error)} for path, error in self.refused],
            "profile": self.profile,
            "least_log10_lr": self.least_log10_lr,
            "notes": self.notes,
        }

    def columns(self) -> Columns:
        """Return a row for each voice, and one for each recording that could not be read."""
        weakest = {group.name: group.weakest_log10_lr for group in self.groups}
        sizes = Counter(voice.group for voice in self.voices)
        rows: list[list[object]] = []
        for each in self.voices:
            whose = [each.path, each.channel, each.voice, each.group, sizes[each.group]]
            times = format_times(each.spans_s, 3)
            rows.append([*whose, weakest.get(each.group), each.speech_s, times, each.left_out])
        rows += [[path, *[None] * 7, str(error)] for path, error in self.refused]
        header = ["path", "channel", "voice", "group", "members", "weakest_log10_lr"]
        return columns_of([*header, "speech_s", "turns", "left_out"], rows)

    def write_table(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the rows of `columns` as CSV."""
        write_columns(claim_output(path, self.inputs, overwrite=overwrite), self.columns())

    def write_turns(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write one RTTM file for all the recordings, with the groups' names as its speakers.

        A recording goes by its file's stem, or by its whole path where two have one stem.
        """
        path = claim_output(path, self.inputs, overwrite=overwrite)
        stems = Counter(recording_id(each) for each in {voice.path for voice in self.voices})
        with atomic_write(path) as file:
            for voice in self.voices:
                stem = recording_id(voice.path)
                turns = (Interval(start, end, voice.group) for start, end in voice.spans_s)
                text = rttm_text(stem if stems[stem] == 1 else voice.path, voice.channel, turns)
                file.write(text.encode(errors="replace"))

    def write_manifest(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the voices that were weighed as a manifest for `enroll`, named after their groups.

        Its column `recurs` is ``yes`` or ``no``, so that a filter can keep either kind.
        """
        folder = Path(path).absolute().parent
        path = claim_output(path, self.inputs, overwrite=overwrite)
        sizes, rows = Counter(voice.group for voice in self.voices), []
        for voice in self.voices:
            if not voice.left_out:
                file = relative_path(voice.path, folder)
                recurs = "yes" if sizes[voice.group] > 1 else "no"
                settings = [getattr(voice.source, name) for name in _MANIFEST_SETTINGS]
                rows.append([file, voice.group, file, recurs, *settings])
        write_table(path, ["path", "speaker", "session", "recurs", *_MANIFEST_SETTINGS], rows)
