"""The `formants` system: long-term formant distributions, and F1 to F3 of each vowel."""

from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Arrays
from voxweigh.features.item import Item
from voxweigh.features.phonetic.formants import MEASURED, formants, telephone_formants
from voxweigh.features.phonetic.pitch import pitch
from voxweigh.features.segments.sounds import VOWELS
from voxweigh.features.segments.tokens import tokens
from voxweigh.storage import nested
from voxweigh.systems.back_ends.measures import (
    Measure,
    MeasuringSystem,
    summarise_long_term,
    summarise_tokens,
)

_FRAMES = 1200
_FEWEST_FRAMES = 20
_MEASURES = tuple(
    measure
    for band in ("wide", "telephone")
    for measure in (
        Measure("long-term", band, half_weight=2.0, components=32),
        Measure("vowels", band, pooled=False, half_weight=4.0, kernels=32),
    )
)


class FormantsSystem(MeasuringSystem):
    """Compares formants in octaves, over the wide band where both sides have it."""

    name = "formants"
    description = "Long-term formant distributions and each vowel's F1 to F3, measured by Praat"
    needs = "voicing"

    @property
    def measures(self) -> Sequence[Measure]:
        return _MEASURES

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        voiced = np.isfinite(item.feature(pitch))
        found = tokens(item, "vowels")
        features: Arrays = {}
        for band, track in (("wide", formants), ("telephone", telephone_formants)):
            if not item.speech.any() or (band == "wide" and item.conditions.narrowband):
                octaves = np.full((len(voiced), MEASURED), np.nan)
            else:  # in octaves, a longer vocal tract shifts every formant alike
                octaves = np.log2(item.feature(track) / 1000)
            frames = octaves[voiced & item.speech[: len(voiced)]]
            frames = frames[np.isfinite(frames).all(axis=1)]
            if len(frames) < _FEWEST_FRAMES:
                frames = frames[:0]
            features |= nested(f"{band}:long-term", summarise_long_term(frames, _FRAMES))
            tracked = voiced & np.isfinite(octaves[:, 2])
            vowels = [token for token in found if tracked[token.frames].all()]
            features |= nested(
                f"{band}:vowels", summarise_tokens(octaves[:, :3], vowels, len(VOWELS), 0)
            )
        return features
