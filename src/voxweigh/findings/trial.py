"""The sentences of findings on two sides together."""

from collections.abc import Sequence

from voxweigh.findings.times import clock


def same_audio(first: str, second: str, moments_s: Sequence[float] = ()) -> str:
    where = f" (at {clock(moments_s[0])} and {clock(moments_s[1])})" if moments_s else ""
    return (
        f"{first} and {second} hold the same audio{where}. "
        "Use separate recordings, or select stretches that they do not share."
    )


def same_recording(first: str, second: str) -> str:
    return (
        f"{first} and {second} are parts of one recording. Voices sound more alike within a "
        "recording than the validation, made across recordings, allows for."
    )


def unchecked_for_copies(name: str) -> str:
    return (
        f"Release 0.1.0 enrolled {name} without a fingerprint, and that file is gone or changed. "
        "A cut or re-encoded copy of it would go unnoticed and get a meaningless LR. Remove that "
        "recording from the gallery and enrol it again, or rule a copy out."
    )


def two_known_voices(name: str, overruled: bool) -> str:
    found = f"{name}: does not sound enough like the rest of the known recordings to be one voice"
    if overruled:
        return f"{found}. The examiner overruled this, and states that all are of one person."
    return (
        f"{found} with them. Leave out the one that is wrong, or compare each on its own. If you "
        "know that all are of one person, overrule the finding `two_known_voices` for it."
    )


def abstained(system: str, reason: str, alone: bool) -> str:
    if alone:
        outcome = "Use another system, or other recordings."
    else:
        outcome = "The others are fused without it."
    return f"The {system} system abstains: {reason.rstrip('.')}. {outcome}"


def not_fused(left_out: Sequence[str], fused: Sequence[str]) -> str:
    if not fused:
        return (
            f"Too few of the population's trials could be scored by {', '.join(left_out)}. "
            "Use another system."
        )
    return (
        f"{', '.join(left_out)} is not fused: this profile has not validated it together with "
        f"{', '.join(fused)} across sessions. Give a population to fuse them."
    )
