"""The Python and the JavaScript client behind one interface, for the scenarios they share."""

import asyncio
import json
from collections import defaultdict
from contextlib import asynccontextmanager
from datetime import datetime
from itertools import count
from typing import NamedTuple

import wsserver
from tests.support import ROOT, node, process


class Described(NamedTuple):
    """What a replica says of itself."""

    label: str
    revision: int
    is_live: bool
    stale_since: datetime | None
    stale_reason: str | None
    names: list
    needs_server: list


class PythonReplica:
    def __init__(self, replica):
        self.replica = replica

    async def text(self, name, arguments=None, key=None):
        return self.replica.render(name, arguments, key=key).text

    async def describe(self):
        it = self.replica
        liveness = it.is_live, it.stale_since, it.stale_reason
        names = [prompt.name for prompt in it.list()]
        return Described(it.label, it.revision, *liveness, names, it.needs_server)

    async def when_live(self, timeout):
        return await self.replica.when_live(timeout=timeout)

    async def close(self):
        self.replica.close()


class JavaScriptReplica:
    def __init__(self, driver, number):
        self.driver, self.number = driver, number

    async def text(self, name, arguments=None, key=None):
        return (await self.driver.call("render", self.number, name, arguments, key))["text"]

    async def describe(self):
        described = Described(*await self.driver.call("describe", self.number))
        since = described.stale_since
        return described._replace(stale_since=since and datetime.fromisoformat(since))

    async def when_live(self, timeout):
        return await self.driver.call("whenLive", self.number, timeout * 1000)

    async def close(self):
        await self.driver.call("closeReplica", self.number)


class Python:
    def __init__(self, client):
        self.client = client

    async def text(self, name, arguments=None, key=None):
        return (await self.client.get(name, arguments, key=key)).text

    async def batch(self, gets, key=None):
        return [
            getattr(each, "text", type(each).__name__)
            for each in await self.client.batch(gets, key=key)
        ]

    async def publish(self, name, text):
        return await self.client.publish(name, text)

    async def rollback(self, name):
        return await self.client.rollback(name)

    async def replica(self, **options):
        return PythonReplica(await self.client.replica(**options))

    async def from_bundle(self, path, **options):
        return PythonReplica(wsserver.from_bundle(path, **options))

    def changes(self, label="production"):
        changes = self.client.changes(label)

        async def next_change():
            change = await anext(changes)
            return [prompt.name for prompt in change.put], change.deleted, change.reset

        return next_change


class JavaScript:
    def __init__(self, child):
        self.child = child
        self.ids = count()
        self.events = defaultdict(asyncio.Queue)

    async def read(self):
        while line := await self.child.stdout.readline():
            event = json.loads(line)
            self.events[event["id"]].put_nowait(event)

    def begin(self, method, *args):
        """Returns the async function that gives the next of the method's results."""
        key = next(self.ids)
        command = {"id": key, "method": method, "args": args}
        self.child.stdin.write(json.dumps(command).encode() + b"\n")

        async def next_value():
            event = await self.events[key].get()
            if event.get("error") == "TypeError":
                raise TypeError(event["message"])
            if "error" in event:
                raise getattr(wsserver, event["error"])(
                    event["message"], code=event.get("code"), data=event.get("data")
                )
            return event["value"]

        return next_value

    async def call(self, method, *args):
        return await self.begin(method, *args)()

    async def text(self, name, arguments=None, key=None):
        return (await self.call("get", name, arguments or {}, {"key": key}))["text"]

    async def batch(self, gets, key=None):
        replies = await self.call("batch", gets, {"key": key})
        return [each.get("text") or each["error"] for each in replies]

    async def publish(self, name, text):
        return await self.call("publish", name, text)

    async def rollback(self, name):
        return await self.call("rollback", name)

    async def replica(self, **options):
        given = {name: str(value) for name, value in options.items()}
        return JavaScriptReplica(self, await self.call("replica", given))

    async def from_bundle(self, path, **options):
        return JavaScriptReplica(self, await self.call("fromBundle", str(path), options))

    def changes(self, label="production"):
        next_value = self.begin("watch", label)

        async def next_change():
            change = await next_value()
            return [prompt["name"] for prompt in change["put"]], change["deleted"], change["reset"]

        return next_change


@asynccontextmanager
async def python(url, **options):
    async with wsserver.connect(url, **options) as client:
        yield Python(client)


@asynccontextmanager
async def javascript(url, token=None, **seconds):
    options = {"token": token, **{key: value * 1000 for key, value in seconds.items()}}
    async with process(*node(), ROOT / "tests/node/driver.js", url, json.dumps(options)) as child:
        driver = JavaScript(child)
        reading = asyncio.create_task(driver.read())
        try:
            yield driver
        finally:
            reading.cancel()
            await asyncio.wait([reading])
