"""Sums what a client renders and reports, and tells the server about once a second."""

import asyncio
import logging
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Generator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from wsserver.client.channel import Channel
from wsserver.client.connection import Connection
from wsserver.errors import Forbidden, InvalidArguments, WsserverError
from wsserver.prompt.canary import Arm, Key, as_key
from wsserver.prompt.model import Prompt, Result
from wsserver.prompt.names import is_name, is_version
from wsserver.protocol import spec

logger = logging.getLogger("wsserver")

REPORT_SECONDS = 1.0
# A failure is sent sooner, so that the guard can end a bad canary. This short wait lets a burst of
# failures share one report.
FAILURE_DELAY_SECONDS = 0.1
# How long a client that is closing waits for its last report.
LAST_REPORT_SECONDS = 1.0
# Few enough for a server whose limit on a message has been set low.
ENTRIES_PER_REPORT = 200
# Successes and failures each have this limit, so that successes cannot crowd out failures.
MAX_UNSENT_OUTCOMES = 10_000


class Outcome(NamedTuple):
    name: str
    version: int
    label: str | None
    key: str | None
    ok: bool


def outcome_of(rendered: Result | str, ok: bool, key: Key | None) -> Outcome | None:
    """None for a prompt that has no versions, and so no canary."""
    if not _is_boolean(ok):
        raise InvalidArguments(f"A report's ok is True or False, not {type(ok).__name__}")
    if isinstance(rendered, Result):
        given = as_key(rendered.key if key is None else key)
        name, version, label = rendered.name, rendered.version, rendered.label
        return None if version is None else Outcome(name, version, label, given, bool(ok))
    name, _, number = rendered.partition("@") if isinstance(rendered, str) else ("", "", "")
    if not (is_name(name) and is_version(number)):
        raise InvalidArguments("A report takes a result, or a version that was rendered: greet@7")
    return Outcome(name, int(number), None, as_key(key), bool(ok))


def _is_boolean(value: object) -> bool:
    """A comparison of numpy's numbers, such as `score > 0.5`, gives a type of its own."""
    numpy = sys.modules.get("numpy")
    return isinstance(value, (bool, getattr(numpy, "bool_", bool)))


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
        self._successes: Counter[Outcome] = Counter()
        self._failures: Counter[Outcome] = Counter()
        # Held only to change or copy the counters of outcomes, which any thread adds to.
        self._lock = threading.Lock()
        self._sending = asyncio.Lock()
        self._is_due = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._warnings: set[str] = set()

    def add(self, outcome: Outcome, *, is_closed: bool) -> None:
        if is_closed:
            self._warn_once("The client is closed, so reports are lost")
            return
        unsent = self._successes if outcome.ok else self._failures
        with self._lock:
            is_first, has_room = not unsent, outcome in unsent or len(unsent) < MAX_UNSENT_OUTCOMES
            if has_room:
                unsent[outcome] += 1
        if not has_room:
            self._warn_once(f"Over {MAX_UNSENT_OUTCOMES:,} reports are unsent, so more are dropped")
        elif is_first and not outcome.ok and self._loop:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._is_due.set)

    def add_raised(self, arm: Arm[Prompt], label: str, key: str) -> None:
        """A render in a canary that raised is a call that failed."""
        self.rendered[arm] += 1
        if (version := arm.prompt.version) is not None:
            self.add(Outcome(arm.prompt.name, version, label, key, False), is_closed=False)

    async def keep_reporting(self, connection: Connection) -> None:
        self._loop, self._is_due = asyncio.get_running_loop(), asyncio.Event()
        while True:
            if not self._failures:
                timer = self._loop.call_later(REPORT_SECONDS, self._is_due.set)
                try:
                    await self._is_due.wait()
                finally:
                    timer.cancel()
            if self._failures:
                await asyncio.sleep(FAILURE_DELAY_SECONDS)
            self._is_due.clear()
            await self._report(connection)

    async def report_before_closing(self, connection: Connection) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_REPORT_SECONDS):
                await self._report(connection)
        if self._successes or self._failures:
            self._warn_once("The client is closing with reports that it could not send")

    async def _report(self, connection: Connection) -> None:
        """Counts whose reply is lost are sent again: too few would make a prompt look unused."""
        if not (self.rendered or self._renders or self._sides or self._successes or self._failures):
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
        # Failures go last, so that the server never has a failure without its render.
        await self._send_all(channel, "renders", self._renders)
        await self._send_all(channel, "sides", self._sides)
        await self._send_all(channel, "outcomes", self._successes)
        await self._send_all(channel, "outcomes", self._failures)

    async def _send_all(self, channel: Channel, param: str, unsent: Counter[Any]) -> None:
        """Sends only as many as there were at the start, so that it ends in a busy program."""
        for _ in range(0, len(unsent), ENTRIES_PER_REPORT):
            with self._lock:
                some = dict(islice(unsent.items(), ENTRIES_PER_REPORT))
            entries = [[*entry, count] for entry, count in some.items()]
            try:
                await channel.call(spec.REPORT.name, {param: entries})
            except (Forbidden, InvalidArguments) as refusal:
                self._warn_once(
                    f"The server does not count this client's reports. {refusal.message}"
                )
            with self._lock:
                unsent.subtract(some)
                for entry in some:
                    if not unsent[entry]:
                        del unsent[entry]

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            logger.warning("%s", message)
