"""A store in PostgreSQL, which any number of nodes can share."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from functools import lru_cache
from itertools import count
from typing import Any
from urllib.parse import urlsplit

import asyncpg

from wsserver.errors import SetupError, Unavailable
from wsserver.sources.store.database import Row, Transaction

CHANNEL = "wsserver"
POOL_SIZE = 5
# For connecting, and for the first statement on a connection, which shows whether it is alive.
ANSWER_SECONDS = 3
STATEMENT_SECONDS = 30
# Any number that other programs are unlikely to lock.
SCHEMA_LOCK = 0x7773_7365_7276_6572

_BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_BEGIN_WRITING = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; "
    # So that a node which hangs in the middle of a write cannot block the others for long.
    "SET LOCAL idle_in_transaction_session_timeout = '20s'"
)
_FAILURES = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)


@lru_cache(maxsize=128)
def _numbered(sql: str) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


@contextmanager
def _as_unavailable(consequence: str = "") -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        # By kind only: asyncpg's text for a lost connection can hold the server's address.
        cause = "cannot connect" if isinstance(error, OSError) else str(error).partition("\n")[0]
        if isinstance(error, TimeoutError):
            cause = "no answer"
        raise Unavailable(f"The store's database is unavailable: {cause}{consequence}") from None


class _Connection:
    def __init__(self, connection: asyncpg.Connection) -> None:
        self._connection = connection

    async def rows(self, sql: str, *values: Any) -> Sequence[Row]:
        with _as_unavailable():
            found: Sequence[Row] = await self._connection.fetch(_numbered(sql), *values)
        return found

    async def for_each(self, sql: str, rows: Sequence[Row]) -> None:
        if rows:
            with _as_unavailable():
                await self._connection.executemany(_numbered(sql), rows)


class Postgres:
    bytes_type = "BYTEA"

    def __init__(self, url: str) -> None:
        self._url = url
        # A password may hold any character, so all that precedes the last `@` is dropped.
        address = url.partition("://")[2].rpartition("@")[2]
        self.name = "PostgreSQL"
        with suppress(ValueError):
            if "?" not in url.rpartition("@")[0]:
                parts = urlsplit(f"//{address}")
                self.name = f"postgresql://{parts.netloc}{parts.path}"

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        # A pool of our own: asyncpg's waits without end to take back a connection that hangs.
        self._idle: list[asyncpg.Connection] = []
        self._slots = asyncio.Semaphore(POOL_SIZE)
        try:
            yield
        finally:
            self._drop_idle()

    def reading(self) -> AbstractAsyncContextManager[Transaction]:
        return self._transaction(_BEGIN_READING, "")

    def writing(self) -> AbstractAsyncContextManager[Transaction]:
        return self._transaction(_BEGIN_WRITING, "; the history will show if this write was made")

    async def lock_schema(self, transaction: Transaction) -> bool:
        await transaction.rows("SELECT pg_advisory_xact_lock(?)", SCHEMA_LOCK)
        query = (
            "SELECT 1 FROM pg_class WHERE relname = 'wsserver_schema' AND pg_table_is_visible(oid)"
        )
        return bool(await transaction.rows(query))

    async def prepare(self) -> None:
        """Nothing is needed."""

    async def announce(self, transaction: Transaction) -> None:
        await transaction.rows(f"NOTIFY {CHANNEL}")

    async def listen(self, on_announcement: Callable[[], None]) -> None:
        while True:
            with suppress(*_FAILURES):
                connection = await self._connect()
                try:
                    await connection.add_listener(CHANNEL, lambda *_: on_announcement())
                    while True:
                        await asyncio.sleep(1)
                        await connection.execute("SELECT 1", timeout=ANSWER_SECONDS)
                finally:
                    connection.terminate()
            await asyncio.sleep(1)

    async def _connect(self) -> asyncpg.Connection:
        try:
            return await asyncpg.connect(
                self._url, timeout=ANSWER_SECONDS, command_timeout=STATEMENT_SECONDS
            )
        except ValueError:  # its text may quote the password
            raise SetupError(
                "--store is not a valid PostgreSQL URL; percent-encode any symbol in the password"
            ) from None

    @asynccontextmanager
    async def _transaction(self, begin: str, doubt: str) -> AsyncIterator[Transaction]:
        async with self._slots:
            with _as_unavailable():
                connection = await self._begin(begin)
            try:
                yield _Connection(connection)
                with _as_unavailable(doubt):
                    await connection.execute("COMMIT")
            except BaseException:
                # This rolls back too, and cannot hang.
                connection.terminate()
                raise
            self._idle.append(connection)

    async def _begin(self, begin: str) -> asyncpg.Connection:
        while self._idle and self._idle[-1].is_closed():
            self._idle.pop()
        connection = self._idle.pop() if self._idle else await self._connect()
        try:
            await connection.execute(begin, timeout=ANSWER_SECONDS)
        except BaseException:
            connection.terminate()
            # What broke this one has most likely broken the others.
            self._drop_idle()
            raise
        return connection

    def _drop_idle(self) -> None:
        while self._idle:
            self._idle.pop().terminate()
