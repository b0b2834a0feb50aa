"""Naming one of many enrolled speakers, or none of them."""

import math

import numpy as np

from voxweigh.arrays import Floats

# With even odds that the speaker is enrolled at all, the best must be this many times likelier
# than all the other explanations together.
ODDS = 2.0

SHORTLIST = 30  # the fewest candidates that are weighed, where a gallery has so many

_TAIL_CHANCE = 0.01


def required_log10_lr(voices: int) -> float:
    """The least LR that names one of so many voices.

    A stranger passes a calibrated LR of x at most once in x tries (Markov's inequality), so a
    threshold that grows with the gallery keeps the share of strangers who are named from growing.
    """
    return math.log10(ODDS * voices)


def names_best(ranked: Floats, voices: int, bound: float) -> bool:
    """Whether the first of these falling, unbounded log10 LRs names its speaker.

    `ranked` holds the best of a gallery of `voices`. Past `bound` no validation supports the
    calibration, so there the best must also stand clear of the gallery's own runners-up.
    """
    rivals = np.logaddexp.reduce(np.log(10) * ranked[1:], initial=math.log(voices)) / np.log(10)
    if ranked[0] < math.log10(ODDS) + rivals or bound <= 0:
        return False
    if required_log10_lr(voices) <= bound:
        return True
    return _chance_of_lead(ranked[:SHORTLIST]) < _TAIL_CHANCE


def _chance_of_lead(ranked: Floats) -> float:
    """How often the best stranger leads by so much, where the scores' tail is exponential.

    The gaps between ranks, times their rank, are then independent and alike (Rényi 1953).
    """
    gaps = -np.diff(ranked) * np.arange(1, len(ranked))
    return float((1 + gaps[0] / max(gaps[1:].sum(), 1e-9)) ** -(len(gaps) - 1)) if len(gaps) else 1
