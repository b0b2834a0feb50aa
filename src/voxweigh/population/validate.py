"""How well the method does on a population, and a reusable profile trained on one."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers, numbered, rows_by
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.findings import refusal
from voxweigh.population.basis import (
    Population,
    PopulationBasis,
    as_population,
    basis_files,
    make_basis,
    warm_up,
)
from voxweigh.population.condition_bins import SPEECH_S, ConditionBin, measured_bin
from voxweigh.population.manifest import ROLES, read_population
from voxweigh.population.simulation import Target
from voxweigh.population.trial_design import tested_pairs
from voxweigh.profiles.files import load_profile, save_profile
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.validation import Validation, validate_trials
from voxweigh.profiles.weighing import Basis, uninformative, weigh
from voxweigh.stats.identification import IdentificationRates, identification_rates
from voxweigh.stats.metrics import LN10
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import Columns, TableLike, Tabular, columns_of, table_name
from voxweigh.trials.batches import examine_all
from voxweigh.trials.exhibit import Exhibit

_FEWEST_SPEAKERS_IN_A_GROUP = 3
_KNOWN_COUNTS = (1, 3)
_SHORTER_LENGTHS = 3


@dataclass(frozen=True)
class Validated(Tabular):
    """`breakdown` is by column, then by value; a group with too few speakers has None.

    `scores` has a row for each trial: its log10 LR, and 1 if it is same-speaker.
    """

    overall: Validation
    bounds: Sequence[float] | None
    profile: str
    population: str
    breakdown: Mapping[str, Mapping[str, Validation | None]]
    identification: Sequence[IdentificationRates]
    notes: Sequence[str]
    scores: Floats = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        parts = asdict(self)
        del parts["scores"]
        return dict(parts.pop("overall")) | parts

    def columns(self) -> Columns:
        """Return a row for all the trials, and one for each group that has enough speakers."""
        groups = [("all", "", self.overall)]
        for column, values in self.breakdown.items():
            groups += [(column, value, found) for value, found in values.items() if found]
        names = ["cllr", "cllr_min", "eer", "misleading_same", "misleading_different"]
        names += ["same_trials", "different_trials", "speakers"]
        rows = (
            [column, value, *(getattr(found, name) for name in names), *found.cllr_interval]
            for column, value, found in groups
        )
        return columns_of(["by", "group", *names, "cllr_low", "cllr_high"], rows)

    def _facts(self) -> list[tuple[str, str]]:
        facts = [("Profile", self.profile), ("Population", self.population)]
        return facts + [("Note", note) for note in self.notes]


def validate(
    manifest: Population | TableLike,
    *,
    by: Sequence[str] = (),
    population: Population | TableLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    adapt: bool = True,
    exact: bool = False,
) -> Validated:
    """Performance on a manifest's speakers, in all, by duration, and by the columns `by`.

    The method is adapted to the manifest and cross-validated on it, exactly as `train` does.
    With another `population`, a trained `profile` or without `adapt`, the manifest is a test set
    and trains nothing; `exact` then asks for the precision of `compare`.
    """
    listed, base = as_population(manifest), load_profile(profile, systems, encoder)
    by = [by] if isinstance(by, str) else by
    if population is not None or base.record or not adapt:
        return _tested(listed, base, population, by, exact)
    basis, (questioned, known) = _prepared(base, listed, by)
    lengths = [s for s in SPEECH_S[1:] if s < questioned.condition_bin.speech_s][-_SHORTER_LENGTHS:]
    shorter = [
        replace(questioned, condition_bin=replace(questioned.condition_bin, speech_s=s))
        for s in lengths
    ]
    basis.prepare([(target, ()) for target in (questioned, known, *shorter)])
    adapted = basis.adapted(questioned, known, _KNOWN_COUNTS)
    assert adapted.record
    fusion = adapted.fusion
    (overall,), (scores,) = fusion.validations.values(), fusion.scores.values()
    durations: dict[str, Validation | None] = {}
    for target in shorter:
        try:
            (validation,) = basis.adapted(target, known, _KNOWN_COUNTS).fusion.validations.values()
            durations[f"{target.condition_bin.speech_s:g} s"] = validation
        except UnsuitableError:
            durations[f"{target.condition_bin.speech_s:g} s"] = None
    durations[f"{questioned.condition_bin.speech_s:g} s"] = overall
    sessions = [
        each.session
        for each in basis.matched
        if each.samples.get(questioned) or each.samples.get(known)
    ]
    speakers = numbered([each.speaker for each in sessions])[adapted.record.trials]
    labels = {name: [each.groups[at] for each in sessions] for at, name in enumerate(by)}
    rows = np.isfinite(scores[:, 0])
    breakdown = _breakdown(labels, adapted.record.trials[rows, 0], scores[rows, 0], speakers[rows])
    trials = fusion.trials[overall.conditions]
    outcomes = np.column_stack([trials.unbounded, trials.bounds[:, 1], trials.log10_lr])
    abstained = f"A system abstained on {1 - rows.mean():.1%} of the trials, which are left out."
    return Validated(
        overall,
        fusion.bounds[0, 1:].tolist(),
        base.name,
        adapted.population,
        {"duration": durations, **breakdown},
        identification_rates(adapted.record.trials[rows, 0], speakers[rows], outcomes[rows]),
        [*adapted.record.notes, *[abstained] * (not rows.all())],
        scores[rows],
    )


def train(
    manifest: Population | TableLike,
    output: PathLike | None = None,
    *,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    overwrite: bool = False,
) -> Profile:
    """A profile adapted to a population, as it was recorded or in its stated conditions."""
    listed = as_population(manifest)
    base = load_profile(profile, systems, encoder)
    if output is not None:
        files = basis_files(base, listed)
        output = claim_output(output, files, about=listed.filters, overwrite=overwrite)
    basis, targets = _prepared(base, listed, ())
    basis.prepare([(target, ()) for target in targets])
    trained = basis.adapted(*targets, _KNOWN_COUNTS)
    if reason := uninformative(trained):
        raise UnsuitableError(reason)
    trained.calibrate_ahead()
    assert trained.record
    # Stated conditions speak of the cases to come, so a case far from them is refused.
    record = replace(trained.record, stated=("", ""))
    trained = replace(
        trained,
        name=Path(table_name(listed.manifest) if output is None else output).stem,
        record=record,
        sha256="",
        path=None,
    )
    if output is None:
        return trained
    save_profile(trained, output)
    return load_profile(output)


def _prepared(
    base: Profile, listed: Population, by: Sequence[str]
) -> tuple[PopulationBasis, tuple[Target, Target]]:
    """The population surveyed, with targets at the length that its sessions usually allow."""
    warm_up(base, exact=True)
    basis = PopulationBasis(base, listed, exact=True, by=by)
    basis.survey()
    conditions = [each.conditions for each in basis.matched if each.conditions]
    if not conditions:
        raise UnsuitableError(
            " ".join([f"{listed.manifest}: holds no usable speech.", *basis.notes()[:1]])
        )
    usual = sorted(conditions, key=lambda each: each.speech_s)[len(conditions) // 2]
    condition_bin = ConditionBin(
        measured_bin(replace(usual, speech_s=usual.speech_s / 2)).speech_s, as_recorded=True
    )
    return basis, (basis.target(condition_bin, ROLES[0]), basis.target(condition_bin, ROLES[1]))


def _tested(
    listed: Population,
    base: Profile,
    population: Population | TableLike | None,
    by: Sequence[str],
    exact: bool,
) -> Validated:
    if replace(listed, where=(), description=None) != Population(listed.manifest):
        raise InputError(
            f"{listed.manifest}: a test set is used as it was recorded. Leave out the options that "
            "match or train on a population."
        )
    basis = make_basis(base, population, exact=exact)
    files = [
        (s, source)
        for s in read_population(listed.manifest, listed.filters, by)
        for source in s.sources
    ]
    exhibits = examine_all(basis.base.active, [[source] for _, source in files], exact=exact)
    found = [exhibits[source] for _, source in files]
    voices = [each.usable if isinstance(each, Exhibit) else None for each in found]
    system = base.primary
    speakers = numbered([each.speaker for each, _ in files])
    heard = np.bincount(speakers, [system.apparent_sex(v.sample) if v else 0 for v in voices])
    sexes = np.array(
        [s.sex or "mf"[int(heard[n] > 0)] for (s, _), n in zip(files, speakers, strict=True)]
    )
    sessions, roles = (np.array([getattr(s, part) for s, _ in files]) for part in ("name", "role"))
    pairs = tested_pairs(speakers, sessions, sexes, roles)
    if len(set((speakers[pairs[:, 0]] == speakers[pairs[:, 1]]).tolist())) < 2:
        raise UnsuitableError(
            f"{listed.manifest}: a test set needs two speakers of one sex, and a `session` column "
            "that gives some speaker two sessions."
        )
    outcomes, reasons = _weighed(basis, found, pairs)
    log10_lr, both = np.nan_to_num(outcomes[:, 2]), speakers[pairs]
    returning = np.unique(both[(both[:, 0] == both[:, 1]) & np.isfinite(outcomes[:, 2])])
    if len(returning) < _FEWEST_SPEAKERS_IN_A_GROUP:  # or the interval would claim certainty
        problem = (
            f"{listed.manifest}: a test set needs {_FEWEST_SPEAKERS_IN_A_GROUP} speakers with two "
            f"usable sessions each, and it has {len(returning)}."
        )
        raise UnsuitableError(" ".join([problem, *reasons[:1]]))
    enrolled = np.array([voice is not None for voice in voices])[pairs[:, 1]]
    lengths = [f"{measured_bin(v.sample.conditions).speech_s:g} s" if v else "none" for v in voices]
    labels = {"duration": lengths} | {
        name: [s.groups[at] for s, _ in files] for at, name in enumerate(by)
    }
    return Validated(
        validate_trials("as recorded", log10_lr * LN10, both),
        None,
        base.name,
        str(as_population(population).manifest) if population is not None else base.population,
        _breakdown(labels, pairs[:, 0], log10_lr, both),
        identification_rates(pairs[enrolled, 0], both[enrolled], outcomes[enrolled]),
        [f"{len(reasons)} refused trials count as LR 1. The first: {reasons[0]}"]
        if reasons
        else [],
        np.column_stack([log10_lr, both[:, 0] == both[:, 1]]),
    )


def _weighed(
    basis: Basis, found: Sequence[Exhibit | InputError], pairs: Integers
) -> tuple[Floats, list[str]]:
    """The outcomes that `identification_rates` takes, and a reason for each refused trial."""
    read = np.array([isinstance(each, Exhibit) for each in found])
    exhibits, rows = [each for each in found if isinstance(each, Exhibit)], read[pairs].all(axis=1)
    places = (np.cumsum(read) - 1)[pairs[rows]]
    weighed = weigh(basis, exhibits, [[each] for each in exhibits], places, keep_profiles=False)
    reasons = [refusal(findings) for findings in weighed.findings]
    outcomes = np.full((len(pairs), 3), np.nan)
    outcomes[rows] = np.column_stack([weighed.unbounded, weighed.bounds[:, 1], weighed.log10_lr])
    outcomes[np.flatnonzero(rows)[np.array([*map(bool, reasons)], bool)]] = np.nan
    unread = [str(found[k if read[q] else q]) for q, k in pairs[~rows].tolist()]
    return outcomes, [*unread, *filter(None, reasons)]


def _breakdown(
    labels: Mapping[str, Sequence[str]], probes: Integers, log10_lr: Floats, speakers: Integers
) -> dict[str, dict[str, Validation | None]]:
    """A trial belongs to the group of its questioned recording."""
    same = speakers[:, 0] == speakers[:, 1]

    def group(name: str, rows: Integers) -> Validation | None:
        returning = np.unique(speakers[rows[same[rows]]])
        if len(returning) < _FEWEST_SPEAKERS_IN_A_GROUP or same[rows].all():
            return None
        return validate_trials(name, log10_lr[rows] * LN10, speakers[rows])

    def groups(column: str, values: Sequence[str]) -> dict[str, Validation | None]:
        rows_of = {values[probes[rows[0]]]: rows for rows in rows_by(numbered(values)[probes])}
        return {
            value: group(f"{column} {value}", rows_of.get(value, probes[:0]))
            for value in sorted(set(values), key=lambda text: (len(text), text))
        }

    return {column: groups(column, values) for column, values in labels.items()}
