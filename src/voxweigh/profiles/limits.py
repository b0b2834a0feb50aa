"""The thresholds and caps under which a profile answers. They are saved with it."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass

import numpy as np

from voxweigh.systems.neural import encoder_of
from voxweigh.systems.protocol import System


@dataclass(frozen=True)
class Limits:
    """The defaults are those of release 0.1.0, whose files state none.

    Attributes:
        highest_without_encoder: The highest log10 LR of systems among which none has an encoder.
            Strangers who say the same words into one microphone can look like one speaker to
            those, and their novelty does not show it.
        widest_built_in: The largest log10 LR, either way, without the examiner's own population.
        built_in_novelty, population_novelty: In standard deviations from the training data or the
            population: where a recording gets a note, and where it is refused.
        clear_sex: The apparent sex, either way from 0, beyond which a voice's sex is clear.
        fewest_of_a_sex: How many speakers of that sex the population must then have.
        two_voices_log10_lr: At or below this, a known recording is another voice than the rest.
    """

    highest_without_encoder: float = 1.3
    widest_built_in: float = 3.0
    built_in_novelty: tuple[float, float] = (2.5, 12.0)
    # The tails are long, and the LR is weakened well before the refusal.
    population_novelty: tuple[float, float] = (2.5, 7.0)
    clear_sex: float = 0.5
    fewest_of_a_sex: int = 8
    two_voices_log10_lr: float = -1.0

    def __post_init__(self) -> None:
        if not np.isfinite(np.hstack(astuple(self), dtype=float)).all():
            raise ValueError("a limit is not a number")

    def highest_log10_lr(self, systems: Iterable[System]) -> float:
        """Return the cap on a fusion of these systems, which is infinite if validation decides."""
        if any(encoder_of(system) for system in systems):
            return math.inf
        return self.highest_without_encoder

    def widest_log10_lr(self, systems: Iterable[System]) -> float:
        """Return the cap, either way, on a fusion that rests on the built-in population."""
        return min(self.widest_built_in, self.highest_log10_lr(systems))
