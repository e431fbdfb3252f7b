"""Keeps this node's row in the store current, and reads the other nodes' rows.

A node writes by the clock and by the revisions, and never because a client did something. So ten
thousand clients cost the database as many writes as ten.
"""

import asyncio
import logging
import os
import secrets
import socket
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from time import monotonic

from wsserver.db.database import Row, Transaction
from wsserver.errors import Unavailable
from wsserver.fleet import nodes
from wsserver.fleet.census import Census, Compilers, Viewer
from wsserver.fleet.counts import Counts
from wsserver.fleet.node_table import NodeRow, NodeTable
from wsserver.fleet.nodes import Description, Node
from wsserver.fleet.render_table import RenderTable
from wsserver.fleet.sightings import tidied
from wsserver.fleet.watchers import REMEMBERED_SECONDS, Record, Watchers
from wsserver.formatting import printable
from wsserver.prompt.model import FilePrompt, Prompt
from wsserver.prompt.template.context import LANGUAGE_LEVEL
from wsserver.sources.base import Snapshot, Source
from wsserver.sources.store.store import Store
from wsserver.sources.store.version import Version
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
# How often to look for a node to give up, and for records that are no longer needed.
GIVE_UP_SECONDS = 3.0
TIDY_SECONDS = 60.0
# Past this many rows of nodes that were given up, the oldest are deleted.
MAX_GIVEN_UP = 200

_RELEASE = version("wsserver")


class Fleet:
    def __init__(
        self, collect_renders: Callable[[], None], why_unsaved: Callable[[], str | None]
    ) -> None:
        self._why_unsaved = why_unsaved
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
        # Why the last write of its row failed, if it did.
        self.problem: str | None = None
        self._tidied_at = 0.0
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
            self.counts.means.start(source.database)
        await self._update_row_briefly(is_stopped=False)
        try:
            async with (
                in_background("Updating this node's row", self._keep_row_current),
                in_background("Saving the counts of renders", self._keep_counting),
                in_background("Tidying the records of clients", self._keep_tidying),
            ):
                yield
        finally:
            await self._update_row_briefly(is_stopped=True)

    async def census(self, viewer: Viewer, labels: Collection[str] | None) -> Census:
        """Of this node as it is, and the others as they last said. Raises Unavailable."""
        others = await self._compared(await self._others())
        return await in_reader_thread(Census, [self._own(), *others], viewer, labels)

    async def census_at(
        self, revision: int, viewer: Viewer, labels: Collection[str] | None
    ) -> Census:
        """One in which the replicas that cannot render what that revision moved have failed."""
        census = await self.census(viewer, labels)
        if census.has_unrendered and isinstance(self._source, Store):
            async with self._source.reading() as transaction:
                query = "SELECT name, label FROM wsserver_labels WHERE revision = ?"
                rows = await transaction.rows(query, revision)
            snapshot = self._snapshot
            await in_reader_thread(lambda: census.fail_those_that_lack(_served(snapshot, rows)))
        return census

    async def _compared(self, others: list[Node]) -> list[Node]:
        if any(node.about.revision > self._snapshot.revision for node in others):
            await self._source.catch_up()
        descends_from = self._source.descends_from
        return [
            replace(node, shares_history=descends_from(node.about.revision, node.about.stamp))
            for node in others
        ]

    async def compilers(self, viewer: Viewer, transaction: Transaction) -> list[Compilers]:
        """For a write, which reads inside its own transaction."""
        everyone = [*await self._others(transaction), self._own()]
        return await asyncio.to_thread(lambda: Census(everyone, viewer, None).compilers())

    async def sends_trees(self, transaction: Transaction) -> bool:
        """Whether any node does. It reads no records of clients, which can be large."""
        others = await self._table.descriptions(transaction) if self._table else []
        return self.watchers.has_trees or any(
            nodes.decode_description(text).sends_trees for text, _ in others
        )

    def in_memory(self, version: Version) -> FilePrompt | None:
        """By digest too, since this node may not yet have followed a restore."""
        prompt = self._source.version_in_memory(*version.key)
        return prompt if prompt and prompt.digest == version.digest else None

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
            has_unsaved=self._why_unsaved() is not None,
            sends_trees=self.watchers.has_trees,
        )

    def _own(self) -> Node:
        return Node(self._describe(), self.watchers.records())

    async def _others(self, inside: Transaction | None = None) -> list[Node]:
        return [node for _, node in await self._rows(inside)]

    async def _rows(self, inside: Transaction | None = None) -> list[tuple[NodeRow, Node]]:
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
        return [(r, Node(nodes.decode_description(r.node), decoded[r.id][1], r.age)) for r in rows]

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
            self.watchers.forget_closed()
            has_news = self.watchers.edition != self._encoded[0] or self._changed_at > updated_at
            is_due = monotonic() > updated_at + IDLE_UPDATE_SECONDS or self.port != updated_port
            if has_news or is_due or self.watchers.has_any:
                updated_at, updated_port = monotonic(), self.port
                await self._try_updating_row(is_stopped=False)

    async def _keep_counting(self) -> None:
        while True:
            await asyncio.sleep(UPDATE_SECONDS)
            await self.counts.save()

    async def _keep_tidying(self) -> None:
        while True:
            await asyncio.sleep(GIVE_UP_SECONDS)
            await self._tidy_if_due()

    async def _tidy_if_due(self) -> None:
        """The records of clients can be large, and are read only if there may be work."""
        with suppress(Unavailable):
            described = await self._table.descriptions() if self._table else []
            others = [Node(nodes.decode_description(text), (), age) for text, age in described]
            absent = [node for node in others if node.is_absent]
            is_due = monotonic() > self._tidied_at + TIDY_SECONDS
            if any(node.about.given_up_at is None for node in absent) or (
                is_due and (absent or self.watchers.has_lost)
            ):
                await self._tidy()
                self._tidied_at = monotonic()

    async def _tidy(self) -> None:
        rows = sorted(await self._rows(), key=lambda pair: pair[1].age)
        await self._source.catch_up()
        own, others = self._own(), await self._compared([node for _, node in rows])
        kept, *tidy = await asyncio.to_thread(tidied, [own, *others], self._snapshot.revision)
        needed = {who for who, _ in kept.records} if kept else set()
        self.watchers.forget(who for who, _ in own.records if who not in needed)
        given_up = [
            at for at, node in enumerate(tidy) if node and node.about.given_up_at is not None
        ]
        for at in given_up[MAX_GIVEN_UP:]:
            tidy[at] = None
        changed = [
            (row, await asyncio.to_thread(_encoded, new) if new else None)
            for (row, _), old, new in zip(rows, others, tidy, strict=True)
            if new is None
            or (new.is_absent and (new.about, len(new.records)) != (old.about, len(old.records)))
        ]
        if changed and self._table:
            await self._table.rewrite(changed)

    async def _update_row_briefly(self, is_stopped: bool) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(FIRST_AND_LAST_UPDATE_SECONDS):
                await self._try_updating_row(is_stopped)
                await self.counts.save()
                if not is_stopped:
                    # So that this node's first write does not wait for those that are long gone.
                    await self._tidy_if_due()

    async def _try_updating_row(self, is_stopped: bool) -> None:
        if self._table is None:
            return
        try:
            await self._update_row(self._table, is_stopped)
        except Unavailable as error:
            # An outage is logged by the follower, so this is for a store that only refuses writes.
            if self._source.is_reachable and error.message != self.problem:
                logger.warning("Other nodes cannot see this one's clients. %s", error.message)
            self.problem = error.message
        else:
            self.problem = None

    async def _update_row(self, table: NodeTable, is_stopped: bool) -> None:
        # Both in one turn, so that the row has every client that its revision was due to.
        about, edition = self._describe(is_stopped), self.watchers.edition
        if edition != self._encoded[0]:
            records = self.watchers.records()
            self._encoded = edition, await asyncio.to_thread(nodes.encode_records, records)
        self._has_others = await table.update(nodes.encode_description(about), *self._encoded)


def _served(snapshot: Snapshot, names_and_labels: Iterable[Row]) -> dict[str, list[Prompt]]:
    """By label. Where a canary runs, it is the candidate."""
    served: dict[str, list[Prompt]] = defaultdict(list)
    for name, label in names_and_labels:
        candidate = snapshot.candidates.get(label, {}).get(name)
        if prompt := candidate.prompt if candidate else snapshot.under(label).get(name):
            served[label].append(prompt)
    return served


def _encoded(node: Node) -> tuple[str, bytes]:
    return nodes.encode_description(node.about), nodes.encode_records(node.records)
