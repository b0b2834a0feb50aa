"""The first page, which a juror can read: the question, the result, and how far to trust it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from voxweigh.casework import verbal_scale
from voxweigh.casework.combining import Combined
from voxweigh.casework.compare import Comparison
from voxweigh.casework.whole_case import CaseResult
from voxweigh.findings import Finding
from voxweigh.population.fidelity import channel_simulated, sessions_simulated
from voxweigh.report import figures, phrases
from voxweigh.report.case.names import Names
from voxweigh.report.document import (
    Block,
    Bullets,
    Facts,
    Figure,
    Figures,
    Heading,
    Outcome,
    Paragraph,
    Table,
)
from voxweigh.report.examiner import signature

_MOST_RESULT_COLUMNS, _MOST_NAMED = 3, 4
_AUTHENTICITY = (
    "Whether the recordings are genuine was not examined. The result assumes natural, unedited "
    "speech."
)
_CLASSIC = (
    "The weaker of the software's two methods was used, the classic profile. It often says little "
    "even where the speaker is the same."
)
_MACHINE_CHOSE = "In {}, a machine chose the stretches that were taken as this speaker's."
_NOT_MATCHED = "The test recordings did not match the conditions of {} in every respect."
_UNLIKE = "The speech in {} is rather unlike the speech on which the method was tested."
# A juror's words for the findings whose own sentences are meant for the examiner.
_CAUTIONS = {
    "picked_voice": _MACHINE_CHOSE,
    "automatic_turns": _MACHINE_CHOSE,
    "mismatch": _NOT_MATCHED,
    "missed_conditions": _NOT_MATCHED,
    "unfamiliar": _UNLIKE,
    "unlike_population": _UNLIKE,
    "in_cohort": "A voice in the cohort is like the one in {}, so it did not count as a stranger.",
    "like_a_member": "The voice in {} is somewhat like one of the people in the tests.",
    "perhaps_several_voices": "A short part of {} may be another person's voice.",
}
_FOR_EXPERTS = (
    "abstained",
    "not_fused",
    "automatic_phones",
    "uncorrected_phones",
    "long",
    "crosstalk",
    "no_segmentation",
    "stale_header",
)


def first_page(whole: CaseResult, names: Names) -> Iterator[Block]:
    yield _heading_facts(whole, names)
    yield from _question(whole)
    if names.single:
        yield from _single_result(whole, names)
    else:
        yield from _table_of_results(whole, names)
    if whole.weighed:
        yield Heading("How the method was tested")
        yield Paragraph(f"{_rests_on(whole)} {_conditions_of_tests(whole.weighed)}")
        yield Paragraph(_how_often(whole.weighed))
    if cautions := list(_cautions(whole, names)):
        yield Heading("To bear in mind")
        yield Bullets(cautions)
    yield signature(whole.case)


def _heading_facts(whole: CaseResult, names: Names) -> Facts:
    rows = [
        ("Case", whole.case.identifier or "not stated"),
        ("Examiner", whole.case.examiner or "not stated"),
        ("Date", date.today().isoformat()),
    ]
    known = [row for row in whole.rows if row.role == "known"]
    if names.single:
        questioned = whole.rows[whole.comparisons[0].row]
        rows.append(("Questioned recording", questioned.file_name))
        label = "Known recordings" if len(known) > 1 else "Known recording"
        rows.append((label, _some([row.file_name for row in known])))
    else:
        counts = Counter(row.speaker for row in known).items()
        speakers = [f"{name} ({phrases.counted(count, 'recording')})" for name, count in counts]
        rows.append(("Known speakers", ", ".join(speakers)))
    return Facts(rows)


def _question(whole: CaseResult) -> Iterator[Block]:
    same, different = (_sentence(each) for each in whole.method.tested_propositions)
    tested = {"same": ("Same speaker", same), "different": ("Different speakers", different)}
    yield Heading("The question")
    yield Paragraph("The method weighs the recordings under two explanations, or propositions.")
    if not (own := whole.case.own_propositions):
        yield Facts(list(tested.values()))
        return
    rows = [[*tested[name], _sentence(own.get(name, ""))] for name in tested]
    yield Table(["", "What was tested", "The examiner's wording"], rows, widths=(1, 2.3, 2.3))
    yield Paragraph(
        "The result is for what was tested, and for the examiner's wording only so far as that "
        "means the same. A result against unrelated people says nothing about a relative."
    )


def _single_result(whole: CaseResult, names: Names) -> Iterator[Block]:
    (only,) = whole.comparisons
    found = only.comparison
    yield Heading("The result")
    if not found or found.log10_lr is None or not found.bounds:
        reason = names.without_folders(only.refused or "")
        yield Outcome("Likelihood ratio", "None given", "", reason)
        yield Paragraph(
            "A number would mislead here. This says nothing for or against either proposition."
        )
        return
    value = verbal_scale.written(found.log10_lr)
    yield Outcome("Likelihood ratio", value, found.verbal or "", found.statement or "")
    caption = f"The tests support values from {phrases.bounds_text(found.bounds)}."
    if found.at_bound:
        caption += " The result lies at that limit, and is held there."
    ruler = figures.verbal_bands(found.log10_lr, found.bounds, whole.case.scale)
    yield Figures([Figure(ruler, caption)])
    yield Paragraph(
        "This is the strength of the voice evidence, to be weighed with the other evidence. "
        "It is not the probability that either proposition is true."
    )


def _table_of_results(whole: CaseResult, names: Names) -> Iterator[Block]:
    cells: dict[tuple[str, str], str] = {}
    for each in whole.comparisons:
        cells[names.recording(each.row), each.known] = _result_text(each.comparison, whole)
    for pool in whole.pooled:
        members = ", ".join(names.labels[row] for row in pool.rows)
        title = f"{pool.questioned} ({members} as one voice)" if members else pool.questioned
        cells[title, pool.known] = _result_text(pool, whole)
    for choice in whole.alternatives:
        question = f"{choice.known} or {choice.alternative}?"
        cells[names.recording(choice.rows[0]), question] = _result_text(choice, whole)
    recordings, speakers = (list(dict.fromkeys(side)) for side in zip(*cells, strict=True))
    yield Heading("The results")
    if len(speakers) <= _MOST_RESULT_COLUMNS:
        rows = [[q, *(cells.get((q, k), "") for k in speakers)] for q in recordings]
        yield Table(["Questioned", *speakers], rows, widths=[0.7, *(1 for _ in speakers)])
    else:
        rows = [[q, k, cells[q, k]] for q in recordings for k in speakers if (q, k) in cells]
        yield Table(["Questioned", "Known", "Likelihood ratio"], rows, widths=(1, 1, 2))
    explanation = (
        "Each number is a likelihood ratio. A ratio of 100 means that the recordings are 100 times "
        "as probable with the same speaker as with different speakers, and 1/100 means the "
        "reverse. It is not the probability that either is true, and the ratios must not be "
        "multiplied together."
    )
    if whole.alternatives:
        explanation += " A choice between two named people assumes that one of them is speaking."
    if any(each.at_bound for each in whole.given):
        explanation += " A star marks a number that is held at the most that the tests support."
    yield Paragraph(explanation)


def _result_text(result: Comparison | Combined | None, whole: CaseResult) -> str:
    if result is None or result.log10_lr is None:
        return "None given"
    favoured = ("the same speaker", "different speakers")
    if isinstance(result, Combined) and result.alternative:
        favoured = (result.known, result.alternative)
    star = "*" if result.at_bound else ""
    words = verbal_scale.verbal(result.log10_lr, whole.case.scale, favoured)
    return f"{verbal_scale.written(result.log10_lr)}{star}: {words}"


def _rests_on(whole: CaseResult) -> str:
    if whole.method.rests_on == "built-in":
        return (
            "The result rests on the software's built-in recordings of people reading aloud, who "
            "were not chosen for this case."
        )
    if whole.method.rests_on == "cohort":
        return (
            "The result rests on a cohort: recordings of other people, like those of this case. "
            "They show how alike strangers sound. How much one person's voice varies was borrowed "
            "from the software's built-in recordings, and so were the tests below."
        )
    population = whole.method.population
    if population and population.description:
        described = population.description.strip().rstrip(".")
        return f"The result rests on a reference population that the examiner chose: {described}."
    return "The result rests on a reference population: known people whom the examiner chose."


def _conditions_of_tests(weighed: Sequence[Comparison]) -> str:
    first = weighed[0]
    if first.profile.chosen == ("hmm",) and not first.profile.record:
        return "The tests were made in other conditions than those of this case."
    record = first.profile.record
    if record and not channel_simulated(record):
        sentences = ["Their recordings were shortened, but otherwise used as they were made."]
    else:
        sentences = [
            "The conditions of the tests were simulated: a computer added the effects of noise, "
            "rooms and telephones to other recordings."
        ]
    if record and sessions_simulated(record):
        sentences.append(
            "Most of the people were recorded only once, so the change in a voice from one day to "
            "another was simulated, and the figures below are estimates."
        )
    return " ".join(sentences)


def _how_often(weighed: Sequence[Comparison]) -> str:
    validations = list(dict.fromkeys(each.validation for each in weighed if each.validation))
    speakers = min(each.speakers for each in validations)
    people, pairs = min((each.people, each.speaker_pairs) for each in validations)
    strangers = max(each.misleading_different for each in validations)
    same = max(each.misleading_same for each in validations)
    if people:
        tested = (
            f"The tests used {people:,} people, in {pairs:,} pairs of two different people; "
            f"{speakers:,} of them were also compared with themselves."
        )
    else:
        tested = f"In the tests, {speakers:,} people were compared with themselves and with others."
    if len(validations) > 1:
        tested += (
            " The tests were repeated for different conditions, and these are the worst rates."
        )
    errors = (
        f"In {_share(strangers)} tests with two different people, the method wrongly favoured the "
        f"same speaker. In {_share(same)} tests with one person, it wrongly favoured different "
        "speakers"
    )
    # By the rule of three: an error that no speaker showed may still befall this many.
    unseen = 3 / speakers
    if same < unseen / 2:
        errors += f"; with so few people, the true rate could be as high as {_share(unseen)}"
    return f"{tested} {errors}."


def _share(rate: float) -> str:
    if not rate:
        return "none of the"
    if rate < 0.001:
        return "fewer than 1 of 1,000"
    if rate < 0.0095:
        return f"{1000 * rate:.0f} of 1,000"
    return f"{100 * rate:.0f} of 100"


def _cautions(whole: CaseResult, names: Names) -> Iterator[str]:
    if whole.weighed:
        yield _AUTHENTICITY
        if whole.method.profile.is_classic:
            yield _CLASSIC
    findings = (finding for each in whole.weighed for finding in each.findings)
    yield from _plain_findings(list(findings), names)
    if names.single:
        return
    notes = (note for each in whole.pooled if not each.refused for note in each.notes)
    yield from map(names.without_folders, dict.fromkeys(notes))
    if len(whole.given) < len(whole.comparisons) + len(whole.combined):
        yield (
            "Where no ratio is given, a number would mislead, and nothing follows for or against "
            "either proposition. The reasons are under “The comparisons”."
        )
    if whole.agreement:
        yield " ".join(phrases.agreement_sentences(whole.agreement))


def _plain_findings(findings: Sequence[Finding], names: Names) -> Iterator[str]:
    recordings: dict[str, dict[str, None]] = defaultdict(dict)
    others: dict[str, None] = {}
    for finding in findings:
        if finding.code in _CAUTIONS:
            recordings[_CAUTIONS[finding.code]][finding.parameters["name"]] = None
        elif finding.code not in _FOR_EXPERTS:
            others[names.without_folders(finding.message)] = None
    yield from others
    for sentence, paths in recordings.items():
        yield sentence.format(_some([names.without_folders(path) for path in paths]))


def _some(names: Sequence[str]) -> str:
    listed = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        listed += f" and {len(names) - _MOST_NAMED} more"
    return listed


def _sentence(text: str) -> str:
    """Return a clause or a sentence with a capital and one closing mark."""
    if not text:
        return ""
    text = " ".join(text.split())
    return text[0].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")
