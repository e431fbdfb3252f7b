"""What a method's handler is given, and the small tools that handlers share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from wsserver.errors import InvalidArguments
from wsserver.protocol.jsonrpc import Id, Json
from wsserver.protocol.revisions import Revision
from wsserver.registry.budget import Budget
from wsserver.registry.catalog import Later

if TYPE_CHECKING:
    from wsserver.protocol.session import Session

_Value = TypeVar("_Value")

_KINDS = {
    str: "a string",
    dict: "an object",
    list: "an array",
    int: "an integer",
    bool: "a boolean",
}


@dataclass(slots=True)
class Call:
    session: "Session"
    id: Id | None
    params: Json
    revision: Revision
    # Shared by the members of a batch.
    budget: Budget


# A handler that has its answer returns it. One that must wait returns an async function, for
# the session to run as a task, or to refuse with nothing yet begun.
Outcome = Json | Later[Json]
Handler = Callable[[Call], Outcome]


def required(fields: Json, key: str, kind: type[_Value]) -> _Value:
    value = fields.get(key)
    if type(value) is not kind:
        raise InvalidArguments(f'Invalid params: "{key}" must be {_KINDS[kind]}')
    return value


def optional(fields: Json, key: str, kind: type[_Value]) -> _Value | None:
    return None if fields.get(key) is None else required(fields, key, kind)


def then(outcome: _Value | Later[_Value], shape: Callable[[_Value], Json]) -> Outcome:
    """Shape a value now if it is ready, and otherwise once it is."""
    if not callable(outcome):
        return shape(outcome)

    async def later() -> Json:
        return shape(await outcome())

    return later
