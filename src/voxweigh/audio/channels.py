"""Simulated recording conditions: a room, noise, a microphone, a band and a codec."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft

from voxweigh.arrays import Floats, Seconds
from voxweigh.audio.codecs import transcode
from voxweigh.audio.recording import RATE_HZ

SPEECH_BAND_HZ = (300, 3400)
RESPONSE_HZ = (100, 200, 350, 550, 800, 1100, 1500, 2000, 2600, 3300, 4200, 5300, 6500, 8000)


@dataclass(frozen=True)
class Channel:
    """What happens to speech on its way to a file. The defaults change nothing but the level.

    Attributes:
        rt60_s: The time in which the room's echo falls by 60 dB.
        direct_db: Direct over reverberant energy.
        snr_db: Active speech over added noise, both within `SPEECH_BAND_HZ`.
        noise_slope_db: The tilt of steady noise per octave: 0 is white, -6 a rumble.
        babble_voices: With one or more, the noise is that many people talking.
        response_db: The microphone's gain at each of `RESPONSE_HZ`.
        low_hz, high_hz: The edges of the band that passes.
        overdrive_db: How far the peaks exceed full scale, and are clipped.
        codec: A name from `voxweigh.audio.codecs.CODECS`.
    """

    rt60_s: Seconds = 0.0
    direct_db: float = 0.0
    snr_db: float = math.inf
    noise_slope_db: float = -3.0
    babble_voices: int = 0
    response_db: tuple[float, ...] = ()
    low_hz: float = 0.0
    high_hz: float = RATE_HZ / 2
    overdrive_db: float = 0.0
    codec: str | None = None


def simulate(
    speech: Floats,
    channel: Channel,
    rng: np.random.Generator,
    *,
    voices: Sequence[Floats] = (),
    noise: Floats | None = None,
) -> Floats:
    """`speech` at 16 kHz as `channel` would record it, with the same length and timing.

    Babble is drawn from `voices`. A given `noise` takes the place of the channel's own.
    """
    size = fft.next_fast_len(len(speech) + int(channel.rt60_s * RATE_HZ) + 1024, real=True)
    hertz = fft.rfftfreq(size, 1 / RATE_HZ).astype(np.float32)
    response = _response(channel, hertz)
    spectrum = fft.rfft(speech.astype(np.float32), size) * response
    if channel.rt60_s:
        spectrum *= fft.rfft(room_response(channel.rt60_s, channel.direct_db, rng), size)
    if math.isfinite(channel.snr_db):
        if noise is None and channel.babble_voices:
            noise = babble(voices, channel.babble_voices, size, rng)
        added = response * (
            _steady_spectrum(channel.noise_slope_db, size, rng)
            if noise is None
            else fft.rfft(np.resize(noise, size).astype(np.float32))
        )
        band = (hertz >= SPEECH_BAND_HZ[0]) & (hertz <= SPEECH_BAND_HZ[1])
        speech_level = np.linalg.norm(spectrum[band]) / math.sqrt(_active_share(speech, size))
        noise_level = max(float(np.linalg.norm(added[band])), 1e-12)
        spectrum += added * np.float32(speech_level / noise_level * 10 ** (-channel.snr_db / 20))
    heard = fft.irfft(spectrum, size)[: len(speech)]
    heard *= 10 ** (channel.overdrive_db / 20) / max(float(np.abs(heard).max()), 1e-12)
    heard = 0.7 * np.clip(heard, -1, 1)
    return transcode(heard, channel.codec) if channel.codec else heard


def room_response(rt60_s: Seconds, direct_db: float, rng: np.random.Generator) -> Floats:
    """A direct sound, sparse early reflections, and a diffuse tail whose treble dies first."""
    time_s = np.arange(int(rt60_s * RATE_HZ) + 64) / RATE_HZ
    density = np.clip((time_s / rng.uniform(0.005, 0.05)) ** 2, 0.01, 1)
    echoes = rng.standard_normal(len(time_s)) * (rng.random(len(time_s)) < density) / density**0.5
    bass_share = 1 / (1 + (fft.rfftfreq(len(time_s), 1 / RATE_HZ) / 3000) ** 2)
    bass = fft.irfft(fft.rfft(echoes) * bass_share, len(time_s))
    decay = 10 ** (-3 * time_s / rt60_s)
    tail = bass * decay + (echoes - bass) * decay ** rng.uniform(1, 1.8)
    tail *= 10 ** (-direct_db / 20) / np.linalg.norm(tail)
    tail[0] = 1
    response: Floats = tail.astype(np.float32)
    return response


def steady_noise(slope_db: float, length: int, rng: np.random.Generator) -> Floats:
    """Gaussian noise that tilts by `slope_db` per octave above 100 Hz."""
    noise: Floats = fft.irfft(_steady_spectrum(slope_db, length, rng), length)
    return noise


def _steady_spectrum(slope_db: float, length: int, rng: np.random.Generator) -> Any:
    hertz = fft.rfftfreq(length, 1 / RATE_HZ).astype(np.float32)
    gain = (1 + (hertz / 100) ** 2) ** np.float32(slope_db / (40 * math.log10(2)))
    return fft.rfft(rng.standard_normal(length, np.float32)) * gain


def babble(voices: Sequence[Floats], count: int, length: int, rng: np.random.Generator) -> Floats:
    """`count` of `voices` talking at once, equally loud."""
    total = np.zeros(length, np.float32)
    for index in rng.choice(len(voices), count):
        voice = np.resize(np.roll(voices[index], rng.integers(len(voices[index]))), length)
        total += voice / max(float(voice.std()), 1e-9)
    return total


def _response(channel: Channel, hertz: Floats) -> Floats:
    gain = np.ones_like(hertz)
    if channel.response_db:
        gain *= 10 ** (np.interp(hertz, RESPONSE_HZ, channel.response_db).astype(np.float32) / 20)
    if channel.low_hz:
        rising = (hertz / channel.low_hz) ** 4
        gain *= rising / (1 + rising)
    if channel.high_hz < RATE_HZ / 2:
        gain /= 1 + np.minimum(hertz / channel.high_hz, 2) ** 24
    return gain


def _active_share(speech: Floats, length: int) -> float:
    """The share of `length` samples in which `speech` is within 30 dB of its loud parts."""
    step = RATE_HZ // 25
    power = np.pad(speech**2, (0, -len(speech) % step)).reshape(-1, step).mean(axis=1)
    active = np.count_nonzero(power >= 1e-3 * np.quantile(power, 0.98))
    return int(active) * step / length
