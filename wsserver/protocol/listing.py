"""Pages of `prompts/list`, encoded once for each state of the catalog."""

import base64
import sys
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate

import orjson

from wsserver.catalog import Catalog
from wsserver.errors import InvalidArguments
from wsserver.limits import Budget
from wsserver.prompt.model import Prompt
from wsserver.prompt.names import Prefixes
from wsserver.protocol.mcp_objects import listed_prompt
from wsserver.protocol.mcp_versions import ProtocolVersion
from wsserver.results import Json

# Some hosts read only the first page, so pages are as large as can be: the Python SDK's
# WebSocket client closes on a message over 1 MiB.
PAGE_BYTES = 1_000_000
_QUICK_PROMPTS = 200
_CURSOR_PREFIX = b"after:"


@dataclass(frozen=True, slots=True)
class _Encoded:
    generation: int
    names: list[str]
    # Every entry, each followed by a comma, and the offset at which each one starts.
    entries: bytes
    offsets: list[int]
    # So that after a change only the prompts that changed are encoded again.
    positions: dict[Prompt, int]

    def entry_of(self, prompt: Prompt) -> bytes | None:
        index = self.positions.get(prompt)
        return (
            None if index is None else self.entries[self.offsets[index] : self.offsets[index + 1]]
        )


class Listing:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        # By label, and by what the protocol version has of titles and `_meta`.
        self._by_shape: dict[tuple[str, bool, bool], _Encoded] = {}

    def is_quick(self, label: str, protocol_version: ProtocolVersion) -> bool:
        """False if `page` has many prompts to go through first, and so belongs in a thread."""
        encoded = self._by_shape.get(
            (label, protocol_version.titles, protocol_version.listing_meta)
        )
        catalog = self._catalog
        if encoded and encoded.generation == catalog.generation:
            return True
        return len(catalog.snapshot.under(label)) + len(catalog.functions) <= _QUICK_PROMPTS

    def page(
        self,
        cursor: str | None,
        label: str,
        prefixes: Prefixes,
        protocol_version: ProtocolVersion,
        budget: Budget,
    ) -> Json:
        encoded = self._encoded(label, protocol_version)
        names, offsets = encoded.names, encoded.offsets
        first = 0 if cursor is None else bisect_right(names, _name_in(cursor))
        pieces: list[bytes] = []
        room, last, has_more = PAGE_BYTES, "", False
        for prefix in prefixes:
            start = bisect_left(names, prefix, first)
            stop = bisect_left(names, prefix + chr(sys.maxunicode), start)
            end = min(stop, bisect_right(offsets, offsets[start] + room, start + 1) - 1)
            # An entry that is larger than a page gets a page of its own.
            if start == end < stop and not pieces:
                end += 1
            if start < end:
                budget.spend_bytes(offsets[end] - offsets[start])
                pieces.append(encoded.entries[offsets[start] : offsets[end] - 1])
                room, last = room - len(pieces[-1]), names[end - 1]
            if has_more := end < stop:
                break
        page: Json = {"prompts": orjson.Fragment(b"[%b]" % b",".join(pieces))}
        if has_more:
            # A name, not a position: it stays good across changes, and on any node.
            page["nextCursor"] = base64.b64encode(_CURSOR_PREFIX + last.encode()).decode()
        return page

    def _encoded(self, label: str, protocol_version: ProtocolVersion) -> _Encoded:
        shape = label, protocol_version.titles, protocol_version.listing_meta
        encoded = self._by_shape.get(shape)
        if encoded is None or encoded.generation != self._catalog.generation:
            # In this order, since the catalog may change while a thread is here.
            generation, prompts = self._catalog.generation, self._catalog.listed(label)
            entries = [
                (encoded and encoded.entry_of(prompt))
                or orjson.dumps(listed_prompt(prompt, protocol_version)) + b","
                for prompt in prompts
            ]
            encoded = self._by_shape[shape] = _Encoded(
                generation,
                [prompt.name for prompt in prompts],
                b"".join(entries),
                [0, *accumulate(map(len, entries))],
                {prompt: index for index, prompt in enumerate(prompts)},
            )
        return encoded


def _name_in(cursor: str) -> str:
    try:
        decoded = base64.b64decode(cursor, validate=True)
        if decoded.startswith(_CURSOR_PREFIX):
            return decoded.removeprefix(_CURSOR_PREFIX).decode()
    except ValueError:
        pass
    raise InvalidArguments("Invalid cursor: pass the nextCursor of the page before, unchanged")
