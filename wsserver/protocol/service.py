"""What all the sessions of one server share."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import Protocol

from wsserver.access.live import Access
from wsserver.evaluation.models import Models
from wsserver.evaluation.runner import Runner
from wsserver.limits import RateLimiter
from wsserver.node import Node
from wsserver.protocol.listing import Listing
from wsserver.protocol.metrics import CallMetrics
from wsserver.protocol.ramps import Ramps
from wsserver.protocol.views import Views
from wsserver.tasks import in_background, paced
from wsserver.webhooks.webhooks import Webhooks

# A failed check of the source is not reported at once, as the next one often succeeds.
TOLERATED_FAILURE_SECONDS = 3.0
# Past this, a check that has not even ended is a problem.
OVERDUE_SECONDS = 8.0
SMALL_MESSAGE_BYTES = 128 * 1024


class Subscriber(Protocol):
    def send_updates(self) -> bool: ...


class Service:
    def __init__(
        self,
        node: Node,
        *,
        offers_tools: bool = False,
        access: Access | None = None,
        webhooks: Webhooks | None = None,
        models: Iterable[str] = (),
    ) -> None:
        self.node = node
        self.catalog = catalog = node.catalog
        self.limits = catalog.limits
        # A longer message is counted, decoded and answered in separate turns of the event loop.
        self.small_message_bytes = min(SMALL_MESSAGE_BYTES, self.limits.max_message_values)
        self.offers_tools = offers_tools
        self.access = access or Access(catalog.source)
        self.webhooks = webhooks or Webhooks(catalog.source)
        self.runner = Runner(Models(models, self.limits), self.limits)
        self.ramps = Ramps(node, self.access, self.runner.models)
        self.views = Views(catalog)
        self.listing = Listing(catalog)
        self.completions = RateLimiter(self.limits, "max_completion_rate", "completions")
        self.calls = (
            RateLimiter(self.limits, "rate_limit", "calls") if self.limits.rate_limit else None
        )
        self.metrics = CallMetrics()
        # The sessions that have a feed.
        self.subscribers: set[Subscriber] = set()
        # Set when the server starts to shut down, which ends every subscription.
        self.closing = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        changed = asyncio.Event()
        loop = asyncio.get_running_loop()

        def on_change() -> None:
            # A program may add a prompt from any thread.
            loop.call_soon_threadsafe(changed.set)

        self.views.on_ready = changed.set
        async with (
            self.node.running(),
            self.access.running(),
            self.webhooks.running(self.catalog.listeners),
            in_background("Running the ramps", self.ramps.run),
        ):
            self.catalog.listeners.add(on_change)
            try:
                async with in_background("Sending changes", partial(self._announce, changed)):
                    yield
            finally:
                self.catalog.listeners.discard(on_change)
                await self.runner.close()

    def source_problem(self) -> str | None:
        """Why this node may not have the newest prompts."""
        freshness = self.catalog.source.freshness()
        if freshness.problem and freshness.age > TOLERATED_FAILURE_SECONDS:
            return freshness.problem
        if freshness.age > OVERDUE_SECONDS:
            return f"The server is overdue in reading its {self.catalog.source.kind}"
        return None

    async def _announce(self, changed: asyncio.Event) -> None:
        while True:
            changed.clear()
            async for session in paced(list(self.subscribers)):
                session.send_updates()
            await changed.wait()
