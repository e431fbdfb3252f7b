"""Counts this node's renders and those that its replicas report, and adds them to the store's."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import islice
from typing import cast

from wsserver.errors import Unavailable
from wsserver.fleet.render_table import RenderTable, Tally
from wsserver.formatting import timestamp
from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import without_none
from wsserver.results import PromptStats, Renders, VersionStats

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
        self._started = time.time()
        self._tallies: dict[tuple[str, str], Tally] = {}
        self._has_overflowed = False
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
                except Unavailable:
                    return
                for saved in some:
                    self._subtract(saved)

    async def of_prompts(self, names: Collection[str]) -> tuple[str, list[Tally]]:
        """Since when renders have been counted, and the tallies of these prompts."""
        await self.save()
        if self._table is None:
            wanted = set(names)
            tallies = [each for each in self._tallies.values() if each.name in wanted and each.last]
            return timestamp(self._started), tallies
        since, tallies = await self._table.of_prompts(names)
        return timestamp(since), tallies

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


def stats_of(name: str, tallies: Iterable[Tally], served: Mapping[str, Prompt]) -> PromptStats:
    """`served` has what each label of the prompt points to."""
    by_digest = {each.digest: each for each in tallies}
    for prompt in served.values():
        by_digest.setdefault(prompt.digest, Tally(name, prompt.digest, version=prompt.version))
    versions = []
    for tally in by_digest.values():
        labels = sorted(label for label, prompt in served.items() if prompt.digest == tally.digest)
        known = without_none(version=tally.version, digest=tally.digest, labels=labels)
        versions.append(cast(VersionStats, {**known, **_sum([tally])}))
    versions.sort(key=lambda v: (v.get("version", 0), v["labels"], v.get("last", "")), reverse=True)
    return cast(PromptStats, {"name": name, **_sum(by_digest.values()), "versions": versions})


def _sum(tallies: Collection[Tally]) -> Renders:
    total: Renders = {
        "servers": sum(each.servers for each in tallies),
        "replicas": sum(each.replicas for each in tallies),
    }
    if last := max((each.last for each in tallies), default=""):
        total["last"] = last
    return total
