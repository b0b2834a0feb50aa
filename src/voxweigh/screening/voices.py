"""A recording that holds several voices is not compared as one. The user picks a voice of it."""

from collections.abc import Sequence
from dataclasses import replace

from voxweigh.audio.recording import Recording, read_audio
from voxweigh.audio.source import Source
from voxweigh.errors import InputError
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.findings import Finding, note, refuse
from voxweigh.findings.voices import voice_name
from voxweigh.screening.crosstalk import without_crosstalk
from voxweigh.screening.diarizer import find_turns
from voxweigh.screening.second_voice import Doubt, second_voice, several_voices
from voxweigh.screening.speech import LEAST_SPEECH_S
from voxweigh.screening.tracks import Embedder
from voxweigh.screening.turns import (
    Turn,
    placed_by_machine,
    spans_alone,
    spans_of,
    speakers_in,
    speech_within,
)


def check_voices(item: Item, embedder: Embedder) -> tuple[list[Finding], list[Turn]]:
    """Return what there is to say about whose speech this is and, with a refusal, the turns."""
    findings, turns = _check_count(item, embedder)
    # Only where the check had something to say could the model have changed the outcome much.
    if not embedder.segments and (findings or item.recording.source.voice):
        findings.append(note("no_segmentation"))
    return findings + _check_selection(item.recording), turns


def numbered_turns(item: Item, embedder: Embedder) -> list[Turn]:
    """Return the turns by which every command numbers the voices of a recording.

    They are found in full precision, so that a number never depends on the command or processor.
    """
    embedder = replace(embedder, exact=True)
    if stated := item.recording.source.speakers:
        return find_turns(item, embedder, stated)
    # The sketch would divide most single voices, so it must first hint that there are several.
    if not embedder.neural and second_voice(item, embedder).doubt == Doubt.NONE:
        return find_turns(item, embedder, 1)
    turns = find_turns(item, embedder)
    if len(speakers_in(turns)) == 1 and several_voices(item, embedder):
        return find_turns(item, embedder, 2)
    return turns


def read_voice(source: Source, embedder: Embedder) -> Recording:
    """Return `read_audio` less any crosstalk, and cut to the source's `voice` if it names one."""
    recording = without_crosstalk(read_audio(replace(source, voice=None)))
    if not source.voice:
        return replace(recording, source=source)
    item = Item(recording)
    turns = numbered_turns(item, embedder) if item.speech_s >= LEAST_SPEECH_S else []
    return cut_to_voice(recording, turns, source.voice)


def cut_to_voice(recording: Recording, turns: Sequence[Turn], voice: int) -> Recording:
    """Return the stretches of a recording in which one of its voices speaks alone."""
    source, count = recording.source, len(speakers_in(turns))
    if voice > count:
        advice = "" if source.speakers else " If more people speak, state how many."
        raise InputError(f"{source.name}: has no {voice_name(voice)}, of {count} found.{advice}")
    if not (spans := spans_alone(turns, voice)):
        raise InputError(f"{source.name}: {voice_name(voice)} never speaks alone.")
    cut = read_audio(replace(source, voice=None, times=spans))
    return replace(cut, source=replace(source, voice=voice), crosstalk_s=recording.crosstalk_s)


def _check_count(item: Item, embedder: Embedder) -> tuple[list[Finding], list[Turn]]:
    name, source = item.recording.name, item.recording.source
    if source.voice is None and source.speakers not in (None, 1):
        return _refused(item, embedder)
    found = second_voice(item, embedder)
    if found.doubt == Doubt.CLEAR:
        if source.is_one_voice:
            return [note("several_voices", name=name, picked=0)], []
        if source.voice:
            return [refuse("several_voices", name=name, picked=source.voice)], []
        return _refused(item, embedder)
    if found.doubt == Doubt.NOTABLE and not source.is_one_voice:
        start_s = item.recording.file_time(found.frames[0] / FRAMES_PER_S)
        speech_s = len(found.frames) / FRAMES_PER_S
        return [note("perhaps_several_voices", name=name, speech_s=speech_s, start_s=start_s)], []
    return [], []


def _refused(item: Item, embedder: Embedder) -> tuple[list[Finding], list[Turn]]:
    turns, voices = numbered_turns(item, embedder), []
    for number in speakers_in(turns):
        spans = spans_of(turns, number)
        speech_s = len(speech_within(item, spans)) / FRAMES_PER_S
        voices.append({"speech_s": speech_s, "spans_s": spans})
    return [refuse("several_voices", name=item.recording.name, voices=voices)], turns


def _check_selection(recording: Recording) -> list[Finding]:
    """Say where a machine, and not the examiner, chose which stretches are used."""
    name, source, findings = recording.name, recording.source, []
    if source.voice:
        findings.append(note("picked_voice", name=name, voice=source.voice))
    edges = [edge for span in source.spans() or () for edge in span]
    if automatic := placed_by_machine(edges):
        findings.append(note("automatic_turns", name=name, automatic=automatic, of=len(edges)))
    if recording.crosstalk_s:
        findings.append(note("crosstalk", name=name, left_out_s=recording.crosstalk_s))
    return findings
