"""A well-behaved client keeps being served. The benchmark times the same."""

import asyncio
import gc
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import pytest

import wsserver
from tests import extremes, wires
from tests.support import WSSERVER, eventually, get, process, program, server_process, write
from wsserver.protocol.session import Call
from wsserver.transports.frames import Framing
from wsserver.transports.websocket import WebSocket


@asynccontextmanager
async def bystander(server, calls=(("summarize", {"text": "x"}),)):
    """Asks all the while, on one socket, and yields the texts of each batch."""
    answers = []

    async def keep_asking(wire):
        while True:
            replies = await wire.ask(
                [get(name, n, **given) for n, (name, given) in enumerate(calls)]
            )
            answers.append({each["result"]["messages"][0]["content"]["text"] for each in replies})
            await asyncio.sleep(0.002)

    async with wires.websocket(server) as wire:
        asking = asyncio.create_task(keep_asking(wire))
        yield answers
        so_far = len(answers)
        await eventually(lambda: len(answers) > so_far or asking.done())
        asking.cancel()
        with suppress(asyncio.CancelledError):
            await asking


async def test_each_limit_from_both_sides_under_a_memory_cap(folder):
    async with server_process(write(folder, extremes.FILES)) as server, bystander(server):
        extremes.cap_memory(server.pid)
        for case in extremes.CASES:
            async with wires.websocket(server) as wire:
                await case(wire, server)


@pytest.mark.parametrize("source", ["folder", "store"])
@pytest.mark.slow
async def test_no_reply_mixes_two_revisions_of_1000_prompts(source, tmp_path, start, node):
    files = {f"p{n}.md": '{% include "_shared.md" %}' for n in range(1000)}
    folder = write(tmp_path / "many", {**files, "_shared.md": "0"})
    if source == "store":
        client = await node(tmp_path / "store.db")
        await client.push(folder)
        server = client.server
    else:
        server = await start(wsserver.Registry(folder))
    async with bystander(server, [(f"p{n}", {}) for n in range(0, 1000, 37)]) as answers:
        for edition in "12":
            write(folder, {"_shared.md": edition})
            if source == "store":
                await client.push(folder)
            await eventually(lambda: {edition} in answers)  # noqa: B023
    assert {len(texts) for texts in answers} == {1}


@pytest.mark.slow
async def test_a_crowd_beyond_the_open_files_is_refused_and_then_all_is_well():
    command = (program("prlimit"), "--nofile=256", *WSSERVER, "serve", "--port", 0)
    async with process(*command) as server:
        server.url = [await server.stdout.readline() for _ in range(3)][2].split()[-1].decode()
        server.port = int(server.url.rpartition(":")[2])
        assert b"--max-connections is 128" in await server.stderr.readline()
        async with bystander(server), AsyncExitStack() as crowd:
            statuses = []
            for _ in range(400):
                reader, writer = await crowd.enter_async_context(wires.tcp(server))
                writer.write(wires.UPGRADE)
                with suppress(ConnectionError):
                    statuses.append((await reader.readline())[9:12])
            assert (statuses.count(b"101"), b"503" in statuses) == (127, True)
        async with wsserver.connect(server.url) as client:
            assert await client.list()


@pytest.mark.slow
async def test_neither_connections_nor_failed_calls_leave_cycles(server):
    """The command makes full collections rare, so these must go by their reference counts."""

    def alive():
        return [each for each in gc.get_objects() if type(each) in (WebSocket, Framing, Call)]

    gc.collect()
    gc.disable()
    try:
        for is_clean in (True, False):
            async with wires.websocket(server) as wire:
                await wire.initialize()
                await wire.ask(get("absent"))
                assert alive()
                if not is_clean:
                    wire.socket.transport.abort()
            await eventually(lambda: not alive())
    finally:
        gc.enable()
