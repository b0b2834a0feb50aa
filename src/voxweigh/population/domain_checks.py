"""Does one side of a trial lie within what its profile was validated on?"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from voxweigh.arrays import unit_length
from voxweigh.findings import Finding, note, refuse, refuse_unless_overruled
from voxweigh.population.condition_bins import mismatches
from voxweigh.population.fidelity import missed_conditions
from voxweigh.population.manifest import ROLES
from voxweigh.profiles.profile import PopulationRecord, Profile
from voxweigh.profiles.version_1 import Version1Calibration
from voxweigh.stats.alteration import ALTERATIONS
from voxweigh.systems.neural import encoder_of
from voxweigh.systems.protocol import Sample
from voxweigh.trials.exhibit import Exhibit, overruled_in
from voxweigh.trials.scoring import Side

_SURE_ALTERATION = 0.9


def check_domain(
    profile: Profile, exhibits: Sequence[Exhibit], side: Side, role: str
) -> list[Finding]:
    name = ", ".join(exhibit.recording.name for exhibit in exhibits)
    novelty = max(side.novelty.values())
    if profile.record:
        return _check_against_population(
            profile, profile.record, exhibits, side, role, name, novelty
        ) + _check_alteration(profile, side, name)
    noted, refused = profile.limits.built_in_novelty
    if novelty > refused:
        return [refuse("unfamiliar", name=name, far=True)]
    findings = _check_alteration(profile, side, name)
    if novelty > noted and not profile.cohort:
        findings.append(note("unfamiliar", name=name, far=False))
    fusion = profile.fusions.get((profile.primary.name,))
    if role == "questioned" and fusion and isinstance(fusion.calibration, Version1Calibration):
        findings.append(note("old_calibration"))
    return findings


def _check_alteration(profile: Profile, side: Side, name: str) -> list[Finding]:
    """Only an encoder's detector is sure enough to be quoted."""
    alterations = side.traits[profile.primary.name].alterations
    if not profile.encoder or alterations.max() < _SURE_ALTERATION:
        return []
    return [note("altered", name=name, alteration=ALTERATIONS[alterations.argmax()])]


def _check_against_population(
    profile: Profile,
    record: PopulationRecord,
    exhibits: Sequence[Exhibit],
    side: Side,
    role: str,
    name: str,
    novelty: float,
) -> list[Finding]:
    if any(exhibit.recording.sha256 in record.hashes for exhibit in exhibits):
        return [refuse("case_audio_in_population", name=name)]
    at, findings = ROLES.index(role), []
    each = replace(side.conditions, speech_s=side.conditions.speech_s / side.recordings)
    far = mismatches(each, record.conditions[at], record.stated[at])
    if far:
        stated = all(far.values())
        facts = {"name": name, "differences": list(far), "stated": stated}
        findings.append(Finding("mismatch", facts, refuses=not stated))
    elif missed := missed_conditions(each, record.conditions[at]):
        findings.append(note("missed_conditions", name=name, differences=missed))

    first = next(iter(record.adaptations))
    if first not in side.prepared:
        return findings + _check_resemblance(profile, name, novelty)
    samples = [exhibit.voice.sample for exhibit in exhibits]
    return findings + check_voice(profile, samples, side, role, name, overruled_in(exhibits))


def check_voice(
    profile: Profile,
    samples: Sequence[Sample],
    side: Side,
    role: str,
    name: str,
    overruled: Collection[str] = (),
) -> list[Finding]:
    """Check that a voice is like the population, and that a known one is not a member of it."""
    record, limits, system = profile.record, profile.limits, profile.primary
    assert record
    at, findings = ROLES.index(role), []
    vector = side.prepared[system.name]["vector"]
    sex = float(np.mean([system.apparent_sex(sample) for sample in samples]))
    heard = "f" if sex > 0 else "m"
    unvalidated = bool(len(record.trial_sexes)) and heard not in record.validated_sexes
    if abs(sex) > limits.clear_sex and (
        record.sexes.get(heard, 0) < limits.fewest_of_a_sex or unvalidated
    ):
        findings.append(refuse("other_sex", name=name, sex=heard, fewest=limits.fewest_of_a_sex))
    usual, spread = record.similarities[at]
    distance = float(usual - vector @ record.means[at]) / spread
    findings += _check_resemblance(profile, name, max(distance, *side.novelty.values()))
    if role == "known":
        cosines = unit_length(record.members - record.means[1]) @ unit_length(
            vector - record.means[1]
        )
        if cosines.max() > record.same_person:
            speaker = record.sessions[record.member_sessions[cosines.argmax()]][0]
            # Only an encoder is sure enough: to leave out a stranger who is alike raises the LR.
            if encoder_of(system):
                code = "known_in_population"
                findings.append(
                    refuse_unless_overruled(code, overruled, name=name, speaker=speaker)
                )
            else:
                findings.append(note("like_a_member", name=name, speaker=speaker))
    return findings


def _check_resemblance(profile: Profile, name: str, deviations: float) -> list[Finding]:
    noted, refused = profile.limits.population_novelty
    if deviations <= noted:
        return []
    far = bool(deviations > refused)
    facts = {"name": name, "deviations": float(deviations), "far": far}
    return [Finding("unlike_population", facts, refuses=far)]
