"""Recompute an export's likelihood ratios and Cllr with NumPy alone: python recompute.py

For each result in results.json, it works out the LR from the recorded calibration, and the Cllr
from the validation trials' unbounded LRs. As a check that trusts neither, it then fits a plain
logistic regression to the raw scores, leaving out both speakers' folds for each trial. That
refit leaves out any further terms of the recorded calibration, so it need not agree exactly.
"""

import csv
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

LN10 = np.log(10)
TOLERANCE = 0.01


def read_columns(path: Path) -> dict[str, Any]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, np.array(rows).T, strict=True))


def numbers(columns: dict[str, Any], *names: str) -> Any:
    return np.column_stack([columns[name].astype(float) for name in names])


def cllr(log10_lr: Any, same: Any) -> float:
    costs = np.log2(1 + 10.0 ** np.where(same, -log10_lr, log10_lr))
    return float(costs[same].mean() + costs[~same].mean()) / 2


def logistic_fit(inputs: Any, same: Any, speakers: int) -> Any:
    """Newton's method. The classes weigh alike, and each trial counts a little for the other."""
    weights = np.where(same, 0.5 / same.sum(), 0.5 / (~same).sum())
    regularisation = 0.05 / (2 * speakers)
    targets = (same + regularisation) / (1 + 2 * regularisation)
    coefficients = np.zeros(inputs.shape[1])
    for _ in range(30):
        fitted = 0.5 + 0.5 * np.tanh(inputs @ coefficients / 2)
        hessian = inputs.T @ (inputs * (weights * fitted * (1 - fitted))[:, None])
        coefficients += np.linalg.lstsq(hessian, inputs.T @ (weights * (targets - fitted)))[0]
    return coefficients


def refit(result: dict[str, Any], columns: dict[str, Any], same: Any) -> tuple[float, float]:
    """Return the case's unbounded log10 LR and the bounded Cllr, from the raw scores alone."""
    scores = numbers(columns, *(name for name in columns if name.startswith("score_")))
    inputs = np.column_stack([np.ones(len(scores)), scores])
    folds = np.sort(numbers(columns, "questioned_fold", "known_fold"))
    speakers = len({*columns["questioned_speaker"], *columns["known_speaker"]})
    held_out = np.zeros(len(same))
    for pair in np.unique(folds, axis=0):
        tested, training = (folds == pair).all(axis=1), ~np.isin(folds, pair).any(axis=1)
        held_out[tested] = inputs[tested] @ logistic_fit(inputs[training], same[training], speakers)
    bounded = np.clip(held_out / LN10, *numbers(columns, "lower_bound", "upper_bound").T)
    ln_lr = np.array([1, *result["scores"]]) @ logistic_fit(inputs, same, speakers)
    return float(ln_lr / LN10), cllr(bounded, same)


def check(result: dict[str, Any], folder: Path) -> bool:
    """Print one result beside its recomputed values, and return whether they agree."""
    ln_lr = np.dot(result["terms"], result["coefficients"])
    if result["knots"]:  # bi-Gaussianized calibration
        ln_lr = np.interp(ln_lr, *result["knots"])
    log10_lr = float(np.clip(ln_lr / LN10, *result["bounds"]))
    columns = read_columns(folder / result["validation"])
    same = columns["same_speaker"] == "1"
    trials = columns["log10_lr"].astype(float)
    if "unbounded_log10_lr" in columns:
        trials = np.clip(*numbers(columns, "unbounded_log10_lr", "lower_bound", "upper_bound").T)
    cost, unbounded = cllr(trials, same), ln_lr / LN10
    print(f"{result['questioned']!a} against {result['known']!a}")
    print(f"  reported:   log10 LR {result['log10_lr']:+.3f}, Cllr {result['cllr']:.3f}")
    print(f"  recomputed: log10 LR {log10_lr:+.3f}, Cllr {cost:.3f} ({unbounded:+.3f} unbounded)")
    if "score_1" in columns:
        unbounded, refitted_cost = refit(result, columns, same)
        print(
            f"  refitted:   log10 LR {np.clip(unbounded, *result['bounds']):+.3f}, "
            f"Cllr {refitted_cost:.3f} ({unbounded:+.3f} unbounded)"
        )
    return bool(max(abs(log10_lr - result["log10_lr"]), abs(cost - result["cllr"])) < TOLERANCE)


if __name__ == "__main__":
    here = Path(__file__).parent
    results = json.loads((here / "results.json").read_text(encoding="utf-8"))
    agreed = [check(result, here) for result in results]
    print(f"{sum(agreed)} of {len(agreed)} results agree with what was reported.")
    sys.exit(0 if all(agreed) else 1)
