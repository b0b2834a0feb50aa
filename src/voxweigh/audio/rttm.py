"""NIST's RTTM files, which list speakers' turns in any number of recordings and channels."""

import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from voxweigh.errors import InputError
from voxweigh.tables import name_key
from voxweigh.text_files import text_lines

TURN_LINE = re.compile(r"^[ \t]*SPEAKER\s", re.IGNORECASE | re.MULTILINE)

_AFTER_SPEAKER = re.compile(r"<?NA>?|[\d.,eE+-]+", re.IGNORECASE)
_CHANNELS = {"A": 1, "B": 2, **{str(number): number for number in range(100)}}
_NO_NAME = "<NA>"


class Turn(NamedTuple):
    """`channel` counts from 1, and is None where the file does not state it."""

    start_s: float
    end_s: float
    speaker: str
    channel: int | None


@lru_cache(maxsize=2)  # many rows of a table may name one long file
def parse_rttm(text: str, path: str) -> dict[str, list[Turn]]:
    """Return the turns of each recording that the file describes."""
    turns: dict[str, list[Turn]] = {}
    for number, line in enumerate(text_lines(text), 1):
        fields = line.lstrip("\ufeff").split(None, 10)  # joined files keep their marks
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        try:
            start, length = (float(field.replace(",", ".")) for field in fields[3:5])
            if not (0 <= start < 1e9 and 0 <= length < 1e9):
                raise ValueError(line)
            # Ann Lee and Ann Ray would both be Ann.
            if len(fields) > 10 or (fields[8:] and not _AFTER_SPEAKER.fullmatch(fields[8])):
                raise ValueError(line)
            turn = Turn(start, start + length, fields[7], _CHANNELS.get(fields[2].upper()))
        except (ValueError, IndexError) as error:
            raise InputError(
                f"{path}, line {number}: a SPEAKER line needs a start, a duration and a speaker "
                "in fields 4, 5 and 8, and no space within a name."
            ) from error
        turns.setdefault(fields[1], []).append(turn)
    return {name: _channels_from_one(each) for name, each in turns.items()}


def recording_id(audio: str) -> str:
    """Return a file's name as RTTM has it: no ending, and underscores for spaces."""
    return "_".join(Path(audio).stem.split())


def ids_naming(audio: str, ids: Collection[str]) -> list[str]:
    """Return the identifiers that name this file, whatever their case, ending or folder."""
    for exact in ("_".join(audio.split()), recording_id(audio)):
        if exact in ids:
            return [exact]
    names = {name_key(recording_id(audio)), name_key("_".join(Path(audio).name.split()))}
    return [each for each in ids if each == _NO_NAME or _file_key(each) in names]


def _file_key(recording: str) -> str:
    return name_key(PureWindowsPath(recording).name)


def _channels_from_one(turns: list[Turn]) -> list[Turn]:
    """Some programs count channels from 0, and others write 0 for none."""
    channels = {turn.channel for turn in turns}
    if channels == {0} or None in channels:
        return [turn._replace(channel=None) for turn in turns]
    if 0 in channels:
        return [turn._replace(channel=(turn.channel or 0) + 1) for turn in turns]
    return turns
