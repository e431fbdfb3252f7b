"""Reads the head, versions, labels and the history."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import cast

from wsserver.db.database import (
    ROWS_PER_STATEMENT,
    Row,
    Transaction,
    incomplete,
    rows_for,
)
from wsserver.errors import NotFound
from wsserver.prompt.names import (
    EVERYTHING,
    LATEST,
    PRODUCTION,
    Prefixes,
    is_label,
    is_name,
    is_version,
)
from wsserver.prompt.packing import without_none
from wsserver.prompt.problems import did_you_mean
from wsserver.results import ArchivedPrompt, HistoryEntry, Json, Move, Revision
from wsserver.sources.base import HistoryFilter
from wsserver.sources.store import steps
from wsserver.sources.store.steps import Step, step_in
from wsserver.sources.store.version import Key, Version
from wsserver.tasks import paced

_VERSION_COLUMNS = "name, version, digest, entry, is_unpushed"


@dataclass(frozen=True, slots=True)
class Label:
    version: Version | None = None
    # The revision at which it last moved.
    revision: int = 0
    last_move: int | None = None
    # If its last move was one.
    step: Step | None = None

    @property
    def canary(self) -> Step | None:
        """The last step of the one that it is running."""
        return self.step if self.step and self.step.is_running else None


async def head(transaction: Transaction) -> tuple[int, str]:
    """The newest revision and its stamp. Raises Unavailable if the tables disagree on it."""
    query = (
        "SELECT revision, stamp, time FROM wsserver_head "
        "LEFT JOIN wsserver_writes USING (revision, stamp)"
    )
    found = await transaction.rows(query)
    if len(found) != 1 or (found[0][0] != 0 and found[0][2] is None):
        raise incomplete()
    return found[0][0], found[0][1]


def name_within(prefixes: Prefixes) -> str:
    """A condition, which takes the prefixes as its parameters. SQLite's LIKE ignores case."""
    return f"({' OR '.join(f'SUBSTR(name, 1, {len(prefix)}) = ?' for prefix in prefixes)})"


def _version(name: str, number: int, digest: str | None, entry: str, is_unpushed: int) -> Version:
    if digest is None:
        return Version(name, number)
    return Version(name, number, digest, entry, bool(is_unpushed))


async def versions(transaction: Transaction, keys: Iterable[Key]) -> list[Version]:
    """One for each key. If its row is missing, it has no digest."""
    query = (
        f"SELECT {_VERSION_COLUMNS} FROM wanted LEFT JOIN wsserver_versions USING (name, version)"
    )
    found = rows_for(transaction, keys, {"name": "TEXT", "version": "INTEGER"}, query)
    return [_version(*row) async for row in found]


async def with_digests(
    transaction: Transaction, digests: Iterable[tuple[str, str]]
) -> dict[str, Version]:
    """For each name and digest, the version that has them, if one does."""
    query = f"SELECT {_VERSION_COLUMNS} FROM wanted JOIN wsserver_versions USING (name, digest)"
    found = rows_for(transaction, digests, {"name": "TEXT", "digest": "TEXT"}, query)
    return {row[0]: _version(*row) async for row in found}


async def newest_numbers(transaction: Transaction, names: Iterable[str]) -> dict[str, int]:
    query = (
        "SELECT name, (SELECT MAX(version) FROM wsserver_versions WHERE name = wanted.name), "
        # So that a number is not used again if its row is lost.
        "(SELECT MAX(version) FROM wsserver_labels WHERE name = wanted.name) FROM wanted"
    )
    found = rows_for(transaction, ((name,) for name in names), {"name": "TEXT"}, query)
    return {name: max(stored or 0, labelled or 0) async for name, stored, labelled in found}


async def labels(transaction: Transaction, names: Iterable[str]) -> dict[str, dict[str, Label]]:
    """Each prompt's labels, the removed ones too."""
    query = (
        f"SELECT label, revision, last_move, {_VERSION_COLUMNS}, {steps.COLUMNS} "
        "FROM wanted JOIN wsserver_labels USING (name) "
        "LEFT JOIN wsserver_versions USING (name, version) "
        "LEFT JOIN wsserver_steps ON id = last_move"
    )
    found: dict[str, dict[str, Label]] = defaultdict(dict)
    keys = ((name,) for name in names if is_name(name))
    async for row in rows_for(transaction, keys, {"name": "TEXT"}, query):
        label, revision, last_move, name, number, *rest = row
        version = None if number is None else _version(name, number, *rest[:3])
        found[name][label] = Label(version, revision, last_move, step_in(rest[3:]))
    return found


async def labels_of(transaction: Transaction, name: str) -> dict[str, Label]:
    if found := (await labels(transaction, [name]))[name]:
        return found
    raise NotFound(f"Unknown prompt: {name}")


async def last_versions(
    transaction: Transaction, removed: Iterable[Label]
) -> dict[int | None, Version]:
    """The version that each of these labels had when it was removed, by its `last_move`."""
    query = (
        "SELECT id, m.name, from_version, digest, entry, is_unpushed "
        "FROM wanted JOIN wsserver_moves AS m USING (id) "
        "JOIN wsserver_versions AS v ON v.name = m.name AND v.version = from_version"
    )
    ids = ((label.last_move,) for label in removed if label.last_move and not label.version)
    found = rows_for(transaction, ids, {"id": "BIGINT"}, query)
    return {move_id: _version(*rest) async for move_id, *rest in found}


async def archived(
    transaction: Transaction, after: str, limit: int, prefixes: Prefixes
) -> list[ArchivedPrompt]:
    query = (
        "SELECT name, (SELECT MAX(version) FROM wsserver_versions WHERE name = labels.name) "
        "FROM wsserver_labels AS labels WHERE label = ? AND version IS NULL AND name > ? "
        f"AND {name_within(prefixes)} ORDER BY name LIMIT ?"
    )
    found = await transaction.rows(query, LATEST, after, *prefixes, limit)
    return [{"name": name, "version": number or 0} for name, number in found]


async def names_under(
    transaction: Transaction, label: str, prefixes: Prefixes, *, or_removed: bool = False
) -> list[str]:
    query = f"SELECT name FROM wsserver_labels WHERE label = ? AND {name_within(prefixes)}"
    query += "" if or_removed else " AND version IS NOT NULL"
    return sorted(name for (name,) in await transaction.rows(query, label, *prefixes))


async def names_removed_from(transaction: Transaction, label: str, prefixes: Prefixes) -> list[str]:
    query = f"SELECT name FROM wsserver_labels WHERE label = ? AND {name_within(prefixes)}"
    rows = await transaction.rows(f"{query} AND version IS NULL", label, *prefixes)
    return sorted(name for (name,) in rows)


async def check_label_known(transaction: Transaction, label: str, prefixes: Prefixes) -> None:
    query = f"SELECT DISTINCT label FROM wsserver_labels WHERE {name_within(prefixes)}"
    known = [each for (each,) in await transaction.rows(query, *prefixes)]
    if label not in known:
        raise NotFound(f"Unknown label: no prompt has had {label}{did_you_mean(label, known)}")


async def digests_within(transaction: Transaction, prefixes: Prefixes) -> set[str]:
    """Of every file that any version of these prompts has."""
    query = (
        f"SELECT {_VERSION_COLUMNS} FROM wsserver_versions WHERE {name_within(prefixes)} "
        f"AND (name, version) > (?, ?) ORDER BY name, version LIMIT {ROWS_PER_STATEMENT}"
    )
    digests: set[str] = set()
    after = "", 0
    while found := await transaction.rows(query, *prefixes, *after):
        async for row in paced(found):
            digests.update(digest for _, digest in _version(*row).files())
        after = found[-1][0], found[-1][1]
    return digests


async def names_in_folders_like_files(transaction: Transaction) -> list[str]:
    """Of the prompts that are not archived, those such as `a.md/b`."""
    query = (
        "SELECT name FROM wsserver_labels "
        "WHERE label = ? AND version IS NOT NULL AND name LIKE '%.__/%'"
    )
    return [name for (name,) in await transaction.rows(query, LATEST)]


async def resolve(transaction: Transaction, reference: str) -> Version:
    """The version that a reference selects. Unlike serving, this reaches archived prompts."""
    name, at, selector = reference.partition("@")
    selector = selector if at else PRODUCTION
    known = await labels_of(transaction, name)
    if is_version(selector):
        [version] = await versions(transaction, [(name, int(selector))])
        if version.digest:
            return version
        raise NotFound(f"Unknown version: {reference}")
    if is_label(selector) and (found := known.get(selector, Label()).version):
        return found
    raise NotFound(f"Unknown label: {name}@{selector}")


_MOVE_COLUMNS = f"name, label, from_version, to_version, is_new_version, {steps.COLUMNS}"
_MOVES = "wsserver_moves LEFT JOIN wsserver_steps USING (id)"
_WRITE_KEYS = (
    "revision",
    "time",
    "author",
    "action",
    "message",
    "accepted",
    "proposal",
    "approver",
)
_WRITE_COLUMNS = ", ".join(_WRITE_KEYS)
MOVES_SHOWN_PER_REVISION = 20


def _move(columns: Row) -> Move:
    name, label, origin, to, is_new, *rest = columns
    move = without_none(name=name, label=label, **{"from": origin}, to=to, created=bool(is_new))
    if step := step_in(rest):
        move["canary"] = step.as_json()
    return cast(Move, move)


def _write(values: Iterable[object]) -> Json:
    write = without_none(**dict(zip(_WRITE_KEYS, values, strict=True)))
    return write | {"accepted": write["accepted"].split()} if "accepted" in write else write


async def history(
    transaction: Transaction, only: HistoryFilter, before: int | None, limit: int
) -> list[tuple[int, HistoryEntry]]:
    """The newest moves whose id is below `before`, each with that id."""
    conditions = {
        "id < ?": before,
        "name = ?": only.name,
        "label = ?": only.label,
        "? IN (author, approver)": only.author,
        "revision > ?" if isinstance(only.since, int) else "time >= ?": only.since,
    }
    given = {sql: value for sql, value in conditions.items() if value is not None}
    query = (
        f"SELECT id, {_WRITE_COLUMNS}, {_MOVE_COLUMNS} FROM {_MOVES} "
        f"JOIN wsserver_writes USING (revision) "
        f"WHERE {' AND '.join([name_within(only.prefixes), *given])} ORDER BY id DESC LIMIT ?"
    )
    return [
        (row[0], cast(HistoryEntry, {**_move(row[9:]), **_write(row[1:9])}))
        for row in await transaction.rows(query, *only.prefixes, *given.values(), limit)
    ]


async def moves_of(
    transaction: Transaction, revision: int, limit: int = 2**62, prefixes: Prefixes = EVERYTHING
) -> list[Move]:
    query = (
        f"SELECT {_MOVE_COLUMNS} FROM {_MOVES} "
        f"WHERE revision = ? AND {name_within(prefixes)} ORDER BY id LIMIT ?"
    )
    found = await transaction.rows(query, revision, *prefixes, limit)
    return [_move(row) async for row in paced(found)]


async def revisions(
    transaction: Transaction, label: str | None, before: int, limit: int, prefixes: Prefixes
) -> list[Revision]:
    """The newest below `before` that moved any of these prompts, and with `label`, that label."""
    moves = f"FROM wsserver_moves WHERE revision = writes.revision AND {name_within(prefixes)}"
    only = [] if label is None else [label]
    query = (
        f"SELECT (SELECT COUNT(*) {moves}), {_WRITE_COLUMNS} FROM wsserver_writes AS writes "
        f"WHERE revision < ? AND EXISTS (SELECT 1 {moves} {'AND label = ?' * len(only)}) "
        f"ORDER BY revision DESC LIMIT ?"
    )
    found = []
    for count, *values in await transaction.rows(query, *prefixes, before, *prefixes, *only, limit):
        changes = await moves_of(transaction, values[0], MOVES_SHOWN_PER_REVISION, prefixes)
        found.append(cast(Revision, {**_write(values), "count": count, "changes": changes}))
    return found


async def earlier_version(
    transaction: Transaction, name: str, label: Label
) -> tuple[Version, int | None] | None:
    """The version that a rollback returns to, and the move that the next rollback starts from."""
    move_id = label.last_move
    while move_id is not None:
        query = "SELECT to_version, back FROM wsserver_moves WHERE id = ?"
        if not (found := await transaction.rows(query, move_id)):
            raise incomplete()
        [(number, move_id)] = found
        # Moves that removed the label are skipped: a rollback never takes a prompt away.
        if number is not None and number != (label.version and label.version.number):
            [version] = await versions(transaction, [(name, number)])
            return version, move_id
    return None


async def unpushed(transaction: Transaction, label: str, prefixes: Prefixes) -> list[str]:
    query = (
        "SELECT digest FROM wsserver_labels JOIN wsserver_versions USING (name, version) "
        f"WHERE label = ? AND is_unpushed = 1 AND {name_within(prefixes)}"
    )
    return sorted(digest for (digest,) in await transaction.rows(query, label, *prefixes))


def like_file(path: str, digest: str = "") -> str:
    """A pattern for LIKE that finds at least the entries that have this file."""
    return f'%"{re.sub("[^A-Za-z0-9]+", "%", path)}":"{digest}%'


async def serves_file(transaction: Transaction, label: str, path: str, digest: str) -> bool:
    query = (
        "SELECT 1 FROM wsserver_labels JOIN wsserver_versions USING (name, version) "
        "WHERE label = ? AND entry LIKE ? LIMIT 1"
    )
    return bool(await transaction.rows(query, label, like_file(path, digest)))


async def with_other_copies(
    transaction: Transaction, label: str, files: Mapping[str, str]
) -> list[Version]:
    """Of what a label serves: at least each version with another digest at one of these paths."""
    patterns = [
        pattern
        for path, digest in files.items()
        for pattern in (like_file(path), like_file(path, digest))
    ]
    patterns = patterns if len(files) <= 20 else ["%", ""]
    has_any = " OR ".join(["entry LIKE ? AND entry NOT LIKE ?"] * (len(patterns) // 2))
    query = (
        f"SELECT {_VERSION_COLUMNS} FROM wsserver_labels JOIN wsserver_versions "
        f"USING (name, version) WHERE label = ? AND ({has_any})"
    )
    return [_version(*row) async for row in paced(await transaction.rows(query, label, *patterns))]


async def names_with_file(transaction: Transaction, path: str, digest: str) -> list[str]:
    """Some of the prompts that have ever had it."""
    query = "SELECT DISTINCT name FROM wsserver_versions WHERE entry LIKE ? ORDER BY name LIMIT 100"
    return [name for (name,) in await transaction.rows(query, like_file(path, digest))]
