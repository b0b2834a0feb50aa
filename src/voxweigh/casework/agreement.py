"""Do recordings that could hold one voice agree with each other?

This is a check on the material and no finding of the case. So a population is not simulated for it,
unless the primary system has no general calibration.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from voxweigh.findings import refusal
from voxweigh.population.basis import PopulationBasis, make_basis
from voxweigh.profiles.weighing import Basis, weigh
from voxweigh.trials.exhibit import Exhibit

_CLEAR_LOG10_LR = 1.0


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """Two questioned recordings, or two of one known `speaker`, weighed against each other.

    Attributes:
        first, second: The recordings' names.
        rows: Their places among the case's rows, from 0.
    """

    speaker: str | None
    first: str
    second: str
    rows: tuple[int, int]
    log10_lr: float | None
    refused: str | None

    @property
    def verdict(self) -> str | None:
        """`"agree"` from an LR of 10, `"disagree"` from 1/10, and `"unclear"` between them."""
        if self.log10_lr is None:
            return None
        if abs(self.log10_lr) < _CLEAR_LOG10_LR:
            return "unclear"
        return "agree" if self.log10_lr > 0 else "disagree"


def check_agreement(
    basis: Basis,
    exhibits: Mapping[int, Exhibit],
    names: Sequence[str],
    groups: Sequence[tuple[str | None, Sequence[int]]],
) -> list[Agreement]:
    """Weigh each pair of usable recordings within each group.

    Args:
        exhibits, names: By the number of the row.
        groups: Each known speaker with their rows, and None with the questioned ones.
    """
    usable = {row: exhibit for row, exhibit in exhibits.items() if exhibit.usable}
    trials = [
        (speaker, pair)
        for speaker, rows in groups
        for pair in combinations([row for row in rows if row in usable], 2)
    ]
    if not trials:
        return []
    if isinstance(basis, PopulationBasis) and basis.base.calibrated:
        general = basis.base.using([basis.base.primary.name])
        basis = make_basis(general, None, exact=True, bulk=False)
    places = {row: place for place, row in enumerate(usable)}
    weighed = weigh(
        basis,
        list(usable.values()),
        [[exhibit] for exhibit in usable.values()],
        np.array([[places[row] for row in pair] for _, pair in trials]),
        keep_profiles=False,
    )
    agreements = []
    for (speaker, pair), log10_lr, findings in zip(
        trials, weighed.log10_lr.tolist(), weighed.findings, strict=True
    ):
        reason = refusal(findings)
        agreements.append(
            Agreement(
                speaker=speaker,
                first=names[pair[0]],
                second=names[pair[1]],
                rows=pair,
                log10_lr=None if reason else log10_lr,
                refused=reason,
            )
        )
    return agreements


def odd_ones_out(agreement: Sequence[Agreement], rows: Sequence[int]) -> list[int]:
    """Return the rows whose mean log LR against the rest of these favours different speakers."""
    odd = []
    for row in rows:
        pairs = (each for each in agreement if row in each.rows and set(each.rows) <= set(rows))
        values = [each.log10_lr for each in pairs if each.log10_lr is not None]
        if values and np.mean(values) < 0:
            odd.append(row)
    return odd
