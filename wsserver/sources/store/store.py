"""The store's API. Each write is one transaction, and at most one revision."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from wsserver.errors import InvalidArguments, NotFound, SetupError, Unavailable
from wsserver.limits import Limits
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import LATEST, PRODUCTION, is_label
from wsserver.prompt.packing import Part
from wsserver.results import History, Receipt
from wsserver.sources.base import Snapshot, Source
from wsserver.sources.store import queries, uploads
from wsserver.sources.store.commit import Commit, WriteOptions
from wsserver.sources.store.database import Database
from wsserver.sources.store.follower import Follower
from wsserver.sources.store.schema import migrate
from wsserver.sources.store.sqlite import Sqlite
from wsserver.sources.store.uploads import PushedFolder

__all__ = ["Store", "WriteOptions"]

logger = logging.getLogger("wsserver")


class Store(Source):
    """Every method raises Unavailable while the database does not answer."""

    kind = "store"

    def __init__(self, location: str) -> None:
        self._database = _database_at(location)
        self.name = self._database.name

    @property
    def is_reachable(self) -> bool:
        return self._follower.failure is None

    @asynccontextmanager
    async def follow(self, publish: Callable[[Snapshot], None]) -> AsyncIterator[None]:
        self._follower = Follower(self._database, publish)
        async with self._database.opened(), AsyncExitStack() as stack:
            try:
                await migrate(self._database)
                await stack.enter_async_context(self._follower.running())
            except Unavailable as error:
                cause = error.message.partition(": ")[2]
                raise SetupError(f"Cannot open the store {self.name}: {cause}") from None
            yield

    async def catch_up(self) -> None:
        await self._follower.catch_up()

    def descends_from(self, revision: int, stamp: str) -> bool:
        return self._follower.descends_from(revision, stamp)

    def version_in_memory(self, name: str, number: int) -> FilePrompt | None:
        return self._follower.cache.in_memory((name, number))

    async def load_version(self, name: str, number: int) -> FilePrompt:
        cache = self._follower.cache
        async with self._database.reading() as transaction:
            found = await cache.load(transaction, [(name, number)])
        if not found:
            raise NotFound(f"Unknown version: {name}@{number}")
        cache.retain(found[name, number])
        return found[name, number]

    async def look_up(self, reference: str) -> FilePrompt:
        async with self._database.reading() as transaction:
            version = await queries.resolve(transaction, reference)
        return await self.load_version(version.name, version.number)

    async def history(self, name: str | None, before: int | None, limit: int) -> History:
        async with self._database.reading() as transaction:
            labels = None if name is None else await queries.labels_of(transaction, name)
            moves = await queries.history(transaction, name, before, limit + 1)
        page: History = {"changes": [entry for _, entry in moves[:limit]]}
        if labels is not None:
            page["labels"] = {key: at.version.number for key, at in labels.items() if at.version}
        if len(moves) > limit:
            page["nextCursor"] = str(moves[limit - 1][0])
        return page

    async def missing(self, digests: Sequence[str]) -> list[str]:
        async with self._database.reading() as transaction:
            return await queries.missing_contents(transaction, digests)

    async def unpushed(self, label: str) -> list[str]:
        async with self._database.reading() as transaction:
            return await queries.unpushed(transaction, label)

    async def upload(self, parts: Sequence[Part], limits: Limits) -> None:
        """Keep contents for a push to come."""
        async with self._database.writing() as transaction:
            await uploads.upload(transaction, parts, limits)

    async def read_manifest(self, manifest: object, limits: Limits) -> PushedFolder:
        return await uploads.read_manifest(self._database, manifest, limits)

    async def read_files(self, files: Mapping[str, Any], limits: Limits) -> PushedFolder:
        return await asyncio.to_thread(uploads.compile_files, files, limits)

    async def push(
        self, folder: PushedFolder, label: str, options: WriteOptions, *, prune: bool
    ) -> Receipt:
        """Make `label` serve the folder. With `prune`, other prompts lose the label."""

        async def operation(commit: Commit) -> None:
            served = await queries.names_under(commit.transaction, label) if prune else []
            names = sorted({*folder.digests, *served})
            await commit.load(names)
            known = await queries.with_digests(commit.transaction, folder.digests.items())
            commit.mark_pushed(known.values())
            for name in names:
                to = known.get(name)
                if to is None and name in folder.digests:
                    to = commit.create(folder.new[name], is_unpushed=False)
                commit.move(name, label, to)

        return await self._write("push", options, operation)

    async def publish(self, prompt: FilePrompt, label: str, options: WriteOptions) -> Receipt:
        """Make a version, unless one has the same content, and move `label` to it."""

        async def operation(commit: Commit) -> None:
            await commit.load([prompt.name])
            known = await queries.with_digests(commit.transaction, [(prompt.name, prompt.digest)])
            if label != LATEST or not known:
                version = known.get(prompt.name) or commit.create(prompt, is_unpushed=True)
                commit.move(prompt.name, label, version)

        return await self._write("publish", options, operation)

    async def promote(self, reference: str, label: str, options: WriteOptions) -> Receipt:
        async def operation(commit: Commit) -> None:
            version = await queries.resolve(commit.transaction, reference)
            await commit.load([version.name])
            if is_label(origin := reference.partition("@")[2] or PRODUCTION):
                commit.origins.append((version.name, origin))
            commit.move(version.name, label, version)

        return await self._write("promote", options, operation)

    async def promote_all(self, origin: str, label: str, options: WriteOptions) -> Receipt:
        """Prompts that `origin` lacks keep their `label`: a promotion never takes one away."""

        async def operation(commit: Commit) -> None:
            names = await queries.names_under(commit.transaction, origin)
            if not names:
                raise NotFound(f"Unknown label: no prompt has {origin}")
            await commit.load(names)
            for name in names:
                commit.origins.append((name, origin))
                commit.move(name, label, commit.label(name, origin).version)

        return await self._write("promote", options, operation)

    async def rollback(self, name: str, label: str, options: WriteOptions) -> Receipt:
        async def operation(commit: Commit) -> None:
            await _load_existing(commit, name)
            current = commit.label(name, label)
            if current.last_move is None:
                raise NotFound(f"Unknown label: {name}@{label}")
            earlier = await queries.earlier_version(commit.transaction, name, current)
            if earlier is None:
                raise InvalidArguments(f"Cannot roll back: {name}@{label} has no earlier version")
            commit.move_back(label, *earlier)

        return await self._write("rollback", options, operation)

    async def unlabel(self, name: str, label: str, options: WriteOptions) -> Receipt:
        async def operation(commit: Commit) -> None:
            await _load_existing(commit, name)
            if commit.label(name, label).version is None:
                raise NotFound(f"Unknown label: {name}@{label}")
            commit.move(name, label, None)

        return await self._write("unlabel", options, operation)

    async def archive(self, name: str, options: WriteOptions) -> Receipt:
        async def operation(commit: Commit) -> None:
            await _load_existing(commit, name)
            for label in sorted(commit.labels[name]):
                commit.move(name, label, None)

        return await self._write("archive", options, operation)

    async def _write(
        self, action: str, options: WriteOptions, operation: Callable[[Commit], Awaitable[None]]
    ) -> Receipt:
        """Run an operation in one transaction. By the return, this node serves its result."""
        async with self._database.writing() as transaction:
            commit = await Commit.begin(transaction, action, options)
            await operation(commit)
            receipt = await commit.finish()
            if is_new_revision := receipt["revision"] > commit.head:
                await self._database.announce(transaction)
        if is_new_revision:
            count = len(receipt["changes"])
            logger.info(
                "Revision %d: %s by %s moved %d label%s",
                *(receipt["revision"], action, options.author, count, "s" * (count != 1)),
            )
        # The write stands even if this fails, and polling will bring it.
        with suppress(Unavailable):
            await self.catch_up()
        return receipt


async def _load_existing(commit: Commit, name: str) -> None:
    await commit.load([name])
    if not commit.labels[name]:
        raise NotFound(f"Unknown prompt: {name}")


def _database_at(location: str) -> Database:
    scheme, is_url, _ = location.partition("://")
    if not is_url:
        return Sqlite(location)
    if scheme not in ("postgresql", "postgres"):
        raise SetupError("--store takes the path of a SQLite file, or a postgresql:// URL")
    try:
        from wsserver.sources.store.postgres import Postgres
    except ImportError:
        raise SetupError(
            "PostgreSQL needs asyncpg; install wsserver with its extra 'postgres'"
        ) from None
    return Postgres(location)
