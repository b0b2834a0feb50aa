"""The back ends of systems that measure speech sounds: MVKD and GMM-UBM on each measure."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Arrays, Floats, Integers, as_int8, numbered, unit_length
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.tokens import Token
from voxweigh.stats.gmm import Mixture, train_mixture
from voxweigh.stats.mvkd import Mvkd
from voxweigh.stats.normalisation import ridge
from voxweigh.stats.sessions import choose_features, fit_recordings
from voxweigh.storage import nested, under
from voxweigh.systems.cohort import CohortSystem
from voxweigh.systems.protocol import Member, Sample, Scores
from voxweigh.systems.vectors import condition_terms

FEWEST_SPEAKERS = 5

_FRAMES_PER_COMPONENT = 250
_RELEVANCE = 16.0
_PENALTY = 30.0


@dataclass(frozen=True)
class Measure:
    """Something measured in one band of frequencies.

    Attributes:
        name: What is measured. Of the measures that share a name, a pair uses the first it can.
        pooled: Whether its units, less their usual values, are one sound or are scored apart.
        half_weight: The number of tokens at which a recording counts half.
        components: Of its Gaussian mixture; 0 for none.
        holds_channel: Whether its frames should lose the session's share of their mean.
    """

    name: str
    band: str
    pooled: bool = True
    half_weight: float = 6.0
    components: int = 0
    kernels: int = 128
    holds_channel: bool = False

    @cached_property
    def key(self) -> str:
        return f"{self.band}:{self.name}"


def measured(values: Floats, found: Sequence[Token], units: int, most_frames: int) -> Arrays:
    """Each unit's mean token and number of tokens, and some frames, from a track without NaN."""
    sums, counts = np.zeros((units, values.shape[1])), np.zeros(units, np.float32)
    for token in found:
        sums[token.unit] += values[token.frames].mean(axis=0)
        counts[token.unit] += 1
    frames = np.concatenate([values[:0], *(values[token.frames] for token in found)])
    return _summary(sums / np.maximum(counts, 1)[:, None], counts, frames, most_frames)


def long_term(frames: Floats, most_frames: int) -> Arrays:
    """The mean of all the frames, counted as one token a second, and some of them."""
    mean = frames.sum(axis=0, dtype=float) / max(len(frames), 1)
    return _summary(mean[None], np.array([len(frames) / FRAMES_PER_S]), frames, most_frames)


def _summary(means: Floats, counts: Floats, frames: Floats, most_frames: int) -> Arrays:
    """A measure's features: `means` (units, features), `counts` (units,) and spread `frames`."""
    return {
        "means": means.astype(np.float32),
        "counts": counts.astype(np.float32),
        "frames": _spread(frames, most_frames).astype(np.float16),
    }


class MeasuringSystem(CohortSystem):
    """`extract` gives `measured` or `long_term` arrays, empty or not, under each measure's key."""

    needs: ClassVar[str]

    @property
    @abstractmethod
    def measures(self) -> Sequence[Measure]: ...

    def coefficients(self, count: int) -> Integers | None:
        """The features to use, of `count`; None to choose them from the population."""
        return np.arange(count)

    def learn(self, population: Sequence[Member]) -> Arrays:
        terms = np.stack([condition_terms(member.sample.conditions) for member in population])
        speakers = numbered([member.speaker for member in population])
        features = [member.sample.features[self.name] for member in population]
        learnt: Arrays = {}
        for measure in self.measures:
            learnt |= nested(measure.key, self._learn(measure, features, terms, speakers))
        return learnt

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        terms = np.stack([condition_terms(sample.conditions) for sample in samples])
        features = [sample.features[self.name] for sample in samples]
        model: Arrays = {}
        for back_end in self._back_ends:
            model |= back_end.enrol(features, terms)
        return model

    def raw_scores(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        streams: dict[str, Floats] = {}
        for measure in self.measures:
            for method in ("mvkd", "gmm")[: 1 + bool(measure.components)]:
                streams[f"{measure.key} {method}"] = np.full((len(probes), len(models)), np.nan)
        for back_end in self._back_ends:
            streams |= back_end.scores(probes, models)
        return streams

    def score(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        """Each band is normalised against its own cohort, and only then stands in for another."""
        merged: dict[str, Floats] = {}
        for key, scores in super().score(probes, models).items():
            name = f"{self.name} {key.partition(':')[2]}"
            before = merged.get(name, scores)
            merged[name] = np.where(np.isnan(before), scores, before)
        return merged

    def abstention(self, probe: Arrays, model: Arrays) -> str:
        for side, prepared in (("questioned", probe), ("known", model)):
            weights = [array for name, array in prepared.items() if name.endswith("/weights")]
            if weights and not any(array.any() for array in weights):
                return f"the {side} speech has no {self.needs}"
        for side, prepared in (("questioned", probe), ("known", model)):
            for name in dict.fromkeys(end.measure.name for end in self._back_ends):
                keys = [end.measure.key for end in self._back_ends if end.measure.name == name]
                if not any(prepared[f"{key}/weights"].any() for key in keys):
                    return f"the {side} speech has no {name}"
        return "the two sides and the population have too few sounds in common"

    @cached_property
    def _back_ends(self) -> list["_BackEnd"]:
        learnt = [(measure, under(measure.key, self.parameters)) for measure in self.measures]
        return [_BackEnd(measure, arrays) for measure, arrays in learnt if "kept" in arrays]

    def _learn(
        self, measure: Measure, features: Sequence[Arrays], terms: Floats, speakers: Integers
    ) -> Arrays:
        """Nothing, where too few of the population have the measure."""
        means, counts = _stacked(measure, features)
        total = counts.sum(axis=0)
        usual = np.einsum("nu,nuf->uf", counts, means) / np.maximum(total, 1)[:, None]
        means, weights = _observations(measure, means - usual, counts * (total > 0))
        heard = [len(np.unique(speakers[column > 0])) for column in weights.T]
        units = np.flatnonzero(np.array(heard) >= FEWEST_SPEAKERS)
        if not len(units):
            return {}
        kept = self.coefficients(means.shape[2])
        learnt: Arrays = {"usual": usual, "seen": total > 0, "units": units}
        shifts = []
        for unit in units.tolist():
            rows = weights[:, unit] > 0
            values, worth = means[rows, unit], weights[rows, unit]
            root = np.sqrt(worth)[:, None]
            shifts.append(ridge(terms[rows] * root, values * root, _PENALTY))
            values = values - terms[rows] @ shifts[-1]
            kept = choose_features(values, worth, speakers[rows]) if kept is None else kept
            model = fit_recordings(values[:, kept], worth, speakers[rows], measure.kernels)
            for field in Mvkd.__annotations__:
                learnt[f"mvkd{unit}/{field}"] = getattr(model, field).astype(np.float32)
        assert kept is not None
        learnt |= {"shifts": np.stack(shifts), "kept": kept}
        if measure.components:
            chosen = _spread(np.flatnonzero(weights[:, 0]), 200)
            each = _FRAMES_PER_COMPONENT * measure.components // len(chosen) + 1
            frames = [_spread(features[at][f"{measure.key}/frames"], each) for at in chosen]
            centres = np.repeat(terms[chosen] @ shifts[0], list(map(len, frames)), axis=0)
            pooled = (np.concatenate(frames) - centres)[:, kept]
            # Jitter keeps a variance above zero where every frame is alike.
            pooled += 1e-3 * np.random.default_rng(0).standard_normal(pooled.shape, np.float32)
            mixture = train_mixture(pooled, measure.components, iterations=3)
            for field, values in mixture.arrays().items():
                learnt[f"gmm/{field}"] = values.astype(np.float32)
        return learnt


class _BackEnd:
    """What was learnt of one measure."""

    def __init__(self, measure: Measure, learnt: Arrays) -> None:
        self.measure, self.learnt = measure, learnt
        self.models = [Mvkd(**under(f"mvkd{unit}", learnt)) for unit in learnt["units"].tolist()]
        self.mixture = Mixture(**under("gmm", learnt)) if measure.components else None
        self.centres = np.stack([model.centre for model in self.models])
        self.axes = np.stack([model.axes for model in self.models])
        # From a recording's mean to the part of it that is expected to be its session's.
        self.session = self.axes[0] / (1 + self.models[0].between) @ np.linalg.inv(self.axes[0])

    def enrol(self, features: Sequence[Arrays], terms: Floats) -> Arrays:
        key, units, kept = self.measure.key, self.learnt["units"], self.learnt["kept"]
        means, counts = _stacked(self.measure, features)
        means, weights = _observations(
            self.measure, means - self.learnt["usual"], counts * self.learnt["seen"]
        )
        shifts = (terms @ self.learnt["shifts"]).swapaxes(0, 1)[:, :, kept]
        means, weights = means[:, units][:, :, kept] - shifts, weights[:, units]
        worth = weights.sum(axis=0)
        mean = (weights[:, :, None] * means).sum(axis=0) / np.maximum(worth, 1e-6)[:, None]
        points = ((mean - self.centres)[:, None] @ self.axes)[:, 0]
        model: Arrays = {f"{key}/points": points, f"{key}/weights": worth}
        if self.mixture is not None:
            if self.measure.holds_channel:
                shifts = shifts + (means - self.centres) @ self.session
            frames = [
                f[f"{key}/frames"][:, kept] - s[0] for f, s in zip(features, shifts, strict=True)
            ]
            statistics = self.mixture.statistics(np.concatenate(frames))
            model[f"{key}/vector"] = as_int8(self.mixture.supervector(statistics, _RELEVANCE))
        return model

    def scores(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> dict[str, Floats]:
        key, count = self.measure.key, len(probes)

        def stacked(part: str) -> Floats:
            return np.array([each[f"{key}/{part}"] for each in (*probes, *models)], np.float32)

        points, weights = stacked("points"), stacked("weights")
        present = weights > 0
        total = np.zeros((count, len(models)))
        for unit, model in enumerate(self.models):
            rows, columns = np.nonzero(present[:count, None, unit] & present[count:, unit])
            worth = np.maximum(weights[:, unit], 1e-3)
            total[rows, columns] += model.ln_lr(points[:, unit], worth, rows, count + columns)
        shared = present[:count].astype(np.float32) @ present[count:].T
        shared[shared == 0] = np.nan
        streams: dict[str, Floats] = {f"{key} mvkd": total / np.sqrt(shared)}
        if self.mixture is not None:
            vectors = unit_length(stacked("vector"))
            streams[f"{key} gmm"] = vectors[:count] @ vectors[count:].T + 0 * shared
        return streams


def _stacked(measure: Measure, features: Sequence[Arrays]) -> tuple[Floats, Floats]:
    means, counts = f"{measure.key}/means", f"{measure.key}/counts"
    return np.array([f[means] for f in features]), np.array([f[counts] for f in features])


def _observations(measure: Measure, means: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Means (recordings, units, features) and what each is worth, from 0 to 1."""
    if measure.pooled:
        sums = counts[:, None] @ means
        counts = counts.sum(axis=1, keepdims=True)
        means = sums / np.maximum(counts, 1e-6)[:, :, None]
    return means, counts / (counts + measure.half_weight)


def _spread(rows: NDArray[Any], most: int) -> NDArray[Any]:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // max(most, 1)]
