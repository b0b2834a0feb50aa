"""Finding the nearest of very many vectors from 8-bit codes, a quarter of their size."""

from concurrent.futures import ThreadPoolExecutor

import numkong
import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.parallel import cores

_ROWS_AT_ONCE = 1 << 16
_QUERIES_AT_ONCE = 32
_GROUP = 32


def quantised(vectors: Floats) -> tuple[Integers, Floats]:
    """Codes (n, d) and scales (n,) whose product is near `vectors`."""
    scales = np.abs(vectors).max(axis=1).astype(np.float32) / 127
    return np.rint(vectors / np.maximum(scales, 1e-12)[:, None]).astype(np.int8), scales


def nearest(codes: Integers, scales: Floats, queries: Floats, count: int) -> list[Integers]:
    """For each query, the `count` rows with the largest approximate inner product, in any order.

    A row whose scale is 0 is empty, and is never given.
    """
    starts, found = range(0, len(codes), _ROWS_AT_ONCE), []
    with ThreadPoolExecutor(cores()) as pool:
        for first in range(0, len(queries), _QUERIES_AT_ONCE):
            asked = quantised(queries[first : first + _QUERIES_AT_ONCE])[0]
            packed = numkong.dots_pack(asked, dtype="int8")
            blocks = [pool.submit(_scan, codes, scales, at, packed, count) for at in starts]
            for parts in zip(*(block.result() for block in blocks), strict=True):
                rows, scores = map(np.concatenate, zip(*parts, strict=True))
                found.append(rows[np.lexsort((rows, -scores))[:count]])
    return found


def _scan(
    codes: Integers, scales: Floats, start: int, queries: numkong.PackedMatrix, count: int
) -> list[tuple[Integers, Floats]]:
    """For each query, some rows of one block that include its best `count`, and their scores."""
    part = slice(start, start + _ROWS_AT_ONCE)
    products = np.asarray(numkong.dots_packed(codes[part], queries))
    empty, found = scales[part] == 0, []
    for column in products.T:
        scores = column.astype(np.float32) * scales[part]
        scores[empty] = -np.inf
        # The best of each group are far fewer to rank, and `count` of them set a safe floor.
        bests = scores[: len(scores) // _GROUP * _GROUP].reshape(_GROUP, -1).max(axis=0)
        floor = np.partition(bests, -count)[-count] if len(bests) >= count else -np.inf
        rows = np.flatnonzero(scores >= floor)
        rows = rows[~empty[rows]]
        found.append((start + rows, scores[rows]))
    return found
