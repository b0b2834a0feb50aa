"""The sentences of findings on one recording's speech, conditions and file."""

_OUTSIDE_VALIDATION = "which is far outside what was validated. Use a better copy or stretch."


def no_speech(name: str) -> str:
    return f"{name}: holds no clear speech. Check the file, its channel and the selection."


def too_short(name: str, speech_s: float, least_s: float) -> str:
    return (
        f"{name}: has only {speech_s:.2f} s of speech, and at least {least_s:.0f} s is needed. "
        "Use a longer recording."
    )


def conditions(
    name: str,
    snr_db: float | None = None,
    band_hz: tuple[float, float] | None = None,
    clipped: float | None = None,
) -> str:
    if snr_db is not None:
        cause = f"its speech is only {snr_db:.0f} dB above the noise"
    elif band_hz is not None:
        cause = f"its speech spans only {band_hz[0]:.0f} to {band_hz[1]:.0f} Hz"
    else:
        cause = f"{clipped:.0%} of its samples are clipped"
    return f"{name}: {cause}, {_OUTSIDE_VALIDATION}"


def clipped(name: str, share: float) -> str:
    return f"{name}: {share:.0%} of its samples are clipped."


def damaged(name: str, lost_s: float, packets: int, ruined: bool) -> str:
    sentence = (
        f"{name}: {lost_s:.2f} s is missing or damaged ({packets} packets could not be decoded), "
        "and is read as silence."
    )
    if ruined:
        sentence += " Get a sound copy."
    return sentence


def truncated(name: str, duration_s: float) -> str:
    return f"{name}: is cut short; {duration_s:.1f} s could be read."


def stale_header(name: str, duration_s: float) -> str:
    return (
        f"{name}: holds more audio than its header declares, as when a recorder fails. All "
        f"{duration_s:.1f} s were read; a player may stop sooner."
    )


def long(name: str, minutes: int) -> str:
    return (
        f"{name}: the phonetic analyses use only the first {minutes} minutes of the chosen audio."
    )


def automatic_phones(name: str, origin: str, text_unfit: bool) -> str:
    cause = ", because its text does not fit it" if text_unfit else ""
    return f"{name}: its speech sounds were {origin} automatically{cause}."


def uncorrected_phones(name: str, automatic: int, of: int) -> str:
    found = f"{name}: the speech sounds in its phone labels were recognised automatically"
    if automatic == of:
        return f"{found}, and no boundary has been corrected."
    return f"{found}, and {automatic} of their {of} boundaries have not been moved since."


def synthetic(name: str, overruled: bool) -> str:
    found = f"{name}: resembles converted or synthetic speech"
    if overruled:
        return f"{found}. The examiner overruled this, and takes it for natural speech."
    return (
        f"{found}, to which a likelihood ratio does not apply. Strong hum, whisper or a low-rate "
        "codec can also cause this. Have its authenticity examined. "
        "If it is natural, overrule the finding `synthetic` for this recording."
    )
