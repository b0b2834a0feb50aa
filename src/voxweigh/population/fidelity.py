"""What was simulated in a population's trials, and whether it came out like the case."""

import numpy as np

from voxweigh.features.conditions import Conditions
from voxweigh.profiles.profile import PopulationRecord

# Beyond these, more makes no difference to the scores.
_ENOUGH_SPEECH_S, _QUIET_SNR_DB, _DRY_CLARITY_DB = 20, 30, 22
_MOST_MISSED_DB = 7  # a little more than one step of the condition bins
_LOWEST_EDGE_HZ = 80  # an edge below this is the voice's own


def channel_simulated(record: PopulationRecord) -> bool:
    """Return False where the recordings were only shortened."""
    return not all(each.endswith("as recorded") for each in record.bins)


def sessions_simulated(record: PopulationRecord) -> bool:
    """Return whether same-speaker trials lay within sessions, and so had their scores lowered."""
    questioned, known = np.array(record.sessions)[record.trials.T]
    return bool((questioned == known).all(axis=1).any())


def missed_conditions(case: Conditions, copies: Conditions) -> list[str]:
    """Return a phrase for each condition in which the copies' median is far from the case's."""
    missed = []
    if _ratio(max(case.low_hz, _LOWEST_EDGE_HZ), max(copies.low_hz, _LOWEST_EDGE_HZ)) > 2:
        missed.append(f"its sound begins at {case.low_hz:.0f} Hz, theirs at {copies.low_hz:.0f} Hz")
    if _ratio(case.bandwidth_hz, copies.bandwidth_hz) > 1.3:
        missed.append(
            f"its sound ends at {case.bandwidth_hz:,.0f} Hz, "
            f"theirs at {copies.bandwidth_hz:,.0f} Hz"
        )
    if abs(min(case.snr_db, _QUIET_SNR_DB) - min(copies.snr_db, _QUIET_SNR_DB)) > _MOST_MISSED_DB:
        missed.append(
            f"its speech is {case.snr_db:.0f} dB over the noise, theirs {copies.snr_db:.0f} dB"
        )
    clarities = min(case.clarity_db, _DRY_CLARITY_DB), min(copies.clarity_db, _DRY_CLARITY_DB)
    if abs(clarities[0] - clarities[1]) > _MOST_MISSED_DB:
        missed.append(f"it has {'more' if clarities[0] < clarities[1] else 'less'} echo than they")
    if _ratio(min(case.speech_s, _ENOUGH_SPEECH_S), min(copies.speech_s, _ENOUGH_SPEECH_S)) > 2:
        missed.append(f"it has {case.speech_s:.0f} s of speech, they have {copies.speech_s:.0f} s")
    return missed


def _ratio(first: float, second: float) -> float:
    return max(first, second) / min(first, second)
