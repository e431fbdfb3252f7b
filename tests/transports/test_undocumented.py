"""Checks the undocumented parts of websockets that we use, and what differs between its versions.

test_frames.py covers `protocol`, `transport` and `apply_mask`.
"""

import asyncio
import gc
import weakref

import pytest
from websockets.asyncio.server import serve
from websockets.frames import Frame, Opcode

import wsserver
from tests.support import eventually, request
from tests.timing import seconds
from tests.wires import UPGRADE, tcp, websocket
from wsserver.transports.websocket import WebSocket


@pytest.fixture
def accepted(monkeypatch):
    """Weak references to each connection that the server accepts, and to its protocol."""
    references, connection_made = [], WebSocket.connection_made

    def record(self, transport):
        references.extend([weakref.ref(self), weakref.ref(self.protocol)])
        connection_made(self, transport)

    monkeypatch.setattr(WebSocket, "connection_made", record)
    return references


async def test_pings_continue_while_answered_and_a_silent_peer_is_closed(start, monkeypatch):
    monkeypatch.setattr("wsserver.transports.router.PING_SECONDS", seconds(0.3))
    async with tcp(await start()) as (reader, writer):

        async def read_frame():
            first, length = await reader.readexactly(2)
            return Opcode(first & 0x0F), await reader.readexactly(length)

        writer.write(UPGRADE)
        await reader.readuntil(b"\r\n\r\n")
        for is_answered in (True, True, False):
            opcode, payload = await read_frame()
            assert opcode is Opcode.PING
            if is_answered:
                writer.write(Frame(Opcode.PONG, payload).serialize(mask=True))
        assert await read_frame() == (Opcode.CLOSE, b"\x03\xf3keepalive ping timeout")
        assert await reader.read() == b""


@pytest.mark.parametrize("ending", ["close", "abort", "malformed"])
async def test_a_closed_connection_is_freed_without_the_collector(server, accepted, ending):
    gc.disable()
    try:
        async with websocket(server) as ws:
            await ws.ask(request("ping"))
            assert accepted
            if ending == "abort":
                ws.socket.transport.abort()
            elif ending == "malformed":
                ws.socket.transport.write(Frame(Opcode.TEXT, b"").serialize(mask=False))
                await ws.socket.wait_closed()
        async with asyncio.timeout(10):
            await eventually(lambda: not any(reference() for reference in accepted))
    finally:
        gc.enable()


@pytest.mark.parametrize("is_same_origin", [True, False])
@pytest.mark.slow
async def test_the_clients_token_follows_a_redirect_only_within_its_origin(is_same_origin):
    tokens = {}

    def redirect(connection, asked):
        tokens[asked.path] = asked.headers.get("Authorization")
        if asked.path == "/moved":
            return None
        response = connection.respond(307, "")
        response.headers["Location"] = url(first if is_same_origin else second) + "/moved"
        return response

    def url(server):
        return f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"

    def listen():
        return serve(lambda peer: peer.wait_closed(), "127.0.0.1", 0, process_request=redirect)

    async with listen() as first, listen() as second, wsserver.connect(url(first), token="t"):
        assert tokens == {"/": "Bearer t", "/moved": "Bearer t" if is_same_origin else None}
