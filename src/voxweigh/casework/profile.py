"""A Profile: trained systems with their calibration and validation record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.casework.evidence import Trials
from voxweigh.casework.validation import Validation, class_pair, condition_class
from voxweigh.errors import InputError
from voxweigh.features.conditions import Conditions
from voxweigh.stats.calibration import Calibration
from voxweigh.stats.fusion import PopulationCalibration
from voxweigh.stats.metrics import LN10
from voxweigh.systems.protocol import System


@dataclass(frozen=True)
class Fusion:
    """One subset of a profile's systems: its calibration, bounds and validation.

    Attributes:
        bounds: Rows of a clearness, and the lower and upper log10 bound there.
        validations: By the conditions of their trials.
        scores: For each validation, rows of a trial's log10 LR and 1 if it is same-speaker.
            The built-in profiles keep evenly spaced quantiles in place of every trial.
    """

    calibration: Calibration | PopulationCalibration
    bounds: Floats
    validations: Mapping[str, Validation]
    scores: Mapping[str, Floats]


@dataclass(frozen=True)
class Match:
    """The examiner's population behind a profile, and the conditions that it was put in.

    Attributes:
        sittings: Each sitting's speaker and session.
        sexes: How many speakers there are of each sex, stated or heard.
        hashes: The SHA-256 of each recording.
        cells, conditions: For the questioned and the known side: what was simulated, and the
            median of what the copies then measured.
        stated: Whether the examiner stated each side's conditions.
        adaptations: The variant that cross-validation chose for each system.
        same_person: The cosine to a member above which a voice is taken to be that member.
        kinship: Mean and deviation of a member's mean cosine to the others, for each side.
        trials: The two sittings of each validation trial.
        members, member_sittings: The first system's known-side vectors, and whose they are.
        means: That system's mean vector on each side.
    """

    sittings: Sequence[Sequence[str]]
    sexes: Mapping[str, int]
    hashes: Sequence[str]
    cells: Sequence[str]
    conditions: Sequence[Conditions]
    stated: Sequence[bool]
    method: str
    adaptations: Mapping[str, str]
    notes: Sequence[str]
    same_person: float
    kinship: Floats
    trials: Integers
    members: Floats
    member_sittings: Integers
    means: Floats

    @property
    def speakers(self) -> int:
        return sum(self.sexes.values())


@dataclass(frozen=True)
class Profile:
    """`chosen` names the systems in use, and `fusions` holds every subset that is calibrated.

    Attributes:
        retention: For each system, quantiles of how much of a same-session score is left
            between two sessions. It allows for populations with one session a speaker.
        match: None for a built-in profile.
        sha256, path: Of the file that it was read from; the built-in ones have no path.
    """

    name: str
    population: str
    systems: Mapping[str, System]
    fusions: Mapping[tuple[str, ...], Fusion]
    chosen: tuple[str, ...]
    retention: Mapping[str, Sequence[float]]
    match: Match | None = None
    sha256: str = ""
    path: str | None = None

    @property
    def active(self) -> dict[str, System]:
        return {name: self.systems[name] for name in self.chosen}

    def using(self, systems: Sequence[str]) -> "Profile":
        """This profile with another subset of its systems in use."""
        for subset in self.fusions:
            if set(subset) == set(systems):
                return replace(self, chosen=subset)
        raise InputError(
            f"The profile {self.name} has no calibration for the systems {','.join(systems)!r}. "
            f"Choose from: {'; '.join(','.join(subset) for subset in self.fusions)}."
        )

    def weigh(self, trials: Trials) -> tuple[Floats, Floats]:
        """Each trial's bounded log10 LR (trials,), and its bounds (trials, 2)."""
        fusion, evidence = self.fusions[self.chosen], trials.evidence(self.chosen)
        trust = fusion.calibration.trust(evidence)
        bounds = bounds_at(fusion.bounds, evidence.clearness)
        log10_lr = np.clip(fusion.calibration.ln_lr(evidence) / LN10, bounds[:, 0], bounds[:, 1])
        return trust * log10_lr, trust[:, None] * bounds

    def validation(self, questioned: Conditions, known: Conditions) -> Validation:
        """The record for trials like this one."""
        validations = self.fusions[self.chosen].validations
        if self.match:
            return next(iter(validations.values()))
        return validations[class_pair(condition_class(questioned), condition_class(known))]


def bounds_at(table: Floats, clearness: Floats) -> Floats:
    """The log10 bounds (trials, 2), from a table like `Fusion.bounds`."""
    return np.column_stack([np.interp(clearness, table[:, 0], ends) for ends in table.T[1:]])
