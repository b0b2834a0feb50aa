"""The back end of every system that turns a recording into one vector.

A vector is centred on the training mean in like conditions, whitened against the variation that
is not the speaker, and scored by its cosine.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, numbered, unit_length
from voxweigh.features.conditions import Conditions, handicaps
from voxweigh.features.item import Item
from voxweigh.stats.alteration import ALTERATIONS, AlterationDetector
from voxweigh.stats.normalisation import (
    Whitening,
    cohort_statistics,
    group_means,
    ridge,
    s_norm,
    within_groups,
)
from voxweigh.stats.novelty import Novelty
from voxweigh.storage import nested, under
from voxweigh.systems.protocol import Member, Sample, Scores, Traits

# How strongly the channel's predicted effect is kept from depending on who speaks, and is shrunk.
_SPEAKER_PENALTY, _CHANNEL_PENALTY = 7.0, 1.0
_NEAREST = 100
_SEX_SIGNS = {"f": 1.0, "m": -1.0}


class VectorSystem(ABC):
    """Parameters named ``background...`` are those on which `extract` depends.

    Attributes:
        nuisance_rank, nuisance_shrinkage: See `Whitening.fit`.
        domain_weight: How much the differences between domains and sexes count as nuisance.
        predicts_channel: Whether the channel's effect on a vector is predicted from its context.
        normalises_scores: Whether cosines get adaptive S-norm.
        novelty_weights: Of the two signs that `Novelty` gives.
    """

    name: str
    description: str
    nuisance_rank: ClassVar[int] = 20
    nuisance_shrinkage: ClassVar[float] = 1.0
    domain_weight: ClassVar[float] = 3.0
    predicts_channel: ClassVar[bool] = False
    normalises_scores: ClassVar[bool] = True
    novelty_weights: ClassVar[tuple[float, float]] = (0.5, 0.5)

    def __init__(self, parameters: Arrays) -> None:
        self.parameters = parameters

    @abstractmethod
    def extract(self, item: Item, *, exact: bool) -> Arrays:
        """In float32: a unit `vector` to score, and a `context` that also shows the channel.

        A system may add a `ripple` and a `texture`, as `features.channel_marks` makes them.
        """

    def warm_up(self, *, exact: bool, bulk: bool) -> None:  # noqa: B027
        """Most need only their parameters."""

    def fit(self, population: Sequence[Member]) -> Self:
        samples = [member.sample for member in population]
        terms = np.stack([condition_terms(sample.conditions) for sample in samples])
        vectors, contexts = (
            np.stack([sample.features[self.name][part] for sample in samples])
            for part in ("vector", "context")
        )
        speakers = numbered([member.speaker for member in population])
        learnt: Arrays = {}
        if self.predicts_channel:
            learnt["channel_effect"] = _channel_effect(contexts, vectors, speakers)
            learnt["usual_context"] = contexts.mean(axis=0)
            vectors -= (contexts - learnt["usual_context"]) @ learnt["channel_effect"]
        centres = ridge(terms, vectors)
        vectors -= terms @ centres
        voices = group_means(vectors, speakers)
        # Trials are of one sex and often of one domain, so neither says anything of the speaker.
        kinds = group_means(vectors, numbered([f"{m.domain} {m.sex}" for m in population]))
        kinds *= np.sqrt(self.domain_weight * len(vectors) / len(kinds), dtype=np.float32)
        nuisance = np.vstack([vectors - voices[speakers], kinds])
        # Past the directions that the population shows, a variance of 0 would remove everything.
        rank = min(self.nuisance_rank, 1 + (len(vectors) - len(voices)) // 2)
        whitening = Whitening.fit(nuisance, rank, self.nuisance_shrinkage)
        learnt |= {"centres": centres, **vars(whitening)}
        signs = np.array([_SEX_SIGNS.get(member.sex, 0.0) for member in population], np.float32)
        learnt["sex_axis"] = _sex_axis(voices, group_means(signs[:, None], speakers)[:, 0])
        if self.normalises_scores:
            learnt["cohort"] = unit_length(whitening(voices))
        labels = np.array([member.alteration for member in population])[:, None] == ALTERATIONS
        natural, domains = ~labels.any(axis=1), numbered([m.domain for m in population])
        novelty = Novelty.fit(
            contexts[natural], terms[natural], speakers[natural], domains[natural]
        )
        learnt |= nested("novelty", vars(novelty))
        if labels.any():
            marks = np.stack([self._marks(sample) for sample in samples])
            learnt |= nested("alteration", vars(AlterationDetector.fit(marks, labels)))
        return type(self)(self.parameters | learnt)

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
        context = sample.features[self.name]["context"]
        signs = self._novelty(context, condition_terms(sample.conditions))
        return float(signs @ self.novelty_weights)

    def traits(self, sample: Sample) -> Traits:
        if not self._detector:  # as in a profile of version 1, whose calibration needs neither
            return Traits(self.novelty(sample), np.zeros(len(ALTERATIONS)), np.empty(0))
        ripple = sample.features[self.name].get("ripple", np.empty(0))
        return Traits(self.novelty(sample), self._detector(self._marks(sample)), ripple)

    def apparent_sex(self, sample: Sample) -> float:
        return float(self._centred(sample) @ self.parameters["sex_axis"])

    @cached_property
    def _novelty(self) -> Novelty:
        return Novelty(**under("novelty", self.parameters))

    @cached_property
    def _detector(self) -> AlterationDetector | None:
        arrays = under("alteration", self.parameters)
        return AlterationDetector(**arrays) if arrays else None

    def _marks(self, sample: Sample) -> Floats:
        """Return what shows whether a sample was altered."""
        features = sample.features[self.name]
        if "texture" not in features:
            return features["context"]
        terms = condition_terms(sample.conditions)
        return np.concatenate([features["context"], features["texture"], terms])

    def _centred(self, sample: Sample) -> Floats:
        features, parameters = sample.features[self.name], self.parameters
        expected = condition_terms(sample.conditions) @ parameters["centres"]
        if "channel_effect" in parameters:
            unusual = features["context"] - parameters["usual_context"]
            expected = expected + unusual @ parameters["channel_effect"]
        centred: Floats = features["vector"] - expected
        return centred

    def _vector(self, sample: Sample) -> Floats:
        whitening = Whitening(self.parameters["axes"], self.parameters["removed"])
        return unit_length(whitening(self._centred(sample)))


def condition_terms(conditions: Conditions) -> Floats:
    """A smooth basis over the conditions, so that the mean vector is defined between the bins."""
    narrow, noise, echo, *others = handicaps(conditions)
    terms = np.array([1, noise, echo, noise**2, echo**2, noise * echo, *others], np.float32)
    return np.concatenate([terms, terms * np.float32(narrow)])


def _channel_effect(contexts: Floats, vectors: Floats, speakers: Integers) -> Floats:
    """Return the matrix that predicts how a vector departs from its speaker's mean.

    It is a ridge regression within speakers. What differs between speakers is penalised, or a new
    speaker's own peculiarities would be taken for the channel's.
    """
    scale = np.maximum(contexts.std(axis=0), 0.05)
    standard = (contexts - contexts.mean(axis=0)) / scale
    within = within_groups(standard, speakers)
    between = standard - within
    gram = within.T @ within + _SPEAKER_PENALTY * between.T @ between
    gram += _CHANNEL_PENALTY * len(within) * np.eye(len(gram), dtype=np.float32)
    effect: Floats = np.linalg.solve(gram, within.T @ vectors) / scale[:, None]
    return effect


def _sex_axis(voices: Floats, signs: Floats) -> Floats:
    """Ridge regression in its dual form: there are fewer speakers than dimensions."""
    known = voices[signs != 0]
    gram = known @ known.T
    penalty = 3 * gram.diagonal().mean() * np.eye(len(gram), dtype=np.float32)
    axis: Floats = known.T @ np.linalg.solve(gram + penalty, signs[signs != 0])
    return axis
