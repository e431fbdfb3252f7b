"""What one process runs beside its catalog: its part in the fleet, and the guard of canaries."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from wsserver.canary.guard import Guard
from wsserver.canary.outcomes import OutcomeTable
from wsserver.catalog import Catalog
from wsserver.fleet.census import Viewer
from wsserver.fleet.fleet import Fleet
from wsserver.prompt.canary import GUARD, RAMP, Arm, Split
from wsserver.results import Receipt
from wsserver.sources.store.moves import WriteOptions
from wsserver.sources.store.store import Store
from wsserver.writes.checks import checks_for
from wsserver.writes.writer import Writer


class Node:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.fleet = Fleet(self._collect_renders, self.why_unsaved)
        self.guard = Guard(self._collect_renders)
        catalog.on_snapshot += [self.fleet.use_snapshot, self.guard.use_snapshot]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Follow the source, unless an enclosing `running` already does."""
        source = self.catalog.source
        async with AsyncExitStack() as stack:
            if not self.catalog.is_open:
                await stack.enter_async_context(self.catalog.open())
                await stack.enter_async_context(self.fleet.running(source))
                if isinstance(source, Store):
                    self.guard.start(OutcomeTable(source.database), self.end_canary)
                    await stack.enter_async_context(self.guard.running())
            yield

    async def end_canary(self, split: Split, reason: str) -> Receipt:
        """As the guard, or as its ramp if it has one."""
        options = WriteOptions(author=RAMP if split.plan.shares else GUARD, message=reason)
        checks = checks_for(self.fleet, Viewer())
        return await Writer(self.catalog.writable_store(), options, checks).end_canary(split)

    def why_unsaved(self) -> str | None:
        """If the store did not take this node's last counts of renders, or figures of canaries."""
        return self.fleet.counts.why_unsaved or self.guard.why_unsaved

    def _collect_renders(self) -> None:
        served = []
        for rendered, count in self.catalog.take_rendered():
            if isinstance(rendered, Arm):
                split = rendered.split
                self.guard.add_renders(split.salt, split.since, rendered.side, count)
                rendered = rendered.prompt
            served.append((rendered, count))
        self.fleet.counts.add_served(served)
        for _ in range(len(self.catalog.raised)):
            arm, hashed = self.catalog.raised.popleft()
            self.guard.add_raised(arm.split, arm.side, hashed)
