"""What all the sessions of one server share."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from wsserver.access.keyring import Keyring
from wsserver.protocol.listing import Listing
from wsserver.protocol.methods import METHODS, Method
from wsserver.protocol.rate import RateLimiter
from wsserver.protocol.tally import Tally
from wsserver.protocol.updates import Views
from wsserver.registry.catalog import Catalog

if TYPE_CHECKING:
    from wsserver.protocol.session import Session

# The longest that any one loop of ours keeps the event loop from other work.
TIME_SLICE = 0.002


class Service:
    def __init__(
        self,
        catalog: Catalog,
        *,
        offers_tools: bool = False,
        keyring: Keyring | None = None,
        methods: Mapping[str, Method] = METHODS,
    ) -> None:
        self.catalog = catalog
        self.methods = methods
        self.limits = catalog.limits
        self.offers_tools = offers_tools
        self.keyring = keyring
        self.views = Views(catalog)
        self.listing = Listing(catalog)
        self.completions = RateLimiter(self.limits, "max_completion_rate", "completions")
        self.calls = (
            RateLimiter(self.limits, "rate_limit", "calls") if self.limits.rate_limit else None
        )
        self.tally = Tally()
        # The sessions that have a feed.
        self.followers: set[Session] = set()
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
            for session in list(self.followers):
                session.catch_up()
                if time.monotonic() > pause_at:
                    await asyncio.sleep(0)
                    pause_at = time.monotonic() + TIME_SLICE
