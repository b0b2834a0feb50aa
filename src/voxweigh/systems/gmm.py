"""The `gmm` system: MAP-adapted Gaussian mixtures on cepstra (Reynolds et al. 2000).

Each frame is shared among the background model's top components only. With that alignment fixed,
the log-likelihood ratio of an adapted model is, to first order, a dot product of adapted means
(Campbell et al. 2006; Glembek et al. 2009). So no trial needs the frames again, and the back end
can take session and channel out of the means.

Only the broad spectrum and its movement share out a frame. A component then stands for a sound and
not for a kind of voice, so that two speakers' means are of the same sounds.
"""

from collections.abc import Iterator
from functools import cached_property, reduce
from operator import add
from typing import Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, unit_length
from voxweigh.features.cepstra import cepstra, slopes
from voxweigh.features.channel_marks import texture
from voxweigh.features.item import Item
from voxweigh.stats.models.gmm import Mixture, train_mixture
from voxweigh.storage import nested, under
from voxweigh.systems.vectors import VectorSystem

COMPONENTS = 128
RELEVANCE = 3.0

_COEFFICIENTS, _DELTAS, _SECOND_DELTAS = 24, 18, 10
_ALIGNING = np.repeat([1.0, 0, 1, 0, 0], [16, _COEFFICIENTS - 16, 10, _DELTAS - 10, _SECOND_DELTAS])
# Neighbouring features are not independent, so their plain product is far too sure of a component.
_SOFTNESS, _TOP_COMPONENTS = 0.5, 16


class GmmSystem(VectorSystem):
    name = "gmm"
    description = "Gaussian mixtures of mel cepstra (Reynolds et al. 2000)"
    nuisance_rank = 110
    nuisance_shrinkage = 0.0

    @classmethod
    def with_background(cls, frames: Floats) -> Self:
        """The system with a universal background model, from rows of `gmm_frames`."""
        return cls(
            nested(
                "background", train_mixture(frames, COMPONENTS, feature_weights=_ALIGNING).arrays()
            )
        )

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        background = self._background
        statistics = reduce(
            add, (background.statistics(piece, top=_TOP_COMPONENTS) for piece in gmm_frames(item))
        )
        expected = background.weights * statistics.counts.sum()
        occupancy = np.log((statistics.counts + 2) / (expected + 2))
        vector = unit_length(background.supervector(statistics, RELEVANCE))
        return {
            "vector": vector.astype(np.float32),
            "context": occupancy.astype(np.float32),
            "texture": texture(item),
        }

    @cached_property
    def _background(self) -> Mixture:
        return Mixture(
            **under("background", self.parameters), feature_weights=_SOFTNESS * _ALIGNING
        )


def gmm_frames(item: Item) -> Iterator[Floats]:
    """Cepstra, deltas and second deltas of the speech frames with unit variance, in pieces."""
    for piece in cepstra(item, _COEFFICIENTS, _DELTAS):
        piece = np.hstack([piece, slopes(piece[:, _COEFFICIENTS:][:, :_SECOND_DELTAS])])
        yield piece / np.maximum(piece.std(axis=0), 1e-3)
