"""What the store needs of a database."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

Row = Sequence[Any]
# Within the fewest parameters that a build of SQLite allows.
_KEYS_PER_QUERY = 400


class Transaction(Protocol):
    """Parameters are written `?`."""

    async def rows(self, sql: str, *values: Any) -> Sequence[Row]: ...

    async def for_each(self, sql: str, rows: Sequence[Row]) -> None: ...


class Database(Protocol):
    """A failure of the database itself is raised as Unavailable."""

    # Safe to print: it has no password.
    name: str
    bytes_type: str

    def opened(self) -> AbstractAsyncContextManager[None]: ...

    def reading(self) -> AbstractAsyncContextManager[Transaction]:
        """Sees one state throughout."""

    def writing(self) -> AbstractAsyncContextManager[Transaction]:
        """Commits durably at the end, unless there is an exception."""

    async def lock_schema(self, transaction: Transaction) -> bool:
        """Wait out any other node's migration, and say whether our tables exist."""

    async def prepare(self) -> None:
        """Apply our settings, now that the database is known to be ours."""

    async def announce(self, transaction: Transaction) -> None:
        """Tell the other nodes, at commit, that there is a new revision."""

    async def listen(self, on_announcement: Callable[[], None]) -> None:
        """Runs until cancelled. Announcements only shorten the wait: any may be lost."""


async def rows_for(
    transaction: Transaction, keys: Sequence[Row], columns: dict[str, str], query: str
) -> list[Row]:
    """Run a query that joins with `wanted`, a table of `keys` with the given column types."""
    marks = f"({', '.join(f'CAST(? AS {kind})' for kind in columns.values())})"
    found: list[Row] = []
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        some = keys[start : start + _KEYS_PER_QUERY]
        wanted = f"WITH wanted ({', '.join(columns)}) AS (VALUES {', '.join([marks] * len(some))})"
        found += await transaction.rows(
            f"{wanted} {query}", *(each for key in some for each in key)
        )
    return found
