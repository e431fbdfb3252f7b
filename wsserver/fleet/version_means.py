"""The metrics that were reported of each version, summed over all nodes."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import islice

import orjson

from wsserver.db.database import ROWS_PER_STATEMENT, Database, Lane, Transaction, rows_for
from wsserver.errors import Unavailable
from wsserver.prompt.means import FAILURES, Sum, add_sums, is_rate_known, means_of
from wsserver.results import PromptStats
from wsserver.tasks import paced

# Past this many versions, those that are new to it are not counted until there has been a save.
MAX_UNSAVED = 20_000

_VERSION = {"name": "TEXT", "version": "BIGINT"}
_CONTENT = {"name": "TEXT", "digest": "TEXT"}
# A client's word is taken only for a version that exists, which bounds the table.
_LOCK = """
    INSERT INTO wsserver_metrics (name, digest, sums)
    SELECT name, digest, '{}' FROM wsserver_versions WHERE name = ? AND version = ?
    ON CONFLICT (name, digest) DO UPDATE SET name = excluded.name
"""
_READ = """
    SELECT name, version, digest, sums FROM wanted JOIN wsserver_versions USING (name, version)
    JOIN wsserver_metrics USING (name, digest)
"""

# By name and version.
_Sums = dict[tuple[str, int], dict[str, Sum]]


class VersionMeans:
    """A folder's prompts have no versions, so without a store it holds nothing."""

    def __init__(self) -> None:
        self._database: Database | None = None
        self._unsaved: _Sums = {}

    def start(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, version: int, metrics: Mapping[str, Sum]) -> None:
        has_room = (name, version) in self._unsaved or len(self._unsaved) < MAX_UNSAVED
        if self._database and has_room and 0 < version < 2**31:
            add_sums(self._unsaved.setdefault((name, version), {}), metrics)

    async def save(self) -> str | None:
        """Returns why it failed, if it did, and keeps the rest. The caller must shield it."""
        for _ in range(0, len(self._unsaved), ROWS_PER_STATEMENT):
            keys = [*islice(self._unsaved, ROWS_PER_STATEMENT)]
            some = {key: self._unsaved.pop(key) for key in keys}
            try:
                if self._database:
                    await self._database.write(Lane.UPKEEP, partial(_add, some))
            except Unavailable as error:
                for (name, version), sums in some.items():
                    self.add(name, version, sums)
                return error.message
        return None

    async def add_to_stats(self, prompts: Iterable[PromptStats]) -> None:
        if self._database is None:
            return
        versions = {(p["name"], each["digest"]): each for p in prompts for each in p["versions"]}
        query = "SELECT name, digest, sums FROM wanted JOIN wsserver_metrics USING (name, digest)"
        async with self._database.reading(Lane.READERS) as transaction:
            rows = [row async for row in rows_for(transaction, versions, _CONTENT, query)]
        async for name, digest, encoded in paced(rows):
            version, sums = versions[name, digest], orjson.loads(encoded)
            renders = version["servers"] + version["replicas"]
            reports, failures = sums.pop(FAILURES, (0, 0))
            if is_rate_known(renders, reports, failures):
                # A render is one call, however many reports it has, unless some were not counted.
                is_counted = renders and failures <= renders
                sums[FAILURES] = min(renders, reports) if is_counted else reports, failures
            if sums:
                version["metrics"] = means_of(sums)


async def _add(some: _Sums, transaction: Transaction) -> None:
    # Sorted, so that two nodes lock the rows in the same order.
    await transaction.for_each(_LOCK, sorted(some))
    rows = []
    found = [row async for row in rows_for(transaction, some, _VERSION, _READ)]
    async for name, version, digest, encoded in paced(found):
        add_sums(sums := orjson.loads(encoded), some[name, version])
        rows.append((orjson.dumps(sums).decode(), name, digest))
    query = "UPDATE wsserver_metrics SET sums = ? WHERE name = ? AND digest = ?"
    await transaction.for_each(query, rows)
