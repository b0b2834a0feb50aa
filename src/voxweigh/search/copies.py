"""Noticing enrolled audio when it comes again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from voxweigh.audio.recording import Recording, read_audio
from voxweigh.errors import InputError
from voxweigh.features.item import Item
from voxweigh.findings import note
from voxweigh.parallel import map_parallel
from voxweigh.trials.exhibit import Exhibit

UNCHECKED = "unchecked_for_copies"

_CHECKED_FOR_COPIES = 2  # recordings of a voice


def same_selection(first: Recording, second: Recording) -> bool:
    """Whether these are the very same part of the very same file."""
    if first.sha256 != second.sha256:
        return False
    one, other = (
        (each.track, each.channels_used, np.round(each.spans, 3).tolist())
        for each in (first, second)
    )
    return one == other


def with_fingerprints(
    primary: str, probes: Sequence[Exhibit], groups: Sequence[list[Exhibit]]
) -> list[list[Exhibit]]:
    """Each probe's group, with fingerprints on the recordings most like it by the system `guide`.

    A gallery keeps none, so they come from the files. One that is gone gets an `UNCHECKED` finding.
    """

    def likest(probe: Exhibit, group: list[Exhibit]) -> set[int]:
        first, *others = (each.voice.sample.features[primary]["vector"] for each in (probe, *group))
        return {id(group[at]) for at in np.argsort(others @ -first)[:_CHECKED_FOR_COPIES]}

    chosen = list(map(likest, probes, groups))
    wanted = {id(e): e for ids, g in zip(chosen, groups, strict=True) for e in g if id(e) in ids}
    read = dict(zip(wanted, map_parallel(_fingerprinted, [*wanted.values()]), strict=True))
    return [
        [read[id(each)] if id(each) in ids else each for each in group]
        for ids, group in zip(chosen, groups, strict=True)
    ]


def _fingerprinted(stored: Exhibit) -> Exhibit:
    if len(stored.voice.fingerprint.landmarks):
        return stored
    with suppress(InputError):
        recording = read_audio(stored.recording.source)
        if recording.sha256 == stored.recording.sha256:
            voice = replace(stored.voice, fingerprint=Item(recording).fingerprint)
            return replace(stored, usable=voice)
    return replace(stored, findings=[*stored.findings, note(UNCHECKED, name=stored.recording.name)])
