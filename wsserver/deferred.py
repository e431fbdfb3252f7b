"""A value that is either ready, or the async function that will produce it.

Most calls can be answered at once. Returning the value itself spares them the cost of a task.
"""

from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from wsserver.tasks import in_reader_thread

_Value = TypeVar("_Value")
# Work that may suspend, and has not been started.
Deferred = Callable[[], Coroutine[Any, Any, _Value]]


class InOrder(Generic[_Value]):
    """Deferred work that the session's later messages wait for."""

    def __init__(self, work: Deferred[_Value]) -> None:
        self._work = work

    async def __call__(self) -> _Value:
        return await self._work()


class InThread(Generic[_Value]):
    """Deferred work that only computes. It runs in a reader thread."""

    def __init__(self, work: Callable[[], _Value]) -> None:
        self.work = work

    async def __call__(self) -> _Value:
        return await in_reader_thread(self.work)


def then(
    outcome: object, use: Callable[[Any], _Value | Deferred[_Value]]
) -> _Value | Deferred[_Value]:
    """Use a value now if it is ready, and otherwise once it is. Pass the result to `resolved`."""
    if not callable(outcome):
        return use(outcome)
    if isinstance(outcome, InThread):
        return InThread[Any](lambda: use(outcome.work()))

    async def later() -> Any:
        return then(await outcome(), use)

    return later


async def resolved(outcome: _Value | Deferred[_Value]) -> _Value:
    while callable(outcome):
        outcome = await outcome()
    return outcome
