"""Each listener's own errors and bias."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from voxweigh.arrays import Floats, Mask, rows_by
from voxweigh.stats.ratings.panels import Ratings, hull_of


@dataclass(frozen=True)
class Listener:
    """One listener's results. A rate is None if the listener heard no trial that it needs.

    Attributes:
        error: The share of wrong decisions. A response at the threshold counts as half wrong.
        bias: The criterion c of detection theory. Above 0 is strict: slow to say "same".
    """

    responses: int
    error: float
    miss: float | None
    false_alarm: float | None
    eer: float | None
    d_prime: float | None
    bias: float | None
    median_response_ms: float | None


def each_listener(ratings: Ratings, threshold: float, times_ms: Floats) -> list[Listener]:
    """Return the results of each listener, in the order of their numbers.

    Args:
        ratings: All responses.
        threshold: Ratings above it count as "same".
        times_ms: The time that each response took, or NaN.
    """
    same = ratings.same[ratings.trial]
    return [
        _listener(ratings.value[rows], same[rows], threshold, times_ms[rows])
        for rows in rows_by(ratings.listener)
    ]


def _listener(values: Floats, same: Mask, threshold: float, times_ms: Floats) -> Listener:
    said_same = np.heaviside(values - threshold, 0.5)
    targets, foils = int(same.sum()), int((~same).sum())
    hits, false_alarms = float(said_same @ same), float(said_same @ ~same)
    # Half a response on each side keeps a perfect listener's d' finite (Hautus 1995).
    z_hit = NormalDist().inv_cdf((hits + 0.5) / (targets + 1))
    z_false = NormalDist().inv_cdf((false_alarms + 0.5) / (foils + 1))
    heard_both = targets > 0 and foils > 0
    times_ms = times_ms[~np.isnan(times_ms)]
    return Listener(
        responses=len(values),
        error=(targets - hits + false_alarms) / len(values),
        miss=1 - hits / targets if targets else None,
        false_alarm=false_alarms / foils if foils else None,
        eer=hull_of(values, same).eer if heard_both else None,
        d_prime=z_hit - z_false if heard_both else None,
        bias=-(z_hit + z_false) / 2 if heard_both else None,
        median_response_ms=float(np.median(times_ms)) if len(times_ms) else None,
    )
