"""Speed and memory of the main job beside its peers: python -m benchmarks.speed [PART...]

Run it on an idle machine.
"""

import argparse
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import soundfile

import voxweigh
from benchmarks.common import (
    CONDITIONS,
    SHARED,
    VOXWEIGH,
    manifest_rows,
    row,
    timed,
    trials_folder,
)
from training.reference_encoder import onnx_export
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.encoders.catalogue import find_model
from voxweigh.stats.metrics import measure

LIBRISPEECH = SHARED / "corpora" / "librispeech"
ELUB = (
    "import numpy as np; from voxweigh.stats.bounds import elub; rng = np.random.default_rng(0); "
    "same = rng.random(10**7) < 0.1; elub(rng.normal(np.where(same, 4.5, -4.5), 3), same)"
)


def sherpa(processes: int, threads: int, *inputs: Path) -> list[object]:
    model = onnx_export()
    return [sys.executable, "-m", "benchmarks.sherpa_peer", model, processes, threads, *inputs]


def line(job: str, ours: tuple[float, float], peer: str = "", peer_s: float = 0) -> None:
    beside = [f"{peer}: {peer_s:.3g} s", f"{peer_s / ours[0]:.2f}"] if peer else ["", ""]
    row(job, f"{ours[0]:.3g} s", f"{ours[1]:.2f} GB" if ours[1] else "", *beside)


def batch(folder: Path) -> None:
    trials = trials_folder("librispeech", "test") / "clean" / "trials.csv"
    command = [VOXWEIGH, "score", trials, "-o", folder / "scores.csv"]
    voxweigh.score(Path(__file__).parents[1] / "examples" / "trials.csv")  # compiles the encoder
    setups = {"2 processes": (2, 1), "2 threads": (1, 2)}
    peer_s, name = min((timed(*sherpa(*how, trials))[0], name) for name, how in setups.items())
    line("`score`, `clean` trials", timed(*command, repeats=2), f"sherpa-onnx, {name}", peer_s)
    exact = timed(*command[:-1], folder / "exact.csv", "--exact")
    line("The same in float32, as without bf16", exact, f"sherpa-onnx, {name}", peer_s)
    for condition in CONDITIONS:
        listed = trials.parents[1] / condition / "trials.csv"
        fast, slow = (voxweigh.score(listed, exact=exact).log10_lr for exact in (False, True))
        gap = np.nanmax(np.abs(fast - slow))
        row(f"Largest gap between the two on `{condition}`: {gap:.3f} in log10 LR", *[""] * 4)


def many(folder: Path) -> None:
    trials = trials_folder("librispeech", "test") / "clean"
    header, *rows = (trials / "trials.csv").read_text().splitlines()
    for side in ("questioned", "known"):
        (folder / side).symlink_to(trials / side)
    for copies in (1, 10):
        (folder / "trials.csv").write_text("\n".join([header, *rows * copies]))
        command = [VOXWEIGH, "score", folder / "trials.csv", "-o", folder / "scores.csv"]
        line(
            f"`score` with `classic`, {len(rows) * copies:,} trials",
            timed(*command, "--profile", "classic"),
        )


def speech(row_number: int, seconds: int) -> np.ndarray:
    path = LIBRISPEECH / manifest_rows("librispeech", "test")[row_number]["path"]
    return np.resize(read_audio(path).samples(), seconds * RATE_HZ)


def single(folder: Path) -> None:
    files = [folder / "questioned.wav", folder / "known.wav"]
    for path, number in zip(files, (0, 2), strict=True):
        soundfile.write(path, speech(number, 20), RATE_HZ)
    peer_s = min(timed(*sherpa(1, threads, *files), repeats=4)[0] for threads in (1, 2))
    cold = timed(VOXWEIGH, "compare", *files, repeats=5)
    line("`compare`, two 20 s files, new process", cold, "sherpa-onnx's bare cosine", peer_s)
    warm_s = min(timeit.repeat(lambda: voxweigh.compare(*files), number=1, repeat=4))
    line("The same from Python, loaded", (warm_s, 0))
    line("`--help`", timed(VOXWEIGH, "--help", repeats=5))


def long(folder: Path) -> None:
    soundfile.write(folder / "known.wav", speech(2, 20), RATE_HZ)
    minute = speech(0, 60)
    for minutes in (24, 240):
        with soundfile.SoundFile(folder / "long.wav", "w", RATE_HZ, 1) as file:
            for _ in range(minutes):
                file.write(minute)
        found = timed(VOXWEIGH, "compare", folder / "long.wav", folder / "known.wav")
        line(f"`compare`, a recording of {minutes} minutes", found)


def case(folder: Path) -> None:
    home, trials = folder / "home", trials_folder("librispeech", "test") / "case"
    timed(VOXWEIGH, "models", "add", find_model("neural").path, VOXWEIGH_HOME=home)
    command = [VOXWEIGH, "compare", trials / "questioned/0000.wav", trials / "known/0002.wav"]
    command += ["--population", LIBRISPEECH / "manifest.csv", "--where", "split=train"]
    for job in ("A case with a 2-hour population and a PDF", "The same from the cache"):
        line(job, timed(*command, "--report", folder / "case.pdf", VOXWEIGH_HOME=home))


def metrics(folder: Path) -> None:
    from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr as peer

    rng = np.random.default_rng(0)
    for millions in (1, 10):
        same = rng.random(millions * 10**6) < 0.1
        scores = rng.normal(np.where(same, 4.5, -4.5), 3)
        ours_s, peer_s = (
            min(timeit.repeat(lambda f=f, a=scores, b=labels: f(a, b), number=1, repeat=2))
            for f, labels in ((measure, same), (peer, same.astype(int)))
        )
        line(f"Metrics of {millions} million scores", (ours_s, 0), "llreval", peer_s)
    line("ELUB of 10 million scores, new process", timed(sys.executable, "-c", ELUB))


PARTS = {part.__name__: part for part in (batch, many, single, long, case, metrics)}


def main(parts: list[str] | None = None) -> None:
    row("Job", "Time", "Memory", "Fastest peer", "Times as fast")
    row(*["---"] * 5)
    for name in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    main(parser.parse_args().parts)
