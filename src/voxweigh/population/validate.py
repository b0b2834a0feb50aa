"""How well the method does on a population, and a reusable profile trained on one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats, Integers, numbered, rows_by
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.encoders.embedding_files import Embeddings, EmbeddingsLike, read_embeddings
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.findings import refusal
from voxweigh.population.acceptance import check_limits, judge
from voxweigh.population.basis import (
    Population,
    PopulationBasis,
    as_population,
    basis_files,
    make_basis,
    warm_up,
)
from voxweigh.population.cohort import CohortLike, as_cohort
from voxweigh.population.condition_bins import SPEECH_S, ConditionBin, measured_bin
from voxweigh.population.embedded import (
    Embedded,
    adapt_to_embeddings,
    calibrated_for,
    embedding_profile,
    listed_sessions,
    refuse_cohort,
    weigh_embedded,
)
from voxweigh.population.fitting import KNOWN_COUNTS, heard_sex
from voxweigh.population.manifest import ROLES, Session, read_population
from voxweigh.population.simulation import Target
from voxweigh.population.trial_design import tested_pairs
from voxweigh.population.validated import Validated
from voxweigh.profiles.files import load_profile, save_profile
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.validation import Validation, validate_trials
from voxweigh.profiles.weighing import Basis, Weighed, uninformative, weigh
from voxweigh.stats.metrics import LN10
from voxweigh.stats.search.identification import identification_rates
from voxweigh.storage import PathLike, claim_output
from voxweigh.systems.protocol import Sample
from voxweigh.tables import TableLike, table_files, table_name
from voxweigh.trials.batches import examine_all
from voxweigh.trials.exhibit import Exhibit

_FEWEST_SPEAKERS_IN_A_GROUP = 3
_SHORTER_LENGTHS = 3


def validate(
    manifest: Population | TableLike,
    *,
    by: Sequence[str] = (),
    population: Population | TableLike | None = None,
    cohort: CohortLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    embeddings: EmbeddingsLike | None = None,
    adapt: bool = True,
    exact: bool = False,
    acceptance: Mapping[str, float] | None = None,
) -> Validated:
    """Performance on a manifest's speakers, in all, by duration, and by the columns `by`.

    The method is adapted to the manifest and cross-validated on it, exactly as `train` does.
    With another `population`, a `cohort`, a trained `profile` or without `adapt`, the manifest is
    a test set and trains nothing; `exact` then asks for the precision of `compare`.

    With `embeddings`, the manifest names vectors that were made elsewhere, and no audio is read.

    `acceptance` holds the laboratory's criteria, such as `{"cllr": 0.3, "speakers": 30}`.
    """
    check_limits(acceptance or {})
    listed = as_population(manifest)
    by = [by] if isinstance(by, str) else by
    files = table_files(listed.manifest)
    if embeddings is not None:
        refuse_cohort(cohort)
        stored = read_embeddings(embeddings)
        base = embedding_profile(stored, profile, systems, encoder)
        files += stored.files
        if population is not None or base.record or not adapt:
            found = _tested_embeddings(listed, base, stored, population, by)
        else:
            found = _cross_validated(*adapt_to_embeddings(base, stored, listed, by), by, {})
    else:
        base = load_profile(profile, systems, encoder)
        if cohort is not None:
            found = _tested(listed, base, population, by, exact, cohort)
            found = replace(found, population=f"the cohort {as_cohort(cohort).name}")
        elif population is not None or base.record or not adapt:
            found = _tested(listed, base, population, by, exact)
        else:
            found = _adapted(listed, base, by)
    criteria = judge(found.overall, acceptance or {})
    return replace(found, acceptance=criteria, filters=listed.filters, files=files)


def _adapted(listed: Population, base: Profile, by: Sequence[str]) -> Validated:
    """The validation of the profile that `train` would make, and of it on shorter speech."""
    basis, (questioned, known) = _prepared(base, listed, by)
    lengths = [s for s in SPEECH_S[1:] if s < questioned.condition_bin.speech_s][-_SHORTER_LENGTHS:]
    shorter = [
        replace(questioned, condition_bin=replace(questioned.condition_bin, speech_s=s))
        for s in lengths
    ]
    basis.prepare([(target, ()) for target in (questioned, known, *shorter)])
    adapted = basis.adapted(questioned, known, KNOWN_COUNTS)
    (overall,) = adapted.fusion.validations.values()
    durations: dict[str, Validation | None] = {}
    for target in shorter:
        try:
            (validation,) = basis.adapted(target, known, KNOWN_COUNTS).fusion.validations.values()
            durations[f"{target.condition_bin.speech_s:g} s"] = validation
        except UnsuitableError:
            durations[f"{target.condition_bin.speech_s:g} s"] = None
    durations[f"{questioned.condition_bin.speech_s:g} s"] = overall
    sessions = [
        each.session
        for each in basis.simulated
        if each.samples.get(questioned) or each.samples.get(known)
    ]
    return _cross_validated(adapted, sessions, by, {"duration": durations})


def _cross_validated(
    adapted: Profile,
    sessions: Sequence[Session],
    by: Sequence[str],
    further: Mapping[str, Mapping[str, Validation | None]],
) -> Validated:
    """The validation of a profile on its own `sessions`, with any `further` breakdowns."""
    assert adapted.record
    fusion = adapted.fusion
    (overall,), (scores,) = fusion.validations.values(), fusion.scores.values()
    speakers = numbered([each.speaker for each in sessions])[adapted.record.trials]
    labels = {name: [each.groups[at] for each in sessions] for at, name in enumerate(by)}
    rows = np.isfinite(scores[:, 0])
    breakdown = _breakdown(labels, adapted.record.trials[rows, 0], scores[rows, 0], speakers[rows])
    trials = fusion.trials[overall.conditions]
    outcomes = np.column_stack([trials.unbounded, trials.bounds[:, 1]])
    notes = list(adapted.record.notes)
    if not rows.all():
        notes.append(
            f"A system abstained on {1 - rows.mean():.1%} of the trials, which are left out."
        )
    return Validated(
        overall=overall,
        bounds=fusion.bounds[0, 1:].tolist(),
        profile=adapted.name,
        population=adapted.population,
        breakdown={**further, **breakdown},
        identification=identification_rates(
            adapted.record.trials[rows, 0], speakers[rows], outcomes[rows]
        ),
        notes=notes,
        scores=scores[rows],
        unbounded=trials.unbounded[rows],
        method=adapted,
        sessions=sessions,
    )


def train(
    manifest: Population | TableLike,
    output: PathLike | None = None,
    *,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    embeddings: EmbeddingsLike | None = None,
    overwrite: bool = False,
) -> Profile:
    """A profile adapted to a population, as it was recorded or in its stated conditions.

    With `embeddings`, the manifest names vectors that were made elsewhere, and no audio is read.
    The profile then weighs only vectors from the same engine.
    """
    listed = as_population(manifest)
    stored = None if embeddings is None else read_embeddings(embeddings)
    if stored:
        base = embedding_profile(stored, profile, systems, encoder)
        files = [*table_files(listed.manifest), *stored.files]
    else:
        base = load_profile(profile, systems, encoder)
        files = list(basis_files(base, listed))
    if output is not None:
        output = claim_output(output, files, about=listed.filters, overwrite=overwrite)
    if stored:
        trained, _ = adapt_to_embeddings(base, stored, listed)
    else:
        basis, targets = _prepared(base, listed, ())
        basis.prepare([(target, ()) for target in targets])
        trained = basis.adapted(*targets, KNOWN_COUNTS)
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
    conditions = [each.conditions for each in basis.simulated if each.conditions]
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
    cohort: CohortLike | None = None,
) -> Validated:
    _check_as_recorded(listed)
    basis = make_basis(base, population, cohort=cohort, exact=exact)
    files = [
        (s, source)
        for s in read_population(listed.manifest, listed.filters, by)
        for source in s.sources
    ]
    exhibits = examine_all(basis.base.active, [[source] for _, source in files], exact=exact)
    found = [exhibits[source] for _, source in files]
    voices = [each.usable if isinstance(each, Exhibit) else None for each in found]
    samples = [voice.sample if voice else None for voice in voices]
    lengths = [f"{measured_bin(s.conditions).speech_s:g} s" if s else "none" for s in samples]
    return _test_results(
        listed,
        base,
        population,
        [session for session, _ in files],
        samples,
        partial(_weighed, basis, found),
        by=by,
        labels={"duration": lengths},
    )


def _tested_embeddings(
    listed: Population,
    base: Profile,
    embeddings: Embeddings,
    population: Population | TableLike | None,
    by: Sequence[str],
) -> Validated:
    _check_as_recorded(listed)
    trained_on = None if population is None else as_population(population)
    profile = calibrated_for(base, embeddings, trained_on)
    sessions, named = listed_sessions(embeddings, listed, by)
    found = [named[source.name] for session in sessions for source in session.sources]

    def outcomes_of(pairs: Integers) -> tuple[Floats, list[str]]:
        return _outcomes(weigh_embedded(profile, found, [[each] for each in found], pairs))

    return _test_results(
        listed,
        base,
        population,
        [session for session in sessions for _ in session.sources],
        [each.sample if isinstance(each, Embedded) else None for each in found],
        outcomes_of,
        by=by,
        labels={},
    )


def _check_as_recorded(listed: Population) -> None:
    if replace(listed, where=(), description=None) != Population(listed.manifest):
        raise InputError(
            f"{listed.manifest}: a test set is used as it was recorded. Leave out the options that "
            "match or train on a population."
        )


def _test_results(
    listed: Population,
    base: Profile,
    population: Population | TableLike | None,
    sessions: Sequence[Session],
    samples: Sequence[Sample | None],
    outcomes_of: Callable[[Integers], tuple[Floats, list[str]]],
    *,
    by: Sequence[str],
    labels: Mapping[str, Sequence[str]],
) -> Validated:
    """Draw and weigh a test set's trials. Each recording has its session, sample and `labels`."""
    system = base.primary
    speakers = numbered([session.speaker for session in sessions])
    heard = np.bincount(speakers, [system.apparent_sex(each) if each else 0 for each in samples])
    sexes = np.array(
        [each.sex or heard_sex(heard[n]) for each, n in zip(sessions, speakers, strict=True)]
    )
    names = np.array([session.name for session in sessions])
    roles = np.array([session.role for session in sessions])
    pairs = tested_pairs(speakers, names, sexes, roles)
    if len(set((speakers[pairs[:, 0]] == speakers[pairs[:, 1]]).tolist())) < 2:
        raise UnsuitableError(
            f"{listed.manifest}: a test set needs two speakers of one sex, and a `session` column "
            "that gives some speaker two sessions."
        )
    outcomes, reasons = outcomes_of(pairs)
    log10_lr, both = np.nan_to_num(outcomes[:, 2]), speakers[pairs]
    returning = np.unique(both[(both[:, 0] == both[:, 1]) & np.isfinite(outcomes[:, 2])])
    if len(returning) < _FEWEST_SPEAKERS_IN_A_GROUP:  # or the interval would claim certainty
        problem = (
            f"{listed.manifest}: a test set needs {_FEWEST_SPEAKERS_IN_A_GROUP} speakers with two "
            f"usable sessions each, and it has {len(returning)}."
        )
        raise UnsuitableError(" ".join([problem, *reasons[:1]]))
    enrolled = np.array([sample is not None for sample in samples])[pairs[:, 1]]
    labels = {**labels} | {name: [s.groups[at] for s in sessions] for at, name in enumerate(by)}
    notes = []
    if reasons:
        notes.append(f"{len(reasons)} refused trials count as LR 1. The first: {reasons[0]}")
    trained_on = base.population
    if population is not None:
        trained_on = table_name(as_population(population).manifest)
    return Validated(
        overall=validate_trials("as recorded", log10_lr * LN10, both),
        bounds=None,
        profile=base.name,
        population=trained_on,
        breakdown=_breakdown(labels, pairs[:, 0], log10_lr, both),
        identification=identification_rates(
            pairs[enrolled, 0], both[enrolled], outcomes[enrolled, :2]
        ),
        notes=notes,
        scores=np.column_stack([log10_lr, both[:, 0] == both[:, 1]]),
        unbounded=np.nan_to_num(outcomes[:, 0]),
        method=base,
        sessions=list(dict.fromkeys(sessions)),
    )


def _weighed(
    basis: Basis, found: Sequence[Exhibit | InputError], pairs: Integers
) -> tuple[Floats, list[str]]:
    """Return what `_outcomes` does, where a trial of an unreadable file counts as refused."""
    read = np.array([isinstance(each, Exhibit) for each in found])
    exhibits, rows = [each for each in found if isinstance(each, Exhibit)], read[pairs].all(axis=1)
    places = (np.cumsum(read) - 1)[pairs[rows]]
    weighed = weigh(basis, exhibits, [[each] for each in exhibits], places, keep_profiles=False)
    outcomes = np.full((len(pairs), 3), np.nan)
    outcomes[rows], reasons = _outcomes(weighed)
    unread = [str(found[k if read[q] else q]) for q, k in pairs[~rows].tolist()]
    return outcomes, [*unread, *reasons]


def _outcomes(weighed: Weighed) -> tuple[Floats, list[str]]:
    """Rows of the unbounded LR, its upper bound and the LR, or of NaN; and the refusals."""
    reasons = [refusal(findings) for findings in weighed.findings]
    outcomes = np.column_stack([weighed.unbounded, weighed.bounds[:, 1], weighed.log10_lr])
    outcomes[np.array([bool(reason) for reason in reasons], bool)] = np.nan
    return outcomes, [reason for reason in reasons if reason]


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
