"""Calibrating on embeddings that were made elsewhere, and weighing trials between them.

There is no audio, so nothing is screened, measured or simulated: the population's embeddings must
come from recordings that are already like those of the trials.
"""

import hashlib
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voxweigh.arrays import Integers
from voxweigh.audio.source import Source
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.encoders.embedding_files import NAME_COLUMNS, Embeddings
from voxweigh.encoders.stored import Dimensions, StoredEncoder
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.features.conditions import Conditions
from voxweigh.findings import Finding, note, refusal, refuse, refuse_unless_overruled
from voxweigh.population.basis import (
    WITHIN_SESSION_NOTE,
    Population,
    lacks_second_sessions,
    require_calibration,
    thinned,
)
from voxweigh.population.condition_bins import ConditionBin
from voxweigh.population.domain_checks import check_voice
from voxweigh.population.fitting import KNOWN_COUNTS, Recipe, adapt_profile
from voxweigh.population.manifest import ROLES, Session, sessions_of
from voxweigh.population.simulation import SimulatedSession, Target
from voxweigh.population.trial_design import some_of
from voxweigh.profiles.files import load_profile
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import Weighed, check_both_sides, odd_one_out, uninformative
from voxweigh.stats.fusion import check_method
from voxweigh.storage import PathLike
from voxweigh.systems.neural import PlainNeuralSystem, plain_features
from voxweigh.systems.protocol import Sample
from voxweigh.tables import read_table
from voxweigh.tables.filters import filtered
from voxweigh.tables.kaldi import read_kaldi_folder
from voxweigh.trials.scoring import Side, known_side, questioned_side, run_trials

_MOST_OF_A_SESSION = 4
# The same for every embedding, so that no condition has any effect.
_UNMEASURED = Conditions(
    speech_s=10,
    low_hz=100,
    bandwidth_hz=8000,
    tilt_db=0,
    snr_db=40,
    babble=0,
    noise_slope_db=0,
    clarity_db=30,
    rt60_s=0,
    gsm=0,
    celp=0,
    clipped=0,
)
_NO_AUDIO_NOTE = (
    "These are embeddings without audio. Nothing was screened or matched, so the figures hold only "
    "for the same engine, and for recordings of the same length and quality as the population's."
)
_NO_SEX_NOTE = (
    "Not every speaker's sex is stated, so some trials may set a man against a woman. That "
    "overstates the evidence between speakers of one sex. Add a `sex` column."
)


class _Unmeasured(ConditionBin):
    def __str__(self) -> str:
        return "stored embeddings"


@dataclass(frozen=True)
class Embedded:
    """One stored embedding as a sample, under the name that a table gave it."""

    name: str
    sample: Sample
    sha256: str


def embedding_profile(
    embeddings: Embeddings,
    profile: Profile | PathLike | None,
    systems: str | Sequence[str] | None,
    encoder: EncoderLike | None,
) -> Profile:
    """Return the given profile, which must fit the embeddings, or else one yet to be fitted."""
    if encoder is not None or systems not in (None, PlainNeuralSystem.name):
        raise InputError("Embeddings take the place of audio. Choose no encoder and no systems.")
    base = load_profile(profile, encoder=StoredEncoder(Dimensions(embeddings.dimensions)))
    return base if base.record else replace(base, name="embeddings")


def look_up(embeddings: Embeddings, cells: Sequence[str]) -> dict[str, Embedded | Finding]:
    """Return each cell's embedding, or the refusal that says why it has none."""
    names = embeddings.names_for(cells)
    found: dict[str, Embedded | Finding] = {}
    for cell in dict.fromkeys(cells):
        vector = embeddings.vectors[names[cell]] if cell in names else None
        if vector is None:
            found[cell] = refuse("no_embedding", name=cell, example=next(iter(embeddings.vectors)))
        elif not np.isfinite(vector).all() or not vector.any():
            found[cell] = refuse("empty_embedding", name=cell)
        else:
            features = {PlainNeuralSystem.name: plain_features(vector / np.abs(vector).max())}
            digest = hashlib.sha256(vector.tobytes()).hexdigest()
            found[cell] = Embedded(cell, Sample(_UNMEASURED, features), digest)
    return found


def listed_sessions(
    embeddings: Embeddings, population: Population, by: Sequence[str] = ()
) -> tuple[list[Session], dict[str, Embedded | Finding]]:
    """Return a manifest's sessions, and the embedding that each source's name stands for."""
    manifest = population.manifest
    if isinstance(manifest, str | os.PathLike) and Path(manifest).is_dir():
        whole = read_kaldi_folder(manifest, with_audio=False)
    else:
        whole = read_table(manifest, [NAME_COLUMNS, "speaker"])
    [table] = filtered([whole], population.filters)
    columns = [table.column(name) for name in NAME_COLUMNS if table.has(name)]
    cells = max(columns, key=lambda column: len(embeddings.names_for(column)))
    sources = [(Source(cell),) if cell else () for cell in cells]
    return sessions_of(table, sources, by), look_up(embeddings, [cell for cell in cells if cell])


def adapt_to_embeddings(
    base: Profile, embeddings: Embeddings, population: Population, by: Sequence[str] = ()
) -> tuple[Profile, list[Session]]:
    """Return the profile that is fitted and validated on a population, and the sessions used."""
    if base.record:
        raise InputError(f"{base.name} already has its population. Give one or the other.")
    if any(population.stated) or population.case_noise or population.settings:
        raise InputError("Embeddings have no audio to put in other conditions. State none.")
    check_method(population.calibration)
    listed, found = listed_sessions(embeddings, population, by)
    _check_no_copies(listed, found)
    targets = tuple(Target(_Unmeasured(_UNMEASURED.speech_s), role) for role in ROLES)
    simulated = [_as_simulated(session, found, targets) for session in thinned(listed)]
    simulated = [each for each in simulated if each.hashes]
    sessions = [each.session for each in simulated]
    within_session = lacks_second_sessions(sessions)
    notes = [_NO_AUDIO_NOTE]
    if problems := [each.message for each in found.values() if isinstance(each, Finding)]:
        notes.append(f"{len(problems):,} listed embeddings were left out. The first: {problems[0]}")
    usable, used = len(found) - len(problems), sum(len(each.hashes) for each in simulated)
    if used < usable:
        notes.append(
            f"So that no speaker or session outweighs the others, {used:,} of the {usable:,} "
            "embeddings were drawn with a fixed seed."
        )
    if not all(session.sex for session in sessions):
        notes.append(_NO_SEX_NOTE)
    if within_session:
        notes.append(WITHIN_SESSION_NOTE)
    recipe = Recipe(
        name=base.name,
        description=population.title,
        method=population.calibration,
        known_counts=KNOWN_COUNTS,
        stated=population.stated,
        within_session=within_session,
        notes=tuple(notes),
    )
    return adapt_profile(base, simulated, (targets[0], targets[1]), recipe), sessions


def calibrated_for(base: Profile, embeddings: Embeddings, population: Population | None) -> Profile:
    """Return the profile that weighs trials: `base`, or `base` adapted to a population.

    Raises:
        UnsuitableError: Neither can support a likelihood ratio.
    """
    if population is None:
        require_calibration(base)
        return base
    profile, _ = adapt_to_embeddings(base, embeddings, population)
    if reason := uninformative(profile):
        raise UnsuitableError(reason)
    return profile


def refuse_cohort(cohort: object) -> None:
    """Raise InputError if a cohort was given with embeddings that were made elsewhere."""
    if cohort is not None:
        raise InputError(
            "A cohort borrows the built-in calibration, which is of another encoder than these "
            "embeddings. Give a population."
        )


def weigh_embedded(
    profile: Profile,
    questioned: Sequence[Embedded | Finding],
    known: Sequence[Sequence[Embedded | Finding]],
    pairs: Integers,
    overruled: Sequence[Collection[str]] | None = None,
) -> Weighed:
    """Weigh `pairs` of indices into `questioned` and `known`, as `weigh` does for exhibits.

    `overruled` holds, for each of `known`, the codes of the refusals that are set aside.
    """
    assert profile.record
    members = set(profile.record.hashes)
    probes = [_prepared(profile, [each], "questioned", members, ()) for each in questioned]
    models = [
        _prepared(profile, group, "known", members, overruled[at] if overruled else ())
        for at, group in enumerate(known)
    ]
    findings, caveats = [], list[Finding]()
    if _NO_SEX_NOTE in profile.record.notes:
        caveats.append(note("population", reason=_NO_SEX_NOTE))
    for q, k in pairs.tolist():
        found = probes[q].findings + models[k].findings
        found += check_both_sides(probes[q].findings, models[k].findings)
        if not probes[q].hashes.isdisjoint(models[k].hashes):
            found = (refuse("same_embedding", first=probes[q].name, second=models[k].name), *found)
        findings.append((*found, *caveats))
    count = len(pairs)
    result = Weighed(
        np.zeros(count), np.zeros((count, 2)), np.zeros(count), findings, [profile] * count
    )
    rows = np.flatnonzero([not refusal(found) for found in findings])
    if len(rows):
        (used_q, at_q), (used_k, at_k) = (np.unique(s, return_inverse=True) for s in pairs[rows].T)
        trials = run_trials(
            profile.active,
            [side for q in used_q if (side := probes[q].side)],
            [side for k in used_k if (side := models[k].side)],
            np.column_stack([at_q, at_k]),
        )
        result.log10_lr[rows], result.bounds[rows], result.unbounded[rows] = profile.weigh(trials)
    return result


@dataclass(frozen=True)
class _Prepared:
    """One side of a trial. Where `side` is None, one of the `findings` refuses it."""

    findings: tuple[Finding, ...]
    name: str = ""
    hashes: frozenset[str] = frozenset()
    side: Side | None = None


def _prepared(
    profile: Profile,
    group: Sequence[Embedded | Finding],
    role: str,
    members: set[str],
    overruled: Collection[str],
) -> _Prepared:
    usable = [each for each in group if isinstance(each, Embedded)]
    if len(usable) < len(group):
        return _Prepared(tuple(each for each in group if isinstance(each, Finding)))
    names: dict[str, str] = {}
    for each in usable:
        if each.sha256 in members:
            return _Prepared((refuse("case_audio_in_population", name=each.name),))
        if each.sha256 in names:
            return _Prepared(
                (refuse("same_embedding", first=names[each.sha256], second=each.name),)
            )
        names[each.sha256] = each.name
    name, samples = ", ".join(names.values()), [each.sample for each in usable]
    if role == "questioned":
        side = questioned_side(profile.active, samples[0])
    else:
        side = known_side(profile.active, samples)
    findings = check_voice(profile, samples, side, role, name, overruled)
    if (odd := odd_one_out(profile, samples)) is not None:
        findings.append(
            refuse_unless_overruled("two_known_voices", overruled, name=usable[odd].name)
        )
    return _Prepared(tuple(findings), name, frozenset(names), side)


def _as_simulated(
    session: Session, found: dict[str, Embedded | Finding], targets: Sequence[Target]
) -> SimulatedSession:
    entries = [found[source.name] for source in session.sources]
    usable = [each for each in entries if isinstance(each, Embedded)]
    drawn = [usable[at] for at in some_of(len(usable), _MOST_OF_A_SESSION)]
    parts = {number: each.sample for number, each in enumerate(drawn)}
    own_side_only = session.role in ROLES
    return SimulatedSession(
        replace(session, sources=tuple(Source(each.name) for each in drawn)),
        hashes=[each.sha256 for each in drawn],
        selections=[None] * len(drawn),
        conditions=_UNMEASURED,
        samples={t: parts for t in targets if t.role == session.role or not own_side_only},
    )


def _check_no_copies(sessions: Sequence[Session], found: dict[str, Embedded | Finding]) -> None:
    """An embedding that is listed twice would pass for a perfect same-speaker trial."""
    names: dict[str, str] = {}
    for each in (found[source.name] for session in sessions for source in session.sources):
        if isinstance(each, Embedded):
            if each.sha256 in names:
                raise UnsuitableError(
                    f"{names[each.sha256]} and {each.name} in the population are one embedding. "
                    "List each recording once."
                )
            names[each.sha256] = each.name
