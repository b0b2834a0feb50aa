"""Describing a recording, or one speaker's change over a series of them. No LR is given here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.audio.source import SourceLike, each_recording
from voxweigh.errors import InputError
from voxweigh.features.annotation import annotation_of
from voxweigh.features.item import Item
from voxweigh.features.phonetic.acoustics import Acoustics, acoustics_of, listed
from voxweigh.features.phonetic.formants import checked_formant_ceiling
from voxweigh.features.phonetic.pitch import PitchRange, checked_pitch_range
from voxweigh.features.phonetic.quartertones import QUARTERTONES
from voxweigh.parallel import map_parallel
from voxweigh.stats.models.patterns import band_similarity, shifted, similarity
from voxweigh.tables import Columns, Tabular, columns_of, facts_html
from voxweigh.trials.exhibit import Exhibit, examine

MAX_SERIES = 100


@dataclass(frozen=True)
class Inspection(Exhibit):
    pitch_range_hz: PitchRange | None = None
    formant_ceiling_hz: float | None = None

    @property
    def acoustics(self) -> Acoustics | None:
        """None without speech. It is slow, so the audio is read again for it on first use."""
        kept = vars(self)  # on Python 3.11, all instances would wait for one `cached_property`
        if self.conditions and "acoustics" not in kept:
            annotation = replace(
                annotation_of(self.recording),
                pitch_range_hz=self.pitch_range_hz,
                formant_ceiling_hz=self.formant_ceiling_hz,
            )
            kept["acoustics"] = acoustics_of(Item(self.recording, annotation))
        return kept.get("acoustics")

    def _repr_html_(self) -> str:
        found = self.recording.format
        facts: list[tuple[str, object]] = [
            ("Recording", self.recording.name),
            ("Format", f"{found.container}, {found.codec}, {found.rate_hz:,} Hz"),
            ("Speech", f"{self.speech_s:.1f} s of {found.duration_s:.1f} s"),
        ]
        if self.conditions:
            band = f"{self.conditions.low_hz:,.0f} to {self.conditions.bandwidth_hz:,.0f} Hz"
            facts += [("Band", band), ("Speech over noise", f"{self.conditions.snr_db:.0f} dB")]
        for finding in self.findings:
            facts.append(("Refused" if finding.refuses else "Note", finding.message))
        return facts_html(facts)

    def to_dict(self) -> dict[str, Any]:
        unmeasured = {"analysed_s": 0.0} | dict.fromkeys(("f0", "formants", "prosody", "pattern"))
        return super().to_dict() | (self.acoustics.to_dict() if self.acoustics else unmeasured)


@dataclass(frozen=True)
class PatternSimilarity:
    """Two spectral patterns' overlap over union, after shifting the first by `shift` quartertones.

    `by_band` is NaN where either recording lacks the band.
    """

    similarity: float
    shift: int
    by_band: Floats

    @classmethod
    def of(
        cls, first: Floats, second: Floats, weights: Floats | None = None
    ) -> "PatternSimilarity | None":
        """None where the patterns share no band."""
        first, second = first.astype(float), second.astype(float)
        weights = np.ones(QUARTERTONES) if weights is None else weights
        mean, shift = (each.item() for each in similarity(first[None], second[None], weights))
        if np.isnan(mean):
            return None
        return cls(mean, int(shift), band_similarity(shifted(first, int(shift)), second))

    def to_dict(self) -> dict[str, Any]:
        return {
            "similarity": round(self.similarity, 3),
            "shift_quartertones": self.shift,
            "by_band": listed(self.by_band, 2),
        }


@dataclass(frozen=True)
class Series(Tabular):
    """Each recording's similarity to the first and to the one before; None without two patterns."""

    recordings: Sequence[Inspection]
    to_first: Sequence[PatternSimilarity | None]
    to_previous: Sequence[PatternSimilarity | None]

    def columns(self) -> Columns:
        """Return a row for each recording, with the similarity of its pattern to two others."""
        rows = []
        for each, *others in zip(self.recordings, self.to_first, self.to_previous, strict=True):
            similarities = [None if other is None else other.similarity for other in others]
            rows.append([each.recording.name, each.speech_s, *similarities])
        return columns_of(["path", "speech_s", "to_first", "to_previous"], rows)

    def to_list(self) -> list[dict[str, Any]]:
        rows = zip(self.recordings, self.to_first, self.to_previous, strict=True)
        return [
            recording.to_dict()
            | {"to_first": first and first.to_dict(), "to_previous": before and before.to_dict()}
            for recording, first, before in rows
        ]


def inspect(
    source: SourceLike,
    *,
    pitch_range: PitchRange | None = None,
    formant_ceiling: float | None = None,
) -> Inspection:
    """A recording's format, speech, conditions and acoustics, and whether it is fit to compare.

    Args:
        pitch_range: The floor and ceiling of F0 in Hz. By default they are found from the speaker.
        formant_ceiling: In Hz. By default it is 5,250, or 3,800 for telephone speech.
    """
    if pitch_range is not None:
        pitch_range = checked_pitch_range(pitch_range)
    if formant_ceiling is not None:
        formant_ceiling = checked_formant_ceiling(formant_ceiling)
    exhibit = examine(source, {})
    return Inspection(
        **vars(exhibit), pitch_range_hz=pitch_range, formant_ceiling_hz=formant_ceiling
    )


def inspect_series(
    recordings: SourceLike | Sequence[SourceLike],
    *,
    pitch_range: PitchRange | None = None,
    formant_ceiling: float | None = None,
) -> Series:
    """Recordings of one speaker, in order of time, and how their spectral patterns differ."""
    sources = each_recording(recordings)
    if not 1 <= len(sources) <= MAX_SERIES:
        raise InputError(f"A series has 1 to {MAX_SERIES} recordings, not {len(sources)}.")
    found = map_parallel(
        partial(inspect, pitch_range=pitch_range, formant_ceiling=formant_ceiling), sources
    )
    if len(found) == 1:  # starting helper processes for Praat would only cost time
        return Series(found, [None], [None])
    measured = map_parallel(lambda each: each.acoustics, found, progress="recordings")

    def similarity(first: Acoustics | None, second: Acoustics | None) -> PatternSimilarity | None:
        return (
            PatternSimilarity.of(first.pattern_db, second.pattern_db) if first and second else None
        )

    return Series(
        found,
        [None, *(similarity(each, measured[0]) for each in measured[1:])],
        [None, *map(similarity, measured[1:], measured)],
    )
