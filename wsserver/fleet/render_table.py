"""How often each version was rendered, summed over all nodes. It is outside the head's lock."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from wsserver.db.database import Database, Lane, incomplete, rows_for


@dataclass(slots=True)
class Tally:
    name: str
    digest: str
    servers: int = 0
    replicas: int = 0
    last: str = ""
    version: int | None = None


class Total(NamedTuple):
    """Of all the versions of a prompt that were rendered."""

    versions: int = 0
    servers: int = 0
    replicas: int = 0
    last: str = ""


class Part(NamedTuple):
    """A slice of a prompt's tallies, the newest first."""

    name: str
    start: int
    stop: int


_TALLY = "name, digest, servers, replicas, last, version"
_PARTS = f"""
    SELECT {_TALLY} FROM (
        SELECT {_TALLY}, start, stop, ROW_NUMBER() OVER (
            PARTITION BY name ORDER BY COALESCE(version, 0) DESC, digest
        ) AS place
        FROM wanted JOIN wsserver_renders USING (name)
        LEFT JOIN wsserver_versions USING (name, digest)
    ) AS ranked WHERE place > start AND place <= stop
"""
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

    async def totals(self, names: Iterable[str]) -> tuple[int, dict[str, Total]]:
        """When counting began, in seconds since 1970, and the totals of these prompts."""
        query = (
            "SELECT name, COUNT(*), CAST(SUM(servers) AS BIGINT), CAST(SUM(replicas) AS BIGINT), "
            "MAX(last) FROM wanted JOIN wsserver_renders USING (name) GROUP BY name"
        )
        async with self._database.reading(Lane.READERS) as transaction:
            [(since,)] = await transaction.rows("SELECT MIN(since) FROM wsserver_counting")
            if since is None:
                raise incomplete()
            found = rows_for(transaction, ((name,) for name in names), {"name": "TEXT"}, query)
            return since, {name: Total(*figures) async for name, *figures in found}

    async def tallies(self, parts: Iterable[Part], also: Iterable[tuple[str, str]]) -> list[Tally]:
        """Those in `parts`, and those with the names and digests in `also`."""
        query = (
            f"SELECT {_TALLY} FROM wanted JOIN wsserver_renders USING (name, digest) "
            f"LEFT JOIN wsserver_versions USING (name, digest)"
        )
        parts = [part for part in parts if part.stop > part.start]
        columns = {"name": "TEXT", "start": "BIGINT", "stop": "BIGINT"}
        async with self._database.reading(Lane.READERS) as transaction:
            sliced = [Tally(*row) async for row in rows_for(transaction, parts, columns, _PARTS)]
            found = rows_for(transaction, also, {"name": "TEXT", "digest": "TEXT"}, query)
            return sliced + [Tally(*row) async for row in found]
