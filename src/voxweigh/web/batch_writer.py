"""Storing the answers that arrive together in one transaction, as the disk takes one at a time."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from voxweigh.errors import InputError
from voxweigh.listening.store import Store, StoreError

_Work: TypeAlias = Callable[[], Any]
_Outcome = TypeVar("_Outcome")


class BatchWriter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[_Work, asyncio.Future[Any]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def stored(self, work: Callable[[], _Outcome]) -> _Outcome:
        """The result of `work`, given only once its changes are on the disk."""
        result = asyncio.get_running_loop().create_future()
        self._waiting.append((work, result))
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        found: _Outcome = await asyncio.shield(result)
        return found

    async def _write(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            try:
                outcomes = await asyncio.to_thread(self._together, [work for work, _ in batch])
            except Exception as error:
                outcomes = [error] * len(batch)
            for (_, result), outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    result.set_exception(outcome)
                else:
                    result.set_result(outcome)

    def _together(self, batch: Sequence[_Work]) -> list[Any]:
        """One listener's bad answer fails alone; a fault of the disk fails them all."""
        outcomes: list[Any] = []
        with self._store.transaction():
            for work in batch:
                try:
                    outcomes.append(work())
                except StoreError:
                    raise
                except InputError as error:
                    outcomes.append(error)
        return outcomes
