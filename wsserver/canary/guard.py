"""One node's part in guarding the canaries. Every node may decide, and only one write wins.

It saves by the clock, at a rate that does not grow with the number of clients.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from time import monotonic
from typing import NamedTuple

from wsserver.canary import verdicts
from wsserver.canary.comparisons import limits_of
from wsserver.canary.measures import Unmeasured, with_failures
from wsserver.canary.outcomes import OutcomeTable, Unsaved
from wsserver.canary.per_call import add_tallies, tallies_of
from wsserver.errors import Unavailable, WsserverError
from wsserver.prompt.canary import WHOLE, Side, Split, hash_of
from wsserver.prompt.means import FAILURES, Sum, add_sums
from wsserver.results import CanaryStats, Receipt
from wsserver.sources.base import Snapshot
from wsserver.tasks import in_background, paced

logger = logging.getLogger("wsserver")

CHECK_SECONDS = 1.0
# The shortest time between two checks.
FAST_CHECK_SECONDS = 0.1
BRIEF_SAVE_SECONDS = 1.0
MAX_FINISHED = 100
# Of keys that failed. Past it, the older half is dropped.
MAX_UNSAVED_KEYS = 100_000

_SAMPLED = ("base", "candidate")

# Takes the canary, and the reason for the history.
End = Callable[[Split, str], Awaitable[Receipt]]


class _Running(NamedTuple):
    label: str
    base: int | None
    candidate: int | None
    split: Split


class Guard:
    def __init__(self, collect_renders: Callable[[], None]) -> None:
        """`collect_renders` has this node's own passed to `add_renders` and `add_raised`."""
        self._collect_renders = collect_renders
        self._table: OutcomeTable | None = None
        self._by_name: dict[str, list[_Running]] = {}
        self._splits: dict[tuple[str, int], Split] = {}
        # Renders are reported later than failures, so some come after the end that those caused.
        self._finished: dict[tuple[str, int], Split] = {}
        self._unsaved: defaultdict[Split, Unsaved] = defaultdict(Unsaved)
        self._unmeasured: dict[Split, Unmeasured] = {}
        self._has_failures = asyncio.Event()
        self._saving = asyncio.Lock()
        self._problem: str | None = None
        # Why the last save failed, if it did.
        self.why_unsaved: str | None = None
        self._has_inherited = False

    def start(self, table: OutcomeTable, end: End) -> None:
        # New ones, since a registry can be entered again in another event loop.
        self._has_failures, self._saving = asyncio.Event(), asyncio.Lock()
        self._table, self._end, self._has_inherited = table, end, False

    def use_snapshot(self, snapshot: Snapshot) -> None:
        # While the canaries that they belong to are still known.
        self._collect_renders()
        earlier, left = self._finished | self._splits, self._splits.keys()
        self._by_name, self._splits = defaultdict(list), {}
        for label, candidates in snapshot.candidates.items():
            bases = snapshot.under(label)
            for name, (prompt, split) in candidates.items():
                running = _Running(label, bases[name].version, prompt.version, split)
                self._by_name[name].append(running)
                self._splits[split.salt, split.since] = split
        finished = [(key, split) for key, split in earlier.items() if key not in self._splits]
        self._finished = dict(finished[-MAX_FINISHED:])
        # The first save at a new share drops the buckets of the last, even if nothing is reported.
        stepped = {salt for salt, _ in left - self._splits.keys()}
        for split in self._splits.values():
            if split.salt in stepped:
                self._metrics_of(split)

    def _metrics_of(self, split: Split) -> Unmeasured:
        if (unmeasured := self._unmeasured.get(split)) is None:
            unmeasured = self._unmeasured[split] = Unmeasured(limits_of(split))
        return unmeasured

    def add_renders(self, salt: str, since: int, side: Side, count: int) -> None:
        if split := self._splits.get((salt, since)) or self._finished.get((salt, since)):
            self._unsaved[split].sides[side].renders += count

    def add_raised(self, split: Split, side: Side, hashed: int) -> None:
        """For a render that raised, of the key with this hash."""
        figures = self._unsaved[split].sides[side]
        figures.reports += 1
        figures.failures += 1
        if side in _SAMPLED:
            self._add_failed_key(split, side, hashed)
            self._metrics_of(split).add(hashed % WHOLE, {FAILURES: (1, 1)}, is_stray=False)

    def add_outcomes(
        self,
        name: str,
        version: int,
        label: str | None,
        key: str | None,
        ok: bool | None,
        count: int,
        metrics: Mapping[str, Sum] | None = None,
    ) -> None:
        """A key that failed counts for its side, whichever of the two versions it was given.

        Reports come late, from before a change of the share, and from other labels. To drop those
        with the other side's version would take more from one side, and end harmless canaries.
        With no `ok` it is feedback, which has metrics and is no call.
        """
        for running in self._by_name.get(name, ()):
            is_of_this = version in (running.base, running.candidate)
            if not is_of_this or label not in (None, running.label):
                continue
            split = running.split
            side = split.side_of(key)
            given = running.candidate if side in ("candidate", "chosen") else running.base
            if ok is not None and (version == given or key is None):
                figures = self._unsaved[split].sides[side]
                figures.reports += count
                figures.failures += 0 if ok else count
            if side == "chosen" and version == given and metrics:
                add_sums(self._metrics_of(split).chosen, metrics, limits_of(split))
            if key is None or side not in _SAMPLED:
                continue
            hashed, unmeasured = hash_of(split.salt, key), self._metrics_of(split)
            sums = with_failures(metrics or {}, ok, count)
            unmeasured.add(hashed % WHOLE, sums, is_stray=version != given, is_named=label is None)
            if side == "candidate" and version == given:
                unmeasured.add_prompt(name, hashed % WHOLE)
            if version == given:
                tallies = tallies_of(sums, unmeasured.limited, is_candidates=side == "candidate")
                add_tallies(unmeasured.tallies, {name: tallies})
            if ok is False:
                self._add_failed_key(split, side, hashed)

    def _add_failed_key(self, split: Split, side: Side, hashed: int) -> None:
        unsaved = self._unsaved[split]
        if len(unsaved.failed) >= MAX_UNSAVED_KEYS:
            unsaved.failed = dict([*unsaved.failed.items()][-MAX_UNSAVED_KEYS // 2 :])
        # A database's integers are signed.
        unsaved.failed[hashed >> 1] = side
        self._has_failures.set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with in_background("Guarding the canaries", self._keep_watch):
                yield
        finally:
            await self.save_briefly()

    async def _keep_watch(self) -> None:
        """One check for each `CHECK_SECONDS`. A failure brings it forward, but adds no other."""
        begins = monotonic()
        while True:
            await asyncio.sleep(max(begins - monotonic(), FAST_CHECK_SECONDS))
            begins += CHECK_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(begins - monotonic()):
                    await self._has_failures.wait()
            begins = max(begins, monotonic())
            self._has_failures.clear()
            try:
                await self.check()
            except WsserverError as error:
                if error.message != self._problem:
                    logger.warning("The guard cannot watch the canaries. %s", error.message)
                self._problem = error.message
            else:
                self._problem = None

    async def check(self) -> None:
        """It reads all nodes' figures, so a node that dies after saving its own delays nothing."""
        await self._inherit()
        await self.save()
        guarded = [split for split in self._splits.values() if split.is_guarded]
        if not (guarded and self._table):
            return
        async for split, standing in paced((await self._table.standings(guarded)).items()):
            if reason := verdicts.why_worse(split, standing):
                receipt = await self._end(split, reason)
                if receipt["changes"]:
                    logger.warning("Revision %d ended a canary. %s", receipt["revision"], reason)

    async def _inherit(self) -> None:
        """The next save weighs the keys that nodes of schema 2 have stored, or forgets them."""
        if self._table and (self._splits or self._finished or not self._has_inherited):
            for split in await self._table.left_by_schema_2():
                known = self._splits.get((split.salt, split.since), split)
                self._unsaved[known].has_inherited = True
            self._has_inherited = True

    async def save(self) -> None:
        """Raises Unavailable, and keeps what was not saved for the next time."""
        if self._table is None:
            return
        if self._splits:
            self._collect_renders()
        # Shielded, since after a cancellation during the commit it would all be added again.
        if failure := await asyncio.shield(self._save(self._table)):
            raise failure

    async def _save(self, table: OutcomeTable) -> Unavailable | None:
        """The failure is returned, since a cancelled caller is not there to catch it."""
        async with self._saving:
            try:
                await self._save_figures(table)
                await self._save_metrics(table)
            except Unavailable as error:
                self.why_unsaved = error.message
                return error
            self.why_unsaved = None
        return None

    async def _save_figures(self, table: OutcomeTable) -> None:
        for split in [*self._unsaved]:
            unsaved = self._unsaved.pop(split)
            try:
                await table.add(split, unsaved)
            except BaseException:
                self._put_back(split, unsaved)
                raise

    async def _save_metrics(self, table: OutcomeTable) -> None:
        for split in [*self._unmeasured]:
            unmeasured = self._unmeasured.pop(split)
            try:
                await table.measure(split, unmeasured)
            except Unavailable:
                newer = self._unmeasured.get(split)
                self._unmeasured[split] = unmeasured
                if newer:
                    await unmeasured.take_in(newer)
                raise

    def _put_back(self, split: Split, taken: Unsaved) -> None:
        unsaved = self._unsaved[split]
        for side, figures in taken.sides.items():
            unsaved.sides[side].renders += figures.renders
            unsaved.sides[side].reports += figures.reports
            unsaved.sides[side].failures += figures.failures
        unsaved.failed = dict([*(taken.failed | unsaved.failed).items()][-MAX_UNSAVED_KEYS:])

    async def stats(self, names: Iterable[str], is_saved: bool) -> dict[str, list[CanaryStats]]:
        """By name, for those that have any."""
        if self._table is None:
            return {}
        last_steps = await self._table.last_steps(names)
        standings = await self._table.standings({each.step.split for each in last_steps})
        found = defaultdict(list)
        async for each in paced(sorted(last_steps, key=lambda each: each.label)):
            found[each.name].append(verdicts.stats_of(each, standings[each.step.split], is_saved))
        return found

    async def save_briefly(self) -> None:
        """For a caller that must not be held up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(BRIEF_SAVE_SECONDS):
                await self.try_saving()

    async def try_saving(self) -> None:
        with suppress(Unavailable):
            await self.save()
