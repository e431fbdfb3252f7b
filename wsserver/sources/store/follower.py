"""Keeps a node's snapshot equal to the newest revision in the database."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from wsserver.errors import Unavailable
from wsserver.prompt.names import PRODUCTION
from wsserver.sources.base import Snapshot
from wsserver.sources.store.cache import VersionCache
from wsserver.sources.store.database import Database, Transaction

logger = logging.getLogger("wsserver")

POLL_SECONDS = 1.0
# The stamps of this many revisions are kept, to check the history of a client that reconnects.
KNOWN_STAMPS = 10_000


class Follower:
    def __init__(self, database: Database, publish: Callable[[Snapshot], None]) -> None:
        self.cache = VersionCache()
        # Why the last read of the head failed, if it did.
        self.failure: Unavailable | None = None
        self._database = database
        self._publish = publish
        self._snapshot: Snapshot | None = None
        self._stamps: dict[int, str] = {}
        self._reading = asyncio.Lock()
        self._reads_begun = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Publish a first snapshot, or raise Unavailable. Then poll until the block ends."""
        await self._read_head()
        announced = asyncio.Event()
        tasks = [
            asyncio.create_task(self._poll(announced)),
            asyncio.create_task(self._database.listen(announced.set)),
        ]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def catch_up(self) -> None:
        """Callers that wait together share one read, begun after they all asked."""
        asked_at = self._reads_begun
        async with self._reading:
            if self._reads_begun == asked_at:
                self._reads_begun += 1
                try:
                    await self._read_head()
                    self._record(None)
                except Unavailable as failure:
                    self._record(failure)
                except BaseException:
                    self._reads_begun = asked_at
                    raise
            if self.failure:
                raise Unavailable(self.failure.message)

    def descends_from(self, revision: int, stamp: str) -> bool:
        is_forgotten = revision < next(iter(self._stamps), 0)
        return is_forgotten or self._stamps.get(revision) == stamp

    async def _poll(self, announced: asyncio.Event) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await announced.wait()
            announced.clear()
            try:
                await self.catch_up()
            except Unavailable:
                pass
            except Exception:
                logger.exception("Could not load the store's newest revision")

    def _record(self, failure: Unavailable | None) -> None:
        if failure and not self.failure:
            logger.warning("%s. Serving from memory.", failure.message)
        elif not failure and self.failure:
            logger.info("The store's database is back")
        self.failure = failure

    async def _read_head(self) -> None:
        before, cache, stamps = self._snapshot, self.cache, self._stamps
        async with self._database.reading() as transaction:
            [(revision, stamp)] = await transaction.rows(
                "SELECT revision, stamp FROM wsserver_head"
            )
            if before and (revision, stamp) == (before.revision, before.stamp):
                return
            epoch = before.epoch if before else 0
            if before and not await _has_revision(transaction, before):
                logger.warning("The store has gone back in time, as after a restore. Reloading.")
                before, cache, stamps, epoch = None, VersionCache(), {}, epoch + 1
            since = before.revision if before else 0
            query = "SELECT name, label, version FROM wsserver_labels WHERE revision > ?"
            moved = await transaction.rows(query, since)
            prompts = await cache.load(transaction, [(n, v) for n, _, v in moved if v is not None])
            query = (
                "SELECT revision, stamp FROM wsserver_writes WHERE revision > ? ORDER BY revision"
            )
            written = await transaction.rows(query, max(since, revision - KNOWN_STAMPS))

        labels = dict(before.labels or {}) if before else {}
        copies = {label: dict(labels.get(label, {})) for label in {row[1] for row in moved}}
        for name, label, number in moved:
            if number is None:
                copies[label].pop(name, None)
            else:
                copies[label][name] = prompts[name, number]
        labels = {label: held for label, held in (labels | copies).items() if held}
        stamps = stamps or {0: ""}
        stamps.update((row[0], row[1]) for row in written)
        while len(stamps) > KNOWN_STAMPS:
            del stamps[next(iter(stamps))]
        self.cache, self._stamps = cache, stamps
        self._snapshot = Snapshot(labels.get(PRODUCTION, {}), (), revision, stamp, epoch, labels)
        self._publish(self._snapshot)


async def _has_revision(transaction: Transaction, snapshot: Snapshot) -> bool:
    query = "SELECT 1 FROM wsserver_writes WHERE revision = ? AND stamp = ?"
    return snapshot.revision == 0 or bool(
        await transaction.rows(query, snapshot.revision, snapshot.stamp)
    )
