"""The tasks behind practising an imitation."""

import math
from collections.abc import Sequence

import voxweigh
from voxweigh.audio.source import Source
from voxweigh.audit.scores import unbounded_scores
from voxweigh.errors import UnsuitableError
from voxweigh.findings import refusal
from voxweigh.trials.exhibit import examine
from voxweigh.web.tasks import Form, Result
from voxweigh.web.tasks.reporting import reported, write_manifest


def feedback(attempt: Form, target: Sequence[Form]) -> Result:
    """Return the score that `imitation` reports. It keeps rising where an LR is at its bound."""
    profile = voxweigh.load_profile()
    own, *targets = (examine(Source(**form), profile.active) for form in (attempt, *target))
    for exhibit in (own, *targets):
        if reason := refusal(exhibit.findings):
            raise UnsuitableError(reason)
    score = unbounded_scores(profile, [own], [targets]).item()
    if math.isnan(score):
        raise UnsuitableError("No score: the target's own recording may have been picked up.")
    return {"score": score}


def imitation(takes: Sequence[Form]) -> Result:
    from voxweigh.report.imitation import imitation_document

    return reported(imitation_document(voxweigh.imitation(collect(takes)["manifest"])))


def collect(takes: Sequence[Form]) -> Result:
    """List a practice session's recordings as `imitation` reads them."""
    return {"manifest": write_manifest(takes, "stage")}
