"""What a vector system that adapts another leaves to that other."""

from collections.abc import Mapping, Sequence
from typing import Self

from voxweigh.arrays import Arrays
from voxweigh.features.item import Item
from voxweigh.systems.protocol import Indexable, Member, Sample, Traits


class WrappedSystem:
    """A subclass adds `probe`, `enrol` and `score`."""

    def __init__(self, base: Indexable) -> None:
        self.base, self.name, self.description = base, base.name, base.description
        self.parameters = base.parameters

    def warm_up(self, *, exact: bool, bulk: bool) -> None:
        self.base.warm_up(exact=exact, bulk=bulk)

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        return self.base.extract(item, exact=exact)

    def fit(self, population: Sequence[Member]) -> Self:
        raise AssertionError("a system is fitted before it is adapted")

    def abstention(self, probe: Arrays, model: Arrays) -> str:
        return self.base.abstention(probe, model)

    def configured(self, settings: Mapping[str, str]) -> Self:
        return self

    def novelty(self, sample: Sample) -> float:
        return self.base.novelty(sample)

    def traits(self, sample: Sample) -> Traits:
        return self.base.traits(sample)

    def apparent_sex(self, sample: Sample) -> float:
        return self.base.apparent_sex(sample)
