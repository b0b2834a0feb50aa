"""XAB responses: order bias, and agreement with a system (Zetterholm, Blomberg and Elenius)."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv, stdtrit

from voxweigh.arrays import Floats, Mask
from voxweigh.errors import InputError
from voxweigh.listening.responses import Column, Responses, blank_note
from voxweigh.tables import Columns, Tabular, column_key, columns_of

_OPTIONS = {"a": 1.0, "b": 0.0}
_IDENTICAL = ("identical", "same")
_BINS = 6


@dataclass(frozen=True)
class Share:
    """A fraction of some responses, with its exact 95% interval if they are independent."""

    share: float
    interval: tuple[float, float]
    responses: int


@dataclass(frozen=True)
class Regression:
    """Agreement = intercept + slope * |score difference|. Each trial is one point."""

    intercept: float
    slope: float
    slope_interval: tuple[float, float]
    at_largest_difference: float


@dataclass(frozen=True)
class SystemAgreement:
    """How often listeners chose the option that a system scored higher. Ties are left out.

    Attributes:
        differences, shares: For each trial, the size of the difference and the agreement.
        bins: Trials in groups of about equal number, by rising difference.
    """

    agreement: float
    responses: int
    regression: Regression | None
    bins: list[dict[str, float]]
    differences: list[float]
    shares: list[float]


@dataclass(frozen=True)
class XabAnalysis(Tabular):
    """The result of `analyse_listening` for an XAB test.

    Attributes:
        order_bias: How often the first of two identical options was chosen.
        correct: How often the option of X's speaker was chosen, where one of the two was.
        machines: The listeners' agreement with each machine.
        by: The shares correct and in agreement, for each value of each column that splits them.
    """

    source: str
    responses: int
    listeners: int
    trials: int
    order_bias: Share | None
    correct: Share | None
    machines: Mapping[str, SystemAgreement]
    by: Mapping[str, Mapping[str, Mapping[str, float | None]]]
    notes: list[str]

    def columns(self) -> Columns:
        """Return a row for each machine and trial, with the share of listeners who agreed."""
        rows = (
            [name, difference, share]
            for name, found in self.machines.items()
            for difference, share in zip(found.differences, found.shares, strict=True)
        )
        return columns_of(["machine", "score_difference", "agreement"], rows)

    def to_dict(self) -> dict[str, Any]:
        """Return what `listen analyse --json` prints."""
        return {"design": "xab", **asdict(self)}


def is_xab(responses: Responses) -> bool:
    """Return whether the first responses are choices of A or B, and not ratings."""
    return any(cell.casefold() in _OPTIONS for cell in responses.table.column("response")[:100])


def analyse_xab(
    responses: Responses, machines: Sequence[str], splits: Mapping[str, Column]
) -> XabAnalysis:
    """Measure the order bias, the share correct and the agreement with each machine.

    Args:
        responses: A row for each choice of A or B.
        machines: The names of the machines' score columns.
        splits: The columns by which the shares are also given.
    """
    answers = responses.column("response")
    chose_a, answered = _options(answers), answers.where(bool)
    unreadable = np.flatnonzero(answered & np.isnan(chose_a))
    if len(unreadable):
        raise responses.table.error(
            int(unreadable[0]), "the response is neither A nor B. Correct it."
        )
    a_was_first = _options(responses.column("first")) if responses.has("first") else 1.0
    a_is_right = np.full(len(chose_a), np.nan)
    identical = np.zeros(len(chose_a), bool)
    if responses.has("truth"):
        truth = responses.column("truth")
        a_is_right = np.where(answered, _options(truth), np.nan)
        identical = answered & truth.where(lambda name: column_key(name) in _IDENTICAL)
    notes = responses.notes()
    if blank := int((~answered).sum()):
        notes.append(f"{blank:,} rows have no response and are left out.")

    # For each response: 1 or 0, and NaN where the measure does not apply.
    marks = {"correct": np.where(np.isnan(a_is_right), np.nan, chose_a == a_is_right)}
    agreements = {}
    for name in machines:
        differences = responses.per_trial(name, _difference(responses, name))
        if unscored := int(np.isnan(differences).sum()):
            notes.append(f"{unscored:,} trials have no {name} and are left out of its agreement.")
        lead_of_a = differences[responses.trial.codes]
        usable = (np.abs(lead_of_a) > 0) & ~identical & answered
        if not usable.any():
            raise InputError(f"{responses.table.path}: no trial has two different {name} scores.")
        agreed = np.where(usable, chose_a == (lead_of_a > 0), np.nan)
        marks[f"agreement with {name}"] = agreed
        trials = responses.trial.codes[usable]
        counts = np.bincount(trials, minlength=len(differences)).astype(float)
        agreeing = np.bincount(trials, agreed[usable], len(differences)).astype(float)
        heard = counts > 0
        agreements[name] = _agreement(np.abs(differences[heard]), agreeing[heard], counts[heard])
    for column, split in splits.items():
        if blank := int((answered & ~split.where(bool)).sum()):
            notes.append(blank_note(column, blank))
    by = {
        column: {
            value: {name: _mean(each[split.codes == code]) for name, each in marks.items()}
            for code, value in enumerate(split.names)
            if value
        }
        for column, split in splits.items()
    }
    return XabAnalysis(
        source=str(responses.table.path),
        responses=int(answered.sum()),
        listeners=len(responses.listener.names),
        trials=len(responses.trial.names),
        order_bias=_share((chose_a == a_was_first)[identical]),
        correct=_share((chose_a == a_is_right)[~np.isnan(a_is_right)]),
        machines=agreements,
        by=by,
        notes=notes,
    )


def _options(column: Column) -> Floats:
    """Return 1 for each cell that says A, 0 for B, and NaN for any other."""
    return np.array([_OPTIONS.get(name.casefold(), np.nan) for name in column.names])[column.codes]


def _difference(responses: Responses, name: str) -> Floats:
    """Return option a's score less option b's, from two columns or a row for each option."""
    if responses.has(f"{name}_a"):
        return responses.numbers(f"{name}_a") - responses.numbers(f"{name}_b")
    if not responses.has("option"):
        raise InputError(f"{responses.table.path}: needs the columns {name}_a and {name}_b.")
    return responses.numbers(name, option="a") - responses.numbers(name, option="b")


def _agreement(differences: Floats, agreeing: Floats, counts: Floats) -> SystemAgreement:
    """Summarise the trials, each given by its score difference and its counts of responses."""
    order = np.argsort(differences, kind="stable")
    bins = [
        {
            "from": float(differences[part[0]]),
            "to": float(differences[part[-1]]),
            "agree": int(agreeing[part].sum()),
            "disagree": int((counts - agreeing)[part].sum()),
        }
        for part in np.array_split(order, min(_BINS, len(order)))
    ]
    shares = agreeing / counts
    return SystemAgreement(
        agreement=float(agreeing.sum() / counts.sum()),
        responses=int(counts.sum()),
        regression=_regression(differences, shares, counts),
        bins=bins,
        differences=differences.tolist(),
        shares=shares.tolist(),
    )


def _regression(differences: Floats, shares: Floats, counts: Floats) -> Regression | None:
    """Fit a line through all responses. Its interval counts trials, which responses share."""
    if len(shares) < 4 or np.ptp(differences) < 1e-9 * differences.max():
        return None
    (slope, intercept), covariance = np.polyfit(differences, shares, 1, w=counts**0.5, cov=True)
    margin = float(stdtrit(len(shares) - 2, 0.975) * np.sqrt(covariance[0, 0]))
    largest = float(np.clip(intercept + slope * differences.max(), 0, 1))
    return Regression(intercept, slope, (slope - margin, slope + margin), largest)


def _share(marks: Mask) -> Share | None:
    """Return the share of True with its interval (Clopper and Pearson 1934); None if empty."""
    yes, no = int(marks.sum()), int((~marks).sum())
    if not len(marks):
        return None
    low = float(betaincinv(yes, no + 1, 0.025)) if yes else 0.0
    high = float(betaincinv(yes + 1, no, 0.975)) if no else 1.0
    return Share(yes / len(marks), (low, high), len(marks))


def _mean(marks: Floats) -> float | None:
    return None if np.isnan(marks).all() else float(np.nanmean(marks))
