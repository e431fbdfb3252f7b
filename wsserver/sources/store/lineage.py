"""Which versions a version descends from, for merges."""

from wsserver.db.database import Transaction
from wsserver.sources.store import queries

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
