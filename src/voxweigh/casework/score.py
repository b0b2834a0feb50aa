"""Many trials at once. One bad file refuses its own rows only."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.audio.source import Source
from voxweigh.casework.score_embeddings import weigh_table
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.encoders.embedding_files import Embeddings, EmbeddingsLike, read_embeddings
from voxweigh.errors import ChoiceError, InputError
from voxweigh.findings import Finding, refusal
from voxweigh.parallel import cluster
from voxweigh.population.basis import Population, as_population, basis_files, make_basis, warm_up
from voxweigh.population.cohort import CohortLike
from voxweigh.population.embedded import calibrated_for, embedding_profile, refuse_cohort
from voxweigh.population.manifest import ROLES
from voxweigh.profiles.files import load_profile
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import Basis, weigh
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import (
    Columns,
    Table,
    TableLike,
    Tabular,
    as_table,
    read_table,
    table_files,
    table_inputs,
    typed_columns,
    write_with_columns,
)
from voxweigh.trials.batches import examine_all
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.trial_lists import read_trials


@dataclass(frozen=True)
class Scored(Tabular):
    """A row for each trial. Where `refused` gives a reason, `log10_lr` is NaN.

    `notes` are what `compare` would say beside each LR, and `table` holds the trials.
    """

    log10_lr: Floats
    refused: list[str]
    profile: str
    notes: list[tuple[Finding, ...]]
    table: Table | None = field(default=None, repr=False)

    def results(self) -> Columns:
        """Return the columns that scoring adds: `log10_lr`, `refused` and `notes`."""
        texts: dict[int, str] = {}  # most trials share a few findings, which are worded once
        for findings in self.notes:
            for finding in findings:
                if id(finding) not in texts:
                    texts[id(finding)] = finding.message
        notes = [" ".join(texts[id(each)] for each in findings) for findings in self.notes]
        return {"log10_lr": self.log10_lr, "refused": self.refused, "notes": notes}

    def columns(self) -> Columns:
        """Return the trials' own columns and their results."""
        results = self.results()
        if self.table is None:
            return results
        return typed_columns(self.table.without(results)) | results


def score(
    trials: TableLike,
    output: PathLike | None = None,
    *,
    population: Population | TableLike | None = None,
    cohort: CohortLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    embeddings: EmbeddingsLike | None = None,
    exact: bool = False,
    scheduler: str | None = None,
    resume: PathLike | None = None,
    overwrite: bool = False,
) -> Scored:
    """The likelihood ratio of each row of a table with `questioned` and `known` columns.

    `output` gets the table's columns and rows, plus `log10_lr`, `refused` and `notes`; a column of
    the table's own notes is kept as `own_notes`. With `exact`, each LR is what `compare` gives;
    otherwise it is typically 0.01 from that in log10, and under 0.1 in every benchmark. `scheduler`
    is the address of a Dask cluster. `resume` is a folder in which each recording's features are
    kept, so that a run that was stopped can go on.

    With `embeddings`, the cells of both tables name vectors that were made elsewhere, and no audio
    is read. That needs a `population`, or a `profile` that was trained on such vectors.
    """
    trials = as_table(trials, "trials")
    if embeddings is not None:
        refuse_cohort(cohort)
        stored = read_embeddings(embeddings)
        base = embedding_profile(stored, profile, systems, encoder)
        return _score_embeddings(trials, output, base, stored, population, overwrite)
    base = warm_up(load_profile(profile, systems, encoder), exact=exact)
    listed = read_trials(trials)
    if output is not None:
        sources = (source for group in listed.questioned + listed.known for source in group)
        output = claim_output(
            output,
            [
                *table_inputs(trials),
                *dict.fromkeys(file for source in sources for file in source.files),
            ],
            protected=basis_files(base, population, cohort),
            overwrite=overwrite,
        )
    basis = make_basis(base, population, cohort=cohort, exact=exact)
    with cluster(scheduler):
        groups = listed.questioned + listed.known
        exhibits = examine_all(basis.base.active, groups, exact=exact, resume=resume)
        scored = score_exhibits(basis, exhibits, listed.questioned, listed.known, listed.pairs)
    return _with_table(scored, listed.table, output)


def _score_embeddings(
    trials: PathLike | Table,
    output: PathLike | None,
    base: Profile,
    embeddings: Embeddings,
    population: Population | TableLike | None,
    overwrite: bool,
) -> Scored:
    table = read_table(trials, ROLES)
    listed = None if population is None else as_population(population)
    if output is not None:
        inputs = [*table_inputs(trials), *embeddings.files]
        protected = table_files(base.path, listed.manifest if listed else None)
        output = claim_output(output, inputs, protected=protected, overwrite=overwrite)
    weighed = weigh_table(calibrated_for(base, embeddings, listed), embeddings, table)
    refused = [refusal(findings) or "" for findings in weighed.findings]
    is_refused = np.array([bool(reason) for reason in refused])
    notes = [() if refusal(findings) else findings for findings in weighed.findings]
    scored = Scored(np.where(is_refused, np.nan, weighed.log10_lr), refused, base.name, notes)
    return _with_table(scored, table, output)


def _with_table(scored: Scored, table: Table, output: PathLike | None) -> Scored:
    """Join the results to their table, and write both if there is an `output`."""
    if not (table.has("log10_lr") and table.has("refused")):  # else its notes are an earlier run's
        table = table.renamed({"notes": "own_notes"})
    if output is not None:
        write_with_columns(output, table, scored.results())
    return replace(scored, table=table)


def score_exhibits(
    basis: Basis,
    exhibits: dict[Source, Exhibit | InputError],
    questioned: Sequence[Sequence[Source]],
    known: Sequence[Sequence[Source]],
    pairs: Integers,
) -> Scored:
    sides, problems, places = [], [], []
    for role, groups in (("questioned", questioned), ("known", known)):
        found = [[exhibits[source] for source in group] for group in groups]
        problems.append([_problem(group, role) for group in found])
        good = [not problem for problem in problems[-1]]
        places.append(np.cumsum(good) - 1)
        sides.append(
            [
                [e for e in group if isinstance(e, Exhibit)]
                for group, ok in zip(found, good, strict=True)
                if ok
            ]
        )
    refused = [problems[0][q] or problems[1][k] for q, k in pairs.tolist()]
    rows = np.flatnonzero([not reason for reason in refused])
    readable = np.column_stack([places[0][pairs[rows, 0]], places[1][pairs[rows, 1]]])
    weighed = weigh(
        basis, [group[0] for group in sides[0]], sides[1], readable, keep_profiles=False
    )
    log10_lr, notes = np.full(len(pairs), np.nan), [tuple[Finding, ...]()] * len(pairs)
    for row, value, findings in zip(
        rows.tolist(), weighed.log10_lr.tolist(), weighed.findings, strict=True
    ):
        refused[row] = refusal(findings) or ""
        log10_lr[row] = np.nan if refused[row] else value
        notes[row] = () if refused[row] else findings
    return Scored(log10_lr, refused, basis.base.name, notes)


def _problem(group: Sequence[Exhibit | InputError], role: str) -> str:
    if not group or (role == "questioned" and len(group) > 1):
        return f"The {role} cell names {len(group)} files. Name one."
    for each in group:
        if isinstance(each, ChoiceError):
            return each.spelled(lambda _, name, value: f"{value} in a column {role}_{name}")
        if isinstance(each, InputError):
            return str(each)
    return ""
