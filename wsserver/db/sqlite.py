"""A store in one SQLite file."""

import asyncio
import hashlib
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from wsserver.db.database import (
    Lane,
    Row,
    Transaction,
    in_batches,
    log_creation,
    size_of_row,
    turn_at,
    unavailable,
)
from wsserver.db.sqlite_guard import FileGuard, replaced
from wsserver.db.sqlite_log import Log
from wsserver.errors import SetupError, Unavailable

_Value = TypeVar("_Value")

BUSY_SECONDS = 10.0
# How soon emptying the log is tried again, if other connections were in the way.
CHECKPOINT_RETRY_SECONDS = 0.25


class _Connection:
    """A connection, and the one thread that uses it."""

    bytes_type = "BLOB"
    now = "CAST(strftime('%s', 'now') AS INTEGER)"

    def __init__(self, path: Path) -> None:
        self.slot = asyncio.Semaphore(1)
        self._path = path
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="wsserver-sqlite")
        self._sqlite: sqlite3.Connection | None = None

    async def rows(self, sql: str, *values: Any) -> Sequence[Row]:
        return await self.run(lambda: self.connected().execute(sql, values).fetchall())

    async def for_each(self, sql: str, rows: Iterable[Row]) -> None:
        def execute(some: list[Row]) -> None:
            self.connected().executemany(sql, some).close()

        for some in in_batches(rows, size_of_row):
            await self.run(execute, some)

    @asynccontextmanager
    async def in_use(self) -> AsyncIterator[None]:
        """Any transaction that is still open at the end is rolled back."""
        async with turn_at(self.slot):
            try:
                yield
            finally:
                # Not awaited, so a cancellation cannot skip it. The thread keeps the order.
                self._thread.submit(self._if_connected, sqlite3.Connection.rollback)

    async def run(self, work: Callable[..., _Value], *args: object) -> _Value:
        try:
            return await asyncio.wrap_future(self._thread.submit(work, *args))
        except sqlite3.DatabaseError as error:
            # The other subclasses are mistakes in our SQL.
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise
            if _is_busy(error):
                raise unavailable(
                    "another process has locked its file; if that one is stuck, end it"
                ) from None
            raise unavailable(str(error)) from None

    async def close(self) -> None:
        closing = self._thread.submit(self._if_connected, sqlite3.Connection.close)
        self._thread.shutdown(wait=False)
        await asyncio.wrap_future(closing)

    def connected(self) -> sqlite3.Connection:
        """Only for work that `run` was given."""
        if self._sqlite is None:
            self._sqlite = sqlite3.connect(self._path, timeout=BUSY_SECONDS, isolation_level=None)
            # A damaged text must fail its own check, and not the query that reads it.
            self._sqlite.text_factory = lambda data: data.decode(errors="replace")
            self._sqlite.create_function("sha256", 1, lambda data: hashlib.sha256(data).digest())
            self._sqlite.execute("PRAGMA synchronous = FULL")
            # SQLite's own checkpoints take no write lock; see sqlite_log.py.
            self._sqlite.execute("PRAGMA wal_autocheckpoint = 0")
        return self._sqlite

    def _if_connected(self, work: Callable[[sqlite3.Connection], None]) -> None:
        if self._sqlite:
            work(self._sqlite)


class Sqlite:
    def __init__(self, path: str) -> None:
        self.name = path
        # Absolute, so that a name such as ":memory:" is a file like any other.
        self._path = Path(path).expanduser().absolute()

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        lanes = (Lane.READERS, Lane.FOLLOWER, Lane.ACCESS, Lane.PUSHES, Lane.UPKEEP)
        self._readers = {lane: _Connection(self._path) for lane in lanes}
        # SQLite has one writer at a time and cannot evict it, so a rollback queues with the rest.
        self._writer = _Connection(self._path)
        self._guard: FileGuard | None = None
        self._log: Log | None = None
        self._is_log_empty = True
        try:
            yield
        finally:
            for reader in self._readers.values():
                await reader.close()
            if self._guard:
                await self._writer.run(self._guard.close)
            if self._log:
                await self._writer.run(self._log.close)
            await self._writer.close()

    async def change_schema(self, work: Callable[[Transaction, bool], Awaitable[None]]) -> None:
        async with self._writer.in_use():
            await self._writer.rows("BEGIN IMMEDIATE")
            tables = {name for (name,) in await self._writer.rows("SELECT name FROM sqlite_master")}
            # SQLite takes a file of one byte for an empty database.
            is_empty = not tables and self._path.stat().st_size != 1
            if not is_empty and "wsserver_schema" not in tables:
                raise SetupError(f"{self.name} is not a wsserver store; it was left untouched")
            await work(self._writer, not is_empty)
            await self._writer.rows("COMMIT")
            await self._writer.run(self._take_over)
        if is_empty:
            log_creation(str(self._path))

    @asynccontextmanager
    async def reading(self, lane: Lane) -> AsyncIterator[Transaction]:
        reader = self._readers[lane]
        async with reader.in_use():
            await reader.run(self._begin, reader, "BEGIN")
            yield reader

    async def write(self, lane: Lane, work: Callable[[Transaction], Awaitable[_Value]]) -> _Value:
        async with self._writer.in_use():
            written_at = await self._writer.run(self._begin_writing)
            outcome = await work(self._writer)
            await self._writer.run(self._commit, written_at)
            return outcome

    async def is_standby(self, transaction: Transaction) -> bool:
        return False

    async def announce(self, transaction: Transaction) -> None:
        """Other processes on the file find the change when they next poll."""

    async def run_upkeep(self, on_announcement: Callable[[], None]) -> None:
        while True:
            await asyncio.sleep(CHECKPOINT_RETRY_SECONDS)
            if not self._is_log_empty:
                with suppress(Unavailable):
                    async with self._writer.in_use():
                        await self._writer.run(self._empty_log)

    # The rest run in a connection's thread.

    def _take_over(self) -> None:
        """Apply our settings, now that the file is known to be ours."""
        _use_write_ahead_log(self._writer.connected())
        self._guard = FileGuard(self._path)
        self._log = Log(self._path)
        self._empty_log()

    def _check_file(self) -> None:
        if self._guard:
            self._guard.check()

    def _begin(self, connection: _Connection, begin: str) -> None:
        self._check_file()
        # Pages kept from an earlier transaction would be wrong for a copy that passed the check.
        connection.connected().execute("PRAGMA shrink_memory")
        connection.connected().execute(begin)

    def _begin_writing(self) -> int | None:
        """When the file was last written, if SQLite cannot write it before this commits."""
        self._begin(self._writer, "BEGIN IMMEDIATE")
        with suppress(OSError):
            if Path(f"{self._path.resolve()}-wal").stat().st_size == 0:
                return self._path.stat().st_mtime_ns
        return None

    def _commit(self, written_at: int | None) -> None:
        self._check_file()
        # The guard compares only a few pages, which a copy in progress may not have reached.
        with suppress(OSError):
            if written_at not in (None, self._path.stat().st_mtime_ns):
                raise replaced()
        self._writer.connected().execute("COMMIT")
        self._empty_log()
        self._check_file()

    def _empty_log(self) -> None:
        """SQLite would apply what is in the log to any file that is put in this one's place."""
        assert self._log
        self._is_log_empty = self._log.try_to_empty()


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _use_write_ahead_log(sqlite: sqlite3.Connection) -> None:
    """Readers then never wait for a writer. SQLite does not retry this change when it is busy."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            sqlite.execute("PRAGMA journal_mode = WAL").fetchall()
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return
