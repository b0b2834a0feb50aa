"""Where the benchmarks find their material, and how they print it."""

import argparse
import csv
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from training.corpora import read_manifest
from voxweigh.tables import write_table

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
CORPORA = SHARED / "corpora"
LIBRISPEECH = CORPORA / "librispeech"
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
    """Return the folder of the yardstick's trials, made on first use.

    Only librispeech has separate sessions, so the other corpora's trials lie within one.
    """
    folder = CACHE / "trials" / f"{corpus}-{split}"
    if not (folder / CONDITIONS[-1] / "trials.csv").exists():
        manifest = CORPORA / corpus / "manifest.csv"
        if corpus == "emodb":  # its other sessions are acted emotions
            calm = [r for r in manifest_rows(corpus, split) if r["session"].endswith("neutral")]
            lines = [{**each, "path": CORPORA / corpus / each["path"]}.values() for each in calm]
            write_table(manifest := folder / "manifest.csv", list(calm[0]), map(list, lines))
            manifest.write_text(manifest.read_text("utf-8-sig"), "utf-8")
        command = [sys.executable, SHARED / "bench" / "make_trials.py", manifest, folder]
        within = [] if corpus == "librispeech" else ["--within-session"]
        subprocess.run([*command, "--split", split, *within], check=True)
    return folder


def trial_rows(folder: Path, every: int = 1) -> list[dict]:
    """Return the trials in one condition's folder, among every so many of its numbered files."""
    with (folder / "trials.csv").open(newline="", encoding="utf-8") as file:
        trials = list(csv.DictReader(file))
    return [
        trial
        for trial in trials
        if all(int(Path(trial[side]).stem) % every == 0 for side in ("questioned", "known"))
    ]


def calls_folder(split: str) -> Path:
    """Return the folder of two-party calls and their RTTM files, made on first use."""
    return _made("make_calls.py", CACHE / "calls" / split, split)


def traps_folder(split: str) -> Path:
    """Return the folder of the traps' trials, made on first use."""
    return _made("make_traps.py", CACHE / "traps" / split, split)


def _made(script: str, folder: Path, split: str) -> Path:
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        command = [sys.executable, SHARED / "bench" / script, LIBRISPEECH / "manifest.csv", partial]
        subprocess.run([*command, "--split", split], check=True)
        partial.rename(folder)
    return folder


def manifest_rows(corpus: str, split: str) -> list[dict]:
    """Return the rows of a corpus's `train` or `test` split, or `all` of them."""
    return read_manifest(CORPORA / corpus, split)


def two_sessions(split: str) -> list[dict]:
    """Return the rows of the first two sessions of each librispeech speaker who has two."""
    sessions = defaultdict(lambda: defaultdict(list))
    for each in manifest_rows("librispeech", split):
        sessions[each["speaker"]][each["session"]].append(each)
    returning = [list(own.values())[:2] for own in sessions.values() if len(own) > 1]
    return [each for both in returning for session in both for each in session]


def clocked(work: Callable, *arguments: object) -> tuple:
    """Return the result of `work(*arguments)`, and the CPU seconds that it took."""
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def timed(*command: object, repeats: int = 1, **environment: object) -> tuple[float, float]:
    """Return a command's shortest wall time in seconds, and that run's peak memory in GB."""
    settings = os.environ | {name: str(value) for name, value in environment.items()}
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    runs = [subprocess.check_output(launch, env=settings, text=True) for _ in range(repeats)]
    return min(tuple(map(float, run.split())) for run in runs)


def row(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*titles: str) -> None:
    """Start a Markdown table."""
    print()
    row(*titles)
    row(*["---"] * len(titles))


def run_parts(parser: argparse.ArgumentParser, *parts: Callable) -> None:
    """Call the parts that the command line names, or all. Each gets the parser's other options."""
    named = {part.__name__: part for part in parts}
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(named))
    args = parser.parse_args()
    if unknown := set(args.parts) - set(named):
        parser.error(f"there is no part {min(unknown)}")
    for name in args.parts or named:
        named[name](args)
