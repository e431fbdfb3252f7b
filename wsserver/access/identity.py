"""A caller, their scope, and the prompts and labels that it covers."""

import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from time import time

from wsserver.errors import Forbidden, InvalidArguments, Unauthorized, WsserverError
from wsserver.prompt.canary import GUARD, RAMP
from wsserver.prompt.names import (
    EVERYTHING,
    PRODUCTION,
    Prefixes,
    as_prefixes,
    is_name,
    shared_prefixes,
)

MAX_PREFIXES = 64


class Scope(IntEnum):
    """Each includes those before it."""

    NONE = 0
    USE = 1
    READ = 2
    UNDO = 3
    WRITE = 4
    PROMOTE = 5

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Identity:
    # What the history calls this caller.
    name: str
    scope: Scope
    # A token's hash, or else an address.
    key: Hashable
    # Why the scope is no wider.
    why: str = ""
    # The caller can read and write only the prompts whose names start with one of these.
    prefixes: Prefixes = EVERYTHING
    # Of the holder, and stable: `token:NAME`, or `person:` and a hash. None without a token.
    id: str | None = None
    # For the scope use: the one label that it reaches, and whether its reports count.
    label: str | None = None
    may_report: bool = True
    # In seconds since 1970.
    expires: int | None = None

    def __post_init__(self) -> None:
        # All that confines the scope use goes by `label`, so exactly that scope has one.
        label = (self.label or PRODUCTION) if self.scope is Scope.USE else None
        object.__setattr__(self, "label", label)

    @property
    def has_token(self) -> bool:
        return self.id is not None

    @property
    def is_signed_in(self) -> bool:
        return self.id is not None and self.id.startswith("person:")

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= time()

    @property
    def reach(self) -> Hashable:
        """What its watches and runs were let in for. They must end if this changes."""
        return self.prefixes, self.label, self.scope >= Scope.WRITE

    def check_reaches(self, reference: str) -> None:
        if not reference.startswith(self.prefixes):
            raise self.confinement(reference[:300])
        if self.label and "@" in reference:
            self.label_for(reference.partition("@")[2])

    def label_for(self, asked: str | None = None) -> str:
        """The label to serve. A refusal never says whether the label or version exists."""
        if self.label and asked not in (None, self.label):
            raise Forbidden(
                f"Forbidden: the token {self.name} reaches only the label {self.label}, "
                f"and no other label or version"
            )
        return asked or self.label or PRODUCTION

    def narrowed_to(self, asked: Iterable[str] | None) -> Prefixes:
        """The prompts that the caller both asks for and may reach."""
        if asked is None:
            return self.prefixes
        wanted = as_prefixes(asked)
        for prefix in wanted:
            if not shared_prefixes((prefix,), self.prefixes):
                raise self.confinement(prefix)
        return shared_prefixes(wanted, self.prefixes)

    def confinement(self, what: str, advice: str = "") -> Forbidden:
        return Forbidden(
            f"Forbidden: {what} is outside {', '.join(self.prefixes)}, "
            f"which the token {self.name} is confined to{advice}"
        )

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
# The server gives these names to callers that have no token.
SERVERS_NAMES = (LOCAL.name, ANONYMOUS.name, GUARD, RAMP)


def is_servers_name(name: str) -> bool:
    return unicodedata.normalize("NFKC", name).casefold() in SERVERS_NAMES


def check_prefixes(prefixes: list[object]) -> None:
    if not 0 < len(prefixes) <= MAX_PREFIXES:
        raise InvalidArguments(f"Invalid prefixes: give 1 to {MAX_PREFIXES}")
    for prefix in prefixes:
        if not (isinstance(prefix, str) and prefix and (is_name(prefix) or is_name(f"{prefix}x"))):
            raise InvalidArguments(
                f"Invalid prefix: {str(prefix)[:80]!r}; a prefix is how some prompts' names start, "
                f"such as billing/, with no wildcard"
            )
