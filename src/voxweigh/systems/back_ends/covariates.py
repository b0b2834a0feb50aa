"""What explains a phonetic measure besides the voice: the channel, and the session."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.features.conditions import Conditions, handicaps
from voxweigh.systems.protocol import Member, Sample

_FEWEST_RETURNING = 8


def numbered_speakers(members: Sequence[Member]) -> tuple[Integers, Mask]:
    """Return each member's speaker, from 0, and whether that speaker has several sessions.

    Where few speakers do, any speaker with several recordings counts.
    """
    names, speakers = np.unique([member.speaker for member in members], return_inverse=True)
    sessions = Counter(speaker for speaker, _ in {(m.speaker, m.session) for m in members})
    returning = np.array([sessions[name] > 1 for name in names.tolist()])
    if returning.sum() < _FEWEST_RETURNING:
        returning = np.bincount(speakers) > 1
    return speakers, returning[speakers]


def channel_terms(samples: Sequence[Sample]) -> Floats:
    """Return regressors that describe each sample's channel, shape (samples, 10). The first is 1.

    The lowest frequency is left out: in a wide band it is the voice's own F0.
    """
    return np.array([_terms(sample.conditions) for sample in samples], np.float32)


def _terms(conditions: Conditions) -> list[float]:
    narrow, noise, echo, short, gsm, celp, babble, *_ = handicaps(conditions).tolist()
    return [1, narrow, noise, echo, short, short**2, gsm, celp, babble, narrow * noise]
