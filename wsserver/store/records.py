"""Reads versions and labels."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import orjson

from wsserver.errors import NotFound
from wsserver.registry.names import PRODUCTION, is_label, is_name, is_version
from wsserver.registry.packing import Entry
from wsserver.store.database import Transaction, rows_for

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
    # When it last moved.
    revision: int = 0
    last_move: int | None = None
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
