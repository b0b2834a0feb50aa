"""HMM scoring beside hmmlearn, and how fast `hmm` takes in audio: python -m benchmarks.hmm_speed

One core, by processor time. Both score the same word segments against the same models.
"""

import numpy as np
from hmmlearn.hmm import GMMHMM, GaussianHMM
from threadpoolctl import threadpool_limits

from benchmarks.common import CORPORA, clocked, header, manifest_rows, row
from training.digits import WORDS
from voxweigh.audio.recording import read_audio
from voxweigh.audio.source import Source
from voxweigh.features.item import Item
from voxweigh.features.segments.words import words_of
from voxweigh.stats.models.hmm import Hmms, best_path_scores
from voxweigh.systems.hmm.system import HmmSystem

WORD, SEGMENTS = "seven", 200


def peer_of(model: Hmms):
    """Return the model in hmmlearn, whose last state cannot be left and need not be reached."""
    states, components, features = model.means.shape
    means, variances = model.means.astype(float), model.variances.astype(float)
    if components == 1:
        peer = GaussianHMM(states)
        peer.means_, peer.covars_ = means[:, 0], variances[:, 0]
    else:
        peer, weights = GMMHMM(states, components), model.weights.astype(float)
        peer.means_, peer.covars_ = means, variances
        peer.weights_ = weights / weights.sum(axis=1, keepdims=True)
    stay = np.append(model.stay[:-1].astype(float), 1)
    peer.n_features, peer.startprob_ = features, np.eye(states)[0]
    peer.transmat_ = np.diag(stay) + np.diag(1 - stay[:-1], 1)
    return peer


def scoring_row(title: str, model: Hmms, segments: list) -> None:
    """Print both libraries' speeds on these segments, and how far their scores differ."""
    peer, sizes = peer_of(model), [len(each) for each in segments]
    best_path_scores(model, segments[:1])
    ours, batched_s = clocked(best_path_scores, model, segments)
    _, single_s = clocked(lambda: [best_path_scores(model, [each]) for each in segments])
    _, peer_s = clocked(peer.decode, np.concatenate(segments), sizes)
    last, gaps = len(model.stay) - 1, []
    for own, (score, path) in zip(ours[:, 0], map(peer.decode, segments), strict=True):
        if stays := np.count_nonzero(path == last):
            leaving = (stays - 1) * np.log(model.stay[last]) + np.log(1 - model.stay[last])
            gaps.append(abs(own - score - leaving) / len(path))
    rates = (f"{sum(sizes) / seconds / 1e6:.2f}" for seconds in (peer_s, single_s, batched_s))
    row(title, *rates, f"{peer_s / batched_s:.1f}×", f"{np.median(gaps):.0e}")


def main() -> None:
    system = HmmSystem({})
    rows = [r for r in manifest_rows("an4", "all") if set(words_of(r["text"])) <= set(WORDS)]
    audio_s = sum(float(each["duration_s"]) for each in rows)

    def take_in(prompted: bool) -> list:
        sources = [
            Source(CORPORA / "an4" / r["path"], text=r["text"] if prompted else "") for r in rows
        ]
        return [system.probe_of(system.extract(Item(read_audio(s)), exact=True)) for s in sources]

    with threadpool_limits(1):
        probes, prompted_s = clocked(take_in, True)
        _, free_s = clocked(take_in, False)
        word, models = system.vocabulary.words.index(WORD), system.vocabulary.recogniser
        segments = []
        for probe in probes:
            pieces = np.split(probe["frames"].astype(np.float32), probe["starts"][1:])
            segments += [p for said, p in zip(probe["words"], pieces, strict=False) if said == word]
        segments = (segments * SEGMENTS)[:SEGMENTS]
        mixture = models.chain(models.states_of(word))
        single = Hmms(
            lengths=mixture.lengths,
            stay=mixture.stay,
            weights=np.ones_like(mixture.weights[:, :1]),
            means=mixture.means[:, :1],
            variances=mixture.variances[:, :1],
        )
        headings = ("hmmlearn", "voxweigh, singly", "voxweigh, batched", "Ratio", "Gap a frame")
        header("Million frames a second", *headings)
        scoring_row("10 states of 4 Gaussians", mixture, segments)
        scoring_row("10 states of 1 Gaussian", single, segments)
    print(
        f"\nFrom files to probes: {audio_s / prompted_s:.0f} times real time with the text, "
        f"{audio_s / free_s:.0f} without."
    )


if __name__ == "__main__":
    main()
