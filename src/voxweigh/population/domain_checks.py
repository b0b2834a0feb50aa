"""Does one side of a trial lie within what its profile was validated on?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxweigh.arrays import unit_length
from voxweigh.findings import Finding, note, refuse
from voxweigh.population.condition_bins import mismatches
from voxweigh.population.fidelity import missed_conditions
from voxweigh.population.manifest import ROLES
from voxweigh.profiles.profile import PopulationRecord, Profile
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.scoring import Side

# In standard deviations: where a finding is flagged, and where it refuses.
_BUILT_IN_NOVELTY = (2.5, 12.0)
_POPULATION_NOVELTY = (2.5, 7.0)  # the tails are long, and the LR is weakened well before
_FEWEST_OF_A_SEX = 8
_CLEAR_SEX = 0.5


def check_domain(
    profile: Profile, exhibits: Sequence[Exhibit], side: Side, role: str
) -> list[Finding]:
    name = ", ".join(exhibit.recording.name for exhibit in exhibits)
    novelty = max(side.novelty.values())
    if profile.record:
        return _check_against_population(
            profile, profile.record, exhibits, side, role, name, novelty
        )
    if novelty > _BUILT_IN_NOVELTY[1]:
        return [refuse("unfamiliar", name=name, far=True)]
    if novelty > _BUILT_IN_NOVELTY[0]:
        return [note("unfamiliar", name=name, far=False)]
    return []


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
        return findings + _check_resemblance(name, novelty)
    system, vector = profile.primary, side.prepared[first]["vector"]
    sex = float(np.mean([system.apparent_sex(exhibit.voice.sample) for exhibit in exhibits]))
    if abs(sex) > _CLEAR_SEX and record.sexes.get("f" if sex > 0 else "m", 0) < _FEWEST_OF_A_SEX:
        heard = "f" if sex > 0 else "m"
        findings.append(refuse("other_sex", name=name, sex=heard, fewest=_FEWEST_OF_A_SEX))
    usual, spread = record.kinship[at]
    findings += _check_resemblance(
        name, max(novelty, float(usual - vector @ record.means[at]) / spread)
    )
    if role == "known":
        cosines = unit_length(record.members - record.means[1]) @ unit_length(
            vector - record.means[1]
        )
        if cosines.max() > record.same_person:
            speaker = record.sessions[record.member_sessions[cosines.argmax()]][0]
            # Only `neural` is sure enough: leaving out a stranger who is alike would raise the LR.
            sure = first == "neural"
            facts = {"name": name, "speaker": speaker, "sure": sure}
            findings.append(Finding("known_in_population", facts, refuses=sure))
    return findings


def _check_resemblance(name: str, deviations: float) -> list[Finding]:
    if deviations <= _POPULATION_NOVELTY[0]:
        return []
    far = deviations > _POPULATION_NOVELTY[1]
    facts = {"name": name, "deviations": float(deviations), "far": bool(far)}
    return [Finding("unlike_population", facts, refuses=bool(far))]
