"""The method-validation document, which a laboratory signs for its accreditation."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path

from voxweigh.casework.examiner import Case
from voxweigh.population.acceptance import MEASURES, Criterion, judge
from voxweigh.population.fidelity import sessions_simulated
from voxweigh.population.validated import Validated
from voxweigh.profiles.validation import Validation
from voxweigh.report import phrases
from voxweigh.report.case.basis import SIMULATED_CLLR, population_rows
from voxweigh.report.curves import Plotted
from voxweigh.report.document import (
    Block,
    Bullets,
    Document,
    Facts,
    Heading,
    Outcome,
    Paragraph,
    Signature,
    Table,
)
from voxweigh.report.examiner import LIMITS, own_section
from voxweigh.report.folders import FolderRemover, file_name
from voxweigh.report.performance import performance_blocks
from voxweigh.storage import sha256

_MOST_LISTED = 2000  # recordings
_SCOPE_LIMIT = (
    "The results hold for speakers, speaking styles and recording conditions like those of the "
    "data above. Anything else needs a validation of its own."
)


def validation_document(result: Validated, laboratory: Case) -> Document:
    paths = [os.fspath(file) for each in result.sessions for s in each.sources for file in s.files]
    hashes = {path: sha256(path) for path in dict.fromkeys(paths) if Path(path).is_file()}
    without_folders = FolderRemover([*paths, *result.files])
    blocks = [
        *_summary(result, laboratory),
        *_method(result),
        *_data(result, hashes),
        *_results(result),
        Heading("Limits"),
        Bullets([_SCOPE_LIMIT, *map(without_folders, result.notes), *LIMITS]),
        *own_section("The author's qualifications", laboratory.qualifications),
        Signature(
            [
                f"Author: {laboratory.examiner}" if laboratory.examiner else "Author",
                f"Checked by {laboratory.checked_by}".strip(),
                "Approved for use by",
                "Date",
            ]
        ),
        *_recordings(result, hashes),
        Heading("Appendix: versions"),
        Facts([*phrases.profile_rows(result.method), ("Software", phrases.software_text())]),
    ]
    letterhead = laboratory.letterhead.strip().splitlines()
    return Document("Validation of voice comparison", blocks, letterhead=letterhead)


def _summary(result: Validated, laboratory: Case) -> Iterator[Block]:
    rows = [("Date", date.today().isoformat()), ("Author", laboratory.examiner or "not stated")]
    if laboratory.identifier:
        rows.insert(0, ("Reference", laboratory.identifier))
    yield Facts(rows)
    yield from own_section("Scope", laboratory.scope or "The laboratory has stated no scope.")
    yield Facts([("Conditions tested", result.overall.conditions)])
    yield Heading("Acceptance criteria")
    if result.accepted is None:
        yield Paragraph(
            "The laboratory has stated none, so this document neither passes nor fails."
        )
        return
    met = f"{sum(each.passed for each in result.acceptance)} of {len(result.acceptance)}"
    yield Outcome(
        "Against the laboratory's criteria",
        "Passed" if result.accepted else "Failed",
        "",
        f"The method met {met} criteria, over all the trials.",
    )
    header = ["Criterion", "Required", "Measured", "Result"]
    yield Table(header, [phrases.criterion_row(each) for each in result.acceptance])


def _method(result: Validated) -> Iterator[Block]:
    profile = result.method
    systems = "; ".join(profile.systems[name].description for name in profile.chosen)
    yield Heading("Method")
    if result.bounds:
        how = (
            "The method was adapted to these speakers, calibrated on them and cross-validated, "
            "exactly as it is when a profile is trained from the same settings."
        )
    else:
        how = (
            "These speakers are a test set, and trained nothing. Each trial was weighed as a case "
            f"would be, by a method that rests on {result.population}. A refusal counts as LR 1."
        )
    yield Paragraph(
        f"Each pair of recordings is scored by {systems}. A calibration turns the score into a "
        f"likelihood ratio (LR), which is held within the bounds that the trials support. {how}"
    )
    rows = [("Profile", profile.name)]
    if profile.record:
        rows += population_rows(profile, profile.record)
    if result.bounds:
        rows.append(("Supported LRs", phrases.bounds_text(result.bounds)))
        for sex, fusion in profile.fusion.by_sex.items():
            label = "For a woman's case" if sex == "f" else "For a man's case"
            rows.append((label, phrases.bounds_text(fusion.bounds[0, 1:].tolist())))
    yield Facts(rows)


def _data(result: Validated, hashes: Mapping[str, str]) -> Iterator[Block]:
    speakers = {each.speaker for each in result.sessions}
    sessions = {(each.speaker, each.name) for each in result.sessions}
    rows = [("Size", f"{len(speakers):,} speakers in {len(sessions):,} sessions")]
    for file in result.files:
        rows.append(("Read from", file_name(file)))
        if Path(file).is_file():
            rows.append(("Its SHA-256", sha256(file)))
    if result.filters:
        rows.append(("Filters", ", ".join(result.filters)))
    if hashes:
        joined = "".join(f"{digest}\n" for digest in sorted(hashes.values()))
        rows.append(("Files' joint SHA-256", hashlib.sha256(joined.encode()).hexdigest()))
    yield Heading("Data")
    yield Facts(rows)
    if hashes:
        yield Paragraph(
            "The joint hash is of the files' own SHA-256, sorted, with one on each line."
        )
    encoder = result.method.encoder
    was_measured = encoder is None or encoder.reads_audio
    if result.bounds and result.method.record and was_measured:
        titles = ("Questioned side, median", "Known side, median")
        yield phrases.conditions_table(
            list(zip(titles, result.method.record.conditions, strict=True))
        )


def _results(result: Validated) -> Iterator[Block]:
    yield Heading("Results")
    record = result.method.record
    if result.bounds and record and sessions_simulated(record):
        yield Paragraph(SIMULATED_CLLR)
    log10_lr, same = result.scores[:, 0], result.scores[:, 1] == 1
    trials = Plotted(log10_lr, same, result.unbounded, result.bounds)
    yield from performance_blocks(result.overall, trials)
    for column, groups in result.breakdown.items():
        header = [column, *phrases.BREAKDOWN_HEADER]
        rows = [[value, *phrases.breakdown_row(found)] for value, found in groups.items()]
        if result.acceptance:
            header.append("Criteria")
            for row, found in zip(rows, groups.values(), strict=True):
                row.append(_verdict(found, list(result.acceptance)))
        yield Heading(f"By {column}")
        yield Table(header, rows, widths=[1.5 if "interval" in title else 1 for title in header])
    if result.identification:
        rates = [phrases.identification_row(each) for each in result.identification]
        yield Heading("Identification")
        yield Paragraph("In galleries of one sex, drawn at random from the trials above.")
        yield Table(phrases.IDENTIFICATION_HEADER, rates)


def _verdict(group: Validation | None, criteria: list[Criterion]) -> str:
    """Judge one group on the criteria of performance. Those of size are for the whole."""
    limits = {each.name: each.limit for each in criteria if not MEASURES[each.name].is_count}
    if not group or not limits:
        return ""
    failed = [each.name for each in judge(group, limits) if not each.passed]
    return f"fails {', '.join(failed)}" if failed else "passes"


def _recordings(result: Validated, hashes: Mapping[str, str]) -> Iterator[Block]:
    rows = dict.fromkeys(
        (each.speaker, each.name, file_name(source.name), hashes[source.name])
        for each in result.sessions
        for source in each.sources
        if source.name in hashes
    )
    if 0 < len(rows) <= _MOST_LISTED:
        yield Heading("Appendix: the recordings")
        yield Table(["Speaker", "Session", "File", "SHA-256"], list(rows), widths=(1, 1, 2, 3))
