"""What a search of a gallery found, as the blocks of a report."""

from collections.abc import Iterator, Sequence

from voxweigh.casework import verbal_scale
from voxweigh.report.document import Block, Bullets, Heading, Paragraph, Table
from voxweigh.report.phrases import spans_text
from voxweigh.search.identifications import Candidate, Identification, shared_notes


def candidate_blocks(found: Sequence[Identification]) -> Iterator[Block]:
    shared = shared_notes(found)
    for each in found:
        yield Heading(each.label)
        if each.voices_searched > 1 and each.spans_s:
            yield Paragraph(f"Turns: {spans_text(each.spans_s)}.")
        yield Paragraph(f"{each.decision} {each.error or ''}".strip())
        if each.candidates:
            yield candidate_table(each)
        if own := [note for note in each.notes if note not in shared]:
            yield Bullets(own)
    if shared:
        if len(found) > 1:
            yield Heading("All recordings")
        yield Bullets(shared)


def candidate_table(found: Identification) -> Table:
    """Return the candidates. For one of several voices, it has the whole recording's LR too."""
    header = ["Candidate", "LR", "log10 LR", "Note"]
    rows = [_row(candidate) for candidate in found.candidates]
    if found.voices_searched > 1:
        header[1:3] = "LR, this voice", "log10 LR", "LR, whole recording"
        for row, candidate in zip(rows, found.candidates, strict=True):
            value = candidate.recording_log10_lr
            row.insert(3, "" if value is None else verbal_scale.written(value))
    for rank, row in enumerate(rows, 1):
        row.insert(0, str(rank))
    return Table(["Rank", *header], rows)


def _row(candidate: Candidate) -> list[str]:
    if (value := candidate.log10_lr) is None:
        return [candidate.speaker, "", "", candidate.refused or ""]
    # Bounds differ between candidates, so the LRs that are shown need not fall with the rank.
    at_bound = value in (candidate.bounds or ())
    limit = "at the bound; ranked by its LR before bounding" if at_bound else ""
    return [candidate.speaker, verbal_scale.written(value), f"{value:+.2f}", limit]
