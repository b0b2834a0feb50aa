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
        f"{fewest} such speakers. Check the population and its filter."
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
