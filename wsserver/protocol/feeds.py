"""What a subscription sends: list changes for MCP hosts, and updates for our own clients.

A feed holds no queue. It remembers what it last sent, and sends only what differs now,
so a peer that reads slowly costs no memory and gets many changes as one.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping
from typing import Protocol

import orjson

from wsserver.access.identity import Identity
from wsserver.fleet.watchers import Watcher
from wsserver.protocol import jsonrpc
from wsserver.protocol.jsonrpc import Id
from wsserver.protocol.mcp_versions import SUBSCRIPTION_KEY
from wsserver.protocol.spec import LIST_CHANGED, PROGRESS, UPDATE, empty_source
from wsserver.protocol.updates import Audience, Update, View
from wsserver.protocol.views import AudienceViews, Views

_UNTAGGED = jsonrpc.notification(LIST_CHANGED)


class Feed(Protocol):
    def next_message(self) -> bytes | None:
        """The next thing to send, or None if the peer is up to date."""


class ListChanges:
    """A caller with a label hears only of changes to its own list. Others hear of every one."""

    __slots__ = ("_message", "_sent_generation", "_view", "_views")

    def __init__(self, views: Views, identity: Identity, message: bytes = _UNTAGGED) -> None:
        self._views = views
        self._message = message
        self._sent_generation = views.catalog.generation
        self._view = None
        if identity.label:
            self._view = views.newest(Audience(identity.label, frozenset(), identity.prefixes))

    def next_message(self) -> bytes | None:
        if self._sent_generation == self._views.catalog.generation:
            return None
        self._sent_generation = self._views.catalog.generation
        if before := self._view:
            self._view = self._views.newest(before.audience)
            if self._view.fingerprint == before.fingerprint:
                return None
        return self._message


class Progress:
    """What a call says before its reply. The sender waits until the peer has room for it."""

    def __init__(self, call_id: Id | None, send_updates: Callable[[], object]) -> None:
        self._tag = {"_meta": {SUBSCRIPTION_KEY: call_id}}
        self._send_updates = send_updates
        # At most one for each task of the call.
        self._waiting: deque[tuple[bytes, asyncio.Event]] = deque()

    async def send(self, params: Mapping[str, object]) -> None:
        taken = asyncio.Event()
        self._waiting.append((jsonrpc.notification(PROGRESS, {**self._tag, **params}), taken))
        self._send_updates()
        await taken.wait()

    def next_message(self) -> bytes | None:
        if not self._waiting:
            return None
        message, taken = self._waiting.popleft()
        taken.set()
        return message


class WatchFeed:
    """A feed of updates. It finishes the one it has begun, and then skips to the newest state."""

    __slots__ = ("_every", "_head", "_index", "_update", "_view", "_views", "_watcher")

    def __init__(
        self,
        views: AudienceViews,
        call_id: Id | None,
        view: View,
        first: Update,
        *,
        every: bool,
        watcher: Watcher | None,
    ) -> None:
        self._views = views
        self._view = view
        self._update: Update | None = first
        self._index = 0
        self._every = every
        self._watcher = watcher
        if watcher:
            watcher.needs_server = view.needs_server
            watcher.note_revision(view.snapshot.revision, is_sent=True)
        tag = {"_meta": {SUBSCRIPTION_KEY: call_id}}
        # Without its closing braces, so that a frame's keys can follow.
        self._head = orjson.dumps({"jsonrpc": "2.0", "method": UPDATE, "params": tag})[:-2]

    @property
    def is_behind(self) -> bool:
        """Whether its next update is still being made."""
        return self._views.is_behind()

    def next_message(self) -> bytes | None:
        while self._update or self._begin_next():
            if self._update and (frame := self._update.frame(self._index)):
                self._index += 1
                return b"".join((self._head, self._view.time_field, memoryview(frame)[1:], b"}"))
            self._update = None
        return None

    def _begin_next(self) -> bool:
        before = self._view
        view = self._views.newest()
        if view is before:
            return False
        reset = view.snapshot.epoch != before.snapshot.epoch
        if reset and view.audience.features and view.is_empty and not before.is_empty:
            raise empty_source(view.audience.label, view.snapshot.revision)
        self._view, self._index = view, 0
        update = view.since(None if reset else before, reset=reset)
        is_wanted = self._every and view.snapshot.revision != before.snapshot.revision
        self._update = update if is_wanted or not update.is_empty else None
        is_sent = self._update is not None
        if self._watcher:
            self._watcher.needs_server = view.needs_server
            self._watcher.note_revision(view.snapshot.revision, is_sent=is_sent, is_reset=reset)
        return is_sent
