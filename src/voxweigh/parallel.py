"""Running one job per file: on all local cores, or on a Dask cluster that the user names."""

import multiprocessing
import os
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from voxweigh.errors import InputError, VoxweighError

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

_JOBS_AHEAD = 32  # for each core, so that one long file does not leave the others idle
_PATIENCE_S = 10
_CLIENT: ContextVar[Any] = ContextVar("client", default=None)
_WATCHERS: list[Callable[..., None]] = []


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_parallel(
    work: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    *,
    progress: str | None = None,
    most_threads: int = sys.maxsize,
) -> list[_Result]:
    """Apply `work` to each job, in order, with a bar named `progress` at a terminal.

    Threads suffice: decoding, NumPy and OpenVINO all release the interpreter lock.
    """
    threads = min(cores(), most_threads)
    return list(shown(_on_threads(work, jobs, threads), progress, len(jobs)))


def spread(
    work: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    *,
    lost: Callable[[_Job], _Result],
    progress: str | None = None,
) -> Iterator[_Result]:
    """Like `map_parallel`, but result by result, and on the `cluster` if there is one.

    `work` must survive pickling. `lost` answers for a job that killed every worker that tried it.
    """
    threads = cores() + 1  # the spare keeps a core busy while another waits for the encoder
    results = _on_workers(work, jobs, lost) if on_cluster() else _on_threads(work, jobs, threads)
    return shown(results, progress, len(jobs))


def on_cluster() -> bool:
    return _CLIENT.get() is not None


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Within this, `spread` uses the Dask scheduler at that address. None changes nothing."""
    if scheduler is None:
        yield
        return
    with _connected(scheduler) as client:
        token = _CLIENT.set(client)
        try:
            yield
        finally:
            _CLIENT.reset(token)


def _connected(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Run pip install 'voxweigh[dask]'.") from error
    try:
        return Client(scheduler, timeout=_PATIENCE_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{scheduler}: no Dask scheduler answers there. Check the address, such as "
            "tcp://host:8786."
        ) from error


def _on_threads(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], threads: int
) -> Iterator[_Result]:
    pool = ThreadPoolExecutor(threads)
    try:
        with threadpool_limits(1, user_api="blas"):
            for _, future in _ahead(lambda job: pool.submit(work, job), jobs, threads):
                yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _on_workers(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], lost: Callable[[_Job], _Result]
) -> Iterator[_Result]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    client = _CLIENT.get()
    address = client.scheduler.address
    try:
        client.wait_for_workers(1, timeout=6 * _PATIENCE_S)
        # The work holds a profile's megabytes, so it is sent once. As a task's result, and unlike
        # scattered data, it outlives any worker.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            shared = client.submit(partial(_itself, work), pure=False)

        def submit(job: _Job) -> Any:
            return client.submit(partial(_apply, job), shared, pure=False)

        for job, future in _ahead(submit, jobs, sum(client.nthreads().values())):
            try:
                yield future.result()
            except KilledWorker:
                yield lost(job)
    except (CancelledError, ImportError, OSError) as error:
        first_line = str(error).partition("\n")[0]
        raise InputError(
            f"{address}: the cluster failed ({first_line}). Check that the "
            "scheduler and its workers run, with this release of voxweigh, and start again."
        ) from error


def _itself(work: _Result) -> _Result:
    return work


def _apply(job: _Job, work: Callable[[_Job], _Result]) -> _Result:
    return work(job)


def _ahead(
    submit: Callable[[_Job], Any], jobs: Sequence[_Job], workers: int
) -> Iterator[tuple[_Job, Any]]:
    """Each job with its future, in order, with a bounded number submitted in advance."""
    waiting: deque[tuple[_Job, Any]] = deque()
    for job in jobs:
        waiting.append((job, submit(job)))
        if len(waiting) > _JOBS_AHEAD * workers:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def shown(results: Iterator[_Result], progress: str | None, total: int) -> Iterator[_Result]:
    """Yield the results, counted on a bar named `progress` at a terminal, and for the watcher."""
    if progress and sys.stderr.isatty():
        from tqdm import tqdm

        results = iter(tqdm(results, desc=progress, total=total, leave=False))
    watchers = [partial(watcher, progress) for watcher in _WATCHERS if progress]
    for watcher in watchers:
        watcher(0, total)
    for done, result in enumerate(results, 1):
        for watcher in watchers:
            watcher(done, total)
        yield result


def watch_progress(watcher: Callable[[str, int, int], None] | None) -> None:
    """Have ``watcher(name, done, total)`` called as this process's long jobs advance."""
    _WATCHERS[:] = [watcher] if watcher else []


def in_process(work: Callable[..., _Result], *arguments: object) -> _Result:
    """Call ``work(*arguments)`` in a helper process, for libraries that hold the interpreter lock.

    Outside `map_parallel` no other thread is waiting, so it is simply called. So it is in a Dask
    worker or another daemonic process, which may have no children.
    """
    is_alone = threading.current_thread() is threading.main_thread()
    if is_alone or multiprocessing.current_process().daemon:
        return work(*arguments)
    from loky import BrokenProcessPool, get_reusable_executor

    try:
        result: _Result = get_reusable_executor(cores()).submit(work, *arguments).result()
    except BrokenProcessPool as error:
        raise VoxweighError(
            "A helper process was killed, which usually means that memory ran out. Close other "
            "programs, or choose shorter stretches."
        ) from error
    return result
