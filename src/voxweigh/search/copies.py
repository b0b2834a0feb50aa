"""Noticing enrolled audio when it comes again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxweigh.audio.recording import Recording, read_audio
from voxweigh.errors import InputError
from voxweigh.features.fingerprint import Fingerprint
from voxweigh.features.item import Item
from voxweigh.findings import note
from voxweigh.parallel import map_parallel
from voxweigh.search.gallery import Gallery
from voxweigh.search.stored_recordings import selection
from voxweigh.storage import PathLike
from voxweigh.trials.exhibit import Exhibit

UNCHECKED = "unchecked_for_copies"

_CHECKED_PER_VOICE = 2
_UPGRADED_AT_ONCE = 64


def same_selection(first: Recording, second: Recording) -> bool:
    """Whether these are the very same part of the very same file."""
    return first.sha256 == second.sha256 and selection(first) == selection(second)


def with_fingerprints(
    gallery: Gallery, primary: str, probes: Sequence[Exhibit], groups: Sequence[list[Exhibit]]
) -> list[list[Exhibit]]:
    """Return each probe's group, with fingerprints on the recordings that are most like the probe.

    Likeness is by the vectors of the system `primary`. Release 0.1.0 stored no fingerprints, so
    those of its recordings come from their files. One whose file is gone gets an `UNCHECKED` note.
    """
    chosen = [_likest(primary, *each) for each in zip(probes, groups, strict=True)]
    wanted = {key: recording for each in chosen for key, recording in each.items()}
    found = {key: gallery.fingerprint(recording) for key, recording in wanted.items()}
    missing = [key for key in wanted if found[key] is None]
    from_files = map_parallel(_fingerprint_of_file, [wanted[key] for key in missing])
    found.update(zip(missing, from_files, strict=True))

    def completed(stored: Exhibit) -> Exhibit:
        if fingerprint := found[selection(stored.recording)]:
            return replace(stored, usable=replace(stored.voice, fingerprint=fingerprint))
        unchecked = note(UNCHECKED, name=stored.recording.name)
        return replace(stored, findings=[*stored.findings, unchecked])

    return [
        [completed(each) if selection(each.recording) in keys else each for each in group]
        for keys, group in zip(chosen, groups, strict=True)
    ]


def upgrade_gallery(path: PathLike) -> list[str]:
    """Store the fingerprints of the recordings that release 0.1.0 enrolled, from their files.

    Returns:
        The files that are gone or changed, whose copies will still pass unnoticed.
    """
    gone = []
    with Gallery(path) as gallery:
        numbers = [each.number for each in gallery.recordings() if not each.has_fingerprint]
        for start in range(0, len(numbers), _UPGRADED_AT_ONCE):
            batch = numbers[start : start + _UPGRADED_AT_ONCE]
            recordings = [gallery.exhibit(number).recording for number in batch]
            fingerprints = map_parallel(_fingerprint_of_file, recordings)
            for number, recording, fingerprint in zip(batch, recordings, fingerprints, strict=True):
                if fingerprint:
                    gallery.keep_fingerprint(number, recording, fingerprint)
                else:
                    gone.append(recording.name)
    return gone


def _likest(primary: str, probe: Exhibit, group: list[Exhibit]) -> dict[str, Recording]:
    def vector(exhibit: Exhibit) -> np.ndarray:
        return exhibit.voice.sample.features[primary]["vector"]

    order = np.argsort([-vector(each) @ vector(probe) for each in group])
    recordings = [group[at].recording for at in order[:_CHECKED_PER_VOICE]]
    return {selection(each): each for each in recordings}


def _fingerprint_of_file(enrolled: Recording) -> Fingerprint | None:
    try:
        recording = read_audio(enrolled.source)
    except InputError:
        return None
    return Item(recording).fingerprint if recording.sha256 == enrolled.sha256 else None
