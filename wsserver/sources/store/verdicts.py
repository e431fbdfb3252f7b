"""The verdicts on versions' cases. They are written outside the head's lock."""

from collections.abc import Iterable
from typing import NamedTuple

from wsserver.db.database import Transaction, rows_for
from wsserver.formatting import timestamp
from wsserver.results import RecordedVerdict


class Tested(NamedTuple):
    name: str
    digest: str
    # Empty for cases that need none.
    model: str


_RECORD = (
    "INSERT INTO wsserver_verdicts AS old (name, digest, model, passed, failures, time, author) "
    "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name, digest, model) DO UPDATE SET "
    "passed = excluded.passed, failures = old.failures + excluded.failures, "
    "time = excluded.time, author = excluded.author"
)


async def failures_of(transaction: Transaction, tested: Tested) -> int:
    """How often a failure has been recorded."""
    query = "SELECT failures FROM wsserver_verdicts WHERE name = ? AND digest = ? AND model = ?"
    return next((count for (count,) in await transaction.rows(query, *tested)), 0)


async def record_failure(transaction: Transaction, tested: Tested, author: str) -> None:
    """It takes a pass away."""
    await transaction.rows(_RECORD, *tested, 0, 1, timestamp(), author)


async def record_pass(transaction: Transaction, tested: Tested, author: str, failures: int) -> bool:
    """Unless another run has failed since this one began, when there had been that many."""
    query = f"{_RECORD} WHERE old.failures = ?"
    await transaction.rows(query, *tested, 1, 0, timestamp(), author, failures)
    return await failures_of(transaction, tested) == failures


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
