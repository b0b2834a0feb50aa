"""How far a sample lies from the domain that same-speaker calibration comes from.

There are two signs: the Mahalanobis distance from that domain, and the distance travelled
toward the other training domains. Each is measured against what is usual in like conditions.
"""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers, unit_length
from voxweigh.stats.normalisation import group_means, principal_axes, ridge

_RANK = 600


@dataclass(frozen=True)
class Novelty:
    centres: Floats
    axes: Floats
    outward: Floats
    usual: Floats
    spread: Floats

    @classmethod
    def fit(
        cls, contexts: Floats, terms: Floats, speakers: Integers, domains: Integers
    ) -> "Novelty":
        """The largest domain is home. `terms` describe each sample's conditions."""
        home = np.bincount(domains).argmax()
        # What is usual must come from speakers who did not shape the axes.
        shaping, checking = ((domains == home) & ((speakers % 3 > 0) == flag) for flag in (1, 0))
        centres = ridge(terms[shaping], contexts[shaping])
        residuals = contexts - terms @ centres
        scale = residuals[shaping].std(axis=0) + 0.01
        variances, axes = principal_axes(residuals[shaping] / scale, _RANK)
        axes = (axes / scale[:, None] / np.sqrt(np.maximum(variances, 0) + 0.05)).astype(np.float32)
        whitened = residuals @ axes
        outward = unit_length(np.delete(group_means(whitened, domains), home, axis=0)).sum(axis=0)
        signs = _signs(whitened[checking], outward)
        usual = ridge(terms[checking], signs, penalty=1)
        spread = (signs - terms[checking] @ usual).std(axis=0) + 1e-6
        return cls(centres, axes, outward, usual, spread)

    def __call__(self, context: Floats, terms: Floats) -> Floats:
        """Both signs, in standard deviations of the home domain."""
        signs = _signs((context - terms @ self.centres) @ self.axes, self.outward)
        return (signs - terms @ self.usual) / self.spread


def _signs(whitened: Floats, outward: Floats) -> Floats:
    return np.stack([np.log(np.mean(whitened**2, axis=-1)), whitened @ outward], axis=-1)
