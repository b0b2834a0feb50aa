"""What a phonetician would first measure in a recording: F0, formants and the spectral pattern."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Seconds, Span
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.features.phonetic.formants import formant_settings, formants
from voxweigh.features.phonetic.pitch import PitchRange, pitch_range
from voxweigh.features.phonetic.prosody import LEAST_VOICED_S, prosodic_measures, speech_f0
from voxweigh.features.phonetic.quartertones import CENTRES_HZ, spectral_pattern
from voxweigh.features.segments import sphinx
from voxweigh.features.segments.phones import origin_of_phones
from voxweigh.features.segments.sounds import VOWELS
from voxweigh.features.segments.tokens import tokens


@dataclass(frozen=True)
class Vowel:
    """The medians of F1 to F3 over the steady part of each token, shape (tokens, 3)."""

    label: str
    tokens_hz: Floats

    @property
    def median_hz(self) -> Floats:
        return np.asarray(np.median(self.tokens_hz, axis=0), float)


@dataclass(frozen=True)
class VowelToken:
    """The medians of F0 and of F1 to F3 over a steady `span`, in seconds of the chosen audio."""

    label: str
    span: Span
    f0_hz: float
    formants_hz: list[float]


@dataclass(frozen=True)
class Acoustics:
    """Measured on the speech within the first `analysed_s` of the chosen audio.

    Attributes:
        f0_hz: At each 10 ms frame; NaN outside voiced speech.
        pitch_range_hz: The floor and ceiling of Praat's search for F0.
        formant_ceiling_hz, formants_sought: Praat's settings for the formants.
        formants_hz: F1 to F3 at each voiced frame that has all three, shape (frames, 3).
        vowel_origin: Whether the vowels were "labelled", "aligned" or "recognised";
            "unavailable" without labels or pocketsphinx.
        pattern_db: See `spectral_pattern`.
        prosody: The measures of the `prosody` system, where there is enough voicing.
    """

    analysed_s: Seconds
    f0_hz: Floats
    pitch_range_hz: PitchRange
    formant_ceiling_hz: float
    formants_sought: int
    formants_hz: Floats
    tokens: Sequence[VowelToken]
    vowel_origin: str
    pattern_db: Floats
    prosody: dict[str, float] | None

    @property
    def vowels(self) -> list[Vowel]:
        """The tokens by their vowel."""
        by_label = ([each for each in self.tokens if each.label == label] for label in VOWELS)
        return [
            Vowel(own[0].label, np.array([each.formants_hz for each in own]))
            for own in by_label
            if own
        ]

    @property
    def has_pattern(self) -> bool:
        return bool(np.isfinite(self.pattern_db).any())

    @property
    def f0(self) -> dict[str, float] | None:
        """Summary statistics of F0, or None with too little voicing."""
        voiced = self.f0_hz[np.isfinite(self.f0_hz)].astype(float)
        if len(voiced) < LEAST_VOICED_S * FRAMES_PER_S:
            return None
        low, median, high = np.percentile(voiced, (10, 50, 90)).tolist()
        return {
            "median_hz": round(median, 1),
            "mean_hz": round(float(voiced.mean()), 1),
            "p10_hz": round(low, 1),
            "p90_hz": round(high, 1),
            "range_st": round(12 * float(np.log2(high / low)), 1),
            "floor_hz": self.pitch_range_hz[0],
            "ceiling_hz": self.pitch_range_hz[1],
            "voiced_s": len(voiced) / FRAMES_PER_S,
        }

    @property
    def long_term_formants_hz(self) -> list[float] | None:
        """The means of F1 to F3, or None with too little voicing."""
        enough = len(self.formants_hz) >= LEAST_VOICED_S * FRAMES_PER_S
        return listed(self.formants_hz.mean(axis=0, dtype=float), 0) if enough else None

    def to_dict(self) -> dict[str, Any]:
        """Return the part of `inspect --json` that these measures give."""
        vowels = {
            vowel.label: {
                "tokens": len(vowel.tokens_hz),
                "median_hz": listed(vowel.median_hz, 0),
            }
            for vowel in self.vowels
        }
        pattern = {
            "centres_hz": listed(CENTRES_HZ, 1),
            "lower_db": listed(self.pattern_db[0], 1),
            "upper_db": listed(self.pattern_db[1], 1),
        }
        prosody = None
        if self.prosody:
            values = listed(np.array(list(self.prosody.values())), 3)
            prosody = dict(zip(self.prosody, values, strict=True))
        return {
            "analysed_s": self.analysed_s,
            "f0": self.f0,
            "formants": {
                "long_term_hz": self.long_term_formants_hz,
                "ceiling_hz": self.formant_ceiling_hz,
                "vowel_origin": self.vowel_origin,
                "vowels": vowels,
            },
            "prosody": prosody,
            "pattern": pattern if self.has_pattern else None,
        }


def acoustics_of(item: Item) -> Acoustics:
    """Measure an item that has some speech."""
    f0_hz, track = speech_f0(item), item.feature(formants)[:, :3]
    ceiling_hz, sought = formant_settings(item)
    tracked = np.isfinite(f0_hz) & np.isfinite(track).all(axis=1)
    segmented = item.annotation.phones is not None or sphinx.is_installed()
    vowel_tokens = tokens(item, "vowels") if segmented else []
    measured = [
        VowelToken(
            label=VOWELS[token.unit],
            span=(token.steady.start_s, token.steady.end_s),
            f0_hz=float(np.median(f0_hz[token.frames])),
            formants_hz=np.median(track[token.frames], axis=0).tolist(),
        )
        for token in vowel_tokens
        if tracked[token.frames].all()
    ]
    return Acoustics(
        analysed_s=round(len(item.audio) / RATE_HZ, 2),
        f0_hz=f0_hz,
        pitch_range_hz=item.feature(pitch_range),
        formant_ceiling_hz=ceiling_hz,
        formants_sought=sought,
        formants_hz=track[tracked],
        tokens=measured,
        vowel_origin=origin_of_phones(item) if segmented else "unavailable",
        pattern_db=spectral_pattern(item),
        prosody=prosodic_measures(item),
    )


def listed(values: Floats, decimals: int) -> list[Any]:
    """Round values for JSON, with None for NaN."""
    return [
        None if np.isnan(each) else each for each in values.astype(float).round(decimals).tolist()
    ]
