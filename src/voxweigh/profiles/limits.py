"""The thresholds and caps under which a profile answers. They are saved with it."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass

import numpy as np

from voxweigh.systems.neural import encoder_of
from voxweigh.systems.protocol import System


@dataclass(frozen=True)
class Limits:
    """A file of version 1 states none, and gets the defaults.

    Attributes:
        highest_without_encoder: The highest log10 LR of systems among which none has an encoder.
            Strangers who say the same words into one microphone can look like one speaker to
            those, and their novelty does not show it.
        lowest_without_encoder: Their lowest without the examiner's own population. A disguise that
            they cannot detect makes one speaker look like two.
        widest_built_in: The largest log10 LR, either way, without the examiner's own population.
        built_in_novelty, population_novelty: In standard deviations from the training data or the
            population: where a recording gets a note, and where it is refused.
        clear_sex: The apparent sex, either way from 0, beyond which a voice's sex is clear.
        fewest_of_a_sex: How many speakers of that sex the population must then have.
        one_voice: The log10 LR below which known recordings are not taken for one voice: with an
            encoder, and without. The weaker systems often say little even of a true pair.
    """

    highest_without_encoder: float = 1.3
    lowest_without_encoder: float = -0.95
    widest_built_in: float = 3.0
    built_in_novelty: tuple[float, float] = (2.5, 12.0)
    # The tails are long. A trial is also refused where both of its sides get the note.
    population_novelty: tuple[float, float] = (2.5, 7.0)
    clear_sex: float = 0.5
    fewest_of_a_sex: int = 8
    one_voice: tuple[float, float] = (0.3, -0.3)

    def __post_init__(self) -> None:
        if not np.isfinite(np.hstack(astuple(self), dtype=float)).all():
            raise ValueError("a limit is not a number")

    def highest_log10_lr(self, systems: Iterable[System]) -> float:
        """Return the cap on a fusion of these systems, which is infinite if validation decides."""
        if any(encoder_of(system) for system in systems):
            return math.inf
        return self.highest_without_encoder

    def built_in_caps(self, systems: Iterable[System]) -> tuple[float, float]:
        """Return the lowest and highest log10 LR of a fusion on the built-in population."""
        if any(encoder_of(system) for system in systems):
            return -self.widest_built_in, self.widest_built_in
        return self.lowest_without_encoder, self.highest_without_encoder

    def one_voice_log10_lr(self, system: System) -> float:
        """Return the log10 LR that known recordings must reach against each other."""
        return self.one_voice[0 if encoder_of(system) else 1]
