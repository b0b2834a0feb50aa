"""What stands behind a likelihood ratio: a ready profile, a cohort or a population."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, runs
from voxweigh.audio.recording import RATE_HZ
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.findings import Finding, refuse
from voxweigh.population.calibration import FEWEST_RETURNING
from voxweigh.population.cohort import CohortBasis, CohortLike, as_cohort
from voxweigh.population.condition_bins import ConditionBin, bin_of_side, restated_bin, stated_bin
from voxweigh.population.domain_checks import check_domain
from voxweigh.population.excerpts import LONGEST_SESSION_S
from voxweigh.population.fitting import Recipe, adapt_profile
from voxweigh.population.manifest import ROLES, Session, read_population
from voxweigh.population.repeats import Repeats
from voxweigh.population.simulation import SimulatedSession, Simulator, Target
from voxweigh.population.trial_design import some_of
from voxweigh.profiles.profile import Profile
from voxweigh.stats.fusion import check_method
from voxweigh.storage import PathLike
from voxweigh.systems.neural import encoder_of
from voxweigh.systems.protocol import is_indexable
from voxweigh.tables import TableLike, as_table, table_files, table_name
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.scoring import Side

MOST_SESSIONS_OF_A_SPEAKER = 50
MAX_SESSIONS_WITHOUT_ENCODER = 2500  # the other systems' features are many times larger
WITHIN_SESSION_NOTE = (
    "Too few speakers are listed with two sessions, so same-speaker trials lie within one. Their "
    "scores were lowered by the variation between sessions measured on the built-in population. "
    "A `session` column with real second sessions is better."
)

_MOST_KNOWN_ALLOWED_FOR = 4
_AMPLE_SESSIONS = 90  # from here on, a second excerpt of each no longer lowers Cllr
_PAUSE_MARGIN_S, _SHORTEST_PAUSE_S, _LEAST_NOISE_S = 0.1, 0.1, 1.0


@dataclass(frozen=True)
class Population:
    """The relevant population, and how to match it to a case.

    Attributes:
        manifest: A table or frame with `path` and `speaker`, a Kaldi data folder, or a folder with
            a subfolder for each speaker.
        where: Filters on its columns, such as ``"sex=m"`` or ``"speaker!=a,b"``.
        description: Who these people are, in the examiner's words.
        questioned_conditions, known_conditions: Stated conditions that override measured ones,
            such as ``"band=telephone,noise=babble,snr=12"``.
        as_recorded: The recordings already match the case, so only their length is changed.
        case_noise: A case folder. With it, noise comes from the case's own pauses, and whatever
            is made with that noise is kept there and nowhere else.
        calibration: ``"logistic"`` or ``"bigaussian"``.
        settings: Of the systems that are trained on it, such as ``{"sounds": "nasals"}``.
    """

    manifest: TableLike
    _: KW_ONLY
    where: Sequence[str] = ()
    description: str | None = None
    questioned_conditions: str | None = None
    known_conditions: str | None = None
    as_recorded: bool = False
    case_noise: PathLike | None = None
    calibration: str = "logistic"
    settings: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A frame is copied, so that later changes to it do not alter what a result rests on.
        object.__setattr__(self, "manifest", as_table(self.manifest, "population"))

    @property
    def filters(self) -> list[str]:
        return [self.where] if isinstance(self.where, str) else list(self.where)

    @property
    def title(self) -> str:
        """The manifest's name, the filters and the description, as a report prints them."""
        listed = ", ".join([table_name(self.manifest), *self.filters])
        return f"{listed}: {self.description}" if self.description else listed

    @property
    def stated(self) -> tuple[str, str]:
        return self.questioned_conditions or "", self.known_conditions or ""


class ProfileBasis:
    """One profile for every trial."""

    def __init__(self, profile: Profile) -> None:
        self.base = profile

    def key(self, exhibits: Sequence[Exhibit], side: str) -> Hashable:
        return None

    def prepare(self, keys: Sequence[Hashable]) -> None:
        """A ready profile needs nothing."""

    def profile(self, questioned: Hashable, known: Hashable) -> Profile:
        require_calibration(self.base)
        return self.base

    def check(
        self, profile: Profile, exhibits: Sequence[Exhibit], side: Side, role: str
    ) -> list[Finding]:
        return check_domain(profile, exhibits, side, role)


class PopulationBasis:
    """A profile for each pair of bins, adapted to the population in those conditions."""

    def __init__(
        self, base: Profile, population: Population, *, exact: bool, by: Sequence[str] = ()
    ) -> None:
        if base.record:
            raise InputError(f"{base.name} already has its population. Give one or the other.")
        check_method(population.calibration)
        for text in filter(None, population.stated):
            stated_bin(ConditionBin(10), text)  # a typing error should not wait for the long work
        self.base, self.population = _configured(base, population.settings), population
        sessions = read_population(population.manifest, population.filters, by)
        if population.as_recorded and (odd := {s.role for s in sessions} - {"", *ROLES}):
            raise InputError(
                f"{population.manifest}: the role {min(odd)!r} is unknown. "
                f"Write {' or '.join(ROLES)}."
            )
        sessions = [each if each.role in ROLES else replace(each, role="") for each in sessions]
        listed, sessions = len(sessions), thinned(sessions)
        self._unused = listed - len(sessions)
        only_encoders = all(encoder_of(system) for system in base.active.values())
        if not only_encoders and len(sessions) > MAX_SESSIONS_WITHOUT_ENCODER:
            raise InputError(
                f"{population.manifest}: lists over {MAX_SESSIONS_WITHOUT_ENCODER:,} sessions, the "
                "limit for systems other than neural. Filter it."
            )
        self._within_session = lacks_second_sessions(sessions)
        case_folder = Path(population.case_noise) if population.case_noise else None
        self._simulator = Simulator(
            sessions,
            self.base.active,
            exact=exact,
            halve=self._within_session,
            case_folder=case_folder,
        )
        self._repeats = Repeats()

    @property
    def simulated(self) -> list[SimulatedSession]:
        return [each for each in self._simulator.simulated if not each.problem]

    def key(self, exhibits: Sequence[Exhibit], side: str) -> tuple[Target, tuple[int, ...]] | str:
        """The target and the number of recordings to allow for, or why there can be no target."""
        self._repeats.seek(exhibits)
        longest = max(exhibits, key=lambda exhibit: exhibit.speech_s)
        target = self.target(bin_of_side(exhibits), side)
        sources = [exhibit.recording.source for exhibit in exhibits]
        target = replace(
            target, labelled=target.labelled and any(s.text or s.phones for s in sources)
        )
        # Systems that are trained anew want all the speech, and several known recordings have
        # to be stood in for by several excerpts.
        only_vectors = all(map(is_indexable, self.base.active.values()))
        if (
            only_vectors
            and len(exhibits) == 1
            and len(self._simulator.simulated) >= _AMPLE_SESSIONS
        ):
            target = replace(target, most_parts=1)
        if self.population.case_noise and target.condition_bin.noise != "none":
            try:
                noise = _pause_noise(longest)
            except InputError as error:
                return str(error)
            target = replace(
                target, noise=noise, noise_digest=hashlib.sha256(noise.data).hexdigest()
            )
        return target, (min(len(exhibits), _MOST_KNOWN_ALLOWED_FOR),)

    def target(self, condition_bin: ConditionBin, side: str) -> Target:
        """The bin to simulate for one side, once the examiner's settings are applied."""
        stated = self.population.stated[ROLES.index(side)]
        return Target(
            restated_bin(condition_bin, stated, as_recorded=self.population.as_recorded),
            side,
            labelled=not all(map(is_indexable, self.base.active.values())),
        )

    def survey(self) -> None:
        """Measure every session as it was recorded."""
        self._simulator.simulate([])

    def prepare(self, keys: Sequence[Any]) -> None:
        targets = [key[0] for key in keys if not isinstance(key, str)]
        if {target.role for target in targets} == set(ROLES):  # or else no trial can be weighed
            self._simulator.simulate(list(dict.fromkeys(targets)), self._repeats.hear)
            self._repeats.end_pass()

    def profile(self, questioned: Any, known: Any) -> Profile:
        for key in (questioned, known):
            if isinstance(key, str):
                raise UnsuitableError(key)
        known_target, known_counts = known
        return self.adapted(questioned[0], known_target, known_counts)

    def adapted(self, questioned: Target, known: Target, known_counts: tuple[int, ...]) -> Profile:
        """`adapt_profile` for two prepared targets, however well it validates."""
        if self._repeats.problem:
            raise UnsuitableError(self._repeats.problem)
        population = self.population
        recipe = Recipe(
            name=self.base.name,
            description=population.title,
            method=population.calibration,
            known_counts=known_counts,
            stated=population.stated,
            within_session=self._within_session,
            notes=self.notes(questioned, known),
            left_out=self._left_out([questioned, known]),
        )
        return adapt_profile(self.base, self.simulated, (questioned, known), recipe)

    def check(
        self, profile: Profile, exhibits: Sequence[Exhibit], side: Side, role: str
    ) -> list[Finding]:
        shared = [
            refuse("case_audio_in_population", name=exhibit.recording.name, speaker=holder)
            for exhibit in exhibits
            if (holder := self._repeats.holder(exhibit))
        ]
        if shared:
            return shared
        return check_domain(profile, exhibits, side, role)

    def _left_out(self, targets: Sequence[Target]) -> str:
        problems = [why for each in self._simulator.simulated if (why := each.left_out(targets))]
        if not problems:
            return ""
        return (
            f"{len(problems)} of the population's sessions were left out. The first: {problems[0]}"
        )

    def notes(self, *targets: Target) -> tuple[str, ...]:
        notes = []
        if left_out := self._left_out(targets):
            notes.append(left_out)
        if self._unused:
            notes.append(
                f"No speaker gives more than {MOST_SESSIONS_OF_A_SPEAKER} sessions, drawn with a "
                f"fixed seed, so {self._unused:,} were not used."
            )
        if self._within_session:
            notes.append(WITHIN_SESSION_NOTE)
        return tuple(notes)


def _configured(profile: Profile, settings: Mapping[str, str]) -> Profile:
    known = {name for system in profile.active.values() for name in getattr(system, "defaults", ())}
    if unused := set(settings) - known:
        raise InputError(
            f"The setting {min(unused)} belongs to none of the systems in use "
            f"({', '.join(profile.chosen)}). Choose its system too."
        )
    return replace(profile, systems={k: v.configured(settings) for k, v in profile.active.items()})


def lacks_second_sessions(sessions: Sequence[Session]) -> bool:
    """Return whether too few speakers have two sessions for trials to lie between sessions."""
    names = defaultdict(set)
    for session in sessions:
        names[session.speaker].add(session.name)
    return sum(len(each) > 1 for each in names.values()) < FEWEST_RETURNING


def thinned(sessions: Sequence[Session]) -> list[Session]:
    """A speaker's trials grow with the square of their sessions, and would swamp the others'."""
    speakers = (list(own) for _, own in groupby(sessions, lambda each: each.speaker))
    return [own[at] for own in speakers for at in some_of(len(own), MOST_SESSIONS_OF_A_SPEAKER)]


def _pause_noise(exhibit: Exhibit) -> Floats:
    audio = exhibit.recording.samples(LONGEST_SESSION_S)
    quiet = np.ones(len(audio), bool)
    for start, end in exhibit.speech_spans:
        first = max(0, int((start - _PAUSE_MARGIN_S) * RATE_HZ))
        last = int((end + _PAUSE_MARGIN_S) * RATE_HZ)
        quiet[first:last] = False
    pauses = [
        audio[start:end] for start, end in runs(quiet) if end - start > _SHORTEST_PAUSE_S * RATE_HZ
    ]
    if sum(map(len, pauses)) < _LEAST_NOISE_S * RATE_HZ:
        raise InputError(
            f"{exhibit.recording.name}: has under {_LEAST_NOISE_S:.0f} s of pauses to take noise "
            "from. Leave out the case noise, and like noise is simulated."
        )
    return np.concatenate(pauses)


def require_calibration(profile: Profile) -> None:
    """Raise UnsuitableError where a profile can give a likelihood ratio only with a population."""
    if profile.encoder and not profile.calibrated:
        raise UnsuitableError(
            f"There is no likelihood ratio from {profile.encoder.name} without a population. A "
            "score means nothing until the same encoder has been tried on known speakers, and the "
            "built-in calibration is of another encoder. Give a population, or a profile that was "
            "trained on one."
        )


def warm_up(profile: Profile, *, exact: bool, bulk: bool = True) -> Profile:
    """The same profile, whose systems have begun to load."""
    for system in profile.active.values():
        system.warm_up(exact=exact, bulk=bulk)
    return profile


def make_basis(
    profile: Profile,
    population: Population | TableLike | None,
    *,
    cohort: CohortLike | None = None,
    exact: bool,
    bulk: bool = True,
) -> ProfileBasis | PopulationBasis | CohortBasis:
    """Return what a profile's LRs will rest on. `bulk` says that many recordings are to come."""
    if population is not None and cohort is not None:
        raise InputError("Give a population or a cohort, but not both.")
    warm_up(profile, exact=exact, bulk=bulk or population is not None or cohort is not None)
    if cohort is not None:
        return CohortBasis(profile, as_cohort(cohort), exact=exact)
    if population is None:
        if bulk:  # a single case is refused later, with what was found in its recordings
            require_calibration(profile)
        return ProfileBasis(profile)
    return PopulationBasis(profile, as_population(population), exact=exact)


def basis_files(
    profile: Profile, population: Population | TableLike | None, cohort: CohortLike | None = None
) -> Iterator[PathLike]:
    """The files behind a result, which no output may replace."""
    if profile.path:
        yield profile.path
    if cohort is not None:
        yield from as_cohort(cohort).files()
    if population is not None:
        manifest = as_population(population).manifest
        yield from table_files(manifest)
        for session in read_population(manifest, limited=False):
            yield from (file for source in session.sources for file in source.files)


def as_population(given: Population | TableLike) -> Population:
    return given if isinstance(given, Population) else Population(given)
