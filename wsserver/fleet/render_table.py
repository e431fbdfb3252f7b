"""How often each version was rendered, summed over all nodes. It is outside the head's lock."""

from collections.abc import Iterable
from dataclasses import dataclass

from wsserver.db.database import Database, Lane, incomplete, rows_for


@dataclass(slots=True)
class Tally:
    name: str
    digest: str
    servers: int = 0
    replicas: int = 0
    last: str = ""
    version: int | None = None


# A replica's word is taken only for a version that exists, which bounds the table.
_ADD = """
    INSERT INTO wsserver_renders (name, digest, servers, replicas, last)
    SELECT name, digest, servers, replicas, last FROM (
        SELECT CAST(? AS TEXT) AS name, CAST(? AS TEXT) AS digest, CAST(? AS BIGINT) AS servers,
            CAST(? AS BIGINT) AS replicas, CAST(? AS TEXT) AS last
    ) AS given
    WHERE servers > 0 OR EXISTS (
        SELECT 1 FROM wsserver_versions WHERE name = given.name AND digest = given.digest
    )
    ON CONFLICT (name, digest) DO UPDATE SET
        servers = wsserver_renders.servers + excluded.servers,
        replicas = wsserver_renders.replicas + excluded.replicas,
        last = CASE WHEN excluded.last > wsserver_renders.last
            THEN excluded.last ELSE wsserver_renders.last END
"""


class RenderTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, tallies: Iterable[Tally]) -> None:
        # Sorted, so that two nodes lock the rows in the same order.
        rows = sorted((t.name, t.digest, t.servers, t.replicas, t.last) for t in tallies)
        await self._database.write(Lane.UPKEEP, lambda writing: writing.for_each(_ADD, rows))

    async def of_prompts(self, names: Iterable[str]) -> tuple[int, list[Tally]]:
        """When counting began, in seconds since 1970, and the tallies of these prompts."""
        query = (
            "SELECT name, digest, servers, replicas, last, version FROM wanted "
            "JOIN wsserver_renders USING (name) LEFT JOIN wsserver_versions USING (name, digest)"
        )
        async with self._database.reading(Lane.READERS) as transaction:
            [(since,)] = await transaction.rows("SELECT MIN(since) FROM wsserver_counting")
            if since is None:
                raise incomplete()
            found = rows_for(transaction, ((name,) for name in names), {"name": "TEXT"}, query)
            return since, [Tally(*row) async for row in found]
