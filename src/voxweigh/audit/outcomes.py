"""Counting how often a system accepts each kind of trial in an audit, and whom it names."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Mask
from voxweigh.audit.attacks import Attempt
from voxweigh.audit.scores import weigh_all
from voxweigh.profiles.profile import Profile
from voxweigh.trials.exhibit import Exhibit

FEWEST_FOR_RATE = 20

_NOT_ENROLLED = -1


@dataclass(frozen=True)
class Outcome:
    """One system against one kind of trial: an attack, `genuine`, or the natural `impostor`.

    Attributes:
        accepted: Trials whose LR for the target exceeds the threshold.
        rate: `accepted` over the trials that were not refused. None under 20 such trials.
        interval: The rate's 95% interval, with each target counted once.
        unflagged: Accepted trials that the spoof screen examined and did not flag.
        names_target: Trials in which the target scores highest of all enrolled speakers.
        names_source: Trials in which the attack's source does.
        names_other: Trials in which someone else does.
        log10_lr: Of each trial that was not refused.
        refusals: The reason for each that was.
    """

    system: str
    attack: str
    trials: int
    refused: int
    accepted: int
    rate: float | None
    interval: tuple[float, float] | None
    unflagged: int
    names_target: int
    names_source: int
    names_other: int
    median_log10_lr: float | None
    log10_lr: list[float]
    refusals: list[str]


@dataclass(frozen=True)
class Trial:
    """An attempt whose audio was analysed. `flagged` is None where it could not be screened."""

    attempt: Attempt
    exhibit: Exhibit
    flagged: bool | None


def count_outcomes(
    profile: Profile,
    trials: Sequence[Trial],
    enrolments: Mapping[str, Exhibit],
    threshold_log10_lr: float,
) -> list[Outcome]:
    """Weigh every trial against every enrolled speaker, and return an outcome for each kind."""
    columns = {speaker: column for column, speaker in enumerate(enrolments)}
    targets = np.array([columns[trial.attempt.target] for trial in trials])
    sources = np.array([columns.get(trial.attempt.source, _NOT_ENROLLED) for trial in trials])
    unflagged = np.array([trial.flagged is False for trial in trials])
    bounded, unbounded, reasons = weigh_all(
        profile, [trial.exhibit for trial in trials], [[each] for each in enrolments.values()]
    )
    for_target = bounded[np.arange(len(trials)), targets]
    highest = np.nan_to_num(unbounded, nan=-np.inf).argmax(axis=1)

    outcomes = []
    for kind, of_kind in rows_by_kind(trials).items():
        scored = of_kind & np.isfinite(for_target)
        log10_lr: Floats = for_target[scored]
        accepted = log10_lr > threshold_log10_lr
        rate, interval = None, None
        if len(log10_lr) >= FEWEST_FOR_RATE:
            rate = float(accepted.mean())
            interval = wilson_interval(rate, len(set(targets[scored])))
        is_target = highest[scored] == targets[scored]
        is_source = (highest[scored] == sources[scored]) & ~is_target
        refusals = []
        for row in np.flatnonzero(of_kind & ~scored).tolist():
            reason = reasons[row * len(enrolments) + targets[row]] or ""
            refusals.append(_with_names(reason, trials[row].attempt.target))
        outcomes.append(
            Outcome(
                system="+".join(profile.chosen),
                attack=kind,
                trials=int(of_kind.sum()),
                refused=len(refusals),
                accepted=int(accepted.sum()),
                rate=rate,
                interval=interval,
                unflagged=int((accepted & unflagged[scored]).sum()),
                names_target=int(is_target.sum()),
                names_source=int(is_source.sum()),
                names_other=int((~is_target & ~is_source).sum()),
                median_log10_lr=float(np.median(log10_lr)) if len(log10_lr) else None,
                log10_lr=log10_lr.round(3).tolist(),
                refusals=refusals,
            )
        )
    return outcomes


def rows_by_kind(trials: Sequence[Trial]) -> dict[str, Mask]:
    """Return a mask over the trials for each kind, in the order in which the kinds first occur."""
    kinds = [trial.attempt.attack for trial in trials]
    return {kind: np.array(kinds) == kind for kind in dict.fromkeys(kinds)}


def wilson_interval(rate: float, count: int) -> tuple[float, float]:
    """Return the 95% interval of a rate over `count` independent cases (Wilson 1927)."""
    z_squared_per_case = 1.96**2 / count
    centre = rate + z_squared_per_case / 2
    margin = math.sqrt(z_squared_per_case * (rate * (1 - rate) + z_squared_per_case / 4))
    low = (centre - margin) / (1 + z_squared_per_case)
    high = (centre + margin) / (1 + z_squared_per_case)
    return max(low, 0.0), min(high, 1.0)


def _with_names(reason: str, target: str) -> str:
    """Name the audio in a refusal. Enrolments and attacks have no file, so it says "array"."""
    reason = re.sub(r"^array(?=:| and )", lambda _: f"A trial against {target}", reason)
    return reason.replace(" and array hold ", f" and the enrolment of {target} hold ")
