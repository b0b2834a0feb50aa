"""Six calls against two speakers, beside one such comparison: python -m benchmarks.whole_case

Each run has the population and the PDF, and starts from an empty cache.
"""

import argparse
import resource
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.common import LIBRISPEECH, header, manifest_rows, row, timed
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.home import models_folder
from voxweigh.tables import write_table

CALLS, CALL_S = 6, 60


def write_case(folder: Path) -> None:
    """Six test speakers each make a call, in 14 to 26 dB of noise. The first two are known."""
    sessions = defaultdict(lambda: defaultdict(list))
    for each in manifest_rows("librispeech", "test"):
        if each["sex"] == "m":
            sessions[each["speaker"]][each["session"]].append(LIBRISPEECH / each["path"])
    speakers = sorted((list(own.values()) for own in sessions.values()), key=len, reverse=True)
    rng, rows = np.random.default_rng(0), []
    for number, (first, *later) in enumerate(speakers[:CALLS], 1):
        speech = np.concatenate([read_audio(path).samples() for paths in later for path in paths])
        line = Channel(low_hz=300, high_hz=3400, snr_db=rng.uniform(14, 26), codec="alaw")
        call = simulate(speech[: CALL_S * RATE_HZ], line, rng)
        soundfile.write(folder / f"q{number}.wav", call, RATE_HZ)
        rows.append((f"q{number}.wav", "questioned", ""))
        if number <= 2:
            interview = np.concatenate([read_audio(path).samples() for path in first])
            soundfile.write(folder / f"k{number}.wav", interview, RATE_HZ)
            rows.append((f"k{number}.wav", "known", f"Speaker {number}"))
    write_table(folder / "case.csv", ["path", "role", "speaker"], rows)


def write_population(path: Path, minutes: float) -> float:
    """Take train speakers, those with several sessions first, and return the minutes listed."""
    by_speaker = defaultdict(list)
    for each in manifest_rows("librispeech", "train"):
        by_speaker[each["speaker"]].append(each)
    rows, total_s = [], 0.0
    for own in sorted(by_speaker.values(), key=lambda own: len(own) <= 2):
        if total_s < 60 * minutes:
            rows += [[LIBRISPEECH / e["path"], e["speaker"], e["session"], e["sex"]] for e in own]
            total_s += sum(float(each["duration_s"]) for each in own)
    write_table(path, ["path", "speaker", "session", "sex"], rows)
    return total_s / 60


def run(folder: Path, name: str, *command: object) -> tuple[float, float, float]:
    """Return a command's wall seconds, CPU seconds and peak GB, in a home with only the models."""
    home = folder / f"{name}-home"
    shutil.copytree(models_folder(), home / models_folder().name)
    options = ["--population", folder / "people.csv", "--report", folder / f"{name}.pdf"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall_s, peak_gb = timed(
        sys.executable, "-m", "voxweigh", *command, *options, VOXWEIGH_HOME=home
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall_s, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak_gb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=120, help="of population audio")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the two reports")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_case(folder)
        minutes = write_population(folder / "people.csv", args.minutes)
        header(f"With {minutes:.0f} minutes of population", "Seconds", "CPU seconds", "Peak GB")
        one = run(folder, "one", "compare", folder / "q1.wav", folder / "k1.wav")
        row("One comparison", *(f"{value:.1f}" for value in one))
        whole = run(folder, "whole", "case", folder / "case.csv")
        row("Six calls, two speakers", *(f"{value:.1f}" for value in whole))
        row("Ratio", *(f"{a / b:.2f}" for a, b in zip(whole, one, strict=True)))
        if args.keep:
            for name in ("one.pdf", "whole.pdf"):
                shutil.copy(folder / name, args.keep)


if __name__ == "__main__":
    main()
