"""MVKD beside lir, on one core: python -m benchmarks.mvkd_speed PYTHON

PYTHON is an interpreter that has lir 1.8.0, which needs Python 3.12 or later.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import SHARED, header, row
from voxweigh.phonetics.measurements import read_measurements
from voxweigh.stats.metrics import LN10
from voxweigh.stats.models.mvkd import Mvkd


def compared(case: str, python: str) -> None:
    """Print both libraries' speeds on a reference case, and how far their answers differ."""
    folder = SHARED / "reference" / "mvkd" / case
    own, others, names, _ = read_measurements(
        folder / "samples.csv", folder / "background.csv", None, ()
    )
    sources = np.unique(others.sources, return_inverse=True)[1]
    labels = np.array(own.samples)
    sides = [
        np.array([own.values[labels == name] for name in np.unique(labels) if name.endswith(end)])
        for end in ("_a", "_b")
    ]
    first, second = np.indices([len(side) for side in sides]).reshape(2, -1)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "pairs.npz"
        paired = {"first": sides[0][first], "second": sides[1][second]}
        np.savez(file, tokens=others.values, sources=sources, **paired)
        subprocess.run([python, Path(__file__).with_name("lir_peer.py"), file], check=True)
        with np.load(file) as answers:
            expected, theirs = answers["log10_lr"], len(first) / answers["seconds"]
    model, repeats = Mvkd.fit(others.values, sources), 20
    start = time.process_time()
    for _ in range(repeats):
        points = model.points(np.concatenate([side.mean(axis=1) for side in sides]))
        counts = np.concatenate([np.full(len(side), float(side.shape[1])) for side in sides])
        ln_lr = model.ln_lr(points, counts, first, len(sides[0]) + second)
    ours = repeats * len(first) / (time.process_time() - start)
    size = f"{len(names)} features, {len(model.kernels)} sources, {len(first):,} pairs"
    error = np.abs(ln_lr / LN10 - expected).max()
    row(
        f"{case}: {size}", f"{theirs:,.0f}", f"{ours:,.0f}", f"{ours / theirs:.0f}×", f"{error:.0e}"
    )


def main(python: str) -> None:
    header("Data", "lir, pairs/s", "voxweigh, pairs/s", "Ratio", "Largest difference in log10 LR")
    with threadpool_limits(1):
        for case in ("glass-3d", "glass-7d", "pb52-i"):
            compared(case, python)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
