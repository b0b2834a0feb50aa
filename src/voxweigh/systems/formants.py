"""The `formants` system: long-term formant distributions, and F1 to F3 of each vowel."""

from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Arrays
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.formants import formants
from voxweigh.features.item import Item
from voxweigh.features.pitch import pitch
from voxweigh.features.sounds import VOWELS
from voxweigh.features.tokens import tokens
from voxweigh.storage import nested
from voxweigh.systems.measures import Measure, MeasuringSystem, measured, summary

_FRAMES = 800
_FEWEST_FRAMES = 20
_MEASURES = (
    Measure("long-term", "wide", half_weight=2.0, components=8),
    Measure("long-term", "telephone", half_weight=2.0, components=8),
    Measure("vowels", "telephone", pooled=False, half_weight=4.0, kernels=48),
)


class FormantSystem(MeasuringSystem):
    name = "formants"
    description = "Long-term formant distributions and each vowel's F1 to F3, measured by Praat"
    needs = "voiced speech"

    @property
    def measures(self) -> Sequence[Measure]:
        return _MEASURES

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        # In octaves from 1 kHz: a longer vocal tract then shifts every formant alike.
        octaves = np.log2(item.feature(formants) / 1000)
        voiced = np.isfinite(item.feature(pitch)) & item.speech[: len(octaves)]
        features: Arrays = {}
        for band, count in (("wide", 4), ("telephone", 3)):
            frames = octaves[voiced & np.isfinite(octaves[:, count - 1]), :count]
            if len(frames) < _FEWEST_FRAMES or (count == 4 and item.conditions.narrowband):
                frames = frames[:0]
            mean = frames.sum(axis=0, dtype=float) / max(len(frames), 1)
            seconds = np.array([len(frames) / FRAMES_PER_S])
            features |= nested(f"{band}:long-term", summary(mean[None], seconds, frames, _FRAMES))
        sound = np.isfinite(item.feature(pitch)) & np.isfinite(octaves[:, 2])
        vowels = [token for token in tokens(item, "vowels") if sound[token.frames].all()]
        return features | nested(
            "telephone:vowels", measured(octaves[:, :3], vowels, len(VOWELS), 0)
        )
