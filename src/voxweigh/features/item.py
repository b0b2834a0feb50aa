"""An Item: one recording with its features, each computed once and on demand."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, Seconds, Span, runs
from voxweigh.audio.recording import Recording
from voxweigh.features import conditions
from voxweigh.features.filterbank import FRAMES_PER_S, bands_between, streamed_log_mel
from voxweigh.features.fingerprint import Fingerprint, fingerprint
from voxweigh.features.speech import detect, speech_frames

_FLOOR = 9.0  # nepers (39 dB) under the mean speech band: what lies lower belongs to the channel
_ABOVE_TELEPHONE = bands_between(conditions.TELEPHONE_HZ, np.inf)
_FRAMES_AT_ONCE = 30_000


class Item:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.frames: Floats = streamed_log_mel(recording.blocks())
        self.detections: Floats = detect(self.frames)
        self.speech: Mask = speech_frames(self.detections, len(self.frames))

    def only(self, frames: Integers) -> "Item":
        """The same recording, with just these frames taken for its speech."""
        part = Item.__new__(Item)
        part.recording, part.frames, part.detections = self.recording, self.frames, self.detections
        part.speech = np.isin(np.arange(len(self.frames)), frames)
        return part

    @cached_property
    def speech_s(self) -> Seconds:
        return len(self.speech_indices) / FRAMES_PER_S

    @cached_property
    def spectrum(self) -> Floats:
        return conditions.long_term_spectrum(self.frames, self.speech)

    @cached_property
    def conditions(self) -> conditions.Conditions:
        """Defined only where there is some speech."""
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

    @cached_property
    def voice_mean(self) -> Floats:
        """Each band's mean over `voice_frames` of all the speech."""
        total = sum(
            self.voice_frames(part).sum(axis=0, dtype=float) for part in self.speech_parts()
        )
        return np.asarray(total / len(self.speech_indices), np.float32)

    def speech_parts(self) -> Iterator[Integers]:
        """The indices of the speech frames, in pieces small enough to expand in memory."""
        yield from np.array_split(
            self.speech_indices, len(self.speech_indices) // _FRAMES_AT_ONCE + 1
        )

    def voice_frames(self, indices: Integers) -> Floats:
        """These log-mel frames over a floor set by the speech, so that level has no effect."""
        floor = np.log(np.exp(self.spectrum[conditions.SPEECH_BANDS]).mean()) - _FLOOR
        frames: Floats = np.maximum(self.frames[indices].astype(np.float32) - np.float32(floor), 0)
        if self.conditions.narrowband:
            frames[:, _ABOVE_TELEPHONE] = 0
        return frames

    def speech_spans(self) -> list[Span]:
        """Where the speech lies, in seconds of the chosen audio."""
        return [(start, end) for start, end in (runs(self.speech) / FRAMES_PER_S).tolist()]
