"""The calls of one session that are running as tasks, or waiting to."""

import asyncio
from collections.abc import Hashable
from typing import Any

from wsserver.deferred import Deferred, resolved
from wsserver.limits import Limits, exceeded
from wsserver.protocol.spec import Method


class SuspendedCalls:
    """A batch counts as one call against the limit. Its members run that many at a time."""

    __slots__ = ("_by_key", "_limits", "_queues", "_sizes")

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # Each task, and the message that it is part of.
        self._by_key: dict[Hashable, tuple[asyncio.Task[Any], Hashable]] = {}
        # How many tasks each message has.
        self._sizes: dict[Hashable, int] = {}
        self._queues: dict[str, asyncio.Semaphore] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._by_key

    def __len__(self) -> int:
        return len(self._by_key)

    def check_room(self, message: Hashable) -> None:
        limits = self._limits
        if message not in self._sizes and len(self._sizes) >= limits.max_suspended_calls:
            raise exceeded(limits, "max_suspended_calls", "Too many calls are unanswered")

    def start(
        self,
        key: Hashable,
        message: Hashable,
        method: Method[Any, Any],
        work: Deferred[Any],
        in_batch: bool,
    ) -> asyncio.Task[Any]:
        if method.is_write or method.is_queued:
            running = self._run_in_turn("writes" if method.is_write else "reads", 1, work)
        elif in_batch:
            running = self._run_in_turn("members", self._limits.max_suspended_calls, work)
        else:
            running = resolved(work)
        task = asyncio.create_task(running)
        self._by_key[key] = task, message
        self._sizes[message] = self._sizes.get(message, 0) + 1
        return task

    def finish(self, key: Hashable, task: asyncio.Task[Any]) -> bool:
        """False if the call was cancelled, and so gets no reply."""
        if key not in self._by_key or self._by_key[key][0] is not task:
            return False
        self._remove(key)
        return True

    def cancel(self, key: Hashable) -> None:
        if key in self._by_key:
            self._remove(key).cancel()

    def cancel_all(self) -> None:
        for key in list(self._by_key):
            self.cancel(key)

    def _remove(self, key: Hashable) -> asyncio.Task[Any]:
        task, message = self._by_key.pop(key)
        self._sizes[message] -= 1
        if not self._sizes[message]:
            del self._sizes[message]
        return task

    async def _run_in_turn(self, queue: str, at_once: int, work: Deferred[Any]) -> Any:
        async with self._queues.setdefault(queue, asyncio.Semaphore(at_once)):
            # So that a queue of calls that never wait does not run in one turn of the event loop.
            await asyncio.sleep(0)
            return await resolved(work)
