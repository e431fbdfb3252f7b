"""Sums what a client renders and reports, and tells the server about once a second."""

import asyncio
import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Generator
from contextlib import suppress
from itertools import islice
from typing import Any

from wsserver.client.channel import Channel
from wsserver.client.connection import Connection
from wsserver.client.outcomes import Outcome, Sums, UnsentOutcomes
from wsserver.errors import Forbidden, InvalidArguments, WsserverError
from wsserver.prompt.canary import Arm
from wsserver.prompt.model import Prompt
from wsserver.protocol import spec

logger = logging.getLogger("wsserver")

REPORT_SECONDS = 1.0
# A failure is sent sooner, so that the guard can end a bad canary. This short wait lets a burst of
# failures share one report.
FAILURE_DELAY_SECONDS = 0.1
# How long a client that is closing waits for a server's first answer, and then for each next one.
LAST_REPORT_SECONDS = 1.0
BUSY_SERVER_SECONDS = 10.0
# Few enough for a server whose limit on a message has been set low.
ENTRIES_PER_REPORT = 200


class OptionalAwait:
    """What `Client.report` returns, so that a program may await it like the other methods."""

    def __await__(self) -> Generator[None, None, None]:
        yield from ()


class Reporter:
    """Holds the counts and keys that are not yet sent. It never holds a prompt's arguments."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """A forked child calls this too, since its parent reports what was counted before."""
        # Any thread adds to it. It is a plain increment, since every render pays for it.
        self.rendered: defaultdict[Prompt | Arm[Prompt], int] = defaultdict(int)
        self._renders: Counter[tuple[str, str]] = Counter()
        self._sides: Counter[tuple[str, int, str]] = Counter()
        self._outcomes = UnsentOutcomes()
        # Whether one has been added since the last attempt to send.
        self._has_failure = False
        # Held only to change the outcomes, which any thread adds to.
        self._lock = threading.Lock()
        self._sending = asyncio.Lock()
        self._is_due = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._warnings: set[str] = set()
        self._closing: asyncio.Timeout | None = None

    def add(self, outcome: Outcome, sums: Sums, *, is_closed: bool) -> None:
        if is_closed:
            self._warn_once("The client is closed, so reports are lost")
            return
        with self._lock:
            self._outcomes.add(outcome, sums)
        if self._outcomes.is_sampling:
            self._warn_once("Too many reports are unsent, so those of some keys are dropped")
        if outcome.ok is not False or self._has_failure:
            return
        self._has_failure = True
        if self._loop:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._is_due.set)

    def add_raised(self, arm: Arm[Prompt], label: str, key: str) -> None:
        """A render in a canary that raised is a call that failed."""
        self.rendered[arm] += 1
        if (version := arm.prompt.version) is not None:
            self.add(Outcome(arm.prompt.name, version, label, key, False), [1], is_closed=False)

    async def keep_reporting(self, connection: Connection) -> None:
        self._loop, self._is_due = asyncio.get_running_loop(), asyncio.Event()
        while True:
            if not self._has_failure:
                timer = self._loop.call_later(REPORT_SECONDS, self._is_due.set)
                try:
                    await self._is_due.wait()
                finally:
                    timer.cancel()
            if self._has_failure:
                await asyncio.sleep(FAILURE_DELAY_SECONDS)
            self._is_due.clear()
            await self._report(connection)

    async def report_before_closing(self, connection: Connection) -> None:
        """It goes on for as long as the server answers."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(LAST_REPORT_SECONDS) as self._closing:
                    await self._report(connection)
        finally:
            self._closing = None
        with self._lock:
            lost = self._outcomes.reports
        if lost:
            self._warn_once(f"The client is closing with reports that it could not send: {lost:,}")

    async def _report(self, connection: Connection) -> None:
        """Counts whose reply is lost are sent again: too few would make a prompt look unused."""
        self._has_failure = False
        if not (self.rendered or self._renders or self._sides or self._outcomes):
            return
        async with self._sending:
            rendered, self.rendered = self.rendered, defaultdict(int)
            # A copy, since a rendering in a thread may have taken the old one.
            for prompt, count in [*rendered.items()]:
                if isinstance(prompt, Arm):
                    self._sides[prompt.split.salt, prompt.split.since, prompt.side] += count
                    prompt = prompt.prompt
                self._renders[prompt.name, prompt.digest] += count
            if connection.is_connected:
                with suppress(WsserverError):
                    await connection.run(self._send, is_repeatable=spec.REPORT.is_repeatable)

    async def _send(self, channel: Channel) -> None:
        """Sends only as many as there were at the start, so that it ends in a busy program."""
        # Outcomes go last, so that the server never has a failure without its render.
        await self._send_counts(channel, "renders", self._renders)
        await self._send_counts(channel, "sides", self._sides)
        for _ in range(0, len(self._outcomes), ENTRIES_PER_REPORT):
            with self._lock:
                some = self._outcomes.take(ENTRIES_PER_REPORT)
            try:
                await self._call(channel, "outcomes", [each.as_entry(sums) for each, sums in some])
            except BaseException:
                with self._lock:
                    self._outcomes.put_back(some)
                raise

    async def _send_counts(self, channel: Channel, param: str, unsent: Counter[Any]) -> None:
        while some := dict(islice(unsent.items(), ENTRIES_PER_REPORT)):
            await self._call(channel, param, [[*entry, count] for entry, count in some.items()])
            for entry in some:
                del unsent[entry]

    async def _call(self, channel: Channel, param: str, entries: list[list[object]]) -> None:
        try:
            reported = await channel.call(spec.REPORT.name, {param: entries})
            for each in reported.get("unknown", ()):
                self._warn_once(f"Unknown version: {each}, so its reports are lost")
        except (Forbidden, InvalidArguments) as refusal:
            self._warn_once(f"The server does not count this client's reports. {refusal.message}")
        if self._closing and not self._closing.expired():
            self._closing.reschedule(asyncio.get_running_loop().time() + BUSY_SERVER_SECONDS)

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            logger.warning("%s", message)
