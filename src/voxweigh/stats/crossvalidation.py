"""Cross-validation that leaves both speakers of a trial out of every trained step.

Speakers fall into folds, and trials into blocks by their two folds. A block is scored by an
adaptation that saw neither fold. Its calibration, and the choice of adaptation, come from the
blocks that share no fold with it, scored by adaptations that saw none of the four.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
from threadpoolctl import ThreadpoolController

from voxweigh.arrays import Floats, Integers, Mask, numbered
from voxweigh.errors import UnsuitableError
from voxweigh.stats.adaptation import VARIANTS, Vectors, variant_scores
from voxweigh.stats.folds import Split, fold_blocks, leave_speakers_out
from voxweigh.stats.fusion import Fuser
from voxweigh.stats.metrics import convex_hull, log_cost, split_by_label
from voxweigh.stats.pairs import in_use

FOLDS = 7

# Scores (rows, streams, variants) of some trials, from training without some folds.
Scorer: TypeAlias = Callable[[frozenset[int], Integers], Floats]
# From a mask of speakers to hold out and their pairs, scores (pairs, streams, variants).
HeldOutScores: TypeAlias = Callable[[Mask, Integers], Floats]

_thread_pools = cache(ThreadpoolController)

_MANY_SPEAKERS = 150
_WORTHWHILE_GAIN = 0.07  # in Cllr-min, over a simpler variant
_RESAMPLES = (10, 100)  # in rounds, to bound memory


@dataclass(frozen=True)
class CrossValidated:
    """The calibration of all the trials, and each trial's ln LR from one that never saw it.

    `scores` (trials, streams) are the held-out scores to which `fuser` was fitted.
    """

    fuser: Fuser
    variants: Integers
    ln_lr: Floats
    scores: Floats


def cross_validate(
    scorer: Scorer,
    folds: Integers,
    same: Mask,
    fit: Callable[[Floats, Mask], Fuser],
    *,
    covariates: Floats,
) -> CrossValidated:
    """From the folds of each trial's speakers, (trials, 2). `covariates` join the scores.

    A trial with a NaN score trains nothing, and its ln LR is NaN.
    """

    def learn(left_out: frozenset[int], training: Integers) -> tuple[Fuser, Integers]:
        blocks = [(block, training[part]) for block, part in fold_blocks(folds[training])]
        rows = np.concatenate([part for _, part in blocks])
        scores = np.concatenate([scorer(left_out | block, part) for block, part in blocks])
        scored = np.isfinite(scores).all(axis=(1, 2))
        labels = same[rows[scored]]
        if labels.all() or not labels.any():
            raise UnsuitableError("Too few of the population's trials could be scored.")
        chosen = np.array([_best_variant(each, same[rows]) for each in scores.swapaxes(0, 1)])
        return fit(inputs(scores[scored], chosen, rows[scored]), labels), chosen

    def inputs(scores: Floats, chosen: Integers, rows: Integers) -> Floats:
        return np.column_stack([scores[:, np.arange(len(chosen)), chosen], covariates[rows]])

    def predict(split: Split) -> Floats:
        fuser, chosen = learn(split.left_out, np.flatnonzero(split.training))
        return fuser(inputs(scorer(split.left_out, split.tested), chosen, split.tested))

    ln_lr = leave_speakers_out(folds, predict)
    fuser, variants = learn(frozenset(), np.arange(len(same)))

    def held_out_scores(split: Split) -> Floats:
        return scorer(split.left_out, split.tested)[:, np.arange(len(variants)), variants]

    return CrossValidated(fuser, variants, ln_lr, leave_speakers_out(folds, held_out_scores))


def adapted_vectors(questioned: Vectors, known: Vectors, models: Vectors) -> HeldOutScores:
    q, k, m = _in_their_span(questioned, known, models)

    def scores(held: Mask, pairs: Integers) -> Floats:
        probes, models, places = in_use(pairs)
        training = q.of(~held), k.of(~held)
        return variant_scores(training, q.rows[probes], m.rows[models], places)[:, None]

    return scores


def held_out_scorer(
    held_out: HeldOutScores,
    pairs: Integers,
    speakers: Integers,
    speaker_folds: Integers,
    retention: Floats | None = None,
) -> Scorer:
    """`pairs` of a probe and a model, and their `speakers`, are (trials, 2).

    `retention` (speakers,) shrinks same-speaker scores toward a stranger's.
    """

    @cache
    def scored(left_out: frozenset[int]) -> tuple[Integers, Floats]:
        held = np.isin(speaker_folds, list(left_out))
        rows = np.flatnonzero(held[speakers[:, 0]] & held[speakers[:, 1]])
        # On matrices this small, BLAS's threads only wait for each other.
        with _thread_pools().limit(limits=1, user_api="blas"):
            scores = held_out(held, pairs[rows]).astype(np.float32)
        owners = speakers[rows, 0]
        same = owners == speakers[rows, 1]
        if retention is not None and (usable := np.isfinite(scores).all(axis=(1, 2)) & ~same).any():
            strangers = np.median(scores[usable], axis=0)
            kept = retention[owners[same], None, None]
            scores[same] = strangers + (scores[same] - strangers) * kept
        return rows, np.broadcast_to(scores, (*scores.shape[:2], len(VARIANTS)))

    def scorer(left_out: frozenset[int], rows: Integers) -> Floats:
        available, scores = scored(left_out)
        return scores[np.searchsorted(available, rows)].astype(float)

    return scorer


def assign_folds(strata: Sequence[object]) -> Integers:
    """A fold for each speaker, spreading each stratum evenly."""
    order = np.argsort([str(stratum) for stratum in strata], kind="stable")
    return np.argsort(order) % fold_count(len(strata))


def fold_count(speakers: int) -> int:
    """Five folds take 30 fits where seven take 98, and of many speakers one fold is enough."""
    return FOLDS if speakers <= _MANY_SPEAKERS else 5


def cllr_interval(ln_lr: Floats, speakers: Integers) -> tuple[float, float]:
    """A 95% interval for Cllr, from a bootstrap over speakers. `speakers` is (trials, 2)."""
    from scipy.sparse import csr_array

    first, second = numbered(speakers).reshape(speakers.shape).T
    count, same = int(max(first.max(), second.max())) + 1, first == second
    tables = [
        (
            np.bincount(first[same], weights[same], count),
            csr_array((weights[~same], (first[~same], second[~same])), (count, count)),
        )
        for weights in (log_cost(np.where(same, -ln_lr, ln_lr)), np.ones(len(same)))
    ]
    rng, totals = np.random.default_rng(0), []
    for _ in range(_RESAMPLES[0]):
        draws = rng.multinomial(count, np.ones(count) / count, _RESAMPLES[1]) * 1.0
        totals.append([[draws @ own, np.vecdot(draws @ others, draws)] for own, others in tables])
    costs, trials = np.concatenate(totals, axis=-1)
    usable = trials.all(axis=0)
    low, high = np.quantile((costs[:, usable] / trials[:, usable]).mean(axis=0), (0.025, 0.975))
    return float(low), float(high)


def _best_variant(scores: Floats, same: Mask) -> int:
    """Choose one stream's variant, from its scores of shape (trials, variants).

    All the trials that it scored count, even those on which another stream abstains. A system is
    adapted once, so it must get the same variant alone and in every fusion.
    """
    scored = np.isfinite(scores).all(axis=1)
    variants, same = scores[scored].T, same[scored]
    if (variants == variants[0]).all():
        return 0
    costs = [convex_hull(*split_by_label(variant, same)).cllr_min for variant in variants]
    best = 0
    for variant, cost in enumerate(costs):
        if cost < (1 - _WORTHWHILE_GAIN) * costs[best] - 0.001:
            best = variant
    return best


def _in_their_span(*sides: Vectors) -> list[Vectors]:
    """The same vectors in as few dimensions as they span, which leaves every score as it was."""
    rows = np.concatenate([side.rows for side in sides])
    if len(rows) < rows.shape[1] / 2:
        variances, axes = np.linalg.eigh((rows @ rows.T).astype(float))
        rows = (axes * np.sqrt(np.maximum(variances, 0)))[:, variances > 1e-5].astype(np.float32)
    parts = np.split(rows, np.cumsum([len(side.rows) for side in sides])[:-1])
    return [Vectors(part, side.speakers) for part, side in zip(parts, sides, strict=True)]
