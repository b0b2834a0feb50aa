"""The examiner's own matter, and the limits that every signed report states."""

import re
from collections.abc import Iterator

from voxweigh.casework.examiner import Case
from voxweigh.report.document import Block, Bullets, Heading, Paragraph, Signature

LIMITS = (
    "The likelihood ratio weighs the recordings alone. It is not the probability that the "
    "speakers are one person; that also depends on all the other evidence.",
    "Each chosen stretch is taken to hold one speaker, talking naturally. Authenticity was not "
    "examined: disguise, imitation, editing and synthetic speech have not been ruled out.",
    "Close relatives can sound more alike than the unrelated speakers of the validation.",
    "Illness, strong emotion, another language or many years between the recordings can make one "
    "speaker sound like two, more often than the validation shows.",
    "Conditions are estimated from the audio, and simulation only approximates a real channel.",
    "The method and this report are designed to follow the 2021 Consensus on validation of "
    "forensic voice comparison and the ENFSI guideline of 2015. They are not certified.",
)


def own_section(title: str, text: str) -> Iterator[Block]:
    """Yield the examiner's text under a heading, or nothing if there is none.

    An empty line ends a paragraph, and a line that begins with a dash is an item of a list.
    """
    if not text.strip():
        return
    yield Heading(title)
    for paragraph in re.split(r"\n\s*\n", text.strip()):
        lead, *items = (" ".join(part.split()) for part in re.split(r"(?m)^\s*- ", paragraph))
        if lead:
            yield Paragraph(lead)
        if items:
            yield Bullets(items)


def closing(case: Case) -> Iterator[Block]:
    yield from own_section("The examiner's qualifications", case.qualifications)
    yield from own_section("Declaration", case.declaration)
    yield signature(case)


def signature(case: Case) -> Signature:
    signed = f"Signed by {case.examiner}" if case.examiner else "Examiner's signature"
    return Signature([signed, f"Checked by {case.checked_by}".strip(), "Date"])
