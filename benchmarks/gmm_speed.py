"""Gaussian mixtures beside scikit-learn, on one core: python -m benchmarks.gmm_speed [FILES]

Both get the `gmm` system's float32 frames of LibriSpeech, and run 8 full passes of EM.
"""

import copy
import sys
import warnings

import numpy as np
from scipy.special import logsumexp
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks.common import LIBRISPEECH, clocked, header, row, two_sessions
from voxweigh.audio.recording import read_audio
from voxweigh.features.item import Item
from voxweigh.stats.metrics import measure
from voxweigh.stats.models.gmm import Mixture, train_mixture
from voxweigh.systems.gmm import COMPONENTS, RELEVANCE, gmm_frames

PASSES = 8
PROBE_FRAMES = 1000


def frames_of(files: list[dict]) -> list[np.ndarray]:
    """Return the `gmm` system's frames of each manifest row."""
    items = (Item(read_audio(LIBRISPEECH / each["path"])) for each in files)
    return [np.concatenate(list(gmm_frames(item))) for item in items]


def peer_trials(peer: GaussianMixture, probes: list, knowns: list) -> np.ndarray:
    """Return scikit-learn's exact mean ln LR of each probe under each MAP-adapted model."""
    models = []
    for frames in knowns:
        shares = peer.predict_proba(frames)
        models.append(copy.copy(peer))
        counts = shares.sum(axis=0)[:, None] + RELEVANCE
        models[-1].means_ = (shares.T @ frames + RELEVANCE * peer.means_) / counts
    scores = [[model.score(frames) for model in models] for frames in probes]
    return np.array(scores) - [[peer.score(frames)] for frames in probes]


def own_trials(mixture: Mixture, probes: list, knowns: list) -> np.ndarray:
    """Return the same to first order, with each frame held to the background's top components."""
    offsets = np.array([mixture.adapted_offsets(mixture.statistics(k), RELEVANCE) for k in knowns])
    scores = []
    for frames in probes:
        found = mixture.statistics(frames)
        centred = (found.sums - found.counts[:, None] * mixture.means) / np.sqrt(mixture.variances)
        scores.append(np.tensordot(offsets, centred) / len(frames))
    return np.array(scores)


def report(work: str, theirs: float, ours: float, quality: str) -> None:
    row(work, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}×", quality)


def main(count: int = 60) -> None:
    training = np.concatenate(frames_of(two_sessions("train")[::2][:count]))
    files = two_sessions("test")[:count]
    knowns = frames_of(files)
    unseen = np.concatenate(knowns[::4])
    header("Work", "scikit-learn, s", "voxweigh, s", "Ratio", "Quality: scikit-learn, voxweigh")
    mixture, ours = clocked(lambda: train_mixture(training, COMPONENTS, iterations=PASSES))
    fit = logsumexp(mixture.log_densities(unseen), axis=1).mean()
    for start in ("random_from_data", "kmeans"):
        peer = GaussianMixture(
            COMPONENTS, covariance_type="diag", tol=0, max_iter=PASSES, init_params=start
        ).set_params(random_state=0, reg_covar=1e-3)
        theirs = clocked(lambda peer=peer: peer.fit(training))[1]
        work = f"Training on {len(training):,} frames, against its `{start}` start"
        report(work, theirs, ours, f"held-out ln density {peer.score(unseen):.2f}, {fit:.2f}")
    shared = Mixture(peer.weights_, peer.means_, peer.covariances_)
    theirs = clocked(lambda: [peer.predict_proba(k).T @ k for k in knowns])[1]
    ours = clocked(lambda: [shared.statistics(k) for k in knowns])[1]
    report(f"Statistics of {len(knowns)} recordings", theirs, ours, "")
    probes = [frames[:PROBE_FRAMES] for frames in knowns]
    exact, theirs = clocked(lambda: peer_trials(peer, probes, knowns))
    fast, ours = clocked(lambda: own_trials(shared, probes, knowns))
    speaker, session = (np.array([each[part] for each in files]) for part in ("speaker", "session"))
    apart = session[:, None] != session
    rates = [measure(s[apart], (speaker[:, None] == speaker)[apart]).eer for s in (exact, fast)]
    work = f"Enrolling {len(knowns)} models and scoring {exact.size:,} trials of 10 s"
    report(work, theirs, ours, "EER {:.1%}, {:.1%}".format(*rates))


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:2]))
