"""The report on a listening test."""

from collections.abc import Iterator, Mapping, Sequence

from voxweigh.listening.agreement import XabAnalysis
from voxweigh.listening.analyse import ListeningAnalysis
from voxweigh.listening.contrast import Contrast
from voxweigh.listening.spaces import Space
from voxweigh.report import listening_figures as figures
from voxweigh.report import listening_phrases as phrases
from voxweigh.report.document import (
    Block,
    Bullets,
    Document,
    Facts,
    Figure,
    Figures,
    Heading,
    Paragraph,
    Table,
)
from voxweigh.report.phrases import number
from voxweigh.stats.ratings.panels import FOLDS

_MOST_LISTED, _MOST_DRAWN = 100, 8


def listening_document(result: ListeningAnalysis | XabAnalysis) -> Document:
    blocks: list[Block] = [Facts(phrases.summary_rows(result))]
    if result.notes:
        blocks.append(Bullets(result.notes))
    blocks += _xab(result) if isinstance(result, XabAnalysis) else _verification(result)
    return Document("Listening test", blocks)


def _verification(result: ListeningAnalysis) -> Iterator[Block]:
    overall = result.overall
    yield Heading("Listeners, panels and machines")
    rows = [
        [label, f"{hull.eer:.2%}", f"{hull.cllr_min:.3f}"]
        for label, hull in phrases.named_hulls(overall)
    ]
    yield Table(["Method", "Equal error rate", "Cllr-min"], rows)
    yield Paragraph(
        "Rates are taken on the convex hull of the ROC. Calibrated methods learn what each "
        f"listener's responses mean. Cross-validated ones do so on other trials, in {FOLDS} folds, "
        "and so does the fusion. In-sample ones have seen the answers: they are too good, and are "
        "shown only as a limit."
    )
    sizes = "The error of the panel's mean by the number of listeners, all on the same trials."
    yield Figures(
        [
            _det(overall, "DET curves." + _machine_key(overall)),
            Figure(figures.panel_size(result.panel_size), sizes),
        ]
    )
    for column, groups in result.by.items():
        yield from _groups(f"By {column}", column, groups)
    yield from _groups("Same speaker against other kinds of trial", "truth", result.against)
    for place, space in enumerate(result.scaling, 1):
        yield from _space(place, space)
    yield from _listeners(result)


def _machine_key(contrast: Contrast) -> str:
    drawn = list(contrast.machines)[: figures.MOST_MACHINES]
    return "".join(f" Machine {number} is {name}." for number, name in enumerate(drawn, 1))


def _det(contrast: Contrast, caption: str) -> Figure:
    """Return a DET plot, with a caption that names the curves that it cannot show."""
    hulls = {"Individuals": contrast.methods["individual"], "Panel mean": contrast.methods["mean"]}
    drawn = list(contrast.machines)[: figures.MOST_MACHINES]
    hulls |= {f"Machine {number}": contrast.machines[name] for number, name in enumerate(drawn, 1)}
    if drawn and drawn[0] in contrast.fusions:
        hulls["Panel and 1"] = contrast.fusions[drawn[0]]
    if missing := [label for label, hull in hulls.items() if hull.eer == 0]:
        caption += (
            " A method that tells all of these trials apart without error has no curve, as the "
            f"axes never reach 0%. That is so here for: {', '.join(missing)}."
        )
    return Figure(figures.det(contrast), caption)


def _groups(title: str, column: str, groups: Mapping[str, Contrast]) -> Iterator[Block]:
    if not groups:
        return
    yield Heading(title)
    labels = [label for label, _ in phrases.named_hulls(next(iter(groups.values())))]
    rows = [
        [value, f"{each.same_trials:,} + {each.different_trials:,}"]
        + [f"{hull.eer:.1%}" for _, hull in phrases.named_hulls(each)]
        for value, each in groups.items()
    ]
    yield Table([column, "Trials (same + other)", *labels], rows)
    drawn = list(groups.items())[:_MOST_DRAWN]
    yield from _in_twos([_det(each, f"{column}: {value}.") for value, each in drawn])


def _in_twos(drawn: Sequence[Figure]) -> Iterator[Block]:
    for start in range(0, len(drawn), 2):
        yield Figures(drawn[start : start + 2])


def _space(number: int, space: Space) -> Iterator[Block]:
    yield Heading(f"Scaling of speaker set {number}")
    named = ", ".join(f"{at} {name}" for at, name in enumerate(space.speakers, 1))
    yield Facts([("Speakers", named), ("Stress, listeners", f"{space.stress:.3f}")])
    rows = [
        [name, f"{stress:.3f}"]
        + [f"{r:.2f} (p = {p:.3f})" for r, p in zip(fit.correlations, fit.p_values, strict=True)]
        for name, (stress, fit) in space.machines.items()
    ]
    if rows:
        yield Table(["Machine", "Stress", *(f"Dimension {n}" for n in (1, 2, 3))], rows)
        yield Paragraph(
            "Each machine's points are turned to fit the listeners'. That alone makes them "
            "correlate, so judge by p, which comes from permutations that are turned likewise."
        )
    other = next((fit.second for _, fit in space.machines.values()), None)
    yield Figures(
        [
            Figure(figures.space(space.points, other, up), f"Dimensions 1 and {up + 1}.")
            for up in (1, 2)
        ]
    )


def _listeners(result: ListeningAnalysis) -> Iterator[Block]:
    yield Heading("Each listener")
    key = (
        f"A response above {result.threshold:g} counts as same. A bias above 0 is strict, and one "
        "below 0 is lenient."
    )
    if len(result.listeners) > _MOST_LISTED:
        key += f" The first {_MOST_LISTED} are listed."
    yield Paragraph(key)
    people = list(result.listeners.values())
    yield Figures([Figure(figures.listeners(people), "Each listener's error against their bias.")])
    rows = [
        [name, f"{each.responses:,}"]
        + [number(rate, ".1%") for rate in (each.error, each.miss, each.false_alarm, each.eer)]
        + [
            number(each.d_prime, ".2f"),
            number(each.bias, "+.2f"),
            number(each.median_response_ms, ".0f"),
        ]
        for name, each in list(result.listeners.items())[:_MOST_LISTED]
    ]
    header = ["Listener", "Responses", "Error", "Misses", "False alarms", "EER", "d’", "Bias", "ms"]
    yield Table(header, rows)


def _xab(result: XabAnalysis) -> Iterator[Block]:
    for name, found in result.machines.items():
        yield Heading(f"Agreement with {name}")
        caption = "Each point is a trial: the share of listeners who chose the higher score."
        yield Figures([Figure(figures.agreement(found), caption)])
        rows = [
            [
                f"{part['from']:.3g} to {part['to']:.3g}",
                f"{part['agree']:,}",
                f"{part['disagree']:,}",
                f"{part['agree'] / (part['agree'] + part['disagree']):.1%}",
            ]
            for part in found.bins
        ]
        yield Table(["Difference in score", "Agree", "Disagree", "Agreement"], rows)
    for column, groups in result.by.items():
        yield Heading(f"By {column}")
        rows = [
            [value, *("" if share is None else f"{share:.1%}" for share in shares.values())]
            for value, shares in groups.items()
        ]
        yield Table([column, *next(iter(groups.values()), {})], rows)
