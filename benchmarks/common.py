"""Where the benchmarks find their material, and how they print it."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
CACHE = ROOT / ".cache"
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


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
