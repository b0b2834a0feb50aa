"""The `segmental` system: cepstra of chosen sounds, and the long-term cepstrum (Rose 2010).

Each is scored by MVKD and by GMM-UBM, and the fusion of the streams is the paper's hybrid.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from voxweigh.arrays import Arrays, Integers
from voxweigh.errors import InputError
from voxweigh.features.conditions import TELEPHONE_HZ
from voxweigh.features.item import Item
from voxweigh.features.phonetic.envelopes import (
    COEFFICIENTS,
    KINDS,
    TELEPHONE,
    WIDE,
    Band,
    envelopes_in,
)
from voxweigh.features.segments.tokens import tokens, units_of
from voxweigh.storage import nested
from voxweigh.systems.back_ends.measures import (
    Measure,
    MeasuringSystem,
    summarise_long_term,
    summarise_tokens,
)

LONG_TERM = "long-term"

_MOST_SOUNDS = 12
_NARROWEST_HZ = 600
_LONG_TERM_FRAMES, _SOUND_FRAMES = 500, 200


class SegmentalSystem(MeasuringSystem):
    """Compares the cepstra of the sounds that its settings name, and of all speech."""

    name = "segmental"
    description = "Cepstra of chosen speech sounds, and the long-term cepstrum (Rose 2010)"
    needs = "signal across the band of the cepstra"
    defaults: ClassVar[Mapping[str, str]] = {
        "sounds": "sibilants",
        "cepstra": "lpc",
        "cepstral_band": "auto",
        "coefficients": "all",
    }

    def configured(self, settings: Mapping[str, str]) -> Self:
        system = super().configured(settings)
        if system.setting("cepstra") not in KINDS:
            raise InputError(f"cepstra must be lpc or mel, not {system.setting('cepstra')!r}.")
        _ = system.measures, system.coefficients(COEFFICIENTS)  # refuses before any long work
        return system

    @cached_property
    def measures(self) -> Sequence[Measure]:
        found = []
        for band in self._bands:
            for sound in sounds_named(self.setting("sounds")):
                found.append(Measure(sound, band, components=8))
            found.append(
                Measure(LONG_TERM, band, half_weight=4.0, components=32, holds_channel=True)
            )
        return found

    def coefficients(self, count: int) -> Integers | None:
        text = self.setting("coefficients").strip()
        if text == "all":
            return np.arange(count)
        if text == "choose":
            return None
        wanted = set[int]()
        for part in re.split(r"[,\s]+", text):
            found = re.fullmatch(r"([0-9]{1,2})(?:-([0-9]{1,2}))?", part)
            first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
            if not 1 <= first <= last <= count:
                raise InputError(
                    f"Cannot use the coefficients {text!r}. Write all, choose, or numbers from 1 "
                    f"to {count} such as 1-3,5,7."
                )
            wanted |= set(range(first - 1, last))
        return np.array(sorted(wanted))

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        found = {sound: tokens(item, sound) for sound in sounds_named(self.setting("sounds"))}
        features: Arrays = {}
        for name, band in self._bands.items():
            cepstra = item.feature(envelopes_in(self.setting("cepstra"), band))
            speech = cepstra[item.speech[: len(cepstra)]]
            if item.conditions.narrowband and band[1] > TELEPHONE_HZ:
                speech = speech[:0]
            overall = summarise_long_term(speech, _LONG_TERM_FRAMES)
            features |= nested(f"{name}:{LONG_TERM}", overall)
            centred = cepstra - overall["means"]
            for sound, these in found.items():
                usable = these if len(speech) else []
                units = len(units_of(sound))
                features |= nested(
                    f"{name}:{sound}", summarise_tokens(centred, usable, units, _SOUND_FRAMES)
                )
        return features

    @cached_property
    def _bands(self) -> dict[str, Band]:
        """The bands by name. By default they are the wide one, and then the telephone's."""
        text = self.setting("cepstral_band").strip()
        if text == "auto":
            return {"wide": WIDE, "telephone": TELEPHONE}
        found = re.fullmatch(r"([0-9]{1,5})\s*[-–]\s*([0-9]{1,5})", text)
        low, high = (float(found[1]), float(found[2])) if found else (0.0, 0.0)
        if high > 8000 or min(high, WIDE[1]) - max(low, WIDE[0]) < _NARROWEST_HZ:
            raise InputError(
                f"Cannot use the cepstral band {text!r}. Write auto, or a range in Hz such as "
                f"300-3400 that is at least {_NARROWEST_HZ} Hz wide and ends by 8000."
            )
        return {"chosen": (low, high)}


def sounds_named(text: str) -> list[str]:
    """Return the classes and labels in a list such as `sibilants,nasals,r`."""
    sounds = list(dict.fromkeys(filter(None, (part.strip() for part in text.split(",")))))
    if not 0 < len(sounds) <= _MOST_SOUNDS or LONG_TERM in sounds:
        raise InputError(
            f"Cannot use the sounds {text[:60]!r}. Name up to {_MOST_SOUNDS}, with commas: "
            "sibilants, nasals, laterals, vowels, or labels of your TextGrids."
        )
    return sounds
