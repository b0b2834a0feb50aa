"""Logistic calibration and fusion (Brümmer et al. 2007), with both classes weighted equally."""

import numpy as np

from voxweigh.arrays import Floats, Mask, sigmoid
from voxweigh.stats.metrics import log_cost


def balanced_weights(same: Mask, weights: Floats | None = None) -> Floats:
    """Trial weights that sum to a half in each class."""
    weights = np.ones(len(same)) if weights is None else weights
    balanced: Floats = weights / np.where(same, weights[same].sum(), weights[~same].sum()) / 2
    return balanced


def fit_logistic(
    inputs: Floats,
    same: Mask,
    *,
    weights: Floats | None = None,
    regularisation: float = 0.0,
    penalties: Floats | None = None,
) -> Floats:
    """Coefficients such that ``inputs @ coefficients`` is ln LR. Include a column of ones.

    Each trial is also counted under both labels, at `regularisation` times its weight. That keeps
    the slope finite on separable data; Morrison and Poh (2018) set it to kappa / (2 * speakers).
    `penalties` pull single coefficients toward 0, in the manner of ridge regression.
    """
    weights = balanced_weights(same, weights)
    target = (same + regularisation) / (1 + 2 * regularisation)

    pull = np.zeros(inputs.shape[1]) if penalties is None else penalties

    def loss(ln_lr: Floats, coefficients: Floats) -> float:
        fit = weights @ (log_cost(ln_lr) * np.log(2) - target * ln_lr)
        return float(fit + pull @ coefficients**2 / 2)

    coefficients, ln_lr = np.zeros(inputs.shape[1]), np.zeros(len(same))
    for _ in range(100):
        probability = sigmoid(ln_lr)
        gradient = inputs.T @ (weights * (probability - target)) + pull * coefficients
        hessian = (inputs.T * (weights * probability * (1 - probability))) @ inputs + np.diag(pull)
        step = np.linalg.lstsq(hessian, gradient, rcond=1e-13)[0]
        if gradient @ step < 1e-15:
            break
        change, before, size = inputs @ step, loss(ln_lr, coefficients), 1.0
        while size > 1e-6 and loss(ln_lr - size * change, coefficients - size * step) > before:
            size /= 2
        coefficients, ln_lr = coefficients - size * step, ln_lr - size * change
    return coefficients
