"""Where the benchmarks find their material, and how they print it."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
CACHE = ROOT / ".cache"
VOXWEIGH = Path(sys.executable).with_name("voxweigh")
CONDITIONS = ("clean", "phone-3s", "case")


def trials_folder(corpus: str, split: str) -> Path:
    """The yardstick's trials, made on first use. Only librispeech has separate sessions."""
    folder = CACHE / "trials" / f"{corpus}-{split}"
    if not (folder / CONDITIONS[-1] / "trials.csv").exists():
        manifest = SHARED / "corpora" / corpus / "manifest.csv"
        command = [sys.executable, SHARED / "bench" / "make_trials.py", manifest, folder]
        within = [] if corpus == "librispeech" else ["--within-session"]
        subprocess.run([*command, "--split", split, *within], check=True)
    return folder


def manifest_rows(corpus: str, split: str) -> list[dict]:
    with (SHARED / "corpora" / corpus / "manifest.csv").open(newline="", encoding="utf-8") as file:
        return [each for each in csv.DictReader(file) if split in (each["split"], "all")]


def timed(*command: object, repeats: int = 1, **environment: object) -> tuple[float, float]:
    """A command's shortest wall time in seconds, and its peak memory in GB."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        settings = os.environ | {name: str(value) for name, value in environment.items()}
        process = subprocess.Popen(list(map(str, command)), env=settings, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 2**20))
    return min(runs)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
