"""Finds a write by the id that its author gave it, so that sending it again does nothing.

The id's hash starts the revision's stamp. It is therefore committed, backed up and restored with
the write.
"""

import hashlib
import secrets

import orjson

from wsserver import results
from wsserver.db.database import Transaction
from wsserver.sources.store import queries


def new_stamp(author: str, write_id: str | None) -> str:
    return ("" if write_id is None else _prefix(author, write_id)) + secrets.token_hex(8)


def _prefix(author: str, write_id: str) -> str:
    return hashlib.sha256(orjson.dumps([author, write_id])).hexdigest()[:16]


async def earlier_receipt(
    transaction: Transaction, author: str, write_id: str, after_revision: int
) -> results.Receipt | None:
    query = "SELECT revision FROM wsserver_writes WHERE revision > ? AND stamp LIKE ? LIMIT 1"
    found = await transaction.rows(query, after_revision, _prefix(author, write_id) + "%")
    if not found:
        return None
    [(revision,)] = found
    changes = await queries.moves_of(transaction, revision)
    return {"revision": revision, "changes": changes, "replayed": True}
