"""Checks the undocumented behaviour of aiohttp that the handover relies on."""

import asyncio

import orjson
import pytest
from websockets.frames import Frame, Opcode

from tests.support import encode, eventually, request
from tests.wires import UPGRADE, tcp
from wsserver.transports import handover

PING = encode(request("ping"))
FRAME = Frame(Opcode.TEXT, PING).serialize(mask=True)
POST = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(PING), PING)


async def read_pong(reader):
    opcode, length = await reader.readexactly(2)
    assert opcode == 0x81
    assert orjson.loads(await reader.readexactly(length))["result"] == {}


async def read_upgrade(reader):
    assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 101")


@pytest.mark.parametrize("pipelined", [False, True])
async def test_an_upgrade_can_follow_a_post_on_one_socket(server, pipelined):
    async with tcp(server) as (reader, writer):
        writer.write(POST + UPGRADE * pipelined)
        await reader.readuntil(b'"result":{}}')
        writer.write(UPGRADE * (not pipelined))
        await read_upgrade(reader)
        writer.write(FRAME)
        await read_pong(reader)


@pytest.mark.parametrize("count", [1, 20_000])
async def test_frames_sent_before_the_handshakes_answer_are_kept(server, count):
    async with tcp(server) as (reader, writer):
        writer.write(UPGRADE + FRAME * count)
        await read_upgrade(reader)
        for _ in range(count):
            await read_pong(reader)


async def test_a_request_may_arrive_a_byte_at_a_time(server):
    async with tcp(server) as (reader, writer):
        for byte in UPGRADE + FRAME:
            writer.write(bytes([byte]))
            await asyncio.sleep(0)
        await read_upgrade(reader)
        await read_pong(reader)


async def test_a_bad_handshake_is_refused_in_http(server):
    async with tcp(server) as (reader, writer):
        writer.write(UPGRADE.replace(b"Version: 13", b"Version: 12") + POST)
        assert (await reader.readline()).startswith(b"HTTP/1.1 400")
        await reader.readuntil(b"Sec-WebSocket-Version")


async def test_a_control_character_in_a_header_is_refused(server):
    async with tcp(server) as (reader, writer):
        writer.write(UPGRADE.replace(b"Host:", b"X: a\x01b\r\nHost:"))
        assert (await reader.readline()).split()[1] == b"400"


async def test_a_socket_that_is_backed_up_at_the_handover_stays_so_until_read(server, monkeypatch):
    unread, handed = 32 * 2**20, []

    def hand_over(request, websocket):
        request.transport.write(bytes(unread))
        handed.append(websocket)
        return handover.hand_over(request, websocket)

    monkeypatch.setattr("wsserver.transports.router.hand_over", hand_over)
    async with tcp(server) as (reader, writer):
        writer.write(UPGRADE + FRAME)
        await eventually(lambda: handed)
        assert handed[0].is_backed_up
        await reader.readexactly(unread)
        await read_upgrade(reader)
        await read_pong(reader)


async def test_aiohttp_keeps_no_task_or_timer_for_a_socket_it_gave_up(start):
    server = await start(stall_seconds=0.2)
    async with tcp(server) as (reader, writer):
        writer.write(UPGRADE)
        await read_upgrade(reader)
        # By the time this later socket is closed for its silence, the first would have been.
        async with tcp(server) as (silent, _):
            assert await silent.read() == b""
        assert not [task for task in asyncio.all_tasks() if "RequestHandler" in repr(task)]
        writer.write(FRAME)
        await read_pong(reader)
