"""A small network that sorts a set of frames into classes, of which class 0 is the usual one.

One layer looks at each frame. Its mean joins the frames' own means and deviations, and two more
layers follow. Several such networks are trained from different starts, and their odds averaged.
"""

import math
from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers

_FRAME_UNITS, _SET_UNITS = 64, 48
_BATCH, _FRAMES_DRAWN = 64, 32
_LEARNING_RATE, _DECAY = 3e-3, 0.5
_FRAME_DROPOUT, _SUMMARY_DROPOUT = 0.1, 0.4
_SUMMARY_WEIGHT = 0.3
_LIMIT = 5.0  # standard deviations


def log_odds(network: Arrays, frames: Floats) -> float:
    """Return the ln odds that one set of frames (frames, features) is of any class but 0."""
    first = np.maximum(_standardised(network["frame"], frames) @ network["w1"] + network["b1"], 0)
    summary = _SUMMARY_WEIGHT * _standardised(network["summary"], _summary(frames))
    pooled = np.hstack([first.mean(axis=1), np.tile(summary, (len(first), 1))])[:, None]
    second = np.maximum(pooled @ network["w2"] + network["b2"], 0)
    outputs = (second @ network["w3"] + network["b3"]).mean(axis=(0, 1))
    return float(np.logaddexp.reduce(outputs[1:]) - outputs[0])


def train_network(
    sets: Sequence[Floats], classes: Integers, weights: Floats, *, steps: int, members: int
) -> Arrays:
    """Train the networks by AdamW, and return their stacked arrays. Equal input gives equal output.

    Args:
        sets: Arrays of shape (frames, features).
        classes: Each set's class, numbered from 0.
        weights: Sets are drawn in proportion to these.
        steps: The number of batches.
        members: The number of networks.
    """
    summaries = np.array([_summary(each) for each in sets])
    sample = np.vstack([each[:: math.ceil(len(each) / 8)] for each in sets], dtype=np.float32)
    scales = {"frame": _scale(sample), "summary": _scale(summaries)}
    summaries = _SUMMARY_WEIGHT * _standardised(scales["summary"], summaries)
    frames = np.vstack([_standardised(scales["frame"], each) for each in sets])
    counts = np.array([len(each) for each in sets])
    starts, targets = np.cumsum(counts) - counts, np.eye(classes.max() + 1)[classes]
    trained, drawn = [], (_BATCH, min(_FRAMES_DRAWN, counts.max()))
    for seed in range(members):
        rng = np.random.default_rng(seed)
        layers = _initial(frames.shape[1], targets.shape[1], rng)
        moments = {name: np.zeros((2, *array.shape), np.float32) for name, array in layers.items()}
        batches = rng.choice(len(sets), (steps, _BATCH), p=weights / weights.sum())
        for step, batch in enumerate(batches):
            rows = starts[batch, None] + rng.integers(counts[batch, None], size=drawn)
            inputs = _with_dropout(frames[rows], _FRAME_DROPOUT, rng)
            summary = _with_dropout(summaries[batch, None], _SUMMARY_DROPOUT, rng)[:, 0]
            rate = _LEARNING_RATE * min((step + 1) / 30, 1 - step / steps)
            for name, gradient in gradients(layers, inputs, summary, targets[batch]).items():
                _adam_step(layers[name], gradient, moments[name], step + 1, rate)
        trained.append(layers)
    return scales | {name: np.stack([each[name] for each in trained]) for name in trained[0]}


def gradients(layers: Arrays, inputs: Floats, summaries: Floats, targets: Floats) -> Arrays:
    """Return one network's gradients of the cross-entropy of a batch (sets, frames, features)."""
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
    return {
        "w1": flat.T @ at_first,
        "b1": at_first.sum(0, keepdims=True),
        "w2": pooled.T @ at_second,
        "b2": at_second.sum(0, keepdims=True),
        "w3": second.T @ at_output,
        "b3": at_output.sum(0, keepdims=True),
    }


def _initial(features: int, classes: int, rng: np.random.Generator) -> Arrays:
    """Return random starting weights."""
    layers, joined = {}, _FRAME_UNITS + 2 * features
    shapes = (features, _FRAME_UNITS), (joined, _SET_UNITS), (_SET_UNITS, classes)
    for number, shape in enumerate(shapes, 1):
        layers[f"w{number}"] = rng.standard_normal(shape, np.float32) * shape[0] ** -0.5
        layers[f"b{number}"] = np.zeros((1, shape[1]), np.float32)
    return layers


def _with_dropout(values: Floats, share: float, rng: np.random.Generator) -> Floats:
    """Hide a share of each set's features, so that the network cannot rest on a single one."""
    kept = rng.random((len(values), 1, values.shape[2]), np.float32) > share
    thinned: Floats = values * (kept / np.float32(1 - share))
    return thinned


def _adam_step(values: Floats, gradient: Floats, moments: Floats, step: int, rate: float) -> None:
    """Update `values` and their `moments` in place (Loshchilov and Hutter 2019)."""
    moments[0] += 0.1 * (gradient - moments[0])
    moments[1] += 0.01 * (gradient * gradient - moments[1])
    size = np.sqrt(moments[1] / (1 - 0.99**step)) + 1e-8
    values -= rate * (moments[0] / (1 - 0.9**step) / size + _DECAY * values)


def _summary(frames: Floats) -> Floats:
    """Return the frames' means, followed by their standard deviations."""
    frames = frames.astype(np.float32)
    return np.concatenate([frames.mean(axis=0), frames.std(axis=0)])


def _scale(rows: Floats) -> Floats:
    """Return two rows: the columns' means and their standard deviations."""
    return np.stack([rows.mean(axis=0), rows.std(axis=0) + 1e-3])


def _standardised(scale: Floats, values: Floats) -> Floats:
    clipped: Floats = np.clip((values.astype(np.float32) - scale[0]) / scale[1], -_LIMIT, _LIMIT)
    return clipped
