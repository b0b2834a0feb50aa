"""Numbered jobs on all cores, in processes that share the parent's audio without copying it."""

import gc
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from voxweigh.parallel import cores

_work: Callable


def map_forked(work: Callable, count: int) -> list:
    """`work(0)` to `work(count - 1)`. Codecs hold the interpreter lock too long for threads."""
    global _work
    _work = work
    gc.collect()  # a spent resampler owns threads, and freeing it after the fork would crash
    context = multiprocessing.get_context("fork")
    with threadpool_limits(1), ProcessPoolExecutor(cores(), context) as pool:
        return list(tqdm(pool.map(_call, range(count), chunksize=16), total=count, disable=None))


def _call(number: int):
    return _work(number)
