"""Enough speech, in conditions that the validation covers, from a file that is whole."""

import numpy as np

from voxweigh.audio.recording import Recording
from voxweigh.features.conditions import Conditions
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import LONGEST_ANALYSED_S, Item
from voxweigh.screening.findings import Finding

LEAST_SPEECH_S = 1.0

_SURE_LOG_ODDS = 2.0
_LEAST_SURE_SHARE = 0.15
_LEAST_SNR_DB = 5.0  # the estimate levels off near here, however loud the noise
_NARROWEST_BAND_HZ = (600, 2400)
_MOST_CLIPPED, _NOTABLE_CLIPPED = 0.3, 0.01
_MOST_LOST = 0.5


def check_speech(item: Item) -> list[Finding]:
    """Where a finding here refuses, the item may have no conditions and no features."""
    name, findings = item.recording.name, _check_damage(item.recording)
    odds = item.detections[:, 0]
    # Minutes of music let a second or two through the detector, but never with much confidence.
    sure = np.count_nonzero(odds > _SURE_LOG_ODDS) > _LEAST_SURE_SHARE * np.count_nonzero(odds > 0)
    if not (sure and item.speech_s):
        message = f"{name}: holds no clear speech. Check the file, its channel and the selection."
        return [Finding("no_speech", message, refuses=True), *findings]
    if item.speech_s < LEAST_SPEECH_S:
        message = (
            f"{name}: has only {item.speech_s:.2f} s of speech, and at least "
            f"{LEAST_SPEECH_S:.0f} s is needed. Use a longer recording."
        )
        return [Finding("too_short", message, refuses=True), *findings]
    return findings + _check_conditions(name, item.conditions)


def check_length(item: Item) -> list[Finding]:
    """For the phonetic analyses, which read only the start of a long recording."""
    if len(item.frames) <= LONGEST_ANALYSED_S * FRAMES_PER_S:
        return []
    message = (
        f"{item.recording.name}: the phonetic analyses use only the first "
        f"{LONGEST_ANALYSED_S // 60} minutes of the chosen audio."
    )
    return [Finding("long", message)]


def check_phones(item: Item) -> list[Finding]:
    """Says where speech sounds come from, unless the user labelled them."""
    from voxweigh.features.phones import origin_of_phones

    if (origin := origin_of_phones(item)) == "labelled":
        return []
    unfit = ", because its text does not fit it" * bool(
        origin == "recognised" and item.annotation.text
    )
    message = f"{item.recording.name}: its speech sounds were {origin} automatically{unfit}."
    return [Finding("automatic_phones", message)]


def _check_conditions(name: str, conditions: Conditions) -> list[Finding]:
    low_hz, high_hz = conditions.low_hz, conditions.bandwidth_hz
    clipped = f"{conditions.clipped:.0%} of its samples are clipped"
    beyond = {
        f"its speech is only {conditions.snr_db:.0f} dB above the noise": (
            conditions.snr_db < _LEAST_SNR_DB
        ),
        f"its speech spans only {low_hz:.0f} to {high_hz:.0f} Hz": (
            low_hz > _NARROWEST_BAND_HZ[0] or high_hz < _NARROWEST_BAND_HZ[1]
        ),
        clipped: conditions.clipped > _MOST_CLIPPED,
    }
    remedy = "which is far outside what was validated. Use a better copy or stretch."
    findings = [
        Finding("conditions", f"{name}: {cause}, {remedy}", refuses=True)
        for cause, found in beyond.items()
        if found
    ]
    if _NOTABLE_CLIPPED < conditions.clipped <= _MOST_CLIPPED:
        findings.append(Finding("clipped", f"{name}: {clipped}."))
    return findings


def _check_damage(recording: Recording) -> list[Finding]:
    name, found, findings = recording.name, recording.format, []
    if found.damaged_packets or found.lost_s:
        message = (
            f"{name}: {found.lost_s:.2f} s is missing or damaged ({found.damaged_packets} "
            "packets could not be decoded), and is read as silence."
        )
        ruined = found.damaged_packets > 0 and found.lost_s > _MOST_LOST * found.duration_s
        findings.append(Finding("damaged", message + " Get a sound copy." * ruined, refuses=ruined))
    if found.truncated:
        message = f"{name}: is cut short; {found.duration_s:.1f} s could be read."
        findings.append(Finding("truncated", message))
    return findings
