"""Tables that name one recording a row."""

from voxweigh.audio.source import Source
from voxweigh.tables import Table
from voxweigh.trials.selections import read_sources


def listed_sources(table: Table) -> list[Source]:
    """Return each row's `path`, with the selection that its other columns make."""
    sources: list[Source] = []
    for row, found in enumerate(read_sources(table)):
        if len(found) != 1:
            raise table.error(row, f"its path names {len(found)} files. Name one.")
        sources += found
    return sources
