"""The sentences of findings on how a case fits the speech that its calibration rests on."""

from collections.abc import Sequence


def population(reason: str) -> str:
    """The population as a whole can support no likelihood ratio, for the reason that it gave."""
    return reason


def unfamiliar(name: str, far: bool) -> str:
    if far:
        return (
            f"{name}: is far from any speech that the built-in profile was validated on. "
            "Give a population of such recordings."
        )
    return (
        f"{name}: its speech or channel is unlike the training data, so the calibration is "
        "cautious. A cohort or a population of such recordings would give a sharper answer."
    )


def both_unlike_population() -> str:
    return (
        "Both sides are unlike the population's recordings, so it cannot show how alike strangers "
        "such as these are. Use a population or a cohort of like accent, language and style."
    )


def altered(name: str, alteration: str) -> str:
    sounds = {
        "vocoded": "as if it went through a low-rate vocoder",
        "raised": "as if its pitch was raised artificially",
        "lowered": "as if its pitch was lowered artificially",
        "whispered": "whispered",
    }
    return (
        f"{name}: sounds {sounds[alteration]}. The built-in calibration allows for that, and a "
        "population's does only if its recordings are alike."
    )


def old_calibration() -> str:
    return (
        "The calibration is that of release 0.1.0, which overstates the evidence where strangers "
        "share a line, a room or an accent. Enrol the voices in a new gallery for today's."
    )


def in_cohort(name: str, voices: int) -> str:
    return (
        f"{name}: sounds like {voices} of the cohort's voices, which did not count as strangers "
        "to it."
    )


def case_audio_in_population(name: str, speaker: str | None = None) -> str:
    where = f", under the speaker {speaker}" if speaker else ""
    return f"The population holds the audio of {name}{where}. Take it out of the population."


def mismatch(name: str, differences: Sequence[str], stated: bool) -> str:
    sentence = f"{name}: differs from the population's conditions: {'; '.join(differences)}."
    if not stated:
        sentence += " Use a population or profile that can be matched to it."
    return sentence


def missed_conditions(name: str, differences: Sequence[str]) -> str:
    return (
        f"{name}: the test recordings missed its conditions: {'; '.join(differences)}. "
        "The tests may not show how the method does on it."
    )


def other_sex(name: str, sex: str, fewest: int) -> str:
    return (
        f"{name}: sounds {'female' if sex == 'f' else 'male'}, and the population has fewer than "
        f"{fewest} such speakers, or too few of them with two sessions. "
        "Check the population and its filter."
    )


def known_in_population(name: str, speaker: str, overruled: bool) -> str:
    found = f"{name}: sounds like the population's speaker {speaker}."
    if overruled:
        return f"{found} The examiner states that this is someone else, who therefore stays in it."
    return (
        f"{found} If it is that person, leave them out with the filter speaker!={speaker}. If it "
        "is someone else, leaving them out would overstate the evidence: keep them, and overrule "
        "the finding `known_in_population` for this recording."
    )


def like_a_member(name: str, speaker: str) -> str:
    return (
        f"{name}: sounds somewhat like the population's speaker {speaker}. Only if it is that "
        f"person, leave them out with the filter speaker!={speaker}."
    )


def unlike_population(name: str, deviations: float, far: bool) -> str:
    return (
        f"{name}: is unlike the population's recordings, by {deviations:.1f} standard deviations. "
        f"{'Use' if far else 'Check that it is'} a population of like accent, language and style."
    )
