"""What a subscription sends: list changes for MCP hosts, and updates for our own clients.

A feed holds no queue. It remembers what it last sent, and sends only what differs now,
so a peer that reads slowly costs no memory and gets many changes as one.
"""

import asyncio
import hashlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Protocol
from weakref import WeakValueDictionary

import orjson

from wsserver.access.identity import Identity
from wsserver.catalog import Catalog
from wsserver.errors import InternalError
from wsserver.fleet.watchers import Watcher
from wsserver.limits import RENDERING_LIMITS
from wsserver.prompt.canary import Candidate
from wsserver.prompt.model import DamagedPrompt, FilePrompt, Prompt
from wsserver.prompt.names import PRODUCTION, Prefixes, within
from wsserver.prompt.packing import (
    files_of,
    pack,
    pack_candidate,
    pack_description,
    split_into_parts,
    with_version,
)
from wsserver.protocol import jsonrpc, public
from wsserver.protocol.jsonrpc import Id
from wsserver.protocol.mcp_versions import SUBSCRIPTION_KEY
from wsserver.protocol.spec import LIST_CHANGED, PROGRESS, UPDATE, empty_source
from wsserver.results import Json

_UNTAGGED = jsonrpc.notification(LIST_CHANGED)


class Feed(Protocol):
    def next_message(self) -> bytes | None:
        """The next thing to send, or None if the peer is up to date."""


class ListChanges:
    """A caller with a label hears only of changes to its own list. Others hear of every one."""

    __slots__ = ("_message", "_sent_generation", "_view", "_views")

    def __init__(self, views: "Views", identity: Identity, message: bytes = _UNTAGGED) -> None:
        self._views = views
        self._message = message
        self._sent_generation = views.catalog.generation
        self._view = None
        if identity.label:
            self._view = views.newest(Audience(identity.label, None, identity.prefixes))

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


# Well within what any WebSocket client takes by default.
FRAME_BYTES = 256 * 1024
MAX_PROBLEMS = 200
_UPDATES_KEPT = 6


class Update:
    """Its frames are encoded as they are first needed, and shared by all who need them."""

    def __init__(self, items: Iterator[tuple[str, Any]], ending: Json, *, is_empty: bool) -> None:
        self.is_empty = is_empty
        self.frames: list[bytes] = []
        self._encoding = _frames(items, ending)
        self._has_failed = False

    def frame(self, index: int) -> bytes | None:
        """A JSON object, or None past the last."""
        while len(self.frames) <= index:
            # A generator that has raised looks finished, and the update is not.
            if self._has_failed:
                raise InternalError("Internal error; the server could not encode an update")
            self._has_failed = True
            frame = next(self._encoding, None)
            self._has_failed = False
            if frame is None:
                return None
            self.frames.append(frame)
        return self.frames[index]


def _frames(items: Iterator[tuple[str, Any]], ending: Json) -> Iterator[bytes]:
    lists: dict[str, list[orjson.Fragment]] = {"put": [], "delete": []}
    size = 0
    for key, item in items:
        encoded = orjson.dumps(item)
        if size and size + len(encoded) > FRAME_BYTES:
            yield orjson.dumps({**lists, "more": True})
            lists, size = {"put": [], "delete": []}, 0
        lists.setdefault(key, []).append(orjson.Fragment(encoded))
        # The least, so that a frame of many short names is no slower to encode than another.
        size += max(len(encoded), 100)
    yield orjson.dumps(ending | lists)


class Audience(NamedTuple):
    """The clients that are sent the same updates."""

    label: str
    # Of the template language. None for clients that get no files, and so compile nothing.
    level: int | None
    prefixes: Prefixes
    has_canaries: bool = False
    # Whether they have the scope use.
    is_public: bool = False


class View:
    """What one label serves at one moment, to one audience."""

    def __init__(self, catalog: Catalog, audience: Audience) -> None:
        self.audience = audience
        label, level, prefixes, has_canaries, is_public = audience
        self.snapshot = catalog.snapshot
        self.generation = catalog.generation
        served = self.snapshot.under(label, prefixes)
        self.has_files = bool(served)
        problems = () if is_public else self.snapshot.problems
        self.problems = tuple(p for p in problems if p.file.startswith(prefixes))
        self.prompts: dict[str, Prompt] = {**served, **within(prefixes, catalog.functions)}
        # Why, by name. A client keeps the version of these that it has.
        self.withheld: dict[str, str] = {}
        for name, prompt in served.items() if level else ():
            if name not in catalog.functions and (reason := _why_withheld(prompt, level)):
                self.withheld[name] = reason
                del self.prompts[name]
        self.candidates: dict[str, Candidate[FilePrompt]] = {}
        running = self.snapshot.candidates.get(label, {}) if has_canaries else {}
        for name, candidate in within(prefixes, running).items():
            if reason := _why_withheld(candidate.prompt, level):
                if level:
                    self.withheld[with_version(candidate.prompt)] = reason
            elif name not in catalog.functions:
                self.candidates[name] = candidate
        # A replica keeps these too if it has them, and otherwise misses nothing that is served.
        broken = self.snapshot.broken.difference(self.prompts) if level else ()
        self.broken = frozenset(name for name in broken if name.startswith(prefixes))
        self._limits = catalog.limits
        # Identifies this view in later views' caches, without keeping it alive.
        self._key = object()
        self._updates: dict[tuple[object, bool], Update] = {}

    @property
    def is_empty(self) -> bool:
        """Whether the source has nothing under the label. Python prompts do not count."""
        return not (self.has_files or self.broken)

    @cached_property
    def fingerprint(self) -> str:
        """The same on every node that serves the same."""
        digests = sorted((name, prompt.digest) for name, prompt in self.prompts.items())
        return hashlib.sha256(orjson.dumps(digests)).hexdigest()[:16]

    def since(self, before: "View | None", *, reset: bool = False) -> Update:
        key = before and before._key, reset
        if key not in self._updates:
            if len(self._updates) >= _UPDATES_KEPT:
                del self._updates[next(iter(self._updates))]
            have: dict[str, str | None] = {}
            if before:
                have = {name: prompt.digest for name, prompt in before.prompts.items()}
                have |= dict.fromkeys([*before.withheld, *before.broken])
            self._updates[key] = self.since_digests(have, before, reset)
        return self._updates[key]

    def since_digests(
        self, have: Mapping[str, Any], before: "View | None" = None, reset: bool = False
    ) -> Update:
        """For a client that holds these digests, by name. Any thread may call it."""
        prompts, snapshot, withheld = self.prompts, self.snapshot, self.withheld
        put = [
            prompts[name]
            for name in sorted(n for n, prompt in prompts.items() if have.get(n) != prompt.digest)
        ]
        kept = self.broken.union(withheld)
        deleted = [name for name in have if name not in prompts and name not in kept]
        # A client keeps the files of a prompt that is replaced, so they are not sent again.
        replaced = [before.prompts.get(prompt.name) for prompt in put] if before else []
        sent = {file.digest for prompt in replaced if prompt for file in files_of(prompt)}

        ending: Json = {"revision": snapshot.revision, "stamp": snapshot.stamp}
        if reset:
            ending["reset"] = True
        if before is None and not self.audience.is_public:
            ending["limits"] = {name: getattr(self._limits, name) for name in RENDERING_LIMITS}
        if withheld:
            ending["withheld"] = withheld
        if self.broken:
            ending["broken"] = sorted(self.broken)
        has_new_problems = self.problems != (before.problems if before else ())
        if has_new_problems:
            worst_first = sorted(self.problems, key=lambda problem: problem.severity)
            ending["problems"] = [problem.as_json() for problem in worst_first[:MAX_PROBLEMS]]
        # The first update of each watch has every candidate, so `have` need not list them.
        known = before.candidates if before else {}
        stepped = [each for name, each in self.candidates.items() if known.get(name) != each]
        ended = [name for name in known if name not in self.candidates]
        changes_prompts = bool(put or deleted or reset or stepped or ended)
        is_empty = before is not None and (withheld, self.broken) == (
            before.withheld,
            before.broken,
        )
        return Update(
            _items(put, deleted, stepped, ended, sent, self.audience),
            ending,
            is_empty=is_empty and not (changes_prompts or has_new_problems),
        )


def _why_withheld(prompt: FilePrompt, level: int | None) -> str | None:
    if type(prompt) is DamagedPrompt:
        return prompt.problem
    if level and prompt.level > level:
        return f"{with_version(prompt)} needs a later release of wsserver in the client"
    return None


def _items(
    put: list[Prompt],
    deleted: list[str],
    stepped: list[Candidate[FilePrompt]],
    ended: list[str],
    sent: set[str],
    audience: Audience,
) -> Iterator[tuple[str, Any]]:
    def contents_of(prompt: Prompt) -> Iterator[tuple[str, Any]]:
        for file in files_of(prompt):
            if audience.level and file.digest not in sent:
                sent.add(file.digest)
                yield from (("contents", part) for part in split_into_parts(file))

    yield from (("delete", name) for name in deleted)
    yield from (("ended", name) for name in ended)
    for prompt in put:
        yield "put", (pack_description if audience.is_public else pack)(prompt)
        yield from contents_of(prompt)
    for candidate in stepped:
        yield "candidates", (public.candidate if audience.is_public else pack_candidate)(candidate)
        yield from contents_of(candidate.prompt)


class Views:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._views: WeakValueDictionary[Audience, View] = WeakValueDictionary()
        # A pull holds nothing between its pages, so the last view made is held here.
        self._last: View | None = None

    def newest(self, audience: Audience) -> View:
        catalog = self.catalog
        # In a folder every label is the same, so they share one view and its frames.
        if catalog.source.kind != "store" and audience.label != PRODUCTION:
            audience = audience._replace(label=PRODUCTION)
        view = self._views.get(audience)
        if (
            view is None
            or view.snapshot is not catalog.snapshot
            or view.generation != catalog.generation
        ):
            view = self._last = self._views[audience] = View(catalog, audience)
        return view


class WatchFeed:
    """A feed of updates. It finishes the one it has begun, and then skips to the newest state."""

    __slots__ = ("_every", "_head", "_index", "_update", "_view", "_views", "_watcher")

    def __init__(
        self,
        views: Views,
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
            watcher.note_revision(view.snapshot.revision, is_sent=True)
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
        before = self._view
        view = self._views.newest(before.audience)
        if view is before:
            return False
        reset = view.snapshot.epoch != before.snapshot.epoch
        if reset and view.audience.level and view.is_empty and not before.is_empty:
            raise empty_source(view.audience.label, view.snapshot.revision)
        self._view, self._index = view, 0
        update = view.since(None if reset else before, reset=reset)
        is_wanted = self._every and view.snapshot.revision != before.snapshot.revision
        self._update = update if is_wanted or not update.is_empty else None
        is_sent = self._update is not None
        if self._watcher:
            self._watcher.note_revision(view.snapshot.revision, is_sent=is_sent, is_reset=reset)
        return is_sent
