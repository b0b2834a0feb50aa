"""Left-to-right hidden Markov models with Gaussian mixture states (Rabiner 1989).

A state either stays or passes to the next. Training and scoring follow the best path (Viterbi).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, Mask
from voxweigh.stats.models.gmm import Mixture, train_mixture

_VARIANCE_FLOOR = 0.05  # of the variance of all frames
_FRAMES_PER_COMPONENT = 40
_NEGLIGIBLE_WEIGHT = 1e-4
_CELLS_AT_ONCE = 2_000_000
_FLOAT_FIELDS = ("stay", "weights", "means", "variances")


@dataclass(frozen=True)
class Hmms:
    """Several models, whose states are numbered end to end.

    Attributes:
        lengths: The number of states in each model.
        stay: Each state's probability of staying.
        weights: Shape (states, components).
        means, variances: Shape (states, components, features).
    """

    lengths: Integers
    stay: Floats
    weights: Floats
    means: Floats
    variances: Floats

    @classmethod
    def of(cls, stored: Arrays) -> Self:
        """Make models from the arrays of `stored`."""
        floats = {name: stored[name].astype(np.float32) for name in _FLOAT_FIELDS}
        return cls(lengths=stored["lengths"], **floats)

    def stored(self) -> Arrays:
        """Return the models as named arrays, in half precision."""
        floats = {name: getattr(self, name).astype(np.float16) for name in _FLOAT_FIELDS}
        return {"lengths": self.lengths} | floats

    @cached_property
    def firsts(self) -> Integers:
        """The first state of each model."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def owners(self) -> Integers:
        """The model to which each state belongs."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def states_of(self, model: int) -> Integers:
        """Return the numbers of one model's states."""
        return np.arange(self.firsts[model], self.firsts[model] + self.lengths[model])

    def chain(self, states: Integers) -> "Hmms":
        """Return a single model that is made of these states."""
        return Hmms(
            lengths=np.array([len(states)]),
            stay=self.stay[states],
            weights=self.weights[states],
            means=self.means[states],
            variances=self.variances[states],
        )

    def log_densities(self, frames: Floats) -> Floats:
        """Return ln of each state's density, shape (frames, states)."""
        parts = self._components(frames)
        if parts.shape[1] == 1:
            return parts[:, 0]
        best = parts.max(axis=1)
        # The floor keeps the exponential clear of slow, subnormal numbers.
        densities: Floats = best + np.log(np.exp(np.maximum(parts - best[:, None], -30)).sum(1))
        return densities

    def adapted(self, frames: Floats, states: Integers, relevance: float, floor: float) -> "Hmms":
        """Return the models after MAP adaptation to aligned frames.

        Args:
            frames: Shape (frames, features).
            states: The state of each frame.
            relevance: How many frames the present parameters count as.
            floor: Each new variance is at least this times the old (Melin et al. 1998).
        """
        means, variances = self.means.copy(), self.variances.copy()
        for state in np.unique(states).tolist():
            own = frames[states == state]
            mixture = Mixture(self.weights[state], self.means[state], self.variances[state])
            densities = mixture.log_densities(own)
            posteriors = np.exp(np.maximum(densities - densities.max(axis=1, keepdims=True), -30))
            posteriors /= posteriors.sum(axis=1, keepdims=True)
            counts = posteriors.sum(axis=0)[:, None] + relevance
            means[state] = (posteriors.T @ own + relevance * mixture.means) / counts
            squares = posteriors.T @ own**2 + relevance * (mixture.variances + mixture.means**2)
            variances[state] = squares / counts - means[state] ** 2
        return replace(self, means=means, variances=np.maximum(variances, floor * self.variances))

    def _components(self, frames: Floats) -> Floats:
        """Return each component's weighted ln density, shape (frames, components, states)."""
        return self._mixture.log_densities(frames).reshape(len(frames), *self.weights.T.shape)

    @cached_property
    def _mixture(self) -> Mixture:
        """All components of all states as one mixture, so that one product scores them."""
        means = self.means.swapaxes(0, 1).reshape(self.weights.size, -1)
        variances = self.variances.swapaxes(0, 1).reshape(self.weights.size, -1)
        return Mixture(self.weights.T.ravel(), means, variances)


def estimate(
    lengths: Integers, frames: Floats, states: Integers, components: int = 1, pooling: float = 0
) -> Hmms:
    """Estimate models from aligned frames.

    Args:
        lengths: The number of states in each model.
        frames: In order of time, shape (frames, features).
        states: The state to which each frame is aligned.
        components: The most Gaussians in a state.
        pooling: Moves each variance this share of the way to the one that all states share.
    """
    count, spread = int(lengths.sum()), frames.var(axis=0) + 1e-6
    weights = np.full((count, components), _NEGLIGIBLE_WEIGHT, np.float32)
    means = np.empty((count, components, frames.shape[1]), np.float32)
    variances = np.empty_like(means)
    for state in range(count):
        own = frames[states == state]
        if len(own) <= 2:
            own = frames
        used = min(components, max(1, len(own) // _FRAMES_PER_COMPONENT))
        mixture = train_mixture(own, used, iterations=4)
        weights[state, :used] = np.maximum(mixture.weights, _NEGLIGIBLE_WEIGHT)
        means[state] = np.resize(mixture.means, means.shape[1:])
        variances[state] = np.resize(mixture.variances, means.shape[1:])
    if pooling:
        centres = np.einsum("sc,scf->sf", weights, means)
        variances += pooling * ((frames - centres[states]).var(axis=0) - variances)
    stays = np.bincount(states[1:][states[1:] == states[:-1]], minlength=count)
    stay = np.minimum((stays + 1) / (np.bincount(states, minlength=count) + 2), 0.99)
    return Hmms(lengths, stay, weights, means, np.maximum(variances, _VARIANCE_FLOOR * spread))


def align(densities: Floats, stay: Floats, optional: Mask) -> tuple[float, Integers]:
    """Return the ln likelihood and the states of the best path through one chain.

    With too few frames for any path, the ln likelihood is -inf.

    Args:
        densities: ln densities, shape (frames, states).
        stay: Each state's probability of staying.
        optional: States that may be skipped. No two of them may be adjacent.
    """
    leaving, entering = _trellis(densities.T, stay, optional)
    path, end, state = np.zeros(len(densities), int), len(densities), len(stay)
    score = -np.inf
    while end > 0 and state > 0:  # back from the last frame, one state at a time
        skip = state > 1 and optional[state - 1] and leaving[state - 1][end] > leaving[state][end]
        state -= 2 if skip else 1
        if end == len(densities):
            score = max(score, leaving[state + 1][end])
        start = int(entering[state][:end].argmax())
        path[start:end], end = state, start
    return float(score), path


def best_path_scores(models: Hmms, segments: Sequence[Floats]) -> Floats:
    """Return the ln likelihood of each segment's best path in each model: (segments, models).

    The models must all have the same number of states.
    """
    count, length = len(models.lengths), int(models.lengths[0])
    sizes = np.array([len(segment) for segment in segments])
    stay = models.stay.reshape(count, length).T[..., None, None]
    scores = np.empty((len(segments), count))
    for batch in _batches(sizes, models.weights.size):
        densities = models.log_densities(np.concatenate([segments[index] for index in batch]))
        padded = np.ascontiguousarray(densities.T)[:, _padding(sizes[batch])]
        by_state = padded.reshape(count, length, len(batch), -1).swapaxes(0, 1)
        leaving = _trellis(by_state, stay, np.zeros(length, bool))[0][-1]
        scores[batch] = leaving[:, np.arange(len(batch)), sizes[batch]].T
    return scores


def decode(models: Hmms, densities: Sequence[Floats], penalty: float) -> list[Integers]:
    """Return the best path through a loop of all models, for each array of (frames, states).

    Entering a model costs `penalty` in ln likelihood. A path may be cut off while in any state.
    """
    sizes = np.array([len(each) for each in densities])
    paths: dict[int, Integers] = {}
    for batch in _batches(sizes, len(models.stay)):
        joined = np.concatenate([densities[index] for index in batch])
        found = _decode_batch(models, joined[_padding(sizes[batch]).T], sizes[batch], penalty)
        paths |= {index: path[: sizes[index]] for index, path in zip(batch, found, strict=True)}
    return [paths[index] for index in range(len(sizes))]


def entries(models: Hmms, path: Integers) -> Integers:
    """Return the frames at which a path enters a model."""
    changes = np.flatnonzero(np.diff(path, prepend=-1))
    return changes.compress(path[changes] == models.firsts[models.owners[path[changes]]])


def _trellis(densities: Floats, stay: Floats, optional: Mask) -> tuple[list[Floats], list[Floats]]:
    """Run Viterbi's recursion on densities (states, ..., frames), one state at a time.

    Less its state's running sum of densities, a path's score is fixed when it enters the state. So
    the best entry so far is a running maximum, and no loop over frames is needed.
    ``leaving[s + 1][..., t]`` is the best score that leaves state s just before frame t.
    """
    shape = (*densities.shape[1:-1], densities.shape[-1] + 1)
    leaving: list[Floats] = [np.full(shape, -np.inf)]
    leaving[0][..., 0] = 0
    entering, sums = [], np.zeros(shape)
    for state, own in enumerate(densities):
        arriving = leaving[-1]
        if state and optional[state - 1]:
            arriving = np.maximum(arriving, leaving[-2])
        np.cumsum(own + np.log(stay[state], dtype=float), axis=-1, out=sums[..., 1:])
        entering.append((arriving - sums)[..., :-1])
        scores = np.full(shape, -np.inf)
        np.maximum.accumulate(entering[-1], axis=-1, out=scores[..., 1:])
        leaving.append(scores + (sums + np.log(1 / stay[state] - 1)))
    return leaving, entering


def _decode_batch(models: Hmms, densities: Floats, sizes: Integers, penalty: float) -> Integers:
    """Decode padded densities (frames, sequences, states) into paths (sequences, frames)."""
    firsts, lasts = models.firsts, models.firsts + models.lengths - 1
    densities = densities + np.log(models.stay, dtype=np.float32)
    leave = np.log(1 / models.stay - 1, dtype=np.float32)
    rows = np.arange(len(sizes))
    moved, came_from = np.zeros(densities.shape, bool), np.zeros(densities.shape[:2], int)
    scores = np.full(densities.shape[1:], -np.inf, np.float32)
    scores[:, firsts] = 0
    # Two views of one buffer, a place apart: what leaves a state arrives in the next.
    shifted = np.empty(scores.size + 1, np.float32)
    leaving, arriving = shifted[1:].reshape(scores.shape), shifted[:-1].reshape(scores.shape)
    states, ends = np.zeros(len(sizes), int), set((sizes - 1).tolist())
    for time, own in enumerate(densities):
        if time:
            exits = np.add(scores, leave, out=leaving)[:, lasts]
            came_from[time] = best = exits.argmax(axis=1)
            arriving[:, firsts] = exits[rows, best, None] - penalty
            np.greater(arriving, scores, out=moved[time])
            np.maximum(arriving, scores, out=scores)
        scores += own
        if time in ends:
            states = np.where(sizes - 1 == time, scores.argmax(axis=1), states)
    moved[np.arange(len(densities))[:, None] >= sizes] = False
    first, came_from = np.isin(np.arange(len(leave)), firsts), lasts[came_from]
    paths = np.empty(came_from.shape, int)
    for time in reversed(range(len(densities))):
        paths[time] = states
        before = np.where(first[states], came_from[time], states - 1)
        states = np.where(moved[time, rows, states], before, states)
    return paths.T


def _batches(sizes: Integers, width: int) -> list[list[int]]:
    """Group sequences of like length, few enough at a time to bound memory."""
    batches: list[list[int]] = []
    for index in np.argsort(-sizes, kind="stable").tolist():
        if not batches or (len(batches[-1]) + 1) * sizes[batches[-1][0]] * width > _CELLS_AT_ONCE:
            batches.append([])
        batches[-1].append(index)
    return batches


def _padding(sizes: Integers) -> Integers:
    """Return a row of indices for each of some joined sequences. Short ones repeat their end."""
    ends = np.cumsum(sizes)[:, None]
    indices: Integers = np.minimum(ends - sizes[:, None] + np.arange(sizes.max()), ends - 1)
    return indices
