"""What a label serves, and the frames that take a client from one such state to another."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import orjson

from wsserver.protocol.jsonrpc import Json
from wsserver.registry.catalog import Catalog
from wsserver.registry.packing import files_of, pack
from wsserver.registry.parts import split
from wsserver.registry.prompt import Prompt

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
        # Stands for this view in later ones' keys, without keeping it alive.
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

    def beyond(self, have: Mapping[str, Any], *, contents: bool) -> Update:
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
                yield from (("contents", part) for part in split(file))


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
