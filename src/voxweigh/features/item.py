"""An Item: one recording with its features, each computed once and on demand."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, Seconds, Span, runs
from voxweigh.audio.recording import Recording
from voxweigh.features import conditions
from voxweigh.features.annotation import Annotation, annotation_of
from voxweigh.features.filterbank import FRAMES_PER_S, streamed_log_mel
from voxweigh.features.fingerprint import Fingerprint, fingerprint
from voxweigh.features.speech import detect, speech_frames

LONGEST_ANALYSED_S = 1200

_Feature = TypeVar("_Feature")


class Item:
    """A recording's filterbank and speech, from which all other features are computed.

    Attributes:
        frames: Log-mel band powers every 10 ms, shape (frames, 80).
        detections: The speech detector's outputs every 40 ms.
        speech: Which frames are speech.
    """

    def __init__(self, recording: Recording, annotation: Annotation | None = None) -> None:
        self.recording = recording
        self.annotation = annotation or annotation_of(recording)
        self.frames: Floats = streamed_log_mel(recording.blocks())
        self.detections: Floats = detect(self.frames)
        self.speech: Mask = speech_frames(self.detections, len(self.frames))
        self._features: dict[object, Any] = {}

    def feature(self, compute: Callable[["Item"], _Feature]) -> _Feature:
        """Return `compute(self)`, computed once. It covers all the audio, whatever `only` picks."""
        if compute not in self._features:
            self._features[compute] = compute(self)
        found: _Feature = self._features[compute]
        return found

    def only(self, frames: Integers) -> "Item":
        """Return the same recording, with just these frames taken for its speech."""
        part = Item.__new__(Item)
        for shared in ("recording", "annotation", "frames", "detections", "_features"):
            setattr(part, shared, getattr(self, shared))
        part.speech = np.isin(np.arange(len(self.frames)), frames)
        return part

    @property
    def audio(self) -> Floats:
        """The samples, for the slow phonetic analyses: at most `LONGEST_ANALYSED_S`."""
        return self.feature(_samples)

    @cached_property
    def speech_s(self) -> Seconds:
        return len(self.speech_indices) / FRAMES_PER_S

    @cached_property
    def spectrum(self) -> Floats:
        """The natural log of each band's mean power over the speech."""
        return conditions.long_term_spectrum(self.frames, self.speech)

    @cached_property
    def level(self) -> float:
        """The natural log of the speech's mean power in a band of the telephone's range."""
        return float(np.log(np.exp(self.spectrum[conditions.SPEECH_BANDS]).mean()))

    @cached_property
    def conditions(self) -> conditions.Conditions:
        """The band, noise and reverberation. They are defined only where there is speech."""
        return conditions.measure_conditions(
            self.spectrum,
            self.detections,
            self.speech,
            rate_hz=self.recording.format.rate_hz,
            clipped=self.recording.clipped,
        )

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return fingerprint(self.frames, self.speech)

    @cached_property
    def speech_indices(self) -> Integers:
        return np.flatnonzero(self.speech)

    def speech_spans(self) -> list[Span]:
        """Return where the speech lies, in seconds of the chosen audio."""
        return [(start, end) for start, end in (runs(self.speech) / FRAMES_PER_S).tolist()]


def _samples(item: Item) -> Floats:
    return item.recording.samples(LONGEST_ANALYSED_S)
