"""Combining listeners' ratings into one score a trial (Schmidt-Nielsen and Crystal 1998).

A calibrated method replaces each rating by a value learnt for that listener, and then averages.
Each listener's counts are drawn toward those of all listeners, so that a rating which someone
seldom gave has a finite value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, numbered, sigmoid
from voxweigh.stats.fusion import held_out_ln_lr
from voxweigh.stats.metrics import Hull, convex_hull, split_by_label

FOLDS = 5

_MOST_LEVELS = 12  # a finer scale is cut into quantiles
_PRIOR_RATINGS = 10.0  # how many ratings of each class a listener borrows from everyone
_PRIOR_RATINGS_IN_SAMPLE = 0.01
_LARGEST_PANEL = 32
_DRAWN_RATINGS = 4_000_000
_REGULARISATION = 1e-3


@dataclass(frozen=True)
class Ratings:
    """One entry for each response. Listeners and trials are numbered from 0 without gaps.

    Attributes:
        value: Higher means more alike.
        same: For each trial, whether its speakers are one.
    """

    listener: Integers
    trial: Integers
    value: Floats
    same: Mask

    @cached_property
    def panel_sizes(self) -> Integers:
        """The number of responses to each trial."""
        return np.bincount(self.trial)

    def mean(self, values: Floats) -> Floats:
        """Return the mean over each trial of a value for each response."""
        return np.bincount(self.trial, values) / self.panel_sizes

    def median(self) -> Floats:
        """Return each trial's median rating."""
        ordered = self.value[np.lexsort((self.value, self.trial))]
        first, sizes = np.cumsum(self.panel_sizes) - self.panel_sizes, self.panel_sizes
        middle: Floats = (ordered[first + (sizes - 1) // 2] + ordered[first + sizes // 2]) / 2
        return middle


def hull_of(scores: Floats, same: Mask) -> Hull:
    """Return the ROC convex hull. Scores that differ only by rounding error count as ties."""
    return convex_hull(*split_by_label(np.round(scores, 9), same))


def trial_folds(same: Mask, groups: Integers | None = None) -> Integers:
    """Return a fold for each trial.

    Trials of one group stay together if there are enough groups. Otherwise each class is spread
    evenly over the folds.
    """
    rng = np.random.default_rng(0)
    if groups is not None:
        distinct, numbers = np.unique(groups, return_inverse=True)
        if len(distinct) >= 2 * FOLDS:
            return np.asarray(rng.permutation(len(distinct))[numbers] % FOLDS)
    folds = np.empty(len(same), int)
    folds[np.lexsort((rng.random(len(same)), same))] = np.arange(len(same)) % FOLDS
    return folds


def panel_scores(ratings: Ratings, folds: Integers) -> dict[str, Floats]:
    """Return each method's score for each trial. Those named `_in_sample` have seen the answers.

    The other calibrated methods score each fold with values that were learnt on the rest.
    """
    scores = {
        "mean": ratings.mean(ratings.value),
        "median": ratings.median(),
        "z_score": ratings.mean(_z_scores(ratings)),
    }
    level, centres = _levels(ratings.value)
    shape = 2, int(ratings.listener.max()) + 1, len(centres)
    truth = ratings.same[ratings.trial].astype(int)
    cells = np.ravel_multi_index((truth, ratings.listener, level), shape)

    def count_ratings(used: Integers) -> Floats:
        return np.bincount(used, minlength=np.prod(shape)).reshape(shape).astype(float)

    counts = count_ratings(cells)
    methods: dict[str, Callable[[Floats], Floats]] = {
        "minimum_variance": lambda shares: (shares[1] - shares[0]) / shares.sum(axis=0),
        "log_likelihood": lambda shares: np.log(shares[1] / shares[0]),
        "logistic": lambda shares: _logistic_values(shares, centres),
    }
    held_out = {name: np.empty(len(cells)) for name in methods}
    fold_of_rating = folds[ratings.trial]
    for fold in range(FOLDS):
        rows = np.flatnonzero(fold_of_rating == fold)
        shares = _shares(counts - count_ratings(cells[rows]), _PRIOR_RATINGS)
        for name, method in methods.items():
            held_out[name][rows] = method(shares)[ratings.listener[rows], level[rows]]
    shares = _shares(counts, _PRIOR_RATINGS_IN_SAMPLE)
    for name, method in methods.items():
        scores[name] = ratings.mean(held_out[name])
        scores[f"{name}_in_sample"] = ratings.mean(method(shares)[ratings.listener, level])
    return scores


def eer_by_panel_size(ratings: Ratings) -> dict[int, float]:
    """Return for each n the EER of the mean of n listeners, averaged over random panels.

    Every size is measured on the same trials: those heard by the largest panel that at least half
    of the trials of each class had.
    """
    listeners = int(ratings.listener.max()) + 1
    pairs, pair = np.unique(ratings.trial * listeners + ratings.listener, return_inverse=True)
    trial, value = pairs // listeners, np.bincount(pair, ratings.value) / np.bincount(pair)
    heard = np.bincount(trial)
    largest = int(
        min(_LARGEST_PANEL, np.median(heard[ratings.same]), np.median(heard[~ratings.same]))
    )
    used = heard >= largest
    places = (np.cumsum(heard) - heard)[used, None] + np.arange(largest)
    rng, rates = np.random.default_rng(0), []
    for _ in range(int(np.clip(_DRAWN_RATINGS // len(value), 3, 30))):
        drawn = value[np.argsort(trial + rng.random(len(trial)))[places]]
        rates.append([hull_of(sums, ratings.same[used]).eer for sums in drawn.cumsum(axis=1).T])
    return dict(enumerate(np.mean(rates, axis=0).tolist(), 1))


def fused(scores: Floats, same: Mask, folds: Integers) -> Floats | None:
    """Fuse the columns of `scores` into held-out ln LRs; None if a fold has a whole class."""
    return held_out_ln_lr(scores, same, folds[:, None], regularisation=_REGULARISATION)


def _z_scores(ratings: Ratings) -> Floats:
    """Return each rating in standard deviations from its listener's mean."""
    counts = np.bincount(ratings.listener)
    centred = (
        ratings.value - (np.bincount(ratings.listener, ratings.value) / counts)[ratings.listener]
    )
    spread = np.sqrt(np.bincount(ratings.listener, centred**2) / counts)
    scaled: Floats = centred / np.maximum(spread, 1e-6 * np.ptp(ratings.value))[ratings.listener]
    return scaled


def _levels(values: Floats) -> tuple[Integers, Floats]:
    """Return each rating's step on the scale, and each step's mean in standard units."""
    steps, level = np.unique(values, return_inverse=True)
    if len(steps) > _MOST_LEVELS:
        edges = np.quantile(values, np.arange(1, _MOST_LEVELS) / _MOST_LEVELS)
        level = numbered(np.searchsorted(edges, steps)).astype(int)[level]
    centres = np.bincount(level, values) / np.bincount(level)
    return level, (centres - values.mean()) / values.std()


def _shares(counts: Floats, prior_ratings: float) -> Floats:
    """Return P(rating | class, listener) from counts of shape (classes, listeners, levels)."""
    everyone = counts.sum(axis=1, keepdims=True) + 0.5
    smoothed = counts + prior_ratings * everyone / everyone.sum(axis=2, keepdims=True)
    shares: Floats = smoothed / smoothed.sum(axis=2, keepdims=True)
    return shares


def _logistic_values(shares: Floats, centres: Floats) -> Floats:
    """Return ln LRs (listeners, levels) from a class-balanced logistic fit for each listener.

    All listeners are fitted at once, by Newton's method.
    """
    powers = np.vander(centres, 3, increasing=True)
    ln_lr, total = np.zeros(shares.shape[1:]), shares.sum(axis=0)
    active = np.arange(len(ln_lr))
    for _ in range(30):
        probability = sigmoid(ln_lr[active])
        expected = total[active] * probability
        # Each listener's gradient, and the distinct entries of their 2 by 2 Hessian.
        g0, g1 = ((expected - shares[1, active]) @ powers[:, :2]).T
        h0, h1, h2 = ((expected * (1 - probability) + 1e-9) @ powers).T
        step = np.column_stack([h2 * g0 - h1 * g1, h0 * g1 - h1 * g0])
        change = step @ powers[:, :2].T / np.maximum(h0 * h2 - h1**2, 1e-30)[:, None]
        size = np.abs(change).max(axis=1)
        ln_lr[active] -= change / np.maximum(size / 4, 1)[:, None]
        active = active[size > 1e-6]
        if not len(active):
            break
    return ln_lr
