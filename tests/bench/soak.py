"""Ten minutes of calls, churn and publishes, and then what is left over."""

import asyncio
import re
import tempfile
import time
from itertools import count
from statistics import median

import wsserver
from tests import wires
from tests.bench import servers
from tests.bench.changes import REVIEW
from tests.bench.load import Load, measure
from tests.bench.workload import Workload
from tests.support import ROOT, encode, request


async def _tasks(server):
    async with wires.http(server) as http, http.session.get(f"{http.url}/metrics") as response:
        return int(
            float(re.search(r"^wsserver_tasks (.*)", await response.text(), re.MULTILINE)[1])
        )


async def _one_cycle(server, writer, number):
    async def replica():
        async with wsserver.connect(server.url) as client:
            await client.replica()

    async def vanish(start):
        async with wires.tcp(server) as (_, socket):
            socket.write(start)
            await asyncio.sleep(0.05)

    watch = encode(request("wsserver/watch"))
    post = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b"
    starts = [wires.UPGRADE, wires.UPGRADE + b"\x81\xfe", b"GET /", post % (len(watch), watch)]
    await asyncio.gather(
        measure(server, Load(connections=8), 0.1),
        measure(server, Load(4, workload=Workload(modern=True), over_http=True), 0.1),
        *(replica() for _ in range(5)),
        *map(vanish, starts * 5),
        *(writer.publish(f"p{n}", f"{REVIEW}{number}") for n in range(3)),
    )
    if number:
        await writer.rollback("p0")


async def soak(report, settings):
    with tempfile.TemporaryDirectory() as scratch:
        async with (
            servers.running(servers.OURS, "--store", f"{scratch}/store.db") as server,
            wsserver.connect(server.url) as writer,
        ):
            await writer.push(ROOT / "prompts")
            await writer.replica()
            await _one_cycle(server, writer, 0)

            async def at_rest():
                await asyncio.sleep(2)
                return server.open_files(), await _tasks(server)

            before, sizes, end = await at_rest(), [], time.monotonic() + settings.soak_seconds
            for number in count(1):
                await _one_cycle(server, writer, number)
                sizes.append(server.resident_bytes() / 2**20)
                # The report needs a cycle for each tenth of the run.
                if time.monotonic() > end and number >= 10:
                    break
            after = await at_rest()

    report.figure("cycles, of 37 connections and 4 writes each", f"{number:,}")
    tenth = len(sizes) // 10
    tenths = [median(sizes[n * tenth : (n + 1) * tenth]) for n in range(10)]
    growth, note = tenths[-1] - tenths[4], "by minute: " + " ".join(f"{n:.0f}" for n in tenths)
    report.target("memory, second half", f"{growth:+.1f} MiB", "under 3 MiB", growth < 3, note)
    for what, first, last in zip(("open files", "tasks"), before, after, strict=True):
        report.target(what, f"{last}", f"no more than the first {first}", last <= first)
