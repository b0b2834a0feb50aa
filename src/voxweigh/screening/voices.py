"""A recording that clearly holds several voices must not be compared as if it held one.

A first look uses only what the encoder has already computed. The few recordings that it finds
suspicious are divided in two, and each part is then described on its own.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxweigh.arrays import Floats, Integers, Span, unit_length
from voxweigh.audio.recording import Recording, read_audio
from voxweigh.audio.source import Source, merge_spans
from voxweigh.encoders.protocol import CELL_FRAMES
from voxweigh.errors import InputError
from voxweigh.features.conditions import handicaps
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.features.sketch import sketch_track
from voxweigh.findings import Finding, note, refuse
from voxweigh.screening.speech import LEAST_SPEECH_S
from voxweigh.screening.turns import (
    Turn,
    by_frame,
    centred,
    find_speakers,
    grouping,
    parameters,
    pauses,
    turns_of,
)
from voxweigh.stats.clustering import best_path, renumbered
from voxweigh.stats.speaker_groups import CHUNK
from voxweigh.stats.splitting import FEWEST_CHUNKS, best_split
from voxweigh.systems.neural import coarse_track
from voxweigh.systems.protocol import Sample, System

LEAST_CHECKED_FRAMES = FEWEST_CHUNKS * CHUNK * CELL_FRAMES

_LEAST_PART_FRAMES, _MOST_PART_FRAMES = 100, 1000
_UNSURE_FRAMES = 12  # either side of a change of speaker
_CLOSE_CALL, _ROUNDING = 1.0, 0.5
_MOST_SUSPICION = 8
# Readers who act a part score just over the trained threshold, so a refusal takes more than a note.
_CLEAR_SCORE, _CLEAR_FRAMES, _CLEAR_SHARE = 1.0, 270, 0.11
_STRETCH_FRAMES, _GLANCE_FRAMES = 200, 2000
_PICKING_MARGIN_S = 0.2


@dataclass(frozen=True)
class Look:
    """A track's best division in two: `signs` that it is real, and the parts' `means`."""

    track: Floats
    signs: Floats
    means: Floats


@dataclass(frozen=True)
class Embedder:
    """What tells voices apart: the encoder, or else the sketch and the Gaussian mixtures.

    `system` gives the built-in system of that kind, and is called only for a closer look.
    """

    neural: bool
    exact: bool
    system: Callable[[], System]

    def coefficients(self, look: str) -> Floats:
        return parameters()[f"{'neural' if self.neural else 'classic'}/{look}"]


@dataclass(frozen=True)
class Division:
    """A closer look: `signs` that two parts are two voices, and the smaller part's frames."""

    signs: Floats
    smaller: Integers


def second_voice(item: Item, embedder: Embedder) -> tuple[Integers, bool] | None:
    """The frames of what seems to be another voice, and whether it clearly is one."""
    if len(item.speech_indices) < LEAST_CHECKED_FRAMES:
        return None
    look = first_look(item, embedder)
    suspicion = float(look.signs @ embedder.coefficients("first"))
    division = closer_look(item, look, suspicion, embedder) if suspicion >= 0 else None
    score = float(division.signs @ embedder.coefficients("closer")) if division else -np.inf
    if (
        embedder.neural and not embedder.exact and score > -_CLOSE_CALL
    ):  # a refusal must not hang on rounding
        return second_voice(item.only(item.speech_indices), replace(embedder, exact=True))
    if not division or score < 0:
        return None
    enough = min(_CLEAR_FRAMES, _CLEAR_SHARE * len(item.speech_indices))
    return division.smaller, score >= _CLEAR_SCORE and len(division.smaller) >= enough


def several_voices(item: Item, embedder: Embedder) -> bool:
    """Whether an item clearly holds more than one. Too little speech to tell counts as one."""
    found = second_voice(item, embedder)
    return found is not None and found[1]


def suspicious(item: Item, embedder: Embedder, margin: float = 0) -> bool:
    """Whether a first look hints at several voices, or comes within `margin` of that."""
    long_enough = len(item.speech_indices) >= LEAST_CHECKED_FRAMES
    return (
        long_enough
        and float(first_look(item, embedder).signs @ embedder.coefficients("first")) >= -margin
    )


def worth_checking(item: Item, embedder: Embedder) -> bool:
    """A glance at 20 s from all over an item, for those that are not encoded in full anyway."""
    if not embedder.neural:
        return True
    frames, rough = _excerpt(item.speech_indices, _GLANCE_FRAMES), replace(embedder, exact=False)
    # Most lie so far from suspicion that the fast precision cannot change the answer.
    if embedder.exact and not suspicious(item.only(frames), rough, margin=1 + _ROUNDING):
        return False
    return len(frames) == len(item.speech_indices) or suspicious(
        item.only(frames), embedder, margin=1
    )


def first_look(item: Item, embedder: Embedder) -> Look:
    track = (
        centred(item, coarse_track(item, exact=embedder.exact))
        if embedder.neural
        else sketch_track(item)
    )
    split = best_split(track)
    hardships = handicaps(item.conditions)[:3]
    signs = np.concatenate([[1], split.signs, hardships, split.signs[0] * hardships])
    return Look(track, signs, split.means)


def closer_look(item: Item, look: Look, suspicion: float, embedder: Embedder) -> Division | None:
    """Signs from the two parts' own vectors; None where one part is too short to judge."""
    costs = grouping(embedder.neural).costs(pauses(item, len(look.track)))
    groups = by_frame(item, renumbered(best_path(look.track @ unit_length(look.means).T, costs)))
    for change in np.flatnonzero(np.diff(groups)).tolist():
        groups[max(0, change - _UNSURE_FRAMES) : change + _UNSURE_FRAMES] = -1
    frames = sorted((item.speech_indices[groups == group] for group in (0, 1)), key=len)
    if len(frames[0]) < _LEAST_PART_FRAMES:
        return None
    system, most = embedder.system(), _MOST_PART_FRAMES * (1 if embedder.neural else 2)
    parts = [item.only(_excerpt(each, most)) for each in frames]
    first, second = (
        system.probe(Sample(p.conditions, {system.name: system.extract(p, exact=embedder.exact)}))
        for p in parts
    )
    signs = [1, min(suspicion, _MOST_SUSPICION), first["vector"] @ second["vector"]]
    signs += [part.speech_s**-0.5 for part in parts]
    return Division(np.array([*signs, handicaps(item.conditions)[:3].sum()]), frames[0])


def voices_in(item: Item, embedder: Embedder, speakers: int | None = None) -> Integers:
    """For each speech frame, its speaker's number from 0."""
    # The sketch would divide most single voices, so it must first show that there are several.
    if not (speakers or embedder.neural or suspicious(item, embedder)):
        speakers = 1
    return find_speakers(item, neural=embedder.neural, exact=embedder.exact, speakers=speakers)


def check_voices(item: Item, embedder: Embedder) -> tuple[list[Finding], list[Turn]]:
    """What there is to say about several voices and, with a refusal, their turns."""
    name, picked = item.recording.name, item.recording.source.voice
    frames, clear = second_voice(item, embedder) or (np.empty(0, int), False)
    if not clear:
        findings = []
        if picked:
            findings.append(note("picked_voice", name=name, voice=picked))
        if len(frames) and picked != 0:
            start_s = item.recording.file_time(frames[0] / FRAMES_PER_S)
            speech_s = len(frames) / FRAMES_PER_S
            findings.append(
                note("perhaps_several_voices", name=name, speech_s=speech_s, start_s=start_s)
            )
        return findings, []
    if picked == 0:
        return [note("several_voices", name=name, picked=picked)], []
    if picked:
        return [refuse("several_voices", name=name, picked=picked)], []
    # In full precision, so that a number means the same voice to every command.
    groups = voices_in(item, embedder := replace(embedder, exact=True))
    groups = groups if groups.max() else voices_in(item, embedder, 2)
    turns, lengths_s = turns_of(item, groups), np.bincount(groups) / FRAMES_PER_S
    voices = [
        {"speech_s": length_s, "spans_s": _spans_of(turns, number)}
        for number, length_s in enumerate(lengths_s.tolist(), 1)
    ]
    return [refuse("several_voices", name=name, voices=voices)], turns


def read_voice(source: Source, embedder: Embedder) -> Recording:
    """`read_audio`, cut to the turns of the source's `voice` where it names one."""
    recording = read_audio(replace(source, voice=None))
    if source.voice:
        item = Item(recording)
        turns = []
        if item.speech_s >= LEAST_SPEECH_S:
            embedder = replace(embedder, exact=True)
            turns = check_voices(item, embedder)[1] or turns_of(item, voices_in(item, embedder))
        if not (spans := spans_alone(turns, source.voice)):
            count = len({turn.speaker for turn in turns})
            raise InputError(f"{source.name}: has no voice {source.voice}, of {count} found.")
        recording = read_audio(replace(source, voice=None, times=spans))
    return replace(recording, source=source)


def spans_alone(turns: Sequence[Turn], speaker: int) -> list[Span]:
    """A speaker's turns, less a margin wherever another's is close."""
    spans = []
    for before, turn, after in zip([None, *turns], turns, [*turns[1:], None], strict=False):
        start, end = turn.start_s, turn.end_s
        if before and before.speaker != speaker:
            start = max(start, before.end_s + _PICKING_MARGIN_S)
        if after and after.speaker != speaker:
            end = min(end, after.start_s - _PICKING_MARGIN_S)
        spans += [(round(start, 3), round(end, 3))] * (
            turn.speaker == speaker and end > start + 0.01
        )
    return spans


def _excerpt(frames: Integers, most: int) -> Integers:
    """At most so many frames, in stretches of 2 s from all over."""
    if len(frames) <= most:
        return frames
    parts = np.array_split(frames, most // _STRETCH_FRAMES)
    return np.concatenate([part[:_STRETCH_FRAMES] for part in parts])


def _spans_of(turns: Sequence[Turn], speaker: int) -> list[Span]:
    return merge_spans((turn.start_s, turn.end_s) for turn in turns if turn.speaker == speaker)
