"""The contents of files, kept by digest. One that no longer matches its digest counts as absent."""

from collections.abc import AsyncIterator, Iterable, Mapping
from operator import itemgetter

from wsserver.db.database import Row, Transaction, in_batches, rows_for

_SIZES = "SELECT digest, LENGTH(data) FROM wanted JOIN wsserver_contents USING (digest)"


async def by_size(
    transaction: Transaction, digests: Iterable[str], sizes_query: str, query: str
) -> AsyncIterator[Row]:
    """Run `query` on a few digests at a time, so that no statement covers many bytes."""
    columns = {"digest": "TEXT"}
    keys = ((digest,) for digest in digests)
    sizes = [row async for row in rows_for(transaction, keys, columns, sizes_query)]
    for some in in_batches(sizes, itemgetter(1)):
        async for row in rows_for(transaction, [(each[0],) for each in some], columns, query):
            yield row


async def intact(transaction: Transaction, digests: Iterable[str]) -> set[str]:
    """The database hashes them, so that no content has to be sent here."""
    query = (
        f"SELECT digest, sha256(CAST(data AS {transaction.bytes_type})) "
        f"FROM wanted JOIN wsserver_contents USING (digest)"
    )
    found = by_size(transaction, digests, _SIZES, query)
    return {digest async for digest, actual in found if actual and actual.hex() == digest}


async def unchecked(transaction: Transaction, digests: Iterable[str]) -> dict[str, bytes]:
    """What is stored under each digest. The caller must hash it."""
    query = (
        f"SELECT digest, CAST(data AS {transaction.bytes_type}) "
        f"FROM wanted JOIN wsserver_contents USING (digest)"
    )
    return {digest: data async for digest, data in by_size(transaction, digests, _SIZES, query)}


async def save(transaction: Transaction, contents: Mapping[str, bytes]) -> None:
    """Write those that are absent or damaged."""
    held = await intact(transaction, contents)
    await transaction.for_each(
        "INSERT INTO wsserver_contents (digest, data) VALUES (?, ?) "
        "ON CONFLICT (digest) DO UPDATE SET data = excluded.data",
        (row for row in contents.items() if row[0] not in held),
    )
    await transaction.for_each(
        "DELETE FROM wsserver_uploads WHERE digest = ?",
        ((digest,) for digest in contents if digest not in held),
    )
