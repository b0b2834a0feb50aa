"""A laboratory's acceptance criteria, and whether a validation meets them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from voxweigh.errors import InputError
from voxweigh.profiles.validation import Validation


class Measure(NamedTuple):
    """What a criterion can be set on. A count must reach its limit, and a cost stay within it."""

    description: str
    of: Callable[[Validation], float]
    is_count: bool = False


MEASURES = {
    "cllr": Measure("Cllr", lambda found: found.cllr),
    "cllr_high": Measure("Upper end of Cllr's 95% interval", lambda found: found.cllr_interval[1]),
    "cllr_min": Measure("Cllr-min", lambda found: found.cllr_min),
    "calibration_loss": Measure("Cllr less Cllr-min", lambda found: found.cllr - found.cllr_min),
    "eer": Measure("Equal error rate", lambda found: found.eer),
    "misleading_same": Measure(
        "Share of same-speaker LRs below 1", lambda found: found.misleading_same
    ),
    "misleading_different": Measure(
        "Share of different-speaker LRs above 1", lambda found: found.misleading_different
    ),
    "speakers": Measure("Speakers with same-speaker trials", lambda found: found.speakers, True),
    "speaker_pairs": Measure(
        "Pairs of different speakers", lambda found: found.speaker_pairs, True
    ),
}


@dataclass(frozen=True)
class Criterion:
    """One of `MEASURES`, with the laboratory's `limit` and what was `measured`."""

    name: str
    limit: float
    measured: float
    passed: bool


def check_limits(limits: Mapping[str, float]) -> None:
    """Refuse criteria that name no measure, or that no validation could fail."""
    for name, limit in limits.items():
        if name not in MEASURES:
            raise InputError(
                f"There is no acceptance criterion {name[:40]!r}. Use {', '.join(MEASURES)}."
            )
        if (
            isinstance(limit, bool)
            or not isinstance(limit, int | float)
            or not 0 <= limit < math.inf
        ):
            raise InputError(f"The acceptance criterion {name} must be a number, from 0.")
        if limit > 1 and not MEASURES[name].is_count:
            raise InputError(
                f"The acceptance criterion {name} must be at most 1. Write 0.05 for 5%."
            )


def judge(found: Validation, limits: Mapping[str, float]) -> list[Criterion]:
    criteria = []
    for name, limit in limits.items():
        measured = MEASURES[name].of(found)
        passed = measured >= limit if MEASURES[name].is_count else measured <= limit
        criteria.append(Criterion(name, limit, measured, bool(passed)))
    return criteria
