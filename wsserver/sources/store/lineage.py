"""Which versions a version descends from."""

from collections.abc import Collection, Mapping

from wsserver.db.database import Transaction
from wsserver.sources.store import queries
from wsserver.sources.store.past import PastMove
from wsserver.sources.store.version import Key, Version
from wsserver.tasks import paced

# Past this many, no ancestor is known, and a person chooses between the two texts.
MOST_VERSIONS_VISITED = 1000


async def common_ancestor(
    transaction: Transaction, name: str, first: int, second: int
) -> int | None:
    for number in (first, second):
        await queries.resolve(transaction, f"{name}@{number}")  # raises if it is unknown
    query = (
        "SELECT to_version, from_version FROM wsserver_moves "
        "WHERE name = ? AND is_new_version = 1 AND to_version <= ? ORDER BY id DESC LIMIT 100000"
    )
    replaced = {row[0]: row[1] for row in await transaction.rows(query, name, max(first, second))}
    sides = {first}, {second}
    # A parent's number is below its child's, so the highest has no descendant left to visit.
    for _ in range(MOST_VERSIONS_VISITED):
        if not all(sides):
            return None
        number = max(map(max, sides))
        if all(number in side for side in sides):
            return number
        side = sides[0] if number in sides[0] else sides[1]
        side.remove(number)
        [version] = await queries.versions(transaction, [(name, number)])
        if version.entry is None:
            return None
        # A version that names no parent, as a pushed one, descends from the one that it replaced.
        # Failing that, from the first: a merge from too new an ancestor would drop lines.
        if number > 1:
            side.update(version.entry.get("parents") or [replaced.get(number) or 1])
    return None


async def descending(
    transaction: Transaction,
    pairs: Collection[tuple[Version, Version]],
    pasts: Mapping[str, list[PastMove]],
) -> set[str]:
    """The names of the pairs whose first version descends from the second.

    Pushed versions were merged in git, so each descends from those that were pushed before it.
    """
    goals = {goal.name: goal for _, goal in pairs}
    replaced = {
        (name, move.to): move.origin
        async for name in paced(goals)
        for move in pasts[name]
        if move.is_new_version and move.origin
    }
    found: set[str] = set()
    seen: set[Key] = set()
    frontier = [version for version, _ in pairs]
    while frontier:
        keys: set[Key] = set()
        async for version in paced(frontier):
            name, goal = version.name, goals[version.name]
            if version.number < goal.number:
                continue
            parents = (version.entry or {}).get("parents") or [replaced.get(version.key)]
            # A text that was published with no base, to a label with no version, is its own start.
            is_built_on = parents == [None] if version.is_unpushed else not goal.is_unpushed
            if is_built_on or goal.number in (version.number, *parents):
                found.add(name)
            keys.update((name, parent) for parent in parents if parent)
        keys = {key for key in keys - seen if key[0] not in found}
        seen |= keys
        frontier = await queries.versions(transaction, keys)
    return found
