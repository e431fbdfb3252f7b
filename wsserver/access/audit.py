"""Records what happens in a store besides its writes, and reads both in one order."""

import getpass
import os
import socket
from collections.abc import AsyncIterator

import orjson

from wsserver.db.database import Database, Lane, Transaction
from wsserver.errors import NotFound
from wsserver.formatting import printable, timestamp
from wsserver.results import Json
from wsserver.sources.base import HistoryFilter
from wsserver.sources.store import queries

PAGE = 1000
WRITE = "write"
_MOVE_KEYS = ("name", "label", "from", "to", "created", "canary")
_EVENT_KEYS = ("time", "revision", "event", "actor", "subject")


def administrator() -> str:
    """The actor of a change that this process makes straight in the database."""
    try:
        user = getpass.getuser()
    except (KeyError, OSError, ImportError):  # a container's user may have no name
        user = str(os.getuid()) if hasattr(os, "getuid") else "unknown"
    return printable(f"{user}@{socket.gethostname()}")


async def record(
    transaction: Transaction, event: str, actor: str, subject: str, details: Json | None = None
) -> None:
    """The transaction must hold the head's lock, which orders events among the revisions."""
    await transaction.rows(
        "INSERT INTO wsserver_audit (id, revision, time, event, actor, subject, details) "
        "SELECT (SELECT COALESCE(MAX(id), 0) + 1 FROM wsserver_audit), revision, ?, ?, ?, ?, ? "
        "FROM wsserver_head",
        *(timestamp(), event, actor, subject, orjson.dumps(details or {}).decode()),
    )


async def entries(database: Database, since: int | str | None = None) -> AsyncIterator[Json]:
    """Each write and event up to now, the oldest first. `since` is a revision or a timestamp.

    No transaction is open between pages, so a slow reader holds up no restore.
    """
    after, start = (since, "") if isinstance(since, int) else (0, since or "")
    async with database.reading(Lane.READERS) as transaction:
        head, _ = await queries.head(transaction)
        [(last_event,)] = await transaction.rows("SELECT COALESCE(MAX(id), 0) FROM wsserver_audit")
        query = (
            "SELECT COALESCE(MIN(id), 1), COALESCE(MAX(id), 0) FROM wsserver_moves "
            "JOIN wsserver_writes USING (revision) WHERE revision > ? AND time >= ?"
        )
        [(first, last)] = await transaction.rows(query, after, start)
    if after > head:
        raise NotFound(f"Unknown revision: {after}; a date looks like 2026-01-31")
    writes = (w async for w in _writes(database, first, last) if w["time"] >= start)
    write = await anext(writes, None)
    async for event in _events(database, after, start, last_event):
        while write and write["revision"] <= event["revision"]:
            yield write
            write = await anext(writes, None)
        yield event
    while write:
        yield write
        write = await anext(writes, None)


async def _events(database: Database, revision: int, start: str, last: int) -> AsyncIterator[Json]:
    query = (
        f"SELECT id, details, {', '.join(_EVENT_KEYS)} FROM wsserver_audit "
        f"WHERE id > ? AND id <= ? AND revision >= ? AND time >= ? ORDER BY id LIMIT {PAGE}"
    )
    after = 0
    while True:
        async with database.reading(Lane.READERS) as transaction:
            page = await transaction.rows(query, after, last, revision, start)
        for _, details, *values in page:
            yield dict(zip(_EVENT_KEYS, values, strict=True), details=orjson.loads(details))
        if len(page) < PAGE:
            return
        after = page[-1][0]


async def _writes(database: Database, first: int, last: int) -> AsyncIterator[Json]:
    """Those that made the moves with these ids. A write may span several pages of moves."""
    write: Json = {}
    for start in range(first, last + 1, PAGE):
        end = min(start + PAGE, last + 1)
        async with database.reading(Lane.READERS) as transaction:
            page = await queries.history(transaction, HistoryFilter(), end, end - start)
        for found in reversed([{**entry} for move_id, entry in page if move_id >= start]):
            move = {key: found.pop(key) for key in _MOVE_KEYS if key in found}
            if write.get("revision") != found["revision"]:
                if write:
                    yield write
                write = {
                    "time": found.pop("time"),
                    "revision": found.pop("revision"),
                    "event": WRITE,
                    "actor": found.pop("author"),
                    "subject": found.pop("action"),
                    "details": found | {"changes": []},
                }
            write["details"]["changes"].append(move)
    if write:
        yield write
