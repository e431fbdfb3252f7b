"""The bytes of files, by digest: those that versions hold, and those still being uploaded."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

from wsserver.errors import InvalidArguments
from wsserver.limits import Limits, exceeded
from wsserver.registry.files import File
from wsserver.registry.parts import Part
from wsserver.store.database import Row, Transaction, rows_for

UPLOAD_LIFE_SECONDS = 3600
# Counted against the limit for each part, so that a flood of empty ones is bounded too.
PART_OVERHEAD = 128


async def _matching(transaction: Transaction, digests: Iterable[str], query: str) -> list[Row]:
    return await rows_for(
        transaction, [(each,) for each in set(digests)], {"digest": "TEXT"}, query
    )


async def missing(transaction: Transaction, digests: Sequence[str]) -> list[str]:
    query = "SELECT digest FROM wanted JOIN wsserver_contents USING (digest)"
    held = {digest for (digest,) in await _matching(transaction, digests, query)}
    return [digest for digest in digests if digest not in held]


async def stored(transaction: Transaction, digests: Iterable[str]) -> dict[str, bytes]:
    query = "SELECT digest, data FROM wanted JOIN wsserver_contents USING (digest)"
    return {row[0]: row[1] for row in await _matching(transaction, digests, query)}


async def stored_or_uploaded(transaction: Transaction, digests: set[str]) -> dict[str, bytes]:
    found = await stored(transaction, digests)
    query = "SELECT digest, start, data FROM wanted JOIN wsserver_uploads USING (digest)"
    parts: dict[str, dict[int, bytes]] = defaultdict(dict)
    for digest, start, data in await _matching(transaction, digests - found.keys(), query):
        parts[digest][start] = data
    for digest in digests - found.keys():
        found[digest] = _assemble(digest, parts[digest])
    return found


def _assemble(digest: str, parts: dict[int, bytes]) -> bytes:
    whole, running = bytearray(), hashlib.sha256()
    while running.hexdigest() != digest:
        if not (part := parts.get(len(whole))):
            raise InvalidArguments(f"Invalid push: content {digest} has not been uploaded whole")
        whole += part
        running.update(part)
    return bytes(whole)


async def upload(transaction: Transaction, parts: Sequence[Part], limits: Limits) -> None:
    now = int(time.time())
    await transaction.rows("DELETE FROM wsserver_uploads WHERE expires < ?", now)
    await transaction.for_each(
        "INSERT INTO wsserver_uploads VALUES (?, ?, ?, ?) ON CONFLICT (digest, start) "
        "DO UPDATE SET expires = excluded.expires, data = excluded.data",
        # Sorted, so that two uploads lock their rows in one order.
        [(digest, start, now + UPLOAD_LIFE_SECONDS, data) for digest, start, data in sorted(parts)],
    )
    query = f"SELECT SUM(LENGTH(data) + {PART_OVERHEAD}) FROM wsserver_uploads"
    [(waiting,)] = await transaction.rows(query)
    if (waiting or 0) > limits.max_upload_bytes:
        raise exceeded(limits, "max_upload_bytes", "Too much has been uploaded and not yet pushed")


async def keep(transaction: Transaction, files: Iterable[File]) -> None:
    by_digest = {file.digest: file.data for file in files}
    new = sorted(await missing(transaction, list(by_digest)))
    await transaction.for_each(
        "INSERT INTO wsserver_contents VALUES (?, ?)", [(each, by_digest[each]) for each in new]
    )
    await transaction.for_each(
        "DELETE FROM wsserver_uploads WHERE digest = ?", [(each,) for each in new]
    )


async def take_manifest(transaction: Transaction, digest: str) -> bytes:
    """It then stays only long enough for a racing push of the same folder."""
    query = "UPDATE wsserver_uploads SET expires = ? WHERE digest = ?"
    await transaction.rows(query, int(time.time()) + 60, digest)
    return (await stored_or_uploaded(transaction, {digest}))[digest]
