"""An exhibit as a header and arrays, for a gallery or for a run that can be resumed."""

from dataclasses import asdict
from typing import Any

import numpy as np

from voxweigh.arrays import Arrays
from voxweigh.audio.decoding import Format
from voxweigh.audio.recording import Recording
from voxweigh.audio.source import Source
from voxweigh.features.conditions import Conditions
from voxweigh.features.fingerprint import Fingerprint
from voxweigh.findings import Finding
from voxweigh.screening.turns import Turn
from voxweigh.storage import nested, under
from voxweigh.systems.protocol import Sample
from voxweigh.trials.exhibit import Exhibit, Voice

_NO_FINGERPRINT = {name: np.empty(0) for name in Fingerprint.__annotations__}


def exhibit_entry(exhibit: Exhibit, *, fingerprint: bool = True) -> tuple[dict[str, Any], Arrays]:
    """Everything but the source, which `exhibit_from` is given again."""
    recording, voice = exhibit.recording, exhibit.usable
    header = {
        "sha256": recording.sha256,
        "audio_format": asdict(recording.format),
        "track": recording.track,
        "mix": recording.mix,
        "spans": recording.spans,
        "clipped": recording.clipped,
        "speech_s": exhibit.speech_s,
        "conditions": exhibit.conditions and asdict(exhibit.conditions),
        "findings": [finding.to_dict() for finding in exhibit.findings],
        "turns": [asdict(turn) for turn in exhibit.turns],
        "systems": voice and list(voice.sample.features),
    }
    arrays: Arrays = {"speech_spans": np.reshape(exhibit.speech_spans, (-1, 2))}
    if voice:
        arrays["spectrum"] = voice.spectrum
        arrays |= nested("fingerprint", vars(voice.fingerprint) if fingerprint else {})
        for name, features in voice.sample.features.items():
            arrays |= nested(f"features/{name}", features)
    return header, arrays


def exhibit_from(header: dict[str, Any], arrays: Arrays, source: Source) -> Exhibit:
    """Without its ``fingerprint/`` arrays, an exhibit's audio is known by its hash alone."""
    recording = Recording(
        source=source,
        sha256=header["sha256"],
        format=Format(**header["audio_format"]),
        track=header["track"],
        mix=tuple(header["mix"]),
        spans=tuple(map(tuple, header["spans"])),
        clipped=header["clipped"],
    )
    conditions, voice = header["conditions"] and Conditions(**header["conditions"]), None
    if header["systems"] is not None:
        features = {name: under(f"features/{name}", arrays) for name in header["systems"]}
        fingerprint = Fingerprint(**(under("fingerprint", arrays) or _NO_FINGERPRINT))
        voice = Voice(Sample(conditions, features), arrays["spectrum"], fingerprint)
    return Exhibit(
        recording=recording,
        speech_s=header["speech_s"],
        speech_spans=[(start, end) for start, end in arrays["speech_spans"].tolist()],
        conditions=conditions,
        findings=[Finding.from_dict(finding) for finding in header["findings"]],
        usable=voice,
        turns=[Turn(**turn) for turn in header["turns"]],
    )
