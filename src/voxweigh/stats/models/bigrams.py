"""Bigram models of token sequences, whose tokens are numbered from 0."""

from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Floats, Integers

_CELLS_AT_ONCE = 2_000_000


def background_bigram(sequences: Sequence[Integers], size: int) -> Floats:
    """Return P(next | previous) of all sequences, backed off to the unigram: (size, size)."""
    pairs = np.concatenate([_pairs(each, size) for each in sequences])
    counts = np.bincount(pairs, minlength=size**2).reshape(size, size)
    unigram = (counts.sum(axis=0) + 1) / (counts.sum() + size)
    return _interpolated(counts, unigram, size)


def log_perplexity_gains(
    probes: Sequence[Integers], speakers: Sequence[Integers], background: Floats, relevance: float
) -> Floats:
    """Return each probe's ln perplexity under the background, less that under each speaker.

    A speaker's counts are interpolated with `relevance` tokens of the background in each context.
    The result has shape (probes, speakers).
    """
    size = len(background)
    step = max(1, _CELLS_AT_ONCE // size**2)
    gains = np.empty((len(probes), len(speakers)))
    for left in range(0, len(speakers), step):
        own = _interpolated(_counts(speakers[left : left + step], size), background, relevance)
        ratios = np.log(own / background).reshape(len(own), -1)
        for top in range(0, len(probes), step):
            counts = _counts(probes[top : top + step], size).reshape(-1, size**2)
            totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
            gains[top : top + step, left : left + step] = counts @ ratios.T / totals
    return gains


def _pairs(sequence: Integers, size: int) -> Integers:
    """Return one number for each pair of neighbouring tokens."""
    pairs: Integers = sequence[:-1].astype(int) * size + sequence[1:]
    return pairs


def _counts(sequences: Sequence[Integers], size: int) -> Floats:
    """Return each sequence's bigram counts, shape (sequences, size, size)."""
    rows = [np.bincount(_pairs(each, size), minlength=size**2) for each in sequences]
    return np.array(rows, np.float32).reshape(-1, size, size)


def _interpolated(counts: Floats | Integers, prior: Floats, weight: float) -> Floats:
    """Return probabilities from counts to which `weight` tokens of the `prior` are added."""
    shares: Floats = (counts + weight * prior) / (counts.sum(axis=-1, keepdims=True) + weight)
    return shares
