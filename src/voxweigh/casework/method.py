"""The examiner's choice of method, which every comparison of a case shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from voxweigh.audio.source import SourceLike
from voxweigh.casework import verbal_scale
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.errors import InputError
from voxweigh.parallel import map_parallel
from voxweigh.population.basis import Population, as_population, basis_files, make_basis
from voxweigh.population.cohort import Cohort, CohortLike, as_cohort
from voxweigh.profiles.files import load_profile
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import Basis
from voxweigh.screening.synthetic import load_screen
from voxweigh.storage import PathLike
from voxweigh.tables import TableLike
from voxweigh.trials.exhibit import Exhibit, examine


@dataclass(frozen=True)
class Method:
    """What was asked for, before any of it is adapted to a recording's conditions.

    Attributes:
        profile: The profile, with the systems that were asked for.
        population: The settings of the examiner's population, if one was given.
        cohort: The examiner's cohort, if one was given in place of a population.
        screen: The file of the spoof screen, unless it is the built-in one.
    """

    profile: Profile = field(repr=False)
    population: Population | None = None
    screen: PathLike | None = None
    cohort: Cohort | None = None

    @classmethod
    def of(
        cls,
        *,
        population: Population | TableLike | None,
        cohort: CohortLike | None,
        profile: Profile | PathLike | None,
        systems: str | Sequence[str] | None,
        encoder: EncoderLike | None,
        screen: PathLike | None,
    ) -> "Method":
        """Return the method that these arguments of `compare` name."""
        return cls(
            profile=load_profile(profile, systems, encoder),
            population=None if population is None else as_population(population),
            screen=screen,
            cohort=None if cohort is None else as_cohort(cohort),
        )

    @property
    def rests_on(self) -> Literal["built-in", "cohort", "population"]:
        """Which of the three bases its likelihood ratios rest on."""
        own_vocabulary = self.profile.path and self.profile.chosen == ("hmm",)
        if self.population or self.profile.record or own_vocabulary:
            return "population"
        return "cohort" if self.cohort else "built-in"

    @property
    def tested_propositions(self) -> tuple[str, str]:
        """The same-speaker and the different-speaker proposition that the method models."""
        if self.rests_on == "built-in":
            return verbal_scale.SAME, verbal_scale.DIFFERENT
        if self.rests_on == "cohort":
            return verbal_scale.SAME, verbal_scale.DIFFERENT_IN_COHORT
        return verbal_scale.SAME, verbal_scale.DIFFERENT_IN_POPULATION

    def basis(self) -> Basis:
        """Return what turns scores into likelihood ratios, in the precision of casework."""
        return make_basis(self.profile, self.population, cohort=self.cohort, exact=True, bulk=False)

    def files(self) -> Iterator[PathLike]:
        """Yield the files behind the method, which no output may replace."""
        yield from basis_files(self.profile, self.population, self.cohort)
        if self.screen:
            yield self.screen

    def examine(
        self, basis: Basis, recordings: Sequence[tuple[SourceLike, str]]
    ) -> list[Exhibit | InputError]:
        """Return the exhibit of each pair of a recording and its side, or why there is none."""
        screen = load_screen(self.screen)

        def attempt(recording: tuple[SourceLike, str]) -> Exhibit | InputError:
            source, side = recording
            try:
                return examine(source, basis.base.active, side=side, screen=screen)
            except InputError as error:
                return error.with_traceback(None)

        return map_parallel(attempt, recordings)
