"""What all the sessions of one server share."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from wsserver.access.tokens import Keyring
from wsserver.limits import RateLimiter
from wsserver.protocol.feeds import Views
from wsserver.protocol.listing import Listing
from wsserver.protocol.metrics import CallMetrics
from wsserver.registry import Catalog
from wsserver.tasks import TIME_SLICE


class Subscriber(Protocol):
    def send_updates(self) -> None: ...


class Service:
    def __init__(
        self,
        catalog: Catalog,
        *,
        offers_tools: bool = False,
        keyring: Keyring | None = None,
    ) -> None:
        self.catalog = catalog
        self.limits = catalog.limits
        self.offers_tools = offers_tools
        self.keyring = keyring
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

        async with self.catalog.open():
            self.catalog.listeners.add(on_change)
            announcing = asyncio.create_task(self._announce(changed))
            try:
                yield
            finally:
                self.catalog.listeners.discard(on_change)
                announcing.cancel()
                await asyncio.wait([announcing])

    async def _announce(self, changed: asyncio.Event) -> None:
        while await changed.wait():
            changed.clear()
            pause_at = time.monotonic() + TIME_SLICE
            for session in list(self.subscribers):
                session.send_updates()
                if time.monotonic() > pause_at:
                    await asyncio.sleep(0)
                    pause_at = time.monotonic() + TIME_SLICE
