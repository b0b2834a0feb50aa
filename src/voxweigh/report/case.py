"""The report on one comparison: a first page for a lay reader, then what an expert needs."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from voxweigh.casework import verbal_scale
from voxweigh.casework.compare import Comparison
from voxweigh.casework.parts import weigh_parts
from voxweigh.casework.reproduce import TOLERANCE
from voxweigh.profiles.validation import Validation
from voxweigh.report import figures, phrases
from voxweigh.report.document import (
    Block,
    Bullets,
    Document,
    Facts,
    Figure,
    Figures,
    Heading,
    Outcome,
    PageBreak,
    Paragraph,
    Signature,
    Table,
)
from voxweigh.report.inspection import pattern_blocks, recording_figure
from voxweigh.report.performance import performance_blocks
from voxweigh.screening.synthetic import NO_FLAG
from voxweigh.stats.crossvalidation import fold_count
from voxweigh.storage import sha256
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.software import versions

_MOST_DRAWN = 9
_LIMITS = (
    "The likelihood ratio weighs the recordings alone. It is not the probability that the "
    "speakers are one person; that also depends on all the other evidence.",
    "Each chosen stretch is taken to hold one speaker, talking naturally. Disguise, imitation "
    "and editing were not tested for. Synthetic speech was only screened for.",
    "Close relatives can sound more alike than the unrelated speakers of the validation.",
    "Illness, strong emotion, another language or many years between the recordings can make one "
    "speaker sound like two, more often than the validation shows.",
    "Conditions are estimated from the audio, and simulation only approximates a real channel.",
    "The method and this report are designed to follow the 2021 Consensus on validation of "
    "forensic voice comparison and the ENFSI guideline of 2015. They are not certified.",
)


def case_document(comparison: Comparison) -> Document:
    blocks = [*_first_page(comparison), PageBreak(), *_items(comparison), *_conditions(comparison)]
    if comparison.validation:
        blocks += [*_population(comparison), *_result(comparison, comparison.validation)]
        blocks += [Heading("Assumptions and limits"), Bullets(_LIMITS)]
    blocks += _settings(comparison)
    reference = " · ".join(filter(None, ["Voice comparison", comparison.case.identifier]))
    return Document("Forensic voice comparison", blocks, reference)


def _first_page(comparison: Comparison) -> Iterator[Block]:
    case, validation = comparison.case, comparison.validation
    known = [Path(exhibit.recording.name).name for exhibit in comparison.known]
    yield Facts(
        [
            ("Case", case.identifier or "not stated"),
            ("Examiner", case.examiner or "not stated"),
            ("Date", date.today().isoformat()),
            ("Questioned recording", Path(comparison.questioned.recording.name).name),
            (
                "Known recording" + "s" * (len(known) > 1),
                ", ".join(known[:4]) + f" and {len(known) - 4} more" * (len(known) > 4),
            ),
        ]
    )
    yield Heading("The question")
    yield Paragraph("The recordings were weighed under two propositions.")
    yield Facts(
        [("Same speaker", _sentence(case.same)), ("Different speakers", _sentence(case.different))]
    )
    yield Heading("The result")
    if comparison.log10_lr is None or not comparison.bounds or not validation:
        yield Outcome("Likelihood ratio", "None given", "", comparison.refused or "")
        yield Paragraph(
            "A number would mislead here. This says nothing for or against either proposition."
        )
    else:
        value = verbal_scale.written(comparison.log10_lr)
        yield Outcome(
            "Likelihood ratio", value, comparison.verbal or "", comparison.statement or ""
        )
        caption = f"The validation supports values from {phrases.bounds_text(comparison.bounds)}."
        caption += " The result lies at that limit, and is held there." * comparison.at_bound
        yield Figures(
            [
                Figure(
                    figures.verbal_bands(comparison.log10_lr, comparison.bounds, case.scale),
                    caption,
                )
            ]
        )
        yield Paragraph(
            "This is the strength of the voice evidence, to be weighed with the other evidence. "
            "It is not the probability that either proposition is true."
        )
        yield Heading("How often the method misleads")
        yield Paragraph(_how_often(comparison, validation))
    if comparison.notes:
        yield Heading("To bear in mind")
        yield Bullets(comparison.notes)
    yield Signature(["Examiner's signature", "Checked by", "Date"])


def _how_often(comparison: Comparison, validation: Validation) -> str:
    unlike = comparison.profile.chosen == ("hmm",) and not comparison.profile.record
    unlike |= any(finding.code in ("mismatch", "style") for finding in comparison.findings)
    strangers, same = (
        f"{phrases.percent(rate) if rate else 'none'} of {count:,} tests"
        for rate, count in (
            (validation.misleading_different, validation.different_trials),
            (validation.misleading_same, validation.same_trials),
        )
    )
    # By the rule of three: an error that no speaker showed may still befall this many.
    unseen = 3 / validation.speakers
    return (
        f"The method was tested on recordings of known origin, in conditions "
        f"{'that differ from' if unlike else 'like'} those of this case. Where the speakers "
        f"differed, it pointed toward one speaker in {strangers}. Where the speaker was the same, "
        f"it pointed toward two in {same}, from {validation.speakers} speakers"
        + f"; with so few, the true rate could be as high as {unseen:.0%}"
        * (validation.misleading_same < unseen / 2)
        + f". The reference population was {comparison.profile.population}."
    )


def _named(comparison: Comparison) -> list[tuple[str, Exhibit]]:
    several = len(comparison.known) > 1
    known = [("Known" + f" {n}" * several, each) for n, each in enumerate(comparison.known, 1)]
    return [("Questioned", comparison.questioned), *known]


def _items(comparison: Comparison) -> Iterator[Block]:
    yield Heading("The recordings")
    if screened := comparison.questioned.spoof:
        yield Paragraph(f"A screen looked for synthetic speech. {NO_FLAG} {screened.tested_on}")
    for number, (title, exhibit) in enumerate(_named(comparison)):
        recording, source = exhibit.recording, exhibit.recording.source
        chosen = phrases.spans_text(recording.spans)
        if source.labels:
            origin = filter(None, (Path(source.labels).name, source.tier, source.label))
            chosen += f" (from {', '.join(origin)})"
        yield Heading(title, 2)
        yield Facts(
            [
                ("File", recording.name),
                ("SHA-256", recording.sha256),
                ("Format", f"{phrases.format_text(recording)}; {phrases.channels_text(recording)}"),
                ("Stretches used", chosen),
                *([("Stated text", source.text)] if source.text else []),
                *(
                    [("Phone labels", f"{source.phones}, SHA-256 {sha256(source.phones)}")]
                    if source.phones
                    else []
                ),
                *([("Spoof screen", exhibit.spoof.verdict)] if exhibit.spoof else []),
                *(("Finding", finding.message) for finding in exhibit.findings),
            ]
        )
        if number < _MOST_DRAWN:
            yield recording_figure(exhibit)


def _conditions(comparison: Comparison) -> Iterator[Block]:
    record = comparison.profile.record
    columns = [(title, each.conditions) for title, each in _named(comparison) if each.conditions]
    if record:
        columns.insert(1, ("Population, as questioned", record.conditions[0]))
        columns.append(("Population, as known", record.conditions[1]))
    if columns:
        yield Heading("Conditions")
    for start in range(0, len(columns), 4):
        rows = [phrases.condition_rows(conditions) for _, conditions in columns[start : start + 4]]
        titles = [title for title, _ in columns[start : start + 4]]
        yield Table(["", *titles], [[label, *(row[label] for row in rows)] for label in rows[0]])
    if record:
        yield Paragraph(
            "The population's figures are the medians measured on its copies, which were made as "
            "follows."
        )
        sides = zip(("Questioned side", "Known side"), record.bins, record.stated, strict=True)
        yield Facts(
            [
                (side, cell + f" (the examiner stated {stated})" * bool(stated))
                for side, cell, stated in sides
            ]
        )


def _population(comparison: Comparison) -> Iterator[Block]:
    profile, record = comparison.profile, comparison.profile.record
    yield Heading("Population and method")
    if not record and profile.chosen == ("hmm",):
        yield Paragraph(
            f"The word models were trained and calibrated on {profile.population}. That "
            "population was not matched to this case, and the calibration is the same in all "
            "conditions."
        )
        return
    if not record:
        yield Paragraph(
            f"The built-in profile {profile.name} was trained on {profile.population}. Its "
            "calibration allows for each side's measured conditions, and weakens the LR the "
            "further a recording lies from that speech. Its same-speaker trials are all from "
            "audiobooks."
        )
        return
    method = "regularised logistic regression" + ", bi-Gaussianized" * (
        record.method == "bigaussian"
    )
    yield Facts(
        [
            ("Population", profile.population),
            (
                "Size",
                f"{record.sexes.get('f', 0)} female and {record.sexes.get('m', 0)} male speakers, "
                f"{len(record.sessions)} sessions, {len(record.hashes)} recordings",
            ),
            (
                "Adaptation",
                "; ".join(f"{name}: {record.adaptations[name]}" for name in profile.chosen),
            ),
            ("Calibration", method),
            (
                "Cross-validation",
                f"{fold_count(record.speakers)} folds of speakers. "
                "Both speakers of a trial were left out of its "
                "adaptation and its calibration. Every pair is of one sex.",
            ),
        ]
    )


def _result(comparison: Comparison, validation: Validation) -> Iterator[Block]:
    assert comparison.log10_lr is not None and comparison.bounds
    profile = comparison.profile
    yield Heading("Each system's part")
    weighted = any("weight" in part for part in comparison.systems.values())
    rows = [
        [
            f"{name}: {profile.systems[name].description}",
            f"{part['score']:.3f}",
            verbal_scale.written(part["log10_lr"]),
            f"{part['log10_lr']:+.2f}",
            *([f"{part['weight']:.2f}" if "weight" in part else "none"] if weighted else []),
        ]
        for name, part in comparison.systems.items()
    ]
    if len(profile.chosen) > 1:
        rows.append(
            [
                "Fused",
                "",
                verbal_scale.written(comparison.log10_lr),
                f"{comparison.log10_lr:+.2f}",
                *[""] * weighted,
            ]
        )
    yield Table(["System", "Raw score", "LR", "log10 LR", *["Weight"] * weighted], rows)
    if weighted:
        yield Paragraph(
            "A system has no weight where it added nothing to the others in validation."
        )
    yield from pattern_blocks(comparison)
    yield Heading("Validation")
    yield Paragraph(f"Conditions of the trials: {validation.conditions}.")
    scores = profile.fusion.scored(validation)
    yield from performance_blocks(validation, scores[:, 0], scores[:, 1] == 1, comparison.log10_lr)
    yield Heading("Across the questioned recording")
    if parts := weigh_parts([comparison])[0]:
        caption = "The LR of equal parts. They show consistency only, and must not be multiplied."
        yield Figures(
            [Figure(figures.parts(parts, comparison.log10_lr, comparison.bounds), caption)]
        )
    else:
        yield Paragraph("It has too little speech for its parts to be weighed.")


def _settings(comparison: Comparison) -> Iterator[Block]:
    profile, population = comparison.profile, comparison.population
    bands = (f"{word} support up to {top:,.0f}" for top, word in comparison.case.scale[:-1])
    rows = {
        "Profile": profile.name,
        "Systems": ", ".join(profile.chosen),
        "Profile SHA-256": profile.sha256,
        "Weights SHA-256": profile.encoder and profile.encoder.sha256,
        "Population file": population
        and ", ".join([str(population.manifest), *population.filters]),
        "Population SHA-256": profile.record and profile.record.digest,
        "System settings": population
        and "; ".join(f"{k} {v}" for k, v in population.settings.items()),
        "Spoof screen": comparison.method.screen
        and f"{comparison.method.screen}, SHA-256 {sha256(comparison.method.screen)}",
        "Noise": population and population.case_noise and "taken from the case's own pauses",
        "Verbal scale": f"{'; '.join(bands)}; then {comparison.case.scale[-1][1]} support",
        "Precision": f"float32; repeatable within {TOLERANCE} in log10 LR; rounded toward 1",
        "Software": ", ".join(f"{name} {number}" for name, number in versions().items()),
    }
    yield Heading("Versions and settings")
    yield Facts([(label, str(value)) for label, value in rows.items() if value])


def _sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].rstrip('.')}."
