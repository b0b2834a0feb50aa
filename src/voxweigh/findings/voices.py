"""The sentences of findings on how many people speak in a recording."""

from collections.abc import Mapping, Sequence
from typing import Any

from voxweigh.findings.times import clock

_LISTED_VOICES, _LISTED_TURNS = 4, 3


def picked_voice(name: str, voice: int) -> str:
    return f"{name}: voice {voice} was picked from turns found automatically. Check them."


def perhaps_several_voices(name: str, speech_s: float, start_s: float) -> str:
    return (
        f"{name}: about {speech_s:.0f} s of its speech, from {clock(start_s)} on, may be another "
        "voice. Listen, and leave it out if it is."
    )


def several_voices(
    name: str, picked: int | None = None, voices: Sequence[Mapping[str, Any]] = ()
) -> str:
    """Each of `voices` has its `speech_s` and `spans_s`."""
    if picked == 0:
        return f"{name}: seems to hold several voices, and is taken as one at the user's word."
    if picked:
        return f"{name}: voice {picked} still seems to be several. Select its times instead."
    listed = [
        f"voice {number} for {voice['speech_s']:.0f} s ({_times(voice['spans_s'])})"
        for number, voice in enumerate(voices[:_LISTED_VOICES], 1)
    ]
    if len(voices) > _LISTED_VOICES:
        listed.append("and more")
    return (
        f"{name}: holds several voices: {'; '.join(listed)}. Listen, then select times, or set "
        "its voice to one of these numbers (0 if it is all one voice)."
    )


def _times(spans: Sequence[Sequence[float]]) -> str:
    times = [f"{clock(start)}-{clock(end)}" for start, end in spans[:_LISTED_TURNS]]
    if len(spans) > _LISTED_TURNS:
        times.append("...")
    return ", ".join(times)
