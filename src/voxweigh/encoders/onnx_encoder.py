"""Any speaker network in an ONNX file that takes log-mel frames, run by OpenVINO.

It always computes in float32: nothing is known of how the network bears a lower precision.
"""

import hashlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, unit_length
from voxweigh.audio.recording import RATE_HZ
from voxweigh.encoders.front_ends import FAMILIES, FrontEnd, recorded_front_end, stated_front_end
from voxweigh.encoders.protocol import Encoding
from voxweigh.encoders.runtime import core
from voxweigh.errors import InputError
from voxweigh.features.item import Item
from voxweigh.parallel import cores
from voxweigh.storage import PathLike, read_bytes, sha256

MAX_BYTES = 1_000_000_000
LONGEST_UTTERANCE_FRAMES = 2000  # longer speech is encoded in equal parts, so memory stays flat

_EXTERNAL_WEIGHTS = b"\n\x08location\x12"  # how a tensor names another file
_OUTPUT_NAMES = {"embs", "embedding", "embeddings"}
_LOADED: dict[tuple[str, int], "_Network"] = {}
_LOCK = threading.Lock()


@dataclass(frozen=True)
class OnnxEncoder:
    """The network at `path`, which must have this `sha256`."""

    path: str
    sha256: str
    front_end: FrontEnd

    kind = "onnx"
    reads_audio = True

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def description(self) -> str:
        return f"Neural speaker embeddings from {self.name}"

    def check(self) -> None:
        if not Path(self.path).is_file() or sha256(self.path) != self.sha256:
            raise self._missing()

    def warm_up(self, *, exact: bool, bulk: bool) -> None:
        self._network()  # at once, so that a network that cannot run fails before any long work

    def encode(self, item: Item, *, exact: bool) -> Encoding:
        network = self._network()
        longest = network.frames or LONGEST_UTTERANCE_FRAMES
        embeddings = [
            network(self.front_end.normalised(frames))
            for frames in _utterances(item, self.front_end, longest)
        ]
        embedding = np.mean(embeddings, axis=0)
        if not np.isfinite(embedding).all() or not embedding.any():
            raise InputError(
                f"{item.recording.name}: {self.name} gives no usable embedding of it. "
                "Check the encoder's front end."
            )
        return Encoding(embedding, context=np.empty(0, np.float32))

    def _network(self) -> "_Network":
        key = self.sha256, self.front_end.bands
        with _LOCK:
            if key not in _LOADED:
                content = read_bytes(self.path, MAX_BYTES)
                if hashlib.sha256(content).hexdigest() != self.sha256:
                    raise self._missing()
                _LOADED[key] = _Network(self.path, content, self.front_end.bands)
            return _LOADED[key]

    def _missing(self) -> InputError:
        return InputError(
            f"{self.path}: the encoder is gone from there, or has changed. Put the file with "
            f"SHA-256 {self.sha256} back, or name it as the encoder."
        )


def open_onnx(path: PathLike, front_end: str | None = None) -> OnnxEncoder:
    """Return the encoder in a file, with the front end that the file declares or that is stated."""
    content = read_bytes(path, MAX_BYTES)
    model = _read(path, content)
    metadata = _metadata(model)
    for key, needed in (("sample_rate", RATE_HZ), ("window_stride_ms", 10)):
        if metadata.get(key, str(needed)) != str(needed):
            raise InputError(
                f"{path}: its {key} is {metadata[key][:20]}. Only networks with {needed} can be "
                "run. Bring this one's embeddings in a file instead."
            )
    features = model.input(0)
    found = recorded_front_end(metadata, (features.any_name, _output(path, model).any_name))
    if found is None and front_end is None:
        raise InputError(
            f"{path}: does not say which front end it was trained with. State its front end: "
            f"{', '.join(FAMILIES)}, or settings such as {FrontEnd()}."
        )
    found = found or FrontEnd()
    bands = features.partial_shape[_axes(model)[1]]
    if bands.is_static:
        found = replace(found, bands=bands.get_length())
    if front_end is not None:
        found = stated_front_end(front_end, found)
    return OnnxEncoder(str(Path(path).absolute()), hashlib.sha256(content).hexdigest(), found)


class _Network:
    """A compiled network. `frames` is its fixed number of frames, or None where it takes any."""

    def __init__(self, path: str, content: bytes, bands: int) -> None:
        model = _read(path, content)
        time_axis, band_axis = _axes(model)
        frames = model.input(0).partial_shape[time_axis]
        self.frames: int | None = frames.get_length() if frames.is_static else None
        self._path, self._takes_length = path, len(model.inputs) == 2
        self._output = model.outputs.index(_output(path, model))
        shape = [1, 1, 1]
        shape[time_axis], shape[band_axis] = self.frames or -1, bands
        settings = {
            "INFERENCE_PRECISION_HINT": "f32",
            "NUM_STREAMS": cores(),
            "INFERENCE_NUM_THREADS": cores(),
            "ENABLE_CPU_PINNING": False,
        }
        try:
            model.reshape({0: shape})
            self._compiled = core().compile_model(model, "CPU", settings)
        except RuntimeError as error:
            raise InputError(
                f"{path}: cannot be run on {bands} bands. Check its front end, or export it again."
            ) from error

    def __call__(self, frames: Floats) -> Floats:
        """Return the unit embedding of one utterance's normalised frames (frames, bands)."""
        if self.frames:
            frames = frames[np.arange(self.frames) % len(frames)]
        inputs: list[Any] = [frames[None]]
        if self._takes_length:
            inputs = [np.ascontiguousarray(frames.T[None]), np.array([len(frames)])]
        try:
            output = self._compiled.create_infer_request().infer(inputs)[self._output]
        except RuntimeError as error:
            raise InputError(
                f"{self._path}: cannot be run on {len(frames)} frames. Export it again, with a "
                "free length."
            ) from error
        if output.size != output.shape[-1]:
            raise InputError(f"{self._path}: does not give one embedding for an utterance.")
        with np.errstate(invalid="ignore", over="ignore"):  # the caller refuses what is not finite
            return unit_length(output.astype(np.float32).ravel())


def _utterances(item: Item, front_end: FrontEnd, longest: int) -> Iterator[Floats]:
    """Yield an item's speech frames in the fewest equal parts of at most `longest` frames."""
    speech = item.speech_indices
    parts = np.array_split(speech, -(-len(speech) // longest))
    # A window longer than the speech detector's needs some more samples for its last frame.
    blocks = chain(item.recording.blocks(), [np.zeros(RATE_HZ // 100, np.float32)])
    waiting, start = np.empty((0, front_end.bands), np.float32), 0
    for frames in front_end.frames(blocks):
        spoken = item.speech[start : start + len(frames)]
        waiting = np.concatenate([waiting, frames[: len(spoken)][spoken]])
        start += len(frames)
        while parts and len(waiting) >= len(parts[0]):
            utterance, waiting = np.split(waiting, [len(parts.pop(0))])
            yield utterance


def _read(path: PathLike, content: bytes) -> Any:
    if _EXTERNAL_WEIGHTS in content:
        raise InputError(
            f"{path}: keeps its weights in another file, which its hash would not cover. "
            "Export it as one file."
        )
    try:
        model = core().read_model(content)
    except RuntimeError as error:
        raise InputError(
            f"{path}: is damaged, or is not an ONNX file that OpenVINO can read."
        ) from error
    ranks = [port.partial_shape.rank for port in model.inputs]
    if ranks not in ([3], [3, 1]):
        raise InputError(
            f"{path}: is not a speaker network that takes log-mel frames. If it takes samples, "
            "bring its embeddings in a file instead."
        )
    return model


def _axes(model: Any) -> tuple[int, int]:
    """Return the input's axes of time and bands. NeMo's networks also take the length."""
    return (2, 1) if len(model.inputs) == 2 else (1, 2)


def _output(path: PathLike, model: Any) -> Any:
    if len(model.outputs) == 1:
        return model.outputs[0]
    for port in model.outputs:
        if port.names & _OUTPUT_NAMES:
            return port
    raise InputError(f"{path}: has several outputs, and none is named embs or embedding.")


def _metadata(model: Any) -> dict[str, str]:
    if not model.has_rt_info("framework"):
        return {}
    properties = model.get_rt_info("framework").astype(dict)
    return {key: value.astype(str) for key, value in properties.items()}
