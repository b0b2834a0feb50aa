"""Who spoke when, with names where a gallery knows the voices."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from voxweigh.arrays import Integers, Seconds, Span
from voxweigh.audio.labels import Interval
from voxweigh.audio.recording import Recording, read_audio
from voxweigh.audio.source import SourceLike, as_source, format_times
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.fingerprint import fingerprint
from voxweigh.features.item import Item
from voxweigh.population.basis import ProfileBasis
from voxweigh.profiles.files import BUILT_IN, load_profile
from voxweigh.screening.speech import check_speech
from voxweigh.screening.turns import turns_of
from voxweigh.screening.voices import spans_alone, voices_in
from voxweigh.search.gallery import Gallery, name_key
from voxweigh.search.identify import WITHHELD, Candidate, Identification, Search, shared_notes
from voxweigh.search.shortlists import search_profile
from voxweigh.search.turn_files import check_turns_name, write_turns
from voxweigh.stats.speaker_groups import MOST_GROUPS
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import Columns, Tabular, columns_of
from voxweigh.trials.exhibit import Exhibit, embedder_for, examine_item

MAX_SPEAKERS = MOST_GROUPS // 2

_NAMED_FROM_FRAMES = 60 * FRAMES_PER_S


@dataclass(frozen=True)
class Speaker:
    """`speaker` is a name from the gallery, or else like ``speaker_1``."""

    speaker: str
    number: int
    speech_s: Seconds
    candidates: Sequence[Candidate] = ()


@dataclass(frozen=True)
class Diarization(Tabular):
    """`turns` are in seconds of the file, and carry their speaker's name as their label.

    `profile` found the turns, and `gallery_profile` gave the candidates' LRs.
    """

    recording: Recording
    profile: str
    speakers: Sequence[Speaker]
    turns: Sequence[Interval]
    notes: Sequence[str]
    gallery_profile: str | None = None

    def times(self, speaker: str) -> str:
        """One speaker's turns, as `Source` reads them."""
        own = (turn for turn in self.turns if turn.label == speaker)
        return format_times(((turn.start_s, turn.end_s) for turn in own), 3)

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
            "speakers": [asdict(s) | {"times": self.times(s.speaker)} for s in self.speakers],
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
    """The speakers' turns in a recording. `output` gets them as ``.rttm`` or ``.TextGrid``.

    The number of `speakers` is found unless it is given. `profile` is ``neural``, the default where
    its weights are installed, or ``classic``. Where two speak at once, one of them gets the time.
    """
    source = as_source(source)
    if speakers is not None and not 1 <= speakers <= MAX_SPEAKERS:
        raise InputError(f"State from 1 to {MAX_SPEAKERS} speakers, or leave the number out.")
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
    item = Item(read_audio(source))
    findings = check_speech(item)
    notes = [finding.message for finding in findings]
    recording = replace(item.recording, held=None)
    if any(finding.code == "no_speech" for finding in findings):
        result = Diarization(recording, method.name, [], [], notes)
    else:
        groups = voices_in(item, embedder_for(method.active, exact=exact), speakers)
        if speakers and groups.max() + 1 < speakers:
            raise UnsuitableError(
                f"{source.name}: has too little speech for {speakers} speakers. State fewer."
            )
        found = [] if gallery is None else _identified(item, groups, gallery, exact)
        weigher = next((each.profile for each in found), None)
        people = _people(groups, found, notes)
        turns = [
            Interval(turn.start_s, turn.end_s, people[turn.speaker - 1].speaker)
            for turn in turns_of(item, groups)
        ]
        result = Diarization(recording, method.name, people, turns, notes, weigher)
    if output is not None:
        result.write(output)
    return result


def _identified(item: Item, groups: Integers, path: PathLike, exact: bool) -> list[Identification]:
    with Gallery(path) as gallery:
        basis = ProfileBasis(search_profile(gallery, None, None))
        search, batch = Search(gallery, basis, top=3, exact=exact), []
        turns = turns_of(item, groups)
        for group in range(groups.max() + 1):
            own = item.only(item.speech_indices[groups == group][:_NAMED_FROM_FRAMES])
            exhibit = examine_item(own, basis.base.active, exact=exact)
            if groups.max() and exhibit.usable:
                spans = spans_alone(turns, group + 1) or exhibit.speech_in_file()
                exhibit = _confined(exhibit, own, spans)
            batch.append((f"speaker_{group + 1}", exhibit))
        return search(batch)


def _confined(exhibit: Exhibit, item: Item, spans: Sequence[Span]) -> Exhibit:
    """With only these stretches of the file as its audio, for the check against copies."""
    in_file_s = item.recording.file_times(np.arange(len(item.frames)) / FRAMES_PER_S)
    inside = np.searchsorted(np.ravel(spans), in_file_s, "right") % 2 == 1
    voice = replace(
        exhibit.voice, fingerprint=fingerprint(item.frames[inside], item.speech[inside])
    )
    return replace(exhibit, recording=replace(exhibit.recording, spans=tuple(spans)), usable=voice)


def _notes_on(found: Sequence[Identification]) -> list[str]:
    shared, notes = shared_notes(found), []
    for number, each in enumerate(found, 1):
        own = [str(each.error)] if each.error else [n for n in each.notes if n not in shared]
        if not each.error and each.decision.startswith(WITHHELD):
            own.insert(0, each.decision)
        notes += [f"Speaker {number}: {note}" for note in own]
    return notes + shared


def _people(groups: Integers, found: Sequence[Identification], notes: list[str]) -> list[Speaker]:
    """A name goes to one speaker at most: the one with the most speech among those who earn it."""
    lengths_s, names = np.bincount(groups) / FRAMES_PER_S, dict[int, str]()
    for group in np.argsort(-lengths_s, kind="stable").tolist() if found else ():
        if (name := found[group].speaker) in names.values():
            notes.append(f"Speaker {group + 1} also sounds like {name}, and is left unnamed.")
        elif name:
            names[group] = name
    notes += [note for note in _notes_on(found) if note not in notes]
    taken, people = {name_key(name).replace(" ", "_") for name in names.values()}, []
    for group, speech_s in enumerate(lengths_s.tolist()):
        unnamed = f"speaker_{group + 1}"
        while unnamed in taken:
            unnamed = f"other_{unnamed}"
        candidates = found[group].candidates if found else ()
        people.append(Speaker(names.get(group, unnamed), group + 1, speech_s, candidates))
    return people
