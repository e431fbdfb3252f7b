"""A caller and their scope."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import IntEnum

from wsserver.errors import Forbidden, Unauthorized, WsserverError


class Scope(IntEnum):
    """Each includes those before it."""

    NONE = 0
    READ = 1
    WRITE = 2
    PROMOTE = 3

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Identity:
    # What the history calls this caller.
    name: str
    scope: Scope
    # Who a rate limit counts against: a token's hash, or else an address.
    key: Hashable
    # Why the scope is no wider.
    why: str = ""

    def refusal(self, what: str, needed: Scope) -> WsserverError:
        if self.scope is Scope.NONE:
            return Unauthorized(f"Unauthorized: {self.why}")
        return Forbidden(
            f"Forbidden: {what} takes the scope {needed}, and {self.why}",
            data={"scope": str(needed)},
        )


LOCAL = Identity("local", Scope.PROMOTE, "local")
ANONYMOUS = Identity(
    "anonymous",
    Scope.NONE,
    "anonymous",
    "this server needs a token; pass --token, send 'Authorization: Bearer', "
    "or make wsserver/authenticate the first message",
)
