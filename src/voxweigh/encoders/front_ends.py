"""The log-mel front ends with which other makers' speaker networks were trained.

A network that is given another front end still answers, only worse. So none is ever guessed.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ
from voxweigh.errors import InputError
from voxweigh.features.filterbank import HOP, mel_triangles

_FFT_SIZE = 512
_PREEMPHASIS = 0.97
_SMALLEST_POWER = float(np.finfo(np.float32).eps)  # Kaldi's floor, which makes `scale` matter
_WORDS = {
    "window": ("povey", "hamming", "hann"),
    "mel": ("kaldi", "slaney"),
    "offset": ("remove", "keep"),
    "normalise": ("mean", "mean-variance", "none"),
}
_RANGES = {
    "bands": (8, 128),
    "window_ms": (17, 32),  # the lengths for which Kaldi takes an FFT of 512
    "low_hz": (0, 1000),
    "high_hz": (2000, RATE_HZ // 2),
    "scale": (1, 32768),
}


@dataclass(frozen=True)
class FrontEnd:
    """A Kaldi-style filterbank of 16 kHz audio: a frame every 10 ms, pre-emphasis and no dither.

    Attributes:
        bands, low_hz, high_hz: The number and range of the mel bands.
        mel: Kaldi's triangles, or Slaney's, which librosa and NeMo use.
        window, window_ms: The shape and length of each frame.
        offset: Whether each frame's mean is removed.
        scale: The value of a full-scale sample.
        normalise: What is evened out in each band over an utterance.
    """

    bands: int = 80
    low_hz: int = 20
    high_hz: int = 8000
    mel: str = "kaldi"
    window: str = "povey"
    window_ms: int = 25
    offset: str = "remove"
    scale: int = 1
    normalise: str = "mean"

    def __post_init__(self) -> None:
        for name, words in _WORDS.items():
            if getattr(self, name) not in words:
                raise InputError(f"A front end's {name} must be one of {', '.join(words)}.")
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, int) or not low <= value <= high:
                raise InputError(f"A front end's {name} must be a whole number, {low} to {high}.")

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in asdict(self).items())

    def frames(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Yield the natural-log band powers (frames, bands) of consecutive blocks of samples."""
        left: Floats = np.empty(0, np.float32)
        for block in blocks:
            left = np.concatenate([left, block])
            if len(left) >= len(self._taper):
                frames = sliding_window_view(left, len(self._taper))[::HOP]
                yield self._log_mel(frames * np.float32(self.scale))
                left = left[len(frames) * HOP :]

    def normalised(self, frames: Floats) -> Floats:
        """Return one utterance's frames as the network takes them."""
        if self.normalise == "none":
            return frames
        centred: Floats = frames - frames.mean(axis=0)
        if self.normalise == "mean-variance":
            centred /= np.sqrt(np.maximum(frames.var(axis=0), 1e-5)) + 1e-5
        return centred

    def _log_mel(self, frames: Floats) -> Floats:
        if self.offset == "remove":
            frames -= frames.mean(axis=1, keepdims=True)
        frames -= _PREEMPHASIS * np.hstack([frames[:, :1], frames[:, :-1]])
        spectrum = np.fft.rfft(frames * self._taper, _FFT_SIZE)
        power = (spectrum.real**2 + spectrum.imag**2) @ self._triangles
        logs: Floats = np.log(np.maximum(power, _SMALLEST_POWER))
        return logs

    @cached_property
    def _taper(self) -> Floats:
        length = self.window_ms * RATE_HZ // 1000
        shapes = {
            "povey": np.hanning(length) ** 0.85,
            "hamming": np.hamming(length),
            "hann": np.hanning(length + 1)[:-1],  # periodic
        }
        return shapes[self.window].astype(np.float32)

    @cached_property
    def _triangles(self) -> Floats:
        if self.mel == "slaney":
            return _slaney_triangles(self.bands, self.low_hz, self.high_hz).astype(np.float32)
        weights, _ = mel_triangles(self.bands, (self.low_hz, self.high_hz), _FFT_SIZE, RATE_HZ)
        return weights.astype(np.float32)


# From wespeaker/bin/infer_onnx.py, 3D-Speaker's speakerlab/process/processor.py, and
# sherpa-onnx's csrc/speaker-embedding-extractor-nemo-impl.h.
FAMILIES = {
    "wespeaker": FrontEnd(window="hamming", scale=32768),
    "3d-speaker": FrontEnd(),
    "nemo": FrontEnd(
        low_hz=0, mel="slaney", window="hann", offset="keep", normalise="mean-variance"
    ),
}
# The names that each family's own export script gives to the input and the output.
_EXPORTED_NAMES = {("feats", "embs"): "wespeaker", ("feature", "embedding"): "3d-speaker"}
_NORMALISATIONS = {"global-mean": "mean", "per_feature": "mean-variance"}


def recorded_front_end(metadata: Mapping[str, str], ports: tuple[str, str]) -> FrontEnd | None:
    """Return the front end that a network's file declares, or None where it declares none.

    Args:
        metadata: The file's properties, as sherpa-onnx's scripts write them.
        ports: The names of the network's input and output.
    """
    family = metadata.get("framework", _EXPORTED_NAMES.get(ports, "")).lower()
    if family not in FAMILIES:
        return None
    settings = {}
    if "normalize_samples" in metadata:
        settings["scale"] = "32768" if metadata["normalize_samples"] == "0" else "1"
    if normalisation := metadata.get("feature_normalize_type"):
        settings["normalise"] = _NORMALISATIONS.get(normalisation, normalisation)
    for key, name in (("window_type", "window"), ("window_size_ms", "window_ms")):
        if key in metadata:
            settings[name] = metadata[key]
    return _changed(FAMILIES[family], settings)


def stated_front_end(text: str, recorded: FrontEnd | None) -> FrontEnd:
    """Return the front end for text such as ``wespeaker`` or ``3d-speaker,high_hz=7600``.

    Without a family, the settings change the `recorded` front end, or else Kaldi's defaults.
    """
    front_end, settings = recorded or FrontEnd(), {}
    for part in text.lower().split(","):
        name, equals, value = (word.strip() for word in part.partition("="))
        if equals and name in asdict(front_end):
            settings[name] = value
        elif not equals and name in FAMILIES:
            front_end = replace(FAMILIES[name], bands=front_end.bands)
        else:
            raise InputError(
                f"Cannot read the front end {part[:40]!r}. Name one of {', '.join(FAMILIES)}, or "
                f"write settings such as {FrontEnd()}."
            )
    return _changed(front_end, settings)


def _changed(front_end: FrontEnd, settings: Mapping[str, str]) -> FrontEnd:
    values = asdict(front_end)
    for name, text in settings.items():
        values[name] = int(text) if text.isdecimal() and len(text) < 9 else text
    return FrontEnd(**values)


def _slaney_triangles(bands: int, low_hz: float, high_hz: float) -> Floats:
    """Triangles of equal area (bins, bands), evenly spaced to 1 kHz and logarithmic above it."""
    step = np.log(6.4) / 27
    mels = np.linspace(low_hz * 0.015, 15 + np.log(high_hz / 1000) / step, bands + 2)
    edges_hz = np.where(mels < 15, mels / 0.015, 1000 * np.exp((mels - 15) * step))
    bins_hz = np.fft.rfftfreq(_FFT_SIZE, 1 / RATE_HZ)
    triangles = [np.interp(bins_hz, edges_hz[at : at + 3], (0, 1, 0)) for at in range(bands)]
    weights: Floats = np.column_stack(triangles) * 2 / (edges_hz[2:] - edges_hz[:-2])
    return weights
