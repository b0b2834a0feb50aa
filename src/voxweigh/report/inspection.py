"""The report on inspected recordings, and the spectral patterns of a case."""

from collections.abc import Iterator
from pathlib import Path

from voxweigh.casework.compare import Comparison
from voxweigh.features.phonetic.acoustics import Acoustics
from voxweigh.features.phonetic.quartertones import EPOCH_S, PERCENTILES
from voxweigh.phonetics.inspection import Inspection, PatternSimilarity, Series
from voxweigh.report import descriptions, figures, voice_figures
from voxweigh.report.document import (
    Block,
    Document,
    Facts,
    Figure,
    Figures,
    Heading,
    Paragraph,
    Table,
)
from voxweigh.stats.models.patterns import shifted
from voxweigh.trials.exhibit import Exhibit

_MOST_DRAWN = 9
_PATTERN = "per quartertone, the {}th to {}th percentile of intensity in epochs of {:g} s".format(
    *PERCENTILES, EPOCH_S
)
_VOWEL_ORIGINS = {
    "labelled": "from the phone labels that were given",
    "aligned": "found by aligning the text",
    "recognised": "found by an English recogniser, which mislabels many",
}


def inspection_document(result: Inspection | Series) -> Document:
    series = result if isinstance(result, Series) else Series([result], [None], [None])
    several = len(series.recordings) > 1
    blocks = [*_change(series)] if several else []
    for number, inspection in enumerate(series.recordings):
        if several:
            blocks.append(Heading(f"Recording {number + 1}"))
        blocks.append(Facts(descriptions.recording_rows(inspection)))
        if number < _MOST_DRAWN:
            blocks += _drawn(inspection)
            first, similarity = series.recordings[0].acoustics, series.to_first[number]
            if first and similarity and inspection.acoustics:
                own = shifted(inspection.acoustics.pattern_db, similarity.shift)
                patterns = [("Recording 1", first.pattern_db), (f"Recording {number + 1}", own)]
                blocks.append(_compared(voice_figures.spectral_patterns(patterns), similarity))
    title = "Inspection of a series of recordings" if several else "Inspection of a recording"
    return Document(title, blocks)


def pattern_blocks(comparison: Comparison) -> Iterator[Block]:
    """The two sides as the `pattern` system compared them; nothing where it took no part."""
    system = comparison.profile.active.get("pattern")
    if not system or comparison.refused:
        return
    questioned = system.probe(comparison.questioned.voice.sample)["bounds"]
    known = system.enrol([each.voice.sample for each in comparison.known])["bounds"]
    if similarity := PatternSimilarity.of(questioned, known, system.parameters["weights"]):
        yield Heading("Spectral patterns")
        yield Paragraph(
            "The usual effects of the conditions and of a change of session have been taken out. "
            "Strangers' patterns overlap too: only the likelihood ratio weighs the overlap."
        )
        patterns = [("Known", known), ("Questioned", shifted(questioned, similarity.shift))]
        yield _compared(voice_figures.spectral_patterns(patterns), similarity)


def _compared(patterns_svg: str, similarity: PatternSimilarity) -> Figures:
    overlap = f"Similarity by frequency: the {descriptions.similarity_text(similarity)}."
    return Figures(
        [
            Figure(patterns_svg, f"Both patterns: {_PATTERN}."),
            Figure(voice_figures.similarity_by_frequency(similarity), overlap),
        ]
    )


def _change(series: Series) -> Iterator[Block]:
    yield Heading("Change over the series")
    yield Paragraph(
        "The recordings are taken to hold one speaker, in order of time. Overlap runs from 0 to 1. "
        "A change of microphone, room or channel lowers it as a change of voice does, so it is no "
        "evidence of who spoke."
    )
    rows = []
    for number, inspection in enumerate(series.recordings):
        f0 = inspection.acoustics and inspection.acoustics.f0
        overlaps = (series.to_first[number], series.to_previous[number])
        rows.append(
            [
                f"{number + 1}. {Path(inspection.recording.name).name}",
                f"{inspection.speech_s:.1f} s",
                f"{f0['median_hz']:.0f} Hz" if f0 else "",
                *(f"{each.similarity:.2f}" if each else "" for each in overlaps),
            ]
        )
    yield Table(["Recording", "Speech", "Median F0", "Overlap with first", "With previous"], rows)
    yield Figures(
        [
            Figure(voice_figures.similarity_over_series(series), "Overlap of spectral patterns."),
            Figure(voice_figures.f0_over_series(series), "Level and range of F0."),
        ]
    )
    if any(series.to_first):
        caption = "Each pattern's level less the first's. Grey bands are missing from one of them."
        yield Figures([Figure(voice_figures.change_by_frequency(series), caption)])


def recording_figure(exhibit: Exhibit) -> Figures:
    caption = "Waveform and spectrogram. Blue marks the speech; anything faded was left out."
    return Figures([Figure(figures.recording(exhibit), caption)])


def _drawn(inspection: Inspection) -> Iterator[Block]:
    yield recording_figure(inspection)
    if not (acoustics := inspection.acoustics):
        return
    if acoustics.f0:
        track = voice_figures.f0_track(acoustics, inspection.recording)
        caption = "F0 by Praat, and its distribution. The dashed line is the median."
        yield Figures([Figure(track, caption)])
    if halves := [*_timbre(acoustics)]:
        yield Figures(halves)


def _timbre(acoustics: Acoustics) -> Iterator[Figure]:
    if acoustics.long_term_formants_hz:
        caption = "The vowel space."
        if origin := _VOWEL_ORIGINS.get(acoustics.vowel_origin):
            caption += f" ARPAbet names mark the median of each vowel, {origin}."
        yield Figure(voice_figures.vowel_space(acoustics), caption)
    if acoustics.has_pattern:
        svg = voice_figures.spectral_patterns([("Spectral pattern", acoustics.pattern_db)])
        yield Figure(svg, f"The spectral pattern: {_PATTERN}.")
