"""How each side of a canary fares, summed over all nodes. It is outside the head's lock."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from wsserver.db.database import Database, Lane, Transaction, rows_for
from wsserver.prompt.canary import SIDES, Side, Split
from wsserver.sources.store import steps
from wsserver.sources.store.steps import Step, step_in

# For one share of one canary. It bounds the table, and the time that ending a canary takes.
MAX_FAILED_KEYS = 100_000
# So that no caller's word can make a sum overflow.
MAX_ADDED = 2**32
_SPLIT_COLUMNS = {"salt": "TEXT", "since": "BIGINT"}

_ADD = """
    INSERT INTO wsserver_sides (salt, since, side, renders, reports, failures, failed_keys)
    VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (salt, since, side) DO UPDATE SET
        renders = wsserver_sides.renders + excluded.renders,
        reports = wsserver_sides.reports + excluded.reports,
        failures = wsserver_sides.failures + excluded.failures,
        failed_keys = wsserver_sides.failed_keys + excluded.failed_keys
"""


@dataclass(slots=True)
class Figures:
    renders: int = 0
    reports: int = 0
    failures: int = 0
    failed_keys: int = 0


Sides = dict[Side, Figures]


def no_figures() -> Sides:
    return {side: Figures() for side in SIDES}


@dataclass(slots=True)
class Unsaved:
    """What one node has learned of one canary, and has not yet saved."""

    sides: Sides = field(default_factory=no_figures)
    # The side of each key that failed, by its salted hash.
    failed: dict[int, Side] = field(default_factory=dict)


class LastStep(NamedTuple):
    """Of a label whose last move was a step of a canary."""

    name: str
    label: str
    base: int
    step: Step
    revision: int
    author: str
    # How many prompts the canary has.
    prompts: int


class OutcomeTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, split: Split, unsaved: Unsaved) -> None:
        await self._database.write(Lane.UPKEEP, lambda writing: _add(writing, split, unsaved))

    async def totals(self, splits: Collection[Split]) -> dict[Split, Sides]:
        # Not the readers' lane, where a client's long read could hold up the guard.
        async with self._database.reading(Lane.UPKEEP) as transaction:
            return await totals(transaction, splits)

    async def last_steps(self, names: Iterable[str]) -> list[LastStep]:
        query = f"""
            SELECT labels.name, labels.label, from_version, to_version, writes.revision, author,
                {steps.COLUMNS}
            FROM wanted JOIN wsserver_labels AS labels USING (name)
            JOIN wsserver_steps AS steps ON steps.id = last_move
            JOIN wsserver_moves AS moves ON moves.id = last_move
            JOIN wsserver_writes AS writes ON writes.revision = moves.revision
        """
        counting = (
            "SELECT salt, since, COUNT(*) FROM wanted JOIN wsserver_steps USING (salt, since) "
            "WHERE event IN ('started', 'changed') GROUP BY salt, since"
        )
        async with self._database.reading(Lane.READERS) as transaction:
            found = rows_for(transaction, ((name,) for name in names), {"name": "TEXT"}, query)
            rows = [(row[:6], step) async for row in found if (step := step_in(row[6:]))]
            keys = {(step.split.salt, step.split.since) for _, step in rows}
            counted = rows_for(transaction, keys, _SPLIT_COLUMNS, counting)
            sizes = {(salt, since): count async for salt, since, count in counted}
        return [
            LastStep(
                *(name, label, to if step.event == "ended" else origin, step, revision, author),
                sizes.get((step.split.salt, step.split.since), 1),
            )
            for (name, label, origin, to, revision, author), step in rows
        ]


async def forget_keys(transaction: Transaction, salts: Iterable[str]) -> None:
    query = "DELETE FROM wsserver_failed_keys WHERE salt = ?"
    await transaction.for_each(query, ((salt,) for salt in salts))


async def _add(transaction: Transaction, split: Split, unsaved: Unsaved) -> None:
    # First, and always in one order: these rows' locks keep two nodes from counting one key.
    rows = [
        (
            split.salt,
            split.since,
            side,
            *(min(n, MAX_ADDED) for n in (f.renders, f.reports, f.failures)),
            0,
        )
        for side, f in unsaved.sides.items()
    ]
    await transaction.for_each(_ADD, rows)
    if unsaved.failed:
        await _add_keys(transaction, split, unsaved.failed)


async def _add_keys(transaction: Transaction, split: Split, failed: Mapping[int, Side]) -> None:
    which = split.salt, split.since
    query = "SELECT hash FROM wanted JOIN wsserver_failed_keys USING (salt, since, hash)"
    keys = [(*which, hashed) for hashed in failed]
    found = rows_for(transaction, keys, {**_SPLIT_COLUMNS, "hash": "BIGINT"}, query)
    known = {hashed async for (hashed,) in found}
    held = sum(each.failed_keys for each in (await totals(transaction, [split]))[split].values())
    new = [hashed for hashed in failed if hashed not in known][: max(MAX_FAILED_KEYS - held, 0)]
    await transaction.for_each(
        "INSERT INTO wsserver_failed_keys (salt, since, hash) VALUES (?, ?, ?)",
        ((*which, hashed) for hashed in new),
    )
    counts = {side: sum(failed[hashed] == side for hashed in new) for side in SIDES}
    await transaction.for_each(
        _ADD, ((*which, side, 0, 0, 0, n) for side, n in counts.items() if n)
    )


async def totals(transaction: Transaction, splits: Collection[Split]) -> dict[Split, Sides]:
    query = (
        "SELECT salt, since, side, renders, reports, failures, failed_keys FROM wanted "
        "JOIN wsserver_sides USING (salt, since)"
    )
    found = {(split.salt, split.since): no_figures() for split in splits}
    async for salt, since, side, *figures in rows_for(transaction, [*found], _SPLIT_COLUMNS, query):
        found[salt, since][side] = Figures(*figures)
    return {split: found[split.salt, split.since] for split in splits}
