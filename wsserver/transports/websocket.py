"""A `websockets` connection that answers each message as it arrives.

The library's `recv()` and `send()` cost a task switch a message, and `send()` blocks for as long as
a peer does not read, so nothing here awaits. Its parser would be a third of a call's cost, so we
cut the stream into frames, and unmask those that are a whole message. The library does the rest:
the handshake, fragments, pings, closing, and refusing whatever is malformed or too large.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, cast

from websockets.asyncio.connection import Connection
from websockets.asyncio.server import ServerConnection
from websockets.frames import DATA_OPCODES, CloseCode, Frame
from websockets.protocol import OPEN
from websockets.server import ServerProtocol
from websockets.speedups import apply_mask
from websockets.typing import Subprotocol

from wsserver.access.identity import STRANGER, Identity
from wsserver.limits import Limits, exceeded
from wsserver.protocol.service import TIME_SLICE, Service
from wsserver.protocol.session import Session
from wsserver.transports.frames import MASK_BYTES, MASKED, WHOLE_MESSAGES, payload_span, text_header
from wsserver.transports.sockets import Sockets

MCP = Subprotocol("mcp")
CLOSE_SECONDS = 1.0
AUTHENTICATE_SECONDS = 10.0
# Parsed at a time while closing. One read can hold 40,000 tiny frames, too many for one turn.
CLOSING_BYTES = 1024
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
        self._max_bytes = service.limits.max_message_bytes
        # Reading pauses while this holds a whole frame, so it is one frame and one read at most.
        self._unread = bytearray()
        self._fragments = bytearray()
        self._unwritten = bytearray()
        self._is_behind = False
        self._abort: asyncio.TimerHandle | None = None
        self._deadline: asyncio.TimerHandle | None = None

    @property
    def is_backed_up(self) -> bool:
        return self.paused

    def deliver(self, message: bytes) -> None:
        if self.protocol.state is not OPEN:
            return
        if not self._unwritten:
            self._sockets.flush_soon(self.send_data)
        # Copied now, as orjson's result holds on to some 16 KB whatever its length.
        self._unwritten += text_header(len(message))
        self._unwritten += message
        if len(self._unwritten) > JOIN_BYTES:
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
        self._unread.clear()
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
        self._unread += data
        self._work()

    def send_data(self) -> None:
        writes = self.protocol.data_to_send()
        data = b"".join([self._unwritten, *writes])
        self._unwritten.clear()
        if not (data or writes) or self.transport.is_closing():
            return
        self.transport.write(data)
        if writes and self.protocol.state is not OPEN:
            self._abort = self._abort or self.loop.call_later(CLOSE_SECONDS, self.transport.abort)
            # An empty write is the library's way to ask for the end of the stream.
            if not writes[-1]:
                self._end_stream()

    def _take_frame(self) -> bool:
        """Act on the first frame of what is unread, if it has all arrived."""
        unread, protocol = self._unread, self.protocol
        if protocol.state is not OPEN:
            self._give_to_library(CLOSING_BYTES)
            return True
        if (span := payload_span(unread)) is None:
            return False
        start, end = span
        if end - start > self._max_bytes:
            self._give_to_library(start)
        elif end > len(unread):
            return False
        elif unread[0] in WHOLE_MESSAGES and unread[1] & MASKED and protocol.current_size is None:
            message = apply_mask(unread[start:end], unread[start - MASK_BYTES : start])
            del unread[:end]
            self._receive(message)
        else:
            self._give_to_library(end)
        return True

    def _give_to_library(self, count: int) -> None:
        self.protocol.receive_data(self._unread[:count])
        del self._unread[:count]
        for frame in cast(list[Frame], self.protocol.events_received()):
            if frame.opcode not in DATA_OPCODES:
                Connection.process_event(self, frame)
            elif self.protocol.state is OPEN:
                self._fragments += frame.data
                if frame.fin:
                    message, self._fragments = bytes(self._fragments), bytearray()
                    self._receive(message)
        # Such as a pong, which counts against a peer that does not read.
        self.send_data()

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
        is_behind = False
        while self._unread:
            is_behind = self.paused or monotonic() > pause_at
            if is_behind or not self._take_frame():
                break
        if is_behind and not self.paused:
            self.loop.call_soon(self._work)
        if is_behind is not self._is_behind and not self.transport.is_closing():
            self._is_behind = is_behind
            if is_behind:
                self.transport.pause_reading()
            else:
                self.transport.resume_reading()
