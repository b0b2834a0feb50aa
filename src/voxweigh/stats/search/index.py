"""Finding the nearest of very many vectors from 8-bit codes, a quarter of their size."""

from concurrent.futures import ThreadPoolExecutor

import numkong
import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.parallel import cores, map_parallel

_ROWS_AT_ONCE = 1 << 16
_QUERIES_AT_ONCE, _NEIGHBOURS_AT_ONCE = 32, 64
_GROUP = 32


def quantised(vectors: Floats) -> tuple[Integers, Floats]:
    """Codes (n, d) and scales (n,) whose product is near `vectors`."""
    scales = np.abs(vectors).max(axis=1).astype(np.float32) / 127
    return np.rint(vectors / np.maximum(scales, 1e-12)[:, None]).astype(np.int8), scales


def nearest(codes: Integers, scales: Floats, queries: Floats, count: int) -> list[Integers]:
    """For each query, the `count` rows with the largest approximate inner product, best first.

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


def neighbours(vectors: Floats, count: int) -> Integers:
    """Return the `count` other rows nearest to each unit row, nearest first: (rows, count).

    Every row is a query here, so all share one scale, and products are ranked as integers. Only the
    best of each `_GROUP` of rows is ranked at first, and then the rows of the best groups.
    """
    codes = np.zeros((-(-len(vectors) // _GROUP) * _GROUP, vectors.shape[1]), np.int8)
    codes[: len(vectors)] = np.rint(vectors * (127 / max(np.abs(vectors).max(), 1e-9)))
    groups = min(count, len(codes) // _GROUP)

    def of_block(first: int) -> Integers:
        own = np.arange(first, min(first + _NEIGHBOURS_AT_ONCE, len(vectors)))
        packed, columns = numkong.dots_pack(codes[own], dtype="int8"), np.arange(len(own))
        products = np.asarray(numkong.dots_packed(codes, packed))
        products[len(vectors) :] = products[own, columns] = -np.iinfo(np.int32).max
        bests = products.reshape(-1, _GROUP, len(own)).max(axis=1).T
        chosen = np.sort(np.argpartition(-bests, groups - 1)[:, :groups])
        rows = (chosen[..., None] * _GROUP + np.arange(_GROUP)).reshape(len(own), -1)
        order = np.argsort(-products[rows, columns[:, None]], kind="stable")
        return np.take_along_axis(rows, order[:, :count], axis=1)

    return np.concatenate(map_parallel(of_block, range(0, len(vectors), _NEIGHBOURS_AT_ONCE)))
