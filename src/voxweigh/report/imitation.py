"""The report on an imitation study."""

from collections.abc import Sequence

import numpy as np

from voxweigh.audit.imitation import NATURAL, TARGET, Imitation, Measured, scatter
from voxweigh.features.segments.sounds import VOWELS
from voxweigh.report import audit_tables
from voxweigh.report.curves import DIFFERENT, GREY, INK, SAME
from voxweigh.report.document import Block, Bullets, Document, Figure, Figures, Heading, Paragraph
from voxweigh.report.figures import finish, half_width, styled
from voxweigh.report.voice_figures import DIPHTHONGS

_LOOKS = {"Target": (SAME, "s"), "Natural": (GREY, "^"), "Imitation": (DIFFERENT, "o")}


def imitation_document(result: Imitation) -> Document:
    blocks: list[Block] = []
    if result.notes:
        blocks.append(Bullets(result.notes))
    if result.gallery:
        blocks += [Heading("Targets in the gallery"), audit_tables.ranking_facts(result.gallery)]
    if result.stages:
        blocks += [
            Heading("Stages"),
            audit_tables.stage_table(result),
            Paragraph(f"{audit_tables.STAGE_KEY} Scores are from the profile {result.profile}."),
            Heading("Formants"),
            audit_tables.correlation_table(result),
        ]
        shown = _shown(result.stages)
        caption = "Mean vowels in the F1–F2 plane."
        if _role(shown[-1].stage) == "Imitation":
            caption += f" The imitation is the stage {shown[-1].stage}."
        drawn = [Figure(_plane(shown), caption)]
        drawn += [
            Figure(
                _scatter(points, name.upper()),
                f"Each recording's {name.upper()} deviation against its score.",
            )
            for name in result.correlations
            if (points := scatter(result.recordings, name))
        ]
        blocks += [Figures(drawn[:1]), *(Figures(drawn[at:][:2]) for at in range(1, len(drawn), 2))]
    return Document("Analysis of a voice imitation", blocks)


def _role(stage: str) -> str:
    return stage.capitalize() if stage in (TARGET, NATURAL) else "Imitation"


def _shown(stages: Sequence[Measured]) -> list[Measured]:
    """The target, the natural voice, and the last evaluation or else the last stage."""
    attempts = [each for each in stages if _role(each.stage) == "Imitation"]
    evaluations = [each for each in attempts if "evaluation" in each.stage]
    return [*(each for each in stages if each not in attempts), *(evaluations or attempts)[-1:]]


@styled
def _plane(stages: Sequence[Measured]) -> str:
    axes = half_width("F2 (Hz)", "F1 (Hz)")
    axes.figure.set_size_inches(6.5, 3.4)  # type: ignore[union-attr]
    axes.set_position((0.1, 0.13, 0.87, 0.79))
    places = [
        {
            vowel: (found["f2"], found["f1"])
            for vowel, found in each.vowels_hz.items()
            if found["f1"] and found["f2"] and vowel not in DIPHTHONGS
        }
        for each in stages
    ]
    for each, points in zip(stages, places, strict=True):
        colour, marker = _LOOKS[_role(each.stage)]
        across, up = np.reshape([*points.values()], (-1, 2)).T
        axes.plot(across, up, marker, color=colour, markersize=4, label=_role(each.stage))
        for vowel in (vowel for vowel in points if vowel in VOWELS):
            axes.annotate(vowel, points[vowel], (3, 3), textcoords="offset points", color=colour)
    if len(places) == 3:  # join each natural vowel to its imitation
        for vowel in sorted(places[1].keys() & places[2].keys()):
            moved = np.transpose([places[1][vowel], places[2][vowel]])
            axes.plot(*moved, color=GREY, linewidth=0.5, zorder=1)
    axes.invert_xaxis()
    axes.invert_yaxis()
    return finish(axes)


@styled
def _scatter(points: Sequence[tuple[float, float, str]], formant: str) -> str:
    axes = half_width("Score", f"{formant} deviation (mel)")
    values = np.array([point[:2] for point in points])
    roles = np.array([_role(stage) for *_, stage in points])
    for role in dict.fromkeys(roles.tolist()):
        colour, marker = _LOOKS[role]
        axes.plot(*values[roles == role].T, marker, color=colour, markersize=3.5, label=role)
    if len(values) > 2 and np.ptp(values[:, 0]):
        ends = [values[:, 0].min(), values[:, 0].max()]
        axes.plot(ends, np.polyval(np.polyfit(values[:, 0], values[:, 1], 1), ends), INK)
    return finish(axes)
