"""The store's API. Each write is one transaction, and at most one revision."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from wsserver.db.database import ROWS_PER_STATEMENT, Lane, Transaction, unavailable
from wsserver.db.location import database_at
from wsserver.db.schema import migrate
from wsserver.errors import (
    Forbidden,
    InvalidArguments,
    InvalidPrompt,
    LimitExceeded,
    NotFound,
    SetupError,
    Unavailable,
)
from wsserver.limits import Budget, Limits
from wsserver.prompt.canary import Split
from wsserver.prompt.diff import diff_files
from wsserver.prompt.model import DamagedPrompt, FilePrompt
from wsserver.prompt.names import EVERYTHING, LATEST, PRODUCTION, Prefixes, is_label
from wsserver.prompt.packing import Part
from wsserver.prompt.problems import summary
from wsserver.results import ArchivedPage, History, Move, Receipt, RecordedVerdict, Revision
from wsserver.sources.base import Freshness, Snapshot, Source
from wsserver.sources.store import (
    canaries,
    contents,
    lineage,
    pushes,
    queries,
    undoing,
    uploads,
    verdicts,
    write_ids,
)
from wsserver.sources.store.canaries import Portion
from wsserver.sources.store.commit import Commit, Compilers, Diffs, Gate, WriteOptions
from wsserver.sources.store.follower import Follower
from wsserver.sources.store.nodes import NodeRow, NodeTable
from wsserver.sources.store.outbox import Entry, Outbox
from wsserver.sources.store.outcomes import (
    MAX_FAILED_KEYS,
    Figures,
    LastStep,
    News,
    OutcomeTable,
    Sides,
)
from wsserver.sources.store.pushes import PushedFolder, Selector
from wsserver.sources.store.renders import RenderTable, Tally
from wsserver.sources.store.rules import RULES
from wsserver.sources.store.uploads import Reach
from wsserver.sources.store.verdicts import Tested
from wsserver.tasks import in_reader_thread, paced

__all__ = [
    "MAX_FAILED_KEYS",
    "Compilers",
    "Diffs",
    "Entry",
    "Figures",
    "Gate",
    "LastStep",
    "News",
    "NodeRow",
    "NodeTable",
    "Outbox",
    "OutcomeTable",
    "Portion",
    "RenderTable",
    "Sides",
    "Store",
    "Tally",
    "Tested",
    "Transaction",
    "WriteOptions",
]

logger = logging.getLogger("wsserver")

ARCHIVED_PAGE = 1000


class Store(Source):
    """Every method raises Unavailable while the database does not answer."""

    kind = "store"

    def __init__(self, location: str) -> None:
        self._database = database_at(location)
        self.name = self._database.name
        # The last that was worked out, and the head at which it was. A push asks several times.
        self._last_reach = (0, ""), Reach()

    @property
    def is_reachable(self) -> bool:
        return self._follower.problem is None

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

    def node_table(self, node_id: str, life_seconds: int) -> NodeTable:
        return NodeTable(self._database, node_id, life_seconds)

    def render_table(self) -> RenderTable:
        return RenderTable(self._database)

    def outcome_table(self) -> OutcomeTable:
        return OutcomeTable(self._database)

    def outbox(self, webhook_id: str) -> Outbox:
        return Outbox(self._database, webhook_id)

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
        async with self._reading() as transaction:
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
        async with self._reading() as transaction:
            version = await queries.resolve(transaction, reference)
        return await self.load_version(version.name, version.number)

    async def history(
        self, name: str | None, before: int | None, limit: int, prefixes: Prefixes
    ) -> History:
        async with self._reading() as transaction:
            page: History = {"changes": []}
            if name is not None:
                page = await _empty_page_of(transaction, name)
            moves = await queries.history(transaction, name, before, limit + 1, prefixes)
        page["changes"] = [entry for _, entry in moves[:limit]]
        if len(moves) > limit:
            page["nextCursor"] = str(moves[limit - 1][0])
        return page

    async def revisions(
        self, label: str | None, before: int, limit: int, prefixes: Prefixes
    ) -> list[Revision]:
        async with self._reading() as transaction:
            return await queries.revisions(transaction, label, before, limit, prefixes)

    async def replaced_by(
        self, revision: int, labels: Collection[str] | None, prefixes: Prefixes
    ) -> Revision | None:
        async with self._reading() as transaction:
            moved = await undoing.replaced_by(transaction, revision, labels)
            if not (later := [since for name, since in moved if name.startswith(prefixes)]):
                return None
            return (await queries.revisions(transaction, None, max(later) + 1, 1, prefixes))[0]

    async def ancestor(self, name: str, first: int, second: int) -> int | None:
        async with self._reading() as transaction:
            return await lineage.common_ancestor(transaction, name, first, second)

    async def archived(self, after: str, prefixes: Prefixes) -> ArchivedPage:
        async with self._reading() as transaction:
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
            async with self._reading() as transaction:
                held = await contents.intact(transaction, {each for each in some if each in reach})
            absent += [digest for digest in some if digest not in held]
        return absent

    async def unpushed(self, label: str, prefixes: Prefixes) -> list[str]:
        async with self._reading() as transaction:
            return await queries.unpushed(transaction, label, prefixes)

    async def verdicts_on(self, keys: Collection[Tested]) -> dict[Tested, RecordedVerdict]:
        async with self._reading() as transaction:
            return await verdicts.recorded(transaction, keys)

    async def failures_of(self, tested: Tested) -> int:
        async with self._reading() as transaction:
            return await verdicts.failures_of(transaction, tested)

    async def record_failure(self, tested: Tested, author: str) -> None:
        await self._database.write(
            Lane.UPKEEP, lambda transaction: verdicts.record_failure(transaction, tested, author)
        )

    async def record_pass(self, tested: Tested, author: str, failures: int) -> bool:
        """False if there have been more failures than those, which `failures_of` gave."""
        return await self._database.write(
            Lane.UPKEEP,
            lambda transaction: verdicts.record_pass(transaction, tested, author, failures),
        )

    async def upload(self, parts: Sequence[Part], prefixes: Prefixes, limits: Limits) -> None:
        """Keep contents for a push to come."""
        await self._database.write(
            Lane.WRITES, lambda transaction: uploads.upload(transaction, parts, prefixes, limits)
        )

    async def read_manifest(
        self, manifest: object, is_wanted: Selector, prefixes: Prefixes, limits: Limits
    ) -> PushedFolder:
        shared, reach = self._follower.cache.files, await self._reach(prefixes, Lane.PUSHES)
        return await pushes.read_manifest(
            self._database, shared, manifest, is_wanted, reach, limits
        )

    async def read_files(
        self, files: Mapping[str, Any], is_wanted: Selector, limits: Limits
    ) -> PushedFolder:
        return await pushes.read_files(files, is_wanted, limits)

    async def push(
        self, folder: PushedFolder, label: str, options: WriteOptions, *, prune: bool
    ) -> Receipt:
        """Make `label` serve the folder. With `prune`, other prompts lose the label."""

        async def operation(commit: Commit) -> None:
            served = []
            if prune:
                served = await queries.names_under(commit.transaction, label, options.prefixes)
            names = sorted({*folder.digests, *served})
            await commit.load(names)
            known = await commit.find_and_repair(folder.digests, folder.new)
            commit.mark_pushed(known.values())
            async for name in paced(names):
                to = known.get(name)
                if to is None and name in folder.digests:
                    if name not in folder.new:
                        raise unavailable("it was restored during this push; push again")
                    to = commit.create(folder.new[name], is_unpushed=False)
                commit.move(name, label, to)

        return await self._write("push", options, operation)

    async def publish(
        self, prompt: FilePrompt, label: str, options: WriteOptions, parents: Sequence[int] = ()
    ) -> Receipt:
        """Make a version, unless one has the same content, and move `label` to it."""

        async def operation(commit: Commit) -> None:
            await commit.load([prompt.name])
            known = await commit.find_and_repair(
                {prompt.name: prompt.digest}, {prompt.name: prompt}
            )
            if label != LATEST or not known:
                version = known.get(prompt.name) or commit.create(
                    prompt, is_unpushed=True, parents=set(parents)
                )
                commit.move(prompt.name, label, version)

        return await self._write("publish", options, operation)

    async def promote(
        self, reference: str, label: str, options: WriteOptions, portion: Portion
    ) -> Receipt:
        async def operation(commit: Commit) -> None:
            version = await queries.resolve(commit.transaction, reference)
            await commit.load([version.name])
            if is_label(origin := reference.partition("@")[2] or PRODUCTION):
                commit.origins.append((version.name, origin))
            await canaries.promote(commit, label, {version.name: version}, portion)

        return await self._write("promote", options, operation)

    async def promote_all(
        self, origin: str, label: str, options: WriteOptions, portion: Portion, *, prune: bool
    ) -> Receipt:
        """Prompts that `origin` lacks keep their `label`, unless `prune`."""

        async def operation(commit: Commit) -> None:
            transaction, prefixes = commit.transaction, options.prefixes
            # With those that have lost it: that too is a change since the labels were tested.
            tested = set(await queries.names_under(transaction, origin, prefixes, or_removed=True))
            names = sorted(tested.union(await queries.names_under(transaction, label, prefixes)))
            await commit.load(names)
            if not any(commit.label(name, origin).version for name in tested):
                raise NotFound(f"Unknown label: no prompt has {origin}")
            commit.promotes_all_of, targets = origin, {}
            async for name in paced(names):
                commit.origins.append((name, origin))
                if (version := commit.label(name, origin).version) or prune:
                    targets[name] = version
                else:
                    commit.keep(name, label)
            await canaries.promote(commit, label, targets, portion)

        return await self._write("promote", options, operation)

    async def rollback(self, name: str, label: str, options: WriteOptions) -> Receipt:
        async def operation(commit: Commit) -> None:
            await _load_existing(commit, name)
            current = commit.label(name, label)
            if current.last_move is None:
                raise NotFound(f"Unknown label: {name}@{label}")
            if current.canary:
                await canaries.end(commit, [current.canary.split])
                return
            if current.step and current.step.event == "ended":
                await canaries.check_going_past(commit, name, label)
            earlier = await queries.earlier_version(commit.transaction, name, current)
            if earlier is None:
                raise InvalidArguments(f"Cannot roll back: {name}@{label} has no earlier version")
            commit.move_back(name, label, *earlier)

        return await self._write("rollback", options, operation, Lane.ROLLBACKS)

    async def end_canary(self, split: Split, author: str, message: str) -> Receipt:
        """It changes nothing if the canary has taken another step, so two nodes can both try."""
        options = WriteOptions(author=author, message=message)
        return await self._write(
            "rollback", options, lambda commit: canaries.end(commit, [split]), Lane.ROLLBACKS
        )

    async def revert(self, revision: int, options: WriteOptions, *, prune: bool) -> Receipt:
        """Undo each move of a revision. One that has been undone already is passed over."""

        async def operation(commit: Commit) -> None:
            reversals = await undoing.reversals(commit.transaction, revision)
            if not reversals:
                raise NotFound(f"Unknown revision: {revision}; the newest is {commit.head}")
            if not all(each.name.startswith(options.prefixes) for each in reversals):
                raise Forbidden(
                    f"Forbidden: revision {revision} moved prompts outside "
                    f"{', '.join(options.prefixes)}, and a revert undoes all of it or nothing"
                )
            await commit.load({each.name for each in reversals})
            keys = [(each.name, each.origin) for each in reversals if each.origin]
            origins = {v.key: v for v in await queries.versions(commit.transaction, keys)}
            moved, running = [], set()
            async for reversal in paced(reversals):
                name, label, origin, to, is_standing, back, event, salt, shipped = reversal
                holds, canary = commit.label(name, label).version, commit.label(name, label).canary
                if event == "ended":
                    # Undoing that move would give the candidate to everyone, with no check.
                    raise InvalidArguments(
                        f"Cannot revert revision {revision}, which ended a canary; "
                        f"start it again by promoting {name}@{origin} with --percent"
                    )
                if canary and canary.split.salt == salt:
                    running.add(canary.split)
                elif canary and canary.candidate == shipped:
                    # What the revision shipped is live again, so it has not been undone.
                    raise canaries.in_the_way([(name, label, canary)])
                if (holds and holds.number) == origin:
                    continue
                # `latest` follows the newest version, so only its removal can be undone.
                if (label == LATEST and (to or holds)) or not (origin or prune):
                    commit.keep(name, label)
                elif is_standing or label == LATEST:
                    commit.move_back(name, label, origins.get((name, origin or 0)), back)
                else:
                    moved.append((name, label))
            if moved:
                raise await commit.conflict(revision, moved)
            await canaries.end(commit, running)

        return await self._write("revert", options, operation, Lane.ROLLBACKS)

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

    async def _reach(self, prefixes: Prefixes, lane: Lane) -> Reach:
        if prefixes == EVERYTHING:
            return Reach()
        async with self._database.reading(lane) as transaction:
            head, (known_at, reach) = await queries.head(transaction), self._last_reach
            if (known_at, reach.prefixes) != (head, prefixes):
                reach = Reach(prefixes, await queries.digests_within(transaction, prefixes))
                self._last_reach = head, reach
        return reach

    @asynccontextmanager
    async def _reading(self) -> AsyncIterator[Transaction]:
        async with self._database.reading(Lane.READERS) as transaction:
            await queries.head(transaction)  # raises if a restore has left it incomplete
            yield transaction

    async def _write(
        self,
        action: str,
        options: WriteOptions,
        operation: Callable[[Commit], Awaitable[None]],
        lane: Lane = Lane.WRITES,
    ) -> Receipt:
        """Run an operation in one transaction.

        By the return, this node serves its result, or else its freshness has a problem.
        """

        async def work(transaction: Transaction) -> tuple[Receipt, dict[str, FilePrompt]]:
            commit = await Commit.begin(transaction, action, options)
            if options.write_id is not None:
                earlier = await write_ids.earlier_receipt(
                    transaction,
                    options.author,
                    options.write_id,
                    min(max(options.revision or 0, 0), commit.head),
                )
                if earlier:
                    return earlier, {}
            await operation(commit)
            receipt = await commit.finish(RULES)
            if (commit.changes or commit.repaired) and not options.dry_run:
                await self._database.announce(transaction)
            return receipt, commit.drafts

        receipt, drafts = await self._database.write(lane, work)
        if not options.dry_run and "replayed" not in receipt:
            _log(receipt, action, options.author)
        # The write stands even if this fails, and polling will bring it.
        with suppress(Unavailable):
            await self.catch_up()
        if options.diffs and "replayed" not in receipt:
            for move in receipt["changes"][: options.diffs.count]:
                # A rollback from a damaged or huge version must still get its plan.
                with suppress(InvalidPrompt, LimitExceeded):
                    await self._add_diff(move, drafts.get(move["name"]), options.diffs.budget)
        return receipt

    async def _add_diff(self, move: Move, draft: FilePrompt | None, budget: Budget) -> None:
        if "to" not in move:
            return
        name, origin = move["name"], move.get("from") or move.get("last")
        before = await self.load_version(name, origin) if origin else None
        is_canary = "canary" in move and move["canary"]["event"] != "ended"
        to = move["canary"]["version"] if is_canary else move["to"]
        after = draft or await self.load_version(name, to)
        files = await in_reader_thread(diff_files, before, after, budget)
        move["diff"] = [{"path": path, "diff": hunks} for path, hunks in files.items()]


def _log(receipt: Receipt, action: str, author: str) -> None:
    if "repaired" in receipt:
        logger.info("%s repaired %s", author, summary(receipt["repaired"]))
    if count := len(receipt["changes"]):
        logger.info(
            "Revision %d: %s by %s moved %d label%s",
            *(receipt["revision"], action, author, count, "s" * (count != 1)),
        )


async def _empty_page_of(transaction: Transaction, name: str) -> History:
    """What a page of one prompt's history says besides its moves."""
    labels = await queries.labels_of(transaction, name)
    last = await queries.last_versions(transaction, labels.values())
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
        "rejected": {key: list(at.rejected) for key, at in labels.items() if at.rejected},
    }


async def _load_existing(commit: Commit, name: str) -> None:
    await commit.load([name])
    if not commit.labels[name]:
        raise NotFound(f"Unknown prompt: {name}")
