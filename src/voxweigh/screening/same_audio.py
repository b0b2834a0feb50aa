"""The same audio on both sides proves nothing about the speaker."""

from itertools import pairwise

from voxweigh.audio.recording import Recording
from voxweigh.features.fingerprint import Fingerprint, shared_moment
from voxweigh.findings import Finding, note, refuse


def check_same_audio(
    first: Recording, first_sketch: Fingerprint, second: Recording, second_sketch: Fingerprint
) -> list[Finding]:
    """Refuse two recordings that share audio, and note two parts of one file."""
    if moment := shared_moment(first_sketch, second_sketch):
        moments_s = [first.file_time(moment[0]), second.file_time(moment[1])]
        return [refuse("same_audio", first=first.name, second=second.name, moments_s=moments_s)]
    if first.sha256 != second.sha256:
        return []
    if _overlap(first, second):
        return [refuse("same_audio", first=first.name, second=second.name)]
    return [note("same_recording", first=first.name, second=second.name)]


def _overlap(first: Recording, second: Recording) -> bool:
    channels = set(first.channels_used) & set(second.channels_used)
    spans = sorted([*first.spans, *second.spans])
    times = any(later[0] < earlier[1] for earlier, later in pairwise(spans))
    return first.track == second.track and bool(channels) and times
