"""Adapting speaker vectors to a population that has been put through a case's conditions."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, numbered, unit_length
from voxweigh.stats.normalisation import (
    Whitening,
    cohort_statistics,
    group_means,
    s_norm,
    within_groups,
)
from voxweigh.stats.pairs import paired_scores

# Simplest first: (whiten, normalise scores).
VARIANTS = {
    "centring": (False, False),
    "centring and S-norm": (False, True),
    "centring and whitening": (True, False),
    "centring, whitening and S-norm": (True, True),
}

_WHITENING_RANK = 40
# Of the whole nuisance variance, so that the same vectors in fewer dimensions are whitened alike.
_WHITENING_SHRINKAGE = 1 / 96
_LARGEST_COHORT = 450


@dataclass(frozen=True)
class Vectors:
    """One side of a population: a vector a row, with the number of its speaker."""

    rows: Floats
    speakers: Integers

    def of(self, wanted: Mask) -> "Vectors":
        """The rows of the speakers marked in `wanted`."""
        kept = wanted[self.speakers]
        return Vectors(self.rows[kept], self.speakers[kept])


@dataclass(frozen=True)
class Adaptation:
    """Index 0 of `centres` and `cohorts` is the questioned side, and 1 the known side."""

    centres: Floats
    whitening: Whitening
    cohorts: tuple[Floats, Floats]

    @classmethod
    def fit(cls, questioned: Vectors, known: Vectors, *, whiten: bool) -> "Adaptation":
        sides = questioned, known
        centres = np.stack([_shrunk_mean(side) for side in sides])
        first, second = (
            unit_length(side.rows[:: len(side.rows) // _LARGEST_COHORT + 1] - centre)
            for side, centre in zip(sides, centres, strict=True)
        )
        plain = cls(centres, Whitening.identity(centres.shape[1]), (first, second))
        return plain.whitened(*sides) if whiten else plain

    def whitened(self, questioned: Vectors, known: Vectors) -> "Adaptation":
        """One that was fitted to these without whitening, now with it."""
        rows = np.concatenate([questioned.rows - self.centres[0], known.rows - self.centres[1]])
        speakers = numbered(np.concatenate([questioned.speakers, known.speakers]))
        nuisance = within_groups(rows, speakers)
        whitening = Whitening.fit(nuisance, _WHITENING_RANK, _WHITENING_SHRINKAGE * rows.shape[1])
        first, second = (unit_length(whitening(cohort)) for cohort in self.cohorts)
        return Adaptation(self.centres, whitening, (first, second))

    def without_cohorts(self) -> "Adaptation":
        """The same, scoring by the plain cosine."""
        return replace(self, cohorts=(self.cohorts[0][:0], self.cohorts[1][:0]))

    def prepare(self, vectors: Floats, side: int) -> tuple[Floats, Floats]:
        """Adapted vectors, and their statistics against the other side's cohort."""
        adapted = unit_length(self.whitening(vectors - self.centres[side]))
        cohort = self.cohorts[1 - side]
        if not len(cohort):
            return adapted, np.tile(np.array([0, 1], np.float32), (*adapted.shape[:-1], 1))
        return adapted, cohort_statistics(adapted @ cohort.T, max(10, len(cohort) // 3))


def variant_scores(
    training: tuple[Vectors, Vectors], probes: Floats, models: Floats, pairs: Integers
) -> Floats:
    """Scores of `pairs` of a probe and a model under each of `VARIANTS`: (pairs, variants)."""
    plain, found = Adaptation.fit(*training, whiten=False), []
    for adaptation in (plain, plain.whitened(*training)):
        (first, first_cohort), (second, second_cohort) = map(
            adaptation.prepare, (probes, models), (0, 1)
        )
        cosines = paired_scores(partial(_products, first, second), pairs)[:, None]
        cohorts = first_cohort[pairs[:, 0]], second_cohort[pairs[:, 1], :, None]
        found += [cosines, s_norm(cosines, *cohorts)]
    return np.hstack(found)


def _products(first: Floats, second: Floats, rows: Integers, columns: Integers) -> Floats:
    return first[rows] @ second[columns].T


def _shrunk_mean(side: Vectors) -> Floats:
    """The mean over speakers, less the share of it that sampling alone would give."""
    voices = group_means(side.rows, numbered(side.speakers))
    mean: Floats = voices.mean(axis=0)
    chance = float(voices.var(axis=0).sum()) / max(1, len(voices) - 1)
    return mean * max(0, 1 - chance / max(float(mean @ mean), 1e-12))
