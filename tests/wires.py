"""Raw JSON-RPC over each transport, behind one interface."""

import asyncio
from contextlib import asynccontextmanager, suppress

import aiohttp
import orjson
from websockets.asyncio.client import connect

from tests.support import WSSERVER, encode, process, request


class Duplex:
    async def ask(self, message):
        await self.send(message)
        return await self.receive()

    async def replies_to(self, message):
        """All that a message causes at once, found by sending a ping after it."""
        await self.send(message)
        await self.send(request("ping", request_id="fence"))
        replies = []
        while (reply := await self.receive()) != {"jsonrpc": "2.0", "id": "fence", "result": {}}:
            replies.append(reply)
        return replies

    async def initialize(self, version="2025-11-25"):
        return await self.ask(request("initialize", {"protocolVersion": version}, 0))


class WebSocketWire(Duplex):
    def __init__(self, socket):
        self.socket = socket

    async def send(self, message):
        await self.socket.send(encode(message), text=True)

    async def receive(self):
        frame = await self.socket.recv()
        assert isinstance(frame, str), "the TypeScript SDK cannot read binary frames"
        return orjson.loads(frame)


class StdioWire(Duplex):
    def __init__(self, child):
        self.process = child

    async def send(self, message):
        self.process.stdin.write(encode(message) + b"\n")
        await self.process.stdin.drain()

    async def receive(self):
        line = await self.process.stdout.readline()
        assert line, (await self.process.stderr.read()).decode()
        return orjson.loads(line)


class HttpWire:
    def __init__(self, session, url):
        self.session = session
        self.url = url

    async def post(self, message, headers=None, path=""):
        """The response, with its decoded body as `reply`."""
        async with self.session.post(self.url + path, data=encode(message), headers=headers) as got:
            body = await got.read()
        got.reply = orjson.loads(body) if body else None
        return got

    async def ask(self, message):
        return (await self.post(message)).reply

    async def replies_to(self, message):
        reply = await self.ask(message)
        return [] if reply is None else [reply]


async def next_event(response):
    """The next message of a server-sent event stream, or None at its end."""
    while line := await response.content.readline():
        if line.startswith(b"data:"):
            return orjson.loads(line[5:])
    return None


@asynccontextmanager
async def websocket(server, **options):
    # A socket with many unread messages never sees the server's answer to its close.
    options.setdefault("close_timeout", 1)
    socket = await connect(server.url, proxy=None, max_size=None, **options)
    try:
        yield WebSocketWire(socket)
    finally:
        # Python 3.11 raises this on aborting a transport that has already lost its connection.
        with suppress(AttributeError):
            await socket.close()


@asynccontextmanager
async def http(server, headers=None):
    headers = {"Content-Type": "application/json", **(headers or {})}
    async with aiohttp.ClientSession(headers=headers) as session:
        yield HttpWire(session, server.http_url)


@asynccontextmanager
async def stdio(*arguments, **options):
    async with process(*WSSERVER, "stdio", *arguments, **options) as child:
        yield StdioWire(child)


@asynccontextmanager
async def tcp(server):
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    try:
        yield reader, writer
    finally:
        writer.transport.abort()


UPGRADE = (
    b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)
