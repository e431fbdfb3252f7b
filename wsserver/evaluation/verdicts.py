"""The verdicts on versions' cases. They are written outside the head's lock."""

from collections.abc import Iterable
from typing import NamedTuple

from wsserver.db.database import Lane, Transaction, rows_for
from wsserver.formatting import timestamp
from wsserver.results import RecordedVerdict, SuiteHead
from wsserver.sources.store.store import Store


class Tested(NamedTuple):
    name: str
    digest: str
    # Empty for cases that need none.
    model: str


def tested_by(head: SuiteHead) -> Tested:
    return Tested(head["name"], head["digest"], head.get("model", ""))


_RECORD = (
    "INSERT INTO wsserver_verdicts AS old (name, digest, model, passed, failures, time, author) "
    "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name, digest, model) DO UPDATE SET "
    "passed = excluded.passed, failures = old.failures + excluded.failures, "
    "time = excluded.time, author = excluded.author"
)


class VerdictTable:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def on(self, keys: Iterable[Tested]) -> dict[Tested, RecordedVerdict]:
        async with self._store.reading() as transaction:
            return await recorded(transaction, keys)

    async def failures_of(self, tested: Tested) -> int:
        """How often a failure has been recorded."""
        async with self._store.reading() as transaction:
            return await _failures_of(transaction, tested)

    async def record_failure(self, tested: Tested, author: str) -> None:
        """It takes a pass away."""
        await self._store.database.write(
            Lane.UPKEEP, lambda writing: writing.rows(_RECORD, *tested, 0, 1, timestamp(), author)
        )

    async def record_pass(self, tested: Tested, author: str, failures: int) -> bool:
        """Unless another run has failed since this one began, when there had been that many."""

        async def work(transaction: Transaction) -> bool:
            query = f"{_RECORD} WHERE old.failures = ?"
            await transaction.rows(query, *tested, 1, 0, timestamp(), author, failures)
            return await _failures_of(transaction, tested) == failures

        return await self._store.database.write(Lane.UPKEEP, work)


async def _failures_of(transaction: Transaction, tested: Tested) -> int:
    query = "SELECT failures FROM wsserver_verdicts WHERE name = ? AND digest = ? AND model = ?"
    return next((count for (count,) in await transaction.rows(query, *tested)), 0)


async def recorded(
    transaction: Transaction, keys: Iterable[Tested]
) -> dict[Tested, RecordedVerdict]:
    query = (
        "SELECT name, digest, model, passed, time, author FROM wanted "
        "JOIN wsserver_verdicts USING (name, digest, model)"
    )
    found = rows_for(transaction, keys, dict.fromkeys(Tested._fields, "TEXT"), query)
    return {
        Tested(*key): {"passed": bool(passed), "time": time, "author": author}
        async for *key, passed, time, author in found
    }


async def passes_by_version(
    transaction: Transaction, names: Iterable[str]
) -> dict[str, dict[int, bool]]:
    """By name, for each version that has a verdict: whether it has passed on any model."""
    query = (
        "SELECT name, version, MAX(passed) FROM wanted JOIN wsserver_verdicts USING (name) "
        "JOIN wsserver_versions USING (name, digest) GROUP BY name, version"
    )
    found: dict[str, dict[int, bool]] = {}
    rows = rows_for(transaction, ((name,) for name in names), {"name": "TEXT"}, query)
    async for name, version, passed in rows:
        found.setdefault(name, {})[version] = bool(passed)
    return found
