"""Names for the array types and units that the package passes around."""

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


def runs(mask: Mask) -> Integers:
    """Start and end (exclusive) of each run of True, shape (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
