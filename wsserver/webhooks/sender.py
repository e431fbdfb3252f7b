"""Delivers one webhook's outbox to its receiver, an event at a time."""

import asyncio
import logging
import random
from contextlib import suppress
from http import HTTPStatus

from wsserver.errors import Unavailable
from wsserver.tasks import in_background
from wsserver.webhooks.event import event_of
from wsserver.webhooks.outbox import Entry, Outbox
from wsserver.webhooks.receiver import Receiver

logger = logging.getLogger("wsserver")

# A new revision wakes the sender. This is for a lease that another node gives up or loses.
POLL_SECONDS = 1.0
# Several times within a lease, so that one slow renewal does not lose it.
RENEW_SECONDS = 3.0
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300.0


class Sender:
    def __init__(self, receiver: Receiver, outbox: Outbox) -> None:
        self.name = receiver.name
        self.deliveries = 0
        self.failures = 0
        self.outbox = outbox
        self._receiver = receiver
        self._changed = asyncio.Event()
        # The wait after the last failure, until this node or another delivers that revision.
        self._backoff = 0.0
        self._is_gone = False
        self._database_problem: str | None = None

    def revisions_behind(self, head: int) -> int:
        return max(head - self.outbox.cursor.revision, 0)

    def wake(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        """Runs until cancelled, and may then still hold the lease."""
        while True:
            self._changed.clear()
            try:
                await self._deliver_all()
            except Unavailable as error:
                if error.message != self._database_problem:
                    logger.warning("Webhook %s is waiting. %s", self.name, error.message)
                self._database_problem = error.message
            else:
                self._database_problem = None
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._changed.wait()

    async def _deliver_all(self) -> None:
        # Each try claims anew, so that none follows a lost lease or a restore.
        while not self._is_gone:
            claim = await self.outbox.claim()
            if claim.lost:
                logger.warning(
                    "Webhook %s had reached revision %d of a history that was replaced, as after "
                    "a restore. It goes on after revision %d.",
                    *(self.name, claim.lost.revision, self.outbox.cursor.revision),
                )
            if claim.entry is None:
                self._backoff = 0.0
                return
            async with in_background(f"Webhook {self.name}'s lease", self._keep_lease):
                await self._try(claim.entry)
        await self.outbox.release()
        await self.outbox.refresh()

    async def _keep_lease(self) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            with suppress(Unavailable):
                await self.outbox.renew()

    async def _try(self, entry: Entry) -> None:
        """Post once. After a failure, also wait until the next try is due."""
        revision = entry.cursor.revision
        failure = await self._receiver.post(event_of(entry))
        if failure is None:
            self.outbox.mark_delivered(entry)
            self.deliveries += 1
            if self._backoff:
                logger.info("Webhook %s is back, and took revision %d", self.name, revision)
            self._backoff = 0.0
            return
        self.failures += 1
        if failure.status == HTTPStatus.GONE:
            self._is_gone = True
            logger.error(
                "Webhook %s answered 410 Gone, so this node posts no more to it. Remove it, or "
                "restart the node to go on from revision %d.",
                *(self.name, revision),
            )
            return
        self._backoff = min(self._backoff * 2 or FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
        wait = max(self._backoff * random.uniform(0.8, 1), failure.retry_after)
        wait = min(wait, LONGEST_WAIT_SECONDS)
        logger.warning(
            "Webhook %s did not take revision %d: %s. Trying again in %.3g s.",
            *(self.name, revision, failure.reason, wait),
        )
        await asyncio.sleep(wait)
