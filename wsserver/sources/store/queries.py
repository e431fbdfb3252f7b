"""Reads versions, labels, contents and the history."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import orjson

from wsserver.errors import NotFound
from wsserver.prompt.names import PRODUCTION, is_label, is_name, is_version
from wsserver.prompt.packing import Entry, without_none
from wsserver.results import HistoryEntry
from wsserver.sources.store.database import Row, Transaction, rows_for

_VERSION_COLUMNS = "name, version, digest, entry, is_unpushed"


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    digest: str
    encoded_entry: str
    is_unpushed: bool

    @cached_property
    def entry(self) -> Entry:
        return {**orjson.loads(self.encoded_entry), "version": self.number}


@dataclass(frozen=True, slots=True)
class Label:
    version: Version | None = None
    # The revision at which it last moved.
    revision: int = 0
    last_move: int | None = None
    # The versions that it was rolled back from, since its last move of another kind.
    rejected: tuple[int, ...] = ()


async def versions(transaction: Transaction, keys: Iterable[tuple[str, int]]) -> list[Version]:
    query = f"SELECT {_VERSION_COLUMNS} FROM wanted JOIN wsserver_versions USING (name, version)"
    found = await rows_for(transaction, list(keys), {"name": "TEXT", "version": "INTEGER"}, query)
    return [Version(*row) for row in found]


async def with_digests(
    transaction: Transaction, digests: Iterable[tuple[str, str]]
) -> dict[str, Version]:
    """For each name and digest, the version that has them, if one does."""
    query = f"SELECT {_VERSION_COLUMNS} FROM wanted JOIN wsserver_versions USING (name, digest)"
    found = await rows_for(transaction, list(digests), {"name": "TEXT", "digest": "TEXT"}, query)
    return {row[0]: Version(*row) for row in found}


async def newest_numbers(transaction: Transaction, names: Iterable[str]) -> dict[str, int]:
    query = (
        "SELECT name, (SELECT MAX(version) FROM wsserver_versions WHERE name = wanted.name) "
        "FROM wanted"
    )
    found = await rows_for(transaction, [(name,) for name in names], {"name": "TEXT"}, query)
    return {name: number or 0 for name, number in found}


async def labels(transaction: Transaction, names: Iterable[str]) -> dict[str, dict[str, Label]]:
    """Each prompt's labels, the removed ones too."""
    query = (
        f"SELECT label, revision, last_move, rejected, {_VERSION_COLUMNS} FROM wanted "
        "JOIN wsserver_labels USING (name) LEFT JOIN wsserver_versions USING (name, version)"
    )
    found: dict[str, dict[str, Label]] = defaultdict(dict)
    keys = [(name,) for name in names if is_name(name)]
    for row in await rows_for(transaction, keys, {"name": "TEXT"}, query):
        label, revision, last_move, rejected, name, number, *rest = row
        version = None if number is None else Version(name, number, *rest)
        found[name][label] = Label(version, revision, last_move, tuple(orjson.loads(rejected)))
    return found


async def labels_of(transaction: Transaction, name: str) -> dict[str, Label]:
    if found := (await labels(transaction, [name]))[name]:
        return found
    raise NotFound(f"Unknown prompt: {name}")


async def names_under(transaction: Transaction, label: str) -> list[str]:
    query = "SELECT name FROM wsserver_labels WHERE label = ? AND version IS NOT NULL"
    return sorted(name for (name,) in await transaction.rows(query, label))


async def resolve(transaction: Transaction, reference: str) -> Version:
    """The version that a reference selects. Unlike serving, this reaches archived prompts."""
    name, at, selector = reference.partition("@")
    selector = selector if at else PRODUCTION
    known = await labels_of(transaction, name)
    if is_version(selector):
        for version in await versions(transaction, [(name, int(selector))]):
            return version
        raise NotFound(f"Unknown version: {reference}")
    if is_label(selector) and (found := known.get(selector, Label()).version):
        return found
    raise NotFound(f"Unknown label: {name}@{selector}")


_HISTORY_KEYS = (
    "name",
    "label",
    "from",
    "to",
    "created",
    "revision",
    "time",
    "author",
    "action",
    "message",
)
_HISTORY_QUERY = """
    SELECT id, name, label, from_version, to_version, is_new_version,
        revision, time, author, action, message
    FROM wsserver_moves JOIN wsserver_writes USING (revision)
    WHERE id < ? {only} ORDER BY id DESC LIMIT ?
"""


async def history(
    transaction: Transaction, name: str | None, before: int | None, limit: int
) -> list[tuple[int, HistoryEntry]]:
    """The newest moves whose id is below `before`, each with that id."""
    query = _HISTORY_QUERY.format(only="" if name is None else "AND name = ?")
    only = [] if name is None else [name]
    found = []
    for move_id, *values in await transaction.rows(query, before or 2**62, *only, limit):
        change = without_none(**dict(zip(_HISTORY_KEYS, values, strict=True)))
        found.append((move_id, cast(HistoryEntry, change | {"created": bool(change["created"])})))
    return found


async def earlier_version(
    transaction: Transaction, name: str, label: Label
) -> tuple[Version, int | None] | None:
    """The version that a rollback returns to, and the move that the next rollback starts from."""
    move_id = label.last_move
    while move_id is not None:
        query = "SELECT to_version, back FROM wsserver_moves WHERE id = ?"
        [(number, move_id)] = await transaction.rows(query, move_id)
        # Moves that removed the label are skipped: a rollback never takes a prompt away.
        if number is not None and number != (label.version and label.version.number):
            [version] = await versions(transaction, [(name, number)])
            return version, move_id
    return None


async def unpushed(transaction: Transaction, label: str) -> list[str]:
    query = (
        "SELECT digest FROM wsserver_labels JOIN wsserver_versions USING (name, version) "
        "WHERE label = ? AND is_unpushed = 1"
    )
    return sorted(digest for (digest,) in await transaction.rows(query, label))


async def rows_for_digests(
    transaction: Transaction, digests: Iterable[str], query: str
) -> list[Row]:
    return await rows_for(
        transaction, [(each,) for each in set(digests)], {"digest": "TEXT"}, query
    )


async def missing_contents(transaction: Transaction, digests: Sequence[str]) -> list[str]:
    query = "SELECT digest FROM wanted JOIN wsserver_contents USING (digest)"
    held = {digest for (digest,) in await rows_for_digests(transaction, digests, query)}
    return [digest for digest in digests if digest not in held]


async def contents(transaction: Transaction, digests: Iterable[str]) -> dict[str, bytes]:
    query = "SELECT digest, data FROM wanted JOIN wsserver_contents USING (digest)"
    return {row[0]: row[1] for row in await rows_for_digests(transaction, digests, query)}
