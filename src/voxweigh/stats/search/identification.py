"""Naming one of many enrolled speakers, or none of them."""

import math
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, rows_by
from voxweigh.stats.metrics import LN10

SHORTLIST = 30  # the fewest candidates that are weighed, where a gallery has so many

# With even odds that the speaker is enrolled at all, the best must be this many times likelier
# than all the other explanations together.
_ODDS = 2
_LEAST_LR = 10  # so that a tiny gallery does not name on weak evidence
_TAIL_CHANCE = 0.01
_FEWEST_WITH_A_TAIL = 100  # in a smaller gallery, the runners-up are just ordinary strangers
_GALLERY_SIZES = (2, 5, 10, 20, 50, 100, 200, 500, 1000)
_DRAWS = 1000


def required_log10_lr(voices: int) -> float:
    """The least LR that names one of so many voices.

    A stranger passes a calibrated LR of x at most once in x tries (Markov's inequality), so a
    threshold that grows with the gallery keeps the share of strangers who are named from growing.
    """
    return math.log10(max(_LEAST_LR, _ODDS * voices))


def any_voice(log10_lr: Floats, voices: int) -> float:
    """Return the log10 LR that a speaker is one of a recording's `voices`, against none of them.

    If each voice is as likely as any other to be that speaker, the law of total probability makes
    it the mean of the voices' own LRs. A voice that has none in `log10_lr` counts as LR 1.
    """
    total = np.sum(10.0**log10_lr) + (voices - len(log10_lr))
    return math.log10(total / voices)


def names_best(ranked: Floats, voices: int, bound: float) -> bool:
    """Whether the first of these falling, unbounded log10 LRs names its speaker.

    `ranked` holds the best of a gallery of `voices`. Past `bound` no validation supports the
    calibration, so there the best must also stand clear of the gallery's own runners-up.
    """
    others = np.append(ranked[1:] + math.log10(_ODDS), required_log10_lr(voices))
    if ranked[0] < np.logaddexp.reduce(LN10 * others) / LN10 or bound <= 0:
        return False
    if required_log10_lr(voices) <= bound:
        return True
    if voices <= _FEWEST_WITH_A_TAIL and bound >= math.log10(_LEAST_LR):
        return True
    return _chance_of_lead(ranked[:SHORTLIST]) < _TAIL_CHANCE


def _chance_of_lead(ranked: Floats) -> float:
    """How often the best stranger leads by so much, where the scores' tail is exponential.

    The gaps between ranks, times their rank, are then independent and alike (Rényi 1953).
    """
    gaps = -np.diff(ranked) * np.arange(1, len(ranked))
    return float((1 + gaps[0] / max(gaps[1:].sum(), 1e-9)) ** -(len(gaps) - 1)) if len(gaps) else 1


@dataclass(frozen=True)
class IdentificationRates:
    """For galleries of so many `speakers`, as fractions.

    Attributes:
        rank1: Closed set: the enrolled speaker comes first.
        named_rightly, named_wrongly: Open set: an enrolled speaker gets their name, or another's.
        strangers_named: Open set: someone who is not enrolled gets a name.
    """

    speakers: int
    rank1: float
    named_rightly: float
    named_wrongly: float
    strangers_named: float


def identification_rates(
    probes: Integers, speakers: Integers, outcomes: Floats
) -> list[IdentificationRates]:
    """Rates of `names_best` in galleries drawn from trials, for each size that they allow.

    A trial has the number of its probe, its two `speakers` (trials, 2), and `outcomes` (trials, 2):
    in log10, its LR before bounding and its upper bound. A refused trial is NaN, and then nobody
    is named. A tie for the first place counts as an error.
    """
    rng, draws = np.random.default_rng(0), []
    same = speakers[:, 0] == speakers[:, 1]
    rows_of = [rows for rows in rows_by(probes) if 0 < same[rows].sum() < len(rows)]
    for number in rng.integers(len(rows_of), size=_DRAWS) if rows_of else ():
        rows = rng.permutation(rows_of[number])
        others = rows[~same[rows]]
        each_once = rng.permutation(np.unique(speakers[others, 1], return_index=True)[1])
        draws.append(outcomes[[rows[same[rows]][0], *others[each_once]]])
    rates = []
    for size in _GALLERY_SIZES:
        found = [_outcome(each[: size + 1]) for each in draws if len(each) > size]
        if len(found) >= _DRAWS / 3:
            rates.append(IdentificationRates(size, *np.mean(found, axis=0).tolist()))
    return rates


def _outcome(trials: Floats) -> tuple[bool, bool, bool, bool]:
    """The first trial is the speaker's own. With it the gallery leaves out the last."""
    first = bool(trials[0, 0] > np.fmax.reduce(trials[1:-1, 0], initial=-np.inf))
    enrolled, stranger = _names(trials[:-1]), _names(trials[1:])
    return first, enrolled and first, enrolled and not first, stranger


def _names(gallery: Floats) -> bool:
    ranked = gallery[np.argsort(-gallery[:, 0])[:SHORTLIST]]
    return not np.isnan(ranked).any() and names_best(ranked[:, 0], len(gallery), ranked[0, 1])
