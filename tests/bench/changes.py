"""How soon a change is served, and how soon it is held by clients."""

import asyncio
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median, quantiles
from timeit import repeat

import wsserver
from tests import postgres
from tests.bench import servers
from tests.bench.replicas import holders
from tests.support import ROOT, write

REVIEW = (ROOT / "prompts/code-review.md").read_text()


def library(folder, count, edition=""):
    """Prompts the size of `code-review`, no two alike."""
    for number in range(count):
        path = Path(folder, f"team{number % 100}", f"p{number}.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{REVIEW}\n{number}{edition}\n")
    return folder


def report_time(report, name, samples, limit_ms, statistic=max):
    worst = statistic(samples) * 1000
    note = f"median {median(samples) * 1000:,.1f} ms of {len(samples):,}"
    report.target(name, f"{worst:,.1f} ms", f"under {limit_ms:,} ms", worst < limit_ms, note)


def p99(samples):
    return quantiles(samples, n=100, method="inclusive")[98]


async def until_told(changes, write_once, times):
    samples = []
    await anext(changes)
    for turn in range(times):
        began = time.perf_counter()
        writing = asyncio.ensure_future(write_once(turn))
        await anext(changes)
        samples.append(time.perf_counter() - began)
        await writing
        await asyncio.sleep(0.05)
    await changes.aclose()
    return samples


async def reload(report, settings):
    with tempfile.TemporaryDirectory() as folder:

        async def save(turn):
            write(Path(folder), {"edited.md": f"Edit {turn}"})

        async with (
            servers.running(servers.OURS, library(folder, 100)) as server,
            wsserver.connect(server.url) as client,
        ):
            samples = await until_told(client.changes(), save, 5 * settings.rounds)
    report_time(report, "slowest save to client, 100 prompts", samples, 250)


async def store(report, settings):
    with tempfile.TemporaryDirectory() as scratch, postgres.cluster() as cluster:
        folder = library(f"{scratch}/prompts", settings.prompts)
        locations = {"SQLite": f"{scratch}/store.db", "PostgreSQL": cluster.new_database()}
        for kind, location in locations.items():
            command = [*servers.OURS, "--store", location]
            async with (
                servers.running(command) as server,
                wsserver.connect(server.url, timeout=120) as client,
            ):
                began = time.perf_counter()
                await client.push(folder)
                took, name = since(began), f"{kind}: first push of {settings.prompts:,}"
                report.target(name, f"{took:.1f} s", "under 8 s", took < 8)
            starts = []
            for _ in range(settings.starts):
                began = time.perf_counter()
                async with servers.running(command):
                    starts.append(since(began))
            report_time(report, f"{kind}: slowest start with {settings.prompts:,}", starts, 5000)
            await _publishing(report, kind, command, settings)


async def _publishing(report, kind, command, settings):
    times = 5 * settings.rounds
    async with AsyncExitStack() as stack:

        async def node():
            server = await stack.enter_async_context(servers.running(command))
            return await stack.enter_async_context(wsserver.connect(server.url))

        writer, samples = await node(), []
        # As on a server in use, which must also work out what to tell its watchers.
        await writer.replica()

        async def publish(turn):
            began = time.perf_counter()
            await writer.publish("team1/p1", f"{REVIEW}{began}")
            samples.append(since(began))

        for turn in range(times):
            await publish(turn)
        report_time(report, f"{kind}: slowest publish among {settings.prompts:,}", samples, 100)
        if kind == "PostgreSQL":
            elsewhere = await until_told((await node()).changes(), publish, times)
            report_time(report, f"{kind}: slowest publish to another node", elsewhere, 100)


async def replicas(report, settings):
    with tempfile.TemporaryDirectory() as scratch:
        async with AsyncExitStack() as stack:
            server = await stack.enter_async_context(
                servers.running(servers.OURS, "--store", f"{scratch}/store.db")
            )
            writer = await stack.enter_async_context(wsserver.connect(server.url))
            await writer.push(ROOT / "prompts")
            _rendering(report, await writer.replica(), settings.renders)
            held = await stack.enter_async_context(holders(server.url, settings.replicas))
            samples = []
            for turn in range(3 * settings.rounds):
                await held.expect(f"Turn {turn}")
                began = time.monotonic()
                await writer.publish("code-review", f"{REVIEW}\nTurn {turn}")
                samples += [moment - began for moment in await held.moments()]
                await asyncio.sleep(0.1)
    report_time(report, f"publish to {settings.replicas:,} replicas, p99", samples, 250, p99)


def _rendering(report, replica, times):
    arguments = {"text": "An article of about a kilobyte. " * 32}
    runs = repeat(lambda: replica.render("summarize", arguments).text, number=times, repeat=9)
    micros = median(runs) / times * 1e6
    report.target("replica.render of summarize", f"{micros:.1f} µs", "under 10 µs", micros < 10)


def since(moment):
    return time.perf_counter() - moment
