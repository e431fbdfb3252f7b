"""Contents on their way to a push, which arrive in parts."""

import asyncio
import hashlib
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from wsserver.db.database import Transaction
from wsserver.errors import InvalidArguments, LimitExceeded
from wsserver.limits import Limits, exceeded
from wsserver.prompt.names import EVERYTHING, Prefixes
from wsserver.prompt.packing import Part
from wsserver.sources.store import contents

UPLOAD_LIFE_SECONDS = 3600
# Counted against the limit for each part, so that a flood of empty ones is bounded too.
PART_OVERHEAD = 128


@dataclass(frozen=True)
class Reach:
    """The contents that a caller can name by digest, without having uploaded them.

    Otherwise a confined token could push a prompt made of another team's file, and read that.
    """

    prefixes: Prefixes = EVERYTHING
    # Those of its own prompts. None for a caller that is not confined.
    digests: Collection[str] | None = None

    def __contains__(self, digest: str) -> bool:
        return self.digests is None or digest in self.digests


def _key(digest: str, prefixes: Prefixes) -> str:
    """Each team's uploads are kept apart."""
    if prefixes == EVERYTHING:
        return digest
    return hashlib.sha256(" ".join([digest, *prefixes]).encode()).hexdigest()


async def upload(
    transaction: Transaction, parts: Sequence[Part], prefixes: Prefixes, limits: Limits
) -> None:
    now = int(time.time())
    await transaction.rows("DELETE FROM wsserver_uploads WHERE expires < ?", now)
    await transaction.for_each(
        "INSERT INTO wsserver_uploads (digest, start, expires, data) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (digest, start) "
        "DO UPDATE SET expires = excluded.expires, data = excluded.data",
        (
            (_key(digest, prefixes), start, now + UPLOAD_LIFE_SECONDS, data)
            for digest, start, data in parts
        ),
    )
    query = f"SELECT SUM(LENGTH(data) + {PART_OVERHEAD}) FROM wsserver_uploads"
    [(waiting,)] = await transaction.rows(query)
    if (waiting or 0) > limits.max_upload_bytes:
        raise exceeded(limits, "max_upload_bytes", "Too much has been uploaded and not yet pushed")


async def expire_soon(transaction: Transaction, digests: Iterable[str], prefixes: Prefixes) -> None:
    """For uploads that storing does not remove. They stay a minute, for a push of the same."""
    query = "UPDATE wsserver_uploads SET expires = ? WHERE digest = ?"
    expires = int(time.time()) + 60
    await transaction.for_each(query, ((expires, _key(each, prefixes)) for each in digests))


async def stored_or_uploaded(
    transaction: Transaction,
    digests: Collection[str],
    reach: Reach,
    most_bytes: int,
    too_large: LimitExceeded,
) -> dict[str, bytes]:
    """Each content, checked. No more than `most_bytes` of an upload is read."""
    stored = await contents.intact(transaction, (each for each in digests if each in reach))
    found = await contents.unchecked(transaction, stored)
    others = {_key(digest, reach.prefixes): digest for digest in digests if digest not in stored}
    source = f"FROM wanted JOIN wsserver_uploads USING (digest) WHERE start <= {most_bytes:d}"
    parts: dict[str, dict[int, bytes]] = defaultdict(dict)
    async for key, start, data in contents.by_size(
        transaction,
        others,
        f"SELECT digest, SUM(LENGTH(data)) {source} GROUP BY digest",
        f"SELECT digest, start, data {source}",
    ):
        parts[others[key]][start] = data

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

    return found | await asyncio.to_thread(
        lambda: {each: assemble(each) for each in others.values()}
    )
