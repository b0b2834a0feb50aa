"""Enough speech, in conditions that the validation covers, from a file that is whole."""

import numpy as np

from voxweigh.audio.labels import read_phones
from voxweigh.audio.recording import Recording
from voxweigh.features.conditions import Conditions
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import LONGEST_ANALYSED_S, Item
from voxweigh.findings import Finding, note, refuse
from voxweigh.screening.turns import placed_by_machine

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
        return [refuse("no_speech", name=name), *findings]
    if item.speech_s < LEAST_SPEECH_S:
        short = refuse("too_short", name=name, speech_s=item.speech_s, least_s=LEAST_SPEECH_S)
        return [short, *findings]
    return findings + _check_conditions(name, item.conditions)


def check_length(item: Item) -> list[Finding]:
    """For the phonetic analyses, which read only the start of a long recording."""
    if len(item.frames) <= LONGEST_ANALYSED_S * FRAMES_PER_S:
        return []
    return [note("long", name=item.recording.name, minutes=LONGEST_ANALYSED_S // 60)]


def check_phones(item: Item) -> list[Finding]:
    """Says where speech sounds come from, unless the user labelled them."""
    from voxweigh.features.segments.phones import origin_of_phones

    if (origin := origin_of_phones(item)) == "labelled":
        return _check_phone_labels(item.recording)
    unfit = origin == "recognised" and bool(item.annotation.text)
    return [note("automatic_phones", name=item.recording.name, origin=origin, text_unfit=unfit)]


def _check_phone_labels(recording: Recording) -> list[Finding]:
    """Says where the labels are a machine's, and their boundaries were not all corrected."""
    source = recording.source
    if not source.phones:
        return []
    phones = read_phones(source.phones, source.phone_tier, source.name)
    edges = list({edge for each in phones for edge in (each.start_s, each.end_s)})
    if automatic := placed_by_machine(edges):
        return [note("uncorrected_phones", name=recording.name, automatic=automatic, of=len(edges))]
    return []


def _check_conditions(name: str, conditions: Conditions) -> list[Finding]:
    low_hz, high_hz = conditions.low_hz, conditions.bandwidth_hz
    findings = []
    if conditions.snr_db < _LEAST_SNR_DB:
        findings.append(refuse("conditions", name=name, snr_db=conditions.snr_db))
    if low_hz > _NARROWEST_BAND_HZ[0] or high_hz < _NARROWEST_BAND_HZ[1]:
        findings.append(refuse("conditions", name=name, band_hz=[low_hz, high_hz]))
    if conditions.clipped > _MOST_CLIPPED:
        findings.append(refuse("conditions", name=name, clipped=conditions.clipped))
    elif conditions.clipped > _NOTABLE_CLIPPED:
        findings.append(note("clipped", name=name, share=conditions.clipped))
    return findings


def _check_damage(recording: Recording) -> list[Finding]:
    name, found, findings = recording.name, recording.format, []
    if found.damaged_packets or found.lost_s:
        ruined = found.damaged_packets > 0 and found.lost_s > _MOST_LOST * found.duration_s
        facts = {"name": name, "lost_s": found.lost_s, "packets": found.damaged_packets}
        findings.append(Finding("damaged", {**facts, "ruined": ruined}, refuses=ruined))
    if found.stale_header:
        findings.append(note("stale_header", name=name, duration_s=found.duration_s))
    if found.truncated:
        findings.append(note("truncated", name=name, duration_s=found.duration_s))
    return findings
