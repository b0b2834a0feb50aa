"""Who spoke when, with names where a gallery knows the voices."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from voxweigh.arrays import Seconds, Span
from voxweigh.audio.labels import Interval
from voxweigh.audio.recording import Recording, read_audio
from voxweigh.audio.source import SourceLike, as_source, format_times
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.fingerprint import fingerprint
from voxweigh.features.item import Item
from voxweigh.findings import note
from voxweigh.findings.voices import voice_name
from voxweigh.population.basis import ProfileBasis
from voxweigh.profiles.files import BUILT_IN, load_profile
from voxweigh.screening.crosstalk import without_crosstalk
from voxweigh.screening.speech import check_speech
from voxweigh.screening.turns import (
    Turn,
    marked_spans,
    spans_alone,
    spans_of,
    speakers_in,
    speech_within,
)
from voxweigh.screening.voices import numbered_turns
from voxweigh.search.gallery import Gallery
from voxweigh.search.identifications import Candidate, Identification, shared_notes
from voxweigh.search.identify import WITHHELD, Search, unused_name
from voxweigh.search.shortlists import search_profile
from voxweigh.search.turn_files import check_turns_name, write_turns
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import Columns, Tabular, columns_of
from voxweigh.trials.exhibit import Exhibit, embedder_for
from voxweigh.trials.parties import Party, examine_voice

_NAMED_FROM_FRAMES = 60 * FRAMES_PER_S


@dataclass(frozen=True)
class Speaker:
    """`speaker` is a name from the gallery, or else like ``speaker_1``.

    `number` is the one that `Source` takes as its `voice`.
    """

    speaker: str
    number: int
    speech_s: Seconds
    candidates: Sequence[Candidate] = ()


@dataclass(frozen=True)
class Diarization(Tabular):
    """`turns` are in seconds of the file, and carry their speaker's name as their label.

    They are in order of their starts, and overlap where two people speak at once.
    `profile` found the turns, and `gallery_profile` gave the candidates' LRs.
    """

    recording: Recording
    profile: str
    speakers: Sequence[Speaker]
    turns: Sequence[Interval]
    notes: Sequence[str]
    gallery_profile: str | None = None

    def times(self, speaker: str, *, alone: bool = False) -> str:
        """Return one speaker's turns as `Source` reads them, marked as a machine's choice.

        With `alone`, they are the stretches that picking this voice uses: without overlap, and
        clear of anyone else's turn. There may be none.
        """
        turns = [Turn(each.start_s, each.end_s, int(each.label == speaker)) for each in self.turns]
        return format_times(marked_spans(spans_alone(turns, 1) if alone else spans_of(turns, 1)))

    def write(self, path: PathLike, *, overwrite: bool = False) -> None:
        """As RTTM or as a TextGrid, by the name's ending."""
        write_turns(path, self.recording, self.turns, overwrite=overwrite)

    def columns(self) -> Columns:
        """Return a row for each turn."""
        rows = ([turn.start_s, turn.end_s, turn.label] for turn in self.turns)
        return columns_of(["start_s", "end_s", "speaker"], rows)

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": self.recording.name,
            "sha256": self.recording.sha256,
            "profile": self.profile,
            "gallery_profile": self.gallery_profile,
            "duration_s": self.recording.format.duration_s,
            "speakers": [
                asdict(each)
                | {"times": self.times(each.speaker)}
                | {"times_alone": self.times(each.speaker, alone=True)}
                for each in self.speakers
            ],
            "turns": [
                {"start_s": t.start_s, "end_s": t.end_s, "speaker": t.label} for t in self.turns
            ],
            "notes": self.notes,
        }


def diarize(
    source: SourceLike,
    output: PathLike | None = None,
    *,
    speakers: int | None = None,
    gallery: PathLike | None = None,
    profile: str | None = None,
    exact: bool = False,
    overwrite: bool = False,
) -> Diarization:
    """Find who speaks when in a recording.

    Overlapping speech is found where the segmentation model is installed.

    Args:
        output: Gets the turns as ``.rttm`` or ``.TextGrid``.
        speakers: How many speak, if that is known.
        gallery: Names the speakers that it holds.
        profile: ``neural``, the default where its weights are installed, or ``classic``.
        exact: Weigh the gallery's candidates in float32. The turns are always found so.
    """
    source = as_source(source)
    if speakers is not None:
        source = replace(source, speakers=speakers)
    if profile is not None and profile not in BUILT_IN:
        raise InputError(f"{profile}: diarization has only the profiles neural and classic.")
    method = load_profile(profile)
    if output is not None:
        check_turns_name(output)
        protected = filter(None, [*source.files, gallery])
        output = claim_output(output, [source.audio], protected=protected, overwrite=overwrite)
    if gallery is not None:
        with Gallery(gallery) as opened:  # a wrong name should not wait for the long work
            search_profile(opened, None, None)
    item = Item(without_crosstalk(read_audio(source)))
    embedder, findings, turns = embedder_for(method.active, exact=True), check_speech(item), []
    if not any(finding.code == "no_speech" for finding in findings):
        turns = numbered_turns(item, embedder)
        if len(speakers_in(turns)) < (source.speakers or 0):
            raise UnsuitableError(
                f"{source.name}: has too little speech for {source.speakers} speakers. State fewer."
            )
    if item.recording.crosstalk_s:
        findings.append(note("crosstalk", name=source.name, left_out_s=item.recording.crosstalk_s))
    if not embedder.segments:
        findings.append(note("no_segmentation"))
    found = {} if gallery is None else _identified(item, turns, gallery, exact)
    people, notes = _people(item, turns, found)
    result = Diarization(
        recording=replace(item.recording, held=None),
        profile=method.name,
        speakers=people,
        turns=[Interval(t.start_s, t.end_s, people[t.speaker - 1].speaker) for t in turns],
        notes=list(dict.fromkeys([finding.message for finding in findings] + notes)),
        gallery_profile=next((each.profile for each in found.values()), None),
    )
    if output is not None:
        result.write(output)
    return result


def _identified(
    item: Item, turns: Sequence[Turn], path: PathLike, exact: bool
) -> dict[int, Identification]:
    """Return the gallery's answer for each speaker, by number."""
    with Gallery(path) as gallery:
        basis = ProfileBasis(search_profile(gallery, None, None))
        search, parties = Search(gallery, basis, top=3, exact=exact), {}
        numbers = speakers_in(turns)
        for number in numbers:
            spans = spans_alone(turns, number)
            own = item.only(speech_within(item, spans)[:_NAMED_FROM_FRAMES])
            picked = replace(item.recording.source, voice=number)
            own.recording = replace(item.recording, source=picked)
            exhibit = examine_voice(own, search.shortlists.systems, exact=exact)
            findings = [each for each in exhibit.findings if each.code != "picked_voice"]
            exhibit = replace(exhibit, findings=findings)
            if len(numbers) > 1 and exhibit.usable:
                exhibit = _confined(exhibit, own, spans)
            parties[number] = Party(exhibit, spans_of(turns, number))
        answers = search([(item.recording.name, list(parties.values()))])
        return dict(zip(parties, answers, strict=True))


def _confined(exhibit: Exhibit, item: Item, spans: Sequence[Span]) -> Exhibit:
    """Return an exhibit with only these stretches as its audio, for the check against copies."""
    in_file_s = item.recording.file_times(np.arange(len(item.frames)) / FRAMES_PER_S)
    inside = np.searchsorted(np.ravel(spans), in_file_s, "right") % 2 == 1
    voice = replace(
        exhibit.voice, fingerprint=fingerprint(item.frames[inside], item.speech[inside])
    )
    return replace(exhibit, recording=replace(exhibit.recording, spans=tuple(spans)), usable=voice)


def _people(
    item: Item, turns: Sequence[Turn], found: Mapping[int, Identification]
) -> tuple[list[Speaker], list[str]]:
    """Return the speakers and notes. A name goes to the one who speaks most of all who earn it."""
    lengths_s = {
        number: len(speech_within(item, spans_of(turns, number))) / FRAMES_PER_S
        for number in speakers_in(turns)
    }
    names, notes = dict[int, str](), []
    for number in sorted(found, key=lambda each: -lengths_s[each]):
        name = found[number].speaker
        if name in names.values():
            notes.append(f"{voice_name(number)} also sounds like {name}, and is left unnamed.")
        elif name:
            names[number] = name
    people = [
        Speaker(
            speaker=names.get(number, unused_name(voice_name(number), names.values())),
            number=number,
            speech_s=speech_s,
            candidates=found[number].candidates if found else (),
        )
        for number, speech_s in lengths_s.items()
    ]
    return people, notes + _notes_on(found)


def _notes_on(found: Mapping[int, Identification]) -> list[str]:
    shared, notes = shared_notes(list(found.values())), []
    for number, each in found.items():
        own = [text for text in each.notes if text not in shared]
        if each.error:
            own = [str(each.error)]
        elif each.decision.startswith(WITHHELD):
            own.insert(0, each.decision)
        notes += [f"{voice_name(number)}: {text}" for text in own]
    return notes + shared
