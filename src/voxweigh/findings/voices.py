"""The sentences of findings on how many people speak in a recording, and who chose their turns."""

from collections.abc import Mapping, Sequence
from typing import Any

from voxweigh.findings.times import clock

VOICE_PREFIX = "speaker_"

_LISTED_VOICES, _LISTED_TURNS = 4, 3


def voice_name(number: int) -> str:
    """Return what every command, file and page calls a recording's voice of this number."""
    return f"{VOICE_PREFIX}{number}"


def voice_label(path: str, channel: int | None, voice: int | None) -> str:
    """Return a recording's name, with the channel and the voice where it has several."""
    parts = [path]
    if channel:
        parts.append(f"channel {channel}")
    if voice:
        parts.append(voice_name(voice))
    return ", ".join(parts)


def picked_voice(name: str, voice: int) -> str:
    return (
        f"{name}: a machine chose the turns of {voice_name(voice)}. Check them. The LR is for this "
        "voice alone, and does not allow for trying each voice and keeping the best."
    )


def automatic_turns(name: str, automatic: int, of: int) -> str:
    if automatic == of:
        return f"{name}: a machine chose these turns, and no boundary was corrected. Check them."
    return f"{name}: a machine chose these turns, and placed {automatic} of their {of} boundaries."


def crosstalk(name: str, left_out_s: float) -> str:
    return (
        f"{name}: {left_out_s:.0f} s in which this channel holds only a faint copy of another "
        "were left out."
    )


def no_segmentation() -> str:
    return (
        "The segmentation model is not installed, so overlapping speech is not found and short "
        "turns are easily missed."
    )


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
        return (
            f"{name}: {voice_name(picked)} still seems to be several voices. State how many "
            "speak, or select times."
        )
    listed = [
        f"{voice_name(number)} for {voice['speech_s']:.0f} s ({_times(voice['spans_s'])})"
        for number, voice in enumerate(voices[:_LISTED_VOICES], 1)
    ]
    if len(voices) > _LISTED_VOICES:
        listed.append("and more")
    return (
        f"{name}: holds several voices: {'; '.join(listed)}. Listen, then select times, or set "
        "its voice to one of these (0 if it is all one voice)."
    )


def other_voice(name: str, speaker: str) -> str:
    return (
        f"{name}: sounds like another speaker than the earlier recordings of {speaker!r}. "
        "Check the name."
    )


def too_many_recordings(name: str, speaker: str, most: int) -> str:
    return f"{name}: {speaker!r} has {most} recordings, the limit. More add nothing."


def audio_enrolled(reason: str, speaker: str) -> str:
    return f"{reason} That audio is enrolled as {speaker!r}."


def _times(spans: Sequence[Sequence[float]]) -> str:
    times = [f"{clock(start)}-{clock(end)}" for start, end in spans[:_LISTED_TURNS]]
    if len(spans) > _LISTED_TURNS:
        times.append("...")
    return ", ".join(times)
