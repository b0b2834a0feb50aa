"""Placing the changes of speaker more finely than a track of embeddings can.

An embedding hears a second or so, and blurs a short turn. A Gaussian on each speaker's own frames
is a poor judge of who speaks, but a sharp one of when that changes. Their evidence is added.
"""

from collections.abc import Callable

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.stats.clustering import best_path, renumbered

STEP = 5  # frames that are given to one speaker together

_ROUNDS = 3
_SWITCH_COSTS = (16, 1)  # in running speech, and in a long pause
_FOLDS, _FOLD_FRAMES = 5, 100
_PRIOR_MEAN_FRAMES, _PRIOR_COVARIANCE_FRAMES = 30, 300
_MOST_FITTED_FRAMES = 6000
_MOST_AGAINST = 6  # nats that one frame can count against a speaker


def resegmented(
    speakers: Integers,
    cepstra: Floats,
    track_scores: Callable[[Integers], Floats],
    pauses: Floats,
    fewest: int = 1,
) -> Integers:
    """Return a speaker for each frame, after some rounds of modelling each and decoding again.

    Args:
        speakers: Each frame's speaker so far, numbered from 0.
        cepstra: Shape (frames, coefficients).
        track_scores: Given such speakers, the embeddings' evidence in nats, (steps, speakers).
        pauses: From 0 to 1, how much of a pause lies before each step.
        fewest: A round that would leave fewer speakers is not taken.
    """
    costs = _SWITCH_COSTS[0] + (_SWITCH_COSTS[1] - _SWITCH_COSTS[0]) * pauses
    for _ in range(_ROUNDS):
        if not speakers.max():
            break
        scores = track_scores(speakers) + _step_means(gaussian_scores(cepstra, speakers))
        path = renumbered(best_path(scores, costs))
        if path.max() + 1 < fewest:
            break
        speakers = np.repeat(path, STEP)[: len(speakers)]
    return speakers


def gaussian_scores(cepstra: Floats, speakers: Integers) -> Floats:
    """Return each frame's log likelihood under each speaker, less the best: (frames, speakers).

    The Gaussians that judge a second of speech were fitted without it, so that no frame vouches
    for its own label. Each is shrunk toward the whole recording's.
    """
    folds = np.arange(len(cepstra)) // _FOLD_FRAMES % _FOLDS
    cepstra = cepstra - cepstra.mean(axis=0)
    pooled = cepstra.T @ cepstra / len(cepstra) + 1e-3 * np.eye(cepstra.shape[1])
    scores = np.zeros((len(cepstra), speakers.max() + 1), np.float32)
    for fold in np.unique(folds):
        judged = cepstra[folds == fold]
        for speaker in range(scores.shape[1]):
            rows = np.flatnonzero((folds != fold) & (speakers == speaker))
            own = cepstra[rows[:: len(rows) // _MOST_FITTED_FRAMES + 1]]
            scores[folds == fold, speaker] = _log_likelihoods(judged, own, pooled)
    scores -= scores.max(axis=1, keepdims=True)
    return np.maximum(scores, -_MOST_AGAINST, out=scores)


def _log_likelihoods(judged: Floats, own: Floats, pooled: Floats) -> Floats:
    mean = own.sum(axis=0) / (len(own) + _PRIOR_MEAN_FRAMES)
    scatter = (own - mean).T @ (own - mean) + _PRIOR_COVARIANCE_FRAMES * pooled
    root = np.linalg.cholesky(scatter / (len(own) + _PRIOR_COVARIANCE_FRAMES))
    whitened = (judged - mean) @ np.linalg.inv(root).T.astype(np.float32)
    found: Floats = -0.5 * np.vecdot(whitened, whitened) - np.log(root.diagonal()).sum()
    return found


def _step_means(scores: Floats) -> Floats:
    means: Floats = np.add.reduceat(scores, np.arange(0, len(scores), STEP)) / STEP
    return means
