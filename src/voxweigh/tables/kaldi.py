"""Reading a Kaldi data folder as a manifest.

The files are described at https://kaldi-asr.org/doc/data_prep.html. No command is ever run.
"""

import re
from dataclasses import replace
from pathlib import Path

from voxweigh.errors import InputError
from voxweigh.storage import PathLike
from voxweigh.tables.table import Table
from voxweigh.text_files import read_lines, text_lines

# Two commands that recipes use only to decode one file, which voxweigh can read by itself.
_FLAC = re.compile(r"(?:\S*/)?flac(?: +(?:-[cds]+|--(?:stdout|decode|silent)))+ +(\S+) *\|")
_SPHERE = re.compile(r"(?:\S*/)?sph2pipe(?: +(?:-f +(?:wav|rif)|-p|-c +([12])))* +(\S+) *\|")
_ARCHIVE_OFFSET = re.compile(r".*\.ark:\d+")
_FURTHER_COLUMN = re.compile(r"(utt|spk)2([a-z_]+)")
_NOT_COLUMNS = {"spk", "utt", "dur", "num_frames", "uniq", "warp"}


def is_kaldi_folder(path: PathLike) -> bool:
    return Path(path, "wav.scp").is_file()


def kaldi_files(folder: PathLike) -> list[Path]:
    """Return the files of a data folder that `read_kaldi_folder` reads."""
    names = ("wav.scp", "utt2spk", "segments", "text")
    files = [Path(folder, name) for name in names if Path(folder, name).is_file()]
    return files + _further_files(Path(folder))


def read_kaldi_folder(folder: PathLike, *, with_audio: bool = True) -> Table:
    """Return a row for each utterance of `utt2spk`, with its `path` and `speaker`.

    `segments` gives `start`, `end` and perhaps `channel`, and `text` gives `text`. Each file
    `utt2NAME` or `spk2NAME`, such as `spk2gender` or `utt2session`, gives a column `NAME`.
    Unless it is read `with_audio`, `wav.scp` is not needed and every path is empty.
    """
    folder = Path(folder)
    speakers = _entries(folder / "utt2spk")
    if not speakers:
        raise InputError(f"{folder / 'utt2spk'}: lists no utterances.")
    recordings = _entries(folder / "wav.scp") if with_audio else {}
    segments = _entries(folder / "segments") if (folder / "segments").exists() else None
    audio: dict[str, tuple[str, str]] = {}
    rows = []
    for utterance, speaker in speakers.items():
        recording, start, end, side = utterance, "", "", ""
        if segments is not None:
            recording, start, end, side = _segment(folder, segments, utterance)
        if recording not in audio:
            audio[recording] = _audio(folder, recordings, recording) if with_audio else ("", "")
        path, channel = audio[recording]
        rows.append([utterance, recording, path, speaker, channel or side, start, end])
    header = ["utterance", "recording", "path", "speaker", "channel", "start", "end"]
    table = Table.of(folder / "utt2spk", header, rows)
    further = _further_files(folder)
    if (folder / "text").is_file():
        further.append(folder / "text")
    for file in further:
        values = _entries(file)
        keys = speakers.values() if file.name.startswith("spk2") else speakers.keys()
        table.header.append(file.name.split("2")[-1])
        table.columns.append([values.get(key, "") for key in keys])
    return replace(table, files=tuple(kaldi_files(folder)))


def _further_files(folder: Path) -> list[Path]:
    matches = (_FURTHER_COLUMN.fullmatch(file.name) for file in sorted(folder.iterdir()))
    return [folder / found[0] for found in matches if found and found[2] not in _NOT_COLUMNS]


def _entries(path: Path) -> dict[str, str]:
    """Return the rest of each line by its first word."""
    entries: dict[str, str] = {}
    for number, line in enumerate(text_lines(read_lines(path)[0]), 1):
        if words := line.split(maxsplit=1):
            if words[0] in entries:
                raise InputError(f"{path}, line {number}: repeats {words[0][:40]!r}. Keep one.")
            entries[words[0]] = "".join(words[1:]).strip()
    return entries


def _segment(folder: Path, segments: dict[str, str], utterance: str) -> tuple[str, str, str, str]:
    """Return an utterance's recording, start, end and channel. Kaldi counts channels from 0."""
    fields = segments.get(utterance, "").split()
    if len(fields) < 3 or fields[3:] not in ([], ["0"], ["1"]):
        raise InputError(
            f"{folder / 'segments'}: needs a line with the recording, start and end of "
            f"{utterance[:40]!r}."
        )
    recording, start, end = fields[:3]
    if re.fullmatch(r"-1(\.0*)?", end):  # to the end of the recording
        end = ""
    channel = str(int(fields[3]) + 1) if len(fields) == 4 else ""
    return recording, start, end, channel


def _audio(folder: Path, recordings: dict[str, str], recording: str) -> tuple[str, str]:
    """Return the absolute path of a recording's file, and its channel if `wav.scp` picks one."""
    entry, channel = recordings.get(recording, ""), ""
    where = f"{folder / 'wav.scp'}: {recording[:40]!r}"
    if not entry:
        raise InputError(f"{where} is not listed. Add it, or take it out of utt2spk.")
    if found := _FLAC.fullmatch(entry):
        entry = found[1]
    elif found := _SPHERE.fullmatch(entry):
        channel, entry = found[1] or "", found[2]
    elif entry.endswith("|"):
        raise InputError(f"{where} is a command, which is never run. List the audio file itself.")
    elif _ARCHIVE_OFFSET.fullmatch(entry):
        raise InputError(f"{where} lies inside an archive. List an audio file for it.")
    # Kaldi's paths are relative to the recipe, which holds the data folder some levels down.
    own = folder.absolute()
    candidates = (base / entry for base in (own, *own.parents, Path.cwd()))
    return str(next((path for path in candidates if path.exists()), own / entry)), channel
