"""Finds a write by the id that its author gave it, so that sending it again does nothing.

The id's hash starts the revision's stamp. It is therefore committed, backed up and restored with
the write. What the history lacks of its receipt is kept apart, for a day.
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

KEPT_SECONDS = 86_400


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
    made = "SELECT request, revision FROM wsserver_writes WHERE SUBSTR(stamp, 1, 16) = ?"
    kept = "SELECT request, receipt FROM wsserver_receipts WHERE id = ?"
    revisions, receipts = [await transaction.rows(each, write_id.prefix) for each in (made, kept)]
    if not (found := receipts or revisions):
        return None
    if found[0][0] not in (None, write_id.request):
        raise InvalidArguments("Invalid writeId: another write has it. Give each write its own")
    receipt: results.Receipt = {"revision": 0, "changes": [], "replayed": True}
    for _, revision in revisions:
        changes = await queries.moves_of(transaction, revision, prefixes=prefixes)
        receipt |= {"revision": revision, "changes": changes}
    return receipt | orjson.loads(receipts[0][1]) if receipts else receipt


async def keep_receipt(
    transaction: Transaction, write_id: WriteId, receipt: results.Receipt
) -> None:
    """Also if it changed nothing, or a revert that is sent again could undo someone's fix."""
    rest = {key: value for key, value in receipt.items() if key != "changes"}
    if receipt["changes"] and len(rest) == 1:
        return
    now = transaction.now
    await transaction.rows(f"DELETE FROM wsserver_receipts WHERE expires < {now}")
    await transaction.rows(
        f"INSERT INTO wsserver_receipts VALUES (?, ?, ?, {now} + {KEPT_SECONDS})",
        *(*write_id, orjson.dumps(rest).decode()),
    )
