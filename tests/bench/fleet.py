"""What it costs to know who runs what: in time to confirm, database writes and speed."""

import asyncio
import inspect
import textwrap
import time
from contextlib import AsyncExitStack
from itertools import cycle, islice
from statistics import median
from timeit import timeit

from picows import WSMsgType

import wsserver
from tests import postgres
from tests.bench import servers
from tests.bench.changes import REVIEW, report_time
from tests.bench.load import Initialized, open_connection
from tests.support import ROOT, encode, get, notification, request
from wsserver.access.identity import LOCAL
from wsserver.catalog import Catalog
from wsserver.client.replica import Replica
from wsserver.protocol.methods import ROUTES
from wsserver.protocol.service import Service
from wsserver.protocol.session import Session
from wsserver.registry import node_of

ARGUMENTS = {"text": "An article of about a kilobyte. " * 32}


async def fleet(report, settings):
    with postgres.cluster() as cluster:
        await _confirming(report, cluster, settings)
        few, many = [await _writes(cluster, count, settings) for count in (10, settings.hosts)]
    note = f"{few[1]:,.0f} and {many[1]:,.0f} KiB of log, in {settings.fleet_seconds:g} s"
    name = f"database writes, with 10 and {settings.hosts:,} clients"
    report.target(name, f"{few[0]} and {many[0]}", "no more", many[0] <= few[0], note)
    await _counting(report, settings)


async def two_nodes(stack, store):
    command = [*servers.OURS, "--store", store]
    nodes = [await stack.enter_async_context(servers.running(command)) for _ in range(2)]
    writer = await stack.enter_async_context(wsserver.connect(nodes[0].url))
    await writer.push(ROOT / "prompts")
    return nodes, writer


async def _confirming(report, cluster, settings):
    async with AsyncExitStack() as stack:
        nodes, writer = await two_nodes(stack, cluster.new_database())
        replicas, samples = [], []
        for node in islice(cycle(nodes), settings.replicas):
            client = await stack.enter_async_context(wsserver.connect(node.url))
            replicas.append(await client.replica())
        for turn in range(settings.rounds):
            began = time.perf_counter()
            receipt = await writer.publish("code-review", f"{REVIEW}\nTurn {turn}")
            rollout = await writer.wait(receipt)
            samples.append(time.perf_counter() - began)
            assert rollout["applied"] == settings.replicas, rollout
            assert {replica.revision for replica in replicas} == {receipt["revision"]}
            await asyncio.sleep(settings.seconds * 1.3)
    report_time(
        report, f"{settings.replicas:,} replicas on two nodes confirm, slowest", samples, 1000
    )


class Confirming(Initialized):
    """A named watch that costs the benchmark little, so that one process can hold 10,000."""

    def send(self, message):
        self.transport.send(WSMsgType.TEXT, encode(message))

    def watch(self, number):
        self.id = f"id{number}"
        client = {"id": self.id, "name": "agent", "host": f"host-{number}", "pid": number}
        self.send(request("wsserver/watch", {"contents": False, "client": client}, "watch"))

    def on_message(self, message):
        if message.get("method") == "wsserver/update":
            news = {"id": self.id, "revision": message["params"]["revision"]}
            self.send(notification("wsserver/acknowledge", news))


async def log_position(cluster, store):
    """How many write transactions there have been, this one too, and how many bytes of log."""
    query = "SELECT txid_current(), pg_current_wal_lsn() - '0/0'"
    return [*map(int, (await asyncio.to_thread(cluster.sql, store, query)).split("|"))]


async def _writes(cluster, count, settings):
    """Write transactions, and KiB of PostgreSQL's log, while each client renders and confirms."""
    store = cluster.new_database()

    async def render(digest):
        reported = notification("wsserver/report", {"renders": [["summarize", digest, 1]]})
        while True:
            for start in range(10):
                for client in clients[start::10]:
                    client.send(reported)
                await asyncio.sleep(0.1)

    async with AsyncExitStack() as stack:
        nodes, writer = await two_nodes(stack, store)
        clients = []
        for number, node in enumerate(islice(cycle(nodes), count)):
            clients.append(await open_connection(node.url, Confirming()))
            stack.callback(clients[-1].close)
            clients[-1].watch(number)
        digest = (await writer.get("summarize", ARGUMENTS)).digest
        stack.callback(asyncio.create_task(render(digest)).cancel)
        await asyncio.sleep(settings.fleet_seconds / 5)
        before = await log_position(cluster, store)
        for turn in range(2):
            receipt = await writer.publish("code-review", f"{REVIEW}\nTurn {turn}")
            await asyncio.sleep(settings.fleet_seconds / 2)
        after = await log_position(cluster, store)
        assert (await writer.wait(receipt))["applied"] == count
    return after[0] - before[0] - 1, (after[1] - before[1]) / 1024


def _without_counting(function):
    """The same function, compiled from its source without the line that counts."""
    lines = textwrap.dedent(inspect.getsource(function)).splitlines()
    kept = [line for line in lines if ".rendered[counted] +=" not in line]
    assert len(kept) == len(lines) - 1
    exec("\n".join(kept), function.__globals__, defined := {})
    return defined[function.__name__]


async def _counting(report, settings):
    registry = wsserver.Registry(ROOT / "prompts")
    async with wsserver.serve(registry, port=0) as server, wsserver.connect(server.url) as client:
        replica, message = await client.replica(), encode(get("summarize", **ARGUMENTS))
        session = Session(Service(node_of(registry)), ROUTES, None, LOCAL)
        cases = {
            "a get, without its socket": (Catalog.fill, lambda: session.answer(message)),
            "replica.render": (Replica.render, lambda: replica.render("summarize", ARGUMENTS)),
        }
        for name, (method, work) in cases.items():
            forms, ratios = [_without_counting(method).__code__, method.__code__], []
            for _ in range(10 * settings.rounds):
                times = []
                for method.__code__ in forms:
                    times.append(timeit(work, number=settings.renders // 20))
                ratios.append(times[1] / times[0])
            extra = median(ratios) - 1
            report.target(f"counting slows {name}", f"{extra:.1%}", "under 5%", extra < 0.05)
