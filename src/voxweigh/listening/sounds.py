"""What listeners hear: levelled clips, cue tones and pauses, as 16-bit WAV at 16 kHz.

Trials are joined as bytes, which costs the server next to nothing.
"""

import io
import wave
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats, Seconds
from voxweigh.audio.recording import RATE_HZ
from voxweigh.errors import InputError
from voxweigh.storage import open_input

LEVEL_DBFS = -26

_TONE_S, _BEFORE_TONE_S, _AFTER_TONE_S, _FADE_S = 0.1, 0.3, 0.25, 0.01
_START_HZ, _BETWEEN_HZ = 880, 440
_LEVEL = 10 ** (LEVEL_DBFS / 20)


def levelled(samples: Floats, speech: Floats) -> Floats:
    """Faded at both ends, with its `speech` samples at `LEVEL_DBFS` unless that would clip."""
    centred = samples - samples.mean()
    gain = _LEVEL / max(float(speech.std()), 1e-9)
    return _faded(centred * min(gain, 0.99 / max(float(np.abs(centred).max()), 1e-9)))


def onsets(clip_s: Seconds, count: int) -> list[Seconds]:
    """When each clip of `with_cues` starts."""
    cue_s = _BEFORE_TONE_S + _TONE_S + _AFTER_TONE_S
    return [round(cue_s + number * (cue_s + clip_s), 3) for number in range(count)]


def with_cues(clips: Sequence[bytes], clip_s: Seconds) -> bytes:
    """A high tone before the first clip and a low one before the others, all padded alike."""
    size = len(_pause(clip_s))
    cues = (_cue(_BETWEEN_HZ if number else _START_HZ) for number in range(len(clips)))
    return _wav(b"".join(cue + c.ljust(size, b"\0") for cue, c in zip(cues, clips, strict=True)))


def in_turn(clips: Sequence[bytes]) -> bytes:
    return _wav(b"".join(_pause(0.5) + clip for clip in clips))


@cache
def level_check() -> bytes:
    """Noise with about the spectrum and level of the speech, to set the volume by."""
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(2 * RATE_HZ))
    hertz = np.fft.rfftfreq(2 * RATE_HZ, 1 / RATE_HZ)
    noise = np.fft.irfft(spectrum * hertz / np.hypot(hertz, 100) / np.hypot(1, hertz / 500))
    return as_wav(levelled(noise, noise))


def as_wav(samples: Floats) -> bytes:
    return _wav(_coded(samples))


def read_clip(path: Path) -> bytes:
    """The samples of a file of `as_wav`. The message names no file: listeners may see it."""
    try:
        with open_input(path) as file, wave.open(file) as clip:
            return bytes(clip.readframes(clip.getnframes()))
    except (InputError, wave.Error, EOFError) as error:
        raise InputError("A sound of this study is missing or damaged. Tell its owner.") from error


def _coded(samples: Floats) -> bytes:
    return bytes(np.rint(np.clip(samples, -1, 1) * 32767).astype("<i2"))


def _wav(coded: bytes) -> bytes:
    data = io.BytesIO()
    with wave.open(data, "wb") as out:
        out.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        out.writeframes(coded)
    return data.getvalue()


@cache
def _cue(hertz: float) -> bytes:
    tone = _LEVEL * np.sin(2 * np.pi * hertz * np.arange(_TONE_S * RATE_HZ) / RATE_HZ)
    return _pause(_BEFORE_TONE_S) + _coded(_faded(tone)) + _pause(_AFTER_TONE_S)


def _pause(length_s: Seconds) -> bytes:
    return bytes(2 * round(length_s * RATE_HZ))


def _faded(samples: Floats) -> Floats:
    place = np.arange(len(samples))
    faded: Floats = samples * np.minimum(1, np.minimum(place, place[::-1]) / (_FADE_S * RATE_HZ))
    return faded
