"""What every encoder does, so that nothing outside this package knows which one is in use."""

from dataclasses import asdict, dataclass
from typing import Any, Protocol

from voxweigh.arrays import Floats
from voxweigh.features.item import Item

CELL_FRAMES = 20  # of speech, for each embedding of a track


@dataclass(frozen=True)
class Encoding:
    """What an encoder makes of an item's speech.

    Attributes:
        embedding: The speaker embedding, at whatever length the network gives it.
        context: Statistics from inside the network, which also show the channel. It is empty
            where the network gives none.
    """

    embedding: Floats
    context: Floats


class Encoder(Protocol):
    """A network and its front end, which together turn speech into a speaker embedding.

    An encoder is a small frozen value. Its network is loaded when it is first needed.
    """

    @property
    def kind(self) -> str:
        """The word by which files tell how to run it."""

    @property
    def name(self) -> str:
        """Its name in the catalogue, or its file's name."""

    @property
    def description(self) -> str:
        """What a report calls its embeddings."""

    @property
    def sha256(self) -> str | None:
        """Of the network's file; None for embeddings that were made elsewhere."""

    @property
    def front_end(self) -> Any:
        """A frozen dataclass of every setting with which speech is prepared for the network."""

    @property
    def path(self) -> str | None:
        """The network's file, where the user chose one."""

    @property
    def reads_audio(self) -> bool:
        """False for embeddings that were made elsewhere, whose conditions are then unknown."""

    def check(self) -> None:
        """Raise InputError unless this machine has the network."""

    def warm_up(self, *, exact: bool, bulk: bool) -> None:
        """Start loading the network in the background, for a few items or for many."""

    def encode(self, item: Item, *, exact: bool) -> Encoding:
        """Encode all of an item's speech. Without `exact`, a faster precision may be used."""


def identity(encoder: Encoder) -> dict[str, Any]:
    """Return all that an encoder's embeddings depend on. Moving its file changes none of it."""
    return {"kind": encoder.kind, "sha256": encoder.sha256, "front_end": asdict(encoder.front_end)}


def describe(encoder: Encoder) -> dict[str, Any]:
    """Return an encoder's name, file and identity, as profiles and case files record them."""
    return {"name": encoder.name, "path": encoder.path, **identity(encoder)}
