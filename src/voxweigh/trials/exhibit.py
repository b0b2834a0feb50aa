"""An Exhibit: what is kept of one recording after it has been read, screened and measured."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations
from typing import Any

from voxweigh.arrays import Floats, Seconds, Span
from voxweigh.audio.recording import Recording
from voxweigh.audio.source import SourceLike, as_source
from voxweigh.encoders.choosing import BUILT_IN_ENCODER
from voxweigh.encoders.segmentation import segmentation_installed
from voxweigh.errors import ChoiceError
from voxweigh.features.conditions import Conditions
from voxweigh.features.fingerprint import Fingerprint
from voxweigh.features.item import Item
from voxweigh.findings import Finding, refusal
from voxweigh.screening.same_audio import check_same_audio
from voxweigh.screening.speech import check_length, check_phones, check_speech
from voxweigh.screening.synthetic import Screen, Screened, screen_item
from voxweigh.screening.tracks import Embedder
from voxweigh.screening.turns import Turn
from voxweigh.screening.voices import check_voices, read_voice
from voxweigh.systems import READ_PHONE_LABELS
from voxweigh.systems.neural import encoder_of
from voxweigh.systems.protocol import Sample, System, is_indexable


@dataclass(frozen=True)
class Voice:
    """What only a recording that is fit to compare has."""

    sample: Sample
    spectrum: Floats
    fingerprint: Fingerprint


@dataclass(frozen=True)
class Exhibit:
    """One recording as it was examined, without its audio.

    Attributes:
        speech_spans: In seconds of the chosen audio.
        conditions: None where there is no speech.
        usable: None where a finding refuses it. `voice` is the same, for one that is not refused.
        turns: Given only where it was refused for holding several voices.
    """

    recording: Recording
    speech_s: Seconds
    speech_spans: Sequence[Span]
    conditions: Conditions | None
    findings: Sequence[Finding]
    usable: Voice | None
    spoof: Screened | None = field(default=None, kw_only=True)
    turns: Sequence[Turn] = ()

    @property
    def voice(self) -> Voice:
        assert self.usable, "a refused exhibit has no voice"
        return self.usable

    def speech_in_file(self) -> list[Span]:
        """Where the speech lies, in seconds of the file."""
        return [piece for span in self.speech_spans for piece in self.recording.file_spans(*span)]

    def to_dict(self) -> dict[str, Any]:
        recording = self.recording
        return {
            "path": recording.name,
            "sha256": recording.sha256,
            "format": asdict(recording.format),
            "track": recording.track,
            "channels_used": recording.channels_used,
            "spans_s": [list(span) for span in recording.spans],
            "speech_s": self.speech_s,
            "conditions": self.conditions and asdict(self.conditions),
            "turns": [asdict(turn) for turn in self.turns],
            "findings": [finding.to_dict() for finding in self.findings],
            "spoof": self.spoof and self.spoof.to_dict(),
        }


def examine(
    source: SourceLike,
    systems: Mapping[str, System],
    *,
    exact: bool = True,
    side: str = "",
    screen: Screen | None = None,
) -> Exhibit:
    """Read and screen a source and, if it is fit, extract each system's features.

    With a `screen`, it is also screened for synthetic speech, and a flag refuses it.
    """
    try:
        item = Item(read_voice(as_source(source), embedder_for(systems, exact=exact)))
    except ChoiceError as error:
        raise ChoiceError(error.file, error.advice, side) from None
    exhibit = examine_item(item, systems, exact=exact)
    return with_spoof_screen(exhibit, item, screen) if screen else exhibit


def with_spoof_screen(exhibit: Exhibit, item: Item, screen: Screen) -> Exhibit:
    """Return an item's exhibit after the screen for synthetic speech, whose flag refuses it."""
    if not exhibit.usable:
        return exhibit
    screened = screen_item(item, screen)
    findings = [*exhibit.findings, *screened.findings(item.recording.source.overruled)]
    usable = None if refusal(findings) else exhibit.usable
    return replace(exhibit, findings=findings, usable=usable, spoof=screened)


def examine_item(item: Item, systems: Mapping[str, System], *, exact: bool) -> Exhibit:
    """Check an item's speech and voices, and keep each system's features unless it is refused."""
    findings, voice, turns = check_speech(item), None, list[Turn]()
    if not refusal(findings):
        features = {name: system.extract(item, exact=exact) for name, system in systems.items()}
        if not all(map(is_indexable, systems.values())):
            findings += check_length(item)
        if set(systems) & set(READ_PHONE_LABELS):
            findings += check_phones(item)
        voices, turns = check_voices(item, embedder_for(systems, exact=exact))
        findings += voices
    if not refusal(findings):
        voice = Voice(Sample(item.conditions, features), item.spectrum, item.fingerprint)
    has_speech = item.speech_s and not any(finding.code == "no_speech" for finding in findings)
    return Exhibit(
        recording=replace(item.recording, held=None),
        speech_s=item.speech_s,
        speech_spans=item.speech_spans(),
        conditions=item.conditions if has_speech else None,
        findings=findings,
        usable=voice,
        turns=turns,
    )


def embedder_for(systems: Mapping[str, System], *, exact: bool) -> Embedder:
    """Return what tells voices apart for these systems, or for the default ones if none is given.

    Its thresholds were trained on the built-in encoder, so that also screens for any other.
    """
    wants_encoder = not systems or any(encoder_of(system) for system in systems.values())
    neural = wants_encoder and BUILT_IN_ENCODER.installed
    return Embedder(neural, exact, segmentation_installed())


def overruled_in(exhibits: Sequence[Exhibit]) -> set[str]:
    """Return the codes of the refusals that the examiner overruled for any of these recordings."""
    return {code for exhibit in exhibits for code in exhibit.recording.source.overruled}


def check_pair(first: Exhibit, second: Exhibit) -> list[Finding]:
    """Return the findings on any audio that two usable exhibits share."""
    return check_same_audio(
        first.recording, first.voice.fingerprint, second.recording, second.voice.fingerprint
    )


def check_known(known: Sequence[Exhibit]) -> list[Finding]:
    """The findings on a known speaker's recordings; one given twice would count twice."""
    findings = [finding for exhibit in known for finding in exhibit.findings]
    if not refusal(findings):
        pairs = (finding for pair in combinations(known, 2) for finding in check_pair(*pair))
        findings += [finding for finding in pairs if finding.refuses]
    return findings
