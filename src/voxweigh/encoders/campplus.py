"""Running CAM++ on all cores, over windows of a few fixed lengths.

Static shapes run about 40% faster than dynamic ones, memory stays flat however long the
recording, and on speech windows of 3 to 5 s separate speakers as well as whole recordings do.
"""

import hashlib
import math
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers
from voxweigh.encoders import campplus_graph as graph
from voxweigh.encoders.campplus_weights import read_weights
from voxweigh.encoders.catalogue import find_model
from voxweigh.encoders.protocol import CELL_FRAMES
from voxweigh.encoders.runtime import core, openvino
from voxweigh.errors import InputError
from voxweigh.home import cache_folder
from voxweigh.parallel import cores
from voxweigh.storage import read_archive, write_archive

SHORT, LONG = WINDOW_FRAMES = (300, 500)
FINE = 200  # for following a conversation: a window this short seldom holds two voices

_CELL_RADIUS_FRAMES = 70
_CACHE_FORMAT = ("voxweigh compiled encoder", 1)
_LOADED: dict[tuple[int, str], "_Network"] = {}
_CORE_LOCK = threading.Lock()
_LOCKS = {frames: threading.Lock() for frames in (*WINDOW_FRAMES, FINE)}


def plan_windows(count: int) -> list[Integers]:
    """Return windows of frame numbers that cover `count` frames with the least overlap.

    Speech that is shorter than the shortest window is repeated to fill it.
    """
    if count <= SHORT:
        return [np.arange(SHORT) % count]
    plans = []
    for short_windows in range(5):  # five short ones are as long as three long ones
        long_windows = math.ceil(max(0, count - SHORT * short_windows) / LONG)
        plan = [LONG] * long_windows + [SHORT] * short_windows
        if plan[0] <= count:
            plans.append(plan)
    sizes = np.array(min(plans, key=sum))
    overlaps = np.linspace(0, sizes.sum() - count, len(sizes)).astype(int)
    starts = np.cumsum(sizes) - sizes - overlaps
    return [np.arange(start, start + size) for start, size in zip(starts, sizes, strict=True)]


def encode(
    windows: Iterable[Floats], *, exact: bool, track: list[Floats] | None = None
) -> tuple[Floats, Floats]:
    """Return the embedding (192,) of some windows, and the pooled statistics (1024,) behind it.

    Args:
        windows: Log-mel frames without their mean, each of shape (frames, 80).
        exact: Compute in float32, even where the processor has bfloat16.
        track: If given, it receives an array (cells, 192) for each window: an embedding of the
            second or so around every `CELL_FRAMES`.
    """
    running: deque[tuple[_Network, Any]] = deque()
    totals, count = np.zeros((2, graph.CHANNELS)), 0
    for window in windows:
        if len(running) == cores():
            oldest, request = running.popleft()
            totals += oldest.finish(request, track)
        network = load_network(len(window), exact=exact)
        running.append((network, network.start(window)))
        count += len(window) // graph.FRAMES_PER_OUTPUT
    totals += sum(started.finish(request, track) for started, request in running)
    mean = totals[0] / count
    deviation = np.sqrt(np.maximum(totals[1] - count * mean**2, 0) / (count - 1))
    pooled = np.concatenate([mean, deviation]).astype(np.float32)
    return pooled @ network.projection + network.offset, pooled


def preload(*, exact: bool, bulk: bool) -> None:
    """Load every window length at once, while the caller reads its audio."""

    def load(frames: int) -> None:
        with suppress(InputError):  # `encode` meets the same error, and reports it
            load_network(frames, exact=exact, bulk=bulk)

    for frames in WINDOW_FRAMES:
        threading.Thread(target=load, args=(frames,)).start()


def load_network(frames: int, *, exact: bool, bulk: bool | None = None) -> "_Network":
    """Return the network for windows of this length, and compile it if need be.

    Args:
        bulk: With True each core gets a stream of its own, which runs faster but takes longer to
            load. With None, whichever is loaded will do.
    """
    with _CORE_LOCK:
        precision = _precision(exact)
    with _LOCKS[frames]:
        loaded = _LOADED.get((frames, precision))
        if loaded is None or (bulk and loaded.streams < cores()):
            if bulk is None:
                # Beside a faster precision, float32 only settles the rare close call.
                bulk = not (exact and (frames, "bf16") in _LOADED)
            loaded = _LOADED[frames, precision] = _network(
                frames, precision, cores() if bulk else 1
            )
        return loaded


class _Network:
    """The compiled graph for one window length, with a pool of requests that threads share."""

    def __init__(self, compiled: Any, arrays: Arrays) -> None:
        self.projection, self.offset = arrays["projection"], arrays["offset"]
        self.streams = int(compiled.get_property("NUM_STREAMS"))
        self._compiled = compiled
        self._arrays = arrays  # an imported model goes on reading its weights from these
        self._idle: SimpleQueue[Any] = SimpleQueue()

    def start(self, window: Floats) -> Any:
        try:
            request = self._idle.get_nowait()
        except Empty:
            request = self._compiled.create_infer_request()
        request.get_input_tensor().data[0] = window
        request.start_async()
        return request

    def finish(self, request: Any, track: list[Floats] | None) -> Floats:
        """Wait for a window, and return the sum and the sum of squares of each channel."""
        request.wait()
        outputs = request.get_output_tensor().data[0, 0]
        weights = _pooling_weights(len(outputs))
        means, squares = weights @ outputs, weights @ np.square(outputs)
        if track is not None:
            deviation = np.sqrt(np.maximum(squares[:-1] - means[:-1] ** 2, 0))
            track.append(np.hstack([means[:-1], deviation]) @ self.projection + self.offset)
        self._idle.put(request)
        return np.stack([means[-1], squares[-1]])


@cache
def _pooling_weights(outputs: int) -> Floats:
    """A raised cosine about the middle of each cell, then a row of ones: (cells + 1, outputs)."""
    frames = (np.arange(outputs) + 0.5) * graph.FRAMES_PER_OUTPUT
    middles = np.arange(CELL_FRAMES / 2, frames[-1], CELL_FRAMES)[:, None]
    weights = 1 + np.cos(np.pi * np.minimum(abs(frames - middles) / _CELL_RADIUS_FRAMES, 1))
    return np.vstack([weights / weights.sum(axis=1, keepdims=True), np.ones(outputs)], dtype="f4")


@cache
def _precision(exact: bool) -> str:
    # Not the BF16 capability: that is also claimed for processors that can only convert to it.
    able = core().get_property("CPU", "INFERENCE_PRECISION_HINT") == openvino().Type.bf16
    return "bf16" if able and not exact else "f32"


def _network(frames: int, precision: str, streams: int) -> _Network:
    settings = {
        "INFERENCE_PRECISION_HINT": precision,
        "NUM_STREAMS": streams,
        "INFERENCE_NUM_THREADS": cores(),
        "ENABLE_CPU_PINNING": False,
        "SNIPPETS_MODE": "DISABLE",  # its generated kernels are slower here, and slow to load
    }
    path = _cache_path(frames, precision)
    # A missing or damaged cache is rebuilt; the archive's checksums tell.
    with suppress(InputError, KeyError, RuntimeError):
        arrays = read_archive(path, *_CACHE_FORMAT)[1]
        blob = openvino().Tensor(arrays["compiled"], shared_memory=True)
        return _Network(core().import_model(blob, "CPU", settings), arrays)
    weights = read_weights()
    compiled = core().compile_model(
        graph.build_graph(weights, frames, bfloat16=precision == "bf16"), "CPU", settings
    )
    arrays = dict(zip(("projection", "offset"), graph.projection(weights), strict=True))
    with suppress(InputError):  # a read-only home only costs time
        blob = np.frombuffer(compiled.export_model().getbuffer(), np.uint8)
        write_archive(path, *_CACHE_FORMAT, {}, {**arrays, "compiled": blob})
    return _Network(compiled, arrays)


def _cache_path(frames: int, precision: str) -> Path:
    processor = core().get_property("CPU", "FULL_DEVICE_NAME")
    weights = find_model("neural").sha256
    key = hashlib.sha256(f"{weights} {openvino().get_version()} {processor}".encode())
    key.update(Path(graph.__file__).read_bytes() + Path(__file__).read_bytes())
    return cache_folder() / "encoder" / f"{frames}-{precision}-{key.hexdigest()[:16]}.zip"
