"""An inspected recording in words, shared by its report and the command line."""

from voxweigh.features.item import LONGEST_ANALYSED_S
from voxweigh.features.phonetic.acoustics import Acoustics
from voxweigh.phonetics.inspection import Inspection, PatternSimilarity, Series
from voxweigh.report import phrases

_UNMEASURED = "too little voiced speech"


def recording_rows(inspection: Inspection) -> list[tuple[str, str]]:
    recording, conditions = inspection.recording, inspection.conditions
    rows = [
        ("File", recording.name),
        ("SHA-256", recording.sha256),
        ("Format", phrases.format_text(recording)),
        ("Channels", phrases.channels_text(recording)),
        ("Stretches", phrases.spans_text(recording.spans)),
    ]
    if conditions:
        rows += phrases.condition_rows(conditions).items()
    if inspection.acoustics:
        rows += _acoustic_rows(inspection.acoustics)
    rows.append(("Fit to compare", "yes" if inspection.usable else "no"))
    return rows + [("Finding", finding.message) for finding in inspection.findings]


def change_rows(series: Series, number: int) -> list[tuple[str, str]]:
    """How the recording at this place, from 0, differs from those before it."""
    rows = [("Against the first", series.to_first), ("Against the previous", series.to_previous)]
    return [(label, similarity_text(column[number])) for label, column in rows[:number]]


def similarity_text(similarity: PatternSimilarity | None) -> str:
    if not similarity:
        return "no spectral pattern to compare"
    text = f"spectral patterns overlap by {similarity.similarity:.2f}"
    if similarity.shift:
        text += f", at a tonal shift of {similarity.shift:+} quartertone"
    return text


def _acoustic_rows(acoustics: Acoustics) -> list[tuple[str, str]]:
    f0, formants = acoustics.f0, acoustics.long_term_formants_hz
    level = "median {median_hz:.0f} Hz; 10th to 90th percentile {p10_hz:.0f} to {p90_hz:.0f} Hz"
    means = "F1 {:,.0f} Hz, F2 {:,.0f} Hz, F3 {:,.0f} Hz (long-term means)"
    rows = [
        ("F0", level.format(**f0) if f0 else _UNMEASURED),
        ("Formants", means.format(*formants) if formants else _UNMEASURED),
        (
            "Praat's settings",
            "pitch from {:.0f} to {:.0f} Hz; ".format(*acoustics.pitch_range_hz)
            + f"{acoustics.formants_sought} formants under {acoustics.formant_ceiling_hz:,.0f} Hz",
        ),
    ]
    if acoustics.analysed_s >= LONGEST_ANALYSED_S:
        rows.append(("Measured on", f"the first {LONGEST_ANALYSED_S // 60} minutes chosen"))
    return rows
