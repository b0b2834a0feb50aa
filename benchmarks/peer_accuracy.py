"""Cllr of the best open peer on the yardstick's trials: python -m benchmarks.peer_accuracy

The peer is the plain cosine of whole recordings, from CAM++ as its makers run it: Kaldi's
filterbank without dither, less its mean, through their network in float32. It is calibrated by
logistic regression on the train split: on its `clean` trials, or, as an oracle, on trials that were
degraded exactly as the tested ones were. Embeddings are kept in .cache, so a run can be resumed.
"""

import argparse
import threading
from functools import cache, partial
from pathlib import Path

import kaldi_native_fbank as kaldi
import numpy as np

from benchmarks.common import CACHE, CONDITIONS, header, row, trial_rows, trials_folder
from training.reference_encoder import onnx_export
from voxweigh.arrays import unit_length
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.encoders.runtime import core
from voxweigh.parallel import cores, map_parallel
from voxweigh.stats.fusion import Fuser
from voxweigh.stats.metrics import measure
from voxweigh.storage import atomic_write, sha256

_LOADING = threading.Lock()


@cache
def network():
    settings = {"INFERENCE_PRECISION_HINT": "f32", "NUM_STREAMS": cores()}
    return core().compile_model(onnx_export(), "CPU", settings)


def filterbank(samples: np.ndarray) -> np.ndarray:
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins, options.mel_opts.high_freq = 0, 80, 0
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(RATE_HZ, samples)
    bank.input_finished()
    frames = np.stack([bank.get_frame(at) for at in range(bank.num_frames_ready)])
    return frames - frames.mean(axis=0)


def embedding(folder: Path, name: str) -> np.ndarray:
    kept = CACHE / "peer" / f"{sha256(folder / name)}.npy"
    if not kept.exists():
        with _LOADING:
            request = network().create_infer_request()
        frames = filterbank(read_audio(folder / name).samples())
        with atomic_write(kept) as file:
            np.save(file, unit_length(request.infer(frames[None])[0][0]))
    return np.load(kept)


@cache
def cosines(split: str, condition: str, every: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each trial's cosine as a column, and which trials are of one speaker."""
    folder = trials_folder("librispeech", split) / condition
    trials = trial_rows(folder, every)
    names = sorted({trial[side] for trial in trials for side in ("questioned", "known")})
    found = map_parallel(partial(embedding, folder), names, progress=f"{split} {condition}")
    vectors = dict(zip(names, found, strict=True))
    scores = [vectors[trial["questioned"]] @ vectors[trial["known"]] for trial in trials]
    same = np.array([trial["same_speaker"] == "1" for trial in trials])
    return np.array(scores, float)[:, None], same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    args = parser.parse_args()
    header("Condition", "Trials", "EER", "Cllr-min", "Cllr, clean-calibrated", "Cllr, oracle")
    for condition in args.conditions:
        scores, same = cosines("test", condition, args.every)
        clean, oracle = (
            measure(Fuser.fit(*cosines("train", source, args.every))(scores), same)
            for source in ("clean", condition)
        )
        costs = (f"{cost:.3f}" for cost in (oracle.cllr_min, clean.cllr, oracle.cllr))
        row(condition, f"{len(same):,}", f"{oracle.eer:.1%}", *costs)


if __name__ == "__main__":
    main()
