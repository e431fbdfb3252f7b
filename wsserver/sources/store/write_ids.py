"""Finds a write by the id that its author gave it, so that sending it again does nothing.

The id's hash starts the revision's stamp. It is therefore committed, backed up and restored with
the write.
"""

import hashlib
import secrets
from typing import NamedTuple

import orjson

from wsserver import results
from wsserver.db.database import Transaction
from wsserver.errors import InvalidArguments
from wsserver.prompt.names import Prefixes
from wsserver.sources.store import queries


class WriteId(NamedTuple):
    """Two hashes: of the author and the id, and of what the write asks for."""

    prefix: str
    request: str


def write_id_of(author: str, given: str, request: object) -> WriteId:
    prefix, asked = (
        hashlib.sha256(orjson.dumps(each, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]
        for each in ([author, given], request)
    )
    return WriteId(prefix, asked)


def new_stamp(write_id: WriteId | None) -> str:
    return (write_id.prefix if write_id else "") + secrets.token_hex(8)


async def earlier_receipt(
    transaction: Transaction, write_id: WriteId, prefixes: Prefixes
) -> results.Receipt | None:
    query = "SELECT revision, request FROM wsserver_writes WHERE SUBSTR(stamp, 1, 16) = ?"
    if not (found := await transaction.rows(query, write_id.prefix)):
        return None
    revision, request = found[0]
    if request not in (None, write_id.request):
        raise InvalidArguments(
            f"Invalid writeId: revision {revision}, another write, has it. Give each write its own"
        )
    changes = await queries.moves_of(transaction, revision, prefixes=prefixes)
    return {"revision": revision, "changes": changes, "replayed": True}
