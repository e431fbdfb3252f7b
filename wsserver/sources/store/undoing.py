"""What the history says of undoing: how to revert a revision, and what has been undone."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from wsserver.db.database import Transaction, rows_for
from wsserver.sources.store import queries
from wsserver.sources.store.version import Key, Version
from wsserver.tasks import paced

# The writes that undo, and what is said of the version that each took away.
ACTIONS = {"rollback": "rolled back", "revert": "reverted"}

# A path and a digest. A prompt's own file has the path "", as a rename of it changes nothing.
_File = tuple[str, str]
_NameAndLabel = tuple[str, str]
_LABEL_COLUMNS = {"name": "TEXT", "label": "TEXT"}


class Write(NamedTuple):
    revision: int
    action: str
    author: str


class Reversal(NamedTuple):
    """One move of a revision, and the way back from it."""

    name: str
    label: str
    origin: int | None
    to: int | None
    # Whether the label is where this move put it, or has been rolled back to there.
    is_standing: bool
    # The `back` of the label's move before this one.
    back: int | None
    # Both are None unless it is a step of a canary.
    event: str | None
    salt: str | None
    # The version that it gave to everyone, or to a canary's share.
    shipped: int | None


async def reversals(transaction: Transaction, revision: int) -> list[Reversal]:
    # A move's version and `back` tell it from every other, and an undoing copies both from the
    # move that it returns to.
    query = """
        SELECT this.name, this.label, this.from_version, this.to_version,
            COALESCE(this.to_version, 0) = COALESCE(labels.version, 0)
                AND COALESCE(this.back, 0) = COALESCE(newest.back, 0),
            (
                SELECT back FROM wsserver_moves
                WHERE name = this.name AND label = this.label AND id < this.id
                ORDER BY id DESC LIMIT 1
            ),
            event, salt, COALESCE(candidate, this.to_version)
        FROM wsserver_moves AS this
        LEFT JOIN wsserver_steps AS steps ON steps.id = this.id
        JOIN wsserver_labels AS labels ON labels.name = this.name AND labels.label = this.label
        LEFT JOIN wsserver_moves AS newest ON newest.id = labels.last_move
        WHERE this.revision = ? ORDER BY this.id
    """
    return [Reversal(*row) async for row in paced(await transaction.rows(query, revision))]


def files_in(version: Version | None) -> set[_File]:
    entry = version and version.entry
    return {("", entry["source"]), *entry["files"].items()} if entry else set()


def files_undone(rejected: Version, restored: Version | None) -> set[_File]:
    """What undoing took away. If one comes back as it was, so may the fault. A fix differs."""
    kept = files_in(restored)
    paths = {path for path, _ in kept} if restored else {""}
    return {file for file in files_in(rejected) - kept if file[0] in paths}


class _Undoing(NamedTuple):
    move_id: int
    origin: int
    to: int | None
    revision: int
    action: str
    author: str


async def brought_back(
    transaction: Transaction, targets: Mapping[_NameAndLabel, Version]
) -> list[str]:
    """For each label that would regain something that was undone, a sentence that says so.

    What a label has been given again since then, on purpose, no longer counts.
    """
    undoings = await _undoings(transaction, targets)
    keys = {
        (name, number)
        async for (name, _), found in paced(undoings.items())
        for each in found
        for number in (each.origin, each.to)
        if number
    }
    versions = await _by_key(transaction, keys)

    def regained(key: _NameAndLabel, undoing: _Undoing) -> set[_File]:
        rejected, restored = (
            versions[key[0], undoing.origin],
            versions.get((key[0], undoing.to or 0)),
        )
        return files_undone(rejected, restored) & files_in(targets[key])

    suspects = {
        key: hits
        async for key, found in paced(undoings.items())
        if (hits := [u for u in found if u.origin == targets[key].number or regained(key, u)])
    }
    given = await _given_since(
        transaction, {key: hits[-1].move_id for key, hits in suspects.items()}
    )
    keys = {(name, number) for (name, _), moves in given.items() for _, number in moves}
    versions |= await _by_key(transaction, keys - versions.keys())

    reasons = []
    async for key, hits in paced(sorted(suspects.items())):
        (name, label), number = key, targets[key].number
        for undoing in hits:
            since = {to for move_id, to in given[key] if move_id > undoing.move_id}
            files = regained(key, undoing).difference(*(files_in(versions[name, n]) for n in since))
            if number == undoing.origin and number not in since:
                what = f"version {number} was"
            elif files:
                path = min(files)[0] or "its own file"
                what = f"version {number} has {path} as in version {undoing.origin}, which was"
            else:
                continue
            reasons.append(
                f"{name}@{label}: {what} {ACTIONS[undoing.action]} "
                f"by {undoing.author} in revision {undoing.revision}"
            )
            break
    return reasons


async def restorations(
    transaction: Transaction, labels: Iterable[_NameAndLabel]
) -> dict[_NameAndLabel, Write]:
    """For each label whose last removal was undone, the write that put it back."""
    query = (
        "SELECT name, label, revision, action, author FROM wanted "
        "JOIN wsserver_moves USING (name, label) JOIN wsserver_writes USING (revision) "
        "WHERE from_version IS NULL ORDER BY id"
    )
    found = rows_for(transaction, labels, _LABEL_COLUMNS, query)
    last = {(name, label): Write(*rest) async for name, label, *rest in found}
    return {key: write for key, write in last.items() if write.action in ACTIONS}


async def writes(transaction: Transaction, revisions: Iterable[int]) -> dict[int, Write]:
    query = "SELECT revision, action, author FROM wanted JOIN wsserver_writes USING (revision)"
    found = rows_for(transaction, ((each,) for each in revisions), {"revision": "BIGINT"}, query)
    return {row[0]: Write(*row) async for row in found}


async def replaced_by(
    transaction: Transaction, revision: int, labels: Collection[str] | None
) -> list[tuple[str, int]]:
    """Each prompt that a revision moved and whose label is now elsewhere, and since when."""
    query = """
        SELECT name, label, labels.revision FROM wsserver_moves AS moves
        JOIN wsserver_labels AS labels USING (name, label)
        LEFT JOIN wsserver_steps AS made ON made.id = moves.id
            AND made.event IN ('started', 'changed')
        LEFT JOIN wsserver_steps AS now ON now.id = last_move
            AND now.event IN ('started', 'changed')
        WHERE moves.revision = ? AND labels.revision > moves.revision AND label <> 'latest'
            AND COALESCE(made.candidate, moves.to_version, 0)
                NOT IN (COALESCE(labels.version, 0), COALESCE(now.candidate, -1))
    """
    found = await transaction.rows(query, revision)
    return [(name, since) for name, label, since in found if labels is None or label in labels]


async def _undoings(
    transaction: Transaction, labels: Mapping[_NameAndLabel, object]
) -> dict[_NameAndLabel, list[_Undoing]]:
    """Of each label that has had any, the newest first."""
    query = (
        "SELECT name, label, id, from_version, to_version, revision, action, author FROM wanted "
        "JOIN wsserver_moves USING (name, label) JOIN wsserver_writes USING (revision) "
        "WHERE action IN ('rollback', 'revert') AND from_version IS NOT NULL ORDER BY id DESC"
    )
    found = defaultdict(list)
    async for name, label, *rest in rows_for(transaction, labels, _LABEL_COLUMNS, query):
        found[name, label].append(_Undoing(*rest))
    return found


async def _given_since(
    transaction: Transaction, move_ids: Mapping[_NameAndLabel, int]
) -> dict[_NameAndLabel, list[tuple[int, int]]]:
    """The id and version of each label's moves after the given one."""
    query = (
        "SELECT name, label, id, to_version FROM wanted JOIN wsserver_moves USING (name, label) "
        "WHERE id > since AND to_version IS NOT NULL"
    )
    wanted = ((*key, move_id) for key, move_id in move_ids.items())
    found = defaultdict(list)
    async for name, label, move_id, number in rows_for(
        transaction, wanted, {**_LABEL_COLUMNS, "since": "BIGINT"}, query
    ):
        found[name, label].append((move_id, number))
    return found


async def _by_key(transaction: Transaction, keys: set[Key]) -> dict[Key, Version]:
    return {version.key: version for version in await queries.versions(transaction, keys)}
