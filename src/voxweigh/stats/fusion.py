"""Calibrating or fusing scores from one set of conditions."""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.stats.calibration import Calibration, Evidence
from voxweigh.stats.folds import Split, leave_speakers_out
from voxweigh.stats.logistic import balanced_weights, fit_logistic
from voxweigh.stats.metrics import cllr, log_cost

METHODS = ("logistic", "bigaussian")
KAPPA = 0.05

_KNOTS = 400


@dataclass(frozen=True)
class Fuser:
    """ln LR is an offset plus weighted scores, then passed through `knots` if there are any."""

    coefficients: Floats
    knots: Floats

    @classmethod
    def fit(
        cls,
        scores: Floats,
        same: Mask,
        *,
        method: str = "logistic",
        regularisation: float = 0,
        penalties: Floats | None = None,
    ) -> "Fuser":
        """Fit to scores (trials, systems). `fit_logistic` explains the last two arguments."""
        check_method(method)
        # Standardising keeps Newton's steps well conditioned, whatever the scores' units.
        mean, scale = scores.mean(axis=0), scores.std(axis=0)
        scale[scale < 1e-12 * (1 + np.abs(mean))] = np.inf
        inputs = np.column_stack([np.ones(len(scores)), (scores - mean) / scale])
        fitted = fit_logistic(
            inputs,
            same,
            regularisation=regularisation,
            penalties=None if penalties is None else np.r_[0, penalties],
        )
        weights = fitted[1:] / scale
        knots = (
            _bigaussian_knots(inputs @ fitted, same) if method == "bigaussian" else np.empty((2, 0))
        )
        return cls(np.concatenate([[fitted[0] - weights @ mean], weights]), knots)

    def __call__(self, scores: Floats) -> Floats:
        ln_lr: Floats = self.coefficients[0] + scores @ self.coefficients[1:]
        return np.interp(ln_lr, self.knots[0], self.knots[1]) if self.knots.size else ln_lr


def check_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(f"The calibration must be {' or '.join(METHODS)}, not {method!r}.")


def held_out_ln_lr(
    scores: Floats, same: Mask, folds: Integers, *, regularisation: float, method: str = "logistic"
) -> Floats | None:
    """Each trial's ln LR from a Fuser of the trials that share no fold with it.

    `folds` has a row for each trial, such as its two speakers' folds. None where the trials that
    are left lack a class.
    """

    def predict(split: Split) -> Floats:
        labels = same[split.training]
        if labels.all() or not labels.any():
            raise UnsuitableError("The training trials are all of one kind.")
        fuser = Fuser.fit(
            scores[split.training], labels, method=method, regularisation=regularisation
        )
        return fuser(scores[split.tested])

    try:
        return leave_speakers_out(folds, predict)
    except UnsuitableError:
        return None


def bigaussian_cllr(sigma: Floats) -> Floats:
    """The Cllr of perfectly calibrated ln LRs that are N(±σ²/2, σ²)."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(120)
    costs = log_cost(np.outer(sigma, nodes) - sigma[:, None] ** 2 / 2)
    return np.asarray(costs @ weights / weights.sum())


def _bigaussian_knots(ln_lr: Floats, same: Mask) -> Floats:
    """Morrison (2024): map the balanced empirical CDF onto the two Gaussians of equal Cllr."""
    from scipy.special import ndtr

    sigmas = np.linspace(8, 0.01, 800)
    sigma = np.interp(cllr(ln_lr[same], ln_lr[~same]), bigaussian_cllr(sigmas), sigmas)
    values, ties = np.unique(ln_lr, return_inverse=True)
    mass = np.bincount(ties, balanced_weights(same))
    empirical = np.cumsum(mass) - mass / 2
    grid = np.linspace(-1, 1, 4001) * (sigma**2 / 2 + 6 * sigma)
    mixture = (ndtr(grid / sigma - sigma / 2) + ndtr(grid / sigma + sigma / 2)) / 2
    knots = np.linspace(values[0], values[-1], _KNOTS)
    return np.stack([knots, np.interp(np.interp(knots, values, empirical), mixture, grid)])


@dataclass(frozen=True)
class PopulationCalibration(Fuser):
    """A Fuser of the scores and of the number of known recordings, for matched conditions.

    Where it is pooled with the `built_in` calibration, that one's ln LR is a last input.
    """

    built_in: Calibration | None = None

    def ln_lr(self, evidence: Evidence) -> Floats:
        return self(self.terms(evidence)[:, 1:])

    def terms(self, evidence: Evidence) -> Floats:
        """What the `coefficients` multiply, shape (trials, coefficients)."""
        columns = [np.ones(len(evidence.terms)), evidence.scores, evidence.terms[:, -1]]
        if self.built_in:
            (own,) = evidence.systems
            assert own.built_in_scores is not None
            columns.append(self.built_in(own.built_in_scores, own.circumstances))
        return np.column_stack(columns)
