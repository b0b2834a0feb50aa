"""Each speaker's audio, shared out so that no stretch serves two purposes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.audio.source import Source
from voxweigh.errors import UnsuitableError
from voxweigh.features.filterbank import FRAMES_PER_S, HOP
from voxweigh.features.item import Item
from voxweigh.population.manifest import Session
from voxweigh.screening.voices import read_voice
from voxweigh.trials.exhibit import embedder_for

LEAST_SPEECH_S = 12

_LONGEST_S = 90  # of an enrolment, and of the rest
_UTTERANCE_S = 5
_MOST_UTTERANCES = 3
_UTTERANCE_SHARE = 0.45  # the most that utterances take of the speech besides the enrolment


@dataclass(frozen=True)
class Portions:
    """One speaker's audio, divided by purpose. All samples are at 16 kHz.

    Attributes:
        enrolment: What the system knows the speaker by: one session.
        overheard: What an attacker has of the speaker.
        utterances: Natural trials, and what the speaker says as the source of an attack.
        one_session: All three come from the same session.
    """

    speaker: str
    sex: str
    enrolment: Floats
    overheard: Floats
    utterances: Sequence[Floats]
    one_session: bool


def by_speaker(sessions: Sequence[Session]) -> list[list[Session]]:
    """Group sessions by speaker, in the order in which the speakers first appear."""
    found = defaultdict(list)
    for session in sessions:
        found[session.speaker].append(session)
    return list(found.values())


def share_out(sessions: Sequence[Session]) -> Portions:
    """Divide one speaker's sessions into portions.

    The first session is the enrolment or, where it is the only one, its first third is.

    Raises:
        UnsuitableError: Too little speech is left besides the enrolment.
    """
    first = sessions[0]
    own = [source for each in sessions if each.name == first.name for source in each.sources]
    other = [source for each in sessions for source in each.sources if source not in own]
    if other:
        enrolment, rest = _joined(own, _LONGEST_S), _joined(other, _LONGEST_S)
    else:
        whole = _joined(own, 2 * _LONGEST_S)
        enrolment, rest = np.split(whole, [len(whole) // 3])
    speech: Integers = np.empty(0, int)
    if len(rest):
        speech = Item(read_audio((rest, RATE_HZ))).speech_indices
    if len(speech) < LEAST_SPEECH_S * FRAMES_PER_S:
        raise UnsuitableError(
            f"{first.speaker}: has {len(speech) // FRAMES_PER_S} s of speech besides the "
            f"enrolment, and {LEAST_SPEECH_S} s is needed. Add recordings."
        )
    length = _UTTERANCE_S * FRAMES_PER_S
    count = min(int(_UTTERANCE_SHARE * len(speech) / length), _MOST_UTTERANCES)
    pieces = np.split(rest, HOP * speech[length * np.arange(1, count + 1)])
    return Portions(
        speaker=first.speaker,
        sex=first.sex,
        enrolment=enrolment,
        overheard=pieces[-1],
        utterances=pieces[:-1],
        one_session=not other,
    )


def _joined(sources: Sequence[Source], longest_s: float) -> Floats:
    """Return the samples of the distinct recordings end to end, up to `longest_s` seconds."""
    pieces, seen, left_s = [], set(), longest_s
    for source in sources:
        recording = read_voice(source, embedder_for({}, exact=True))
        if recording.identity in seen:
            continue
        seen.add(recording.identity)
        pieces.append(recording.samples(left_s))
        left_s -= len(pieces[-1]) / RATE_HZ
        if left_s < 1:
            break
    return np.concatenate(pieces)
