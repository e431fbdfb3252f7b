"""What the store needs of a database."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from enum import Enum, auto
from itertools import islice
from typing import Any, Protocol, TypeVar

from wsserver.errors import Unavailable
from wsserver.formatting import one_line

_Value = TypeVar("_Value")

logger = logging.getLogger("wsserver")

Row = Sequence[Any]
# Within the fewest parameters that a build of SQLite allows.
ROWS_PER_STATEMENT = 400
# So that a statement ends soon, even over a slow link.
BYTES_PER_STATEMENT = 1024 * 1024
# How long a transaction waits for others. A client gives up after 30 s.
WAIT_SECONDS = 25.0


class Lane(Enum):
    """Each has connections of its own, so that work in one never queues behind another's."""

    READERS = auto()
    FOLLOWER = auto()
    # Following the tokens and the policy.
    ACCESS = auto()
    # What a push reads before it writes.
    PUSHES = auto()
    WRITES = auto()
    ROLLBACKS = auto()
    # A node's own row in the table of nodes, which no other session holds for long.
    PRESENCE = auto()
    # Counts and webhooks, whose rows the nodes share.
    UPKEEP = auto()


class Transaction(Protocol):
    """Parameters are written `?`. Both databases have the function `sha256`."""

    bytes_type: str
    # SQL for the database's own clock, in whole seconds since 1970. Nodes' clocks may differ.
    now: str

    async def rows(self, sql: str, *values: Any) -> Sequence[Row]: ...

    async def for_each(self, sql: str, rows: Iterable[Row]) -> None: ...


class Database(Protocol):
    """A failure of the database itself is raised as Unavailable."""

    # Safe to print: it has no password.
    name: str

    def opened(self) -> AbstractAsyncContextManager[None]: ...

    async def change_schema(self, work: Callable[[Transaction, bool], Awaitable[None]]) -> None:
        """Like `write`, after any other node's change. `work` is told whether our tables exist."""

    def reading(self, lane: Lane) -> AbstractAsyncContextManager[Transaction]:
        """Sees one state throughout."""

    async def write(self, lane: Lane, work: Callable[[Transaction], Awaitable[_Value]]) -> _Value:
        """Commit durably, unless `work` raises. It may be rolled back and run again."""

    async def is_standby(self, transaction: Transaction) -> bool:
        """Whether it is a copy of another database, which it may be behind by any amount."""

    async def announce(self, transaction: Transaction) -> None:
        """Tell the other nodes, at commit, that there is something new."""

    async def run_upkeep(self, on_announcement: Callable[[], None]) -> None:
        """Runs until cancelled. Announcements only shorten the wait: any may be lost."""


def log_creation(name: str) -> None:
    """A warning, since a mistyped location or a volume that is not mounted also leads here."""
    logger.warning("Created a new, empty store, as there was none at %s", one_line(name))


def unavailable(cause: str) -> Unavailable:
    return Unavailable(f"The store's database is unavailable: {cause}")


def incomplete() -> Unavailable:
    return unavailable(
        "some of its tables or rows are missing; if no restore is under way, restore a backup"
    )


@asynccontextmanager
async def turn_at(slots: asyncio.Semaphore) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            await slots.acquire()
    except TimeoutError:
        raise unavailable("this node is still busy with earlier calls; try again") from None
    try:
        yield
    finally:
        slots.release()


def in_batches(items: Iterable[_Value], size_of: Callable[[_Value], int]) -> Iterator[list[_Value]]:
    """As many as suit one statement."""
    some: list[_Value] = []
    size = 0
    for item in items:
        some.append(item)
        size += size_of(item)
        if len(some) == ROWS_PER_STATEMENT or size >= BYTES_PER_STATEMENT:
            yield some
            some, size = [], 0
    if some:
        yield some


def size_of_row(row: Row) -> int:
    return sum([len(value) for value in row if isinstance(value, (bytes, str))])


async def rows_for(
    transaction: Transaction, keys: Iterable[Row], columns: dict[str, str], query: str
) -> AsyncIterator[Row]:
    """Run a query that joins with `wanted`, a table of `keys` with the given column types.

    Keys are taken and rows given a batch at a time, so a loop over either needs no pacing.
    """
    marks = f"({', '.join(f'CAST(? AS {kind})' for kind in columns.values())})"
    remaining = iter(keys)
    while some := list(islice(remaining, ROWS_PER_STATEMENT)):
        wanted = f"WITH wanted ({', '.join(columns)}) AS (VALUES {', '.join([marks] * len(some))})"
        values = [each for key in some for each in key]
        for row in await transaction.rows(f"{wanted} {query}", *values):
            yield row
