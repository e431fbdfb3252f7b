"""The table through which nodes tell each other of themselves. It is outside the head's lock."""

import logging
import secrets
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from wsserver.db import schema
from wsserver.db.database import Database, Lane, Transaction

logger = logging.getLogger("wsserver")


class NodeRow(NamedTuple):
    id: str
    # Seconds since it was written, by the database's clock.
    age: int
    node: str
    edition: int
    # None if the reader already has this edition.
    clients: bytes | None


class NodeTable:
    """One node's view of it. A node whose row is older than `life_seconds` is not counted on."""

    def __init__(self, database: Database, node_id: str, life_seconds: int) -> None:
        self._database = database
        self._id = node_id
        self._life = life_seconds

    async def update(self, node: str, edition: int, clients: bytes) -> bool:
        """Write this node's row. Returns whether there are others."""

        async def work(transaction: Transaction) -> int | None:
            if await schema.version_in(transaction) < len(schema.MIGRATIONS):
                return None
            await self._save(transaction, node, edition, clients)
            query = f"SELECT COUNT(*) FROM wsserver_nodes WHERE heard >= {transaction.now} - ?"
            [(recent,)] = await transaction.rows(query, self._life)
            return int(recent)

        while (recent := await self._database.write(Lane.PRESENCE, work)) is None:
            logger.warning("The store has an older schema again, as after a restore. Migrating it.")
            await schema.migrate(self._database)
        return recent > 1

    async def others(
        self, editions: Mapping[str, int], inside: Transaction | None
    ) -> list[NodeRow]:
        """`editions` has those that the reader holds, by id. A write reads inside its own."""
        if inside:
            return await self._others(inside, editions)
        async with self._database.reading(Lane.READERS) as transaction:
            return await self._others(transaction, editions)

    async def descriptions(self, inside: Transaction | None = None) -> list[tuple[str, int]]:
        """Each other node's, with its age."""
        reading = nullcontext(inside) if inside else self._database.reading(Lane.UPKEEP)
        async with reading as transaction:
            query = f"SELECT node, {transaction.now} - heard FROM wsserver_nodes WHERE id <> ?"
            return [(node, age) for node, age in await transaction.rows(query, self._id)]

    async def rewrite(self, rows: Sequence[tuple[NodeRow, tuple[str, bytes] | None]]) -> None:
        """Replace or delete absent nodes' rows. One that has changed since it was read is left."""

        async def work(transaction: Transaction) -> None:
            for row, new in sorted(rows, key=lambda pair: pair[0].id):
                where = "WHERE id = ? AND node = ? AND edition = ?"
                read = row.id, row.node, row.edition
                if new is None:
                    await transaction.rows(f"DELETE FROM wsserver_nodes {where}", *read)
                    continue
                query = f"UPDATE wsserver_nodes SET node = ?, clients = ?, edition = ? {where}"
                # No edition of the node's own, so that it writes its row whole if it returns.
                await transaction.rows(query, *new, -1 - secrets.randbits(62), *read)

        await self._database.write(Lane.UPKEEP, work)

    async def _save(
        self, transaction: Transaction, node: str, edition: int, clients: bytes
    ) -> None:
        """`clients` can be large, and is sent only if the row has another edition."""
        query = "SELECT 1 FROM wsserver_nodes WHERE id = ? AND edition = ?"
        if await transaction.rows(query, self._id, edition):
            query = f"UPDATE wsserver_nodes SET heard = {transaction.now}, node = ? WHERE id = ?"
            await transaction.rows(query, node, self._id)
            return
        await transaction.rows(
            f"INSERT INTO wsserver_nodes (id, heard, node, edition, clients) "
            f"VALUES (?, {transaction.now}, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            f"heard = excluded.heard, node = excluded.node, "
            f"edition = excluded.edition, clients = excluded.clients",
            *(self._id, node, edition, clients),
        )

    async def _others(self, transaction: Transaction, editions: Mapping[str, int]) -> list[NodeRow]:
        query = (
            f"SELECT id, {transaction.now} - heard, node, edition FROM wsserver_nodes WHERE id <> ?"
        )
        found = []
        for node_id, age, node, edition in await transaction.rows(query, self._id):
            clients = None
            if editions.get(node_id) != edition:
                # All three again, since inside a write each statement sees a later state.
                query = "SELECT node, edition, clients FROM wsserver_nodes WHERE id = ?"
                if not (again := await transaction.rows(query, node_id)):
                    continue
                [(node, edition, clients)] = again
            found.append(NodeRow(node_id, age, node, edition, clients))
        return found
