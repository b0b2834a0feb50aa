"""Speaker turns as NIST RTTM and as Praat TextGrids."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from voxweigh.audio.labels import Interval
from voxweigh.audio.recording import Recording
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, atomic_write, check_output

SUFFIXES = (".rttm", ".textgrid")


def check_turns_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the name of a file of turns must end in .rttm or .TextGrid.")


def write_turns(path: PathLike, recording: Recording, turns: Sequence[Interval]) -> None:
    check_turns_name(path)
    check_output(path, [recording.name])
    as_rttm = Path(path).suffix.lower() == ".rttm"
    content = _rttm(recording, turns) if as_rttm else _textgrid(recording, turns)
    with atomic_write(path) as file:
        file.write(content)


def _rttm(recording: Recording, turns: Sequence[Interval]) -> bytes:
    """Fields are separated by spaces, so those in a name become underscores."""
    file, channel = "_".join(Path(recording.name).stem.split()), recording.source.channel or 1
    lines = (
        f"SPEAKER {file} {channel} {turn.start_s:.3f} {turn.end_s - turn.start_s:.3f} <NA> <NA> "
        f"{'_'.join(turn.label.split())} <NA> <NA>\n"
        for turn in turns
    )
    return "".join(lines).encode(errors="replace")


def _textgrid(recording: Recording, turns: Sequence[Interval]) -> bytes:
    from praatio import textgrid

    end_s = max([recording.format.duration_s, *(turn.end_s for turn in turns)])
    entries = [(turn.start_s, turn.end_s, turn.label) for turn in turns]
    grid = textgrid.Textgrid(0, end_s)
    grid.addTier(textgrid.IntervalTier("speakers", entries, 0, end_s))
    with TemporaryDirectory() as folder:  # praatio writes only to a name
        grid.save(str(draft := Path(folder, "turns")), "long_textgrid", includeBlankSpaces=True)
        return draft.read_bytes()
