"""A value that is either ready, or the async function that will produce it.

Most calls can be answered at once. Returning the value itself spares them the cost of a task.
"""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

_Value = TypeVar("_Value")
# Work that may suspend, and has not been started.
Deferred = Callable[[], Coroutine[Any, Any, _Value]]


def then(
    outcome: object, use: Callable[[Any], _Value | Deferred[_Value]]
) -> _Value | Deferred[_Value]:
    """Use a value now if it is ready, and otherwise once it is."""
    if not callable(outcome):
        return use(outcome)

    async def later() -> _Value:
        return await resolved(use(await outcome()))

    return later


async def resolved(outcome: _Value | Deferred[_Value]) -> _Value:
    return await outcome() if callable(outcome) else outcome
