"""The methods that hand out all that a label serves: once, or with every change."""

import orjson

from wsserver.errors import Conflict, InvalidArguments, NotFound, ProtocolError
from wsserver.protocol.call import Call, Outcome, label_in, optional
from wsserver.protocol.jsonrpc import Json
from wsserver.protocol.revisions import SUBSCRIPTION_KEY, UPDATE
from wsserver.protocol.updates import Update, View, Views
from wsserver.registry.catalog import Catalog
from wsserver.store.store import Store


class Watcher:
    """A feed of updates. It finishes the one it has begun, and then skips to the newest state."""

    __slots__ = ("_contents", "_every", "_head", "_index", "_update", "_view", "_views")

    def __init__(self, call: Call, view: View, first: Update, contents: bool, every: bool) -> None:
        self._views: Views = call.session.service.views
        self._view = view
        self._update: Update | None = first
        self._index = 0
        self._contents = contents
        self._every = every
        tag = {"_meta": {SUBSCRIPTION_KEY: call.id}}
        # Left open, for a frame's keys to follow.
        self._head = orjson.dumps({"jsonrpc": "2.0", "method": UPDATE, "params": tag})[:-2]

    def next_message(self) -> bytes | None:
        while self._update or self._begin_next():
            if self._update and (frame := self._update.frame(self._index)):
                self._index += 1
                return b"".join((self._head, b",", memoryview(frame)[1:], b"}"))
            self._update = None
        return None

    def _begin_next(self) -> bool:
        before, view = self._view, self._views.newest(self._view.label)
        if view is before:
            return False
        self._view, self._index = view, 0
        reset = view.snapshot.epoch != before.snapshot.epoch
        update = view.since(None if reset else before, contents=self._contents, reset=reset)
        is_news = self._every and view.snapshot.revision != before.snapshot.revision
        self._update = update if is_news or not update.is_empty else None
        return self._update is not None


def watch(call: Call) -> Outcome:
    if call.id is None:
        raise ProtocolError("Invalid request: wsserver/watch needs an id")
    session, params = call.session, call.params
    label = label_in(params, "label")
    revision, stamp = optional(params, "revision", int), optional(params, "stamp", str)
    contents = optional(params, "contents", bool) is not False
    every = optional(params, "everyRevision", bool) is True
    optional(params, "have", dict)

    async def begin() -> Watcher:
        reset = await _is_ahead(session.service.catalog, revision or 0, stamp)
        view = session.service.views.newest(label)
        # Popped, so that a large one is not held for as long as the watch lasts.
        have = params.pop("have", None) or {}
        first = (
            view.since(None, contents=contents, reset=True)
            if reset
            else view.beyond(have, contents=contents)
        )
        return Watcher(call, view, first, contents, every)

    async def stay_subscribed() -> Json:
        with session.feeding(await begin()):
            await session.service.closing.wait()
        return {}

    return stay_subscribed


async def _is_ahead(catalog: Catalog, revision: int, stamp: str | None) -> bool:
    """Whether a client has seen a state that the source's own history does not hold."""
    source = catalog.source

    def is_unknown() -> bool:
        if revision > catalog.snapshot.revision:
            return True
        return bool(source and stamp and not source.descends_from(revision, stamp))

    if source and is_unknown():
        # Most likely it is only this node that is behind.
        await source.catch_up()
    return is_unknown()


def pull(call: Call) -> Outcome:
    service = call.session.service
    label = label_in(call.params, "label")
    fingerprint, _, position = (optional(call.params, "cursor", str) or ":0").partition(":")
    if not (position.isascii() and position.isdigit() and len(position) < 10):
        raise InvalidArguments("Invalid cursor: pass the nextCursor of the page before, unchanged")

    async def page() -> Json:
        source = service.catalog.source
        if source and not fingerprint:
            await source.catch_up()
        view = service.views.newest(label)
        if not view.snapshot.under(label):
            raise NotFound(f"Unknown label: no prompt has {label}")
        frame = view.since(None, contents=True).frame(int(position))
        if frame is None or fingerprint not in ("", view.fingerprint):
            raise Conflict(f"Conflict: {label} changed during the pull; start again")
        call.budget.spend_bytes(len(frame))
        found = orjson.loads(frame)
        result = {"prompts": found["put"], "contents": found.get("contents", [])}
        if found.get("more"):
            return result | {"nextCursor": f"{view.fingerprint}:{int(position) + 1}"}
        unpushed = await source.unpushed(label) if isinstance(source, Store) else []
        return result | {"revision": found["revision"], "unpushed": unpushed}

    return page
