"""Finds a write by the id that its author gave it, so that sending it again does nothing.

The id's hash starts the revision's stamp. It is therefore committed, backed up and restored with
the write. A write that made no revision is remembered apart, for a day.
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

IDLE_SECONDS = 86_400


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
    made = "SELECT revision, request, NULL FROM wsserver_writes WHERE SUBSTR(stamp, 1, 16) = ?"
    idle = "SELECT revision, request, target FROM wsserver_idle_writes WHERE id = ?"
    revisions = await transaction.rows(made, write_id.prefix)
    if not (found := revisions or await transaction.rows(idle, write_id.prefix)):
        return None
    revision, request, target = found[0]
    if request not in (None, write_id.request):
        raise InvalidArguments("Invalid writeId: another write has it. Give each write its own")
    changes = await queries.moves_of(transaction, revision, prefixes=prefixes) if revisions else []
    receipt: results.Receipt = {"revision": revision, "changes": changes, "replayed": True}
    return receipt | {"target": target} if target else receipt


async def remember_idle(
    transaction: Transaction, write_id: WriteId, receipt: results.Receipt
) -> None:
    """Otherwise a revert that found all undone would, when sent again, undo someone's fix."""
    now = transaction.now
    await transaction.rows(f"DELETE FROM wsserver_idle_writes WHERE expires < {now}")
    await transaction.rows(
        f"INSERT INTO wsserver_idle_writes VALUES (?, ?, ?, ?, {now} + {IDLE_SECONDS})",
        *(*write_id, receipt["revision"], receipt.get("target")),
    )
