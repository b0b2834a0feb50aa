"""A likelihood ratio in words, designed to follow the ENFSI guideline of 2015."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

from voxweigh.errors import InputError

Scale: TypeAlias = Sequence[tuple[float, str]]

# Each band runs up to its LR, either way.
VERBAL_SCALE: Scale = (
    (2, "no"),
    (10, "weak"),
    (100, "moderate"),
    (1000, "moderately strong"),
    (10_000, "strong"),
    (1_000_000, "very strong"),
    (math.inf, "extremely strong"),
)
SAME = "the known speaker is the one in the questioned recording"
DIFFERENT = "the questioned speaker is another, unrelated adult of the same sex"
DIFFERENT_IN_POPULATION = (
    "the questioned speaker is another, unrelated person of the same sex, like those in the "
    "reference population"
)
DIFFERENT_IN_COHORT = (
    "the questioned speaker is another, unrelated person of the same sex, like those in the cohort"
)


def times(log10_lr: float) -> float:
    """The LR or its inverse, whichever is 1 or more, rounded toward 1 to two figures."""
    step = 10.0 ** (math.floor(abs(log10_lr) + 1e-9) - 1)
    return round(math.floor(10 ** abs(log10_lr) / step + 1e-6) * step, 1)


def written(log10_lr: float) -> str:
    """Such as ``240``, or ``1/35`` for an LR below 1."""
    size = times(log10_lr)
    number = f"{size:,.1f}".removesuffix(".0")
    return f"1/{number}" if log10_lr < 0 and size > 1 else number


def verbal(
    log10_lr: float,
    scale: Scale = VERBAL_SCALE,
    favoured: tuple[str, str] = (
        "the same-speaker proposition",
        "the different-speaker proposition",
    ),
) -> str:
    """Return the LR's band in words. `favoured` names what an LR above and below 1 supports."""
    band = next(number for number, (top, _) in enumerate(scale) if times(log10_lr) <= top)
    if not band:
        return f"{scale[0][1]} support for either proposition"
    return f"{scale[band][1]} support for {favoured[0] if log10_lr > 0 else favoured[1]}"


def statement(log10_lr: float, same: str = SAME, different: str = DIFFERENT) -> str:
    """The direction of the evidence in one sentence, about the recordings and not the speaker."""
    if times(log10_lr) == 1:
        return f"The recordings are about as probable if {same} as if {different}."
    first, second = (same, different) if log10_lr > 0 else (different, same)
    return (
        f"The recordings are about {written(abs(log10_lr))} times as probable if {first} "
        f"as if {second}."
    )


def parse_scale(text: str) -> Scale:
    """From bands such as ``"2=no,10=weak,100=moderate,strong"``."""
    *bands, last = (part.strip() for part in text.split(","))
    try:
        scale = [(float(top), word.strip()) for top, word in (band.split("=") for band in bands)]
    except ValueError:
        scale = []
    tops = [1, *(top for top, _ in scale), math.inf]
    if not scale or "=" in last or not all(a < b for a, b in pairwise(tops)):
        raise InputError(
            "Write the verbal scale with rising limits, like 2=no,10=weak,100=moderate,strong."
        )
    return [*scale, (math.inf, last)]
