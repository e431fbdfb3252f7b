"""Counts this node's renders and those that its replicas report, and adds them to the store's."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice

from wsserver.errors import Unavailable
from wsserver.fleet.render_table import Part, RenderTable, Tally, Total
from wsserver.fleet.version_means import VersionMeans
from wsserver.formatting import timestamp
from wsserver.prompt.model import Prompt

logger = logging.getLogger("wsserver")

MAX_TALLIES = 200_000
TALLIES_PER_WRITE = 2000
# In one write, so that no caller's word can make a sum overflow.
MAX_ADDED = 2**32


class Counts:
    """With no store, the tallies here are the totals. With one, they are what it still lacks."""

    def __init__(self, collect_renders: Callable[[], None]) -> None:
        """`collect_renders` has this node's own renders passed to `add_served`."""
        self._collect_renders = collect_renders
        self._table: RenderTable | None = None
        self.means = VersionMeans()
        self._started = time.time()
        self._tallies: dict[tuple[str, str], Tally] = {}
        self._has_overflowed = False
        # Why the last save failed, if it did.
        self.why_unsaved: str | None = None
        self._saving = asyncio.Lock()

    def start(self, table: RenderTable) -> None:
        # A new lock, since a registry can be entered again in another event loop.
        self._table, self._saving = table, asyncio.Lock()

    def expect(self, prompts: Iterable[Prompt]) -> None:
        """For a folder's prompts, since nothing else remembers the versions that it has had."""
        for prompt in prompts:
            self._tally(prompt.name, prompt.digest)

    def add_served(self, served: Iterable[tuple[Prompt, int]]) -> None:
        now = timestamp()
        for prompt, count in served:
            tally = self._tally(prompt.name, prompt.digest)
            tally.servers += count
            tally.last = now

    def add_reported(self, reported: Iterable[tuple[str, str, int]]) -> None:
        now = timestamp()
        for name, digest, count in reported:
            if self._table or (name, digest) in self._tallies:
                tally = self._tally(name, digest)
                tally.replicas += count
                tally.last = now

    async def save(self) -> None:
        """What the database does not take is kept for the next time."""
        self._collect_renders()
        if self._table:
            # Shielded, since after a cancellation during the commit it would all be added again.
            await asyncio.shield(self._save(self._table))

    async def _save(self, table: RenderTable) -> None:
        async with self._saving:
            for _ in range(0, len(self._tallies), TALLIES_PER_WRITE):
                some = [
                    Tally(t.name, t.digest, t.servers, min(t.replicas, MAX_ADDED), t.last)
                    for t in islice(self._tallies.values(), TALLIES_PER_WRITE)
                ]
                try:
                    await table.add(some)
                except Unavailable as error:
                    self.why_unsaved = error.message
                    return
                for saved in some:
                    self._subtract(saved)
            self.why_unsaved = await self.means.save()

    async def totals(self, names: Collection[str]) -> tuple[str, dict[str, Total]]:
        """Since when renders have been counted, and the totals of those prompts that have any."""
        if self._table:
            since, totals = await self._table.totals(names)
            return timestamp(since), totals
        return timestamp(self._started), {
            name: Total(
                len(all_),
                sum(each.servers for each in all_),
                sum(each.replicas for each in all_),
                max(each.last for each in all_),
            )
            for name, all_ in self._in_memory(names).items()
        }

    async def tallies(
        self, parts: Sequence[Part], also: Collection[tuple[str, str]]
    ) -> list[Tally]:
        """Those in `parts`, and those with the names and digests in `also`."""
        if self._table:
            return await self._table.tallies(parts, also)
        found = self._in_memory([part.name for part in parts])
        sliced = [each for name, start, stop in parts for each in found[name][start:stop]]
        return sliced + [self._tallies[key] for key in also if key in self._tallies]

    def _in_memory(self, names: Collection[str]) -> defaultdict[str, list[Tally]]:
        """By name, the newest first."""
        wanted, found = set(names), defaultdict(list)
        for tally in reversed(self._tallies.values()):
            if tally.name in wanted and tally.last:
                found[tally.name].append(tally)
        return found

    def _tally(self, name: str, digest: str) -> Tally:
        if (tally := self._tallies.get((name, digest))) is None:
            if len(self._tallies) >= MAX_TALLIES:
                del self._tallies[next(iter(self._tallies))]
                if not self._has_overflowed:
                    logger.warning("Too many versions are being counted, so the oldest are dropped")
                self._has_overflowed = True
            tally = self._tallies[name, digest] = Tally(name, digest)
        return tally

    def _subtract(self, saved: Tally) -> None:
        if tally := self._tallies.pop((saved.name, saved.digest), None):
            tally.servers -= saved.servers
            tally.replicas -= saved.replicas
            if tally.servers > 0 or tally.replicas > 0:
                self._tallies[saved.name, saved.digest] = tally
