"""Make the example clips with Piper: python examples/make_examples.py

Both voices were trained on public-domain recordings. Needs the `training` extra and
huggingface.co. Piper samples at random, so each run gives slightly different clips.
"""

import os
from pathlib import Path

import av
import numpy as np

from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.decoding import Block, as_frame
from voxweigh.audio.recording import RATE_HZ, read_audio

FOLDER = Path(__file__).parent
VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
CALL = (
    "Hello, it's me again. I left the parcel behind the green door, just as we agreed on Tuesday. "
    "Ring me back before six, and please don't mention it to anyone at the office."
)
INTERVIEW = (
    "I usually walk to the station at about half past seven. That morning it was raining, so I "
    "took the bus instead. I bought a newspaper and a cup of coffee, and I was at my desk before "
    "nine. Nobody asked me about any delivery."
)
TELEPHONE = Channel(low_hz=300, high_hz=3500, snr_db=22, noise_slope_db=-5, codec="alaw")
ROOM = Channel(rt60_s=0.3, direct_db=10, snr_db=30, noise_slope_db=-5)
CLIPS = {
    "questioned.m4a": ("ljspeech", CALL, TELEPHONE, "aac"),
    "known.wav": ("ljspeech", INTERVIEW, ROOM, "pcm_s16le"),
    "other.flac": ("cori", INTERVIEW, ROOM, "flac"),
}


def speak(voice: str, text: str) -> np.ndarray:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    files = [hf_hub_download("rhasspy/piper-voices", VOICES[voice] + end) for end in ("", ".json")]
    chunks = list(PiperVoice.load(*files).synthesize(text))
    samples = np.concatenate([np.pad(chunk.audio_float_array, 3000) for chunk in chunks])
    return read_audio((samples, chunks[0].sample_rate)).samples()


def main() -> None:
    rng = np.random.default_rng(0)
    for name, (voice, text, channel, codec) in CLIPS.items():
        heard = simulate(speak(voice, text), channel, rng)
        with av.open(str(FOLDER / name), "w") as container:
            container.metadata["comment"] = f"Synthetic speech: Piper's voice {voice}"
            stream = container.add_stream(codec, RATE_HZ, layout="mono")
            container.mux(stream.encode(as_frame(Block(heard[:, None], RATE_HZ))))
            container.mux(stream.encode(None))


if __name__ == "__main__":
    main()
