"""The 8-bit codes of a gallery's vectors, kept in blocks so that a million load at once."""

import sqlite3
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.stats.search.index import nearest, quantised

MAX_INDEX_BYTES = 2_000_000_000

_BLOCK_BYTES = 200_000
_SPARE = 40  # candidates beyond those wanted, to make up for the codes' rounding
_SCALE = np.dtype("<f4")


class VoiceIndex:
    """The voice with id n has slot n. Every method runs inside the caller's transaction."""

    def __init__(self, connection: sqlite3.Connection, width: int) -> None:
        self._connection, self._width = connection, width
        self._slots = max(1, _BLOCK_BYTES // width)
        self.capacity = MAX_INDEX_BYTES // width
        self._loaded: tuple[int, Integers, Floats] | None = None

    def put(self, voices: Sequence[int], vectors: Floats) -> None:
        """Write these voices' slots in place."""
        codes, scales = quantised(vectors)
        for block, rows in groupby(enumerate(voices), lambda row: row[1] // self._slots):
            self._connection.execute(
                "INSERT INTO blocks SELECT ?1, zeroblob(?2), zeroblob(?3) "
                "WHERE NOT EXISTS (SELECT 1 FROM blocks WHERE number = ?1)",
                (block, self._slots * _SCALE.itemsize, self._slots * self._width),
            )
            places = list(rows)
            for column, values in (("scales", scales.astype(_SCALE)), ("codes", codes)):
                with self._connection.blobopen("blocks", column, block) as blob:
                    for row, voice in places:
                        blob.seek(voice % self._slots * values[row].nbytes)
                        blob.write(values[row].tobytes())
        # Enrolment searches after each recording, and must not read every block again for that.
        if self._loaded and max(voices) < len(self._loaded[1]):
            self._loaded[1][voices], self._loaded[2][voices] = codes, scales
        else:
            self._loaded = None

    def wipe(self, voice: int) -> None:
        self.put([voice], np.zeros((1, self._width)))

    def nearest(self, queries: Floats, count: int) -> list[list[tuple[str, float]]]:
        """For each query, the names and exact inner products of the nearest voices, best first."""
        codes, scales = self._codes()
        if not len(codes):
            return [[] for _ in queries]
        found = []
        for query, ids in zip(
            queries, nearest(codes, scales, queries, count + _SPARE), strict=True
        ):
            rows = self._connection.execute(
                "SELECT name, vector FROM voices WHERE id IN (SELECT value FROM json_each(?))",
                (str(ids.tolist()),),
            )
            scored = [(name, float(np.frombuffer(blob, "<f4") @ query)) for name, blob in rows]
            found.append(sorted(scored, key=lambda each: (-each[1], each[0]))[:count])
        return found

    def _codes(self) -> tuple[Integers, Floats]:
        blocks, version = self._connection.execute(
            "SELECT coalesce((SELECT max(number) FROM blocks) + 1, 0), data_version "
            "FROM pragma_data_version"
        ).fetchone()
        if not self._loaded or self._loaded[0] != version:
            codes = np.zeros((blocks, self._slots * self._width), np.int8)
            scales = np.zeros((blocks, self._slots), np.float32)
            for number, scale, code in self._connection.execute("SELECT * FROM blocks"):
                scales[number] = np.frombuffer(scale, _SCALE)
                codes[number] = np.frombuffer(code, np.int8)
            self._loaded = version, codes.reshape(-1, self._width), scales.ravel()
        return self._loaded[1:]
