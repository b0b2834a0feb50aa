"""Running one job per file on all cores."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_parallel(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], *, progress: str | None = None
) -> list[_Result]:
    """`work` applied to each job, in order, with a bar named `progress` at a terminal.

    Threads suffice: decoding, NumPy and OpenVINO all release the interpreter lock.
    """
    pool = ThreadPoolExecutor(cores())
    try:
        with threadpool_limits(1, user_api="blas"):
            results: Iterator[_Result] = pool.map(work, jobs)
            if progress and sys.stderr.isatty():
                from tqdm import tqdm

                return list(tqdm(results, desc=progress, total=len(jobs), leave=False))
            return list(results)
    finally:
        pool.shutdown(cancel_futures=True)
