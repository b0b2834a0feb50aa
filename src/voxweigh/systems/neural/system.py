"""The `neural` system: CAM++ embeddings."""

import numpy as np

from voxweigh.arrays import Arrays, unit_length
from voxweigh.features.item import Item
from voxweigh.systems.neural.encoder import encode, plan_windows, preload
from voxweigh.systems.vectors import VectorSystem


class NeuralSystem(VectorSystem):
    name = "neural"
    description = "CAM++ neural speaker embeddings (Wang et al. 2023)"
    nuisance_rank = 150
    nuisance_shrinkage = 3.0
    # Score normalisation gains nothing here, and lifts the scores of unfamiliar voices.
    normalises_scores = False
    novelty_weights = (1.0, 0.0)

    def warm_up(self, *, exact: bool, bulk: bool) -> None:
        preload(exact=exact, bulk=bulk)

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        frames = item.speech_indices
        windows = (
            item.voice_frames(frames[w]) - item.voice_mean for w in plan_windows(len(frames))
        )
        embedding, pooled = encode(windows, exact=exact)
        return {"vector": unit_length(embedding), "context": np.log(pooled + 0.02)}
