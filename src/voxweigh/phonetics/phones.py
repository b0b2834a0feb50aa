"""Exporting a recording's speech sounds as a TextGrid, to be corrected in Praat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from voxweigh.audio.labels import Interval, textgrid_text
from voxweigh.audio.recording import RATE_HZ, Recording, read_audio
from voxweigh.audio.source import SourceLike, as_source
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.features.item import LONGEST_ANALYSED_S, Item
from voxweigh.features.segments.phones import aligned_words, origin_of_phones, phones
from voxweigh.features.segments.tokens import tokens
from voxweigh.screening.turns import marked
from voxweigh.storage import PathLike, atomic_write, claim_output
from voxweigh.systems.segmental import sounds_named
from voxweigh.tables import Columns, Tabular, columns_of


@dataclass(frozen=True)
class Segmentation(Tabular):
    """Intervals in seconds of the file: `phones`, and the steady part of each sound's `tokens`.

    `origin` is "labelled", "aligned" or "recognised". There are `words` where a text was given,
    and fits the audio.
    """

    origin: str
    phones: list[Interval]
    tokens: dict[str, list[Interval]]
    notes: list[str]
    words: list[Interval]

    def columns(self) -> Columns:
        """Return a row for each phone."""
        rows = ([each.start_s, each.end_s, each.label] for each in self.phones)
        return columns_of(["start_s", "end_s", "phone"], rows)

    def to_dict(self) -> dict[str, Any]:
        counts = {sound: len(found) for sound, found in self.tokens.items()}
        return vars(self) | {"phones": len(self.phones), "words": len(self.words), "tokens": counts}


def find_phones(
    audio: SourceLike,
    output: PathLike | None = None,
    *,
    sounds: str = "sibilants",
    overwrite: bool = False,
) -> Segmentation:
    """The speech sounds that the phonetic systems would use, written as a TextGrid to `output`.

    Its `phones` tier can be corrected and given back as a Source's `phones`. With the Source's
    `text`, it also has a `words` tier. Boundaries that a machine placed are `marked` in the file,
    so that a comparison can say how many were left uncorrected.
    """
    source, wanted = as_source(audio), sounds_named(sounds)
    if output is not None:
        output = claim_output(output, source.inputs, overwrite=overwrite)
    recording = read_audio(source)
    if sum(end - start for start, end in recording.spans) > LONGEST_ANALYSED_S + 1 / RATE_HZ:
        raise InputError(
            f"{recording.name}: is longer than {LONGEST_ANALYSED_S // 60} minutes. "
            "Choose a part by its times or labels."
        )
    item = Item(recording)
    if not item.speech.any() or not item.feature(phones):
        raise UnsuitableError(
            f"{recording.name}: no speech sounds were found. Check the part used."
        )
    origin, notes = origin_of_phones(item), []
    if origin == "recognised" and item.annotation.text:
        notes.append("The text does not fit the audio, so the sounds were recognised without it.")
    found = Segmentation(
        origin,
        _in_file(recording, item.feature(phones)),
        {s: _in_file(recording, [token.steady for token in tokens(item, s)]) for s in wanted},
        notes,
        _in_file(recording, item.feature(aligned_words)),
    )
    if output is not None:
        tiers = {"phones": found.phones}
        if found.words:
            tiers["words"] = found.words
        if origin != "labelled":
            tiers = {name: _marked(intervals) for name, intervals in tiers.items()}
        tiers |= {f"{sound} (steady)": each for sound, each in found.tokens.items()}
        text = textgrid_text(tiers, recording.format.duration_s)
        with atomic_write(output) as file:
            file.write(text.encode())
    return found


def _marked(intervals: Sequence[Interval]) -> list[Interval]:
    return [Interval(marked(each.start_s), marked(each.end_s), each.label) for each in intervals]


def _in_file(recording: Recording, intervals: Sequence[Interval]) -> list[Interval]:
    """Without those that straddle two of the chosen stretches."""
    placed = []
    for each in intervals:
        start, end = (recording.file_time(t) for t in (each.start_s + 1e-7, each.end_s - 1e-7))
        if 0 < end - start < each.end_s - each.start_s + 1e-6:
            placed.append(Interval(round(start, 6), round(end, 6), each.label))
    return placed
