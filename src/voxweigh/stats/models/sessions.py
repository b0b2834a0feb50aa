"""A two-level model in which a recording, not a token, is the observation.

The tokens of one recording share its day and its channel, so a hundred of them do not fix a voice
a hundred times as well. Here the within-speaker covariance is that of recordings' means.
"""

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.stats.models.mvkd import Mvkd, source_means

_PRIOR_RECORDINGS = 8
_LEAST_BETWEEN = 0.02
_FEWEST_TO_CHOOSE = 12  # speakers


def fit_recordings(means: Floats, weights: Floats, speakers: Integers, kernels: int) -> Mvkd:
    """Fit an MVKD model in which each recording's mean is one observation.

    Args:
        means: Shape (recordings, features).
        weights: How many observations each recording is worth.
        speakers: Each recording's speaker.
        kernels: The most speakers to keep as kernels.
    """
    speaker_means, within, between = _covariances(means, weights, speakers)
    model = Mvkd.of(speaker_means, within, between)
    kept = np.random.default_rng(0).permutation(len(speaker_means))[:kernels]
    return Mvkd(
        model.centre, model.axes, np.maximum(model.between, _LEAST_BETWEEN), model.kernels[kept]
    )


def choose_features(means: Floats, weights: Floats, speakers: Integers) -> Integers:
    """Return the features that are left by backward elimination.

    Features are dropped one by one while that raises the mean same-speaker ln LR of unseen
    speakers. Each half of the speakers judges a Gaussian model of the other half. The arguments are
    those of `fit_recordings`.
    """
    kept = np.arange(means.shape[1])
    speakers = np.unique(speakers, return_inverse=True)[1]
    if speakers.max() + 1 < _FEWEST_TO_CHOOSE:
        return kept
    halves = []
    for half in (speakers % 2 == 0, speakers % 2 == 1):
        model = fit_recordings(means[half], weights[half], speakers[half] // 2, 1)
        inverse_axes = np.linalg.inv(model.axes)
        # A pair's difference and sum from one speaker, and either of them from two.
        halves.append([inverse_axes.T * (1 + n * model.between) @ inverse_axes for n in (0, 2, 1)])
    covariances = np.array(halves)

    def expected_ln_lr(subsets: Integers) -> Floats:
        model = covariances[:, :, subsets[:, :, None], subsets[:, None, :]]
        seen = model[::-1].copy()
        seen[:, 2] = (seen[:, 0] + seen[:, 1]) / 2
        costs = np.linalg.slogdet(model)[1] + (np.linalg.inv(model) * seen).sum(axis=(-1, -2))
        return np.asarray((2 * costs[:, 2] - costs[:, 0] - costs[:, 1]).sum(axis=0))

    best = expected_ln_lr(kept[None])[0]
    while len(kept) > 2:
        subsets = np.stack([np.delete(kept, at) for at in range(len(kept))])
        found = expected_ln_lr(subsets)
        if found.max() <= best:
            break
        kept, best = subsets[found.argmax()], found.max()
    return kept


def _covariances(
    means: Floats, weights: Floats, speakers: Integers
) -> tuple[Floats, Floats, Floats]:
    """Return the speakers' means, and the covariances within and between speakers.

    Both are shrunk toward the diagonal, so that few speakers suffice.
    """
    speakers = np.unique(speakers, return_inverse=True)[1]
    speaker_means, total_weights = source_means(means, speakers, weights)
    prior = _PRIOR_RECORDINGS * np.diag(means.var(axis=0) / 2 + 1e-9)
    residuals, spread = means - speaker_means[speakers], speaker_means - speaker_means.mean(axis=0)
    within = (residuals.T * weights) @ residuals + prior
    within /= len(means) - len(speaker_means) + _PRIOR_RECORDINGS
    between = (spread.T @ spread + prior) / (len(speaker_means) - 1 + _PRIOR_RECORDINGS)
    return speaker_means, within, between - within * np.mean(1 / total_weights)
