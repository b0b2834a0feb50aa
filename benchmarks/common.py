"""Where the benchmarks find their material, and how they print it."""

import csv
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
CACHE = ROOT / ".cache"
VOXWEIGH = Path(sys.executable).with_name("voxweigh")
# A child starts with its parent's peak memory, so a small process launches each timed command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 976_563)
sys.exit(done.stderr if done.returncode else 0)
"""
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
    settings = os.environ | {name: str(value) for name, value in environment.items()}
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    runs = [subprocess.check_output(launch, env=settings, text=True) for _ in range(repeats)]
    return min(tuple(map(float, run.split())) for run in runs)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
