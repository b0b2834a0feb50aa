"""Calibration that depends on a trial's circumstances, such as noise or an unfamiliar channel.

    ln LR = slope * (score - threshold)

The threshold, and the logarithm of the slope, are linear in the circumstances. Scores below the
threshold have a slope of their own, because what makes strangers alike is not what makes one
speaker differ. So the LR always rises with the score, and tends to 1 where the slope is small.
All coefficients are fitted together, by the criterion of logistic regression.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from voxweigh.arrays import Floats, Mask, sigmoid
from voxweigh.stats.logistic import balanced_weights, fit_logistic

_REGULARISATION = 2e-4
_FOLLOWER_PENALTY, _LEAST_WEIGHT = 0.02, 0.05
_MOST_STEPS, _LEAST_GAIN = 60, 1e-6


@dataclass(frozen=True)
class SystemEvidence:
    """What one system makes of each of n trials.

    Attributes:
        scores: Shape (n, streams).
        circumstances: What the built-in calibration depends on, shape (n, circumstances).
        novelty: How far both sides lie from the system's training data or population, from 0.
        built_in_scores: Where the system was adapted to a population, its scores before that.
    """

    scores: Floats
    circumstances: Floats
    novelty: Floats
    built_in_scores: Floats | None = None


@dataclass(frozen=True)
class Evidence:
    """What is known of each of n trials.

    Attributes:
        systems: The part of each system that is to be fused, the strongest first.
        terms: Functions of the conditions, shape (n, terms). The first is constant, and the last
            is 1 - 1 / the number of known recordings.
        clearness: From 0 to 1, how much of a voice survives the conditions.
    """

    systems: Sequence[SystemEvidence]
    terms: Floats
    clearness: Floats

    @property
    def scores(self) -> Floats:
        """Every system's streams side by side."""
        return np.hstack([each.scores for each in self.systems])


class Calibrator(Protocol):
    """Takes evidence to a natural-log LR, before bounding."""

    @property
    def coefficients(self) -> Floats:
        """What an expert multiplies the `terms` by, to check a ln LR."""

    def terms(self, evidence: Evidence) -> Floats:
        """Return what the `coefficients` multiply, shape (trials, coefficients)."""

    def ln_lr(self, evidence: Evidence) -> Floats:
        """Return each trial's ln LR."""


@dataclass(frozen=True)
class Calibration:
    """One system's calibration. Each vector of coefficients starts with a constant.

    Attributes:
        stream_weights: Make one score of the system's streams.
        threshold: The coefficients of the score at which the LR is 1.
        log_slopes: The coefficients of the log slope: a row above the threshold, and one below.
        ranges: Each circumstance's least and greatest value in training, to which it is held.
    """

    stream_weights: Floats
    threshold: Floats
    log_slopes: Floats
    ranges: Floats

    @classmethod
    def fit(
        cls,
        scores: Floats,
        circumstances: Floats,
        same: Mask,
        *,
        weights: Floats | None = None,
        penalty: float = 1e-4,
        regularisation: float = _REGULARISATION,
    ) -> "Calibration":
        """Fit by Gauss-Newton steps, with both classes weighted equally.

        Args:
            scores, circumstances: Shapes (trials, streams) and (trials, circumstances).
            penalty: Pulls each standardised circumstance's effect toward 0.
            regularisation: As for `fit_logistic`.
        """
        score_mean, score_scale = _mean_and_scale(scores)
        mean, scale = _mean_and_scale(circumstances)
        problem = _Problem(
            (scores - score_mean) / score_scale, (circumstances - mean) / scale, penalty
        )
        targets = (same + regularisation) / (1 + 2 * regularisation)
        found = problem.solve(targets, balanced_weights(same, weights))
        streams, threshold, above, extra_below = problem.parts(found)

        def in_own_units(constant: float, effects: Floats) -> Floats:
            return np.concatenate([[constant - effects @ (mean / scale)], effects / scale])

        stream_weights = streams / score_scale
        return cls(
            stream_weights=stream_weights,
            threshold=in_own_units(threshold[0] + stream_weights @ score_mean, threshold[1:]),
            log_slopes=np.stack(
                [in_own_units(0, above), in_own_units(extra_below[0], above + extra_below[1:])]
            ),
            ranges=np.stack([circumstances.min(axis=0), circumstances.max(axis=0)]),
        )

    @property
    def coefficients(self) -> Floats:
        return np.append(self.stream_weights, -1)

    def terms(self, evidence: Evidence) -> Floats:
        (own,) = evidence.systems
        return self._terms(own.scores, own.circumstances)

    def ln_lr(self, evidence: Evidence) -> Floats:
        return self.terms(evidence) @ self.coefficients

    def __call__(self, scores: Floats, circumstances: Floats) -> Floats:
        """Return each trial's ln LR. The shapes are those of `fit`."""
        return self._terms(scores, circumstances) @ self.coefficients

    def _terms(self, scores: Floats, circumstances: Floats) -> Floats:
        """Each stream's score and the threshold, all times the slope."""
        inputs = np.column_stack([np.ones(len(scores)), np.clip(circumstances, *self.ranges)])
        threshold = inputs @ self.threshold
        above, below = np.exp(self.log_slopes @ inputs.T)
        slope = np.where(scores @ self.stream_weights >= threshold, above, below)
        terms: Floats = np.column_stack([scores, threshold]) * slope[:, None]
        return terms


@dataclass(frozen=True)
class StackedCalibration:
    """Fuses systems that each have their own calibration, by a weight for each one's ln LR.

    The first one leads. The others must earn a positive weight, so that they cannot spoil it.
    No weight exceeds 1, which would undo the caution of a system's own calibration.
    """

    parts: Sequence[Calibration]
    weights: Floats

    @staticmethod
    def fit_weights(ln_lrs: Floats, same: Mask, trial_weights: Floats) -> Floats:
        """Return each system's weight, from their ln LRs of shape (trials, systems)."""
        weights, kept = np.zeros(ln_lrs.shape[1]), np.arange(ln_lrs.shape[1])
        while len(kept) > 1:
            found = fit_logistic(
                ln_lrs[:, kept],
                same,
                weights=trial_weights,
                regularisation=_REGULARISATION,
                penalties=np.where(kept > 0, _FOLLOWER_PENALTY, 0),
            )
            if found[1:].min() >= _LEAST_WEIGHT:
                weights[kept] = np.minimum(found, 1)
                return weights
            kept = np.delete(kept, 1 + found[1:].argmin())
        weights[0] = 1
        return weights

    @property
    def coefficients(self) -> Floats:
        return self.weights

    def terms(self, evidence: Evidence) -> Floats:
        pairs = zip(self.parts, evidence.systems, strict=True)
        return np.column_stack([part(own.scores, own.circumstances) for part, own in pairs])

    def ln_lr(self, evidence: Evidence) -> Floats:
        return self.terms(evidence) @ self.weights


class _Problem:
    """The fit of a `Calibration` to standardised inputs, with its coefficients in one vector."""

    def __init__(self, scores: Floats, circumstances: Floats, penalty: float) -> None:
        self._scores = scores.astype(np.float32)
        self._inputs = np.column_stack([np.ones(len(scores)), circumstances]).astype(np.float32)
        streams, count = scores.shape[1], circumstances.shape[1]
        self._ends = np.cumsum([streams, 1 + count, count])
        # Thresholds are the best determined, and the difference between the slopes the worst.
        self._penalties = np.concatenate(
            [
                np.full(streams, penalty / 10),
                np.append(1e-7, np.full(count, penalty / 10)),
                np.full(count, penalty),
                np.append(penalty, np.full(count, 10 * penalty)),
            ]
        )

    def parts(self, coefficients: Floats) -> list[Floats]:
        """Return those of the streams, the threshold, the log slope, and its change below."""
        return np.split(coefficients, self._ends)

    def solve(self, targets: Floats, weights: Floats) -> Floats:
        def loss(coefficients: Floats) -> float:
            ln_lr = self._ln_lr(coefficients)[0].astype(float)
            fit = weights @ (np.logaddexp(0, ln_lr) - targets * ln_lr)
            return float(fit + self._penalties @ coefficients**2 / 2)

        coefficients: Floats = np.zeros(len(self._penalties))
        before = loss(coefficients)
        for _ in range(_MOST_STEPS):
            step = self._step(coefficients, targets, weights)
            while (after := loss(coefficients - step)) > before and np.abs(step).max() > 1e-6:
                step = step / 2
            coefficients = coefficients - step
            if before - after < _LEAST_GAIN:
                break
            before = after
        return coefficients

    def _ln_lr(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """Return each trial's ln LR and its slope."""
        streams, threshold, above, extra_below = self.parts(coefficients.astype(np.float32))
        margin = self._scores @ streams - self._inputs @ threshold
        log_slope = self._inputs[:, 1:] @ above + (margin < 0) * (self._inputs @ extra_below)
        slope = np.exp(np.minimum(log_slope, 10))  # only a step that is far too long gets there
        return margin * slope, slope

    def _step(self, coefficients: Floats, targets: Floats, weights: Floats) -> Floats:
        ln_lr, slope = self._ln_lr(coefficients)
        derivatives = np.hstack(
            [
                self._scores * slope[:, None],
                -self._inputs * slope[:, None],
                self._inputs[:, 1:] * ln_lr[:, None],
                self._inputs * np.minimum(ln_lr, 0)[:, None],
            ]
        )
        fitted = sigmoid(ln_lr)
        gradient = derivatives.T @ (weights * (fitted - targets)).astype(np.float32)
        derivatives *= np.sqrt(weights * fitted * (1 - fitted)).astype(np.float32)[:, None]
        curvature = derivatives.T @ derivatives + np.diag(self._penalties + 1e-7)
        return np.linalg.solve(curvature, gradient + self._penalties * coefficients)


def _mean_and_scale(columns: Floats) -> tuple[Floats, Floats]:
    """A column that never varies gets an infinite scale, and so counts for nothing."""
    deviations = columns.std(axis=0, dtype=float)
    return columns.mean(axis=0, dtype=float), np.where(deviations > 1e-9, deviations, np.inf)
