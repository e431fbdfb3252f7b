"""All the webhooks of one node: their settings, and their start and stop."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from wsserver.errors import SetupError, Unavailable
from wsserver.sources.base import Source
from wsserver.sources.store.store import Store
from wsserver.tasks import in_background
from wsserver.webhooks.outbox import Outbox
from wsserver.webhooks.receiver import Receiver
from wsserver.webhooks.sender import Sender
from wsserver.webhooks.signing import key_of

logger = logging.getLogger("wsserver")

# For the database, in all. A lease that is not given up in this time runs out by itself.
STOP_SECONDS = 2.0


class Webhooks:
    def __init__(self, source: Source, urls: Iterable[str] = (), secret: str | None = None) -> None:
        """Raises SetupError, which quotes neither a URL nor the secret."""
        if isinstance(urls, str):
            raise SetupError("webhooks takes a list of URLs, not one string")
        self.senders: list[Sender] = []
        key = None if secret is None else key_of(secret)
        self._is_signed = key is not None
        receivers: dict[str, Receiver] = {}
        for position, url in enumerate(urls, 1):
            receiver = Receiver(position, url, key)
            receivers.setdefault(receiver.id, receiver)
        for receiver in receivers.values():
            if not isinstance(source, Store):
                raise SetupError("--webhook needs a store, whose history it posts; use --store")
            self.senders.append(Sender(receiver, Outbox(source.database, receiver.id)))

    @asynccontextmanager
    async def running(self, listeners: set[Callable[[], None]]) -> AsyncIterator[None]:
        """By the start of the block, the store has recorded where each webhook starts.

        Leaving it abandons the posts in progress, whose events are later sent again.
        """
        loop = asyncio.get_running_loop()

        def on_change() -> None:
            for sender in self.senders:
                # Any thread may call a listener.
                loop.call_soon_threadsafe(sender.wake)

        for sender in self.senders:
            await self._open(sender)
        listeners.add(on_change)
        try:
            async with AsyncExitStack() as stack:
                for sender in self.senders:
                    await stack.enter_async_context(
                        in_background(f"Webhook {sender.name}", sender.run)
                    )
                yield
        finally:
            listeners.discard(on_change)
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(STOP_SECONDS):
                    for sender in self.senders:
                        await sender.outbox.release()

    async def _open(self, sender: Sender) -> None:
        try:
            await sender.outbox.open()
        except Unavailable as error:
            raise SetupError(f"Cannot start webhook {sender.name}. {error.message}") from None
        logger.info(
            "Webhook %s gets the revisions after %d, %s",
            sender.name,
            sender.outbox.cursor.revision,
            "signed" if self._is_signed else "unsigned: there is no --webhook-secret",
        )
