"""A Profile: trained systems with their calibration and validation record."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, compress
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Integers
from voxweigh.encoders.protocol import Encoder
from voxweigh.errors import InputError
from voxweigh.features.conditions import Conditions
from voxweigh.profiles.limits import Limits
from voxweigh.profiles.validation import Validation, condition_class, trial_classes
from voxweigh.profiles.validation_trials import ValidationTrials
from voxweigh.profiles.version_1 import Version1Calibration
from voxweigh.stats.calibration import Calibrator, Evidence
from voxweigh.stats.metrics import LN10
from voxweigh.systems import FALLBACK_PRIMARY, SYSTEMS
from voxweigh.systems.neural import encoder_of
from voxweigh.systems.protocol import Indexable, System, is_indexable
from voxweigh.trials.circumstances import familiarity
from voxweigh.trials.scoring import Trials

Subset: TypeAlias = tuple[str, ...]  # of system names, in the order of `SYSTEMS`


@dataclass(frozen=True)
class Fusion:
    """One subset of a profile's systems: its calibration, bounds and validation.

    Attributes:
        bounds: Rows of a clearness, and the lower and upper log10 bound there.
        validations: By the conditions of their trials.
        scores: For each validation, rows of a trial's log10 LR and 1 if it is same-speaker.
            The LR is NaN where a system abstained.
            The built-in profiles keep evenly spaced quantiles in place of every trial.
        trials: For each validation, all that is kept of its trials, if anything is.
        by_sex: For a population, the same calibration with the bounds and validation of each sex's
            trials alone, under `f` and `m`. `bounds` are then the narrowest of those.
    """

    calibration: Calibrator
    bounds: Floats
    validations: Mapping[str, Validation]
    scores: Mapping[str, Floats]
    trials: Mapping[str, ValidationTrials] = field(default_factory=dict)
    by_sex: Mapping[str, "Fusion"] = field(default_factory=dict)

    def weigh(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Return each trial's log10 LR before bounding, and its bounds of shape (trials, 2)."""
        bounds = bounds_at(self.bounds, evidence.clearness)
        if isinstance(self.calibration, Version1Calibration):
            bounds = bounds * self.calibration.shrinkage(evidence)[:, None]
        return self.calibration.ln_lr(evidence) / LN10, bounds

    def scored(self, validation: Validation) -> Floats:
        """The rows of `scores` that are behind a validation."""
        rows = self.scores[validation.conditions].astype(float)
        kept: Floats = rows[np.isfinite(rows[:, 0])]
        return kept


@dataclass(frozen=True)
class PopulationRecord:
    """The examiner's population behind a profile, and the conditions that it was put in.

    Attributes:
        sessions: Each session's speaker and name.
        digest: One hash over the speakers, sessions, recordings and selections.
        sexes: How many speakers there are of each sex, stated or heard.
        hashes: The SHA-256 of each recording.
        bins, conditions: For the questioned and the known side: what was simulated, and the
            median of what the copies then measured.
        stated: The conditions that the examiner stated for each side, if any.
        adaptations: The variant that cross-validation chose for each system; the primary first.
        same_person: The cosine to a member above which a voice is taken to be that member.
        similarities: Mean and deviation of a member's mean cosine to the others, for each side.
        trials: The two sessions of each validation trial.
        validated_sexes: Those with enough returning speakers for a validation of their own.
        trial_sexes: Each validation trial's sex; empty in a file of version 1.
        members, member_sessions: The primary system's known-side vectors, and whose they are.
        means: That system's mean vector on each side.
    """

    sessions: Sequence[Sequence[str]]
    digest: str
    sexes: Mapping[str, int]
    hashes: Sequence[str]
    bins: Sequence[str]
    conditions: Sequence[Conditions]
    stated: Sequence[str]
    method: str
    adaptations: Mapping[str, str]
    notes: Sequence[str]
    same_person: float
    similarities: Floats
    trials: Integers
    members: Floats
    member_sessions: Integers
    means: Floats
    validated_sexes: Sequence[str] = ()
    trial_sexes: NDArray[np.str_] = field(default_factory=lambda: np.empty(0, str))

    @property
    def speakers(self) -> int:
        return sum(self.sexes.values())


@dataclass(frozen=True)
class CohortRecord:
    """The examiner's unlabelled cohort behind a profile.

    Attributes:
        name: What the examiner calls it.
        digest: One hash over its recordings and selections.
        recordings: How many were listed.
        voices: How many distinct voices were found in them and used.
        repeats: How many further voices were left out, as they seemed to repeat one of those.
        bins: The conditions into which it was put, for the questioned and the known side.
        stranger_level: The mean cosine between each of its voices and the closer half of the rest.
        notes: What a reader must know of it.
    """

    name: str
    digest: str
    recordings: int
    bins: Sequence[str]
    voices: int = 0
    repeats: int = 0
    stranger_level: float = 0.0
    notes: Sequence[str] = ()

    @property
    def measured(self) -> str:
        return (
            f"Measured on the cohort: how alike strangers sound in recordings like these, from "
            f"{self.voices} distinct voices in {self.recordings} recordings (their typical score "
            f"is {self.stranger_level:.2f})."
        )

    @property
    def borrowed(self) -> str:
        return (
            "Borrowed from the built-in population: how much one speaker varies between days, the "
            "calibration, its bounds and its validation. The cohort has no labels, so it cannot "
            "test them."
        )


@dataclass(frozen=True)
class Profile:
    """`chosen` names the systems in use, and `fusions` holds subsets that are calibrated.

    Attributes:
        retention: For each system, quantiles of how much of a same-session score is left
            between two sessions. It allows for populations with one session a speaker.
        record: None for a built-in profile.
        sha256, path: Of the file that it was read from; the built-in ones have no path.
        calibrate: Makes the fusion of a further subset, or gives None where it cannot.
        limits: Its thresholds and caps.
        cohort_fusions: For each built-in system with a vector, its fusion when it has a cohort.
        cohort: What was measured on the examiner's cohort, where this profile is adapted to one.
    """

    name: str
    population: str
    systems: Mapping[str, System] = field(repr=False)
    fusions: dict[Subset, Fusion] = field(repr=False)
    chosen: Subset
    retention: Mapping[str, Sequence[float]] = field(repr=False)
    record: PopulationRecord | None = field(default=None, repr=False)
    sha256: str = ""
    path: str | None = None
    calibrate: Callable[[Subset], Fusion | None] | None = field(default=None, repr=False)
    limits: Limits = field(default_factory=Limits, repr=False)
    cohort_fusions: Mapping[str, Fusion] = field(default_factory=dict, repr=False)
    cohort: CohortRecord | None = field(default=None, repr=False)

    @property
    def encoder(self) -> Encoder | None:
        """The encoder that the chosen systems run, if any does."""
        encoders = (encoder_of(self.systems[name]) for name in self.chosen)
        return next((encoder for encoder in encoders if encoder), None)

    @property
    def calibrated(self) -> bool:
        """False for one with another encoder, until it has been adapted to a population."""
        return bool(self.fusions)

    @property
    def active(self) -> dict[str, System]:
        """The chosen systems, and the primary one that any without a vector need."""
        names = set(self.chosen)
        if not all(is_indexable(self.systems[name]) for name in self.chosen):
            names.add(FALLBACK_PRIMARY)
        return {name: self.systems[name] for name in SYSTEMS if name in names}

    @property
    def primary(self) -> Indexable:
        """The strongest active system with a vector. It screens voices and indexes them."""
        return next(system for system in self.active.values() if is_indexable(system))

    @property
    def fusion(self) -> Fusion:
        return self.fusions[self.fused(self.chosen)]

    @property
    def is_classic(self) -> bool:
        """Whether this is the built-in profile that needs no pretrained model."""
        return self.name == "classic" and self.encoder is None

    @property
    def basis_notes(self) -> list[str]:
        """What a reader must know of the examiner's population or cohort, if it has either."""
        if self.record:
            return list(self.record.notes)
        if self.cohort:
            return [self.cohort.measured, self.cohort.borrowed, *self.cohort.notes]
        return []

    def using(self, systems: Sequence[str]) -> "Profile":
        """This profile with another subset of its systems in use."""
        if not systems or set(systems) - set(self.systems):
            raise InputError(
                f"The profile {self.name} does not have the systems {','.join(systems)!r}. "
                f"Choose from {', '.join(self.systems)}."
            )
        return replace(self, chosen=tuple(name for name in SYSTEMS if name in systems))

    def for_sex(self, sex: str) -> "Profile":
        """Return this profile with the bounds and validation of one sex, where it has them."""
        if not any(sex in fusion.by_sex for fusion in self.fusions.values()):
            return self

        def calibrate(subset: Subset) -> Fusion | None:
            if self.fused(subset) != subset:
                return None
            return self.fusions[subset].by_sex.get(sex)

        fusions = {subset: own for subset in [*self.fusions] if (own := calibrate(subset))}
        record = self.record
        if record and len(record.trial_sexes):
            rows = record.trial_sexes == sex
            record = replace(
                record, trials=record.trials[rows], trial_sexes=record.trial_sexes[rows]
            )
        return replace(self, fusions=fusions, calibrate=calibrate, record=record)

    def highest_log10_lr(self, subset: Subset) -> float:
        """Return the cap on a fusion of these systems, whatever its validation supports."""
        return self.limits.highest_log10_lr(self.systems[name] for name in subset)

    def fused(self, available: Subset) -> Subset:
        """The largest calibrated subset of these systems; empty if there is none."""
        for size in range(len(available), 0, -1):
            for subset in combinations(available, size):
                if subset in self.fusions:
                    return subset
                if self.calibrate and (fusion := self.calibrate(subset)):
                    self.fusions[subset] = fusion
                    return subset
        return ()

    def calibrate_ahead(self) -> None:
        """A file cannot calibrate later: it keeps each system alone, and all but up to two."""
        for size in {1, *range(max(1, len(self.chosen) - 2), len(self.chosen) + 1)}:
            for subset in combinations(self.chosen, size):
                self.fused(subset)

    def divide(self, trials: Trials) -> Iterator[tuple[Subset, Subset, Integers]]:
        """The trials by the systems that scored them: those, the ones fused, and the rows."""
        scored = np.column_stack([trials.scored(name) for name in self.chosen])
        codes = scored @ 2 ** np.arange(len(self.chosen))
        for code in np.flatnonzero(np.bincount(codes)):
            rows = np.flatnonzero(codes == code)
            available = tuple(compress(self.chosen, scored[rows[0]]))
            yield available, self.fused(available), rows

    def weigh(self, trials: Trials) -> tuple[Floats, Floats, Floats]:
        """Each trial's bounded log10 LR (trials,), its bounds (trials, 2), and the LR unbounded.

        A trial is fused from the systems that scored it. With none, all are 0.
        """
        unbounded, bounds = np.zeros(len(trials.terms)), np.zeros((len(trials.terms), 2))
        for _, subset, rows in self.divide(trials):
            if subset:
                evidence = trials.of(rows).evidence(subset)
                unbounded[rows], bounds[rows] = self.fusions[subset].weigh(evidence)
        return np.clip(unbounded, *bounds.T), bounds, unbounded

    def validation(self, trial: Trials, questioned: Conditions, known: Conditions) -> Validation:
        """Return the record for trials like this one, or else the one for all conditions."""
        validations = self.fusion.validations
        (kind,) = familiarity(trial.systems[self.fused(self.chosen)[0]].circumstances)
        classes = trial_classes(condition_class(questioned), condition_class(known), kind)
        kept = [name for name in classes if name in validations]
        return validations[kept[0] if kept else next(iter(validations))]

    def trials(self, validation: Validation) -> ValidationTrials | None:
        """Return the trials behind one of its validations, where the profile has kept them."""
        return self.fusion.trials.get(validation.conditions)


def bounds_at(table: Floats, clearness: Floats) -> Floats:
    """The log10 bounds (trials, 2), from a table like `Fusion.bounds`."""
    return np.column_stack([np.interp(clearness, table[:, 0], ends) for ends in table.T[1:]])
