"""What a subscription sends: list changes for MCP hosts, and updates for our own clients.

A feed holds no queue. It remembers what it last sent, and sends only what differs now,
so a peer that reads slowly costs no memory and gets many changes as one.
"""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Protocol
from weakref import WeakValueDictionary

import orjson

from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import files_of, pack, split_into_parts
from wsserver.protocol import jsonrpc
from wsserver.protocol.jsonrpc import Id
from wsserver.protocol.mcp_versions import SUBSCRIPTION_KEY
from wsserver.protocol.spec import LIST_CHANGED, UPDATE
from wsserver.registry import Catalog
from wsserver.results import Json

_UNTAGGED = jsonrpc.notification(LIST_CHANGED)


class Feed(Protocol):
    def next_message(self) -> bytes | None:
        """The next thing to send, or None if the peer is up to date."""


class ListChanges:
    __slots__ = ("_catalog", "_message", "_sent_generation")

    def __init__(self, catalog: Catalog, message: bytes = _UNTAGGED) -> None:
        self._catalog = catalog
        self._message = message
        self._sent_generation = catalog.generation

    def next_message(self) -> bytes | None:
        if self._sent_generation == self._catalog.generation:
            return None
        self._sent_generation = self._catalog.generation
        return self._message


# Well within what any WebSocket client takes by default.
FRAME_BYTES = 256 * 1024
MAX_PROBLEMS = 200
_UPDATES_KEPT = 6


class Update:
    """Its frames are encoded as they are first needed, and shared by all who need them."""

    def __init__(self, items: Iterator[tuple[str, Any]], ending: Json, is_empty: bool) -> None:
        self.is_empty = is_empty
        self._frames: list[bytes] = []
        self._encoding = _frames(items, ending)

    def frame(self, index: int) -> bytes | None:
        """A JSON object, or None past the last."""
        while len(self._frames) <= index:
            if (frame := next(self._encoding, None)) is None:
                return None
            self._frames.append(frame)
        return self._frames[index]


def _frames(items: Iterator[tuple[str, Any]], ending: Json) -> Iterator[bytes]:
    lists: dict[str, list[orjson.Fragment]] = {"put": [], "delete": []}
    size = 0
    for key, item in items:
        encoded = orjson.dumps(item)
        if size and size + len(encoded) > FRAME_BYTES:
            yield orjson.dumps({**lists, "more": True})
            lists, size = {"put": [], "delete": []}, 0
        lists.setdefault(key, []).append(orjson.Fragment(encoded))
        size += len(encoded)
    yield orjson.dumps(ending | lists)


class View:
    """What one label serves at one moment."""

    def __init__(self, catalog: Catalog, label: str) -> None:
        self.label = label
        self.snapshot = catalog.snapshot
        self.generation = catalog.generation
        self.prompts: dict[str, Prompt] = {**self.snapshot.under(label), **catalog.functions}
        self._limits = catalog.limits
        # Identifies this view in later views' caches, without keeping it alive.
        self._key = object()
        self._updates: dict[tuple[object, bool, bool], Update] = {}

    @cached_property
    def fingerprint(self) -> str:
        """The same on every node that serves the same."""
        digests = sorted((name, prompt.digest) for name, prompt in self.prompts.items())
        return hashlib.sha256(orjson.dumps(digests)).hexdigest()[:16]

    def since(self, before: "View | None", *, contents: bool, reset: bool = False) -> Update:
        key = before and before._key, contents, reset
        if key not in self._updates:
            if len(self._updates) >= _UPDATES_KEPT:
                del self._updates[next(iter(self._updates))]
            held = before.prompts if before else {}
            have = {name: prompt.digest for name, prompt in held.items()}
            self._updates[key] = self._update(have, before, contents, reset)
        return self._updates[key]

    def since_digests(self, have: Mapping[str, Any], *, contents: bool) -> Update:
        """For a client that holds these digests, by name."""
        if not have:
            return self.since(None, contents=contents)
        return self._update(have, None, contents, reset=False)

    def _update(
        self, have: Mapping[str, Any], before: "View | None", contents: bool, reset: bool
    ) -> Update:
        prompts, snapshot = self.prompts, self.snapshot
        put = [
            prompts[name]
            for name in sorted(n for n, prompt in prompts.items() if have.get(n) != prompt.digest)
        ]
        deleted = sorted(have.keys() - prompts.keys())
        # A client keeps the files of a prompt that is replaced, so they are not sent again.
        replaced = [before.prompts.get(prompt.name) for prompt in put] if before else []
        sent = {file.digest for prompt in replaced if prompt for file in files_of(prompt)}

        ending: Json = {"revision": snapshot.revision, "stamp": snapshot.stamp}
        if reset:
            ending["reset"] = True
        if before is None:
            limits = self._limits
            ending["limits"] = {
                "max_render_bytes": limits.max_render_bytes,
                "max_loop_steps": limits.max_loop_steps,
            }
        has_new_problems = snapshot.problems != (before.snapshot.problems if before else ())
        if has_new_problems:
            worst_first = sorted(snapshot.problems, key=lambda problem: problem.severity)
            ending["problems"] = [problem.as_json() for problem in worst_first[:MAX_PROBLEMS]]
        is_empty = before is not None and not (put or deleted or has_new_problems)
        return Update(_items(put, deleted, sent if contents else None), ending, is_empty)


def _items(
    put: list[Prompt], deleted: list[str], sent: set[str] | None
) -> Iterator[tuple[str, Any]]:
    for name in deleted:
        yield "delete", name
    for prompt in put:
        yield "put", pack(prompt)
        for file in files_of(prompt):
            if sent is not None and file.digest not in sent:
                sent.add(file.digest)
                yield from (("contents", part) for part in split_into_parts(file))


class Views:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._by_label: WeakValueDictionary[str, View] = WeakValueDictionary()
        # A pull holds nothing between its pages, so the last view made is held here.
        self._last: View | None = None

    def newest(self, label: str) -> View:
        view, catalog = self._by_label.get(label), self._catalog
        if (
            view is None
            or view.snapshot is not catalog.snapshot
            or view.generation != catalog.generation
        ):
            view = self._last = self._by_label[label] = View(catalog, label)
        return view


class WatchFeed:
    """A feed of updates. It finishes the one it has begun, and then skips to the newest state."""

    __slots__ = ("_contents", "_every", "_head", "_index", "_update", "_view", "_views")

    def __init__(
        self,
        views: Views,
        call_id: Id | None,
        view: View,
        first: Update,
        *,
        contents: bool,
        every: bool,
    ) -> None:
        self._views = views
        self._view = view
        self._update: Update | None = first
        self._index = 0
        self._contents = contents
        self._every = every
        tag = {"_meta": {SUBSCRIPTION_KEY: call_id}}
        # Without its closing braces, so that a frame's keys can follow.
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
        is_wanted = self._every and view.snapshot.revision != before.snapshot.revision
        self._update = update if is_wanted or not update.is_empty else None
        return self._update is not None
