"""What a search of a gallery found, as the blocks of a report."""

from collections.abc import Iterator, Sequence

from voxweigh.casework import verbal_scale
from voxweigh.report.document import Block, Bullets, Heading, Paragraph, Table
from voxweigh.search.identify import Candidate, Identification, shared_notes

CANDIDATES_HEADER = ("Candidate", "LR", "log10 LR", "Note")


def candidate_blocks(found: Sequence[Identification]) -> Iterator[Block]:
    shared = shared_notes(found)
    for each in found:
        yield Heading(each.path)
        yield Paragraph(f"{each.decision} {each.error or ''}".strip())
        if each.candidates:
            yield Table(CANDIDATES_HEADER, [*map(candidate_row, each.candidates)])
        if own := [note for note in each.notes if note not in shared]:
            yield Bullets(own)
    if shared:
        yield from [Heading("All recordings")] * (len(found) > 1)
        yield Bullets(shared)


def candidate_row(candidate: Candidate) -> list[str]:
    if (value := candidate.log10_lr) is None:
        return [candidate.speaker, "", "", candidate.refused or ""]
    limit = "at the bound" * (value in (candidate.bounds or ()))
    return [candidate.speaker, verbal_scale.written(value), f"{value:+.2f}", limit]
