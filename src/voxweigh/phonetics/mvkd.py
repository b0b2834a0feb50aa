"""Likelihood ratios for tables of measurements, by MVKD."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.errors import InputError
from voxweigh.phonetics.measurements import Measurements, read_measurements
from voxweigh.phonetics.mvkd_background import Background, Remark, numbered_in_order, of_one_sex
from voxweigh.phonetics.mvkd_calibration import FEWEST_SOURCES, Checked, SourcePairs, calibrated
from voxweigh.receipts import Input
from voxweigh.stats.metrics import LN10
from voxweigh.stats.models.mvkd import source_means
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import (
    Columns,
    TableLike,
    Tabular,
    as_table,
    first_spellings,
    read_table,
    table_inputs,
    table_name,
    write_columns,
)

INDEFINITE = ("keep", "zero", "refuse")
MOST_PAIRS = 2_000_000

_PAIR_COLUMNS = ("sample_a", "sample_b")
_REMARKS = {
    Remark.NONE: "",
    Remark.INDEFINITE_KEPT: "indefinite covariance kept",
    Remark.VARIANCE_ZEROED: "negative between-source variance set to 0",
    Remark.ATYPICAL: "a sample lies far outside the background; check its units and its sound",
    Remark.COPY: "both samples hold the same measurements",
}
_HALVES_NOTE = (
    "Give the background a session column. If the samples too are all from one occasion, "
    "--within-session calibrates on halves of each source's tokens."
)


@dataclass(frozen=True)
class MvkdData:
    """What the LRs were computed from, for a report.

    Attributes:
        sources: Each sample's source; empty where it is not stated.
        means, tokens: Of each sample; the shape of `means` is (samples, features).
        background_means: Of each of the background's sources, shape (sources, features).
        inputs: What tells `claim_output` whose result this is.
    """

    samples_name: str
    background_name: str
    filters: Sequence[str]
    sources: list[str]
    means: Floats
    tokens: Floats
    background_means: Floats
    background_tokens: int
    inputs: Sequence[Input]


@dataclass(frozen=True)
class MvkdResult(Tabular):
    """Each pair's raw and calibrated log10 LR.

    Attributes:
        pairs: Indices into `samples`, shape (pairs, 2).
        calibrated_log10_lr, validation: None where there are too few sources to calibrate.
            The LR is NaN for a sample against its copy, or one far outside the background.
        remarks: What must be said of each pair, or an empty text.
        indefinite: Whether a between-source covariance had a negative eigenvalue.
    """

    samples: list[str] = field(repr=False)
    pairs: Integers = field(repr=False)
    log10_lr: Floats = field(repr=False)
    calibrated_log10_lr: Floats | None = field(repr=False)
    remarks: list[str] = field(repr=False)
    features: list[str]
    background_sources: int
    bandwidth: float
    indefinite: bool
    validation: Checked | None
    notes: list[str]
    data: MvkdData = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        names = ("features", "background_sources", "bandwidth", "indefinite", "notes")
        return {name: getattr(self, name) for name in names} | {
            "samples": len(self.samples),
            "pairs": len(self.pairs),
            "validation": None if self.validation is None else self.validation.to_dict(),
        }

    def columns(self) -> Columns:
        """Return a row for each pair. `same_source` is None where a source is not stated."""
        first, second = self.pairs.T.tolist()
        sources, calibrated_log10_lr = self.data.sources, self.calibrated_log10_lr
        if calibrated_log10_lr is None:
            calibrated_log10_lr = np.full(len(self.pairs), np.nan)
        return {
            "sample_a": [self.samples[at] for at in first],
            "sample_b": [self.samples[at] for at in second],
            "log10_lr": self.log10_lr,
            "calibrated_log10_lr": calibrated_log10_lr,
            "same_source": [
                int(sources[a] == sources[b]) if sources[a] and sources[b] else None
                for a, b in zip(first, second, strict=True)
            ],
            "note": self.remarks,
        }

    def _facts(self) -> list[tuple[str, str]]:
        return [("Features", ", ".join(self.features)), *(("Note", note) for note in self.notes)]


def mvkd(
    samples: TableLike,
    background: TableLike,
    output: PathLike | None = None,
    *,
    features: Sequence[str] | None = None,
    where: Sequence[str] = (),
    pairs: TableLike | None = None,
    indefinite: str = "keep",
    within_session: bool = False,
    overwrite: bool = False,
) -> MvkdResult:
    """Compare samples of measurements against a background of other sources.

    The raw LR is Aitken and Lucy's (2004) multivariate kernel density.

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
    samples, background = as_table(samples, "samples"), as_table(background, "background")
    where = [where] if isinstance(where, str) else where
    inputs = table_inputs(samples, background, pairs)
    if output is not None:
        output = claim_output(output, inputs, about=where, overwrite=overwrite)
    own, others, names, notes = read_measurements(samples, background, features, where)
    population = Background(others, indefinite)
    whole = population.model()
    sample_names, numbers = numbered_in_order(own.samples)
    sources = _sources_of_samples(own)
    chosen = _pairs(own.name, pairs, sample_names)
    members = np.array([population.numbers.get(source, -1) for source in sources])
    if len(set(others.sexes) - {""}) > 1:
        notes.append(
            "The background pools the sexes, and only same-sex pairs calibrate. Filter by sex."
        )
    if (members >= 0).any():
        notes.append("Each pair's own sources were left out of its background.")

    means, counts = source_means(own.values, numbers)
    ln_lr, remarks = population.compare(means, counts, chosen, members)
    is_indefinite = bool(remarks.any())
    notes += _notes_on_covariance(remarks)
    remarks[population.atypical(whole, means, counts)[chosen].any(axis=1)] = Remark.ATYPICAL
    remarks[(means[chosen[:, 0]] == means[chosen[:, 1]]).all(axis=1)] = Remark.COPY
    unfit = np.isin(remarks, (Remark.ATYPICAL, Remark.COPY))

    trials, people = _labelled_trials(own, sources, chosen, np.where(unfit, np.nan, ln_lr))
    if not trials.suffice:
        trials, people = population.trials(), members
    has_only_halves = trials.suffice and trials.within_session and not within_session
    log10_lr, validation = None, None
    if trials.suffice and not has_only_halves:
        log10_lr, validation = calibrated(trials, ln_lr, people[chosen])
        log10_lr[unfit] = np.nan
    notes += _notes_on_calibration(validation)
    if has_only_halves:
        notes.append(_HALVES_NOTE)
    for remark in (Remark.ATYPICAL, Remark.COPY):
        if count := np.sum(remarks == remark):
            notes.append(f"{count:,} pair(s) have no calibrated LR: {_REMARKS[remark]}.")
    result = MvkdResult(
        samples=sample_names,
        pairs=chosen,
        log10_lr=ln_lr / LN10,
        calibrated_log10_lr=log10_lr,
        remarks=[_REMARKS[remark] for remark in remarks.tolist()],
        features=names,
        background_sources=len(population.numbers),
        bandwidth=whole.bandwidth,
        indefinite=is_indefinite,
        validation=validation,
        notes=notes,
        data=MvkdData(
            samples_name=table_name(samples),
            background_name=table_name(background),
            filters=where,
            sources=sources,
            means=means,
            tokens=counts,
            background_means=population.means,
            background_tokens=len(others.values),
            inputs=inputs,
        ),
    )
    if output is not None:
        in_full = map(repr, result.log10_lr.tolist())  # to be checked against other programs
        write_columns(output, result.columns() | {"log10_lr": in_full})
    return result


def _sources_of_samples(own: Measurements) -> list[str]:
    found: dict[str, str] = {}
    for sample, source in zip(own.samples, own.sources, strict=True):
        if found.setdefault(sample, source) != source:
            raise InputError(f"{own.name}: sample {sample[:40]!r} has two sources. Correct it.")
    return list(found.values())


def _pairs(samples: str, listed: TableLike | None, names: Sequence[str]) -> Integers:
    """Return the listed pairs, or every pair, as indices into `names`."""
    if listed is None:
        if not 0 < len(names) * (len(names) - 1) // 2 <= MOST_PAIRS:
            raise InputError(
                f"{samples}: has {len(names):,} sample(s). Give from 2 to 2,000, or name the pairs."
            )
        return np.column_stack(np.triu_indices(len(names), 1))
    table = read_table(as_table(listed, "pairs"), _PAIR_COLUMNS, MOST_PAIRS)
    numbers = {name: number for number, name in enumerate(names)}
    cells = first_spellings([*names, *table.column("sample_a"), *table.column("sample_b")])
    pairs = np.array([numbers.get(cell, -1) for cell in cells[len(names) :]]).reshape(2, -1).T
    wrong = (pairs < 0).any(axis=1) | (pairs[:, 0] == pairs[:, 1])
    if wrong.any():
        problem = f"needs two different samples of {samples}. Check their names."
        raise table.error(int(wrong.argmax()), problem)
    return pairs


def _labelled_trials(
    own: Measurements, sources: Sequence[str], pairs: Integers, ln_lr: Floats
) -> tuple[SourcePairs, Integers]:
    """Return the pairs whose sources are known, and each sample's source as a number, or -1."""
    people = _numbers_of_stated(sources)
    speakers = people[pairs]
    sessions = _numbers_of_stated(_of_each_sample(own, own.sessions))[pairs]
    sexes = np.array(_of_each_sample(own, own.sexes))[pairs]
    one_session: Mask = (sessions[:, 0] == sessions[:, 1]) & (sessions[:, 0] >= 0)
    usable = (speakers >= 0).all(axis=1) & ~(one_session & (speakers[:, 0] == speakers[:, 1]))
    usable &= np.isfinite(ln_lr) & of_one_sex(sexes[:, 0], sexes[:, 1])
    within_session = False if all(own.sessions) else None
    return SourcePairs(ln_lr[usable], speakers[usable], "samples", within_session), people


def _of_each_sample(own: Measurements, cells: Sequence[str]) -> list[str]:
    return list(dict(zip(own.samples, cells, strict=True)).values())


def _numbers_of_stated(names: Sequence[str]) -> Integers:
    """Number the names from 0 in order of appearance. An empty one is -1."""
    return numbered_in_order(["", *names])[1][1:] - 1


def _notes_on_covariance(remarks: Integers) -> list[str]:
    if not remarks.any():
        return []
    return [
        "The between-source covariance is indefinite: in some direction the sources differ "
        "less than chance predicts, as when several sounds are pooled. "
        f"{np.sum(remarks == Remark.INDEFINITE_KEPT):,} pairs keep it, so their raw LRs rest on an "
        f"invalid model; {np.sum(remarks == Remark.VARIANCE_ZEROED):,} have the negative variance "
        "set to 0."
    ]


def _notes_on_calibration(validation: Checked | None) -> list[str]:
    if validation is None:
        return [
            f"Not calibrated: that needs {FEWEST_SOURCES} sources with two sessions each. "
            "Do not report a raw LR as the strength of evidence."
        ]
    if validation.within_session is None:
        return ["The calibration holds only if a source's samples are from separate sessions."]
    if validation.within_session:
        return [
            "Calibrated on halves of each background source's tokens, which overstates the "
            "evidence between two occasions. Give the background a session column."
        ]
    return []
