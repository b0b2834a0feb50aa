"""The `gmm` system: MAP-adapted Gaussian mixtures on cepstra (Reynolds et al. 2000).

Each frame is shared among the background model's top components only. With that alignment fixed,
the log-likelihood ratio of an adapted model is, to first order, a dot product of adapted means
(Campbell et al. 2006; Glembek et al. 2009). So no trial needs the frames again, and the back end
can take session and channel out of the means.
"""

from collections.abc import Iterator
from functools import cached_property, reduce
from operator import add
from typing import Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, unit_length
from voxweigh.features.cepstra import cepstra
from voxweigh.features.item import Item
from voxweigh.stats.gmm import Mixture, train_mixture
from voxweigh.systems.vectors import VectorSystem

COMPONENTS = 128
COEFFICIENTS, DELTAS = 32, 20
RELEVANCE = 10.0


class GmmSystem(VectorSystem):
    name = "gmm"
    description = "Gaussian mixtures of mel cepstra (Reynolds et al. 2000)"
    nuisance_rank = 70
    nuisance_shrinkage = 0.0

    @classmethod
    def with_background(cls, frames: Floats) -> Self:
        """The system with a universal background model, from rows of `gmm_frames`."""
        mixture = train_mixture(frames, COMPONENTS)
        return cls({f"background_{k}": getattr(mixture, k) for k in Mixture.__annotations__})

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        background = self._background
        statistics = reduce(add, map(background.statistics, gmm_frames(item)))
        expected = background.weights * statistics.counts.sum()
        occupancy = np.log((statistics.counts + 2) / (expected + 2))
        vector = unit_length(background.supervector(statistics, RELEVANCE))
        return {"vector": vector.astype(np.float32), "context": occupancy.astype(np.float32)}

    @cached_property
    def _background(self) -> Mixture:
        return Mixture(*(self.parameters[f"background_{k}"] for k in Mixture.__annotations__))


def gmm_frames(item: Item) -> Iterator[Floats]:
    """Cepstra and deltas of the speech frames with unit variance, in pieces."""
    for piece in cepstra(item, COEFFICIENTS, DELTAS):
        yield piece / np.maximum(piece.std(axis=0), 1e-3)
