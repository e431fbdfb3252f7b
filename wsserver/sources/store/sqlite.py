"""A store in one SQLite file."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

from wsserver.errors import SetupError, Unavailable
from wsserver.sources.store.database import Row, Transaction

_Value = TypeVar("_Value")

BUSY_SECONDS = 10


class _Connection:
    """A connection, and the one thread that uses it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="wsserver-sqlite")
        self._sqlite: sqlite3.Connection | None = None
        self._in_use = asyncio.Lock()

    async def rows(self, sql: str, *values: Any) -> Sequence[Row]:
        return await self.run(lambda sqlite: sqlite.execute(sql, values).fetchall())

    async def for_each(self, sql: str, rows: Sequence[Row]) -> None:
        if rows:
            await self.run(lambda sqlite: sqlite.executemany(sql, rows).close())

    @asynccontextmanager
    async def transaction(self, begin: str) -> AsyncIterator[Transaction]:
        async with self._in_use:
            try:
                await self.rows(begin)
                yield self
                await self.rows("COMMIT")
            except BaseException:
                # Not awaited, so a cancellation cannot skip it. The thread keeps the order.
                self._thread.submit(self._if_connected, sqlite3.Connection.rollback)
                raise

    async def run(self, work: Callable[[sqlite3.Connection], _Value]) -> _Value:
        try:
            return await asyncio.wrap_future(self._thread.submit(lambda: work(self._connected())))
        except sqlite3.DatabaseError as error:
            # The other subclasses are mistakes in our SQL.
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise
            raise Unavailable(f"The store's database is unavailable: {error}") from None

    async def close(self) -> None:
        closing = self._thread.submit(self._if_connected, sqlite3.Connection.close)
        self._thread.shutdown(wait=False)
        await asyncio.wrap_future(closing)

    def _if_connected(self, work: Callable[[sqlite3.Connection], None]) -> None:
        if self._sqlite:
            work(self._sqlite)

    def _connected(self) -> sqlite3.Connection:
        if self._sqlite is None:
            self._sqlite = sqlite3.connect(self._path, BUSY_SECONDS, isolation_level=None)
            self._sqlite.execute("PRAGMA synchronous = FULL")
        return self._sqlite


class Sqlite:
    bytes_type = "BLOB"

    def __init__(self, path: str) -> None:
        self.name = path
        # Absolute, so that a name such as ":memory:" is a file like any other.
        self._path = Path(path).expanduser().absolute()

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        self._reader, self._writer = _Connection(self._path), _Connection(self._path)
        try:
            yield
        finally:
            await self._reader.close()
            await self._writer.close()

    def reading(self) -> AbstractAsyncContextManager[Transaction]:
        return self._reader.transaction("BEGIN")

    def writing(self) -> AbstractAsyncContextManager[Transaction]:
        return self._writer.transaction("BEGIN IMMEDIATE")

    async def lock_schema(self, transaction: Transaction) -> bool:
        tables = {name for (name,) in await transaction.rows("SELECT name FROM sqlite_master")}
        # SQLite takes a file of one byte for an empty database.
        is_empty = not tables and self._path.stat().st_size != 1
        if not is_empty and "wsserver_schema" not in tables:
            raise SetupError(f"{self.name} is not a wsserver store; it was left untouched")
        return not is_empty

    async def announce(self, transaction: Transaction) -> None:
        """Other processes on the file find the revision when they next poll."""

    async def listen(self, on_announcement: Callable[[], None]) -> None:
        """SQLite announces nothing."""

    async def prepare(self) -> None:
        await self._writer.run(_use_write_ahead_log)


def _use_write_ahead_log(sqlite: sqlite3.Connection) -> None:
    """Readers then never wait for a writer. SQLite does not retry this change when it is busy."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            sqlite.execute("PRAGMA journal_mode = WAL").fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return
