"""Venues: a room, line or disguise that many training speakers share.

Every audiobook reader has a microphone of their own, but strangers in casework share the line and
the interview room. Trials within a venue teach the calibration what that does to a score.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, signal

from training.alterations import SHIFTERS, VOCODERS, Alteration
from training.random_channels import NARROW_CODECS, random_channel
from voxweigh.arrays import Floats
from voxweigh.audio.channels import Channel, room_response, simulate
from voxweigh.audio.recording import RATE_HZ

# How many venues there are of each kind, for each one that a plan asks for.
KINDS = {
    "as recorded": 0.12,
    "quiet line": 0.08,
    "ordinary": 0.43,
    "coloured": 0.09,
    "humming": 0.05,
    "vocoded": 0.08,
    "shifted": 0.11,
    "whispered": 0.04,
    "steep line": 0.1,
    "denoised": 0.03,
}


@dataclass(frozen=True)
class Venue:
    """What happens to every recording made in one place.

    Attributes:
        one_spot: Whether everyone stands at the same spot, so that the echoes are the same too.
        resonances: Each one's frequency in Hz, width in octaves and gain in dB.
        hum_hz: If not 0, the noise is a buzz with this fundamental.
        band_hz: If given, a filter with all but vertical edges passes only this band.
    """

    seed: int
    kind: str
    channel: Channel
    alteration: Alteration
    one_spot: bool
    resonances: tuple[tuple[float, float, float], ...] = ()
    hum_hz: float = 0.0
    band_hz: tuple[float, float] | None = None

    @property
    def stored_at_8_khz(self) -> bool:
        """Most telephone recordings are, and so have no rounding noise above their band."""
        narrow = self.channel.codec in NARROW_CODECS or self.alteration.kind == "vocoded"
        return narrow and self.seed % 5 < 3

    def record(self, speech: Floats, rng: np.random.Generator, voices: Sequence[Floats]) -> Floats:
        """Return `speech` as recorded here. Babble is drawn from `voices`."""
        speech, channel = self.alteration(speech, rng), self.channel
        size = fft.next_fast_len(len(speech) + 2 * RATE_HZ, real=True)
        response = self._colour(fft.rfftfreq(size, 1 / RATE_HZ))
        if self.one_spot and channel.rt60_s:
            own = np.random.default_rng(self.seed)
            response = response * fft.rfft(
                room_response(channel.rt60_s, channel.direct_db, own), size
            )
            channel = replace(channel, rt60_s=0)
        if self.resonances or self.one_spot:
            speech = fft.irfft(fft.rfft(speech, size) * response, size)[: len(speech)]
        channel = replace(channel, snr_db=channel.snr_db + rng.normal(0, 2))
        noise = self._hum(rng) if self.hum_hz else None
        if not (self.band_hz or self.kind == "denoised"):
            return simulate(speech, channel, rng, voices=voices, noise=noise)
        heard = simulate(speech, replace(channel, codec=None), rng, voices=voices)
        heard = self._band_passed(heard) if self.band_hz else _denoised(heard)
        return simulate(heard, Channel(codec=channel.codec), rng)

    def _band_passed(self, heard: Floats) -> Floats:
        taps = 2 * np.random.default_rng(self.seed).integers(80, 500) + 1
        kernel = signal.firwin(
            taps, self.band_hz, pass_zero=False, window=("kaiser", 9), fs=RATE_HZ
        )
        return signal.fftconvolve(heard, kernel, "same")

    def _colour(self, hertz: Floats) -> Floats:
        gain_db = np.zeros(len(hertz), np.float32)
        for centre_hz, octaves, peak_db in self.resonances:
            gain_db += peak_db * np.exp(-0.5 * (np.log2((hertz + 1) / centre_hz) / octaves) ** 2)
        return 10 ** (gain_db / 20)

    def _hum(self, rng: np.random.Generator) -> Floats:
        """One second, which repeats without a seam because the fundamental is a whole number."""
        own = np.random.default_rng(self.seed)
        harmonics = np.arange(1, min(own.integers(15, 70), 7000 // self.hum_hz))
        levels = harmonics ** -own.uniform(0.2, 1.2) * own.lognormal(0, 0.5, len(harmonics))
        spectrum = np.zeros(RATE_HZ // 2 + 1, complex)
        phases = np.exp(2j * np.pi * rng.random(len(harmonics)))
        spectrum[(harmonics * self.hum_hz).astype(int)] = levels * phases
        return fft.irfft(spectrum)


def _denoised(heard: Floats) -> Floats:
    """Spectral subtraction, as handsets and conferencing programs apply it."""
    frames = signal.stft(heard, nperseg=512)[2]
    power = np.abs(frames) ** 2 + 1e-14
    noise = 4 * np.quantile(power, 0.25, axis=1, keepdims=True)
    gain = np.maximum(1 - noise / power, 0.03)
    return signal.istft(frames * gain, nperseg=512)[1][: len(heard)]


def random_venues(count: int, seed: int) -> list[Venue]:
    """Return about `count` venues, with each kind in its share."""
    kinds = [kind for kind, share in KINDS.items() for _ in range(round(share * count))]
    return [_venue(kind, 1000 * seed + number) for number, kind in enumerate(kinds)]


def _venue(kind: str, seed: int) -> Venue:
    rng = np.random.default_rng([seed, 1])
    channel = random_channel(rng)
    venue = Venue(seed, kind, channel, Alteration(), one_spot=bool(rng.random() < 0.5))
    if kind == "ordinary":
        return venue
    if kind == "as recorded":
        return replace(venue, channel=Channel())
    if kind == "quiet line":
        codec = str(rng.choice([*NARROW_CODECS][:3]))
        line = Channel(low_hz=rng.uniform(150, 350), high_hz=rng.uniform(3300, 4000), codec=codec)
        return replace(venue, channel=line)
    if kind == "steep line":
        codec = str(rng.choice(["alaw", "mulaw", "gsm"], p=(0.4, 0.35, 0.25)))
        line = Channel() if rng.random() < 0.6 else replace(channel, low_hz=0, high_hz=8000)
        band_hz = rng.uniform(180, 420), rng.uniform(3000, 3900)
        return replace(venue, channel=replace(line, codec=codec), band_hz=band_hz)
    if kind == "denoised":
        return replace(venue, channel=replace(channel, snr_db=rng.uniform(8, 28)))
    if kind == "coloured":
        resonances = tuple(
            (math.exp(rng.uniform(5.5, 8.5)), rng.uniform(0.1, 0.6), rng.uniform(-12, 16))
            for _ in range(rng.integers(2, 6))
        )
        room = replace(channel, rt60_s=rng.uniform(0.15, 0.7), low_hz=rng.uniform(0, 450))
        return replace(venue, channel=room, one_spot=True, resonances=resonances)
    if rng.random() < 0.65:
        venue = replace(venue, channel=Channel())
    if kind == "humming":
        noisy = replace(venue.channel, snr_db=rng.uniform(5, 22))
        return replace(venue, channel=noisy, hum_hz=float(rng.choice([50, 60, 100, 120, 217])))
    if kind == "vocoded":
        return replace(venue, alteration=Alteration(kind, VOCODERS[seed % len(VOCODERS)]))
    if kind == "shifted":
        semitones = rng.uniform(2, 6) * rng.choice([1, -1], p=(0.55, 0.45))
        return replace(
            venue, alteration=Alteration(kind, SHIFTERS[seed % len(SHIFTERS)], semitones)
        )
    return replace(venue, alteration=Alteration(kind))
