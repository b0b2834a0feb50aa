"""What the spoof screen adds to `compare`, in CPU time: python -m benchmarks.spoof_speed"""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import voxweigh
from benchmarks.common import SHARED, header, row
from voxweigh.audio.recording import read_audio
from voxweigh.features.item import Item
from voxweigh.screening.synthetic import screen_item

FOLDER = SHARED / "corpora" / "librispeech" / "ls1089"


def cpu_s(work: Callable[[], object]) -> float:
    """Return the median CPU seconds of five runs after a first, child processes included."""

    def spent() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(6):
        before = spent()
        work()
        times.append(spent() - before)
    return statistics.median(times[1:])


def main() -> None:
    files = sorted(FOLDER.glob("*-a.opus"))[:2]
    items = [Item(read_audio(path)) for path in files]
    screen_s = cpu_s(lambda: [screen_item(item) for item in items])
    print(f"The screen takes {screen_s * 1000:.0f} ms for both recordings.")
    header("Profile", "The command", "The screen adds", "A warm call", "The screen adds")
    for profile in ("neural", "classic"):
        command = [sys.executable, "-m", "voxweigh", "compare", *files, "--profile", profile]
        cold = cpu_s(partial(subprocess.run, command, check=True, capture_output=True))
        warm = cpu_s(partial(voxweigh.compare, *files, profile=profile))
        shares = [(f"{s:.2f} s", f"{screen_s / (s - screen_s):.0%}") for s in (cold, warm)]
        row(profile, *shares[0], *shares[1])


if __name__ == "__main__":
    main()
