"""Calibrating, cross-validating and bounding any subset of systems on an examiner's population."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.errors import UnsuitableError
from voxweigh.profiles.fusions import validated_fusion
from voxweigh.profiles.profile import Fusion, Subset
from voxweigh.stats.calibration import Calibration
from voxweigh.stats.crossvalidation import Scorer, cross_validate
from voxweigh.stats.folds import fold_blocks
from voxweigh.stats.fusion import KAPPA, Fuser, PopulationCalibration
from voxweigh.stats.metrics import cllr

FEWEST_RETURNING = 12  # speakers with same-speaker trials

# Divided by the number of speakers. Dozens of weak streams would otherwise fit their quirks.
_STREAM_PENALTY = 0.5
_BUILT_IN_SHARES, _TOLERATED_LOSS = (0.6, 0.3), 0.05


def pooling_share(own_ln_lr: Floats, built_in_ln_lr: Floats, same: Mask) -> float:
    """Return the built-in calibration's share of the ln LR, from cross-validated trials.

    A few dozen speakers fit their own quirks, which their own trials cannot show. So the largest
    share is taken whose Cllr is all but as low as the best.
    """

    def cost(share: float) -> float:
        pooled = (1 - share) * own_ln_lr + share * built_in_ln_lr
        return cllr(pooled[same], pooled[~same])

    costs = {share: cost(share) for share in (*_BUILT_IN_SHARES, 0.0)}
    return max(
        s for s, found in costs.items() if found <= (1 + _TOLERATED_LOSS) * min(costs.values())
    )


@dataclass(frozen=True)
class PopulationCalibrator:
    """Makes the fusion of any subset of systems, from their held-out scores.

    Attributes:
        vectors: The names of the systems that have a vector.
        speakers, folds, sessions, samples: As in `ValidationTrials`.
        sexes, hears_sex: As for `validated_fusion`.
        built_in: For each system that may be pooled with its built-in calibration, that
            calibration and its ln LRs.
        variants: Collects the adaptation that cross-validation chose for each of `vectors`.
    """

    scorers: Mapping[str, Scorer]
    _: KW_ONLY
    vectors: set[str]
    speakers: Integers
    folds: Integers
    sessions: Integers
    samples: Integers
    known_recordings: Integers
    method: str
    title: str
    sexes: NDArray[np.str_]
    hears_sex: bool
    built_in: Mapping[str, tuple[Calibration, Floats]]
    highest_log10_lr: Callable[[Subset], float]
    variants: dict[str, int] = field(default_factory=dict)

    def __call__(self, subset: Subset) -> Fusion | None:
        """None where these systems together can score too few of the trials."""
        return self._fusion(subset) if self._scores_enough(subset) else None

    def _scores_enough(self, subset: Subset) -> bool:
        same = self.speakers[:, 0] == self.speakers[:, 1]
        scored = np.zeros(len(same), bool)
        for block, rows in fold_blocks(self.folds):
            scored[rows] = np.isfinite(self._scores(subset, block, rows)).all(axis=(1, 2))
        return len(np.unique(self.speakers[scored & same])) >= FEWEST_RETURNING

    def _scores(self, subset: Subset, left_out: frozenset[int], rows: Integers) -> Floats:
        return np.concatenate([self.scorers[name](left_out, rows) for name in subset], axis=1)

    def _fusion(self, subset: Subset) -> Fusion | None:
        same = self.speakers[:, 0] == self.speakers[:, 1]
        count, unpenalised = int(self.speakers.max()) + 1, len(self.vectors.intersection(subset))

        def fit(scores: Floats, labels: Mask) -> Fuser:
            penalties = np.zeros(scores.shape[1])
            penalties[unpenalised:-1] = _STREAM_PENALTY / count
            regularisation = KAPPA / (2 * count)
            return Fuser.fit(
                scores,
                labels,
                method=self.method,
                regularisation=regularisation,
                penalties=penalties,
            )

        scorer = partial(self._scores, subset)
        further_known = 1 - 1 / self.known_recordings[:, None]
        try:
            result = cross_validate(scorer, self.folds, same, fit, covariates=further_known)
        except UnsuitableError:
            return None
        if len(subset) == unpenalised == 1:
            self.variants[subset[0]] = int(result.variants[0])
        calibration = PopulationCalibration(**vars(result.fuser))
        ln_lr, scores = result.ln_lr, result.scores
        if len(subset) == 1 and subset[0] in self.built_in:
            built_in, built_in_ln_lr = self.built_in[subset[0]]
            if share := pooling_share(ln_lr, built_in_ln_lr, same):
                coefficients = np.append((1 - share) * calibration.coefficients, share)
                calibration = replace(calibration, coefficients=coefficients, built_in=built_in)
                ln_lr = (1 - share) * ln_lr + share * built_in_ln_lr
                scores = np.column_stack([scores, built_in_ln_lr])
        return validated_fusion(
            calibration,
            ln_lr,
            sexes=self.sexes,
            hears_sex=self.hears_sex,
            scores=scores,
            speakers=self.speakers,
            folds=self.folds,
            sessions=self.sessions,
            samples=self.samples,
            title=self.title,
            highest_log10_lr=self.highest_log10_lr(subset),
        )
