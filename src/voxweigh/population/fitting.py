"""From a matched population to a profile: adapt, calibrate, cross-validate and bound."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.errors import UnsuitableError
from voxweigh.features.conditions import Conditions
from voxweigh.population.calibration import FEWEST_RETURNING, PopulationCalibrator
from voxweigh.population.cohort_similarity import (
    centred,
    possible_duplicates,
    same_person_cosine,
    similarity_to_others,
)
from voxweigh.population.manifest import ROLES
from voxweigh.population.simulation import SimulatedSession, Target
from voxweigh.population.trial_design import enrolment_groups, examples, trial_pairs
from voxweigh.profiles.profile import Fusion, PopulationRecord, Profile, Subset
from voxweigh.stats.adaptation import VARIANTS, Adaptation, Vectors
from voxweigh.stats.calibration import Calibration
from voxweigh.stats.crossvalidation import adapted_vectors, assign_folds, held_out_scorer
from voxweigh.stats.pairs import paired_scores
from voxweigh.systems import FALLBACK_PRIMARY
from voxweigh.systems.adapted import AdaptedSystem
from voxweigh.systems.protocol import Indexable, Member, Sample, System, is_indexable
from voxweigh.trials.scoring import known_side, questioned_side, run_trials

FEWEST_SPEAKERS = 20
KNOWN_COUNTS = (1, 3)  # the numbers of known recordings that a trained profile allows for


@dataclass(frozen=True)
class Recipe:
    """How to calibrate. `known_counts` are the numbers of known recordings to allow for."""

    name: str
    description: str
    method: str
    known_counts: tuple[int, ...]
    stated: tuple[str, str]
    within_session: bool
    notes: tuple[str, ...]
    left_out: str = ""  # the note on sessions that could not be used, if there is one


def adapt_profile(
    base: Profile,
    simulated: Sequence[SimulatedSession],
    targets: tuple[Target, Target],
    recipe: Recipe,
) -> Profile:
    """Return the base profile adapted to a matched population, with its validation.

    Raises UnsuitableError where the population cannot support a likelihood ratio.
    """
    simulated = [each for each in simulated if any(each.samples.get(target) for target in targets)]
    names = sorted({each.session.speaker for each in simulated})
    _require(len(names), FEWEST_SPEAKERS, "speakers who are usable in these conditions", recipe)
    questioned, known = examples(simulated, names, targets, recipe.within_session)
    sexes = _sexes(base.primary, simulated, names)
    groups = enrolment_groups(known, recipe.known_counts)
    pairs = trial_pairs(questioned, known, groups, sexes)
    firsts = np.array([group[0] for group in groups], int)
    rows = pairs[:, 0], firsts[pairs[:, 1]]
    speakers = np.column_stack([questioned.speakers[rows[0]], known.speakers[rows[1]]])
    same = speakers[:, 0] == speakers[:, 1]
    returning = np.isin(np.arange(len(names)), speakers[same, 0])
    _require(int(returning.sum()), FEWEST_RETURNING, "speakers with same-speaker trials", recipe)

    folds = assign_folds(list(zip(returning.tolist(), sexes.tolist(), strict=True)))
    enrolments = [[known.samples[i] for i in group] for group in groups]
    members = [
        Member(sample, str(speaker), str(session), sexes[speaker], role=role)
        for side, role in zip((questioned, known), ROLES, strict=True)
        for sample, speaker, session in zip(side.samples, side.speakers, side.sessions, strict=True)
    ]
    vectors, scorers = {}, {}
    for name, system in base.active.items():
        if is_indexable(system):
            vectors[name] = questioned.vectors(system), known.vectors(system)
            models = vectors[name][1].rows[firsts]
            for at, group in enumerate(enrolments):
                if len(group) > 1:
                    models[at] = system.enrol(group)["vector"]
            held_out = adapted_vectors(*vectors[name], Vectors(models, known.speakers[firsts]))
        else:
            held_out = partial(_refitted, system, members, questioned.samples, enrolments)
        retention = _retention(base, name, len(names)) if recipe.within_session else None
        scorers[name] = held_out_scorer(held_out, pairs, speakers, folds, retention)
    calibrator = PopulationCalibrator(
        scorers,
        vectors=set(vectors),
        speakers=speakers,
        folds=folds[speakers],
        sessions=np.column_stack([questioned.sessions[rows[0]], known.sessions[rows[1]]]),
        samples=pairs,
        known_recordings=np.array([len(group) for group in groups])[pairs[:, 1]],
        sexes=sexes,
        hears_sex=any(base.primary.apparent_sex(sample) != 0 for sample in known.samples),
        built_in=_built_in_outcomes(base, recipe, questioned.samples, enrolments, pairs),
        method=recipe.method,
        title=" against ".join(str(target.condition_bin) for target in targets),
        highest_log10_lr=base.highest_log10_lr,
    )
    # Each vector system alone settles its adaptation, which its fusions then share.
    fusions: dict[Subset, Fusion] = {
        (name,): fusion for name in vectors if (fusion := calibrator((name,)))
    }
    first_questioned, first_known = vectors[base.primary.name]
    voices = centred(first_known)
    same_person = same_person_cosine(voices, known.sessions, sexes, recipe.within_session)
    adaptations = {name: [*VARIANTS][calibrator.variants[name]] for name in vectors}
    primary_alone = fusions.get((base.primary.name,))
    record = PopulationRecord(
        sessions=[[each.session.speaker, each.session.name] for each in simulated],
        digest=_digest(simulated),
        sexes=dict(Counter(sexes.tolist())),
        hashes=sorted({digest for each in simulated for digest in each.hashes}),
        bins=[str(target.condition_bin) for target in targets],
        conditions=[_median(side.samples) for side in (questioned, known)],
        stated=recipe.stated,
        method=recipe.method,
        adaptations={name: adaptations.get(name, "trained anew") for name in base.active},
        notes=[*recipe.notes, *possible_duplicates(voices, same_person, names)],
        same_person=same_person,
        similarities=np.array(
            [similarity_to_others(side) for side in (first_questioned, first_known)]
        ),
        trials=np.column_stack([questioned.origins[rows[0]], known.origins[rows[1]]]),
        validated_sexes=list(primary_alone.by_sex) if primary_alone else [],
        trial_sexes=sexes[speakers[:, 1]],
        members=first_known.rows,
        member_sessions=known.origins,
        means=np.stack([side.rows.mean(axis=0) for side in (first_questioned, first_known)]),
    )
    samples = questioned.samples + known.samples
    systems = {
        name: _adapted(system, *vectors[name], calibrator.variants[name], samples)
        if is_indexable(system)
        else system.fit(members)
        for name, system in base.active.items()
    }
    profile = replace(
        base,
        name=recipe.name,
        population=f"{len(names)} speakers of {recipe.description}",
        systems=systems,
        fusions=fusions,
        record=record,
        cohort_fusions={},
        calibrate=calibrator,
    )
    if not profile.fused(profile.chosen):
        reason = (
            f"Too few of the population's trials could be scored by {', '.join(base.chosen)}. "
            "Use another system, or recordings with more of what it needs."
        )
        if "hmm" in base.chosen:
            reason += " hmm needs speakers who all repeat the same words."
        raise UnsuitableError(reason)
    # The calibrator holds every fold's scores, and one system has no further subset to ask for.
    further = calibrator if len(base.chosen) > 1 else None
    return replace(profile, calibrate=further)


def _built_in_outcomes(
    base: Profile,
    recipe: Recipe,
    probes: Sequence[Sample],
    enrolments: Sequence[Sequence[Sample]],
    pairs: Integers,
) -> dict[str, tuple[Calibration, Floats]]:
    """Return the primary system's built-in calibration and its ln LRs, if they can be pooled.

    Scores within a session would flatter them, and bi-Gaussianized LRs are not linear in them.
    """
    name = base.primary.name
    fusion = base.fusions.get((name,))
    if not fusion or recipe.within_session or recipe.method != "logistic":
        return {}
    if not isinstance(fusion.calibration, Calibration):
        return {}
    systems = {name: base.primary}
    questioned = [questioned_side(systems, sample) for sample in probes]
    known = [known_side(systems, samples) for samples in enrolments]
    evidence = run_trials(systems, questioned, known, pairs).evidence([name])
    return {name: (fusion.calibration, fusion.calibration.ln_lr(evidence))}


def _refitted(
    system: System,
    members: Sequence[Member],
    probes: Sequence[Sample],
    enrolments: Sequence[Sequence[Sample]],
    held: Mask,
    pairs: Integers,
) -> Floats:
    """The held-out speakers' scores, from the system trained on everyone else."""
    fitted = system.fit([member for member in members if not held[int(member.speaker)]])
    model = cache(lambda at: fitted.enrol(enrolments[at]))

    def matrices(rows: Integers, columns: Integers) -> Floats:
        scores = fitted.score([fitted.probe(probes[at]) for at in rows], [*map(model, columns)])
        return np.stack([*scores.values()], axis=-1)

    return paired_scores(matrices, pairs)[..., None]


def _digest(simulated: Sequence[SimulatedSession]) -> str:
    """Of who is in the population and of what audio, wherever its files lie."""
    facts = [
        (
            each.session.speaker,
            each.session.name,
            each.session.sex,
            each.session.role,
            each.hashes,
            [*zip(each.selections, (source.text for source in each.session.sources), strict=True)],
        )
        for each in simulated
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _require(found: int, needed: int, what: str, recipe: Recipe) -> None:
    if found < needed:
        problem = (
            f"The population is too small: it has {found} {what}, and at least {needed} are needed."
        )
        sentences = problem, recipe.left_out, "Add speakers or loosen the filter."
        raise UnsuitableError(" ".join(sentence for sentence in sentences if sentence))


def _sexes(
    system: Indexable, simulated: Sequence[SimulatedSession], names: Sequence[str]
) -> NDArray[np.str_]:
    """As stated or, failing that, as heard: pairs across the sexes would flatter the system."""
    stated, heard = {}, dict.fromkeys(names, 0.0)
    for each in simulated:
        stated[each.session.speaker] = each.session.sex
        if not each.session.sex:
            samples = (sample for parts in each.samples.values() for sample in parts.values())
            heard[each.session.speaker] += sum(map(system.apparent_sex, samples))
    return np.array([stated[name] or heard_sex(heard[name]) for name in names])


def heard_sex(apparent_sex: float) -> str:
    """Return `f`, `m` or, where the system can tell nothing, an empty string."""
    if apparent_sex == 0:
        return ""
    return "f" if apparent_sex > 0 else "m"


def _retention(base: Profile, system: str, speakers: int) -> Floats:
    """For each speaker, the share of a same-session score that another day keeps."""
    table = np.array(base.retention.get(system, base.retention[FALLBACK_PRIMARY]))
    return table[np.random.default_rng(0).permutation(speakers) * len(table) // speakers]


def _adapted(
    system: Indexable, questioned: Vectors, known: Vectors, variant: int, samples: Sequence[Sample]
) -> AdaptedSystem:
    whiten, normalise = [*VARIANTS.values()][variant]
    adaptation = Adaptation.fit(questioned, known, whiten=whiten)
    novelties = np.array([system.novelty(sample) for sample in samples])
    return AdaptedSystem.of(
        system, adaptation if normalise else adaptation.without_cohorts(), novelties
    )


def _median(samples: Sequence[Sample]) -> Conditions:
    values = [[*vars(sample.conditions).values()] for sample in samples]
    return Conditions(*np.median(values, axis=0).tolist())
