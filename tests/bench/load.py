"""The load generator: connections that keep a fixed number of calls in flight."""

import asyncio
import re
import time
from dataclasses import dataclass, field
from itertools import count

import orjson
from picows import WSListener, WSMsgType, ws_connect

from tests.bench.workload import Workload
from tests.support import encode, notification, request

CLIENT = {"name": "bench", "version": "0"}
INITIALIZE = encode(
    request(
        "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}, 0
    )
)
INITIALIZED = encode(notification("notifications/initialized"))
POST = (
    b"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nContent-Type: application/json\r\n"
    b"Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2026-07-28\r\n"
    b"Mcp-Method: prompts/get\r\nMcp-Name: code-review\r\n"
)
LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
WARM_UP_SECONDS = 0.3


@dataclass
class Load:
    connections: int = 32
    in_flight: int = 1
    batch: int | None = None
    workload: Workload = field(default_factory=Workload)
    over_http: bool = False


@dataclass
class Rate:
    calls_per_second: float
    # Shares of a core. A round measures the server only if it is the busier of the two.
    server_busy: float
    load_busy: float


class Tally:
    def __init__(self, workload):
        self.workload = workload
        self.numbers = count(1)
        self.answered = 0
        self.wrong = None
        self.is_running = True

    def check(self, reply, unanswered):
        try:
            unanswered.remove(reply["id"])
            is_right = self.workload.is_right(reply)
        except (KeyError, IndexError, TypeError):
            is_right = False
        if not is_right:
            self.wrong = reply
        self.answered += 1


class Initialized(WSListener):
    """A connection that has shaken hands, as an MCP host does."""

    def __init__(self):
        self.ready = asyncio.Event()

    def on_ws_connected(self, transport):
        self.transport = transport
        transport.send(WSMsgType.TEXT, INITIALIZE)

    def on_ws_frame(self, transport, frame):
        if frame.msg_type != WSMsgType.TEXT:
            return
        if self.ready.is_set():
            self.on_message(orjson.loads(frame.get_payload_as_memoryview()))
        else:
            transport.send(WSMsgType.TEXT, INITIALIZED)
            self.ready.set()

    def close(self):
        self.transport.disconnect()


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


async def open_connection(url, listener, token=""):
    headers = {"Sec-WebSocket-Protocol": "mcp", **bearer(token)}
    await ws_connect(lambda: listener, url, extra_headers=headers, websocket_handshake_timeout=60)
    await listener.ready.wait()
    return listener


class Caller(Initialized):
    def __init__(self, tally, batch):
        super().__init__()
        self.tally, self.batch = tally, batch
        self.unanswered = set()

    def call(self):
        numbers, build = self.tally.numbers, self.tally.workload.request
        if self.batch:
            chosen = [next(numbers) for _ in range(self.batch)]
            self.unanswered.update(chosen)
            message = b"[%b]" % b",".join(map(build, chosen))
        else:
            self.unanswered.add(number := next(numbers))
            message = build(number)
        self.transport.send(WSMsgType.TEXT, message)

    def on_message(self, message):
        if self.batch:
            for reply in message:
                self.tally.check(reply, self.unanswered)
        elif "id" in message:
            self.tally.check(message, self.unanswered)
        else:
            return
        if self.tally.is_running:
            self.call()


class Poster(asyncio.Protocol):
    """An HTTP connection that is kept alive, with one POST in flight."""

    def __init__(self, tally, port):
        self.tally = tally
        self.head = POST % port
        self.unanswered = set()
        self.received = b""

    def connection_made(self, transport):
        self.transport = transport

    def call(self):
        self.unanswered.add(number := next(self.tally.numbers))
        body = self.tally.workload.request(number)
        self.transport.write(b"%bContent-Length: %d\r\n\r\n%b" % (self.head, len(body), body))

    def data_received(self, data):
        self.received += data
        head, _, body = self.received.partition(b"\r\n\r\n")
        if body and len(body) == int(LENGTH.search(head)[1]):
            self.received = b""
            self.tally.check(orjson.loads(body), self.unanswered)
            if self.tally.is_running:
                self.call()

    def close(self):
        self.transport.close()


async def open_caller(server, load, tally):
    if not load.over_http:
        return await open_connection(server.url, Caller(tally, load.batch))
    poster = Poster(tally, server.port)
    await asyncio.get_running_loop().create_connection(lambda: poster, "127.0.0.1", server.port)
    return poster


async def measure(server, load, seconds):
    tally = Tally(load.workload)
    callers = [await open_caller(server, load, tally) for _ in range(load.connections)]
    for caller in callers * load.in_flight:
        caller.call()
    rate = await time_calls(server, tally, callers, seconds)
    for caller in callers:
        caller.close()
    return rate


async def time_calls(server, tally, callers, seconds):
    def read():
        return time.perf_counter(), tally.answered, server.cpu_seconds(), time.process_time()

    def since(before):
        return [after - start for after, start in zip(read(), before, strict=True)]

    await asyncio.sleep(WARM_UP_SECONDS)
    before = read()
    await asyncio.sleep(seconds)
    # On a busy machine, a short run can end before one reply or one tick of the server's clock.
    async with asyncio.timeout(30):
        while 0 in (spent := since(before)):
            await asyncio.sleep(0.01)
    elapsed, *spent = spent
    tally.is_running = False
    async with asyncio.timeout(30):
        while tally.wrong is None and any(caller.unanswered for caller in callers):
            await asyncio.sleep(0.01)
    if tally.wrong is not None:
        raise SystemExit(f"A wrong reply: {str(tally.wrong)[:500]}")
    return Rate(*(amount / elapsed for amount in spent))
