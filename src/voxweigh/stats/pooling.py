"""A small network that sorts a set of frames into classes, of which class 0 is the usual one.

One layer looks at each frame. Its mean joins the frames' own means and deviations, and two more
layers follow. Several such networks are trained from different starts, and their odds averaged.
"""

from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers

_FRAME_UNITS, _SET_UNITS = 64, 48
_BATCH, _DRAWN = 64, 32
_LEARNING_RATE, _DECAY = 3e-3, 0.5
_FRAME_DROPOUT, _SUMMARY_DROPOUT = 0.1, 0.4
_SUMMARY_WEIGHT = 0.3
_LIMIT = 5.0  # standard deviations


def log_odds(network: Arrays, frames: Floats) -> float:
    """That one set of frames (frames, features) belongs to any class but 0."""
    first = np.maximum(_standard(network["frame"], frames) @ network["w1"] + network["b1"], 0)
    summary = _SUMMARY_WEIGHT * _standard(network["summary"], _summary(frames))
    pooled = np.hstack([first.mean(axis=1), np.tile(summary, (len(first), 1))])[:, None]
    second = np.maximum(pooled @ network["w2"] + network["b2"], 0)
    outputs = (second @ network["w3"] + network["b3"]).mean(axis=(0, 1))
    return float(np.logaddexp.reduce(outputs[1:]) - outputs[0])


def train_network(
    sets: Sequence[Floats], classes: Integers, weights: Floats, *, steps: int, members: int
) -> Arrays:
    """Sets are drawn in proportion to `weights`. Equal input gives equal output."""
    summaries = np.array([_summary(each) for each in sets])
    sample = np.vstack([each[:: -(-len(each) // 8)] for each in sets], dtype=np.float32)
    scales = {"frame": _scale(sample), "summary": _scale(summaries)}
    summaries = _SUMMARY_WEIGHT * _standard(scales["summary"], summaries)
    frames = np.vstack([_standard(scales["frame"], each) for each in sets])
    counts = np.array([len(each) for each in sets])
    starts, targets = np.cumsum(counts) - counts, np.eye(classes.max() + 1)[classes]
    trained, drawn = [], (_BATCH, min(_DRAWN, counts.max()))
    for seed in range(members):
        rng = np.random.default_rng(seed)
        layers = _initial(frames.shape[1], targets.shape[1], rng)
        moments = {name: np.zeros((2, *array.shape), np.float32) for name, array in layers.items()}
        batches = rng.choice(len(sets), (steps, _BATCH), p=weights / weights.sum())
        for step, batch in enumerate(batches):
            rows = starts[batch, None] + rng.integers(counts[batch, None], size=drawn)
            inputs = _thinned(frames[rows], _FRAME_DROPOUT, rng)
            summary = _thinned(summaries[batch, None], _SUMMARY_DROPOUT, rng)[:, 0]
            rate = _LEARNING_RATE * min((step + 1) / 30, 1 - step / steps)
            for name, slope in gradients(layers, inputs, summary, targets[batch]).items():
                _adam_step(layers[name], slope, moments[name], step + 1, rate)
        trained.append(layers)
    return scales | {name: np.stack([each[name] for each in trained]) for name in trained[0]}


def gradients(layers: Arrays, inputs: Floats, summaries: Floats, targets: Floats) -> Arrays:
    """Of the mean cross-entropy of a batch (sets, frames, features), for one network."""
    sets, drawn, features = inputs.shape
    flat = inputs.reshape(-1, features)
    first = np.maximum(flat @ layers["w1"] + layers["b1"], 0).reshape(sets, drawn, -1)
    pooled = np.hstack([first.mean(axis=1), summaries])
    second = np.maximum(pooled @ layers["w2"] + layers["b2"], 0)
    outputs = second @ layers["w3"] + layers["b3"]
    shares = np.exp(outputs - np.logaddexp.reduce(outputs, axis=1, keepdims=True))
    at_output = ((shares - targets) / sets).astype(inputs.dtype)
    at_second = (at_output @ layers["w3"].T) * (second > 0)
    at_mean = at_second @ layers["w2"][: first.shape[2]].T / drawn
    at_first = (at_mean[:, None] * (first > 0)).reshape(len(flat), -1)
    found = {}
    for number, (below, above) in enumerate(
        [(flat, at_first), (pooled, at_second), (second, at_output)], 1
    ):
        found[f"w{number}"], found[f"b{number}"] = below.T @ above, above.sum(0, keepdims=True)
    return found


def _initial(features: int, classes: int, rng: np.random.Generator) -> Arrays:
    layers, joined = {}, _FRAME_UNITS + 2 * features
    shapes = (features, _FRAME_UNITS), (joined, _SET_UNITS), (_SET_UNITS, classes)
    for number, shape in enumerate(shapes, 1):
        layers[f"w{number}"] = rng.standard_normal(shape, np.float32) * shape[0] ** -0.5
        layers[f"b{number}"] = np.zeros((1, shape[1]), np.float32)
    return layers


def _thinned(values: Floats, share: float, rng: np.random.Generator) -> Floats:
    """Hiding whole features of a set keeps the network from resting on one telltale."""
    kept = rng.random((len(values), 1, values.shape[2]), np.float32) > share
    thinned: Floats = values * (kept / np.float32(1 - share))
    return thinned


def _adam_step(values: Floats, slope: Floats, moments: Floats, step: int, rate: float) -> None:
    moments[0] += 0.1 * (slope - moments[0])
    moments[1] += 0.01 * (slope * slope - moments[1])
    size = np.sqrt(moments[1] / (1 - 0.99**step)) + 1e-8
    values -= rate * (moments[0] / (1 - 0.9**step) / size + _DECAY * values)


def _summary(frames: Floats) -> Floats:
    frames = frames.astype(np.float32)
    return np.concatenate([frames.mean(axis=0), frames.std(axis=0)])


def _scale(rows: Floats) -> Floats:
    return np.stack([rows.mean(axis=0), rows.std(axis=0) + 1e-3])


def _standard(scale: Floats, values: Floats) -> Floats:
    clipped: Floats = np.clip((values.astype(np.float32) - scale[0]) / scale[1], -_LIMIT, _LIMIT)
    return clipped
