"""How a command reaches the database of `--store`, with no server in between."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, TypeVar

from wsserver.cli.options import setting
from wsserver.cli.output import warn
from wsserver.db import schema
from wsserver.db.database import Database, Transaction
from wsserver.db.location import database_at
from wsserver.db.sqlite import Sqlite
from wsserver.errors import SetupError, Unavailable

_Value = TypeVar("_Value")

STORE = setting("store", "A SQLite file or a postgresql:// URL.", metavar="STORE")
StoreLocation = Annotated[str, STORE]


class NoStore(SetupError):
    """Nothing was made there, since the location may be mistyped."""


class _Outdated(Exception):
    def __init__(self, version: int) -> None:
        self.version = version


def with_store(
    location: str, work: Callable[[Database], Awaitable[_Value]], *, may_create: bool = False
) -> _Value:
    async def run() -> _Value:
        async with opened_store(location, may_create=may_create) as database:
            return await work(database)

    return asyncio.run(run())


@asynccontextmanager
async def opened_store(location: str, *, may_create: bool = False) -> AsyncIterator[Database]:
    """Only with `may_create` is a store made or migrated, and the command then says so."""
    database = database_at(location)
    missing = NoStore(f"There is no store at {database.name}; check --store")
    # To connect would make the file.
    if isinstance(database, Sqlite) and not (may_create or Path(location).expanduser().exists()):
        raise missing

    async def check(transaction: Transaction, has_tables: bool) -> None:
        version = await schema.version_in(transaction) if has_tables else 0
        if version != len(schema.MIGRATIONS):
            raise _Outdated(version)

    async def migrate(version: int) -> None:
        is_older = 0 < version < len(schema.MIGRATIONS)
        if not (may_create or version):
            raise missing
        if is_older and not may_create:
            raise SetupError(
                f"{database.name} is as an earlier release left it, with no tokens, policy or "
                f"audit; 'wsserver serve' migrates it"
            )
        await schema.migrate(database)
        if is_older:
            warn(
                f"Migrated {database.name}. Nodes of an earlier release now refuse writes, and "
                f"know nothing of its tokens; upgrade them"
            )

    async with database.opened():
        try:
            try:
                await database.change_schema(check)
            except _Outdated as outdated:
                await migrate(outdated.version)
        except Unavailable as error:
            cause = error.message.partition(": ")[2]
            raise SetupError(f"Cannot open the store {database.name}: {cause}") from None
        yield database
