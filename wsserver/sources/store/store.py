"""A store as a source, and its reads. Each write is one transaction, and at most one revision."""

import logging
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Iterable,
    Mapping,
    Sequence,
)
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from wsserver.db.database import ROWS_PER_STATEMENT, Lane, Transaction, unavailable
from wsserver.db.location import database_at
from wsserver.db.schema import migrate
from wsserver.errors import (
    InvalidPrompt,
    LimitExceeded,
    NotFound,
    SetupError,
    Unavailable,
)
from wsserver.limits import Budget, Limits
from wsserver.prompt.diff import diff_files
from wsserver.prompt.model import DamagedPrompt, FilePrompt
from wsserver.prompt.names import EVERYTHING, LATEST, Prefixes
from wsserver.prompt.packing import Part
from wsserver.prompt.problems import summary
from wsserver.results import ArchivedPage, Changed, History, Move, Receipt, Revision
from wsserver.sources.base import Freshness, HistoryFilter, LocalFile, PullRecord, Snapshot, Source
from wsserver.sources.store import (
    contents,
    lineage,
    merging,
    pushes,
    queries,
    undoing,
    undone,
    uploads,
    write_ids,
)
from wsserver.sources.store.checked import CheckedPrompts
from wsserver.sources.store.commit import Check, Commit, Hold
from wsserver.sources.store.follower import Follower
from wsserver.sources.store.moves import WriteOptions, sides_of
from wsserver.sources.store.pushes import PushedFolder, Selector
from wsserver.sources.store.uploads import Reach
from wsserver.tasks import in_reader_thread

logger = logging.getLogger("wsserver")

ARCHIVED_PAGE = 1000


class Store(Source):
    """Every method raises Unavailable while the database does not answer."""

    kind = "store"

    def __init__(self, location: str) -> None:
        self.database = database_at(location)
        self.name = self.database.name
        # The last that was worked out, and the head at which it was. A push asks several times.
        self._last_reach = (0, ""), Reach()
        self._checked = CheckedPrompts()

    @property
    def is_reachable(self) -> bool:
        return self._follower.problem is None

    @asynccontextmanager
    async def follow(self, publish: Callable[[Snapshot], None]) -> AsyncIterator[None]:
        self._follower = Follower(self.database, publish)
        async with self.database.opened(), AsyncExitStack() as stack:
            try:
                await migrate(self.database)
                await stack.enter_async_context(self._follower.running())
            except Unavailable as error:
                cause = error.message.partition(": ")[2]
                raise SetupError(f"Cannot open the store {self.name}: {cause}") from None
            yield

    def freshness(self) -> Freshness:
        return self._follower.freshness()

    async def catch_up(self) -> None:
        await self._follower.catch_up()

    def descends_from(self, revision: int, stamp: str) -> bool:
        return self._follower.descends_from(revision, stamp)

    def version_in_memory(self, name: str, number: int) -> FilePrompt | None:
        return self._follower.cache.in_memory((name, number))

    async def load_version(self, name: str, number: int) -> FilePrompt:
        cache, key = self._follower.cache, (name, number)
        async with self.reading() as transaction:
            if not await self._follower.is_continued_in(transaction):
                raise unavailable("it was restored or emptied, and this node has yet to follow it")
            fetched = await cache.fetch(transaction, [key])
        if any(not version.digest for version in fetched.versions):
            raise NotFound(f"Unknown version: {name}@{number}")
        prompt = (await in_reader_thread(cache.build, fetched))[key]
        if isinstance(prompt, DamagedPrompt):
            raise InvalidPrompt(prompt.problem)
        cache.retain(prompt)
        return prompt

    async def look_up(self, reference: str) -> FilePrompt:
        async with self.reading() as transaction:
            version = await queries.resolve(transaction, reference)
        return await self.load_version(version.name, version.number)

    async def history(self, only: HistoryFilter, before: int | None, limit: int) -> History:
        async with self.reading() as transaction:
            page: History = {"changes": []}
            if only.name is not None:
                page = await _empty_page_of(transaction, only.name)
            moves = await queries.history(transaction, only, before, limit + 1)
            if isinstance(only.since, int) and only.since > (await queries.head(transaction))[0]:
                raise NotFound(f"Unknown revision: {only.since}; a date looks like 2026-01-31")
            if only.label is not None and not moves:
                await queries.check_label_known(transaction, only.label, only.prefixes)
        page["changes"] = [entry for _, entry in moves[:limit]]
        if len(moves) > limit:
            page["nextCursor"] = str(moves[limit - 1][0])
        return page

    async def revisions(
        self, label: str | None, before: int, limit: int, prefixes: Prefixes
    ) -> list[Revision]:
        async with self.reading() as transaction:
            return await queries.revisions(transaction, label, before, limit, prefixes)

    async def replaced_by(
        self, revision: int, labels: Collection[str] | None, prefixes: Prefixes
    ) -> Revision | None:
        async with self.reading() as transaction:
            moved = await undoing.replaced_by(transaction, revision, labels)
            if not (later := [since for name, since in moved if name.startswith(prefixes)]):
                return None
            return (await queries.revisions(transaction, None, max(later) + 1, 1, prefixes))[0]

    async def ancestor(self, name: str, first: int, second: int) -> int | None:
        async with self.reading() as transaction:
            return await lineage.common_ancestor(transaction, name, first, second)

    async def archived(self, after: str, prefixes: Prefixes) -> ArchivedPage:
        async with self.reading() as transaction:
            found = await queries.archived(transaction, after, ARCHIVED_PAGE + 1, prefixes)
        page: ArchivedPage = {"prompts": found[:ARCHIVED_PAGE]}
        if len(found) > ARCHIVED_PAGE:
            page["nextCursor"] = page["prompts"][-1]["name"]
        return page

    async def missing(self, digests: Sequence[str], prefixes: Prefixes) -> list[str]:
        absent, reach = [], await self._reach(prefixes, Lane.READERS)
        # In many transactions, so that other readers get their turns.
        for start in range(0, len(digests), ROWS_PER_STATEMENT):
            some = digests[start : start + ROWS_PER_STATEMENT]
            async with self.reading() as transaction:
                held = await contents.intact(transaction, {each for each in some if each in reach})
            absent += [digest for digest in some if digest not in held]
        return absent

    async def unpushed(self, label: str, prefixes: Prefixes) -> list[str]:
        async with self.reading() as transaction:
            return await queries.unpushed(transaction, label, prefixes)

    async def removed(self, label: str, prefixes: Prefixes) -> list[str]:
        async with self.reading() as transaction:
            return await queries.names_removed_from(transaction, label, prefixes)

    async def changed_sides(
        self, label: str, record: PullRecord, files: Sequence[LocalFile]
    ) -> Changed:
        async with self.reading() as transaction:
            return await merging.changed_sides(transaction, label, record, files)

    async def upload(self, parts: Sequence[Part], prefixes: Prefixes, limits: Limits) -> None:
        """Keep contents for a push to come."""
        await self.database.write(
            Lane.WRITES, lambda transaction: uploads.upload(transaction, parts, prefixes, limits)
        )

    async def read_manifest(
        self,
        manifest: object,
        is_wanted: Selector,
        prefixes: Prefixes,
        limits: Limits,
        *,
        is_dry_run: bool = False,
    ) -> PushedFolder:
        shared, reach = self._follower.cache.files, await self._reach(prefixes, Lane.PUSHES)
        return await pushes.read_manifest(
            self.database, shared, self._checked, manifest, is_wanted, reach, limits, is_dry_run
        )

    async def read_files(
        self, files: Mapping[str, Any], is_wanted: Selector, limits: Limits
    ) -> PushedFolder:
        return await pushes.read_files(files, is_wanted, limits)

    async def _reach(self, prefixes: Prefixes, lane: Lane) -> Reach:
        if prefixes == EVERYTHING:
            return Reach()
        async with self.database.reading(lane) as transaction:
            head, (known_at, reach) = await queries.head(transaction), self._last_reach
            if (known_at, reach.prefixes) != (head, prefixes):
                reach = Reach(prefixes, await queries.digests_within(transaction, prefixes))
                self._last_reach = head, reach
        return reach

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Transaction]:
        async with self.database.reading(Lane.READERS) as transaction:
            await queries.head(transaction)  # raises if a restore has left it incomplete
            yield transaction

    async def write(
        self,
        action: str,
        options: WriteOptions,
        operation: Callable[[Commit], Awaitable[None]],
        checks: Iterable[Check],
        lane: Lane,
        hold: Hold | None = None,
    ) -> Receipt:
        """Run an operation in one transaction.

        By the return, this node serves its result, or else its freshness has a problem.
        """

        async def work(transaction: Transaction) -> tuple[Receipt, Commit]:
            commit = await Commit.begin(transaction, action, options)
            if options.write_id and (
                earlier := await write_ids.earlier_receipt(
                    transaction, options.write_id, options.prefixes
                )
            ):
                return earlier, commit
            if (options.revision or 0) > commit.head:
                # It would conflict with nothing.
                raise NotFound(f"Unknown revision: {options.revision}; the newest is {commit.head}")
            await operation(commit)
            receipt = await commit.finish(checks, hold)
            if options.write_id and not options.dry_run:
                await write_ids.keep_receipt(transaction, options.write_id, receipt)
            if (commit.makes_revision or commit.repaired) and not options.dry_run:
                await self.database.announce(transaction)
            return receipt, commit

        receipt, commit = await self.database.write(lane, work)
        if not options.dry_run and "replayed" not in receipt:
            _log(receipt, action, options.author)
        # The write stands even if this fails, and polling will bring it.
        with suppress(Unavailable):
            await self.catch_up()
        if not options.dry_run:
            await self._checked.drop(commit.pushed)
        if options.diffs and "replayed" not in receipt:
            moves = receipt["changes"][: options.diffs.count]
            await self.add_diffs(moves, commit.drafts, options.diffs.budget, commit.made_from)
        return receipt

    async def add_diffs(
        self,
        moves: Iterable[Move],
        drafts: Mapping[str, FilePrompt],
        budget: Budget,
        made_from: Mapping[str, int | None] = {},
    ) -> None:
        for move in moves:
            # A rollback from a damaged or huge version must still get its plan.
            with suppress(InvalidPrompt, LimitExceeded):
                name = move["name"]
                await self._add_diff(move, drafts.get(name), made_from.get(name), budget)

    async def _add_diff(
        self, move: Move, draft: FilePrompt | None, base: int | None, budget: Budget
    ) -> None:
        name, (origin, to) = move["name"], sides_of(move)
        if to is None:
            return
        origin = origin or base
        before = await self.load_version(name, origin) if origin else None
        after = draft or await self.load_version(name, to)
        files = await in_reader_thread(diff_files, before, after, budget)
        move["diff"] = [{"path": path, "diff": hunks} for path, hunks in files.items()]


def _log(receipt: Receipt, action: str, author: str) -> None:
    if "repaired" in receipt:
        logger.info("%s repaired %s", author, summary(receipt["repaired"]))
    if "needsApproval" in receipt:
        logger.info("Proposal %d: %s by %s is held", receipt["proposal"], action, author)
    elif count := len(receipt["changes"]):
        logger.info(
            "Revision %d: %s by %s moved %d label%s",
            *(receipt["revision"], action, author, count, "s" * (count != 1)),
        )


async def _empty_page_of(transaction: Transaction, name: str) -> History:
    """What a page of one prompt's history says besides its moves."""
    labels = await queries.labels_of(transaction, name)
    last = await queries.last_versions(transaction, labels.values())
    rejected = {
        label: [int(n) for path, n in pieces if path == undone.VERSION and n.isdigit()]
        for (_, label), pieces in (
            await undone.of_labels(transaction, [(name, label) for label in labels])
        ).items()
    }
    return {
        "changes": [],
        "labels": {key: at.version.number for key, at in labels.items() if at.version},
        "canaries": {key: at.canary.as_json() for key, at in labels.items() if at.canary},
        "newest": (await queries.newest_numbers(transaction, [name]))[name],
        "removed": {
            key: last[at.last_move].number
            for key, at in labels.items()
            if at.last_move in last and key != LATEST
        },
        "rejected": {label: numbers for label, numbers in rejected.items() if numbers},
    }
