"""What a method's handler is given, and the small tools that handlers share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from wsserver.errors import Forbidden, InvalidArguments
from wsserver.protocol.jsonrpc import Id, Json
from wsserver.protocol.revisions import Revision
from wsserver.registry.budget import Budget
from wsserver.registry.catalog import Later
from wsserver.registry.names import PRODUCTION, is_label
from wsserver.store.store import Store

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
    method: str
    began: float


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
    value = fields.get(key)
    return value if type(value) is kind or value is None else required(fields, key, kind)


def label_in(fields: Json, key: str) -> str:
    label = optional(fields, key, str)
    if label is not None and not is_label(label):
        raise InvalidArguments(
            f"Invalid label: {label[:80]!r}; a label starts with a letter, has up to 64 letters, "
            f"digits and '._-', and does not look like a version number"
        )
    return label or PRODUCTION


def store_of(call: Call, lack: str) -> Store:
    source = call.session.service.catalog.source
    if isinstance(source, Store):
        return source
    serves = "a folder, whose files are the only truth" if source else "only Python functions"
    raise Forbidden(f"This server {lack}: it serves {serves}. For versions, start it with --store")
