"""The recordings of a case: their files, their conditions, and whether they agree."""

from collections.abc import Iterator, Sequence

from voxweigh.casework import verbal_scale
from voxweigh.casework.agreement import Agreement
from voxweigh.casework.whole_case import UNNAMED_SPEAKER, CaseResult
from voxweigh.report import phrases
from voxweigh.report.case.names import Names
from voxweigh.report.document import Block, Facts, Heading, Paragraph, Table
from voxweigh.report.folders import file_name
from voxweigh.report.inspection import recording_figure
from voxweigh.storage import sha256
from voxweigh.trials.exhibit import Exhibit

MOST_STRETCHES_IN_PLACE = 8  # more go to the appendix

_MOST_DRAWN = 12
_MOST_IN_A_MATRIX = 10


def recording_blocks(whole: CaseResult, names: Names) -> Iterator[Block]:
    yield Heading("The recordings")
    for number, (row, exhibit) in enumerate(zip(whole.rows, whole.exhibits, strict=True)):
        role = row.role
        if role == "known" and row.speaker != UNNAMED_SPEAKER:
            role = f"known to be {row.speaker}"
        yield Heading(f"{names.recording(number)}, {role}", 2)
        if isinstance(exhibit, str):
            yield Facts([("Not read", names.without_folders(exhibit))])
            continue
        yield Facts(list(_facts(exhibit, names)))
        if number < _MOST_DRAWN:
            yield recording_figure(exhibit)
    measured = [
        (label, each.conditions)
        for label, each in zip(names.labels, whole.exhibits, strict=True)
        if isinstance(each, Exhibit) and each.conditions
    ]
    if measured:
        yield Heading("Conditions")
        yield phrases.conditions_table(measured)
    if whole.agreement:
        yield from _agreement_blocks(whole.agreement, names)


def _facts(exhibit: Exhibit, names: Names) -> Iterator[tuple[str, str]]:
    recording, source = exhibit.recording, exhibit.recording.source
    yield "SHA-256", recording.sha256
    yield "Format", f"{phrases.format_text(recording)}; {phrases.channels_text(recording)}"
    if len(recording.spans) > MOST_STRETCHES_IN_PLACE:
        yield "Stretches used", f"{len(recording.spans):,}, which are listed in the appendix"
    else:
        yield "Stretches used", phrases.exact_spans_text(recording.spans)
    if source.labels:
        origin = [each for each in (file_name(source.labels), source.tier, source.label) if each]
        yield "Chosen from", f"{', '.join(origin)}; SHA-256 {sha256(source.labels)}"
    if source.text:
        yield "Stated text", source.text
    if source.phones:
        yield "Phone labels", f"{file_name(source.phones)}; SHA-256 {sha256(source.phones)}"
    if source.speakers:
        yield "Stated speakers", str(source.speakers)
    if source.overruled:
        yield "Checks overruled", ", ".join(sorted(source.overruled))
    for finding in exhibit.findings:
        yield "Finding", names.without_folders(finding.message)


def _agreement_blocks(agreement: Sequence[Agreement], names: Names) -> Iterator[Block]:
    yield Heading("Agreement between the recordings")
    yield Paragraph(
        "Each questioned recording was weighed against the others, and so were each speaker's "
        "known ones. A likelihood ratio of 10 or more counts as agreement, and one of 1/10 or less "
        "as disagreement. This checks the material. It was not validated for this case."
    )
    speakers = dict.fromkeys(each.speaker for each in agreement)
    for speaker, sentence in zip(speakers, phrases.agreement_sentences(agreement), strict=True):
        pairs = [each for each in agreement if each.speaker == speaker]
        if len(pairs) == 1:
            first, second = (names.labels[row] for row in pairs[0].rows)
            yield Paragraph(f"{sentence} {first} against {second}: {_lr_text(pairs[0])}.")
        else:
            yield Paragraph(sentence)
            yield _agreement_table(pairs, names)


def _agreement_table(pairs: Sequence[Agreement], names: Names) -> Table:
    by_rows = {rows: each for each in pairs for rows in (each.rows, each.rows[::-1])}
    rows = sorted({row for row, _ in by_rows})
    labels = names.labels
    if len(rows) <= _MOST_IN_A_MATRIX:
        cells = [
            [labels[a], *("" if a == b else _lr_text(by_rows[a, b]) for b in rows)] for a in rows
        ]
        return Table(["", *(labels[row] for row in rows)], cells)

    def partners(row: int, verdict: str) -> str:
        others = (b for b in rows if b != row and by_rows[row, b].verdict == verdict)
        return ", ".join(labels[other] for other in others)

    cells = [[labels[row], partners(row, "agree"), partners(row, "disagree")] for row in rows]
    return Table(["", "Agrees with", "Disagrees with"], cells)


def _lr_text(pair: Agreement) -> str:
    return "refused" if pair.log10_lr is None else verbal_scale.written(pair.log10_lr)
