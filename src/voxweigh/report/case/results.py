"""Each comparison of a case, and each likelihood ratio that rests on several of them."""

from collections.abc import Iterator, Sequence

from voxweigh.casework import verbal_scale
from voxweigh.casework.combining import Combined
from voxweigh.casework.compare import Comparison
from voxweigh.casework.parts import Part, weigh_parts
from voxweigh.casework.whole_case import CaseResult
from voxweigh.report import figures, phrases
from voxweigh.report.case.names import Names
from voxweigh.report.document import Block, Facts, Figure, Figures, Heading, Paragraph, Table
from voxweigh.report.inspection import pattern_blocks

_PARTS = (
    "The questioned speech was also divided into equal parts, and each part was weighed as if it "
    "were the whole recording. Short parts tend to give weaker values. They show consistency "
    "only, and must not be multiplied."
)
_POOLED = (
    "The examiner declared these recordings to hold one voice. Their likelihood ratios were not "
    "multiplied. The mean of their logarithms, before bounding, served as a new score, which was "
    "calibrated and validated on trials that were pooled in the same way, as far as the reference "
    "speakers' recordings allowed. Pooling fewer in the trials makes the result more cautious."
)
_AVERAGED = (
    "The examiner declared these recordings to hold one voice. Their likelihood ratios were not "
    "multiplied: the result is the mean of their logarithms. Such a mean cannot cost more than "
    "its members do on average, so the worst of their validations is quoted for it."
)
_ALTERNATIVES = (
    "Here the alternative is a named person, and one of the two is taken to be speaking. The score "
    "is the difference between the two speakers' log likelihood ratios, before bounding. It was "
    "calibrated and validated on trials that set a speaker against another person: where there "
    "was a choice, one of those most like them. "
    "Those people are unrelated, and close relatives can be harder to tell apart."
)


def result_blocks(whole: CaseResult, names: Names) -> Iterator[Block]:
    weighed = whole.weighed
    parts = dict(zip(map(id, weighed), weigh_parts(weighed), strict=True)) if weighed else {}
    if names.single:
        if weighed:
            yield from _only_comparison(weighed[0], parts[id(weighed[0])], names)
        return
    yield Heading("The comparisons")
    if any(parts.values()):
        yield Paragraph(_PARTS)
    for each in whole.comparisons:
        yield Heading(f"{names.recording(each.row)} against {each.known}", 2)
        if found := None if each.refused else each.comparison:
            rows = [*_result_rows(found, names), ("Raw score", _scores_text(found))]
            rows += _part_rows(parts[id(found)], names)
            rows += [("Note", names.without_folders(each.message)) for each in found.findings]
            yield Facts(rows)
        else:
            yield Facts([("None given", names.without_folders(each.refused or ""))])
    averaged = any(each.calibration and not each.calibration.trials for each in whole.pooled)
    how = _AVERAGED if averaged else _POOLED
    yield from _combined_blocks("Recordings of one voice together", how, whole.pooled, names)
    yield from _combined_blocks("A named alternative", _ALTERNATIVES, whole.alternatives, names)


def _only_comparison(found: Comparison, parts: Sequence[Part], names: Names) -> Iterator[Block]:
    assert found.log10_lr is not None and found.bounds
    yield Heading("The comparison")
    notes = [("Note", names.without_folders(finding.message)) for finding in found.findings]
    yield Facts([*_result_rows(found, names), *notes])
    yield from _systems_table(found)
    yield from pattern_blocks(found)
    yield Heading("Across the questioned recording")
    if not parts:
        yield Paragraph("It has too little speech for its parts to be weighed.")
        return
    yield Paragraph(_PARTS)
    yield Facts(_part_rows(parts, names))
    if any(part.log10_lr is not None for part in parts):
        svg = figures.parts(parts, found.log10_lr, found.bounds)
        yield Figures([Figure(svg, "The likelihood ratio of each part.")])


def _result_rows(result: Comparison | Combined, names: Names) -> list[tuple[str, str]]:
    assert result.log10_lr is not None and result.bounds and result.validation
    validation = result.validation
    bounds = phrases.bounds_text(result.bounds)
    if result.at_bound:
        bounds += "; the result is held at this limit"
    value = f"{verbal_scale.written(result.log10_lr)} (log10 {result.log10_lr:+.2f})"
    cllr = phrases.cllr_text(validation.cllr, validation.cllr_interval, 2)
    return [
        ("Likelihood ratio", f"{value}: {result.verbal}"),
        ("Bounds", bounds),
        ("Validation", f"{names.validations[validation]}, with Cllr {cllr}"),
    ]


def _scores_text(found: Comparison) -> str:
    if len(found.systems) == 1:
        return ", ".join(f"{name} {part['score']:.3f}" for name, part in found.systems.items())
    return ", ".join(
        f"{name} {part['score']:.3f} (alone, LR {verbal_scale.written(part['log10_lr'])})"
        for name, part in found.systems.items()
    )


def _part_rows(parts: Sequence[Part], names: Names) -> list[tuple[str, str]]:
    values = []
    reasons: dict[str, None] = {}
    for part in parts:
        value = "none" if part.log10_lr is None else verbal_scale.written(part.log10_lr)
        values.append(f"{value} for {part.spans[0][0]:.1f}–{part.spans[-1][1]:.1f} s")
        if part.refused:
            reasons[names.without_folders(part.refused)] = None
    rows = [("Its parts", "; ".join(values))] if parts else []
    return rows + [("Where none", reason) for reason in reasons]


def _systems_table(found: Comparison) -> Iterator[Block]:
    assert found.log10_lr is not None
    header = ["System", "Raw score", "LR", "log10 LR"]
    rows = [
        [
            f"{name}: {found.profile.systems[name].description}",
            f"{part['score']:.3f}",
            verbal_scale.written(part["log10_lr"]),
            f"{part['log10_lr']:+.2f}",
        ]
        for name, part in found.systems.items()
    ]
    weights = [part.get("weight") for part in found.systems.values()]
    weighted = any(weight is not None for weight in weights)
    if len(found.profile.chosen) > 1:
        rows.append(["Fused", "", verbal_scale.written(found.log10_lr), f"{found.log10_lr:+.2f}"])
        weights.append(None)
    if weighted:
        header.append("Weight")
        for row, weight in zip(rows, weights, strict=True):
            row.append(phrases.number(weight, ".2f"))
    yield Table(header, rows, widths=[4, *(1 for _ in header[1:])])
    if weighted:
        yield Paragraph(
            "A system has no weight where it added nothing to the others in validation."
        )


def _combined_blocks(
    title: str, explanation: str, results: Sequence[Combined], names: Names
) -> Iterator[Block]:
    if results:
        yield Heading(title)
        yield Paragraph(explanation)
    for each in results:
        if each.alternative:
            yield Heading(
                f"{names.recording(each.rows[0])}: {each.known} or {each.alternative}?", 2
            )
        else:
            yield Heading(f"{each.questioned} against {each.known}", 2)
        if each.refused:
            yield Facts([("None given", names.without_folders(each.refused))])
            continue
        rows = [*_result_rows(each, names), ("Meaning", each.statement or "")]
        rows += [("Note", names.without_folders(note)) for note in each.notes]
        if not each.alternative:
            rows.insert(0, ("Recordings", ", ".join(names.labels[row] for row in each.rows)))
        yield Facts(rows)
