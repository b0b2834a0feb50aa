"""What listeners hear: levelled clips, cue tones and pauses, as 16-bit WAV at 16 kHz."""

import io
import wave
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats, Seconds
from voxweigh.audio.recording import RATE_HZ
from voxweigh.errors import InputError
from voxweigh.storage import open_input

LEVEL_DBFS = -26

_FULL_SCALE = 32767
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


def with_cues(clips: Sequence[Floats], clip_s: Seconds) -> Floats:
    """A high tone before the first clip and a low one before the others, all padded alike."""
    pieces = []
    for number, clip in enumerate(clips):
        tone = _tone(_BETWEEN_HZ if number else _START_HZ)
        padding = np.zeros(max(0, round(clip_s * RATE_HZ) - len(clip)))
        pieces += [_pause(_BEFORE_TONE_S), tone, _pause(_AFTER_TONE_S), clip, padding]
    return np.concatenate(pieces)


def in_turn(clips: Sequence[Floats]) -> Floats:
    return np.concatenate([piece for clip in clips for piece in (_pause(0.5), clip)])


def level_check() -> Floats:
    """Noise with about the spectrum and level of the speech, to set the volume by."""
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(2 * RATE_HZ))
    hertz = np.fft.rfftfreq(2 * RATE_HZ, 1 / RATE_HZ)
    noise = np.fft.irfft(spectrum * hertz / np.hypot(hertz, 100) / np.hypot(1, hertz / 500))
    return levelled(noise, noise)


def as_wav(samples: Floats) -> bytes:
    data = io.BytesIO()
    with wave.open(data, "wb") as out:
        out.setparams((1, 2, RATE_HZ, len(samples), "NONE", ""))
        out.writeframes(np.rint(np.clip(samples, -1, 1) * _FULL_SCALE).astype("<i2").tobytes())
    return data.getvalue()


def read_clip(path: Path) -> Floats:
    """A file of `as_wav`. The message names no file: listeners may see it."""
    try:
        with open_input(path) as file, wave.open(file) as clip:
            samples = np.frombuffer(clip.readframes(clip.getnframes()), "<i2")
    except (InputError, wave.Error, EOFError, ValueError) as error:
        raise InputError("A sound of this study is missing or damaged. Tell its owner.") from error
    return np.asarray(samples / _FULL_SCALE)


def _tone(hertz: float) -> Floats:
    return _faded(_LEVEL * np.sin(2 * np.pi * hertz * np.arange(_TONE_S * RATE_HZ) / RATE_HZ))


def _pause(length_s: Seconds) -> Floats:
    return np.zeros(round(length_s * RATE_HZ))


def _faded(samples: Floats) -> Floats:
    place = np.arange(len(samples))
    faded: Floats = samples * np.minimum(1, np.minimum(place, place[::-1]) / (_FADE_S * RATE_HZ))
    return faded
