"""What every system does, so that calibration, validation and reporting are written once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self, TypeAlias, TypeGuard

from voxweigh.arrays import Arrays, Floats
from voxweigh.features.conditions import Conditions
from voxweigh.features.item import Item


@dataclass(frozen=True)
class Sample:
    """What is kept of an item once its audio is gone: each system's features, by system name."""

    conditions: Conditions
    features: Mapping[str, Arrays]

    @classmethod
    def of(cls, item: Item, systems: Mapping[str, "System"], *, exact: bool) -> Self:
        features = {name: system.extract(item, exact=exact) for name, system in systems.items()}
        return cls(item.conditions, features)


@dataclass(frozen=True)
class Member:
    """A sample from a population. Speakers of one `domain` share a source, accent and style.

    In an examiner's population, `role` is the side whose conditions the sample has. In the
    built-in one, `alteration` names one of `ALTERATIONS` where the voice was altered so.
    """

    sample: Sample
    speaker: str
    session: str
    sex: str
    domain: str = ""
    role: str = ""
    alteration: str = ""


@dataclass(frozen=True)
class Traits:
    """What the built-in calibration needs to know of a recording, besides its conditions.

    Attributes:
        novelty: How far it lies from the built-in training data, in their standard deviations.
        alterations: How much it is like each of `ALTERATIONS`, from 0 to 1.
        ripple: The fine structure of its long-term spectrum; empty where the system keeps none.
    """

    novelty: float
    alterations: Floats
    ripple: Floats


# Named streams, each (probes, models): higher for one speaker, and NaN where a system abstains.
Scores: TypeAlias = Mapping[str, Floats]


class System(Protocol):
    """A method of comparing voices. It is its `parameters`, and no method changes them."""

    name: str
    description: str
    parameters: Arrays

    def warm_up(self, *, exact: bool, bulk: bool) -> None:
        """Start loading, in the background, what `extract` will need for a few or many items."""

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        """An item's features. They do not depend on what `fit` learns."""

    def fit(self, population: Sequence[Member]) -> Self:
        """This system, trained on a population."""

    def probe(self, sample: Sample) -> Arrays:
        """A questioned sample, made ready for scoring."""

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        """One speaker's model, from one or more known samples."""

    def score(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        """Every probe against every model. No score depends on the other probes or models."""

    def abstention(self, probe: Arrays, model: Arrays) -> str:
        """Why this pair has no score, as a clause such as "the known speech has no sibilants"."""

    def configured(self, settings: Mapping[str, str]) -> Self:
        """This system with those of the examiner's settings that concern it, to be fitted anew."""


class Indexable(System, Protocol):
    """A system whose probes and models hold a `vector`, and which knows its training data."""

    def novelty(self, sample: Sample) -> float:
        """How far a sample lies from the training data, in its standard deviations."""

    def traits(self, sample: Sample) -> Traits:
        """A sample's traits. Adapting the system does not change them."""

    def apparent_sex(self, sample: Sample) -> float:
        """Near 1 for a typical woman's voice, and near -1 for a typical man's."""


def is_indexable(system: System) -> TypeGuard[Indexable]:
    return hasattr(system, "novelty")
