"""A store in PostgreSQL, which any number of nodes can share.

Nothing here outlives a transaction but LISTEN, so it works behind a pooler in transaction mode.
"""

import asyncio
import re
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import lru_cache
from itertools import count
from time import monotonic
from typing import Any, TypeVar

import asyncpg

from wsserver.db import eviction
from wsserver.db.database import (
    WAIT_SECONDS,
    Lane,
    Row,
    Transaction,
    in_batches,
    incomplete,
    size_of_row,
    turn_at,
    unavailable,
)
from wsserver.db.postgres_url import read_url
from wsserver.errors import Unavailable

_Value = TypeVar("_Value")

CHANNEL = "wsserver"
READER_CONNECTIONS = 3
# For connecting, and for the first statement on a connection, which shows whether it is alive.
ANSWER_SECONDS = 3.0
STATEMENT_SECONDS = 10.0

# The lock timeout is under deadlock_timeout, so that we give way before a restore is aborted.
_TIMEOUTS = (
    "SET LOCAL lock_timeout = '400ms'; SET LOCAL idle_in_transaction_session_timeout = '20s'"
)
_BEGIN_READING = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_TIMEOUTS}"
_BEGIN_WRITING = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_TIMEOUTS}"
_KEYED_TABLES = [
    f"wsserver_{name}" for name in ("writes", "moves", "versions", "labels", "contents", "uploads")
]
# Locked before the snapshot is taken, since tables that a restore makes look empty to an older
# one. A restore adds a table's key after its rows, so the keys show that every table is whole.
_LOCK_TABLES = (
    f"LOCK TABLE wsserver_head, {', '.join(_KEYED_TABLES)} IN ACCESS SHARE MODE; "
    f"SELECT FROM pg_index WHERE indisprimary "
    f"AND indrelid = ANY ('{{{','.join(_KEYED_TABLES)}}}'::regclass[])"
)
_FAILURES = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)


class _Locked(Unavailable):
    """Another session held a lock for longer than one try waits."""


@lru_cache(maxsize=128)
def _numbered(sql: str) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


def _explained(error: Exception) -> Unavailable:
    """Any client may be shown this, so it leaves out the server's address."""
    text = str(error).partition("\n")[0]
    match error:
        case asyncpg.LockNotAvailableError() | asyncpg.DeadlockDetectedError():
            cause = "another session has locked its tables, as a restore does; try again"
            return _Locked(unavailable(cause).message)
        case asyncpg.UndefinedTableError():
            return incomplete()
        case ssl.SSLCertVerificationError():
            text = (
                f"its TLS certificate was refused ({error.verify_message.partition(',')[0]}); "
                f"check sslrootcert, and that the URL has a host name from the certificate"
            )
        case ssl.SSLError():
            text = f"TLS failed ({error.reason}); check sslrootcert, sslcert and sslkey"
        case TimeoutError():
            text = "no answer"
        case socket.gaierror():
            text = "its host name is not known"
        case OSError() if "rejected SSL" in text:
            text = "it does not offer TLS, which sslmode asks for"
        case OSError():
            text = "cannot connect"
    return unavailable(text)


class _Connection:
    bytes_type = "BYTEA"
    now = "CAST(FLOOR(EXTRACT(EPOCH FROM clock_timestamp())) AS BIGINT)"

    def __init__(self, connection: asyncpg.Connection) -> None:
        self.driver = connection

    async def rows(self, sql: str, *values: Any) -> Sequence[Row]:
        with self._as_unavailable():
            found: Sequence[Row] = await self.driver.fetch(_numbered(sql), *values)
        return found

    async def for_each(self, sql: str, rows: Iterable[Row]) -> None:
        for some in in_batches(rows, size_of_row):
            with self._as_unavailable():
                await self.driver.executemany(_numbered(sql), some)

    async def run(self, script: str, seconds: float) -> str:
        """The status of the last statement."""
        with self._as_unavailable():
            status: str = await self.driver.execute(script, timeout=seconds)
        return status

    async def roll_back(self) -> None:
        with suppress(Unavailable):
            await self.run("ROLLBACK", ANSWER_SECONDS)

    @contextmanager
    def _as_unavailable(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # Unless the server answered, the connection's state is unknown.
            if not isinstance(error, asyncpg.PostgresError):
                self.driver.terminate()
            if isinstance(error, _FAILURES):
                raise _explained(error) from None
            raise


class Postgres:
    def __init__(self, url: str) -> None:
        self._address = read_url(url)
        self.name = self._address.name

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        # Pools of our own: asyncpg's waits without end to take back a connection that hangs.
        self._idle: dict[Lane, list[_Connection]] = {lane: [] for lane in Lane}
        self._slots = {lane: asyncio.Semaphore(1) for lane in Lane}
        self._slots[Lane.READERS] = asyncio.Semaphore(READER_CONNECTIONS)
        try:
            yield
        finally:
            self._drop_idle()

    async def change_schema(self, work: Callable[[Transaction, bool], Awaitable[None]]) -> None:
        query = (
            "SELECT 1 FROM pg_class WHERE relname = 'wsserver_schema' AND pg_table_is_visible(oid)"
        )

        async def locked(transaction: Transaction) -> None:
            await transaction.rows("SELECT pg_advisory_xact_lock(?)", eviction.SCHEMA_LOCK)
            await work(transaction, bool(await transaction.rows(query)))

        await self._write(Lane.WRITES, locked, needs_tables=False)

    @asynccontextmanager
    async def reading(self, lane: Lane) -> AsyncIterator[Transaction]:
        async with turn_at(self._slots[lane]), self._transaction(lane, _BEGIN_READING) as reading:
            await _lock_tables(reading)
            yield reading

    async def write(self, lane: Lane, work: Callable[[Transaction], Awaitable[_Value]]) -> _Value:
        return await self._write(lane, work, needs_tables=True)

    async def is_standby(self, transaction: Transaction) -> bool:
        return bool(await transaction.rows("SELECT 1 WHERE pg_is_in_recovery()"))

    async def announce(self, transaction: Transaction) -> None:
        await transaction.rows(f"NOTIFY {CHANNEL}")

    async def run_upkeep(self, on_announcement: Callable[[], None]) -> None:
        while True:
            with suppress(Unavailable, *_FAILURES):
                connection = await self._connect()
                try:
                    await connection.driver.add_listener(CHANNEL, lambda *_: on_announcement())
                    # For what was announced while nothing listened.
                    on_announcement()
                    while True:
                        await asyncio.sleep(1)
                        await connection.run("SELECT 1", ANSWER_SECONDS)
                finally:
                    connection.driver.terminate()
            await asyncio.sleep(1)

    async def _write(
        self, lane: Lane, work: Callable[[Transaction], Awaitable[_Value]], *, needs_tables: bool
    ) -> _Value:
        began = monotonic()
        async with turn_at(self._slots[lane]):
            while True:
                try:
                    async with self._transaction(lane, _BEGIN_WRITING) as writing:
                        if needs_tables:
                            await _lock_tables(writing)
                        return await work(writing)
                except _Locked:
                    waited = monotonic() - began
                    if waited > WAIT_SECONDS:
                        raise unavailable(
                            f"another session has locked its tables for {waited:.0f} s; "
                            f"pg_stat_activity shows which. Nothing was changed"
                        ) from None
                with suppress(_Locked):
                    async with self._transaction(lane, _BEGIN_WRITING) as evicting:
                        await eviction.evict(evicting, waited if lane is Lane.ROLLBACKS else 0)

    @asynccontextmanager
    async def _transaction(self, lane: Lane, begin: str) -> AsyncIterator[_Connection]:
        connection = await self._begin(lane, begin)
        try:
            yield connection
            try:
                await connection.run("COMMIT", STATEMENT_SECONDS)
            except Unavailable as error:
                doubt = "; the history will show if this write was made" * (begin == _BEGIN_WRITING)
                raise Unavailable(error.message + doubt) from None
        except Exception:
            await connection.roll_back()
            raise
        finally:
            if connection.driver.is_closed() or connection.driver.is_in_transaction():
                connection.driver.terminate()
            else:
                self._idle[lane].append(connection)

    async def _begin(self, lane: Lane, begin: str) -> _Connection:
        if idle := self._idle[lane]:
            with suppress(Unavailable):
                return await _begun(idle.pop(), begin)
            # What broke this one has most likely broken the others.
            self._drop_idle()
        return await _begun(await self._connect(), begin)

    async def _connect(self) -> _Connection:
        address = self._address
        try:
            connection = await asyncpg.connect(
                address.url,
                ssl=address.tls,
                timeout=address.connect_seconds or ANSWER_SECONDS,
                command_timeout=STATEMENT_SECONDS,
                # A named statement stays on a server connection that a pooler gives to another.
                statement_cache_size=0,
            )
        except (OSError, asyncpg.PostgresError) as error:
            raise _explained(error) from None
        except ValueError as error:  # its text may quote the password
            if "root certificate" in str(error):
                raise unavailable(
                    "sslmode asks to verify it, and there is no root certificate; "
                    "add sslrootcert=FILE, or sslrootcert=system for a public authority"
                ) from None
            raise unavailable("a parameter of its URL, or a PG variable, is not valid") from None
        except _FAILURES as error:
            raise _explained(error) from None
        return _Connection(connection)

    def _drop_idle(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().driver.terminate()


async def _begun(connection: _Connection, begin: str) -> _Connection:
    try:
        await connection.run(begin, ANSWER_SECONDS)
    except BaseException:
        connection.driver.terminate()
        raise
    return connection


async def _lock_tables(connection: _Connection) -> None:
    if await connection.run(_LOCK_TABLES, ANSWER_SECONDS) != f"SELECT {len(_KEYED_TABLES)}":
        raise incomplete()
