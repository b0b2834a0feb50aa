"""Likelihood ratios for tables of measurements, by MVKD."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.phonetics.measurements import Measurements, read_measurements
from voxweigh.phonetics.mvkd_calibration import (
    FEWEST_SOURCES,
    Checked,
    SourcePairs,
    calibrated,
    groups,
)
from voxweigh.stats.crossvalidation import FOLDS
from voxweigh.stats.folds import fold_blocks
from voxweigh.stats.metrics import LN10
from voxweigh.stats.mvkd import Mvkd, source_means
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import first_spellings, read_table, write_table

INDEFINITE = ("keep", "zero", "refuse")
MOST_PAIRS = 2_000_000
MOST_REFITTED_TOKENS = 200_000_000
COLUMNS = ("sample_a", "sample_b", "log10_lr", "calibrated_log10_lr", "same_source", "note")

_FEWEST_IN_A_BACKGROUND = 3
_MOST_CALIBRATING_SOURCES = 300
_SINGULAR = 1e6  # a feature's size, over the within-source deviation that is its alone
_NOTES = (
    "",
    "indefinite covariance kept",
    "negative between-source variance set to 0",
    "a sample lies far outside the background; check its units and its sound",
    "both samples hold the same measurements",
)
_HALVES_NOTE = (
    "Give the background a session column. If the samples too are all from one occasion, "
    "--within-session calibrates on halves of each source's tokens."
)
_ATYPICAL, _COPY = 3, 4
_ATYPICAL_DEVIATIONS = 4.5


@dataclass(frozen=True)
class MvkdResult:
    """Each pair's raw and calibrated log10 LR.

    Attributes:
        pairs: Indices into `samples`, shape (pairs, 2).
        calibrated_log10_lr, validation: None where there are too few sources to calibrate.
            The LR is NaN for a sample against its copy, or one far outside the background.
        indefinite: Whether a between-source covariance had a negative eigenvalue.
    """

    samples: list[str] = field(repr=False)
    pairs: Integers = field(repr=False)
    log10_lr: Floats = field(repr=False)
    calibrated_log10_lr: Floats | None = field(repr=False)
    features: list[str]
    background_sources: int
    bandwidth: float
    indefinite: bool
    validation: Checked | None
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        names = ("features", "background_sources", "bandwidth", "indefinite", "notes")
        return {name: getattr(self, name) for name in names} | {
            "samples": len(self.samples),
            "pairs": len(self.pairs),
            "validation": self.validation and self.validation.to_dict(),
        }


def mvkd(
    samples: PathLike,
    background: PathLike,
    output: PathLike | None = None,
    *,
    features: Sequence[str] | None = None,
    where: Sequence[str] = (),
    pairs: PathLike | None = None,
    indefinite: str = "keep",
    within_session: bool = False,
    overwrite: bool = False,
) -> MvkdResult:
    """Compare samples of measurements against a background of other sources.

    Args:
        samples: A table with `sample`, optionally `source` or `speaker`, and the features.
        background: A table with `source` or `speaker`, optionally `session`, and the features.
        features: By default, the numeric columns of both tables.
        where: Filters on both tables, such as ``"vowel=i"``.
        pairs: A table with `sample_a` and `sample_b`; by default every pair is compared.
        indefinite: What to do with a negative between-source variance: ``"keep"`` it as Morrison's
            program does, set it to ``"zero"``, or ``"refuse"``.
        within_session: Where nothing better is there, calibrate on halves of each background
            source's tokens. That overstates the evidence between two occasions.
    """
    if indefinite not in INDEFINITE:
        raise InputError(f"indefinite must be keep, zero or refuse, not {indefinite!r}.")
    if output is not None:
        files = filter(None, (samples, background, pairs))
        output = claim_output(output, files, about=where, overwrite=overwrite)
    own, others, names, notes = read_measurements(samples, background, features, where)
    population = _Background(background, others, indefinite)
    whole = population.model(np.empty(0, int))
    sample_names, numbers = _numbered(own.samples)
    sources = _sources_of_samples(samples, own)
    chosen = _pairs(samples, pairs, sample_names)
    members = np.array([population.numbers.get(source, -1) for source in sources])
    if len(set(others.sexes) - {""}) > 1:
        notes.append(
            "The background pools the sexes, and only same-sex pairs calibrate. Filter by sex."
        )
    if (members >= 0).any():
        notes.append("Each pair's own sources were left out of its background.")
    means, counts = source_means(own.values, numbers)
    ln_lr, flags = population.cross_validated(means, counts, chosen, members)
    unfit = np.where(population.atypical(whole, means, counts)[chosen].any(axis=1), _ATYPICAL, 0)
    unfit[(means[chosen[:, 0]] == means[chosen[:, 1]]).all(axis=1)] = _COPY
    trials, people = _labelled_trials(own, sources, chosen, np.where(unfit, np.nan, ln_lr))
    if not trials.suffice:
        trials, people = population.trials(), members
    withheld = bool(trials.within_session and trials.suffice and not within_session)
    log10_lr, validation = (None, None) if withheld else calibrated(trials, ln_lr, people[chosen])
    notes += _notes(flags, validation) + [_HALVES_NOTE] * withheld
    notes += [
        f"{np.sum(unfit == kind):,} pair(s) have no calibrated LR: {_NOTES[kind]}."
        for kind in np.unique(unfit[unfit > 0]).tolist()
    ]
    log10_lr = None if log10_lr is None else np.where(unfit, np.nan, log10_lr)
    result = MvkdResult(
        samples=sample_names,
        pairs=chosen,
        log10_lr=ln_lr / LN10,
        calibrated_log10_lr=log10_lr,
        features=names,
        background_sources=len(population.numbers),
        bandwidth=whole.bandwidth,
        indefinite=bool(flags.any()),
        validation=validation,
        notes=notes,
    )
    if output is not None:
        _write(output, result, sources, np.where(unfit, unfit, flags))
    return result


class _Background:
    def __init__(self, path: PathLike, table: Measurements, indefinite: str) -> None:
        self.path, self.table, self.indefinite = path, table, indefinite
        names, self.sources = _numbered(table.sources)
        self.numbers = {name: number for number, name in enumerate(names)}

    def model(self, without: Integers) -> Mvkd:
        rows = ~np.isin(self.sources, without)
        names, sources = np.unique(self.sources[rows], return_inverse=True)
        values = self.table.values[rows]
        if len(names) < _FEWEST_IN_A_BACKGROUND or len(values) - len(names) < values.shape[1]:
            raise UnsuitableError(
                f"{self.path}: has too few sources, or too few tokens of each, for "
                f"{values.shape[1]} features. Add measurements or name fewer features."
            )
        try:
            model = Mvkd.fit(values, sources)
            if (np.abs(model.axes).max(axis=1) * np.abs(values).max(axis=0)).max() > _SINGULAR:
                raise np.linalg.LinAlgError
        except np.linalg.LinAlgError as error:
            raise UnsuitableError(
                f"{self.path}: a feature does not vary within sources, or follows from the "
                "others. Leave it out."
            ) from error
        return model

    def atypical(self, model: Mvkd, means: Floats, counts: Floats) -> Mask:
        """Samples that lie far beyond every source, where any two look alike by comparison."""
        sources = model.points(source_means(self.table.values, self.sources)[0])
        centre, spread = sources.mean(axis=0), sources.var(axis=0)
        points = model.points(means)
        distances = ((points - centre) ** 2 / (spread + 1 / counts[:, None])).sum(axis=1)
        furthest = ((sources - centre) ** 2 / (spread + 1e-12)).sum(axis=1).max()
        by_chance = (len(centre) ** 0.5 + _ATYPICAL_DEVIATIONS - 1) ** 2
        return np.asarray(distances > max(by_chance, furthest))

    def scored(
        self, without: Integers, means: Floats, counts: Floats, pairs: Integers
    ) -> tuple[Floats, Integers]:
        """Each pair's ln LR, and the index of its note."""
        model = self.model(without)
        negative = model.between.min() < 0
        if negative and self.indefinite == "refuse":
            raise UnsuitableError(
                f"{self.path}: the between-source covariance is indefinite. Analyse one sound "
                "at a time, or add sources or tokens."
            )
        literal = model.holds_for(counts[pairs].sum(axis=1)) & (self.indefinite == "keep")
        ln_lr = np.empty(len(pairs))
        for each, rows in ((model, literal), (model.repaired(), ~literal)):
            if rows.any():
                used, places = np.unique(pairs[rows], return_inverse=True)
                first, second = places.reshape(-1, 2).T
                ln_lr[rows] = each.ln_lr(each.points(means[used]), counts[used], first, second)
        return ln_lr, negative * (2 - literal)

    def cross_validated(
        self, means: Floats, counts: Floats, pairs: Integers, members: Integers
    ) -> tuple[Floats, Integers]:
        """`members` gives each sample's number in this background, or -1."""
        blocks = groups(members[pairs])
        if len(blocks) * (len(self.sources) + 3000) > MOST_REFITTED_TOKENS:
            raise InputError(
                f"{self.path}: too many of its sources are also among the samples to leave out "
                "each pair in turn. Name the pairs, or keep the two tables apart."
            )
        ln_lr, flags = np.empty(len(pairs)), np.empty(len(pairs), int)
        for without, rows in blocks:
            ln_lr[rows], flags[rows] = self.scored(without, means, counts, pairs[rows])
        return ln_lr, flags

    def trials(self) -> SourcePairs:
        """Pairs of the sources' first two sessions, or else of the two halves of their tokens."""
        sessions = np.array(self.table.sessions if any(self.table.sessions) else self.table.samples)
        tokens = [rows for _, rows in groups(np.column_stack([self.sources] * 2))]
        sides = [
            [rows[sessions[rows] == name] for name in list(dict.fromkeys(sessions[rows]))[:2]]
            for rows in tokens
        ]
        apart = sum(len(each) == 2 for each in sides) >= FEWEST_SOURCES
        if not apart:
            sides = [np.array_split(rows, min(2, len(rows))) for rows in tokens]
        people = np.flatnonzero([len(each) == 2 for each in sides])[:_MOST_CALIBRATING_SOURCES]
        first, second = np.triu_indices(len(people))
        sexes = np.array([self.table.sexes[tokens[person][0]] for person in people], str)
        alike = _one_sex(sexes[first], sexes[second])
        first, second = first[alike], second[alike]
        speakers = np.column_stack([people[first], people[second]])
        within = None if apart and not any(self.table.sessions) else not apart
        trials = SourcePairs(np.zeros(len(first)), speakers, "background", within)
        if trials.suffice:
            parts = [rows for person in people for rows in sides[person]]
            means = np.array([self.table.values[rows].mean(axis=0) for rows in parts])
            counts = np.array([len(rows) for rows in parts], float)
            pairs = np.column_stack([2 * first, 2 * second + 1])
            everyone = np.arange(len(self.numbers))
            try:
                for block, rows in fold_blocks(speakers % FOLDS):
                    without = everyone[np.isin(everyone % FOLDS, list(block))]
                    trials.ln_lr[rows] = self.scored(without, means, counts, pairs[rows])[0]
            except UnsuitableError:  # the whole background suffices, but not a part of it
                return SourcePairs(np.empty(0), speakers[:0], "background", within)
        return trials


def _one_sex(first: Any, second: Any) -> Mask:
    """Pairs across the sexes would flatter the method. An unknown sex may be either."""
    return np.asarray((first == second) | (first == "") | (second == ""))


def _numbered(names: Sequence[str]) -> tuple[list[str], Integers]:
    """In order of first appearance."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return list(numbers), np.array([numbers[name] for name in names], int)


def _sources_of_samples(path: PathLike, own: Measurements) -> list[str]:
    found: dict[str, str] = {}
    for sample, source in zip(own.samples, own.sources, strict=True):
        if found.setdefault(sample, source) != source:
            raise InputError(f"{path}: sample {sample[:40]!r} has two sources. Correct it.")
    return list(found.values())


def _pairs(samples: PathLike, listed: PathLike | None, names: Sequence[str]) -> Integers:
    if listed is None:
        if not 0 < len(names) * (len(names) - 1) // 2 <= MOST_PAIRS:
            raise InputError(
                f"{samples}: has {len(names):,} sample(s). Give from 2 to 2,000, or name the pairs."
            )
        return np.column_stack(np.triu_indices(len(names), 1))
    table = read_table(listed, COLUMNS[:2], MOST_PAIRS)
    numbers = {name: number for number, name in enumerate(names)}
    cells = first_spellings([*names, *table.column(COLUMNS[0]), *table.column(COLUMNS[1])])
    pairs = np.array([numbers.get(cell, -1) for cell in cells[len(names) :]]).reshape(2, -1).T
    for row in np.flatnonzero((pairs < 0).any(axis=1) | (pairs[:, 0] == pairs[:, 1]))[:1].tolist():
        raise table.error(row, f"needs two different samples of {samples}. Check their names.")
    return pairs


def _labelled_trials(
    own: Measurements, sources: Sequence[str], pairs: Integers, ln_lr: Floats
) -> tuple[SourcePairs, Integers]:
    """The pairs whose sources are known, and each sample's source as a number, or -1."""
    people = _numbered(["", *sources])[1][1:] - 1
    session_of = dict(zip(own.samples, own.sessions, strict=True))
    sessions = (_numbered(["", *session_of.values()])[1][1:])[pairs]
    speakers = people[pairs]
    one_day: Mask = (sessions[:, 0] == sessions[:, 1]) & (sessions[:, 0] > 0)
    usable = (speakers >= 0).all(axis=1) & ~(one_day & (speakers[:, 0] == speakers[:, 1]))
    sexes = np.array([*dict(zip(own.samples, own.sexes, strict=True)).values()])
    usable &= np.isfinite(ln_lr) & _one_sex(*sexes[pairs].T)
    unsure = not all(own.sessions)
    return SourcePairs(
        ln_lr[usable], speakers[usable], "samples", None if unsure else False
    ), people


def _notes(flags: Integers, validation: Checked | None) -> list[str]:
    notes = []
    if flags.any():
        notes.append(
            "The between-source covariance is indefinite: in some direction the sources differ "
            "less than chance predicts, as when several sounds are pooled. "
            f"{np.sum(flags == 1):,} pairs keep it, so their raw LRs rest on an invalid model; "
            f"{np.sum(flags == 2):,} have the negative variance set to 0."
        )
    if validation is None:
        notes.append(
            f"Not calibrated: that needs {FEWEST_SOURCES} sources with two sessions each. "
            "Do not report a raw LR as the strength of evidence."
        )
    elif validation.within_session:
        notes.append(
            "Calibrated on halves of each background source's tokens, which overstates the "
            "evidence between two occasions. Give the background a session column."
        )
    elif validation.within_session is None:
        notes.append("The calibration holds only if a source's samples are from separate sessions.")
    return notes


def _write(path: PathLike, result: MvkdResult, sources: Sequence[str], flags: Integers) -> None:
    def row(at: int) -> tuple[object, ...]:
        a, b = result.pairs[at].tolist()
        value = np.nan if result.calibrated_log10_lr is None else result.calibrated_log10_lr[at]
        return (
            result.samples[a],
            result.samples[b],
            float(result.log10_lr[at]),
            "" if np.isnan(value) else f"{value:.6f}",
            int(sources[a] == sources[b]) if sources[a] and sources[b] else "",
            _NOTES[flags[at]],
        )

    write_table(path, COLUMNS, map(row, range(len(result.pairs))))
