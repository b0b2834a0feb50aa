"""Sending audio through a lossy codec and back."""

import io
from dataclasses import dataclass

import av
import numpy as np

from voxweigh.arrays import Floats
from voxweigh.audio.decoding import Block, as_frame, resample
from voxweigh.audio.recording import RATE_HZ


@dataclass(frozen=True)
class Codec:
    """An encoder's settings, and any delay that it does not declare, in samples at 16 kHz."""

    encoder: str
    rate_hz: int
    bit_rate: int = 0
    delay: int = 0


CODECS = {
    "alaw": Codec("pcm_alaw", 8000),
    "mulaw": Codec("pcm_mulaw", 8000),
    "gsm": Codec("GSM610", 8000),
    # The nearest relative of AMR-NB that PyAV can encode.
    "g723": Codec("g723_1", 8000, 6300, delay=120),
    "opus-narrow": Codec("libopus", 8000, 8000),
    "g722": Codec("g722", 16_000),
    "opus": Codec("libopus", 16_000, 14_000),
    "mp3": Codec("libmp3lame", 16_000, 24_000),
    "aac": Codec("aac", 16_000, 24_000),
}
_ENCODER_OPTIONS = {
    "libopus": {"application": "voip", "compression_level": "3"},
    "libmp3lame": {"compression_level": "7"},
    "aac": {"aac_coder": "fast"},
}


def transcode(samples: Floats, codec: str) -> Floats:
    """16 kHz samples after a round trip through `codec`, aligned with the input."""
    settings = CODECS[codec]
    padded = np.pad(np.clip(samples, -1, 1), (0, 2048))[:, None]
    native = np.concatenate(list(resample(iter([Block(padded, RATE_HZ)]), settings.rate_hz)))
    through = _through_gsm if codec == "gsm" else _through_ffmpeg
    decoded = through(Block(native[:, None], settings.rate_hz), settings)
    restored = np.concatenate(list(resample(iter([decoded]), RATE_HZ)))
    return restored[settings.delay : settings.delay + len(samples)]


def _through_gsm(block: Block, settings: Codec) -> Block:
    import soundfile

    file = io.BytesIO()
    samples = np.clip(block.samples, -1, 0.9999)
    soundfile.write(file, samples, block.rate_hz, settings.encoder, format="WAV")
    file.seek(0)
    return Block(soundfile.read(file, dtype="float32", always_2d=True)[0], block.rate_hz)


def _through_ffmpeg(block: Block, settings: Codec) -> Block:
    encoder = av.CodecContext.create(settings.encoder, "w")
    assert isinstance(encoder, av.AudioCodecContext) and encoder.codec.audio_formats
    encoder.sample_rate, encoder.layout = block.rate_hz, "mono"
    encoder.format = encoder.codec.audio_formats[0]
    encoder.bit_rate = settings.bit_rate
    encoder.options = {**_ENCODER_OPTIONS.get(settings.encoder, {})}
    packets = encoder.encode(as_frame(block)) + encoder.encode(None)

    decoder = av.CodecContext.create(settings.encoder.replace("libmp3lame", "mp3"), "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.sample_rate, decoder.layout = block.rate_hz, "mono"
    decoder.extradata = encoder.extradata
    # Left to itself, the decoder would count Opus's padding at the wrong rate.
    decoder.options = {"flags2": "+skip_manual"}
    frames = [frame for packet in packets for frame in decoder.decode(packet)]
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    full_scale = np.float32(32768 if samples.dtype.kind == "i" else 1)
    padding = encoder.initial_padding * frames[0].sample_rate // block.rate_hz
    return Block(samples[padding:, None] / full_scale, frames[0].sample_rate)
