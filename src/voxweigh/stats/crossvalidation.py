"""Cross-validation that leaves both speakers of a trial out of every trained step.

Speakers fall into folds, and trials into blocks by their two folds. A block is scored by an
adaptation that saw neither fold. Its calibration, and the choice of adaptation, come from the
blocks that share no fold with it, scored by adaptations that saw none of the four.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
from threadpoolctl import ThreadpoolController

from voxweigh.arrays import Floats, Integers, Mask, numbered
from voxweigh.errors import UnsuitableError
from voxweigh.stats.adaptation import VARIANTS, Vectors, variant_scores
from voxweigh.stats.fusion import Fuser
from voxweigh.stats.metrics import convex_hull, log_cost, split_by_label

FOLDS = 7

# Scores (rows, streams, variants) of some trials, from training without some folds.
Scorer: TypeAlias = Callable[[frozenset[int], Integers], Floats]
# From a mask of speakers to hold out, their scores: (probes, models, streams, variants).
HeldOutScores: TypeAlias = Callable[[Mask], Floats]

_WORTHWHILE_GAIN = 0.07  # in Cllr-min, over a simpler variant
_RESAMPLES = 1000


@dataclass(frozen=True)
class CrossValidated:
    """The calibration of all the trials, and each trial's ln LR from one that never saw it."""

    fuser: Fuser
    variants: Integers
    ln_lr: Floats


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
    blocks = dict(fold_blocks(folds))

    def learn(left_out: frozenset[int]) -> tuple[Fuser, Integers]:
        kept = {block: rows for block, rows in blocks.items() if not block & left_out}
        rows = np.concatenate(list(kept.values()))
        scores = np.concatenate([scorer(left_out | block, part) for block, part in kept.items()])
        scored = np.isfinite(scores).all(axis=(1, 2))
        rows, scores = rows[scored], scores[scored]
        if same[rows].all() or not same[rows].any():
            raise UnsuitableError("Too few of the population's trials could be scored.")
        chosen = _best_variants(scores, same[rows])
        return fit(inputs(scores, chosen, rows), same[rows]), chosen

    def inputs(scores: Floats, chosen: Integers, rows: Integers) -> Floats:
        return np.column_stack([scores[:, np.arange(len(chosen)), chosen], covariates[rows]])

    ln_lr = np.zeros(len(same))
    for block, rows in blocks.items():
        fuser, chosen = learn(block)
        ln_lr[rows] = fuser(inputs(scorer(block, rows), chosen, rows))
    return CrossValidated(*learn(frozenset()), ln_lr)


def adapted_vectors(questioned: Vectors, known: Vectors, models: Vectors) -> HeldOutScores:
    q, k, m = _in_their_span(questioned, known, models)
    return lambda held: variant_scores(
        (q.of(~held), k.of(~held)), q.of(held).rows, m.of(held).rows
    )[:, :, None]


def held_out_scorer(
    matrices: HeldOutScores,
    speakers: tuple[Integers, Integers],
    pairs: Integers,
    speaker_folds: Integers,
    retention: Floats | None = None,
) -> Scorer:
    """`speakers` are those of the probes and the models that `pairs` index.

    `retention` (speakers,) shrinks same-speaker scores toward a stranger's.
    """

    pools = ThreadpoolController()

    @cache
    def scored(left_out: frozenset[int]) -> tuple[Integers, Floats]:
        held = np.isin(speaker_folds, list(left_out))
        probes, models = held[speakers[0]], held[speakers[1]]
        rows = np.flatnonzero(probes[pairs[:, 0]] & models[pairs[:, 1]])
        places = (np.cumsum(probes) - 1)[pairs[rows, 0]], (np.cumsum(models) - 1)[pairs[rows, 1]]
        # On matrices this small, BLAS's threads only wait for each other.
        with pools.limit(limits=1, user_api="blas"):
            scores = matrices(held)[places].astype(np.float32)
        owners = speakers[0][pairs[rows, 0]]
        same = owners == speakers[1][pairs[rows, 1]]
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
    return np.argsort(order) % FOLDS


def cllr_interval(ln_lr: Floats, speakers: Integers) -> tuple[float, float]:
    """A 95% interval for Cllr, from a bootstrap over speakers. `speakers` is (trials, 2)."""
    from_zero = numbered(speakers).reshape(speakers.shape)
    count = int(from_zero.max()) + 1
    same = from_zero[:, 0] == from_zero[:, 1]
    cells = from_zero[:, 0] * count + from_zero[:, 1]
    draws = np.random.default_rng(0).multinomial(count, np.ones(count) / count, _RESAMPLES) * 1.0
    totals = []
    for weights in (log_cost(np.where(same, -ln_lr, ln_lr)), np.ones(len(same))):
        table = np.bincount(cells, weights, count**2).reshape(count, count)
        own = table.diagonal()
        totals.append([draws @ own, np.vecdot(draws @ (table - np.diag(own)), draws)])
    costs, trials = np.array(totals)
    usable = trials.all(axis=0)
    low, high = np.quantile((costs[:, usable] / trials[:, usable]).mean(axis=0), (0.025, 0.975))
    return float(low), float(high)


def fold_blocks(folds: Integers) -> Iterator[tuple[frozenset[int], Integers]]:
    """The trials of each pair of folds."""
    codes = folds.min(axis=1) * FOLDS + folds.max(axis=1)
    for code in np.unique(codes).tolist():
        yield frozenset(divmod(code, FOLDS)), np.flatnonzero(codes == code)


def _best_variants(scores: Floats, same: Mask) -> Integers:
    chosen = []
    for system in scores.transpose(1, 2, 0):
        if (system == system[0]).all():
            system = system[:1]
        costs = [convex_hull(*split_by_label(variant, same)).cllr_min for variant in system]
        best = 0
        for variant, cost in enumerate(costs):
            if cost < (1 - _WORTHWHILE_GAIN) * costs[best] - 0.001:
                best = variant
        chosen.append(best)
    return np.array(chosen)


def _in_their_span(*sides: Vectors) -> list[Vectors]:
    """The same vectors in as few dimensions as they span, which leaves every cosine as it was."""
    rows = np.concatenate([side.rows for side in sides])
    if len(rows) < rows.shape[1] / 2:
        variances, axes = np.linalg.eigh((rows @ rows.T).astype(float))
        rows = (axes * np.sqrt(np.maximum(variances, 0)))[:, variances > 1e-5].astype(np.float32)
    parts = np.split(rows, np.cumsum([len(side.rows) for side in sides])[:-1])
    return [Vectors(part, side.speakers) for part, side in zip(parts, sides, strict=True)]
