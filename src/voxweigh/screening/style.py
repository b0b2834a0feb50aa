"""Two sides that are spoken very differently, which no calibration on calm speech allows for."""

from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.features.style import Style
from voxweigh.findings import Finding, note

# Weakening starts at these differences in semitones, of F0 and of effort, and of their mean where
# both rise together as in a raised voice. It is greatest at 1 + `_RAMP` times them.
_USUAL_SEMITONES = np.array([9.0, 8.0, 4.5])
_RAMP = 0.7
_LEAST_KEPT = 0.4
_LONG_ENOUGH_S = 4.0


def check_styles(
    questioned: Sequence[Style], known: Sequence[Style], pairs: Integers
) -> tuple[Floats, dict[int, Finding]]:
    """The share of its log LR that each pair of indices keeps, and findings by row of `pairs`."""
    first, second = (
        np.array([(each.f0_hz, each.effort_hz, each.speech_s) for each in side])[indices]
        for side, indices in zip((questioned, known), pairs.T, strict=True)
    )
    f0, effort = 12 * np.log2(first[:, :2] / second[:, :2]).T
    differences = np.column_stack([f0, effort, (f0 + effort) / 2])
    # A few syllables say little about a style.
    doubt = np.maximum(_LONG_ENOUGH_S / np.minimum(first[:, 2], second[:, 2]), 1) ** 0.25
    beyond = (np.abs(differences) / _USUAL_SEMITONES).max(axis=1) / doubt - 1
    kept = 1 - (1 - _LEAST_KEPT) * np.clip(beyond / _RAMP, 0, 1)
    rows = np.flatnonzero(kept < 1)
    facts = zip(*(each[rows].tolist() for each in (f0, effort, kept)), strict=True)
    return kept, {row: _finding(*own) for row, own in zip(rows.tolist(), facts, strict=True)}


def _finding(f0: float, effort: float, kept: float) -> Finding:
    return note("style", f0_semitones=f0, effort_semitones=effort, kept=kept)
