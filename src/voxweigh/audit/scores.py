"""Every recording against every speaker, by the path that `compare` takes."""

from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.findings import refusal
from voxweigh.population.basis import ProfileBasis
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import weigh
from voxweigh.trials.exhibit import Exhibit


def weigh_all(
    profile: Profile, questioned: Sequence[Exhibit], known: Sequence[Sequence[Exhibit]]
) -> tuple[Floats, Floats, list[str | None]]:
    """Weigh every questioned recording against every group of known recordings.

    Returns:
        The bounded and the unbounded log10 LRs, each of shape (questioned, known) and NaN where a
            trial was refused. Then, row after row in one list, each trial's refusal or None.
    """
    shape = len(questioned), len(known)
    pairs = np.indices(shape).reshape(2, -1).T
    weighed = weigh(ProfileBasis(profile), questioned, known, pairs, enrolled=True)
    reasons = [refusal(findings) for findings in weighed.findings]
    refused = [bool(reason) for reason in reasons]
    bounded, unbounded = np.where(refused, np.nan, [weighed.log10_lr, weighed.unbounded])
    return bounded.reshape(shape), unbounded.reshape(shape), reasons


def unbounded_scores(
    profile: Profile, questioned: Sequence[Exhibit], known: Sequence[Sequence[Exhibit]]
) -> Floats:
    """Return the log10 LRs of `weigh_all` without bounds. No validation supports their size."""
    return weigh_all(profile, questioned, known)[1]
