"""One questioned recording against one known speaker."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from voxweigh.arrays import Integers
from voxweigh.audio.source import SourceLike, each_recording
from voxweigh.casework import verbal_scale
from voxweigh.casework.examiner import Case
from voxweigh.casework.method import Method
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.encoders.protocol import identity
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.findings import Finding, refusal
from voxweigh.population.basis import Population
from voxweigh.population.cohort import CohortLike
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.validation import Validation
from voxweigh.profiles.weighing import Basis, weigh
from voxweigh.stats.calibration import StackedCalibration
from voxweigh.storage import PathLike
from voxweigh.systems import READ_PHONE_LABELS
from voxweigh.tables import TableLike, facts_html
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.scoring import (
    Trials,
    known_side,
    pooled_conditions,
    questioned_side,
    run_trials,
)

MAX_KNOWN = 200
AUTHENTICITY_NOTE = (
    "Authenticity was not examined. The likelihood ratio assumes natural, unedited speech."
)
UNMATCHED_NOTE = "The profile's population was not matched to the conditions of this case."
UNUSED_PHONES_NOTE = (
    f"The phone labels played no part: only {' and '.join(READ_PHONE_LABELS)} read them."
)
CLASSIC_NOTE = (
    "The weak classic profile was used. The neural model tells voices apart far better, so a "
    "likelihood ratio near 1 may show only the limits of this method."
)
BUILT_IN_NOTE = (
    "The built-in population is general. Casework needs the examiner's own relevant population, "
    "in the conditions of the case."
)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The outcome of `compare`. Where it was `refused`, `log10_lr` and `bounds` are None.

    Attributes:
        unbounded: The log10 LR before bounding. No validation supports it, so it is no finding.
        systems: The raw `score` of each system's first stream, and the `log10_lr` that it would
            give alone, with its `weight` where those are fused. One that abstains is left out,
            and `findings` say why.
        method: What was asked for.
        profile: What gave the LR: the method's profile, adapted to this pair's conditions and
            with only the systems that were fused.
    """

    log10_lr: float | None = None
    bounds: tuple[float, float] | None = None
    unbounded: float | None = field(default=None, repr=False)
    questioned: Exhibit = field(repr=False)
    known: Sequence[Exhibit] = field(repr=False)
    findings: Sequence[Finding]
    case: Case = field(repr=False)
    method: Method = field(repr=False)
    profile: Profile = field(repr=False)
    systems: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    validation: Validation | None = None

    @property
    def population(self) -> Population | None:
        """The settings of the examiner's population, if one was given."""
        return self.method.population

    @property
    def refused(self) -> str | None:
        return refusal(self.findings)

    @property
    def verbal(self) -> str | None:
        if self.log10_lr is None:
            return None
        return verbal_scale.verbal(self.log10_lr, self.case.scale)

    @property
    def statement(self) -> str | None:
        """The result in one sentence, which names the propositions that were tested."""
        if self.log10_lr is None:
            return None
        return verbal_scale.statement(self.log10_lr, *self.method.tested_propositions)

    @property
    def at_bound(self) -> bool:
        return self.bounds is not None and self.log10_lr in self.bounds

    @property
    def notes(self) -> list[str]:
        """What a reader must know beside the number."""
        notes = [finding.message for finding in self.findings if not finding.refuses]
        labelled = any(each.recording.source.phones for each in (self.questioned, *self.known))
        if labelled and set(self.method.profile.chosen).isdisjoint(READ_PHONE_LABELS):
            notes.append(UNUSED_PHONES_NOTE)
        if not self.refused:
            notes.append(AUTHENTICITY_NOTE)
            if self.method.profile.is_classic:
                notes.append(CLASSIC_NOTE)
        if self.profile.record or self.profile.cohort:
            notes += self.profile.basis_notes
        elif self.validation:
            if self.profile.chosen == ("hmm",):
                notes.append(f"The validation is of {self.validation.conditions}.")
            notes.append(UNMATCHED_NOTE if self.profile.path else BUILT_IN_NOTE)
        return list(dict.fromkeys(notes))

    def _repr_html_(self) -> str:
        facts: list[tuple[str, object]] = []
        if self.log10_lr is None or self.bounds is None or self.validation is None:
            facts.append(("Refused", self.refused))
        else:
            found = self.validation
            low, high = found.cllr_interval
            facts += [
                ("Likelihood ratio", f"{verbal_scale.written(self.log10_lr)}: {self.verbal}"),
                ("Meaning", self.statement),
                ("log10 LR", self.log10_lr),
                ("Bounds", " to ".join(map(verbal_scale.written, self.bounds))),
                ("Population", self.profile.population),
                ("Validated on", found.conditions),
                ("Cllr", f"{found.cllr:.3f} (95% interval {low:.3f} to {high:.3f})"),
            ]
        return facts_html([*facts, *(("Note", note) for note in self.notes)])

    def to_dict(self) -> dict[str, Any]:
        record = self.profile.record
        same, different = self.method.tested_propositions
        return {
            "log10_lr": self.log10_lr,
            "bounds": self.bounds and list(self.bounds),
            "verbal": self.verbal,
            "statement": self.statement,
            "refused": self.refused,
            "propositions": {"same": self.case.same, "different": self.case.different},
            "tested_propositions": {"same": same, "different": different},
            "basis": self.method.rests_on,
            "profile": self.profile.name,
            "encoder": self.profile.encoder and identity(self.profile.encoder),
            "population": None if self.population and not record else self.profile.population,
            "matched": record
            and {
                "speakers": record.speakers,
                "questioned": {"cell": record.bins[0], "conditions": asdict(record.conditions[0])},
                "known": {"cell": record.bins[1], "conditions": asdict(record.conditions[1])},
                "adaptations": record.adaptations,
                "calibration": record.method,
            },
            "cohort": self.profile.cohort and asdict(self.profile.cohort),
            "systems": self.systems,
            "validation": self.validation and asdict(self.validation),
            "questioned": self.questioned.to_dict(),
            "known": [exhibit.to_dict() for exhibit in self.known],
            "notes": self.notes,
        }


class RefusedError(UnsuitableError):
    """`compare` gives no likelihood ratio. `comparison` holds what it found, for a report."""

    def __init__(self, message: str, comparison: Comparison) -> None:
        super().__init__(message)
        self.comparison = comparison


def compare(
    questioned: SourceLike,
    known: SourceLike | Sequence[SourceLike],
    *more_known: SourceLike,
    population: Population | TableLike | None = None,
    cohort: CohortLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    screen: PathLike | None = None,
    case: Case | None = None,
) -> Comparison:
    """How strong the evidence is that the known speaker spoke the questioned recording.

    Each recording is a path, a ``(samples, rate)`` pair or a `Source`. Several known recordings
    make one speaker model. With a `population`, the LR is calibrated and validated on it. With
    a `cohort` of unlabelled recordings, it allows for how alike strangers sound in those.
    A `screen` made by `train_screen` takes the place of the built-in spoof screen.
    Another `encoder` needs a population. For several questioned recordings or several known
    speakers, use `compare_case`.

    Raises:
        InputError: A file cannot be read, or needs a choice.
        RefusedError: A likelihood ratio would mislead.
    """
    known_sources = [*each_recording(known), *more_known]
    if not 1 <= len(known_sources) <= MAX_KNOWN:
        raise InputError(f"Give from 1 to {MAX_KNOWN} known recordings.")
    method = Method.of(
        population=population,
        cohort=cohort,
        profile=profile,
        systems=systems,
        encoder=encoder,
        screen=screen,
    )
    basis = method.basis()
    sides = [(questioned, "questioned"), *((source, "known") for source in known_sources)]
    exhibits = []
    for found in method.examine(basis, sides):
        if isinstance(found, InputError):
            raise found
        exhibits.append(found)
    (comparison,) = compare_exhibits(
        method, basis, exhibits[:1], [exhibits[1:]], np.zeros((1, 2), int), case or Case()
    )
    if comparison.refused:
        raise RefusedError(comparison.refused, comparison)
    return comparison


def compare_exhibits(
    method: Method,
    basis: Basis,
    questioned: Sequence[Exhibit],
    known: Sequence[Sequence[Exhibit]],
    pairs: Integers,
    case: Case,
) -> list[Comparison]:
    """Return the comparison, refused or not, of each pair of indices into the two lists."""
    weighed = weigh(basis, questioned, known, pairs)
    comparisons = []
    for row, (q, k) in enumerate(pairs.tolist()):
        profile = weighed.profiles[row] or method.profile
        outcome: dict[str, Any] = {}
        if not refusal(weighed.findings[row]):
            known_conditions = pooled_conditions([e.voice.sample.conditions for e in known[k]])
            outcome = {
                "log10_lr": float(weighed.log10_lr[row]),
                "bounds": tuple(weighed.bounds[row].tolist()),
                "unbounded": float(weighed.unbounded[row]),
                "systems": _each_system(profile, method.profile.chosen, questioned[q], known[k]),
                "validation": profile.validation(
                    scored_trial(profile, questioned[q], known[k]),
                    questioned[q].voice.sample.conditions,
                    known_conditions,
                ),
            }
        comparisons.append(
            Comparison(
                questioned=questioned[q],
                known=known[k],
                findings=weighed.findings[row],
                case=case,
                method=method,
                profile=profile,
                **outcome,
            )
        )
    return comparisons


def scored_trial(profile: Profile, questioned: Exhibit, known: Sequence[Exhibit]) -> Trials:
    """Return the raw scores that a profile's systems give one pair."""
    probe = questioned_side(profile.active, questioned.voice.sample)
    model = known_side(profile.active, [each.voice.sample for each in known])
    return run_trials(profile.active, [probe], [model], np.zeros((1, 2), int))


def _each_system(
    used: Profile, asked: Sequence[str], questioned: Exhibit, known: Sequence[Exhibit]
) -> dict[str, dict[str, float]]:
    profile = used.using(asked)
    trial = scored_trial(profile, questioned, known)
    parts = {
        name: {
            "score": float(trial.scores[name][0, 0]),
            "log10_lr": float(profile.using([name]).weigh(trial)[0][0]),
        }
        for name in profile.chosen
        if trial.scored(name)[0] and profile.fused((name,))
    }
    if isinstance(calibration := used.fusion.calibration, StackedCalibration):
        for name, weight in zip(used.chosen, calibration.weights.tolist(), strict=True):
            parts[name]["weight"] = weight
    return parts
