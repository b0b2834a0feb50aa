"""Ways in which a voice is altered before it reaches a channel: vocoders, shifters and whisper.

The vocoders and shifters are those of ffmpeg and sox, which must be installed.
"""

import subprocess
from dataclasses import dataclass

import numpy as np
from scipy import fft, signal

from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ

_FFMPEG = ("ffmpeg", "-nostdin", "-loglevel", "error")
_FFMPEG_RAW = ("-f", "f32le", "-ar", str(RATE_HZ), "-ac", "1")
_SOX_RAW = ("-t", "f32", "-r", str(RATE_HZ), "-c", "1")
VOCODERS = ("700C", "1300", "1600", "3200", "lpc10", "speex")
SHIFTERS = ("sox", "rubberband", "atempo", "resampling")


@dataclass(frozen=True)
class Alteration:
    """`kind` is empty, `vocoded`, `shifted` or `whispered`; `method` is its vocoder or shifter."""

    kind: str = ""
    method: str = ""
    semitones: float = 0.0

    @property
    def label(self) -> str:
        """Its name among the product's `ALTERATIONS`, or an empty string."""
        if self.kind == "shifted":
            return "raised" if self.semitones > 0 else "lowered"
        return self.kind

    def __call__(self, speech: Floats, rng: np.random.Generator) -> Floats:
        speech = (0.5 * speech / max(np.abs(speech).max(), 1e-9)).astype(np.float32)
        if self.kind == "vocoded":
            return _vocoded(speech, self.method)
        if self.kind == "shifted":
            return _shifted(speech, self.method, self.semitones)
        if self.kind == "whispered":
            return _whispered(speech, rng)
        return speech


def _vocoded(speech: Floats, method: str) -> Floats:
    if method == "lpc10":
        coded = _piped(["sox", "-V1", *_SOX_RAW, "-", "-r", "8000", "-t", method, "-"], speech)
        return np.frombuffer(_piped(["sox", "-V1", "-t", method, "-", *_SOX_RAW, "-"], coded), "f4")
    if method == "speex":
        container, codec = "ogg", ("libspeex", "-cbr_quality", "1")
    else:
        container, codec = "codec2", ("libcodec2", "-mode", method)
    encode = [*_FFMPEG, *_FFMPEG_RAW, "-i", "-", "-ar", "8000", "-c:a", *codec]
    coded = _piped([*encode, "-f", container, "-"], speech)
    decode = [*_FFMPEG, "-f", container, "-i", "-", *_FFMPEG_RAW, "-"]
    return np.frombuffer(_piped(decode, coded), "f4")


def _shifted(speech: Floats, method: str, semitones: float) -> Floats:
    ratio = 2 ** (semitones / 12)
    if method == "sox":
        command = ["sox", "-R", "-V1", *_SOX_RAW, "-", *_SOX_RAW, "-", "pitch"]
        return np.frombuffer(_piped([*command, f"{100 * semitones:.0f}"], speech), "f4")
    faster = f"asetrate={round(RATE_HZ * ratio)},aresample={RATE_HZ}"
    filters = {
        "rubberband": f"rubberband=pitch={ratio}",
        "atempo": f"{faster},atempo={1 / ratio}",
        "resampling": faster,
    }
    command = [*_FFMPEG, *_FFMPEG_RAW, "-i", "-", "-af", filters[method], *_FFMPEG_RAW, "-"]
    return np.frombuffer(_piped(command, speech), "f4")


def _whispered(speech: Floats, rng: np.random.Generator) -> Floats:
    """Noise under each frame's smoothed spectrum, with less of the bass that voicing gives."""
    hertz, _, frames = signal.stft(speech, RATE_HZ, nperseg=384, noverlap=288)
    cepstra = fft.dct(np.log(np.abs(frames) + 1e-6), axis=0)
    cepstra[rng.integers(22, 36) :] = 0
    envelopes = np.exp(fft.idct(cepstra, axis=0))
    bass_cut = hertz / np.hypot(hertz, rng.uniform(100, 900))
    noise = signal.stft(rng.standard_normal(len(speech)), nperseg=384, noverlap=288)[2]
    whisper = signal.istft(noise * envelopes * bass_cut[:, None], nperseg=384, noverlap=288)[1]
    return whisper[: len(speech)].astype(np.float32)


def _piped(command: list[str], data: Floats | bytes) -> bytes:
    return subprocess.run(command, input=bytes(data), check=True, capture_output=True).stdout
