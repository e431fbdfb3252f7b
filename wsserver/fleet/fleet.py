"""Keeps this node's row in the store current, and reads the other nodes' rows.

A node writes by the clock and by the revisions, and never because a client did something. So ten
thousand clients cost the database as many writes as ten.
"""

import asyncio
import logging
import os
import secrets
import socket
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from time import monotonic

from wsserver.db.database import Transaction
from wsserver.errors import Unavailable
from wsserver.fleet import nodes
from wsserver.fleet.census import Census, Compilers, Viewer
from wsserver.fleet.counts import Counts
from wsserver.fleet.node_table import NodeRow, NodeTable
from wsserver.fleet.nodes import Description, Node
from wsserver.fleet.render_table import RenderTable
from wsserver.fleet.watchers import REMEMBERED_SECONDS, Record, Watchers
from wsserver.formatting import printable
from wsserver.prompt.template.context import LANGUAGE_LEVEL
from wsserver.sources.base import Snapshot, Source
from wsserver.sources.store.store import Store
from wsserver.tasks import in_background, in_reader_thread

logger = logging.getLogger("wsserver")

# How often the row is written.
UPDATE_SECONDS = 1.0
# For a node that no one watches.
IDLE_UPDATE_SECONDS = 4.0
# Just after a revision, when someone may be waiting to hear who has it.
FAST_UPDATE_SECONDS = 0.15
FAST_PHASE_SECONDS = 1.0
# A first or last write that takes longer is given up, so that it cannot hold up a start or a stop.
FIRST_AND_LAST_UPDATE_SECONDS = 2.0

_RELEASE = version("wsserver")


class Fleet:
    def __init__(self, collect_renders: Callable[[], None]) -> None:
        self.watchers = Watchers()
        self.counts = Counts(collect_renders)
        # Where a server serves this node, if one does.
        self.port: int | None = None
        self._source = Source()
        self._snapshot = Snapshot()
        self._table: NodeTable | None = None
        self._changed_at = 0.0
        self._changed = asyncio.Event()
        self._has_others = False
        self._problem: str | None = None
        self._encoded = -1, b""
        # The edition and the records of each other node, by its id.
        self._decoded: dict[str, tuple[int, list[Record]]] = {}

    def use_snapshot(self, snapshot: Snapshot) -> None:
        if (snapshot.revision, snapshot.stamp) != (self._snapshot.revision, self._snapshot.stamp):
            self._changed_at = monotonic()
            self._changed.set()
            if snapshot.labels is None:
                self.counts.expect(snapshot.prompts.values())
        self._snapshot = snapshot

    @asynccontextmanager
    async def running(self, source: Source) -> AsyncIterator[None]:
        self._source, self._changed = source, asyncio.Event()
        if isinstance(source, Store):
            self._table = NodeTable(source.database, secrets.token_hex(8), REMEMBERED_SECONDS)
            self.counts.start(RenderTable(source.database))
        await self._update_row_briefly(is_stopped=False)
        try:
            async with (
                in_background("Updating this node's row", self._keep_row_current),
                in_background("Saving the counts of renders", self._keep_counting),
            ):
                yield
        finally:
            await self._update_row_briefly(is_stopped=True)

    async def census(self, viewer: Viewer, labels: Collection[str] | None) -> Census:
        """Of this node as it is, and the others as they last said. Raises Unavailable."""
        others = await self._others()
        if any(node.about.revision > self._snapshot.revision for node in others):
            await self._source.catch_up()
        descends_from = self._source.descends_from
        others = [
            replace(node, shares_history=descends_from(node.about.revision, node.about.stamp))
            for node in others
        ]
        return await in_reader_thread(Census, [self._own(), *others], viewer, labels)

    async def compilers(self, viewer: Viewer, transaction: Transaction) -> list[Compilers]:
        """For a write, which reads inside its own transaction."""
        everyone = [*await self._others(transaction), self._own()]
        return await asyncio.to_thread(lambda: Census(everyone, viewer, None).compilers())

    def _describe(self, is_stopped: bool = False) -> Description:
        where = f" pid {os.getpid()}" if self.port is None else f":{self.port}"
        return Description(
            name=printable(socket.gethostname()) + where,
            release=_RELEASE,
            level=LANGUAGE_LEVEL,
            revision=self._snapshot.revision,
            stamp=self._snapshot.stamp,
            uptime=self.watchers.uptime,
            is_stopped=is_stopped,
            nameless=dict(self.watchers.nameless),
        )

    def _own(self) -> Node:
        return Node(self._describe(), self.watchers.records())

    async def _others(self, inside: Transaction | None = None) -> list[Node]:
        if self._table is None:
            return []
        known = self._decoded
        editions = {node_id: edition for node_id, (edition, _) in known.items()}
        rows = await self._table.others(editions, inside)

        def decode(row: NodeRow) -> tuple[int, list[Record]]:
            if row.clients is None:
                return known[row.id]
            return row.edition, nodes.decode_records(row.clients)

        # A write waits for no reader's thread.
        in_thread = asyncio.to_thread if inside else in_reader_thread
        decoded = self._decoded = await in_thread(lambda: {row.id: decode(row) for row in rows})
        return [Node(nodes.decode_description(r.node), decoded[r.id][1], r.age) for r in rows]

    async def _keep_row_current(self) -> None:
        updated_at, updated_port = monotonic(), None
        while True:
            is_fast = self._has_others and monotonic() < self._changed_at + FAST_PHASE_SECONDS
            self._changed.clear()
            await asyncio.sleep(FAST_UPDATE_SECONDS)
            if not is_fast and self.port == updated_port:
                with suppress(TimeoutError):
                    async with asyncio.timeout(UPDATE_SECONDS - FAST_UPDATE_SECONDS):
                        await (self._changed if self._has_others else asyncio.Event()).wait()
            self.watchers.forget_old()
            has_news = self.watchers.edition != self._encoded[0] or self._changed_at > updated_at
            is_due = monotonic() > updated_at + IDLE_UPDATE_SECONDS or self.port != updated_port
            if has_news or is_due or self.watchers.has_any:
                updated_at, updated_port = monotonic(), self.port
                await self._try_updating_row(is_stopped=False)

    async def _keep_counting(self) -> None:
        while True:
            await asyncio.sleep(UPDATE_SECONDS)
            await self.counts.save()

    async def _update_row_briefly(self, is_stopped: bool) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(FIRST_AND_LAST_UPDATE_SECONDS):
                await self._try_updating_row(is_stopped)
                await self.counts.save()

    async def _try_updating_row(self, is_stopped: bool) -> None:
        if self._table is None:
            return
        try:
            await self._update_row(self._table, is_stopped)
        except Unavailable as error:
            # An outage is logged by the follower, so this is for a store that only refuses writes.
            if self._source.is_reachable and error.message != self._problem:
                logger.warning("Other nodes cannot see this one's clients. %s", error.message)
            self._problem = error.message
        else:
            self._problem = None

    async def _update_row(self, table: NodeTable, is_stopped: bool) -> None:
        # Both in one turn, so that the row has every client that its revision was due to.
        about, edition = self._describe(is_stopped), self.watchers.edition
        if edition != self._encoded[0]:
            records = self.watchers.records()
            self._encoded = edition, await asyncio.to_thread(nodes.encode_records, records)
        self._has_others = await table.update(nodes.encode_description(about), *self._encoded)
