"""Spectral patterns and their set-theoretic similarity, after Stassen.

A pattern has shape (2, bands): a lower and an upper bound on each band's intensity. A band that
the recording does not carry is NaN in both.
"""

import numpy as np

from voxweigh.arrays import Floats, Integers

_PAIRS_AT_ONCE = 512  # keeps the intermediate arrays in the processor's cache
_NARROWEST = 1e-3


def shifted(patterns: Floats, bands: int) -> Floats:
    """Move patterns up in frequency by this many bands. The bands left empty become NaN."""
    moved = np.roll(patterns, bands, axis=-1)
    if bands >= 0:
        moved[..., :bands] = np.nan
    else:
        moved[..., bands:] = np.nan
    return moved


def band_similarity(first: Floats, second: Floats) -> Floats:
    """Return overlap over union in each band, from 0 to 1. The patterns broadcast together."""
    low, high = np.moveaxis(first, -2, 0)
    other_low, other_high = np.moveaxis(second, -2, 0)
    overlap = np.maximum(np.minimum(high, other_high) - np.maximum(low, other_low), 0)
    union = (high - low) + (other_high - other_low) - overlap
    similarity: Floats = overlap / np.maximum(union, _NARROWEST)
    return similarity


def similarity(
    probes: Floats, models: Floats, weights: Floats, shift: int = 1
) -> tuple[Floats, Integers]:
    """Return the best weighted mean of `band_similarity` over tonal shifts, and that shift.

    Args:
        probes: Patterns, shape (probes, 2, bands).
        models: Patterns, shape (models, 2, bands).
        weights: One for each band.
        shift: The most bands by which a probe is moved either way.

    Returns:
        Two arrays of shape (probes, models). The mean is over the bands that both sides carry, and
            is NaN where there are none.
    """
    shifts = np.array(sorted(range(-shift, shift + 1), key=abs))
    means = np.stack([_mean_similarity(shifted(probes, s), models, weights) for s in shifts])
    return np.fmax.reduce(means), shifts[np.nan_to_num(means, nan=-1).argmax(axis=0)]


def _mean_similarity(probes: Floats, models: Floats, weights: Floats) -> Floats:
    first, second = (np.isfinite(side[:, 0]).astype(float) for side in (probes, models))
    shared = (first * weights) @ second.T
    # A band of no width overlaps nothing, so a missing one adds nothing to the sum.
    probes, models = _bound_by_bound(np.nan_to_num(probes)), _bound_by_bound(np.nan_to_num(models))
    total = np.empty(shared.shape)
    step = max(1, _PAIRS_AT_ONCE // len(models))
    for start in range(0, len(probes), step):
        bands = band_similarity(probes[start : start + step, None], models)
        # Unlike a matrix product, this sums each pair in the same order whatever the batch.
        total[start : start + step] = np.einsum("pmb,b->pm", bands, weights.astype(bands.dtype))
    return total / np.where(shared > 0, shared, np.nan)


def _bound_by_bound(patterns: Floats) -> Floats:
    """Return the same values with all lower bounds together in memory, which is faster."""
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(patterns, 1, 0)), 0, 1)
