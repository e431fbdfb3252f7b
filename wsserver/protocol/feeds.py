"""What a peer is told without asking.

A feed holds no queue. It remembers what it last told its peer, and says only what differs now,
so a peer that reads slowly costs no memory and gets many changes as one.
"""

from typing import Protocol

from wsserver.protocol import jsonrpc
from wsserver.protocol.revisions import LIST_CHANGED
from wsserver.registry.catalog import Catalog

_UNTAGGED = jsonrpc.notification(LIST_CHANGED)


class Feed(Protocol):
    def next_message(self) -> bytes | None:
        """The next thing to send, or None if the peer is up to date."""


class ListChanges:
    __slots__ = ("_catalog", "_message", "_told")

    def __init__(self, catalog: Catalog, message: bytes = _UNTAGGED) -> None:
        self._catalog = catalog
        self._message = message
        self._told = catalog.generation

    def next_message(self) -> bytes | None:
        if self._told == self._catalog.generation:
            return None
        self._told = self._catalog.generation
        return self._message
