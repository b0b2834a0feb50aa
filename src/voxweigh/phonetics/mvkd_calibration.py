"""Calibrating raw MVKD ratios, with a pair's own sources left out of its calibration."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.profiles.validation import BoundedMetrics, measure_bounded, supported_bounds
from voxweigh.stats.crossvalidation import FOLDS, cllr_interval
from voxweigh.stats.folds import NO_FOLD, Split, leave_speakers_out
from voxweigh.stats.fusion import KAPPA, Fuser
from voxweigh.stats.metrics import LN10, Metrics, measure

FEWEST_SOURCES = 10


@dataclass(frozen=True)
class SourcePairs:
    """Raw ln LRs with their two sources' numbers. `within_session` is None where it is unknown."""

    ln_lr: Floats
    speakers: Integers
    origin: str
    within_session: bool | None

    @property
    def same(self) -> Mask:
        same: Mask = self.speakers[:, 0] == self.speakers[:, 1]
        return same

    @property
    def suffice(self) -> bool:
        """Whether enough sources, in enough folds, have trials of both kinds."""
        sources = np.unique(self.speakers[self.same])
        others = self.speakers[~self.same] % FOLDS
        blocks = np.unique(np.sort(others, axis=1), axis=0)
        return (
            len(sources) >= FEWEST_SOURCES
            and len(np.unique(sources % FOLDS)) > 2
            and all(
                (~np.isin(blocks, (a, b)).any(axis=1)).any() for a, b in np.ndindex(FOLDS, FOLDS)
            )
        )


@dataclass(frozen=True)
class Checked:
    """The cross-validated performance of the calibrated LRs.

    Attributes:
        bounded: Of the LRs as they are given, within `bounds`.
        metrics, cllr_interval: The same before bounding, as other tools measure them.
        log10_lr, same: The validation's trials, before bounding.
        sources: How many sources gave them.
    """

    bounded: BoundedMetrics
    metrics: Metrics
    cllr_interval: tuple[float, float]
    raw_cllr: float
    bounds: tuple[float, float]
    calibrated_on: str
    within_session: bool | None
    sources: int
    log10_lr: Floats = field(repr=False)
    same: Mask = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        names = "cllr_interval", "raw_cllr", "bounds", "calibrated_on", "within_session"
        own = {name: getattr(self, name) for name in names}
        return vars(self.metrics) | own | {"bounded": asdict(self.bounded)}


def calibrated(trials: SourcePairs, ln_lr: Floats, speakers: Integers) -> tuple[Floats, Checked]:
    """Return bounded log10 LRs for the raw `ln_lr` of some pairs, and their validation.

    Args:
        trials: Those to calibrate on, which must `suffice`.
        speakers: Each pair's two sources, with -1 for one that is in no trial.
    """
    same, folds = trials.same, trials.speakers % FOLDS
    sources = len(np.unique(trials.speakers))
    regularisation = KAPPA / (2 * sources)

    def applied(raw: Floats, people: Integers) -> Floats:
        def predict(split: Split) -> Floats:
            inputs, labels = _tamed(trials.ln_lr[split.training]), same[split.training]
            fuser = Fuser.fit(inputs, labels, regularisation=regularisation)
            return fuser(_tamed(raw[split.tested]))

        own_folds = np.where(people < 0, NO_FOLD, people % FOLDS)
        return leave_speakers_out(own_folds, predict, training_folds=folds)

    tested = applied(trials.ln_lr, trials.speakers)
    bounds = supported_bounds(tested, trials.speakers, np.arange(2 * len(same)).reshape(-1, 2))
    return np.clip(applied(ln_lr, speakers) / LN10, *bounds), Checked(
        bounded=measure_bounded(tested, same, bounds, trials.speakers),
        metrics=measure(tested, same),
        cllr_interval=cllr_interval(tested, trials.speakers),
        raw_cllr=measure(trials.ln_lr, same).cllr,
        bounds=bounds,
        calibrated_on=trials.origin,
        within_session=trials.within_session,
        sources=sources,
        log10_lr=tested / LN10,
        same=same,
    )


def _tamed(ln_lr: Floats) -> Floats:
    """Raw ratios run to 10 to the power of -300, and a few such would set the slope alone."""
    return np.arcsinh(ln_lr[:, None])
