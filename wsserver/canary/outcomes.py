"""How each side of a canary fares, summed over all nodes. It is outside the head's lock."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from wsserver.canary import failures, measures
from wsserver.canary.evidence import Failed, Round, likelihood_ratio
from wsserver.canary.figures import Figures, Sides, Standing, no_figures
from wsserver.canary.looks import Measured
from wsserver.db.database import Database, Lane, Transaction, rows_for
from wsserver.prompt.canary import WHOLE, Side, Split
from wsserver.prompt.means import FAILURES
from wsserver.sources.store import steps
from wsserver.sources.store.steps import Step, step_in
from wsserver.tasks import paced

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
class Unsaved:
    """What one node has learned of one canary, and has not yet saved."""

    sides: Sides = field(default_factory=no_figures)
    # The side of each key that failed, by its salted hash, in the order that they did.
    failed: dict[int, Side] = field(default_factory=dict)
    # Whether a node of schema 2 has left keys for it in the store.
    has_inherited: bool = False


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

    async def measure(self, split: Split, unmeasured: measures.Unmeasured) -> None:
        await self._database.write(
            Lane.UPKEEP, lambda writing: measures.add(writing, split, unmeasured)
        )

    async def left_by_schema_2(self) -> list[Split]:
        async with self._database.reading(Lane.UPKEEP) as transaction:
            return await failures.left_by_schema_2(transaction)

    async def standings(self, splits: Collection[Split]) -> dict[Split, Standing]:
        # Not the readers' lane, where a client's long read could hold up the guard.
        async with self._database.reading(Lane.UPKEEP) as transaction:
            return await standings(transaction, splits)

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
            "SELECT salt, since, COUNT(DISTINCT name) "
            "FROM wanted JOIN wsserver_steps USING (salt, since) JOIN wsserver_moves USING (id) "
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


async def _add(transaction: Transaction, split: Split, unsaved: Unsaved) -> None:
    # First, and always in one order: these rows' locks keep out the other nodes, of any schema.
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
    if unsaved.failed or unsaved.has_inherited:
        new = await failures.add(transaction, split, unsaved.failed)
        await transaction.for_each(
            _ADD, ((split.salt, split.since, side, 0, 0, 0, n) for side, n in new.items() if n)
        )


def _late_by_strays(split: Split, measured: Measured) -> int:
    """No side has the renders from before a canary. Their reports are stray for the candidate's
    keys, and the base's keys have as many for their share.
    """
    ways = measured.of(FAILURES).now
    strays = ways[-1].candidate.calls - ways[0].candidate.calls
    return round(strays * (WHOLE - split.share) / max(split.share, 1))


async def standings(transaction: Transaction, splits: Collection[Split]) -> dict[Split, Standing]:
    query = (
        "SELECT salt, since, side, renders, reports, failures, failed_keys FROM wanted "
        "JOIN wsserver_sides USING (salt)"
    )
    found = {(split.salt, split.since): no_figures() for split in splits}
    shares: defaultdict[str, defaultdict[int, Sides]] = defaultdict(lambda: defaultdict(no_figures))
    salts = {(split.salt,) for split in splits}
    async for salt, since, side, *figures in rows_for(transaction, salts, {"salt": "TEXT"}, query):
        shares[salt][since][side] = Figures(*figures)
    for salt, by_since in shares.items():
        unreported: Counter[Side] = Counter()
        for since, sides in sorted(by_since.items()):
            for side, each in sides.items():
                each.late = unreported[side]
                unreported[side] = max(each.late + each.renders - each.reports, 0)
            if (salt, since) in found:
                found[salt, since] = sides
    evidence = await failures.evidence_of(transaction, {split.salt for split in splits})
    all_measured = await measures.measured_of(transaction, found)

    def standing(split: Split, sides: Sides) -> Standing:
        measured = all_measured.get((split.salt, split.since)) or Measured()
        sides["base"].late = max(sides["base"].late, _late_by_strays(split, measured))
        if split.salt in evidence:
            return Standing(sides, *evidence[split.salt].strongest(), measured)
        # No key has failed, or schema 2 counted them: in one round, with the whole allowance.
        failed = {split.share: Failed(sides["base"].failed_keys, sides["candidate"].failed_keys)}
        return Standing(sides, likelihood_ratio(failed), Round(0, failed), measured)

    return {split: standing(split, found[split.salt, split.since]) async for split in paced(splits)}
