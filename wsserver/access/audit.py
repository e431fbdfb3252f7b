"""The record of what happened in a store besides its writes, which have the history."""

import getpass
import os
import socket

import orjson

from wsserver.db.database import Transaction
from wsserver.formatting import printable, timestamp
from wsserver.results import Json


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
