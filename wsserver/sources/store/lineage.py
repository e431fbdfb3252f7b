"""Which versions a version descends from."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from wsserver.db.database import Transaction
from wsserver.sources.store import past, queries
from wsserver.sources.store.past import PastMove
from wsserver.sources.store.version import Version
from wsserver.tasks import paced

# Past this many, no ancestor is known, and a person chooses between the two texts.
MOST_VERSIONS_VISITED = 1000


async def common_ancestor(
    transaction: Transaction, name: str, first: int, second: int
) -> int | None:
    for number in (first, second):
        await queries.resolve(transaction, f"{name}@{number}")  # raises if it is unknown
    query = (
        "SELECT to_version, from_version FROM wsserver_moves JOIN wsserver_writes USING (revision) "
        "WHERE name = ? AND is_new_version = 1 AND proposal IS NULL AND to_version <= ? "
        "ORDER BY id DESC LIMIT 100000"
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


@dataclass(frozen=True)
class Lineage:
    """All that the history holds of one prompt."""

    # The oldest first.
    moves: list[PastMove]
    versions: dict[int, Version]

    @cached_property
    def makings(self) -> dict[int | None, PastMove]:
        return {move.to: move for move in self.moves if move.is_new_version}

    @cached_property
    def pushes(self) -> dict[int | None, list[PastMove]]:
        found = defaultdict(list)
        for move in self.moves:
            if move.action == "push":
                found[move.to].append(move)
        return found

    def credit(self, version: Version) -> str:
        move = self.makings.get(version.number)
        return f"version {version.number}" + (f", {move.action}ed {move.credit}" if move else "")

    def is_only_proposed(self, version: Version) -> bool:
        """Whether a proposal made it, and no label has been given it."""
        moves = [move for move in self.moves if move.shipped == version.number]
        return len(moves) == 1 and moves[0].proposal is not None

    def parents(self, version: Version) -> list[Version]:
        """One that names none descends from the version that it replaced."""
        move = self.makings.get(version.number)
        numbers = (version.entry or {}).get("parents", [move and move.replaced])
        return [self.versions[number] for number in numbers if number in self.versions]

    def has_no_base(self, version: Version) -> bool:
        """Whether it was published with no word on what it builds on, and replaced nothing."""
        is_said = "parents" in (version.entry or {})
        return version.is_unpushed and not (is_said or self.parents(version))

    def ancestors(self, versions: Iterable[Version]) -> dict[int, Version]:
        """With the versions themselves."""
        found, waiting = {}, [*versions]
        while waiting:
            if (version := waiting.pop()).number not in found:
                found[version.number] = version
                waiting += self.parents(version)
        return found

    def builds_on(self, version: Version, other: Version) -> bool:
        later = [each for n, each in self.ancestors([version]).items() if n > other.number]
        if any(other in self.parents(each) for each in later):
            return True
        if any(other.number in (each.entry or {}).get("lacks", ()) for each in later):
            return False
        return any(self._knew_of(each, other) for each in later)

    def builds_on_edit(self, version: Version, edit: PastMove) -> bool:
        """For an edit that went back to a version, which older work descends from too."""
        return any(
            number in self.makings and self.makings[number].revision > edit.revision
            for number, each in self.ancestors([version]).items()
            if any(parent.number == edit.to for parent in self.parents(each))
        )

    def _knew_of(self, version: Version, earlier: Version) -> bool:
        if version.is_unpushed:
            # A text with no base is written over what git has, and over its author's own edits.
            authors = {m.author for v in (version, earlier) if (m := self.makings.get(v.number))}
            is_known = len(authors) == 1 or earlier.number == 1 or not earlier.is_unpushed
            return is_known and self.has_no_base(version)
        # What one folder and its clones have pushed was merged in git.
        new, old = (self.pushes.get(each.number) for each in (version, earlier))
        if not (new and old):
            return not earlier.is_unpushed
        # Someone else's push that went round this line of versions was a hotfix, from a branch.
        is_hotfix = self.parents(version) and all(move.author != new[0].author for move in old)
        return not is_hotfix and any(move.is_push_from(*new[0].pusher) for move in old)


async def of_prompts(transaction: Transaction, names: Collection[str]) -> dict[str, Lineage]:
    moves = await past.of_prompts(transaction, names)
    found = {name: Lineage(moves[name], {}) async for name in paced(names)}
    keys = {(name, m.shipped) async for name in paced(names) for m in moves[name] if m.shipped}
    async for version in paced(await queries.versions(transaction, keys)):
        found[version.name].versions[version.number] = version
    return found
