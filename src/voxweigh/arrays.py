"""Names for the array types and units that the package passes around, and small operations."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Arrays: TypeAlias = dict[str, NDArray[Any]]

Seconds: TypeAlias = float
Span: TypeAlias = tuple[Seconds, Seconds]


def unit_length(vectors: Floats) -> Floats:
    """Scale along the last axis to length 1; zero vectors stay zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def sigmoid(values: Floats) -> Floats:
    """The logistic function, without overflow and without SciPy's import time."""
    squashed: Floats = 0.5 + 0.5 * np.tanh(0.5 * values)
    return squashed


def numbered(labels: ArrayLike) -> Integers:
    """Each label's place among the distinct ones, in sorted order."""
    return np.unique(labels, return_inverse=True)[1]


def rows_by(codes: Integers) -> list[Integers]:
    """The rows of each distinct code, by rising code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(codes) else []


def dealt(keys: Sequence[Hashable]) -> list[int]:
    """A seeded random order of the rows, in which every key comes before any comes again."""
    seen, turns = Counter[Hashable](), {}
    for row in np.random.default_rng(0).permutation(len(keys)).tolist():
        seen[keys[row]] += 1
        turns[row] = seen[keys[row]]
    return sorted(turns, key=turns.__getitem__)


def as_int8(vector: Floats) -> Integers:
    """A vector's direction in one byte a number, which moves a cosine by about 0.001."""
    codes: Integers = np.rint(vector * (127 / max(np.abs(vector).max(), 1e-9))).astype(np.int8)
    return codes


def widened(mask: Mask, margin: int) -> Mask:
    """True within `margin` places of a True."""
    return np.convolve(mask, np.ones(2 * margin + 1))[margin : margin + len(mask)] > 0


def runs(mask: Mask) -> Integers:
    """Start and end (exclusive) of each run of True, shape (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
