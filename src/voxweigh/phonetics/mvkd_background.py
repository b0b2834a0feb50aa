"""MVKD's background of other sources, with a pair's own sources left out of it."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, rows_by
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.phonetics.measurements import Measurements
from voxweigh.phonetics.mvkd_calibration import FEWEST_SOURCES, SourcePairs
from voxweigh.stats.crossvalidation import FOLDS
from voxweigh.stats.folds import fold_blocks
from voxweigh.stats.models.mvkd import Mvkd, source_means

MOST_REFITTED_TOKENS = 200_000_000

_FEWEST_IN_A_BACKGROUND = 3
_MOST_CALIBRATING_SOURCES = 300
_REFIT_OVERHEAD_TOKENS = 3000
_SINGULAR = 1e6  # a feature's size, over the within-source deviation that is its alone
_ATYPICAL_DEVIATIONS = 4.5


class Remark(IntEnum):
    """What must be said of one pair's LR."""

    NONE = 0
    INDEFINITE_KEPT = 1
    VARIANCE_ZEROED = 2
    ATYPICAL = 3
    COPY = 4


class Background:
    """The background's tokens. `numbers` gives each source's number by its name."""

    def __init__(self, table: Measurements, indefinite: str) -> None:
        self.table, self.indefinite = table, indefinite
        names, self.sources = numbered_in_order(table.sources)
        self.numbers = {name: number for number, name in enumerate(names)}
        self.means = source_means(table.values, self.sources)[0]

    def model(self, without: Sequence[int] | Integers = ()) -> Mvkd:
        """Fit the model to all the sources but those with these numbers."""
        rows = ~np.isin(self.sources, without)
        names, sources = np.unique(self.sources[rows], return_inverse=True)
        values = self.table.values[rows]
        if len(names) < _FEWEST_IN_A_BACKGROUND or len(values) - len(names) < values.shape[1]:
            raise UnsuitableError(
                f"{self.table.name}: has too few sources, or too few tokens of each, for "
                f"{values.shape[1]} features. Add measurements or name fewer features."
            )
        try:
            model = Mvkd.fit(values, sources)
            if (np.abs(model.axes).max(axis=1) * np.abs(values).max(axis=0)).max() > _SINGULAR:
                raise np.linalg.LinAlgError
        except np.linalg.LinAlgError as error:
            raise UnsuitableError(
                f"{self.table.name}: a feature does not vary within sources, or follows from the "
                "others. Leave it out."
            ) from error
        return model

    def atypical(self, model: Mvkd, means: Floats, counts: Floats) -> Mask:
        """Return which samples lie far beyond every source, where any two look alike."""
        sources = model.points(self.means)
        centre, spread = sources.mean(axis=0), sources.var(axis=0)
        points = model.points(means)
        distances = ((points - centre) ** 2 / (spread + 1 / counts[:, None])).sum(axis=1)
        furthest = ((sources - centre) ** 2 / (spread + 1e-12)).sum(axis=1).max()
        by_chance = (len(centre) ** 0.5 + _ATYPICAL_DEVIATIONS - 1) ** 2
        return np.asarray(distances > max(by_chance, furthest))

    def compare(
        self, means: Floats, counts: Floats, pairs: Integers, members: Integers
    ) -> tuple[Floats, Integers]:
        """Return each pair's raw ln LR and its `Remark`, from a model without its own sources.

        Args:
            means, counts: Of each sample's tokens.
            members: Each sample's source as a number in this background, or -1.
        """
        blocks = list(fold_blocks(members[pairs]))  # each source is a fold of its own
        if len(blocks) * (len(self.sources) + _REFIT_OVERHEAD_TOKENS) > MOST_REFITTED_TOKENS:
            raise InputError(
                f"{self.table.name}: too many of its sources are also among the samples to leave "
                "out each pair in turn. Name the pairs, or keep the two tables apart."
            )
        ln_lr, remarks = np.empty(len(pairs)), np.empty(len(pairs), int)
        for left_out, rows in blocks:
            model = self.model(list(left_out))
            ln_lr[rows], remarks[rows] = self._scored(model, means, counts, pairs[rows])
        return ln_lr, remarks

    def trials(self) -> SourcePairs:
        """Return pairs of the sources' first two sessions, or else of halves of their tokens."""
        tokens = rows_by(self.sources)
        sides, within_session = self._sides(tokens)
        people = np.flatnonzero([len(each) == 2 for each in sides])[:_MOST_CALIBRATING_SOURCES]
        first, second = np.triu_indices(len(people))
        sexes = np.array([self.table.sexes[tokens[person][0]] for person in people], str)
        alike = of_one_sex(sexes[first], sexes[second])
        first, second = first[alike], second[alike]
        speakers = np.column_stack([people[first], people[second]])
        trials = SourcePairs(np.zeros(len(first)), speakers, "background", within_session)
        if not trials.suffice:
            return trials
        parts = [rows for person in people for rows in sides[person]]
        means = np.array([self.table.values[rows].mean(axis=0) for rows in parts])
        counts = np.array([len(rows) for rows in parts], float)
        pairs = np.column_stack([2 * first, 2 * second + 1])
        everyone = np.arange(len(self.numbers))
        try:
            for block, rows in fold_blocks(speakers % FOLDS):
                model = self.model(everyone[np.isin(everyone % FOLDS, list(block))])
                trials.ln_lr[rows] = self._scored(model, means, counts, pairs[rows])[0]
        except UnsuitableError:  # the whole background suffices, but not a part of it
            return SourcePairs(np.empty(0), speakers[:0], "background", within_session)
        return trials

    def _sides(self, tokens: Sequence[Integers]) -> tuple[list[list[Integers]], bool | None]:
        """Return up to two parts of each source's tokens, and whether they share a session.

        That is None where the parts are named samples, whose sessions are not stated.
        """
        has_sessions = any(self.table.sessions)
        parts = np.array(self.table.sessions if has_sessions else self.table.samples)
        sides = [
            [rows[parts[rows] == name] for name in list(dict.fromkeys(parts[rows]))[:2]]
            for rows in tokens
        ]
        if sum(len(each) == 2 for each in sides) < FEWEST_SOURCES:
            return [np.array_split(rows, min(2, len(rows))) for rows in tokens], True
        return sides, False if has_sessions else None

    def _scored(
        self, model: Mvkd, means: Floats, counts: Floats, pairs: Integers
    ) -> tuple[Floats, Integers]:
        """Return each pair's ln LR and its `Remark`."""
        is_indefinite = model.between.min() < 0
        if is_indefinite and self.indefinite == "refuse":
            raise UnsuitableError(
                f"{self.table.name}: the between-source covariance is indefinite. Analyse one "
                "sound at a time, or add sources or tokens."
            )
        kept = model.holds_for(counts[pairs].sum(axis=1)) & (self.indefinite == "keep")
        ln_lr = np.empty(len(pairs))
        for each, rows in ((model, kept), (model.repaired(), ~kept)):
            if rows.any():
                used, places = np.unique(pairs[rows], return_inverse=True)
                first, second = places.reshape(-1, 2).T
                ln_lr[rows] = each.ln_lr(each.points(means[used]), counts[used], first, second)
        if not is_indefinite:
            return ln_lr, np.full(len(pairs), Remark.NONE)
        return ln_lr, np.where(kept, Remark.INDEFINITE_KEPT, Remark.VARIANCE_ZEROED)


def of_one_sex(first: Any, second: Any) -> Mask:
    """Pairs across the sexes would flatter the method. An unknown sex may be either."""
    return np.asarray((first == second) | (first == "") | (second == ""))


def numbered_in_order(names: Sequence[str]) -> tuple[list[str], Integers]:
    """Return the distinct names in order of first appearance, and each name's place among them."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return list(numbers), np.array([numbers[name] for name in names], int)
