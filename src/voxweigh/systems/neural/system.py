"""The `neural` system: CAM++ embeddings."""

import numpy as np

from voxweigh.arrays import Arrays, unit_length
from voxweigh.features.filterbank import DB_PER_NEPER
from voxweigh.features.item import Item
from voxweigh.features.voice import VoiceFrames
from voxweigh.systems.neural.encoder import encode, plan_windows, preload
from voxweigh.systems.vectors import VectorSystem

_DEPTH_DB = 9 * DB_PER_NEPER  # 39 dB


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
        voice, speech = VoiceFrames(item, _DEPTH_DB), item.speech_indices
        windows = (voice[speech[window]] for window in plan_windows(len(speech)))
        embedding, pooled = encode(windows, exact=exact)
        return {"vector": unit_length(embedding), "context": np.log(pooled + 0.02)}
