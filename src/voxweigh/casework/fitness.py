"""Does one side of a trial lie within what its profile was validated on?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxweigh.arrays import unit_length
from voxweigh.casework.cells import mismatches
from voxweigh.casework.evidence import Side
from voxweigh.casework.exhibit import Exhibit
from voxweigh.casework.population import ROLES
from voxweigh.casework.profile import Match, Profile
from voxweigh.screening.findings import Finding

# In standard deviations: where a finding is flagged, and where it refuses.
_BUILT_IN_NOVELTY = (2.5, 12.0)
_POPULATION_NOVELTY = (2.5, 7.0)  # the tails are long, and the LR is weakened well before
_FEWEST_OF_A_SEX = 8
_CLEAR_SEX = 0.5


def check_fit(
    profile: Profile, exhibits: Sequence[Exhibit], side: Side, role: str
) -> list[Finding]:
    name = ", ".join(exhibit.recording.name for exhibit in exhibits)
    novelty = max(side.novelty.values())
    if profile.match:
        return _check_against_population(
            profile, profile.match, exhibits, side, role, name, novelty
        )
    if novelty > _BUILT_IN_NOVELTY[1]:
        message = (
            f"{name}: is far from any speech that the built-in profile was validated on. "
            "Give a population of such recordings."
        )
        return [Finding("unfamiliar", message, refuses=True)]
    if novelty > _BUILT_IN_NOVELTY[0]:
        message = (
            f"{name}: its speech or channel is unlike the training data, so the LR is weakened."
        )
        return [Finding("unfamiliar", message)]
    return []


def holds_case_audio(name: str, where: str) -> Finding:
    message = f"The population holds the audio of {name}{where}. Take it out of the population."
    return Finding("case_audio_in_population", message, refuses=True)


def _check_against_population(
    profile: Profile,
    match: Match,
    exhibits: Sequence[Exhibit],
    side: Side,
    role: str,
    name: str,
    novelty: float,
) -> list[Finding]:
    if any(exhibit.recording.sha256 in match.hashes for exhibit in exhibits):
        return [holds_case_audio(name, "")]
    at, findings = ROLES.index(role), []
    each_s = side.conditions.speech_s / side.recordings
    far = mismatches(
        replace(side.conditions, speech_s=each_s), match.conditions[at], match.stated[at]
    )
    if far:
        refuses = not all(far.values())
        remedy = " Use a population or profile that can be matched to it." * refuses
        message = f"{name}: differs from the population's conditions: {'; '.join(far)}.{remedy}"
        findings.append(Finding("mismatch", message, refuses=refuses))

    first = next(iter(match.adaptations))
    if first not in side.prepared:
        return findings + _check_resemblance(name, novelty)
    system, vector = profile.guide, side.prepared[first]["vector"]
    sex = float(np.mean([system.apparent_sex(exhibit.voice.sample) for exhibit in exhibits]))
    if abs(sex) > _CLEAR_SEX and match.sexes.get("f" if sex > 0 else "m", 0) < _FEWEST_OF_A_SEX:
        message = (
            f"{name}: sounds {'female' if sex > 0 else 'male'}, and the population has fewer than "
            f"{_FEWEST_OF_A_SEX} such speakers. Check the population and its filter."
        )
        findings.append(Finding("other_sex", message, refuses=True))
    usual, spread = match.kinship[at]
    findings += _check_resemblance(
        name, max(novelty, float(usual - vector @ match.means[at]) / spread)
    )
    if role == "known":
        cosines = unit_length(match.members - match.means[1]) @ unit_length(vector - match.means[1])
        if cosines.max() > match.same_person:
            speaker = match.sittings[match.member_sittings[cosines.argmax()]][0]
            # Only `neural` is sure enough: leaving out a stranger who is alike would raise the LR.
            sure = first == "neural"
            message = (
                f"{name}: sounds like the population's speaker {speaker}. "
                + (
                    "The known speaker must not be in it: "
                    if sure
                    else "Only if it is that person, "
                )
                + f"leave them out with the filter speaker!={speaker}."
            )
            findings.append(Finding("known_in_population", message, refuses=sure))
    return findings


def _check_resemblance(name: str, deviations: float) -> list[Finding]:
    if deviations <= _POPULATION_NOVELTY[0]:
        return []
    refuses = deviations > _POPULATION_NOVELTY[1]
    message = (
        f"{name}: is unlike the population's recordings, by {deviations:.1f} standard deviations. "
        f"{'Use' if refuses else 'Check that it is'} a population of like accent, language and "
        "style."
    )
    return [Finding("unlike_population", message, refuses=refuses)]
