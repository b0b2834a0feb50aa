"""Speed and memory of the main job beside its peers: python -m benchmarks.speed [PART...]

The peers are sherpa-onnx with the same weights, and release 0.1.0, which is installed from its
commit. Run it on an idle machine. All the ratios, in about five minutes:

    python -m benchmarks.speed batch single case population --every 2 --sessions 96
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import timeit
from collections import defaultdict
from collections.abc import Callable
from contextlib import chdir
from functools import wraps
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import voxweigh
from benchmarks.common import (
    CACHE,
    CONDITIONS,
    LIBRISPEECH,
    ROOT,
    header,
    manifest_rows,
    row,
    run_parts,
    timed,
    trial_rows,
    trials_folder,
)
from training.reference_encoder import onnx_export
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.home import models_folder
from voxweigh.stats.metrics import measure

RELEASE, RELEASE_COMMIT = "release 0.1.0", "aac6ac4b88c9a463db3e25bdd9e49236769cadb7"
ELUB = (
    "import numpy as np; from voxweigh.stats.bounds import elub; rng = np.random.default_rng(0); "
    "same = rng.random(10**7) < 0.1; elub(rng.normal(np.where(same, 4.5, -4.5), 3), same)"
)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float = 0.0
    peak_gb: float = 0.0

    def __str__(self) -> str:
        if not self.cpu_s:
            return f"{self.wall_s:.3g} s"
        return f"{self.wall_s:.3g} s, {self.cpu_s:.3g} CPU s, {self.peak_gb:.2f} GB"


def cost(*command: object, repeats: int = 1, **environment: object) -> Cost:
    """Return the cost of the quickest of so many runs of Python with these arguments."""
    runs = []
    for _ in range(repeats):
        before = os.times()
        wall_s, peak_gb = timed(sys.executable, *command, **environment)
        after = os.times()
        user_s = after.children_user - before.children_user
        runs.append(Cost(wall_s, user_s + after.children_system - before.children_system, peak_gb))
    return min(runs)


def ours(*arguments: object, **settings: object) -> Cost:
    return cost("-m", "voxweigh", *arguments, **settings)


def release(*arguments: object, **settings: object) -> Cost:
    """The same as `ours`, by release 0.1.0 with this environment's libraries."""
    folder = CACHE / RELEASE_COMMIT
    if not folder.exists():
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder]
        subprocess.run([*install, f"git+{ROOT.as_uri()}@{RELEASE_COMMIT}"], check=True)
    return ours(*arguments, PYTHONPATH=folder, **settings)


def sherpa(processes: int, threads: int, *inputs: object, repeats: int = 1) -> Cost:
    script = Path(__file__).with_name("sherpa_peer.py")
    return cost(script, onnx_export(), processes, threads, *inputs, repeats=repeats)


def line(job: str, own: Cost, peer: str = "", theirs: Cost | None = None) -> None:
    if theirs:
        row(job, own, f"{peer}: {theirs}", f"{theirs.wall_s / own.wall_s:.2f}")
    else:
        row(job, own, "", "")


def empty_home(name: str) -> Path:
    """Return a new home that holds only the models."""
    shutil.copytree(models_folder(), Path(name, models_folder().name))
    return Path(name).absolute()


def write_rows(name: str, rows: list[dict]) -> None:
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def write_trials(condition: str, every: int, copies: int = 1) -> int:
    """Write trials.csv from the test split, and return the number of its trials."""
    folder = trials_folder("librispeech", "test") / condition
    trials = [
        trial | {side: folder / trial[side] for side in ("questioned", "known")}
        for trial in trial_rows(folder, every)
    ]
    write_rows("trials.csv", trials * copies)
    return len(trials) * copies


def write_population(least_sessions: int | None = None) -> str:
    """Write people.csv from the train split, or from enough of its speakers, and describe it."""
    by_speaker = defaultdict(list)
    for each in manifest_rows("librispeech", "train"):
        by_speaker[each["speaker"]].append(each | {"path": LIBRISPEECH / each["path"]})
    rows, sessions = [], set()
    for own in by_speaker.values():
        if least_sessions is None or len(sessions) < least_sessions:
            rows += own
            sessions |= {each["session"] for each in own}
    write_rows("people.csv", rows)
    return f"{sum(float(each['duration_s']) for each in rows) / 60:.0f} minutes of population"


def cllr_in(name: str) -> float:
    """Return the Cllr of a table that `score` wrote. A refused trial counts as LR 1."""
    with Path(name).open(newline="", encoding="utf-8-sig") as file:
        trials = list(csv.DictReader(file))
    log10_lr = [float(trial["log10_lr"]) if trial["log10_lr"] else 0.0 for trial in trials]
    return voxweigh.evaluate(log10_lr, [trial["same_speaker"] == "1" for trial in trials]).cllr


def speech(row_number: int, seconds: int) -> np.ndarray:
    path = LIBRISPEECH / manifest_rows("librispeech", "test")[row_number]["path"]
    return np.resize(read_audio(path).samples(), seconds * RATE_HZ)


def batch(args: argparse.Namespace) -> None:
    count = write_trials("clean", args.every)
    for exact in (False, True):  # compiles the encoder, as the first run on a machine does
        voxweigh.score(ROOT / "examples" / "trials.csv", exact=exact)
    setups = {"2 processes": (2, 1), "2 threads": (1, 2)}
    theirs, name = min((sherpa(*how, "trials.csv"), name) for name, how in setups.items())
    peer = f"sherpa-onnx, {name}"
    fast = ours("score", "trials.csv", "-o", "fast.csv", repeats=2)
    line(f"`score`, {count:,} `clean` trials", fast, peer, theirs)
    exact = ours("score", "trials.csv", "-o", "exact.csv", "--exact")
    line("The same in float32, as without bf16", exact, peer, theirs)


def precision(args: argparse.Namespace) -> None:
    for condition in CONDITIONS:
        write_trials(condition, args.every)
        fast, slow = (voxweigh.score("trials.csv", exact=exact).log10_lr for exact in (False, True))
        gap = np.nanmax(np.abs(fast - slow))
        row(f"Largest gap between bf16 and float32, `{condition}`", f"{gap:.3f} in log10", "", "")


def many(args: argparse.Namespace) -> None:
    for copies in (1, 10):
        count = write_trials("clean", args.every, copies)
        found = ours("score", "trials.csv", "-o", f"{copies}.csv", "--profile", "classic")
        line(f"`score` with `classic`, {count:,} trials", found)


def single(args: argparse.Namespace) -> None:
    files = ["questioned.wav", "known.wav"]
    for path, number in zip(files, (0, 2), strict=True):
        soundfile.write(path, speech(number, 20), RATE_HZ)
    theirs = min(sherpa(1, threads, *files, repeats=4) for threads in (1, 2))
    cold = ours("compare", *files, repeats=6)
    line("`compare`, two 20 s files, new process", cold, "sherpa-onnx's bare cosine", theirs)
    earlier = release("compare", *files, repeats=6, VOXWEIGH_HOME=empty_home("earlier"))
    line("The same", cold, RELEASE, earlier)
    warm_s = min(timeit.repeat(lambda: voxweigh.compare(*files), number=1, repeat=4))
    line("The same from Python, loaded", Cost(warm_s))
    line("`--help`", ours("--help", repeats=5))


def long(args: argparse.Namespace) -> None:
    soundfile.write("known.wav", speech(2, 20), RATE_HZ)
    minute = speech(0, 60)
    for minutes in (24, 240):
        with soundfile.SoundFile("long.wav", "w", RATE_HZ, 1) as file:
            for _ in range(minutes):
                file.write(minute)
        found = ours("compare", "long.wav", "known.wav")
        line(f"`compare`, a recording of {minutes} minutes", found)


def case(args: argparse.Namespace) -> None:
    trials, size = trials_folder("librispeech", "test") / "case", write_population()
    command = ["compare", trials / "questioned/0000.wav", trials / "known/0002.wav"]
    command += ["--population", "people.csv", "--report"]
    home = empty_home("home")
    own = ours(*command, "case.pdf", VOXWEIGH_HOME=home)
    earlier = release(*command, "earlier.pdf", VOXWEIGH_HOME=empty_home("earlier"))
    line(f"A case with {size} and a PDF, from an empty cache", own, RELEASE, earlier)
    line("The same from the cache", ours(*command, "again.pdf", VOXWEIGH_HOME=home))


def population(args: argparse.Namespace) -> None:
    count, size = write_trials(args.condition, args.every), write_population(args.sessions)
    command = ["score", "trials.csv", "--population", "people.csv", "-o"]
    own = ours(*command, "own.csv", VOXWEIGH_HOME=empty_home("home"))
    earlier = release(*command, "earlier.csv", VOXWEIGH_HOME=empty_home("earlier"))
    line(f"`score`, {count:,} `{args.condition}` trials, {size}", own, RELEASE, earlier)
    row("Their Cllr", f"{cllr_in('own.csv'):.3f}", f"{RELEASE}: {cllr_in('earlier.csv'):.3f}", "")


def cohort(args: argparse.Namespace) -> None:
    trials = trials_folder("librispeech", "test") / "case"
    by_speaker = {each["speaker"]: each["path"] for each in manifest_rows("librispeech", "train")}
    write_rows("cohort.csv", [{"path": LIBRISPEECH / p} for p in [*by_speaker.values()][:15]])
    command = ["compare", trials / "questioned/0000.wav", trials / "known/0002.wav"]
    found = ours(*command, "--cohort", "cohort.csv", VOXWEIGH_HOME=empty_home("home"))
    line("A case with a cohort of 15 recordings, from an empty cache", found)


def metrics(args: argparse.Namespace) -> None:
    from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr as peer

    rng = np.random.default_rng(0)
    for millions in (1, 10):
        same = rng.random(millions * 10**6) < 0.1
        scores = rng.normal(np.where(same, 4.5, -4.5), 3)
        own_s, peer_s = (
            min(timeit.repeat(lambda f=f, a=scores, b=labels: f(a, b), number=1, repeat=2))
            for f, labels in ((measure, same), (peer, same.astype(int)))
        )
        line(f"Metrics of {millions} million scores", Cost(own_s), "llreval", Cost(peer_s))
    line("ELUB of 10 million scores, new process", cost("-c", ELUB))


def in_scratch_folder(part: Callable) -> Callable:
    @wraps(part)
    def run(args: argparse.Namespace) -> None:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            part(args)

    return run


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    parser.add_argument("--sessions", type=int, help="a smaller population for `population`")
    parser.add_argument("--condition", choices=CONDITIONS, default="clean", help="of `population`")
    header("Job", "voxweigh", "Peer", "Times as fast")
    parts = batch, precision, many, single, long, case, population, cohort, metrics
    run_parts(parser, *map(in_scratch_folder, parts))
