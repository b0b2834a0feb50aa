"""Speaker turns as NIST RTTM and as Praat TextGrids."""

from collections.abc import Sequence
from pathlib import Path

from voxweigh.audio.labels import Interval, textgrid_text
from voxweigh.audio.recording import Recording
from voxweigh.audio.rttm import recording_id
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, atomic_write, claim_output

SUFFIXES = (".rttm", ".textgrid")


def check_turns_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the name of a file of turns must end in .rttm or .TextGrid.")


def write_turns(
    path: PathLike, recording: Recording, turns: Sequence[Interval], *, overwrite: bool = False
) -> None:
    check_turns_name(path)
    source = recording.source
    path = claim_output(path, [source.audio], protected=source.files, overwrite=overwrite)
    if Path(path).suffix.lower() == ".rttm":
        text = _rttm(recording, turns)
    else:
        text = textgrid_text({"speakers": list(turns)}, recording.format.duration_s)
    with atomic_write(path) as file:
        file.write(text.encode(errors="replace"))


def _rttm(recording: Recording, turns: Sequence[Interval]) -> str:
    """Fields are separated by spaces, so those in a name become underscores."""
    file, channel = recording_id(recording.name), recording.source.chosen_channel() or 1
    lines = (
        f"SPEAKER {file} {channel} {turn.start_s:.3f} {turn.end_s - turn.start_s:.3f} <NA> <NA> "
        f"{'_'.join(turn.label.split())} <NA> <NA>\n"
        for turn in turns
    )
    return "".join(lines)
