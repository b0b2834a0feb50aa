"""Running one job per file on all cores."""

import os
import sys
import threading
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


def in_process(work: Callable[..., _Result], *arguments: object) -> _Result:
    """``work(*arguments)`` in a helper process, for libraries that hold the interpreter lock.

    Outside `map_parallel` no other thread is waiting, so it is simply called.
    """
    if threading.current_thread() is threading.main_thread():
        return work(*arguments)
    from loky import get_reusable_executor

    result: _Result = get_reusable_executor(cores()).submit(work, *arguments).result()
    return result
