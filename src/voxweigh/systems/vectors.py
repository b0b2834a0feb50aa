"""The back end of every system that turns a recording into one vector.

A vector is centred on the cohort's mean in like conditions, whitened against the variation that
is not the speaker, and scored by its cosine.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, numbered, unit_length
from voxweigh.features.conditions import Conditions, handicaps
from voxweigh.features.item import Item
from voxweigh.stats.normalisation import (
    Whitening,
    cohort_statistics,
    group_means,
    ridge,
    s_norm,
)
from voxweigh.stats.novelty import Novelty
from voxweigh.storage import nested, under
from voxweigh.systems.protocol import Member, Sample, Scores

_DOMAIN_WEIGHT = 3.0
_NEAREST = 100
_SEX_SIGNS = {"f": 1.0, "m": -1.0}


class VectorSystem(ABC):
    """Parameters named ``background...`` are those on which `extract` depends.

    Attributes:
        nuisance_rank, nuisance_shrinkage: See `Whitening.fit`.
        normalises_scores: Whether cosines get adaptive S-norm.
        novelty_weights: Of the two signs that `Novelty` gives.
    """

    name: str
    description: str
    nuisance_rank: ClassVar[int] = 20
    nuisance_shrinkage: ClassVar[float] = 1.0
    normalises_scores: ClassVar[bool] = True
    novelty_weights: ClassVar[tuple[float, float]] = (0.5, 0.5)

    def __init__(self, parameters: Arrays) -> None:
        self.parameters = parameters

    @abstractmethod
    def extract(self, item: Item, *, exact: bool) -> Arrays:
        """In float32: a unit `vector` to score, and a `context` that also shows the channel."""

    def warm_up(self, *, exact: bool, bulk: bool) -> None:  # noqa: B027
        """Most need only their parameters."""

    def fit(self, population: Sequence[Member]) -> Self:
        samples = [member.sample for member in population]
        terms = np.stack([condition_terms(sample.conditions) for sample in samples])
        vectors, contexts = (
            np.stack([sample.features[self.name][part] for sample in samples])
            for part in ("vector", "context")
        )
        centres = ridge(terms, vectors)
        vectors -= terms @ centres
        speakers = numbered([member.speaker for member in population])
        voices = group_means(vectors, speakers)
        # Trials are of one sex and often of one domain, so neither says anything of the speaker.
        kinds = group_means(vectors, numbered([f"{m.domain} {m.sex}" for m in population]))
        kinds *= np.sqrt(_DOMAIN_WEIGHT * len(vectors) / len(kinds), dtype=np.float32)
        nuisance = np.vstack([vectors - voices[speakers], kinds])
        # Past the directions that the population shows, a variance of 0 would remove everything.
        rank = min(self.nuisance_rank, 1 + (len(vectors) - len(voices)) // 2)
        whitening = Whitening.fit(nuisance, rank, self.nuisance_shrinkage)
        learnt = {"centres": centres, **vars(whitening)}
        signs = np.array([_SEX_SIGNS.get(member.sex, 0.0) for member in population], np.float32)
        learnt["sex_axis"] = _sex_axis(voices, group_means(signs[:, None], speakers)[:, 0])
        if self.normalises_scores:
            learnt["cohort"] = unit_length(whitening(voices))
        novelty = Novelty.fit(contexts, terms, speakers, numbered([m.domain for m in population]))
        return type(self)(self.parameters | learnt | nested("novelty", vars(novelty)))

    def probe(self, sample: Sample) -> Arrays:
        return self.enrol([sample])

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        # Each recording has its own session's quirks, so length counts for less as it grows.
        lengths = np.array([sample.conditions.speech_s for sample in samples], np.float32)
        vectors = np.stack([self._vector(sample) for sample in samples])
        model = {"vector": unit_length((lengths / (lengths + 5)) @ vectors)}
        if self.normalises_scores:
            model["cohort"] = cohort_statistics(
                self.parameters["cohort"] @ model["vector"], _NEAREST
            )
        return model

    def score(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        def stacked(part: str) -> tuple[Floats, Floats]:
            return np.stack([p[part] for p in probes]), np.stack([m[part] for m in models])

        questioned, known = stacked("vector")
        scores: Floats = questioned @ known.T
        if self.normalises_scores:
            scores = s_norm(scores, *stacked("cohort"))
        return {self.name: scores}

    def abstention(self, probe: Arrays, model: Arrays) -> str:
        raise AssertionError("every usable recording has a vector")

    def configured(self, settings: Mapping[str, str]) -> Self:
        return self

    def novelty(self, sample: Sample) -> float:
        novelty = Novelty(**under("novelty", self.parameters))
        signs = novelty(sample.features[self.name]["context"], condition_terms(sample.conditions))
        return float(signs @ self.novelty_weights)

    def apparent_sex(self, sample: Sample) -> float:
        return float(self._centred(sample) @ self.parameters["sex_axis"])

    def _centred(self, sample: Sample) -> Floats:
        centre = condition_terms(sample.conditions) @ self.parameters["centres"]
        centred: Floats = sample.features[self.name]["vector"] - centre
        return centred

    def _vector(self, sample: Sample) -> Floats:
        whitening = Whitening(self.parameters["axes"], self.parameters["removed"])
        return unit_length(whitening(self._centred(sample)))


def condition_terms(conditions: Conditions) -> Floats:
    """A smooth basis over the conditions, so that a cohort's mean is defined between its cells."""
    narrow, noise, echo, *others = handicaps(conditions)
    terms = np.array([1, noise, echo, noise**2, echo**2, noise * echo, *others], np.float32)
    return np.concatenate([terms, terms * np.float32(narrow)])


def _sex_axis(voices: Floats, signs: Floats) -> Floats:
    """Ridge regression in its dual form: there are fewer speakers than dimensions."""
    known = voices[signs != 0]
    gram = known @ known.T
    penalty = 3 * gram.diagonal().mean() * np.eye(len(gram), dtype=np.float32)
    axis: Floats = known.T @ np.linalg.solve(gram + penalty, signs[signs != 0])
    return axis
