"""The record of what happened in a store besides its writes, which have the history."""

import orjson

from wsserver.db.database import Transaction
from wsserver.formatting import timestamp
from wsserver.results import Json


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
