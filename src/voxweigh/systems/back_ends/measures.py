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
from voxweigh.features.segments.tokens import Token
from voxweigh.stats.models.gmm import Mixture, train_mixture
from voxweigh.stats.models.mvkd import Mvkd
from voxweigh.stats.models.sessions import choose_features, fit_recordings
from voxweigh.stats.normalisation import ridge
from voxweigh.storage import nested, under
from voxweigh.systems.back_ends.cohort import CohortSystem
from voxweigh.systems.protocol import Member, Sample, Scores
from voxweigh.systems.vectors import condition_terms

FEWEST_SPEAKERS = 5

_FRAMES_PER_COMPONENT = 250
_MOST_BACKGROUND_RECORDINGS = 200
_RELEVANCE = 16.0
_PENALTY = 30.0  # of the ridge regression on the conditions


@dataclass(frozen=True)
class Measure:
    """Something measured in one band of frequencies.

    Attributes:
        name: What is measured. Of the measures that share a name, a pair uses the first it can.
        pooled: Whether its units, less their usual values, are one sound or are scored apart.
        half_weight: The number of tokens at which a recording counts half.
        components: Of its Gaussian mixture; 0 for none.
        kernels: The most speakers that its MVKD model keeps.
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


def summarise_tokens(
    values: Floats, found: Sequence[Token], units: int, most_frames: int
) -> Arrays:
    """Return each unit's mean token and number of tokens, and a sample of their frames.

    Args:
        values: A track without NaN, shape (frames, features).
        found: The tokens, each of which belongs to one unit, such as a vowel.
        units: The number of units.
        most_frames: The size of the sample.
    """
    sums, counts = np.zeros((units, values.shape[1])), np.zeros(units, np.float32)
    for token in found:
        sums[token.unit] += values[token.frames].mean(axis=0)
        counts[token.unit] += 1
    frames = np.concatenate([values[:0], *(values[token.frames] for token in found)])
    return _summary(sums / np.maximum(counts, 1)[:, None], counts, frames, most_frames)


def summarise_long_term(frames: Floats, most_frames: int) -> Arrays:
    """Return the mean of all frames, counted as one token a second, and a sample of them."""
    mean = frames.sum(axis=0, dtype=float) / max(len(frames), 1)
    return _summary(mean[None], np.array([len(frames) / FRAMES_PER_S]), frames, most_frames)


def _summary(means: Floats, counts: Floats, frames: Floats, most_frames: int) -> Arrays:
    """Return a measure's features: `means` (units, features), `counts` (units,) and `frames`."""
    return {
        "means": means.astype(np.float32),
        "counts": counts.astype(np.float32),
        "frames": _evenly_spaced(frames, most_frames).astype(np.float16),
    }


class MeasuringSystem(CohortSystem):
    """A system whose `extract` gives a summary, empty or not, under each measure's key.

    Attributes:
        needs: What speech must hold to be measured at all, for the reason of an abstention.
    """

    needs: ClassVar[str]

    @property
    @abstractmethod
    def measures(self) -> Sequence[Measure]: ...

    def coefficients(self, count: int) -> Integers | None:
        """Return which of `count` features to use, or None to let the population choose."""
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
            methods = ("mvkd", "gmm") if measure.components else ("mvkd",)
            for method in methods:
                streams[f"{measure.key} {method}"] = np.full((len(probes), len(models)), np.nan)
        for back_end in self._back_ends:
            streams |= back_end.scores(probes, models)
        return streams

    def score(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        """Normalise each band against its own cohort, and give each pair the first band it has."""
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
        """Fit one measure's models. Returns nothing where too few speakers have the measure.

        The arrays are each unit's `usual` value, whether it was `seen`, the `units` that are
        modelled, the `shifts` by which conditions move them, the `kept` features, and the models.
        """
        means, counts = _stacked(measure, features)
        total = counts.sum(axis=0)
        unit_means = np.einsum("nu,nuf->uf", counts, means) / np.maximum(total, 1)[:, None]
        means, weights = _observations(measure, means - unit_means, counts)
        speaker_counts = [len(np.unique(speakers[column > 0])) for column in weights.T]
        units = np.flatnonzero(np.array(speaker_counts) >= FEWEST_SPEAKERS)
        if not len(units):
            return {}
        kept = self.coefficients(means.shape[2])
        learnt: Arrays = {"usual": unit_means, "seen": total > 0, "units": units}
        shifts = []
        for unit in units.tolist():
            rows = weights[:, unit] > 0
            values, unit_weights = means[rows, unit], weights[rows, unit]
            root = np.sqrt(unit_weights)[:, None]
            shifts.append(ridge(terms[rows] * root, values * root, _PENALTY))
            values = values - terms[rows] @ shifts[-1]
            if kept is None:
                kept = choose_features(values, unit_weights, speakers[rows])
            model = fit_recordings(values[:, kept], unit_weights, speakers[rows], measure.kernels)
            for field in Mvkd.__annotations__:
                learnt[f"mvkd{unit}/{field}"] = getattr(model, field).astype(np.float32)
        assert kept is not None
        learnt |= {"shifts": np.stack(shifts), "kept": kept}
        if measure.components:
            present = np.flatnonzero(weights[:, 0])
            learnt |= nested("gmm", _background(measure, features, present, terms, shifts[0], kept))
        return learnt


def _background(
    measure: Measure,
    features: Sequence[Arrays],
    recordings: Integers,
    terms: Floats,
    shifts: Floats,
    kept: Integers,
) -> Arrays:
    """Train a measure's background mixture on these recordings, less their channels' shifts."""
    chosen = _evenly_spaced(recordings, _MOST_BACKGROUND_RECORDINGS)
    share = _FRAMES_PER_COMPONENT * measure.components // len(chosen) + 1
    frames = [_evenly_spaced(features[at][f"{measure.key}/frames"], share) for at in chosen]
    centres = np.repeat(terms[chosen] @ shifts, [len(each) for each in frames], axis=0)
    pooled = (np.concatenate(frames) - centres)[:, kept]
    # Jitter keeps a variance above zero where every frame is alike.
    pooled += 1e-3 * np.random.default_rng(0).standard_normal(pooled.shape, np.float32)
    mixture = train_mixture(pooled, measure.components, iterations=3)
    return {name: values.astype(np.float32) for name, values in mixture.arrays().items()}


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
        """Return one speaker's model from recordings' features and their conditions' terms."""
        key, units, kept = self.measure.key, self.learnt["units"], self.learnt["kept"]
        means, counts = _stacked(self.measure, features)
        means, weights = _observations(
            self.measure, means - self.learnt["usual"], counts * self.learnt["seen"]
        )
        shifts = (terms @ self.learnt["shifts"]).swapaxes(0, 1)[:, :, kept]
        means, weights = means[:, units][:, :, kept] - shifts, weights[:, units]
        unit_weights = weights.sum(axis=0)
        mean = (weights[:, :, None] * means).sum(axis=0) / np.maximum(unit_weights, 1e-6)[:, None]
        points = ((mean - self.centres)[:, None] @ self.axes)[:, 0]
        model: Arrays = {f"{key}/points": points, f"{key}/weights": unit_weights}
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
        """Return the MVKD stream, and the mixture's if there is one; NaN without a shared unit."""
        key, count = self.measure.key, len(probes)

        def stacked(part: str) -> Floats:
            return np.array([each[f"{key}/{part}"] for each in (*probes, *models)], np.float32)

        points, weights = stacked("points"), stacked("weights")
        present = weights > 0
        total = np.zeros((count, len(models)))
        for unit, model in enumerate(self.models):
            rows, columns = np.nonzero(present[:count, None, unit] & present[count:, unit])
            unit_weights = np.maximum(weights[:, unit], 1e-3)
            total[rows, columns] += model.ln_lr(
                points[:, unit], unit_weights, rows, count + columns
            )
        shared = present[:count].astype(np.float32) @ present[count:].T
        shared[shared == 0] = np.nan
        streams: dict[str, Floats] = {f"{key} mvkd": total / np.sqrt(shared)}
        if self.mixture is not None:
            vectors = unit_length(stacked("vector"))
            streams[f"{key} gmm"] = np.where(
                np.isnan(shared), np.nan, vectors[:count] @ vectors[count:].T
            )
        return streams


def _stacked(measure: Measure, features: Sequence[Arrays]) -> tuple[Floats, Floats]:
    """Return the recordings' means (recordings, units, features) and counts (recordings, units)."""
    means, counts = f"{measure.key}/means", f"{measure.key}/counts"
    return np.array([f[means] for f in features]), np.array([f[counts] for f in features])


def _observations(measure: Measure, means: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return the means, pooled over units if the measure asks, and their weights from 0 to 1."""
    if measure.pooled:
        sums = counts[:, None] @ means
        counts = counts.sum(axis=1, keepdims=True)
        means = sums / np.maximum(counts, 1e-6)[:, :, None]
    return means, counts / (counts + measure.half_weight)


def _evenly_spaced(rows: NDArray[Any], most: int) -> NDArray[Any]:
    if len(rows) <= most:
        return rows
    return rows[np.arange(most) * len(rows) // max(most, 1)]
