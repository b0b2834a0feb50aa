"""One questioned recording against one known speaker."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from typing import Any, cast

import numpy as np

from voxweigh.audio.source import SourceLike
from voxweigh.casework import verbal_scale
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.findings import Finding, refusal
from voxweigh.parallel import map_parallel
from voxweigh.population.basis import Population, as_population, make_basis
from voxweigh.profiles.files import load_profile
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.validation import Validation
from voxweigh.profiles.weighing import weigh
from voxweigh.screening.synthetic import ASSUMPTION, load_screen
from voxweigh.stats.calibration import StackedCalibration
from voxweigh.storage import PathLike
from voxweigh.systems import READ_PHONE_LABELS
from voxweigh.trials.exhibit import Exhibit, check_style, examine
from voxweigh.trials.scoring import known_side, pooled_conditions, questioned_side, run_trials

MAX_KNOWN = 200
UNMATCHED_NOTE = "The profile's population was not matched to the conditions of this case."
UNUSED_PHONES_NOTE = (
    f"The phone labels played no part: only {' and '.join(READ_PHONE_LABELS)} read them."
)
BUILT_IN_NOTE = (
    "The built-in population is general. Casework needs the examiner's own relevant population, "
    "in the conditions of the case."
)


@dataclass(frozen=True)
class Case:
    """The examiner's own words. None of them changes the number.

    Attributes:
        same, different: The two propositions, each as a clause that can follow "if".
        scale: The verbal bands as pairs of an upper LR and a word, rising to infinity.
    """

    _: KW_ONLY
    identifier: str = ""
    examiner: str = ""
    same: str = verbal_scale.SAME
    different: str = verbal_scale.DIFFERENT
    scale: verbal_scale.Scale = verbal_scale.VERBAL_SCALE

    def __post_init__(self) -> None:
        words = self.identifier, self.examiner, self.same, self.different
        if not all(isinstance(each, str) for each in words):  # a case file could not be read back
            raise InputError("A case's identifier, examiner and propositions must be text.")


@dataclass(frozen=True)
class Comparison:
    """The outcome of `compare`. Where it was `refused`, `log10_lr` and `bounds` are None.

    Attributes:
        systems: The raw `score` of each system's first stream, and the `log10_lr` that it would
            give alone, with its `weight` where those are fused. One that abstains is left out,
            and `findings` say why.
        population: The settings of the examiner's population, if one was given.
        asked: The systems asked for; `profile.chosen` are those that were fused.
        screen: The file of the spoof screen, unless it was the built-in one.
    """

    log10_lr: float | None
    bounds: tuple[float, float] | None
    questioned: Exhibit = field(repr=False)
    known: Sequence[Exhibit] = field(repr=False)
    findings: Sequence[Finding]
    case: Case = field(repr=False)
    population: Population | None
    profile: Profile = field(repr=False)
    systems: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    validation: Validation | None = None
    asked: Sequence[str] = ()
    screen: PathLike | None = None

    @property
    def refused(self) -> str | None:
        return refusal(self.findings)

    @property
    def verbal(self) -> str | None:
        return (
            None if self.log10_lr is None else verbal_scale.verbal(self.log10_lr, self.case.scale)
        )

    @property
    def statement(self) -> str | None:
        if self.log10_lr is None:
            return None
        return verbal_scale.statement(self.log10_lr, self.case.same, self.case.different)

    @property
    def at_bound(self) -> bool:
        return self.bounds is not None and self.log10_lr in self.bounds

    @property
    def notes(self) -> list[str]:
        """What a reader must know beside the number."""
        flags = [finding.message for finding in self.findings if not finding.refuses]
        labelled = any(each.recording.source.phones for each in (self.questioned, *self.known))
        flags += [UNUSED_PHONES_NOTE] * (labelled and not {*self.asked} & {*READ_PHONE_LABELS})
        flags += [ASSUMPTION] * (not self.refused)
        if self.profile.record:
            return [*dict.fromkeys(flags), *self.profile.record.notes]
        if self.validation and self.profile.chosen == ("hmm",):
            flags.append(f"The validation is of {self.validation.conditions}.")
        note = UNMATCHED_NOTE if self.profile.path else BUILT_IN_NOTE
        return [*dict.fromkeys(flags), *[note] * (not self.refused)]

    def to_dict(self) -> dict[str, Any]:
        record = self.profile.record
        return {
            "log10_lr": self.log10_lr,
            "bounds": self.bounds and list(self.bounds),
            "verbal": self.verbal,
            "statement": self.statement,
            "refused": self.refused,
            "propositions": {"same": self.case.same, "different": self.case.different},
            "profile": self.profile.name,
            "population": None if self.population and not record else self.profile.population,
            "matched": record
            and {
                "speakers": record.speakers,
                "questioned": {"cell": record.bins[0], "conditions": asdict(record.conditions[0])},
                "known": {"cell": record.bins[1], "conditions": asdict(record.conditions[1])},
                "adaptations": record.adaptations,
                "calibration": record.method,
            },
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
    population: Population | PathLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    screen: PathLike | None = None,
    case: Case | None = None,
) -> Comparison:
    """How strong the evidence is that the known speaker spoke the questioned recording.

    Each recording is a path, a ``(samples, rate)`` pair or a `Source`. Several known recordings
    make one speaker model. With a `population`, the LR is calibrated and validated on it.
    A `screen` made by `train_screen` takes the place of the built-in spoof screen.

    Raises:
        InputError: A file cannot be read, or needs a choice.
        RefusedError: A likelihood ratio would mislead.
    """
    sources = [questioned, *each_recording(known), *more_known]
    if not 2 <= len(sources) <= MAX_KNOWN + 1:
        raise InputError(f"Give from 1 to {MAX_KNOWN} known recordings.")
    base, spoof_screen = load_profile(profile, systems, encoder), load_screen(screen)
    settings = None if population is None else as_population(population)
    basis = make_basis(base, settings, exact=True, bulk=False)
    first, *others = map_parallel(
        lambda at: examine(
            sources[at],
            basis.base.active,
            side="known" if at else "questioned",
            screen=spoof_screen,
        ),
        range(len(sources)),
    )
    weighed = weigh(basis, [first], [others], np.zeros((1, 2), int))
    used, findings = weighed.profiles[0] or base, weighed.findings[0]
    facts = first, others, findings, case or Case(), settings, used
    if reason := refusal(findings):
        raise RefusedError(reason, Comparison(None, None, *facts, asked=base.chosen, screen=screen))
    known_conditions = pooled_conditions([each.voice.sample.conditions for each in others])
    lower, upper = weighed.bounds[0].tolist()
    return Comparison(
        float(weighed.log10_lr[0]),
        (lower, upper),
        *facts,
        systems=_each_system(used, base.chosen, first, others),
        validation=used.validation(first.voice.sample.conditions, known_conditions),
        asked=base.chosen,
        screen=screen,
    )


def each_recording(given: SourceLike | Sequence[SourceLike]) -> list[SourceLike]:
    """One recording or several. A tuple is one only where it is samples and their rate."""
    is_pair = isinstance(given, tuple) and any(isinstance(each, np.ndarray) for each in given)
    several = isinstance(given, Iterable) and not (is_pair or isinstance(given, str | np.ndarray))
    return cast("list[SourceLike]", [*cast("Iterable[object]", given)] if several else [given])


def _each_system(
    used: Profile, asked: Sequence[str], questioned: Exhibit, known: Sequence[Exhibit]
) -> dict[str, dict[str, float]]:
    profile = used.using(asked)
    probe = questioned_side(profile.active, questioned.voice.sample)
    model = known_side(profile.active, [each.voice.sample for each in known])
    trials = run_trials(profile.active, [probe], [model], np.zeros((1, 2), int))
    (kept,), _ = check_style([questioned], [known], np.zeros((1, 2), int))
    parts = {
        name: {
            "score": float(trials.scores[name][0, 0]),
            "log10_lr": float(kept * profile.using([name]).weigh(trials)[0][0]),
        }
        for name in profile.chosen
        if trials.scored(name)[0] and profile.fused((name,))
    }
    if isinstance(calibration := used.fusion.calibration, StackedCalibration):
        for name, weight in zip(used.chosen, calibration.weights.tolist(), strict=True):
            parts[name]["weight"] = weight
    return parts
