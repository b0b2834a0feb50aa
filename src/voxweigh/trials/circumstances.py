"""The circumstances of a trial, on which the built-in calibration depends.

All treat both sides alike, except the number of known recordings.
"""

from collections.abc import Callable, Sequence

import numpy as np

from voxweigh.arrays import Floats, Integers, sigmoid
from voxweigh.features.conditions import Conditions, handicaps
from voxweigh.systems.protocol import Traits

# Columns of `trait_terms`, counted from the end of the circumstances.
UNFAMILIAR, ALTERED = -7, slice(-6, -3)
FAMILIARITIES = ("", "unlike the training speech", "vocoded, shifted or whispered")

_FAMILIAR_NOVELTY, _NOVELTY_STEEPNESS = 0.9, 2.7
_CHANNEL_HANDICAPS = [0, 1, 2, 4, 5, 6, 7]  # all but shortness and clipping


def condition_products(
    questioned: Sequence[Conditions], known: Sequence[Conditions], pairs: Integers
) -> tuple[Floats, Floats]:
    """Return functions of each trial's conditions, the first constant, and each one's clearness."""
    first, second = _by_trial([*map(_side_terms, questioned)], [*map(_side_terms, known)], pairs)
    total, product = first + second, (first * second)[:, :4]
    clearness = np.exp(-0.25 * total[:, :4].sum(axis=1))
    return np.column_stack([np.ones(len(pairs)), total, product, clearness]), clearness


def trait_terms(
    questioned: Sequence[tuple[Conditions, Traits]],
    known: Sequence[tuple[Conditions, Traits]],
    pairs: Integers,
    clearness: Floats,
) -> Floats:
    """Return seven columns, from each side's conditions and traits.

    They are: how unfamiliar the recordings are; whether both are altered alike; whether one alone
    is shifted; whether one alone is vocoded or whispered; that shift again, times the clearness;
    and how far apart the two channels lie in their ripple and in their conditions.
    """

    def by_trial(value: Callable[[Conditions, Traits], object]) -> tuple[Floats, Floats]:
        first, second = ([value(*each) for each in side] for side in (questioned, known))
        return _by_trial(first, second, pairs)

    first, second = by_trial(lambda _, traits: traits.novelty)
    unfamiliar = sigmoid(_NOVELTY_STEEPNESS * ((first + second) / 2 - _FAMILIAR_NOVELTY))
    first, second = by_trial(lambda _, traits: traits.alterations)
    vocoded, raised, lowered, whispered = np.abs(first - second).T
    columns = [unfamiliar, np.vecdot(first, second), raised + lowered, vocoded + whispered]
    columns.append((raised + lowered) * clearness)
    # A system that keeps no ripple would learn from these that one microphone means one speaker.
    if not all(len(traits.ripple) for _, traits in (*questioned, *known)):
        return np.column_stack([*columns, np.zeros((len(pairs), 2))])
    first, second = by_trial(lambda _, traits: traits.ripple)
    columns.append(np.log(np.mean((first - second) ** 2, axis=1) + 1e-3))
    first, second = by_trial(lambda conditions, _: handicaps(conditions)[_CHANNEL_HANDICAPS])
    columns.append(np.log(np.abs(first - second).sum(axis=1) + 0.05))
    return np.column_stack(columns)


def familiarity(circumstances: Floats) -> Integers:
    """Return each trial's place in `FAMILIARITIES`, by which validations are kept apart."""
    altered = circumstances[:, ALTERED].sum(axis=1) > 0.5
    return np.where(altered, 2, circumstances[:, UNFAMILIAR] > 0.5)


def _by_trial(
    questioned: Sequence[object], known: Sequence[object], pairs: Integers
) -> tuple[Floats, Floats]:
    return np.array(questioned)[pairs[:, 0]], np.array(known)[pairs[:, 1]]


def _side_terms(conditions: Conditions) -> list[float]:
    narrow, noise, echo, short, gsm, celp, *_ = handicaps(conditions).tolist()
    return [narrow, noise, echo, short, gsm + celp, narrow * noise, short * (noise + echo)]
