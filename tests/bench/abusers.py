"""Badly behaved clients of the benchmark's own server. Each runs as a process of its own."""

import asyncio
import os
import sys
import time
from contextlib import AsyncExitStack, suppress
from itertools import count
from types import SimpleNamespace

import uvloop
from websockets.frames import Frame, Opcode

import wsserver
from tests import extremes, wires, worst_cases
from tests.bench.changes import library
from tests.bench.load import Initialized, bearer, open_connection
from tests.bench.settings import FULL, SMOKE
from tests.support import encode, get, request
from wsserver.cli.process import allow_open_files

SETTINGS = SMOKE if "--smoke" in sys.argv else FULL
SECONDS, DIVISOR = SETTINGS.abuse_seconds, SETTINGS.abuse_divisor


def frames(message, times):
    return Frame(Opcode.TEXT, encode(message)).serialize(mask=True) * times


async def _send_for_a_while(server, data, reads):
    async with wires.tcp(server) as (reader, writer):

        async def read():
            while reads and await reader.read(2**20):
                pass

        writer.write(wires.UPGRADE)
        reading = asyncio.create_task(read())
        with suppress(TimeoutError):
            async with asyncio.timeout(SECONDS):
                while True:
                    writer.write(data)
                    await writer.drain()
                    await asyncio.sleep(0)
        reading.cancel()


async def floods(server):
    """Four connections, with calls, batches, junk and pings."""
    call = get("summarize", text="x")
    streams = [
        frames(call, 1000),
        frames([call] * 50, 20),
        frames("{", 9000),
        b"\x89\x80\0\0\0\0" * 9000,
    ]
    await asyncio.gather(*(_send_for_a_while(server, data, True) for data in streams))


async def never_reads(server):
    data = frames(get("summarize", text="x" * 50_000), 20)
    await asyncio.gather(*(_send_for_a_while(server, data, False) for _ in range(10)))


async def dribbles(server):
    body = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n"
    async with AsyncExitStack() as stack:
        writers = []
        for start in [b"GET /", body, wires.UPGRADE + b"\x81\xfe\xff\xff\0\0\0\0"] * (
            100 // DIVISOR
        ):
            _, writer = await stack.enter_async_context(wires.tcp(server))
            writer.write(start)
            writers.append(writer)
        for _ in range(round(SECONDS * 20)):
            for writer in writers:
                writer.write(b"x")
            await asyncio.sleep(0.05)


async def says_nothing(server):
    async with AsyncExitStack() as stack:
        for _ in range(2000 // DIVISOR):
            await stack.enter_async_context(wires.tcp(server))
        await asyncio.sleep(SECONDS)


async def tries_every_limit(server):
    for case in extremes.CASES:
        async with wires.websocket(server) as wire:
            await case(wire, server)
        await asyncio.sleep(SECONDS / 8)


async def sends_worst_case(server):
    """Again as soon as it is answered, so that the server is never without one."""
    case = worst_cases.CASES[int(server.operand)]
    end = time.monotonic() + SECONDS / 2
    message = encode(case.message(0))
    is_constant = message == encode(case.message(1))
    for turn in count(1):
        async with wires.websocket(
            server, ping_interval=None, additional_headers=bearer(server.token)
        ) as wire:
            await worst_cases.send(wire, case, message)
        if time.monotonic() > end or case.method in worst_cases.UNREPEATABLE:
            break
        message = message if is_constant else encode(case.message(turn))


async def saves_1000(server):
    for edition in range(2):
        library(server.operand, 1000 // DIVISOR, edition)
        await asyncio.sleep(SECONDS)


async def pushes_1000(server):
    async with wsserver.connect(server.url) as client:
        for edition in range(2):
            await client.push(library(server.operand, 1000 // DIVISOR, edition))


async def reconnects_5000(server):
    hosts = []
    for _ in range(2):
        for host in hosts:
            host.close()
        joining = (open_connection(server.url, Initialized()) for _ in range(5000 // DIVISOR))
        hosts = await asyncio.gather(*joining)
    for host in hosts:
        host.close()


async def overfills(server):
    """Against a server with room for 500. A smoke run must also fill it, so this never shrinks."""

    async def knock():
        with suppress(OSError):
            async with wires.tcp(server) as (reader, writer):
                writer.write(wires.UPGRADE + frames(request("ping"), 1))
                status = await reader.readline()
                await asyncio.sleep(2)
                return b"101" in status

    admitted = await asyncio.gather(*(knock() for _ in range(3000)))
    assert 0 < admitted.count(True) < 3000


if __name__ == "__main__":
    name, port, operand, token = sys.argv[1:5]
    if not SETTINGS.is_smoke:
        # It shares a core with the client that is being timed.
        os.nice(19)
    allow_open_files(20_000)
    url = f"ws://127.0.0.1:{port}"
    target = SimpleNamespace(
        port=int(port), url=url, http_url=f"http{url[2:]}", operand=operand, token=token
    )
    print("ready", flush=True)
    uvloop.run(globals()[name](target))
    print("done", flush=True)
