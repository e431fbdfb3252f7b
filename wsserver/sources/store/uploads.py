"""Contents on their way to a push, which arrive in parts."""

import asyncio
import hashlib
import time
from collections import defaultdict
from collections.abc import Collection, Sequence

from wsserver.errors import InvalidArguments, LimitExceeded
from wsserver.limits import Limits, exceeded
from wsserver.prompt.packing import Part
from wsserver.sources.store import contents
from wsserver.sources.store.database import Transaction

UPLOAD_LIFE_SECONDS = 3600
# Counted against the limit for each part, so that a flood of empty ones is bounded too.
PART_OVERHEAD = 128


async def upload(transaction: Transaction, parts: Sequence[Part], limits: Limits) -> None:
    now = int(time.time())
    await transaction.rows("DELETE FROM wsserver_uploads WHERE expires < ?", now)
    await transaction.for_each(
        "INSERT INTO wsserver_uploads (digest, start, expires, data) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (digest, start) "
        "DO UPDATE SET expires = excluded.expires, data = excluded.data",
        ((digest, start, now + UPLOAD_LIFE_SECONDS, data) for digest, start, data in parts),
    )
    query = f"SELECT SUM(LENGTH(data) + {PART_OVERHEAD}) FROM wsserver_uploads"
    [(waiting,)] = await transaction.rows(query)
    if (waiting or 0) > limits.max_upload_bytes:
        raise exceeded(limits, "max_upload_bytes", "Too much has been uploaded and not yet pushed")


async def expire_soon(transaction: Transaction, digest: str) -> None:
    """For a manifest, which is never stored. It stays a minute, for another push of the same."""
    query = "UPDATE wsserver_uploads SET expires = ? WHERE digest = ?"
    await transaction.rows(query, int(time.time()) + 60, digest)


async def stored_or_uploaded(
    transaction: Transaction, digests: Collection[str], most_bytes: int, too_large: LimitExceeded
) -> dict[str, bytes]:
    """Each content, checked. No more than `most_bytes` of an upload is read."""
    stored = await contents.intact(transaction, digests)
    found = await contents.unchecked(transaction, stored)
    others = [digest for digest in digests if digest not in stored]
    source = f"FROM wanted JOIN wsserver_uploads USING (digest) WHERE start <= {most_bytes:d}"
    parts: dict[str, dict[int, bytes]] = defaultdict(dict)
    async for digest, start, data in contents.by_size(
        transaction,
        others,
        f"SELECT digest, SUM(LENGTH(data)) {source} GROUP BY digest",
        f"SELECT digest, start, data {source}",
    ):
        parts[digest][start] = data

    def assemble(digest: str) -> bytes:
        pieces, size, running, mine = [], 0, hashlib.sha256(), parts.pop(digest, {})
        while running.hexdigest() != digest:
            if size > most_bytes:
                raise too_large
            if not (part := mine.get(size)):
                raise InvalidArguments(
                    f"Invalid push: content {digest} has not been uploaded whole"
                )
            pieces.append(part)
            size += len(part)
            running.update(part)
        return b"".join(pieces)

    return found | await asyncio.to_thread(lambda: {each: assemble(each) for each in others})
