"""Calibration that depends on the recordings' conditions and on how unfamiliar they are.

Strangers who share an accent or a channel that training never met score too high. Trials from
left-out corpora show by how much, for a given novelty. That shift is taken off the score, and the
LR is weakened by the extra spread that remains. Both use different-speaker trials alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from voxweigh.arrays import Floats, Mask
from voxweigh.stats.logistic import fit_logistic

_REGULARISATION = 2e-4
_FOLLOWER_PENALTY, _LEAST_WEIGHT = 0.02, 0.05
_LEAST_CAUTION = 0.2  # a handful of corpora cannot show how far the next one will stray
_MOST_SHIFT = 0.6  # of the way from a typical stranger's score to the ceiling


@dataclass(frozen=True)
class Evidence:
    """What is known of each of n trials.

    Attributes:
        scores: Shape (n, k), for k score streams.
        novelty: For each stream, how far both sides lie from its training data: (n, k), from 0.
        terms: Functions of the conditions, (n, d). The first is constant, and the last is
            1 - 1 / the number of known recordings.
        clearness: From 0 to 1, how much of a voice survives the conditions: (n,).
    """

    scores: Floats
    novelty: Floats
    terms: Floats
    clearness: Floats


@dataclass(frozen=True)
class Calibration:
    """Per stream: a stranger's score, the highest usual score, and the shift's coefficients."""

    baseline: Floats
    ceiling: Floats
    shift: Floats
    caution: Floats
    coefficients: Floats

    @classmethod
    def fit(cls, evidence: Evidence, same: Mask, weights: Floats) -> "Calibration":
        root = np.sqrt(weights[~same, None])
        shifts, cautions, baselines = [], [], []
        for scores, novelty in zip(evidence.scores.T, evidence.novelty.T, strict=True):
            drivers = _shift_terms(novelty, evidence.clearness)[~same]
            inputs = np.hstack([drivers, evidence.terms[~same]])
            fitted = _least_squares(inputs, scores[~same], root)
            shifts.append(fitted[: drivers.shape[1]])
            baselines.append(
                np.average(scores[~same] - drivers @ shifts[-1], weights=root[:, 0] ** 2)
            )
            spread = (scores[~same] - inputs @ fitted) ** 2
            powers = np.vander(novelty[~same] ** 2, 2, increasing=True)
            usual, extra = _least_squares(powers, spread, root)
            cautions.append(max(extra / max(usual, 1e-12), _LEAST_CAUTION))
        ceiling = np.quantile(evidence.scores[same], 0.999, axis=0)
        parts = np.array(baselines), ceiling, np.array(shifts), np.array(cautions)
        inputs = cls(*parts, np.empty(0)).terms(evidence)
        return cls(
            *parts, fit_logistic(inputs, same, weights=weights, regularisation=_REGULARISATION)
        )

    def ln_lr(self, evidence: Evidence) -> Floats:
        """Before bounding and weakening."""
        return self.terms(evidence) @ self.coefficients

    def trust(self, evidence: Evidence) -> Floats:
        """The factor, from 0 to 1, by which each trial's log LR and bounds are weakened."""
        trust: Floats = 1 / (1 + (self.caution * evidence.novelty**2).mean(axis=1))
        return trust

    def terms(self, evidence: Evidence) -> Floats:
        """What the `coefficients` multiply, shape (trials, coefficients)."""
        drivers = _shift_terms(evidence.novelty, evidence.clearness[:, None])
        # A stream that never varied in training, such as word choice, counts for nothing.
        reach = np.where(self.ceiling > self.baseline + 1e-9, self.ceiling - self.baseline, np.inf)
        shift = np.clip(np.vecdot(drivers, self.shift) / reach, 0, _MOST_SHIFT)
        # What two recordings share lifts low scores most, and one near the ceiling hardly at all.
        scores = ((evidence.scores - self.baseline) / reach - shift) / (1 - shift)
        return np.hstack([evidence.terms, *(evidence.terms * s[:, None] for s in scores.T)])


@dataclass(frozen=True)
class StackedCalibration:
    """Fuses systems that each have their own calibration, by a weight for each.

    The first one leads. The others must earn a positive weight, so that they cannot spoil it.
    """

    parts: Sequence[Calibration]
    weights: Floats

    @staticmethod
    def inputs(ln_lrs: Floats, trusts: Floats) -> Floats:
        """From each system's ln LR and trust, both (trials, systems)."""
        return np.column_stack([ln_lrs[:, 0], (ln_lrs * trusts)[:, 1:]])

    @staticmethod
    def fit_weights(inputs: Floats, same: Mask, trial_weights: Floats) -> Floats:
        lead, earned = inputs[:, 0], np.zeros(inputs.shape[1] - 1)
        kept = np.ones(len(earned), bool)
        while kept.any():
            free = np.column_stack([lead, inputs[:, 1:][:, kept]])
            pull = np.r_[0, np.full(kept.sum(), _FOLLOWER_PENALTY)]
            found = fit_logistic(
                free, same, weights=trial_weights, regularisation=_REGULARISATION, penalties=pull
            )
            if found[1:].min() >= _LEAST_WEIGHT:
                earned[kept] = found[1:]
                return np.concatenate([found[:1], earned])
            kept[np.flatnonzero(kept)[found[1:].argmin()]] = False
        return np.concatenate([[1.0], earned])

    @property
    def coefficients(self) -> Floats:
        return self.weights

    def ln_lr(self, evidence: Evidence) -> Floats:
        return self.terms(evidence) @ self.weights

    def terms(self, evidence: Evidence) -> Floats:
        own = list(zip(self.parts, self._shares(evidence), strict=True))
        ln_lrs = np.column_stack([part.ln_lr(share) for part, share in own])
        trusts = np.column_stack([part.trust(share) for part, share in own])
        return self.inputs(ln_lrs, trusts)

    def trust(self, evidence: Evidence) -> Floats:
        return self.parts[0].trust(self._shares(evidence)[0])

    def _shares(self, evidence: Evidence) -> list[Evidence]:
        edges = np.cumsum([0, *(len(part.baseline) for part in self.parts)])
        return [
            replace(evidence, scores=evidence.scores[:, a:b], novelty=evidence.novelty[:, a:b])
            for a, b in pairwise(edges)
        ]


def _shift_terms(novelty: Floats, clearness: Floats) -> Floats:
    levelled = 3 * np.tanh(novelty / 3)
    return np.stack([levelled, levelled * clearness], axis=-1)


def _least_squares(inputs: Floats, targets: Floats, root_weights: Floats) -> Floats:
    return np.linalg.lstsq(inputs * root_weights, targets * root_weights[:, 0])[0]
