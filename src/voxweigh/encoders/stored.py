"""The encoder of embeddings that were made elsewhere. Only their length is known of it."""

from dataclasses import dataclass

from voxweigh.encoders.protocol import Encoding
from voxweigh.errors import InputError
from voxweigh.features.item import Item

_NO_AUDIO = (
    "The profile was trained on embeddings that were made elsewhere, so it cannot read audio. "
    "Give embeddings from the same engine."
)


@dataclass(frozen=True)
class Dimensions:
    dimensions: int


@dataclass(frozen=True)
class StoredEncoder:
    front_end: Dimensions

    kind = "stored"
    description = "Speaker embeddings that were made elsewhere"
    sha256 = None
    path = None
    reads_audio = False

    @property
    def name(self) -> str:
        return f"stored embeddings of {self.front_end.dimensions} dimensions"

    def check(self) -> None:
        """There is no network to look for."""

    def warm_up(self, *, exact: bool, bulk: bool) -> None:
        raise InputError(_NO_AUDIO)

    def encode(self, item: Item, *, exact: bool) -> Encoding:
        raise InputError(_NO_AUDIO)
