"""Silero VAD (MIT licence), the speech detector's teacher and yardstick."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ

CHUNK, CONTEXT = 512, 64


def silero_probability(samples: Floats, times_s: Floats) -> Floats:
    """Silero's probability of speech at each of `times_s`."""
    padded = np.pad(samples.astype(np.float32), (CONTEXT, -len(samples) % CHUNK))
    chunks = np.lib.stride_tricks.sliding_window_view(padded, CHUNK + CONTEXT)[::CHUNK]
    state = np.zeros((1, 1, 128), np.float32)
    inputs = {"input": np.ascontiguousarray(chunks), "h": state, "c": state}
    probability = _session().run(None, inputs)[0].ravel()
    return np.interp(times_s, (np.arange(len(chunks)) + 0.5) * CHUNK / RATE_HZ, probability)


@cache
def _session():
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Found without importing the package, which would load PyTorch.
    folder = Path(find_spec("silero_vad").origin).parent
    return onnxruntime.InferenceSession(folder / "data" / "silero_vad_16k_sequence.onnx", options)
