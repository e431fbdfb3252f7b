"""A store in PostgreSQL, which any number of nodes can share.

Nothing here outlives a transaction but LISTEN, so it works behind a pooler in transaction mode.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from time import monotonic
from typing import TypeVar

from wsserver.db import eviction
from wsserver.db.conninfo import Conninfo
from wsserver.db.database import (
    WAIT_SECONDS,
    Lane,
    Transaction,
    incomplete,
    log_creation,
    turn_at,
    unavailable,
)
from wsserver.db.postgres_connection import STATEMENT_SECONDS, Connection, Locked
from wsserver.errors import Unavailable, in_doubt

_Value = TypeVar("_Value")

CHANNEL = "wsserver"
READER_CONNECTIONS = 3
# For the first statement on a connection, which shows whether it is alive.
ANSWER_SECONDS = 3.0
# How often the connection that listens is checked, or opened again.
LISTENER_CHECK_SECONDS = 1.0

# The lock timeout is under deadlock_timeout, so that we give way before a restore is aborted.
_TIMEOUTS = (
    "SET LOCAL lock_timeout = '400ms'; SET LOCAL idle_in_transaction_session_timeout = '20s'"
)
_BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_BEGIN_WRITING = "BEGIN ISOLATION LEVEL READ COMMITTED"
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


class Postgres:
    def __init__(self, url: str) -> None:
        self._conninfo = Conninfo(url)
        self.name = self._conninfo.name

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        # Pools of our own: each lane has its connections, and one that hangs is simply dropped.
        self._idle: dict[Lane, list[Connection]] = {lane: [] for lane in Lane}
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

        async def locked(transaction: Transaction) -> bool:
            await transaction.rows("SELECT pg_advisory_xact_lock(?)", eviction.SCHEMA_LOCK)
            has_tables = bool(await transaction.rows(query))
            await work(transaction, has_tables)
            return has_tables

        if not await self._write(Lane.WRITES, locked, needs_tables=False):
            log_creation(self.name)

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
            with suppress(Unavailable), closing(await self._connect()) as connection:
                await connection.listen(CHANNEL, ANSWER_SECONDS)
                # For what was announced while nothing listened.
                on_announcement()
                while True:
                    if await connection.is_notified_within(LISTENER_CHECK_SECONDS):
                        on_announcement()
                    else:
                        await connection.run("SELECT 1", ANSWER_SECONDS)
            await asyncio.sleep(LISTENER_CHECK_SECONDS)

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
                except Locked:
                    waited = monotonic() - began
                    if waited > WAIT_SECONDS:
                        raise unavailable(
                            f"another session has locked its tables for {waited:.0f} s; "
                            f"pg_stat_activity shows which. Nothing was changed"
                        ) from None
                with suppress(Locked):
                    async with self._transaction(lane, _BEGIN_WRITING) as evicting:
                        await eviction.evict(evicting, waited if lane is Lane.ROLLBACKS else 0)

    @asynccontextmanager
    async def _transaction(self, lane: Lane, begin: str) -> AsyncIterator[Connection]:
        connection = await self._begin(lane, f"{begin}; {self._conninfo.settings}{_TIMEOUTS}")
        try:
            yield connection
            try:
                await connection.run("COMMIT", STATEMENT_SECONDS)
            except Unavailable as error:
                raise in_doubt(error) if begin == _BEGIN_WRITING else error from None
        except Exception:
            with suppress(Unavailable):
                await connection.run("ROLLBACK", ANSWER_SECONDS)
            raise
        finally:
            if connection.is_idle:
                self._idle[lane].append(connection)
            else:
                connection.close()

    async def _begin(self, lane: Lane, begin: str) -> Connection:
        if idle := self._idle[lane]:
            with suppress(Unavailable):
                return await _begun(idle.pop(), begin)
            # What broke this one has most likely broken the others.
            self._drop_idle()
        return await _begun(await self._connect(), begin)

    async def _connect(self) -> Connection:
        connection = Connection()
        await connection.open(self._conninfo)
        return connection

    def _drop_idle(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().close()


async def _begun(connection: Connection, begin: str) -> Connection:
    try:
        await connection.run(begin, ANSWER_SECONDS)
    except BaseException:
        connection.close()
        raise
    return connection


async def _lock_tables(connection: Connection) -> None:
    if await connection.run(_LOCK_TABLES, ANSWER_SECONDS) != len(_KEYED_TABLES):
        raise incomplete()
