"""Speaker turns as NIST RTTM and as Praat TextGrids, with times that show a machine chose them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from voxweigh.audio.labels import Interval, textgrid_text
from voxweigh.audio.recording import Recording
from voxweigh.audio.rttm import recording_id
from voxweigh.errors import InputError
from voxweigh.screening.turns import marked
from voxweigh.storage import PathLike, atomic_write, claim_output

SUFFIXES = (".rttm", ".textgrid")


def check_turns_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the name of a file of turns must end in .rttm or .TextGrid.")


def write_turns(
    path: PathLike, recording: Recording, turns: Sequence[Interval], *, overwrite: bool = False
) -> None:
    """Write one recording's turns, in the format that the name's ending says."""
    check_turns_name(path)
    source = recording.source
    path = claim_output(path, [source.audio], protected=source.files, overwrite=overwrite)
    if Path(path).suffix.lower() == ".rttm":
        text = rttm_text(recording_id(recording.name), source.chosen_channel(), turns)
    else:
        text = textgrid_text({"speakers": _on_one_tier(turns)}, recording.format.duration_s)
    with atomic_write(path) as file:
        file.write(text.encode(errors="replace"))


def rttm_text(recording: str, channel: int | None, turns: Iterable[Interval]) -> str:
    """Return a line for each turn. Spaces part the fields, so in a name they become underscores."""
    lines = (
        f"SPEAKER {'_'.join(recording.split())} {channel or 1} {marked(turn.start_s):.6f} "
        f"{turn.end_s - turn.start_s:.3f} <NA> <NA> {'_'.join(turn.label.split())} <NA> <NA>\n"
        for turn in turns
    )
    return "".join(lines)


def _on_one_tier(turns: Sequence[Interval]) -> list[Interval]:
    """A tier's intervals cannot overlap, so where two speak there is one with both names."""
    waiting, speaking = sorted(turns, key=lambda turn: -turn.start_s), list[Interval]()
    edges = sorted({time for turn in turns for time in (turn.start_s, turn.end_s)})
    intervals = []
    for start, end in pairwise(edges):
        while waiting and waiting[-1].start_s <= start:
            speaking.append(waiting.pop())
        speaking = [turn for turn in speaking if turn.end_s > start]
        if speaking:
            names = " + ".join(sorted(turn.label for turn in speaking))
            intervals.append(Interval(marked(start), marked(end), names))
    return intervals
