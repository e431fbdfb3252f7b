"""The source that follows a database, and writes to it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from wsserver.errors import NotFound, SetupError, Unavailable
from wsserver.registry.names import PRODUCTION
from wsserver.registry.prompt import SourcedPrompt
from wsserver.registry.snapshot import Snapshot, Source
from wsserver.store import records
from wsserver.store.database import Database, Transaction
from wsserver.store.loader import Loader
from wsserver.store.schema import migrate
from wsserver.store.sqlite import Sqlite
from wsserver.store.write import Intent, Write

logger = logging.getLogger("wsserver")

POLL_SECONDS = 1.0
# The stamps of this many revisions are kept, to judge the past of a returning client.
KNOWN_STAMPS = 10_000


def database_at(location: str) -> Database:
    scheme, is_url, _ = location.partition("://")
    if not is_url:
        return Sqlite(location)
    if scheme not in ("postgresql", "postgres"):
        raise SetupError("--store takes the path of a SQLite file, or a postgresql:// URL")
    try:
        from wsserver.store.postgres import Postgres
    except ImportError:
        raise SetupError(
            "PostgreSQL needs asyncpg; install wsserver with its extra 'postgres'"
        ) from None
    return Postgres(location)


class Store(Source):
    def __init__(self, location: str) -> None:
        self.database = database_at(location)
        self.is_reachable = True
        self._snapshot: Snapshot | None = None
        self._stamps: dict[int, str] = {}
        self._loader = Loader()
        # Counts the readings of the head that have begun, and how the last one failed.
        self._readings = 0
        self._failure: Unavailable | None = None

    @asynccontextmanager
    async def follow(self, publish: Callable[[Snapshot], None]) -> AsyncIterator[None]:
        self._publish = publish
        self._reading = asyncio.Lock()
        async with self.database.opened():
            try:
                await migrate(self.database)
                await self._read_head()
            except Unavailable as error:
                cause = error.message.partition(": ")[2]
                raise SetupError(f"Cannot open the store {self.database.name}: {cause}") from None
            announced = asyncio.Event()
            tasks = [
                asyncio.create_task(self._poll(announced)),
                asyncio.create_task(self.database.listen(announced.set)),
            ]
            try:
                yield
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)

    async def catch_up(self) -> None:
        """Callers that wait together share one reading, begun after they all asked."""
        asked_at = self._readings
        async with self._reading:
            if self._readings == asked_at:
                self._readings += 1
                try:
                    await self._read_head()
                    self._note(None)
                except Unavailable as failure:
                    self._note(failure)
                except BaseException:
                    self._readings = asked_at
                    raise
            if self._failure:
                raise Unavailable(self._failure.message)

    def descends_from(self, revision: int, stamp: str) -> bool:
        is_forgotten = revision < next(iter(self._stamps), 0)
        return is_forgotten or self._stamps.get(revision) == stamp

    def version_in_memory(self, name: str, number: int) -> SourcedPrompt | None:
        return self._loader.in_memory((name, number))

    async def load_version(self, name: str, number: int) -> SourcedPrompt:
        loader = self._loader
        async with self.database.reading() as transaction:
            found = await loader.load(transaction, [(name, number)])
        if not found:
            raise NotFound(f"Unknown version: {name}@{number}")
        loader.keep_a_while(found[name, number])
        return found[name, number]

    async def look_up(self, reference: str) -> SourcedPrompt:
        """What a reference selects in the database now, archived or not."""
        async with self.database.reading() as transaction:
            version = await records.resolve(transaction, reference)
        return await self.load_version(version.name, version.number)

    async def unpushed(self, label: str) -> list[str]:
        """The digests of what `label` serves that was published, and never pushed."""
        query = (
            "SELECT digest FROM wsserver_labels JOIN wsserver_versions USING (name, version) "
            "WHERE label = ? AND is_unpushed = 1"
        )
        async with self.database.reading() as transaction:
            return sorted(digest for (digest,) in await transaction.rows(query, label))

    async def write(
        self, intent: Intent, operation: Callable[[Write], Awaitable[None]]
    ) -> dict[str, Any]:
        """Run an operation in one transaction. By the return, this node serves its result."""
        async with self.database.writing() as transaction:
            write = await Write.begin(transaction, intent)
            head = write.revision
            await operation(write)
            receipt = await write.finish()
            if write.revision > head:
                await self.database.announce(transaction)
        if write.revision > head:
            count = len(receipt["changes"])
            logger.info(
                "Revision %d: %s by %s moved %d label%s",
                *(write.revision, intent.action, intent.author, count, "s" * (count != 1)),
            )
        # The write stands even if this fails, and polling will bring it.
        with suppress(Unavailable):
            await self.catch_up()
        return receipt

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

    def _note(self, failure: Unavailable | None) -> None:
        if failure and self.is_reachable:
            logger.warning("%s. Serving from memory.", failure.message)
        elif not failure and not self.is_reachable:
            logger.info("The store's database is back")
        self._failure, self.is_reachable = failure, failure is None

    async def _read_head(self) -> None:
        before, loader, stamps = self._snapshot, self._loader, self._stamps
        async with self.database.reading() as transaction:
            [(revision, stamp)] = await transaction.rows(
                "SELECT revision, stamp FROM wsserver_head"
            )
            if before and (revision, stamp) == (before.revision, before.stamp):
                return
            epoch = before.epoch if before else 0
            if before and not await _has_revision(transaction, before):
                logger.warning("The store has gone back in time, as after a restore. Reloading.")
                before, loader, stamps, epoch = None, Loader(), {}, epoch + 1
            since = before.revision if before else 0
            query = "SELECT name, label, version FROM wsserver_labels WHERE revision > ?"
            moved = await transaction.rows(query, since)
            prompts = await loader.load(transaction, [(n, v) for n, _, v in moved if v is not None])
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
        self._loader, self._stamps = loader, stamps
        self._snapshot = Snapshot(labels.get(PRODUCTION, {}), (), revision, stamp, epoch, labels)
        self._publish(self._snapshot)


async def _has_revision(transaction: Transaction, snapshot: Snapshot) -> bool:
    query = "SELECT 1 FROM wsserver_writes WHERE revision = ? AND stamp = ?"
    return snapshot.revision == 0 or bool(
        await transaction.rows(query, snapshot.revision, snapshot.stamp)
    )
