"""What 10,000 idle hosts cost, and how long one change takes to reach them all."""

import asyncio
import tempfile
import time
from contextlib import AsyncExitStack
from statistics import median

from picows import WSMsgType

from tests.bench import servers
from tests.bench.load import Initialized, open_connection
from tests.support import encode, get, request


class Host(Initialized):
    def __init__(self, crowd):
        super().__init__()
        self.crowd = crowd
        self.answered = asyncio.Event()

    async def ask(self, message):
        self.answered.clear()
        self.transport.send(WSMsgType.TEXT, encode(message))
        await self.answered.wait()

    def on_message(self, message):
        if message.get("method") == "notifications/prompts/list_changed":
            self.crowd.untold.remove(self)
            if not self.crowd.untold:
                self.crowd.all_told.set()
        else:
            assert "result" in message, message
            self.answered.set()


class Crowd:
    def __init__(self):
        self.hosts = []
        self.untold = set()
        self.all_told = asyncio.Event()

    async def grow(self, server, count):
        async def join():
            self.hosts.append(host := await open_connection(server.url, Host(self)))
            await host.ask(request("prompts/list"))

        for _ in range(count // 100):
            await asyncio.gather(*(join() for _ in range(100)))

    async def time_to_hear(self, change):
        self.untold = set(self.hosts)
        self.all_told.clear()
        began = time.perf_counter()
        await asyncio.gather(self.hosts[0].ask(change), self.all_told.wait())
        return time.perf_counter() - began


async def _one_turn(command, change, hosts):
    async with AsyncExitStack() as stack:
        server, crowd = await stack.enter_async_context(servers.running(command)), Crowd()
        await crowd.grow(server, 100)
        before = server.resident_bytes()
        await crowd.grow(server, hosts - 100)
        each = (server.resident_bytes() - before) / (hosts - 100)
        times = [await crowd.time_to_hear(change(number)) for number in range(5)]
        for host in crowd.hosts:
            host.close()
    return each / 1024, median(times)


async def idle(report, settings):
    ours, theirs = [], []
    for _ in range(settings.idle_turns):
        with tempfile.TemporaryDirectory() as scratch:
            ours.append(
                await _one_turn(
                    [*servers.OURS, "--store", f"{scratch}/store.db"],
                    lambda n: request("wsserver/publish", {"name": "p", "text": f"Edit {n}"}),
                    settings.hosts,
                )
            )
        theirs.append(await _one_turn(servers.MCP1, lambda n: get("announce"), settings.hosts))
    (size, delay), (peer_size, peer_delay) = (
        map(median, zip(*x, strict=True)) for x in (ours, theirs)
    )
    note = f"mcp 1.x {peer_size:.0f} KiB"
    report.target("an idle connection", f"{size:.1f} KiB", "at most 35 KiB", size <= 35, note)
    ratio = median(mine[1] / peer[1] for mine, peer in zip(ours, theirs, strict=True))
    note = f"{delay * 1000:,.0f} ms against {peer_delay * 1000:,.0f} ms"
    report.target(
        "a change told to all / mcp 1.x", f"{ratio:.2f}x", "at most 1/3", ratio <= 1 / 3, note
    )
