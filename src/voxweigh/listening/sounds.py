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

_BEFORE_TONE_S = 0.3
_TONE_S = 0.1
_AFTER_TONE_S = 0.25
_FADE_S = 0.01
_START_HZ, _BETWEEN_HZ = 880, 440
_LEVEL = 10 ** (LEVEL_DBFS / 20)


def levelled(samples: Floats, speech: Floats) -> Floats:
    """Scale samples so that `speech` is at `LEVEL_DBFS`, short of clipping, and fade the ends."""
    centred = samples - samples.mean()
    gain = _LEVEL / max(float(speech.std()), 1e-9)
    return _faded(centred * min(gain, 0.99 / max(float(np.abs(centred).max()), 1e-9)))


def onsets(clip_s: Seconds, count: int) -> list[Seconds]:
    """Return the second at which each clip of `with_cues` starts."""
    cue_s = _BEFORE_TONE_S + _TONE_S + _AFTER_TONE_S
    return [round(cue_s + number * (cue_s + clip_s), 3) for number in range(count)]


def with_cues(clips: Sequence[bytes], clip_s: Seconds) -> bytes:
    """Join 16-bit clips into a WAV file, each after a tone and padded to `clip_s` seconds.

    The first tone is high, and the others are low.
    """
    size, pieces = len(_pause(clip_s)), []
    for number, clip in enumerate(clips):
        pieces.append(_cue(_START_HZ if number == 0 else _BETWEEN_HZ))
        pieces.append(clip.ljust(size, b"\0"))
    return _wav(b"".join(pieces))


def in_turn(clips: Sequence[bytes]) -> bytes:
    """Join 16-bit clips into a WAV file, each after a pause of half a second."""
    return _wav(b"".join(_pause(0.5) + clip for clip in clips))


@cache
def level_check() -> bytes:
    """Return a WAV file of noise with about the spectrum and level of speech, to set the volume."""
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(2 * RATE_HZ))
    hertz = np.fft.rfftfreq(2 * RATE_HZ, 1 / RATE_HZ)
    noise = np.fft.irfft(spectrum * hertz / np.hypot(hertz, 100) / np.hypot(1, hertz / 500))
    return as_wav(levelled(noise, noise))


def as_wav(samples: Floats) -> bytes:
    """Return samples at 16 kHz as a 16-bit WAV file."""
    return _wav(_pcm(samples))


def read_clip(path: Path) -> bytes:
    """Read the 16-bit samples of a WAV file. An error names no file, since listeners see it."""
    try:
        with open_input(path) as file, wave.open(file) as clip:
            return bytes(clip.readframes(clip.getnframes()))
    except (InputError, wave.Error, EOFError) as error:
        raise InputError("A sound of this study is missing or damaged. Tell its owner.") from error


def _pcm(samples: Floats) -> bytes:
    return bytes(np.rint(np.clip(samples, -1, 1) * 32767).astype("<i2"))


def _wav(pcm: bytes) -> bytes:
    data = io.BytesIO()
    with wave.open(data, "wb") as out:
        out.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        out.writeframes(pcm)
    return data.getvalue()


@cache
def _cue(hertz: float) -> bytes:
    tone = _LEVEL * np.sin(2 * np.pi * hertz * np.arange(_TONE_S * RATE_HZ) / RATE_HZ)
    return _pause(_BEFORE_TONE_S) + _pcm(_faded(tone)) + _pause(_AFTER_TONE_S)


def _pause(length_s: Seconds) -> bytes:
    return bytes(2 * round(length_s * RATE_HZ))


def _faded(samples: Floats) -> Floats:
    place = np.arange(len(samples))
    faded: Floats = samples * np.minimum(1, np.minimum(place, place[::-1]) / (_FADE_S * RATE_HZ))
    return faded
