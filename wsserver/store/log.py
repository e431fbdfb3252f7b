"""Reads the change log."""

from typing import Any

from wsserver.registry.packing import present
from wsserver.store.database import Transaction

_KEYS = (
    "name",
    "label",
    "from",
    "to",
    "created",
    "revision",
    "time",
    "author",
    "action",
    "message",
)
_QUERY = """
    SELECT id, name, label, from_version, to_version, is_new_version,
        revision, time, author, action, message
    FROM wsserver_moves JOIN wsserver_writes USING (revision)
    WHERE id < ? {only} ORDER BY id DESC LIMIT ?
"""


async def changes(
    transaction: Transaction, name: str | None, before: int | None, limit: int
) -> list[tuple[int, dict[str, Any]]]:
    """The newest moves whose id is below `before`, each with that id."""
    query = _QUERY.format(only="" if name is None else "AND name = ?")
    only = [] if name is None else [name]
    found = []
    for move_id, *values in await transaction.rows(query, before or 2**62, *only, limit):
        change = present(**dict(zip(_KEYS, values, strict=True)))
        found.append((move_id, change | {"created": bool(change["created"])}))
    return found
