"""Tables that name one recording a row."""

from voxweigh.audio.source import Source
from voxweigh.tables import Table
from voxweigh.trials.trial_lists import row_sources, setting_columns


def listed_sources(table: Table) -> list[Source]:
    """Each row's `path`, with the selection that its other columns make."""
    settings = setting_columns(table)
    sources = []
    for row, cell in enumerate(table.column("path")):
        found = list(row_sources(table, row, cell, {k: v[row] for k, v in settings.items()}))
        if len(found) != 1:
            raise table.error(row, f"its path names {len(found)} files. Name one.")
        sources += found
    return sources
