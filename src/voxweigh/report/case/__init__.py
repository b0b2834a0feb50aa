"""The report on a comparison or a whole case: a first page for a juror, then the expert's part."""

from collections.abc import Iterator

from voxweigh.casework.compare import Comparison
from voxweigh.casework.whole_case import CaseResult
from voxweigh.report.case.appendix import appendix
from voxweigh.report.case.basis import basis_blocks, validation_blocks
from voxweigh.report.case.first_page import first_page
from voxweigh.report.case.names import Names
from voxweigh.report.case.recordings import recording_blocks
from voxweigh.report.case.results import result_blocks
from voxweigh.report.document import Block, Bullets, Document, Heading, PageBreak
from voxweigh.report.examiner import LIMITS, closing, own_section


def case_document(result: Comparison | CaseResult) -> Document:
    whole = CaseResult.of(result)
    reference = "Voice comparison"
    if whole.case.identifier:
        reference += f" · {whole.case.identifier}"
    return Document(
        "Forensic voice comparison",
        list(_blocks(whole, Names(whole))),
        reference,
        letterhead=whole.case.letterhead.strip().splitlines(),
    )


def _blocks(whole: CaseResult, names: Names) -> Iterator[Block]:
    case = whole.case
    yield from first_page(whole, names)
    yield PageBreak()
    yield from own_section("Instructions received", case.instructions)
    yield from own_section("Continuity of the exhibits", case.continuity)
    yield from recording_blocks(whole, names)
    yield from own_section("What the examiner heard", case.listening)
    yield from result_blocks(whole, names)
    if whole.weighed:
        yield from basis_blocks(whole, names)
        yield from validation_blocks(whole, names)
        yield Heading("Assumptions and limits")
        yield Bullets(LIMITS)
    if case.qualifications or case.declaration:
        yield from closing(case)
    yield from appendix(whole, names)
