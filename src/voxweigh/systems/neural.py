"""The `neural` system: an encoder's embeddings. Its parameters say which encoder."""

import json
from functools import cache
from typing import Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, unit_length
from voxweigh.encoders.choosing import BUILT_IN_ENCODER, VERSION_1_ENCODER, recorded_encoder
from voxweigh.encoders.protocol import Encoder, identity
from voxweigh.features.channel_marks import ripple
from voxweigh.features.item import Item
from voxweigh.systems import FALLBACK_PRIMARY
from voxweigh.systems.built_in import built_in_system
from voxweigh.systems.protocol import Sample, System, is_indexable
from voxweigh.systems.vectors import VectorSystem

# Features depend on the first, so caches and galleries are keyed by it. The file may move.
_IDENTITY, _PATH = "background_encoder", "encoder_path"
_PLAIN = "plain"


class NeuralSystem(VectorSystem):
    """An encoder with a back end that was trained for it on the built-in population."""

    name = "neural"
    nuisance_rank = 150
    nuisance_shrinkage = 1.5
    domain_weight = 1.0
    predicts_channel = True
    # Score normalisation gains nothing here, and lifts the scores of unfamiliar voices.
    normalises_scores = False
    novelty_weights = (1.0, 0.0)

    def __init__(self, parameters: Arrays) -> None:
        self.encoder = _encoder_in(parameters) or VERSION_1_ENCODER
        self.description = self.encoder.description
        super().__init__(parameters | encoder_parameters(self.encoder))

    @classmethod
    def untrained(cls, encoder: Encoder = BUILT_IN_ENCODER) -> Self:
        return cls(encoder_parameters(encoder))

    def warm_up(self, *, exact: bool, bulk: bool) -> None:
        self.encoder.warm_up(exact=exact, bulk=bulk)

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        encoding = self.encoder.encode(item, exact=exact)
        return {
            "vector": unit_length(encoding.embedding),
            "context": encoding.context,
            "ripple": ripple(item),
        }


class PlainNeuralSystem(NeuralSystem):
    """An encoder for which no back end was trained, so that its embeddings stay as they are.

    All that a score needs is then learnt from the examiner's population, inside the
    cross-validation. The population also tells how unfamiliar a voice is.
    """

    def __init__(self, parameters: Arrays) -> None:
        super().__init__(parameters | {_PLAIN: np.array(True)})

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        # Which way the sexes lie in these embeddings is unknown, so a built-in system tells.
        helper = built_in_system(FALLBACK_PRIMARY)
        assert is_indexable(helper)
        sex = helper.apparent_sex(Sample.of(item, {helper.name: helper}, exact=exact))
        return plain_features(self.encoder.encode(item, exact=exact).embedding, sex)

    def novelty(self, sample: Sample) -> float:
        return 0.0

    def apparent_sex(self, sample: Sample) -> float:
        return float(sample.features[self.name]["sex"][0])

    def _vector(self, sample: Sample) -> Floats:
        return sample.features[self.name]["vector"]


def neural_system(parameters: Arrays) -> NeuralSystem:
    """Return the neural system that has these parameters."""
    return PlainNeuralSystem(parameters) if _PLAIN in parameters else NeuralSystem(parameters)


def plain_features(embedding: Floats, sex: float = 0.0) -> Arrays:
    """Return the features of `PlainNeuralSystem`. An apparent `sex` of 0 says nothing."""
    return {"vector": unit_length(embedding), "sex": np.array([sex], np.float32)}


def encoder_of(system: System) -> Encoder | None:
    """Return the encoder that a system runs, however it was adapted, or None."""
    return _encoder_in(system.parameters)


def encoder_parameters(encoder: Encoder) -> Arrays:
    """Return the parameters by which a system names its encoder."""
    return {
        _IDENTITY: np.array(json.dumps(identity(encoder), sort_keys=True)),
        _PATH: np.array(encoder.path or ""),
    }


def coarse_track(item: Item, *, exact: bool) -> Floats:
    """Return the built-in encoder's embedding for every `CELL_FRAMES` of an item's speech.

    It costs nothing where that encoder has encoded the item already.
    """
    return BUILT_IN_ENCODER.coarse_track(item, exact=exact)


def fine_track(item: Item, *, exact: bool) -> Floats:
    """Return such a track from shorter windows, which seldom hold two voices."""
    return BUILT_IN_ENCODER.fine_track(item, exact=exact)


def _encoder_in(parameters: Arrays) -> Encoder | None:
    if _IDENTITY not in parameters:
        return None
    return _parsed(str(parameters[_IDENTITY]), str(parameters[_PATH]))


@cache
def _parsed(identity_text: str, path: str) -> Encoder:
    return recorded_encoder(json.loads(identity_text) | {"path": path})
