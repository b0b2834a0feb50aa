"""Senko 0.2.2 as it ships, on the CPU, in a process of its own.

python -m benchmarks.senko_peer OUT.json FILE...
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

from voxweigh.audio.labels import Interval

# Senko's default result joins a speaker's turns across pauses; its raw one does not.
RESULTS = {"Senko": "merged_segments", "Senko, raw segments": "raw_segments"}


def run_senko(paths: list[Path]) -> list[dict]:
    """For each file, its segments and the seconds that they took after Senko's start-up."""
    with TemporaryDirectory() as folder:
        copies = [Path(folder, f"{number}.wav") for number in range(len(paths))]
        for path, copy in zip(paths, copies, strict=True):
            soundfile.write(copy, *soundfile.read(path, dtype="int16"))
        output = Path(folder, "found.json")
        subprocess.run([sys.executable, "-m", __spec__.name, output, *copies], check=True)
        return json.loads(output.read_text())


def senko_turns(paths: list[Path]) -> dict[str, list[list[Interval]]]:
    results = run_senko(paths)
    return {
        name: [
            [Interval(s["start"], s["end"], s["speaker"]) for s in each[key]] for each in results
        ]
        for name, key in RESULTS.items()
    }


def main(output: str, *paths: str) -> None:
    import senko

    diarizer, results = senko.Diarizer(device="cpu", warmup=False, quiet=True), []
    for path in paths:
        start, cpu = time.perf_counter(), time.process_time()
        found = diarizer.diarize(path, generate_colors=False) or {}
        took = {"wall_s": time.perf_counter() - start, "cpu_s": time.process_time() - cpu}
        results.append({key: found.get(key, []) for key in RESULTS.values()} | took)
    Path(output).write_text(json.dumps(results, default=float))


if __name__ == "__main__":
    main(*sys.argv[1:])
