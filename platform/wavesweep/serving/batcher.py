"""Dynamic batching in front of one half. A batch is whatever is waiting, so a lone request waits for nothing.

Batches form here and not in the replica, so that a whole batch pays for one hop.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from wavesweep.core.errors import RunError, describe
from wavesweep.serving.limits import MAX_ANSWER_SECONDS, MAX_WAITING, MAX_WAITING_BYTES

BATCH_BYTES = 8 * 2**20
ATTEMPTS_ALONE = 3
Item = bytes | np.ndarray
Run = Callable[[list[Any]], Awaitable[list[Any]]]


class BusyError(RunError):
    pass


@dataclass(frozen=True, slots=True)
class _Waiting:
    item: Item
    size: int
    answer: asyncio.Future[Any]


class Batcher:
    def __init__(self, run: Run, lanes: int, most: int) -> None:
        """At most `lanes` batches are under way, of at most `most` items."""
        self.run, self.lanes, self.most = run, lanes, most
        self.batches = self.items = 0
        self.waiting: deque[_Waiting] = deque()
        self._bytes = self._busy_lanes = 0
        self._tasks: set[asyncio.Task[None]] = set()

    async def submit(self, item: Item) -> Any:
        size = len(item) if isinstance(item, bytes) else item.nbytes
        if len(self.waiting) >= MAX_WAITING or self._bytes + size > MAX_WAITING_BYTES:
            raise BusyError("Too many requests are waiting. Try again shortly.")
        answer = asyncio.get_running_loop().create_future()
        self.waiting.append(_Waiting(item, size, answer))
        self._bytes += size
        if self._busy_lanes < self.lanes:
            self._busy_lanes += 1
            # A task of its own, so that no request's end can cancel its batch.
            self._tasks.add(task := asyncio.create_task(self._drain()))
            task.add_done_callback(self._tasks.discard)
        if isinstance(result := await answer, Exception):
            raise result
        return result

    async def _drain(self) -> None:
        try:
            while self.waiting:
                if batch := self._take():
                    await self._answer(batch)
        finally:
            self._busy_lanes -= 1

    def _take(self) -> list[_Waiting]:
        batch: list[_Waiting] = []
        size = 0
        while self.waiting and len(batch) < self.most and size < BATCH_BYTES:
            each = self.waiting.popleft()
            self._bytes -= each.size
            if not each.answer.done():
                batch.append(each)
                size += each.size
        return batch

    async def _answer(self, batch: list[_Waiting], attempts: int = ATTEMPTS_ALONE) -> None:
        self.batches, self.items = self.batches + 1, self.items + len(batch)
        try:
            async with asyncio.timeout(MAX_ANSWER_SECONDS):
                results = await self.run([each.item for each in batch])
        except TimeoutError:
            results = [BusyError(f"No replica answered within {MAX_ANSWER_SECONDS} seconds. Try again.")] * len(batch)
        except Exception as error:
            # A replica died, or one request broke it. Alone, that one can harm no other.
            for each in batch if attempts else []:
                await self._answer([each], attempts - 1)
            results = [RunError(f"The model failed: {describe(getattr(error, 'cause', error))}")] * len(batch)
        for each, result in zip(batch, results, strict=True):
            if not each.answer.done():
                each.answer.set_result(result)
