"""From exhibits to likelihood ratios: the one path of `compare`, `score` and `identify`."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import Protocol

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.errors import UnsuitableError
from voxweigh.findings import Finding, refusal, refuse, refuse_unless_overruled
from voxweigh.parallel import map_parallel
from voxweigh.profiles.profile import Profile, Subset
from voxweigh.systems.protocol import Sample, System
from voxweigh.trials.exhibit import Exhibit, check_known, check_pair, overruled_in
from voxweigh.trials.scoring import Side, known_side, questioned_side, run_trials

_UNCLEAR_SEX = 0.15  # an apparent sex within this of 0 gets the narrower bounds
_FITS_AT_ONCE = 2  # each holds every fold's scores, and more would wait for the interpreter lock


class Basis(Protocol):
    """What stands behind a trial's LR. That may depend on the conditions of its two sides."""

    @property
    def base(self) -> Profile:
        """The profile whose systems extract the features."""

    def key(self, exhibits: Sequence[Exhibit], side: str) -> Hashable:
        """Return the condition bin of one side. Trials in the same bins share a profile."""

    def prepare(self, keys: Sequence[Hashable]) -> None:
        """Do whatever all these sides need, in one pass."""

    def profile(self, questioned: Hashable, known: Hashable) -> Profile:
        """Return the profile for two prepared bins. Raises UnsuitableError if there is none."""

    def check(
        self, profile: Profile, exhibits: Sequence[Exhibit], side: Side, role: str
    ) -> list[Finding]:
        """Findings on one side of a trial."""


@dataclass(frozen=True)
class Weighed:
    """A row for each trial. Its numbers mean nothing where one of its findings refuses.

    Attributes:
        bounds: The lower and upper log10 bound, shape (trials, 2).
        unbounded: The log10 LR before bounding. It ranks and combines trials, and is no finding.
        profiles: What weighed each trial, if anything did and it was kept.
    """

    log10_lr: Floats
    bounds: Floats
    unbounded: Floats
    findings: list[tuple[Finding, ...]]
    profiles: list[Profile | None]


def weigh(
    basis: Basis,
    questioned: Sequence[Exhibit],
    known: Sequence[Sequence[Exhibit]],
    pairs: Integers,
    *,
    enrolled: bool = False,
    keep_profiles: bool = True,
) -> Weighed:
    """Screen and weigh `pairs` of indices into `questioned` and `known`.

    With `enrolled`, the known recordings have been screened before. A population gives a profile
    for each pair of bins, and without `keep_profiles` each is freed once it has been used.
    """
    count = len(pairs)
    result = Weighed(
        np.zeros(count), np.zeros((count, 2)), np.zeros(count), [()] * count, [None] * count
    )
    on_known = [() if enrolled else tuple(_check_enrolment(basis.base, group)) for group in known]
    questioned_bin = cache(lambda q: basis.key([questioned[q]], "questioned"))
    known_bin = cache(lambda k: basis.key(known[k], "known"))
    groups = defaultdict(list)  # the rows that are not yet refused, by their two bins
    for row, (q, k) in enumerate(pairs.tolist()):
        findings = tuple(questioned[q].findings) + on_known[k]
        if not refusal(findings):
            findings += tuple(f for other in known[k] for f in check_pair(questioned[q], other))
        result.findings[row] = findings
        if not refusal(findings):
            groups[questioned_bin(q), known_bin(k)].append(row)
    basis.prepare(list(dict.fromkeys(key for both in groups for key in both)))

    def samples(k: int) -> list[Sample]:
        return [each.voice.sample for each in known[k]]

    def weigh_in_bins(both: tuple[Hashable, Hashable]) -> None:
        rows = groups[both]
        try:
            profile = basis.profile(*both)
        except UnsuitableError as error:
            for row in rows:
                result.findings[row] += (refuse("population", reason=str(error)),)
        else:
            for of_one_sex, part in by_sex(profile, samples, pairs[rows, 1]):
                chosen = [rows[at] for at in part]
                _weigh_group(basis, of_one_sex, questioned, known, pairs[chosen], chosen, result)
        if not keep_profiles:
            for row in rows:
                result.profiles[row] = None

    if len(groups) > 1:
        map_parallel(weigh_in_bins, list(groups), progress="conditions", most_threads=_FITS_AT_ONCE)
    elif groups:
        weigh_in_bins(next(iter(groups)))
    return result


def by_sex(
    profile: Profile, samples: Callable[[int], Sequence[Sample]], known: Integers
) -> Iterator[tuple[Profile, Integers]]:
    """Yield the profile for each sex, with the rows of `known` whose speaker sounds so.

    Where a speaker's sex is unclear, the trial keeps the narrower bounds of the two.
    """
    if not profile.record:
        yield profile, np.arange(len(known))
        return
    sexes = {}
    for k in np.unique(known).tolist():
        apparent = np.mean([profile.primary.apparent_sex(sample) for sample in samples(k)])
        if abs(apparent) < _UNCLEAR_SEX:
            sexes[k] = ""
        else:
            sexes[k] = "f" if apparent > 0 else "m"
    for sex in set(sexes.values()):
        yield profile.for_sex(sex), np.flatnonzero([sexes[k] == sex for k in known.tolist()])


def _weigh_group(
    basis: Basis,
    profile: Profile,
    questioned: Sequence[Exhibit],
    known: Sequence[Sequence[Exhibit]],
    pairs: Integers,
    rows: list[int],
    result: Weighed,
) -> None:
    """Check, score and weigh `pairs` by one profile, and fill in those `rows` of the result."""
    (used_q, at_q), (used_k, at_k) = (np.unique(side, return_inverse=True) for side in pairs.T)
    probes = [questioned_side(profile.active, questioned[q].voice.sample) for q in used_q]
    models = [known_side(profile.active, [each.voice.sample for each in known[k]]) for k in used_k]
    on_probes = [
        tuple(basis.check(profile, [questioned[q]], side, "questioned"))
        for q, side in zip(used_q, probes, strict=True)
    ]
    on_models = [
        tuple(basis.check(profile, known[k], side, "known"))
        for k, side in zip(used_k, models, strict=True)
    ]
    if not basis.base.calibrated:  # so only this profile can tell whether they are one voice
        for at, k in enumerate(used_k):
            on_models[at] += tuple(_check_one_voice(profile, known[k]))
    local = np.column_stack([at_q, at_k])
    trials = run_trials(profile.active, probes, models, local)
    result.log10_lr[rows], result.bounds[rows], result.unbounded[rows] = profile.weigh(trials)
    for available, fused, part in profile.divide(trials):
        used = profile.using(fused) if fused else profile
        unfused = _check_fusion(used, available, fused)
        silent = [profile.systems[name] for name in profile.chosen if name not in available]
        for trial, q, k in zip(
            part.tolist(), at_q[part].tolist(), at_k[part].tolist(), strict=True
        ):
            abstentions = tuple(
                _abstention(system, probes[q], models[k], alone=not available) for system in silent
            )
            findings = on_probes[q] + on_models[k] + check_both_sides(on_probes[q], on_models[k])
            result.findings[rows[trial]] += findings + abstentions + unfused
            result.profiles[rows[trial]] = used


def check_both_sides(first: Sequence[Finding], second: Sequence[Finding]) -> tuple[Finding, ...]:
    """Two strangers who are both unlike a population are often alike, which it cannot allow for."""
    if all(any(each.code == "unlike_population" for each in side) for side in (first, second)):
        return (refuse("both_unlike_population"),)
    return ()


def _abstention(system: System, probe: Side, model: Side, *, alone: bool) -> Finding:
    reason = system.abstention(probe.prepared[system.name], model.prepared[system.name])
    facts = {"system": system.name, "reason": reason, "alone": alone}
    return Finding("abstained", facts, refuses=alone)


def _check_fusion(profile: Profile, available: Subset, fused: Subset) -> tuple[Finding, ...]:
    if fused and profile.record and (reason := uninformative(profile)):
        return (refuse("population", reason=reason),)
    left_out = [name for name in available if name not in fused]
    if not left_out:
        return ()
    return (Finding("not_fused", {"left_out": left_out, "fused": list(fused)}, refuses=not fused),)


def uninformative(profile: Profile) -> str | None:
    """Why a profile that was trained on a population does not beat giving no answer, if so."""
    (validation,) = profile.fusion.validations.values()
    if validation.cllr_interval[1] < 1 and profile.fusion.bounds[0, 1:].all():
        return None
    return (
        f"In these conditions the method validates at Cllr {validation.cllr:.2f} on the "
        "population, which within its interval is no better than giving no answer. Check its "
        "speaker labels, or use better recordings or another system."
    )


def _check_enrolment(profile: Profile, known: Sequence[Exhibit]) -> list[Finding]:
    findings = check_known(known)
    if profile.calibrated and not refusal(findings):
        findings += _check_one_voice(profile, known)
    return findings


def _check_one_voice(profile: Profile, known: Sequence[Exhibit]) -> list[Finding]:
    """Several known recordings must hold one voice: each is weighed against the others."""
    odd = odd_one_out(profile, [each.voice.sample for each in known])
    if odd is None:
        return []
    name = known[odd].recording.name
    return [refuse_unless_overruled("two_known_voices", overruled_in(known), name=name)]


def odd_one_out(profile: Profile, samples: list[Sample]) -> int | None:
    """Return the place of a sample that fails to support being one voice with the rest, if any.

    Each is weighed against all the others together. Of four or more, each is also weighed against
    the other half of the likeliest division, or two people could vouch for each other in pairs.
    """
    if len(samples) < 2:
        return None
    profile, places = profile.using([profile.primary.name]), np.arange(len(samples))
    probes = [questioned_side(profile.active, sample) for sample in samples]

    def against(models: list[Side], chosen: Integers) -> Floats:
        trials = run_trials(profile.active, probes, models, np.column_stack([places, chosen]))
        return profile.weigh(trials)[2]

    rests = [known_side(profile.active, samples[:i] + samples[i + 1 :]) for i in places]
    log10_lr, least = against(rests, places), profile.limits.one_voice_log10_lr(profile.primary)
    if log10_lr.min() < least:
        return int(log10_lr.argmin())
    if len(samples) < 4:
        return None
    vectors = np.stack([probe.prepared[profile.primary.name]["vector"] for probe in probes])
    half = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)[0][:, 0] > 0
    if half.all() or not half.any():
        return None
    halves = [known_side(profile.active, [*compress(samples, side)]) for side in (half, ~half)]
    log10_lr = against(halves, half.astype(int))
    return int(log10_lr.argmin()) if log10_lr.mean() < least else None
