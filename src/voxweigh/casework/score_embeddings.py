"""A table of trials whose cells name stored embeddings in place of recordings."""

import re

import numpy as np

from voxweigh.audio.source import SETTINGS, Source
from voxweigh.encoders.embedding_files import Embeddings
from voxweigh.errors import InputError
from voxweigh.population.embedded import look_up, weigh_embedded
from voxweigh.population.manifest import ROLES
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import Weighed
from voxweigh.tables import Table


def weigh_table(profile: Profile, embeddings: Embeddings, table: Table) -> Weighed:
    """Weigh each row. A known cell may name several embeddings, with `;` or `|` between them."""
    selections = [name for name in (*SETTINGS, "start", "end") if name != "overrule"]
    for title in (f"{role}_{name}" for role in ROLES for name in selections):
        if any(table.column(title)):
            raise InputError(
                f"{table.path}: its column {title} selects from audio, and an embedding has none. "
                "Give each selection an embedding of its own, and remove the column."
            )
    questioned, at_questioned = np.unique(table.column("questioned"), return_inverse=True)
    rows = list(zip(table.column("known"), table.column("known_overrule"), strict=True))
    known = {row: place for place, row in enumerate(dict.fromkeys(rows))}
    groups = [_names_in(cell, embeddings) for cell, _ in known]
    found = look_up(embeddings, [*questioned.tolist(), *(n for group in groups for n in group)])
    return weigh_embedded(
        profile,
        [found[name] for name in questioned.tolist()],
        [[found[name] for name in group] for group in groups],
        np.column_stack([at_questioned, [known[row] for row in rows]]),
        [Source(cell, overrule=codes).overruled for cell, codes in known],
    )


def _names_in(cell: str, embeddings: Embeddings) -> list[str]:
    names = [part.strip() for part in re.split(r"[;|]", cell) if part.strip()]
    return names if names and cell not in embeddings.vectors else [cell]
