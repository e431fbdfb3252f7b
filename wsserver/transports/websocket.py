"""A `websockets` connection that answers each message as its frame is parsed.

The library's `recv()` and `send()` cost a task switch a message, and `send()` blocks for as
long as a peer does not read. So this hooks in one level down: the library still parses and
builds every frame, and keeps the connection alive, but nothing here awaits.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, cast

from websockets.asyncio.connection import Connection
from websockets.asyncio.server import ServerConnection
from websockets.frames import DATA_OPCODES, CloseCode, Frame
from websockets.protocol import OPEN, Event
from websockets.server import ServerProtocol
from websockets.typing import Subprotocol

from wsserver.access.identity import STRANGER, Identity
from wsserver.limits import Limits, exceeded
from wsserver.protocol.service import TIME_SLICE, Service
from wsserver.protocol.session import Session
from wsserver.transports.sockets import Sockets

MCP = Subprotocol("mcp")
CLOSE_SECONDS = 1.0
AUTHENTICATE_SECONDS = 10.0
# Parsed at a time. One read can hold 40,000 tiny frames, too many for one turn of the loop.
PARSE_BYTES = 8 * 1024
# Replies are joined into one write up to this size, and then the socket gets its say.
JOIN_BYTES = 64 * 1024


class Framing(ServerProtocol):
    def __init__(self, limits: Limits) -> None:
        # OPEN, because aiohttp has already read the opening request.
        super().__init__(state=OPEN, max_size=limits.max_message_bytes)
        self._limits = limits

    def select_subprotocol(self, subprotocols: Sequence[Subprotocol]) -> Subprotocol | None:
        return MCP if MCP in subprotocols else None

    def fail(self, code: CloseCode | int, reason: str = "") -> None:
        if code == CloseCode.MESSAGE_TOO_BIG:
            reason = exceeded(self._limits, "max_message_bytes", "The message is too large").message
        super().fail(code, reason)


class WebSocket(ServerConnection):
    def __init__(
        self, framing: Framing, service: Service, sockets: Sockets, identity: Identity
    ) -> None:
        super().__init__(framing, cast(Any, None), close_timeout=CLOSE_SECONDS)
        self.session = Session(service, self, identity)
        self._sockets = sockets
        # The backlog. Reading is paused while there is one, so it is one read at most.
        self._unparsed: bytes | memoryview = b""
        self._frames: list[Event] = []
        self._fragments = bytearray()
        self._unwritten = 0
        self._is_working = False
        self._is_behind = False
        self._abort: asyncio.TimerHandle | None = None
        self._deadline: asyncio.TimerHandle | None = None

    @property
    def is_backed_up(self) -> bool:
        return self.paused

    def deliver(self, message: bytes) -> None:
        if self.protocol.state is OPEN:
            self.protocol.send_text(message)
            self._unwritten += len(message)
            if not self._is_working or self._unwritten > JOIN_BYTES:
                self.send_data()

    async def finish(self) -> None:
        """Answer the calls in progress, and close."""
        await self.session.settle()
        self.go_away()

    def go_away(self) -> None:
        self.hang_up(CloseCode.GOING_AWAY, "The server is stopping")

    def hang_up(self, code: int, reason: str) -> None:
        if self.protocol.state is OPEN:
            self.protocol.send_close(code, reason)
            self.send_data()

    def turn_away(self, reason: str) -> None:
        # A peer can go on sending until it has read the close.
        self.session.identity = STRANGER
        self.session.close()
        self.hang_up(CloseCode.POLICY_VIOLATION, reason)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        # ServerConnection would start a task to read the handshake and run a handler.
        Connection.connection_made(self, transport)
        self._sockets.add(self, self.transport)
        self.start_keepalive()
        if self.session.identity is STRANGER:
            self._deadline = self.loop.call_later(AUTHENTICATE_SECONDS, self._check_identity)

    def connection_lost(self, exc: Exception | None) -> None:
        self._unparsed, self._frames = b"", []
        for timer in filter(None, (self._abort, self._deadline)):
            timer.cancel()
        self._sockets.discard(self)
        self.session.close()
        super().connection_lost(exc)

    def resume_writing(self) -> None:
        super().resume_writing()
        # Not from here: a transport does not expect writes while it is calling back.
        # Feeds go first, or a peer with many calls waiting would never hear of a change.
        self.loop.call_soon(self.session.catch_up)
        self.loop.call_soon(self._work)

    def data_received(self, data: bytes) -> None:
        if self._unparsed:
            data = bytes(self._unparsed) + data
        self._unparsed = memoryview(data) if len(data) > PARSE_BYTES else data
        self._work()

    def process_event(self, event: Event) -> None:
        frame = cast(Frame, event)
        if frame.opcode not in DATA_OPCODES:
            Connection.process_event(self, frame)
        elif frame.fin and not self._fragments:
            self._receive(cast(bytes, frame.data))
        else:
            self._fragments += frame.data
            if frame.fin:
                message, self._fragments = bytes(self._fragments), bytearray()
                self._receive(message)

    def send_data(self) -> None:
        writes = self.protocol.data_to_send()
        self._unwritten = 0
        if not writes or self.transport.is_closing():
            return
        self.transport.write(b"".join(writes))
        if self.protocol.state is not OPEN:
            self._abort = self._abort or self.loop.call_later(CLOSE_SECONDS, self.transport.abort)
            # An empty write is the library's way to ask for the end of the stream.
            if not writes[-1]:
                self._end_stream()

    def _receive(self, message: bytes) -> None:
        self.session.receive(message)
        if self._deadline:
            self._check_identity()

    def _check_identity(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None
        if self.session.identity is STRANGER:
            self.turn_away("Unauthorized: this server needs a valid token")

    def _end_stream(self) -> None:
        if not self.transport.can_write_eof():
            self.transport.close()
            return
        with suppress(OSError, RuntimeError):  # the peer closed first
            self.transport.write_eof()

    def _work(self) -> None:
        """Answer what has arrived, until the peer stops reading or the time slice is over."""
        pause_at = monotonic() + TIME_SLICE
        self._is_working = True
        while not self.paused:
            if self._frames:
                self.process_event(self._frames.pop())
            elif unparsed := self._unparsed:
                self._unparsed = unparsed[PARSE_BYTES:] or b""
                self.protocol.receive_data(cast(bytes, unparsed[:PARSE_BYTES]))
                self._frames = self.protocol.events_received()
                self._frames.reverse()
            else:
                break
            if monotonic() > pause_at:
                break
        self._is_working = False
        self.send_data()

        is_behind = bool(self._frames or self._unparsed)
        if is_behind and not self.paused:
            self.loop.call_soon(self._work)
        if is_behind is not self._is_behind and not self.transport.is_closing():
            self._is_behind = is_behind
            if is_behind:
                self.transport.pause_reading()
            else:
                self.transport.resume_reading()
