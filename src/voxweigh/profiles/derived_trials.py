"""Calibrating and validating a question that rests on several comparisons.

Pooled recordings and a named alternative each give one score, which is made from the unbounded
log LRs of ordinary comparisons. The same score is made from those comparisons' validation trials,
and is then calibrated, cross-validated and bounded like any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask, numbered, rows_by
from voxweigh.errors import UnsuitableError
from voxweigh.profiles.validation import Validation, distinct_pairs, validate_trials
from voxweigh.profiles.validation_trials import ValidationTrials
from voxweigh.stats.bounds import elub
from voxweigh.stats.crossvalidation import FOLDS
from voxweigh.stats.fusion import KAPPA, Fuser, held_out_ln_lr
from voxweigh.stats.metrics import LN10

_FEWEST_SPEAKERS = 10
_ALIKE_SHARE = 1 / 3  # of each speaker's rivals, who stand in for a named alternative
_TOO_FEW = (
    "Too few of the validation's trials can be combined to test this question. It needs a "
    "population with more speakers."
)


@dataclass(frozen=True)
class DerivedCalibration:
    """What takes a derived score to a bounded LR, with its validation.

    It has no `trials` where it leaves the score as it is, and borrows another validation.
    """

    fuser: Fuser
    bounds: tuple[float, float]
    validation: Validation
    trials: ValidationTrials | None

    def unbounded(self, score: float) -> float:
        """Return the log10 LR of a score, before bounding."""
        return float(self.fuser(np.array([[score]]))[0] / LN10)


def pooled_calibration(
    validations: Sequence[ValidationTrials], limits: tuple[float, float]
) -> DerivedCalibration:
    """Calibrate the mean log10 LR of several recordings of one voice against one known speaker.

    A pooled trial takes one trial from each recording's validation. All have the same questioned
    speaker and the same known model, and as many different sessions as that speaker can spare.

    Args:
        validations: For each recording, the scored trials behind its own comparison.
        limits: The widest log10 bounds to allow.
    """
    validations = [each.of(_with_a_session_spared(each)) for each in validations]
    models = 1 + max(int(each.samples[:, 1].max()) for each in validations)
    cells = [e.speakers[:, 0].astype(np.int64) * models + e.samples[:, 1] for e in validations]
    common = reduce(np.intersect1d, cells[1:], np.unique(cells[0]))
    members = []
    for turn, (trials, own_cells) in enumerate(zip(validations, cells, strict=True)):
        repeats = _rank_within(own_cells * (trials.sessions.max() + 1) + trials.sessions[:, 0])
        order = np.lexsort((trials.sessions[:, 0], repeats, own_cells))
        starts, ends = (np.searchsorted(own_cells[order], common, s) for s in ("left", "right"))
        members.append(trials.of(order[starts + turn % (ends - starts)]))
    if not len(common):
        raise UnsuitableError(_TOO_FEW)
    samples, sessions = (
        int(np.median(_distinct(np.column_stack(columns)[members[0].same])))
        for columns in (
            [each.samples[:, 0] for each in members],
            [each.sessions[:, 0] for each in members],
        )
    )
    title = (
        f"{len(members)} pooled recordings; a usual trial pools {samples}, from {sessions} of a "
        "speaker's sessions"
    )
    pooled = replace(
        members[0],
        scores=np.mean([each.unbounded for each in members], axis=0)[:, None],
        folds=members[0].speakers % FOLDS,
    )
    return _calibrated(pooled, title, limits, symmetric=False)


def alternative_calibration(
    first: ValidationTrials, second: ValidationTrials, limit: float
) -> DerivedCalibration:
    """Calibrate the difference between two named speakers' log10 LRs for one recording.

    Each trial sets a questioned sample's own speaker against a rival, once in either place. The
    rivals are the people most like that speaker, since a named alternative is often a relative.
    In the trials that are returned, the second speaker is the one who is named first.

    Args:
        first, second: The scored trials behind the recording's comparison with each speaker.
        limit: The widest log10 bound to allow, either way.
    """
    halves = []
    for own, rivals, first_speaks in ((first, second, True), (second, first, False)):
        own, rivals = own.of(own.same), rivals.of(_alike_rivals(rivals))
        rivals = rivals.of(np.isin(rivals.samples[:, 0], own.samples[:, 0]))
        order = np.argsort(own.samples[:, 0], kind="stable")
        starts, ends = (
            np.searchsorted(own.samples[order, 0], rivals.samples[:, 0], side)
            for side in ("left", "right")
        )
        own = own.of(order[starts + _rank_within(rivals.samples[:, 0]) % (ends - starts)])
        lead = (own.unbounded - rivals.unbounded)[:, None]
        folds = rivals.speakers % FOLDS
        if first_speaks:
            halves.append(replace(own, scores=lead, folds=folds))
        else:
            halves.append(replace(rivals, scores=-lead, folds=folds))
    columns = {
        name: np.concatenate([getattr(half, name) for half in halves]) for name in vars(first)
    }
    title = "a speaker against one of the people most like them"
    if len(_alike_rivals(first)) > (~first.same).sum() / 2:  # most samples meet only one or two
        title = "a speaker against another person"
    return _calibrated(ValidationTrials(**columns), title, (-limit, limit), symmetric=True)


def _calibrated(
    trials: ValidationTrials, title: str, limits: tuple[float, float], *, symmetric: bool
) -> DerivedCalibration:
    same = trials.same
    if len(np.unique(trials.speakers[same])) < _FEWEST_SPEAKERS or same.all():
        raise UnsuitableError(_TOO_FEW)
    regularisation = KAPPA / (2 * len(np.unique(trials.speakers)))
    ln_lr = held_out_ln_lr(trials.scores, same, trials.folds, regularisation=regularisation)
    if ln_lr is None:
        raise UnsuitableError(_TOO_FEW)
    speaker_pairs = distinct_pairs(trials.speakers[~same])
    session_pairs = min(distinct_pairs(trials.sessions[same]), speaker_pairs)
    if symmetric:  # either error needs an unusual pair of the true speaker's sessions
        lower, upper = elub(ln_lr, same, independent=(session_pairs, session_pairs))
        upper = min(-lower, upper)
        lower = -upper
    else:
        lower, upper = elub(ln_lr, same, independent=(session_pairs, speaker_pairs))
    bounds = max(lower, limits[0]), min(upper, limits[1])
    trials = replace(trials, unbounded=ln_lr / LN10, bounds=np.broadcast_to(bounds, (len(same), 2)))
    validation = validate_trials(title, trials.log10_lr * LN10, trials.speakers)
    if validation.cllr_interval[1] >= 1:
        raise UnsuitableError(
            f"For this question the method validates at Cllr {validation.cllr:.2f}, which within "
            "its interval is no better than giving no answer."
        )
    fuser = Fuser.fit(trials.scores, same, regularisation=regularisation)
    return DerivedCalibration(fuser, bounds, validation, trials)


def _with_a_session_spared(trials: ValidationTrials) -> Mask:
    """A same-speaker pool lacks its model's session, so a stranger's pool must lack one too."""
    kept = np.ones(len(trials.unbounded), bool)
    for rows in rows_by(trials.speakers[:, 0]):
        sessions = numbered(trials.sessions[rows, 0])
        if sessions.any():
            kept[rows] = sessions != trials.samples[rows, 1] % (sessions.max() + 1)
    return kept | trials.same


def _alike_rivals(trials: ValidationTrials) -> Integers:
    """Return the rows of each questioned sample's trials against those most like its speaker.

    Likeness is measured on the speaker's other sessions, so it says nothing of this sample's luck.
    """
    rows = np.flatnonzero(~trials.same)
    strangers = trials.of(rows)

    def totals(owners: Integers) -> tuple[Floats, Integers]:
        cells = numbered(
            owners.astype(np.int64) * (trials.speakers.max() + 1) + strangers.speakers[:, 1]
        )
        sums = np.bincount(cells, strangers.unbounded).astype(float)
        return sums[cells], np.bincount(cells)[cells]

    (all_sum, all_count), (own_sum, own_count) = map(
        totals, (strangers.speakers[:, 0], strangers.sessions[:, 0])
    )
    others = all_count - own_count
    likeness = np.where(others > 0, (all_sum - own_sum) / np.maximum(others, 1), -np.inf)
    order = np.argsort(-likeness, kind="stable")
    probes = numbered(strangers.samples[order, 0])
    alike = _rank_within(probes) < _ALIKE_SHARE * np.bincount(probes)[probes]
    return np.sort(rows[order[alike]])


def _rank_within(groups: Integers) -> Integers:
    """Return for each row how many earlier rows are in its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _distinct(rows: Integers) -> Integers:
    """Return how many different numbers each row holds."""
    return np.asarray(1 + np.count_nonzero(np.diff(np.sort(rows, axis=1), axis=1), axis=1))
