"""From a matched population to a profile: adapt, calibrate, cross-validate and bound."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, numbered, unit_length
from voxweigh.casework.matching import Matched, Target, selection
from voxweigh.casework.population import ROLES
from voxweigh.casework.population_fusion import FEWEST_RETURNING, PopulationCalibrator
from voxweigh.casework.profile import Fusion, Match, Profile, Subset
from voxweigh.errors import UnsuitableError
from voxweigh.features.conditions import Conditions
from voxweigh.stats.adaptation import VARIANTS, Adaptation, Vectors
from voxweigh.stats.crossvalidation import adapted_vectors, assign_folds, held_out_scorer
from voxweigh.stats.normalisation import group_means
from voxweigh.systems import GUIDE
from voxweigh.systems.adapted import AdaptedSystem
from voxweigh.systems.protocol import Indexable, Member, Sample, System, is_indexable

FEWEST_SPEAKERS = 20

_MOST_TRIALS = 40_000  # of each kind
_SAME_PERSON_DEVIATIONS = 4.7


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


@dataclass(frozen=True)
class _Examples:
    """One side's samples. An `occasion` is a session or, for want of two, a part of one."""

    samples: list[Sample]
    sittings: Integers
    speakers: Integers
    occasions: Integers

    def vectors(self, system: System) -> Vectors:
        return Vectors(np.stack([system.probe(s)["vector"] for s in self.samples]), self.speakers)


def adapt_profile(
    base: Profile, matched: Sequence[Matched], targets: tuple[Target, Target], recipe: Recipe
) -> Profile:
    """Raises UnsuitableError where the population cannot support a likelihood ratio."""
    matched = [each for each in matched if any(each.samples.get(target) for target in targets)]
    names = sorted({each.sitting.speaker for each in matched})
    _require(len(names), FEWEST_SPEAKERS, "speakers who are usable in these conditions", recipe)
    questioned, known = _examples(matched, names, targets, recipe.within_session)
    sexes = _sexes(base.guide, matched, names)
    groups = _enrolments(known, recipe.known_counts)
    pairs = _pairs(questioned, known, groups, sexes)
    firsts = np.array([group[0] for group in groups], int)
    rows = pairs[:, 0], firsts[pairs[:, 1]]
    speakers = np.column_stack([questioned.speakers[rows[0]], known.speakers[rows[1]]])
    same = speakers[:, 0] == speakers[:, 1]
    returning = np.isin(np.arange(len(names)), speakers[same, 0])
    _require(int(returning.sum()), FEWEST_RETURNING, "speakers with same-speaker trials", recipe)

    folds = assign_folds(list(zip(returning.tolist(), sexes.tolist(), strict=True)))
    enrolments = [[known.samples[i] for i in group] for group in groups]
    owners = questioned.speakers, known.speakers[firsts]
    members = [
        Member(sample, str(speaker), str(occasion), sexes[speaker], role=role)
        for side, role in zip((questioned, known), ROLES, strict=True)
        for sample, speaker, occasion in zip(
            side.samples, side.speakers, side.occasions, strict=True
        )
    ]
    vectors, scorers = {}, {}
    for name, system in base.active.items():
        if is_indexable(system):
            vectors[name] = questioned.vectors(system), known.vectors(system)
            models = np.stack([system.enrol(samples)["vector"] for samples in enrolments])
            matrices = adapted_vectors(*vectors[name], Vectors(models, owners[1]))
        else:
            matrices = partial(_refitted, system, members, questioned.samples, enrolments, owners)
        retention = _retention(base, name, len(names)) if recipe.within_session else None
        scorers[name] = held_out_scorer(matrices, owners, pairs, folds, retention)
    calibrator = PopulationCalibrator(
        scorers,
        vectors=set(vectors),
        speakers=speakers,
        folds=folds[speakers],
        occasions=np.column_stack([questioned.occasions[rows[0]], known.occasions[rows[1]]]),
        known_recordings=np.array([len(group) for group in groups])[pairs[:, 1]],
        method=recipe.method,
        title=" against ".join(str(target.cell) for target in targets),
    )
    # Each vector system alone settles its adaptation, which its fusions then share.
    fusions: dict[Subset, Fusion] = {
        (name,): fusion for name in vectors if (fusion := calibrator((name,)))
    }
    first_questioned, first_known = vectors[base.guide.name]
    same_person = _same_person(first_known, known.occasions, sexes, recipe.within_session)
    adaptations = {name: [*VARIANTS][calibrator.variants[name]] for name in vectors}
    match = Match(
        sittings=[[each.sitting.speaker, each.sitting.session] for each in matched],
        digest=_digest(matched),
        sexes=dict(Counter(sexes.tolist())),
        hashes=sorted({digest for each in matched for digest in each.hashes}),
        cells=[str(target.cell) for target in targets],
        conditions=[_median(side.samples) for side in (questioned, known)],
        stated=recipe.stated,
        method=recipe.method,
        adaptations={name: adaptations.get(name, "trained anew") for name in base.active},
        notes=[*recipe.notes, *_doubles(first_known, same_person, names)],
        same_person=same_person,
        kinship=np.array([_kinship(side) for side in (first_questioned, first_known)]),
        trials=np.column_stack([questioned.sittings[rows[0]], known.sittings[rows[1]]]),
        members=first_known.rows,
        member_sittings=known.sittings,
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
        match=match,
        calibrate=calibrator,
    )
    if not profile.fused(profile.chosen):
        raise UnsuitableError(
            f"Too few of the population's trials could be scored by {', '.join(base.chosen)}. "
            "Use another system, or recordings with more of what it needs."
        )
    return profile


def _refitted(
    system: System,
    members: Sequence[Member],
    probes: Sequence[Sample],
    enrolments: Sequence[Sequence[Sample]],
    owners: tuple[Integers, Integers],
    held: Mask,
) -> Floats:
    """The held-out speakers' scores, from the system trained on everyone else."""
    fitted = system.fit([member for member in members if not held[int(member.speaker)]])
    scores = fitted.score(
        [fitted.probe(sample) for sample in compress(probes, held[owners[0]])],
        [fitted.enrol(samples) for samples in compress(enrolments, held[owners[1]])],
    )
    return np.stack([*scores.values()], axis=-1)[..., None]


def _digest(matched: Sequence[Matched]) -> str:
    """Of who is in the population and of what audio, wherever its files lie."""
    facts = [
        (
            each.sitting.speaker,
            each.sitting.session,
            each.sitting.sex,
            each.sitting.role,
            each.hashes,
            [(selection(source), source.text) for source in each.sitting.sources],
        )
        for each in matched
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _require(found: int, needed: int, what: str, recipe: Recipe) -> None:
    if found < needed:
        raise UnsuitableError(
            f"The population is too small: it has {found} {what}, and at least {needed} are "
            "needed. "
            + " ".join(
                [
                    *(n for n in recipe.notes if "left out" in n),
                    "Add speakers or loosen the filter.",
                ]
            )
        )


def _examples(
    matched: Sequence[Matched],
    names: Sequence[str],
    targets: Sequence[Target],
    within_session: bool,
) -> list[_Examples]:
    numbers = {name: number for number, name in enumerate(names)}
    occasions: dict[object, int] = {}
    sides = []
    for target in targets:
        samples, rows = [], []
        for index, each in enumerate(matched):
            for part, sample in each.samples.get(target, {}).items():
                where = (
                    (index, part)
                    if within_session
                    else (each.sitting.speaker, each.sitting.session)
                )
                samples.append(sample)
                rows.append(
                    (
                        index,
                        numbers[each.sitting.speaker],
                        occasions.setdefault(where, len(occasions)),
                    )
                )
        sides.append(_Examples(samples, *np.array(rows, int).reshape(-1, 3).T))
    return sides


def _sexes(system: Indexable, matched: Sequence[Matched], names: Sequence[str]) -> Floats:
    """As stated or, failing that, as heard: pairs across the sexes would flatter the system."""
    stated, heard = {}, dict.fromkeys(names, 0.0)
    for each in matched:
        stated[each.sitting.speaker] = each.sitting.sex
        if not each.sitting.sex:
            samples = (sample for parts in each.samples.values() for sample in parts.values())
            heard[each.sitting.speaker] += sum(map(system.apparent_sex, samples))
    return np.array([stated[name] or ("f" if heard[name] > 0 else "m") for name in names])


def _enrolments(known: _Examples, counts: Sequence[int]) -> list[list[int]]:
    """Models of up to each count of samples, which leave the speaker one occasion for probes."""
    by_speaker = defaultdict(list)
    for index, speaker in enumerate(known.speakers.tolist()):
        by_speaker[speaker].append(index)
    groups = {}
    for count in counts:
        for index, speaker in enumerate(known.speakers.tolist()):
            own = known.occasions[index]
            others = sorted({int(known.occasions[i]) for i in by_speaker[speaker]} - {own})
            spared = others[index % len(others)] if others else -1
            peers = [i for i in by_speaker[speaker] if i != index and known.occasions[i] != spared]
            peers.sort(key=lambda i: bool(known.occasions[i] == own))
            group = [index, *peers[: count - 1]]
            groups[frozenset(group)] = group
    return list(groups.values())


def _pairs(
    questioned: _Examples, known: _Examples, groups: Sequence[list[int]], sexes: Floats
) -> Integers:
    """Same-sex trials, of which the same-speaker ones span two occasions."""
    rng = np.random.default_rng(0)
    share = min(1, 2 * _MOST_TRIALS / max(1, len(groups) * len(questioned.samples)))
    probe_sexes, same, different = sexes[questioned.speakers], [], []
    for model, group in enumerate(groups):
        speaker = known.speakers[group[0]]
        own = questioned.speakers == speaker
        fresh = own & ~np.isin(questioned.occasions, known.occasions[group])
        strangers = ~own & (probe_sexes == sexes[speaker]) & (rng.random(len(own)) < share)
        same += [(probe, model) for probe in np.flatnonzero(fresh).tolist()]
        different += [(probe, model) for probe in np.flatnonzero(strangers).tolist()]
    kept = rng.permutation(np.array(same, int).reshape(-1, 2))[:_MOST_TRIALS]
    return np.concatenate([kept, np.array(different, int).reshape(-1, 2)])


def _retention(base: Profile, system: str, speakers: int) -> Floats:
    """For each speaker, the share of a same-session score that another day keeps."""
    table = np.array(base.retention.get(system, base.retention[GUIDE]))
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
    return Conditions(
        *np.median([astuple(sample.conditions) for sample in samples], axis=0).tolist()
    )


def _cosines(side: Vectors) -> Floats:
    centred = unit_length(side.rows - side.rows.mean(axis=0))
    return centred @ centred.T


def _same_person(known: Vectors, occasions: Integers, sexes: Floats, within_session: bool) -> float:
    """A cosine that strangers all but never reach, and that most returning speakers do."""
    cosines, same = _cosines(known), known.speakers[:, None] == known.speakers
    strangers = cosines[~same & (sexes[known.speakers][:, None] == sexes[known.speakers])]
    beyond_strangers = float(strangers.mean() + _SAME_PERSON_DEVIATIONS * strangers.std())
    returns = cosines[same & (occasions[:, None] != occasions)]
    if within_session or not len(returns):
        return beyond_strangers
    return max(beyond_strangers, float(np.quantile(returns, 0.1)))


def _doubles(known: Vectors, threshold: float, names: Sequence[str]) -> list[str]:
    alike = np.argwhere((_cosines(known) > threshold) & (known.speakers[:, None] < known.speakers))
    found = [f"{names[a]} and {names[b]}" for a, b in np.unique(known.speakers[alike], axis=0)]
    if not found:
        return []
    return [
        f"The population's speakers {'; '.join(found[:5])}{' and others' * (len(found) > 5)} may "
        "be "
        "one person. They count as different, which can only weaken support for one speaker."
    ]


def _kinship(side: Vectors) -> tuple[float, float]:
    own = numbered(side.speakers)
    counts = np.bincount(own)[own, None]
    others = (side.rows.sum(axis=0) - group_means(side.rows, own)[own] * counts) / (
        len(own) - counts
    )
    closeness = np.vecdot(side.rows, others)
    return float(closeness.mean()), float(closeness.std())
