"""Keeps a node's snapshot equal to the newest revision in the database."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from time import monotonic
from weakref import WeakValueDictionary

from wsserver.db.database import Database, Lane, Row, Transaction, unavailable
from wsserver.errors import Unavailable
from wsserver.prompt.canary import Candidate
from wsserver.prompt.model import DamagedPrompt, FilePrompt
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.problems import Problem
from wsserver.sources.base import Freshness, Prompts, Snapshot
from wsserver.sources.store import chosen, queries, steps
from wsserver.sources.store.cache import Fetched, VersionCache
from wsserver.sources.store.steps import Step, step_in
from wsserver.sources.store.version import Key
from wsserver.tasks import in_background, paced

logger = logging.getLogger("wsserver")

POLL_SECONDS = 1.0
# A connection that takes longer to give the head is taken to be silent.
HEAD_SECONDS = 3.0
# Long enough to give up on a silent connection, and read over a new one.
CATCH_UP_SECONDS = 8.0
# The stamps of this many revisions are kept, to check the history of a client that reconnects.
KNOWN_STAMPS = 10_000

_STANDBY = "The store's database is a standby, which may be behind; give --store the primary"
_UNKNOWN_AGE = 86_400.0

# The labels that point to damaged versions: for each name and label, the number and the problem.
_Damaged = dict[tuple[str, str], tuple[int, Problem]]
# By name and label.
_Canaries = dict[tuple[str, str], Step]
# The hashes of chosen keys, by their id. One lasts as long as a snapshot has it.
_Chosen = WeakValueDictionary[str, frozenset[int]]


class Follower:
    """Only its own task reads, so no caller can interrupt a read by being cancelled."""

    def __init__(self, database: Database, publish: Callable[[Snapshot], None]) -> None:
        self.cache = VersionCache()
        # Why the last read of the head failed, if it did.
        self.problem: str | None = None
        self._database = database
        self._publish = publish
        self._snapshot: Snapshot | None = None
        self._stamps: dict[int, str] = {}
        self._damaged: _Damaged = {}
        self._chosen: _Chosen = WeakValueDictionary()
        self._fresh_at = monotonic()
        self._is_standby = False
        self._wanted = asyncio.Event()
        # Set at the end of the next read to begin.
        self._next_read = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Publish a first snapshot, or raise Unavailable. Then poll until the block ends."""
        self._fresh_at = monotonic()
        await self._read_head()
        upkeep = partial(self._database.run_upkeep, self._wanted.set)
        async with (
            in_background("Following the store", self._poll),
            in_background("The store's upkeep", upkeep),
        ):
            yield

    def freshness(self) -> Freshness:
        if self._is_standby:
            return Freshness(_UNKNOWN_AGE, _STANDBY)
        return Freshness(monotonic() - self._fresh_at, self.problem)

    async def catch_up(self) -> None:
        """Callers that wait together share one read, begun after they all asked."""
        self._wanted.set()
        try:
            async with asyncio.timeout(CATCH_UP_SECONDS):
                await self._next_read.wait()
        except TimeoutError:
            self._record(unavailable("its newest revision is taking long to read").message)
        if self.problem:
            raise Unavailable(self.problem)

    def descends_from(self, revision: int, stamp: str) -> bool:
        is_forgotten = revision < next(iter(self._stamps), 0)
        return is_forgotten or self._stamps.get(revision) == stamp

    async def is_continued_in(self, transaction: Transaction) -> bool:
        """Whether the database's history passes through the snapshot."""
        snapshot = self._snapshot
        if snapshot is None or snapshot.revision == 0:
            return True
        query = "SELECT 1 FROM wsserver_writes WHERE revision = ? AND stamp = ?"
        return bool(await transaction.rows(query, snapshot.revision, snapshot.stamp))

    async def _poll(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._wanted.wait()
            self._wanted.clear()
            this_read, self._next_read = self._next_read, asyncio.Event()
            began = monotonic()
            try:
                await self._read_head()
            except Unavailable as failure:
                self._record(failure.message)
            except Exception as error:
                problem = f"This node cannot follow its store: {type(error).__name__}; see its log"
                if problem != self.problem:
                    logger.exception("Could not load the store's newest revision")
                self._record(problem)
            else:
                self._fresh_at = began
                self._record(None)
            this_read.set()

    def _record(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            logger.warning("%s. Serving from memory.", problem)
        elif self.problem and not problem:
            logger.info("The store's database is back")
        self.problem = problem

    async def _read_head(self) -> None:
        before = self._snapshot or Snapshot()
        cache, stamps, damaged = self.cache, self._stamps, self._damaged
        async with self._database.reading(Lane.FOLLOWER) as transaction:
            revision, stamp, is_standby = await _head(self._database, transaction)
            if is_standby and not self._is_standby:
                logger.warning("%s. No replica of this node is live.", _STANDBY)
            self._is_standby = is_standby
            if revision == 0 and before.labels:
                raise unavailable(
                    "it is empty, though this node holds prompts; restore a backup, or push them"
                )
            has_moved = (revision, stamp) != (before.revision, before.stamp)
            if has_moved and not await self.is_continued_in(transaction):
                logger.warning("The store's history was replaced, as after a restore. Reloading.")
                before = Snapshot(epoch=before.epoch + 1)
                cache, stamps, damaged = VersionCache(), {}, {}
            changed = await _repaired(transaction, cache, damaged)
            if self._snapshot and not has_moved and not changed:
                return
            moved, canaries = await _moved_since(transaction, before.revision, self._chosen)
            changed += moved
            keys = [(name, number) for name, _, number in changed if number]
            keys += [(name, step.candidate) for (name, _), step in canaries.items()]
            fetched = await cache.fetch(transaction, keys)
            query = (
                "SELECT revision, stamp FROM wsserver_writes WHERE revision > ? ORDER BY revision"
            )
            written = await transaction.rows(query, max(before.revision, revision - KNOWN_STAMPS))

        def build(fetched: Fetched) -> tuple[Snapshot, _Damaged]:
            prompts = cache.build(fetched)
            labels, bad = _applied(before.labels or {}, damaged, changed, prompts)
            problems = tuple(dict.fromkeys(problem for _, problem in bad.values()))
            served = labels.get(PRODUCTION, {})
            snapshot = Snapshot(served, problems, revision, stamp, before.epoch, labels)
            return replace(snapshot, candidates=_candidates(before, moved, canaries, prompts)), bad

        snapshot, damaged = await asyncio.to_thread(build, fetched)
        stamps = stamps or {0: ""}
        stamps.update((row[0], row[1]) for row in written)
        for forgotten in list(stamps)[:-KNOWN_STAMPS]:
            del stamps[forgotten]
        self.cache, self._stamps = cache, stamps
        self._publish(snapshot)
        # Only now, so that a snapshot that could not be published is read again.
        self._snapshot, self._damaged = snapshot, damaged


async def _head(database: Database, transaction: Transaction) -> tuple[int, str, bool]:
    try:
        async with asyncio.timeout(HEAD_SECONDS):
            return *await queries.head(transaction), await database.is_standby(transaction)
    except TimeoutError:
        raise unavailable("no answer") from None


async def _moved_since(
    transaction: Transaction, revision: int, known: _Chosen
) -> tuple[list[Row], _Canaries]:
    """The name, label and version of each label, and the canaries that those labels run."""
    query = (
        f"SELECT name, label, version, {steps.COLUMNS} FROM wsserver_labels "
        f"LEFT JOIN wsserver_steps ON id = last_move WHERE revision > ?"
    )
    moved: list[Row] = []
    canaries = {}
    async for row in paced(await transaction.rows(query, revision)):
        moved.append(row[:3])
        if row[3] and (step := step_in(row[3:])) and step.is_running:
            if step.keys:
                hashes = known.get(step.keys.id) or await chosen.load(transaction, step.split.salt)
                known[step.keys.id], step = hashes, chosen.with_hashes(step, hashes)
            canaries[row[0], row[1]] = step
    return moved, canaries


def _candidates(
    before: Snapshot, moved: Sequence[Row], canaries: _Canaries, prompts: Mapping[Key, FilePrompt]
) -> dict[str, dict[str, Candidate[FilePrompt]]]:
    by_label = {label: dict(each) for label, each in before.candidates.items()}
    for name, label, _ in moved if by_label else ():
        by_label.get(label, {}).pop(name, None)
    for (name, label), step in canaries.items():
        by_label.setdefault(label, {})[name] = Candidate(prompts[name, step.candidate], step.split)
    return {label: each for label, each in by_label.items() if each}


async def _repaired(transaction: Transaction, cache: VersionCache, damaged: _Damaged) -> list[Row]:
    """The labels to load again. A repair makes no revision, so every read looks for one."""
    rows = [(name, label, at[0]) async for (name, label), at in paced(damaged.items())]
    keys = await cache.repaired(transaction, {(name, number) for name, _, number in rows})
    return [row for row in rows if (row[0], row[2]) in keys]


def _applied(
    labels: Mapping[str, Prompts],
    damaged: _Damaged,
    changed: Sequence[Row],
    prompts: Mapping[Key, FilePrompt],
) -> tuple[dict[str, Prompts], _Damaged]:
    """Copies of `labels` and `damaged`, with each changed name, label and number set in order."""
    copies = {label: dict(labels.get(label, {})) for label in {row[1] for row in changed}}
    damaged = dict(damaged)
    for name, label, number in changed:
        damaged.pop((name, label), None)
        if not number:
            copies[label].pop(name, None)
            continue
        prompt = copies[label][name] = prompts[name, number]
        if isinstance(prompt, DamagedPrompt):
            damaged[name, label] = number, Problem(prompt.source.path, 1, prompt.problem)
    return {label: held for label, held in {**labels, **copies}.items() if held}, damaged
