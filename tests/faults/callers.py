"""The pushes, rollbacks, canaries and costly reads that go on during a run."""

import asyncio
import json
import time
from contextlib import contextmanager, suppress
from itertools import count

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

import wsserver
from tests.faults.history import Rollback
from tests.support import request, write

NAMES = ("a", "b", "c")
# In each write's message, so that a link to the database can tell when one is passing.
WRITE_MARKER = "a write of the fault run"
PAUSE_SECONDS = 1.5
# With a limit so wide that one round of reports is proof.
RAMP = {"ramp": [25, 30, 40, 50], "hold": 1, "limits": ["failures<+30"]}


class Callers:
    def __init__(self, history, folder, chance):
        self._history, self._folder, self._chance = history, folder, chance
        self._turns = count()
        self.is_stopping = False

    async def publish_a_prompt_that_is_slow_to_compare(self, node):
        async with wsserver.connect(node.door.url) as client:
            for edit in ("old", "new"):
                text = "".join(f"same\n{edit} {number % 7}\n" for number in range(950))
                await client.publish("long", text, label="staging")

    async def push(self, node):
        """Every prompt changes, so that half of a revision would show."""
        title = f"turn {next(self._turns)}"
        files = {f"{name}.md": f"---\ndescription: {title}\n---\n{title}\n{name}" for name in NAMES}
        # Some updates span several frames.
        files["a.md"] += "x" * (300_000 if self._chance.random() < 0.1 else 1000)
        folder = write(self._folder / node.name, files)
        async with wsserver.connect(node.door.url) as client:
            await client.push(folder, overwrite=True, message=WRITE_MARKER)

    async def keep_pushing(self, node):
        while await self._goes_on():
            with self._riding_out_faults():
                await self.push(node)

    async def publish_for_canaries(self, node, label):
        title = f"turn {next(self._turns)}"
        async with wsserver.connect(node.door.url) as client:
            await client.publish("d", f"---\ndescription: {title}\n---\n{title}", label=label)

    async def keep_running_canaries(self, node):
        """The two nodes' callers get in each other's way, which is refused."""
        while await self._goes_on():
            with self._riding_out_faults():
                async with wsserver.connect(node.door.url) as client:
                    await self._step_canary(client, node)

    async def _step_canary(self, client, node):
        running = await _running_canary(client)
        if not running:
            await self.publish_for_canaries(node, "staging")
            await client.promote("d@staging", "production", **self._plan(), message=WRITE_MARKER)
            return
        candidate, draw = f"d@{running['version']}", self._chance.random()
        if "ramp" in running and self._chance.random() < 0.85:
            await self._tend_ramp(client, candidate, running["ramp"].get("paused"))
        elif draw < 0.5:
            percent = self._chance.choice([15, 40, 60, 100])
            await client.promote(candidate, "production", percent=percent, message=WRITE_MARKER)
        elif draw < 0.7:
            await client.rollback("d", message=WRITE_MARKER)
        else:
            # Only the candidate fails, so the guard ends it.
            for key in range(60):
                result = await client.get("d", key=key)
                client.report(result, ok=result.version != running["version"])

    def _plan(self):
        keys = {"keys": self._chance.sample(range(8), 3)}
        return self._chance.choice([{"percent": 30}, keys, RAMP, RAMP | keys, RAMP | keys])

    async def _tend_ramp(self, client, candidate, is_paused):
        if is_paused:
            await client.promote(candidate, "production", **RAMP, message=WRITE_MARKER)
        elif self._chance.random() < 0.1:
            await client.pause("d", message=WRITE_MARKER)
        else:
            await _report_successes(client)

    async def finish_a_ramp(self, node):
        """The one that the faults have left, or else a new one. Only reports move it."""
        while True:
            with self._riding_out_faults():
                async with wsserver.connect(node.door.url) as client:
                    running = await _running_canary(client)
                    if not running:
                        await self.publish_for_canaries(node, "staging")
                    candidate = f"d@{running['version'] if running else 'staging'}"
                    await client.promote(candidate, "production", **RAMP, overwrite=True)
                    while await _running_canary(client):
                        await _report_successes(client)
                        await asyncio.sleep(0.5)
                    return
            await asyncio.sleep(0.5)

    async def keep_rolling_back(self, node):
        while await self._goes_on():
            rollback = Rollback(node.name, time.time(), time.time())
            self._history.rollbacks.append(rollback)
            try:
                rollback.receipt = await self._roll_back(node, self._chance.choice(NAMES))
            except wsserver.WsserverError as error:
                if "has no earlier version" not in error.message:
                    rollback.refusal = repr(error)
            finally:
                rollback.until = time.time()

    async def _roll_back(self, node, name):
        while True:
            with suppress(wsserver.Unavailable):
                async with wsserver.connect(node.door.url) as client:
                    # It often follows another, and so goes further back.
                    return await client.rollback(name, message=WRITE_MARKER, overwrite=True)
            await asyncio.sleep(0.25)

    @contextmanager
    def _riding_out_faults(self):
        """No fault excuses an internal error."""
        try:
            yield
        except wsserver.InternalError as error:
            self._history.crashes.append(f"A write failed: {error}")
        except wsserver.WsserverError:
            pass

    async def _goes_on(self):
        await asyncio.sleep(self._chance.uniform(0, PAUSE_SECONDS))
        return not self.is_stopping


async def _running_canary(client):
    return (await client.history("d", limit=1))["canaries"].get("production")


async def _report_successes(client):
    replica = await client.replica()
    for key in range(600):
        client.report(replica.render("d", key=key), ok=True)


async def read_greedily(node):
    """Whether the node was there to be asked."""
    calls = [
        *[("wsserver/diff", {"from": "long@1", "to": "long@2"})] * 64,
        *[("wsserver/pull", {"cursor": ":999999"})] * 36,
    ]
    batch = [request(method, params, number) for number, (method, params) in enumerate(calls)]
    with suppress(OSError, WebSocketException):
        async with connect(node.door.url, proxy=None, max_size=None) as socket:
            await socket.send(json.dumps(batch))
            with suppress(TimeoutError, WebSocketException):
                await asyncio.wait_for(socket.recv(), 20)
            return True
    return False
