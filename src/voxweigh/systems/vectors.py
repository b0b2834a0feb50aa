"""The back end of every system that turns a recording into one vector.

A vector is centred on the cohort's mean in like conditions, whitened against the variation that
is not the speaker, and scored by its cosine.
"""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, unit_length
from voxweigh.features.conditions import Conditions, handicaps
from voxweigh.stats.normalisation import (
    Whitening,
    cohort_statistics,
    group_means,
    principal_axes,
    ridge,
    s_norm,
)
from voxweigh.systems.protocol import Member, Sample, Scores

_DOMAIN_WEIGHT = 3.0
_NOVELTY_RANK = 200
_NEAREST = 100


class VectorSystem:
    """Subclasses extract a `vector` for scoring, and a `context` that also shows the channel."""

    name: ClassVar[str]
    nuisance_rank: ClassVar[int]
    nuisance_shrinkage: ClassVar[float]
    normalises_scores: ClassVar[bool]

    def __init__(self, parameters: Arrays) -> None:
        self.parameters = parameters

    def fit(self, population: Sequence[Member]) -> Self:
        samples = [member.sample for member in population]
        terms = np.stack([_condition_terms(sample.conditions) for sample in samples])
        vectors, contexts = (
            np.stack([sample.features[self.name][part] for sample in samples])
            for part in ("vector", "context")
        )
        centres = ridge(terms, vectors)
        vectors -= terms @ centres
        speakers = _numbered([member.speaker for member in population])
        voices = group_means(vectors, speakers)
        # Trials are of one sex and often of one domain, so neither says anything of the speaker.
        kinds = group_means(vectors, _numbered([f"{m.domain} {m.sex}" for m in population]))
        kinds *= np.sqrt(_DOMAIN_WEIGHT * len(vectors) / len(kinds), dtype=np.float32)
        nuisance = np.vstack([vectors - voices[speakers], kinds])
        whitening = Whitening.fit(nuisance, self.nuisance_rank, self.nuisance_shrinkage)
        learnt = {"centres": centres, "axes": whitening.axes, "removed": whitening.removed}
        if self.normalises_scores:
            learnt["cohort"] = unit_length(whitening(voices))
        return type(self)(self.parameters | learnt | _fit_novelty(terms, contexts))

    def probe(self, sample: Sample) -> Arrays:
        return self.enrol([sample])

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        # Each recording has its own session's quirks, so length counts for less as it grows.
        lengths = np.array([sample.conditions.speech_s for sample in samples], np.float32)
        vectors = np.stack([self._vector(sample) for sample in samples])
        model = {"vector": unit_length((lengths / (lengths + 5)) @ vectors)}
        if self.normalises_scores:
            model["cohort"] = cohort_statistics(self.parameters["cohort"] @ model["vector"], _NEAREST)
        return model

    def score(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        def stacked(part: str) -> tuple[Floats, Floats]:
            return np.stack([p[part] for p in probes]), np.stack([m[part] for m in models])

        questioned, known = stacked("vector")
        scores = questioned @ known.T
        if self.normalises_scores:
            scores = s_norm(scores, *stacked("cohort"))
        return Scores({self.name: scores})

    def novelty(self, sample: Sample) -> float:
        terms, context = _condition_terms(sample.conditions), sample.features[self.name]["context"]
        distance = _distance(context - terms @ self.parameters["context_centres"], self.parameters)
        usual = terms @ self.parameters["usual_distance"]
        return float((distance - usual) / self.parameters["distance_spread"])

    def _vector(self, sample: Sample) -> Floats:
        centre = _condition_terms(sample.conditions) @ self.parameters["centres"]
        whitening = Whitening(self.parameters["axes"], self.parameters["removed"])
        return unit_length(whitening(sample.features[self.name]["vector"] - centre))


def _condition_terms(conditions: Conditions) -> Floats:
    """A smooth basis over the conditions, so that a cohort's mean is defined between its cells."""
    narrow, noise, echo, *others = handicaps(conditions)
    terms = np.array([1, noise, echo, noise**2, echo**2, noise * echo, *others], np.float32)
    return np.concatenate([terms, terms * np.float32(narrow)])


def _fit_novelty(terms: Floats, contexts: Floats) -> Arrays:
    centres = ridge(terms, contexts)
    residuals = contexts - terms @ centres
    scale = residuals.std(axis=0) + 0.01
    variances, axes = principal_axes(residuals / scale, _NOVELTY_RANK)
    whitened = axes / scale[:, None] / np.sqrt(np.maximum(variances, 0) + 0.05)
    learnt = {"context_centres": centres, "context_axes": whitened.astype(np.float32)}
    distances = _distance(residuals, learnt)
    usual = ridge(terms, distances, penalty=1)
    return learnt | {"usual_distance": usual, "distance_spread": (distances - terms @ usual).std()}


def _distance(residuals: Floats, parameters: Arrays) -> Floats:
    """The log of the Mahalanobis distance."""
    distance: Floats = np.log(np.mean((residuals @ parameters["context_axes"]) ** 2, axis=-1))
    return distance


def _numbered(names: Sequence[str]) -> Integers:
    return np.unique(names, return_inverse=True)[1]
