"""The same audio on both sides proves nothing about the speaker."""

from itertools import pairwise

from voxweigh.audio.recording import Recording
from voxweigh.features.fingerprint import Fingerprint, shared_moment
from voxweigh.screening.findings import Finding, clock


def check_same_audio(
    first: Recording, first_sketch: Fingerprint, second: Recording, second_sketch: Fingerprint
) -> list[Finding]:
    same_file = first.sha256 == second.sha256
    moment = shared_moment(first_sketch, second_sketch)
    if moment:
        where = (
            f" (at {clock(first.file_time(moment[0]))} and {clock(second.file_time(moment[1]))})"
        )
    elif same_file and _overlap(first, second):
        where = ""
    elif same_file:
        message = (
            f"{first.name} and {second.name} are parts of one recording. Voices sound more alike "
            "within a recording than the validation, made across recordings, allows for."
        )
        return [Finding("same_recording", message)]
    else:
        return []
    message = (
        f"{first.name} and {second.name} hold the same audio{where}. "
        "Use separate recordings, or select stretches that they do not share."
    )
    return [Finding("same_audio", message, refuses=True)]


def _overlap(first: Recording, second: Recording) -> bool:
    channels = set(first.channels_used) & set(second.channels_used)
    spans = sorted([*first.spans, *second.spans])
    times = any(later[0] < earlier[1] for earlier, later in pairwise(spans))
    return first.track == second.track and bool(channels) and times
