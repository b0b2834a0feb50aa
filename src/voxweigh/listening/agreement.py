"""XAB responses: order bias, and agreement with a system (Zetterholm, Blomberg and Elenius)."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv, stdtrit

from voxweigh.arrays import Floats, Mask
from voxweigh.errors import InputError
from voxweigh.listening.responses import Column, Responses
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
    """`order_bias` is how often the first of two identical options was chosen."""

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
        return {"design": "xab", **asdict(self)}


def is_xab(responses: Responses) -> bool:
    return any(cell.casefold() in _OPTIONS for cell in responses.table.column("response")[:100])


def analyse_xab(
    responses: Responses, machines: Sequence[str], splits: Mapping[str, Column]
) -> XabAnalysis:
    answers = responses.column("response")
    chose_a, answered = _options(answers), np.array([*map(bool, answers.names)])[answers.codes]
    for row in np.flatnonzero(np.isnan(chose_a) & answered)[:1]:
        raise responses.table.error(int(row), "the response is neither A nor B. Correct it.")
    a_first = _options(responses.column("first")) if responses.has("first") else 1.0
    right, identical = np.full(len(chose_a), np.nan), np.zeros(len(chose_a), bool)
    if responses.has("truth"):
        truth = responses.column("truth")
        right = _options(truth)
        identical = np.array([column_key(name) in _IDENTICAL for name in truth.names])[truth.codes]
    right, identical = np.where(answered, right, np.nan), identical & answered
    found, notes = {}, responses.notes()
    if blank := int((~answered).sum()):
        notes.append(f"{blank:,} rows have no response and are left out.")
    marks = {"correct": np.where(np.isnan(right), np.nan, chose_a == right)}
    for name in machines:
        difference = responses.per_trial(name, _difference(responses, name))
        if unscored := int(np.isnan(difference).sum()):
            notes.append(f"{unscored:,} trials have no {name} and are left out of its agreement.")
        lead = difference[responses.trial.codes]
        usable = (np.abs(lead) > 0) & ~identical & answered
        if not usable.any():
            raise InputError(f"{responses.table.path}: no trial has two different {name} scores.")
        marks[f"agreement with {name}"] = agreed = np.where(usable, chose_a == (lead > 0), np.nan)
        trial = responses.trial.codes[usable]
        counts = np.bincount(trial, minlength=len(difference))
        sums = np.bincount(trial, agreed[usable], len(difference))
        found[name] = _agreement(*np.stack([np.abs(difference), sums, counts])[:, counts > 0])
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
        order_bias=_share((chose_a == a_first)[identical]),
        correct=_share((chose_a == right)[~np.isnan(right)]),
        machines=found,
        by=by,
        notes=notes,
    )


def _options(column: Column) -> Floats:
    return np.array([_OPTIONS.get(name.casefold(), np.nan) for name in column.names])[column.codes]


def _difference(responses: Responses, name: str) -> Floats:
    """Option a's score less option b's: from two columns, or from a row for each option."""
    if responses.has(f"{name}_a"):
        return responses.numbers(f"{name}_a") - responses.numbers(f"{name}_b")
    if not responses.has("option"):
        raise InputError(f"{responses.table.path}: needs the columns {name}_a and {name}_b.")
    return responses.numbers(name, option="a") - responses.numbers(name, option="b")


def _agreement(differences: Floats, sums: Floats, counts: Floats) -> SystemAgreement:
    order = np.argsort(differences, kind="stable")
    bins = [
        {
            "from": float(differences[part[0]]),
            "to": float(differences[part[-1]]),
            "agree": int(sums[part].sum()),
            "disagree": int((counts - sums)[part].sum()),
        }
        for part in np.array_split(order, min(_BINS, len(order)))
    ]
    shares = sums / counts
    return SystemAgreement(
        float(sums.sum() / counts.sum()),
        int(counts.sum()),
        _regression(differences, shares, counts),
        bins,
        differences.tolist(),
        shares.tolist(),
    )


def _regression(differences: Floats, shares: Floats, counts: Floats) -> Regression | None:
    """The line through all responses; its uncertainty comes from the trials, which they share."""
    if len(shares) < 4 or np.ptp(differences) < 1e-9 * differences.max():
        return None
    (slope, intercept), covariance = np.polyfit(differences, shares, 1, w=counts**0.5, cov=True)
    reach = float(stdtrit(len(shares) - 2, 0.975) * np.sqrt(covariance[0, 0]))
    largest = float(np.clip(intercept + slope * differences.max(), 0, 1))
    return Regression(intercept, slope, (slope - reach, slope + reach), largest)


def _share(marks: Mask) -> Share | None:
    yes, no = int(marks.sum()), int((~marks).sum())
    if not len(marks):
        return None
    low = float(betaincinv(yes, no + 1, 0.025)) if yes else 0.0
    high = float(betaincinv(yes + 1, no, 0.975)) if no else 1.0
    return Share(yes / len(marks), (low, high), len(marks))


def _mean(marks: Floats) -> float | None:
    return None if np.isnan(marks).all() else float(np.nanmean(marks))
