"""One connection to PostgreSQL, and the thread that uses it.

psycopg's async connections would not do. They cannot run on the default event loop of Windows,
and a cancelled call goes on waiting for the server, which may be silent.
"""

import asyncio
import re
import socket
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from itertools import count
from typing import Any, TypeVar

import psycopg
from psycopg import errors

from wsserver.db.conninfo import Conninfo
from wsserver.db.database import Row, in_batches, incomplete, size_of_row, unavailable
from wsserver.errors import Unavailable

_Value = TypeVar("_Value")

STATEMENT_SECONDS = 10.0

# What psycopg and libpq put before the cause of a failed attempt to connect.
_ATTEMPT = re.compile(
    r"^(- host: .*?, hostaddr: \S+: )?(connection (failed|is bad): )?"
    r"(connection to server .*? failed: )?(FATAL: +)?"
)
# Our words for the causes that quote the server's address, or that give no next step.
_REWORDED = {
    "failed to resolve host|could not translate host": "its host name is not known",
    "timeout expired": "no answer",
    "Connection refused": "cannot connect",
    "does not support SSL": "it does not offer TLS, which sslmode asks for",
    "does not match host name": "its TLS certificate is for another host name than the URL's",
    "certificate verify failed": "its TLS certificate was refused; check sslrootcert",
    "root certificate file .* does not exist": (
        "the file that sslrootcert names is missing, so there is no root certificate; "
        "add sslrootcert=FILE, or sslrootcert=system for a public authority"
    ),
}


class Locked(Unavailable):
    """Another session held a lock for longer than one try waits."""


class Connection:
    """It closes itself after any failure that leaves its state unknown."""

    bytes_type = "BYTEA"
    now = "CAST(FLOOR(EXTRACT(EPOCH FROM clock_timestamp())) AS BIGINT)"

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="wsserver-postgres")
        # A copy of libpq's socket. libpq may close its own at any time, and free the number.
        self._socket: socket.socket | None = None
        self._is_closed = False

    @property
    def is_idle(self) -> bool:
        idle = psycopg.pq.TransactionStatus.IDLE
        return not self._is_closed and self._driver.info.transaction_status == idle

    async def open(self, conninfo: Conninfo) -> None:
        def connect() -> None:
            self._driver = psycopg.connect(
                conninfo.completed(),
                autocommit=True,
                # A named statement stays on a server connection that a pooler gives to another.
                prepare_threshold=None,
                # It takes `$1`, and leaves `%` alone.
                cursor_factory=psycopg.RawCursor,
            )
            self._socket = socket.socket(fileno=socket.dup(self._driver.fileno()))
            # A pooler passes on notifications that were meant for others. psycopg would keep them.
            self._driver.add_notify_handler(_ignore)

        # connect_timeout bounds it.
        await self._in_thread(connect, None)

    def close(self) -> None:
        def finish() -> None:
            if self._socket:
                self._socket.close()
                self._driver.close()

        if not self._is_closed:
            self._is_closed = True
            self._thread.submit(finish)
            self._thread.shutdown(wait=False)

    async def rows(self, sql: str, *values: Any) -> Sequence[Row]:
        def fetch() -> Sequence[Row]:
            cursor = self._driver.execute(_numbered(sql), _untyped(values), binary=True)
            return [] if cursor.rownumber is None else cursor.fetchall()

        return await self._in_thread(fetch, STATEMENT_SECONDS)

    async def for_each(self, sql: str, rows: Iterable[Row]) -> None:
        def execute(some: list[Row]) -> None:
            # `executemany` sets up a pipeline, which costs more than one row does.
            if len(some) == 1:
                self._driver.execute(_numbered(sql), _untyped(some[0]))
            else:
                self._driver.cursor().executemany(_numbered(sql), map(_untyped, some))

        for some in in_batches(rows, size_of_row):
            await self._in_thread(partial(execute, some), STATEMENT_SECONDS)

    async def run(self, script: str, seconds: float) -> int:
        """The number of rows that the last statement gave."""

        def execute() -> int:
            cursor = self._driver.execute(script.encode())
            while cursor.nextset():
                pass
            return cursor.rowcount

        return await self._in_thread(execute, seconds)

    async def listen(self, channel: str, seconds: float) -> None:
        self._driver.remove_notify_handler(_ignore)
        await self.run(f"LISTEN {channel}", seconds)

    async def is_notified_within(self, seconds: float) -> bool:
        notifications = self._driver.notifies(timeout=seconds, stop_after=1)
        return await self._in_thread(lambda: bool(list(notifications)), None)

    async def _in_thread(self, work: Callable[[], _Value], seconds: float | None) -> _Value:
        if self._is_closed:
            raise unavailable("the connection was lost")
        try:
            async with asyncio.timeout(seconds):
                return await asyncio.wrap_future(self._thread.submit(work))
        except BaseException as error:
            has_server_answered = isinstance(error, psycopg.Error) and error.sqlstate
            if not has_server_answered:
                self._abort()
            if isinstance(error, (psycopg.Error, OSError, UnicodeError)):
                raise _explained(error) from None
            raise

    def _abort(self) -> None:
        """Wakes the thread if it is waiting for the server."""
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        self.close()


def _ignore(notification: psycopg.Notify) -> None:
    pass


@lru_cache(maxsize=128)
def _numbered(sql: str) -> bytes:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql).encode()


def _untyped(values: Row) -> Row:
    """Sent as text, an integer takes its type from the SQL. psycopg would choose by its size."""
    return [f"{value:d}" if isinstance(value, int) else value for value in values]


def _explained(error: Exception) -> Unavailable:
    """Any client may be shown this, so it leaves out the server's address."""
    match error:
        case errors.LockNotAvailable() | errors.DeadlockDetected():
            cause = "another session has locked its tables, as a restore does; try again"
            return Locked(unavailable(cause).message)
        case errors.UndefinedTable():
            return incomplete()
        case psycopg.Error() if error.diag.message_primary:
            return unavailable(error.diag.message_primary)
        case TimeoutError():
            return unavailable("no answer")
        case UnicodeError():
            return unavailable("a host name, a setting or a value is not valid text")
    # There is a line for each attempt to connect, and indented hints.
    lines = re.findall(r"^(?!Multiple connection attempts)\S.*", str(error), re.MULTILINE)
    return unavailable("; ".join(dict.fromkeys(map(_cause_in, lines))))


def _cause_in(line: str) -> str:
    reworded = (ours for theirs, ours in _REWORDED.items() if re.search(theirs, line))
    return next(reworded, _ATTEMPT.sub("", line))
