"""Who speaks within ten seconds, by pyannote's segmentation-3.0 (Plaquet and Bredin 2023).

The network hears one window at a time and tells up to three local speakers apart in it, two of
whom may speak at once. It does not know which local speakers of two windows are one person.
"""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.encoders.catalogue import find_model, read_model
from voxweigh.encoders.runtime import openvino
from voxweigh.parallel import cores

WINDOW_SAMPLES = 160_000
# The first output describes the samples about this one, and each further output lies a step later.
FIRST_SAMPLE, STEP_SAMPLES = 495, 270
# Which local speakers speak in each class: nobody, each one alone, and each pair.
CLASSES = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)

_LOADING = threading.Lock()


def segmentation_installed() -> bool:
    """Return whether this machine has the model."""
    return find_model("segmentation").installed


def segment(windows: Iterable[Floats]) -> Iterator[Floats]:
    """Yield the probability of each of `CLASSES`, shape (steps, 7), for each window.

    A window holds up to `WINDOW_SAMPLES` at 16 kHz. The network always computes in float32, so
    that every command finds the same turns.
    """
    with _LOADING:
        network = _network()
    running: deque[Any] = deque()
    for window in windows:
        if len(running) == cores():
            request = running.popleft()
            yield _probabilities(request)
        else:
            request = network.create_infer_request()
        request.start_async(window[None, None].astype(np.float32))
        running.append(request)
    for request in running:
        yield _probabilities(request)


def _probabilities(request: Any) -> Floats:
    request.wait()
    probabilities: Floats = np.exp(request.get_output_tensor().data[0])
    return probabilities


@cache
def _network() -> Any:
    core = openvino().Core()
    model = core.read_model(read_model("segmentation"))
    model.reshape([1, 1, -1])
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "NUM_STREAMS": cores(),
        "INFERENCE_NUM_THREADS": cores(),
        "ENABLE_CPU_PINNING": False,
    }
    return core.compile_model(model, "CPU", settings)
