"""A `websockets` connection that answers each message as it arrives.

The library's `recv()` and `send()` cost a task switch a message, and `send()` blocks for as long as
a peer does not read, so nothing here awaits. Its parser would be a third of a call's cost, so we
cut the stream into frames, and unmask those that are a whole message. The library does the rest:
the handshake, fragments, pings, closing, and refusing whatever is malformed or too large.

What `websockets` does not document, and tests/transports/test_undocumented.py checks:
- a connection's constructor, `protocol`, `transport`, `loop`, `process_event` and `send_data`,
  and `speedups.apply_mask`;
- only to break reference cycles: the protocol's `parser` and `parser_exc`.
"""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any, cast

from websockets.asyncio.connection import Connection
from websockets.asyncio.server import ServerConnection
from websockets.frames import CloseCode, Frame, Opcode
from websockets.protocol import State
from websockets.speedups import apply_mask

from wsserver.access.identity import ANONYMOUS, Identity
from wsserver.protocol.methods import ROUTES
from wsserver.protocol.service import Service
from wsserver.protocol.session import Session
from wsserver.tasks import TIME_SLICE
from wsserver.transports.connections import Connections
from wsserver.transports.frames import (
    MASK_BYTES,
    MASKED,
    WHOLE_MESSAGES,
    WHOLE_TEXT,
    Framing,
    payload_span,
    text_header,
)

OPEN = State.OPEN
DATA_OPCODES = (Opcode.TEXT, Opcode.BINARY, Opcode.CONT)
CLOSE_SECONDS = 1.0
AUTHENTICATE_SECONDS = 10.0
# So that no one without a token can make the server parse or hold much.
AUTHENTICATE_BYTES = 4096
# Parsed at a time while closing. One read can hold 40,000 tiny frames, too many for one turn.
CLOSING_BYTES = 1024
# Replies are joined into one write up to this size. Only a write shows that a peer is not reading.
JOIN_BYTES = 64 * 1024

# A larger message is written apart from its header, as joining them would copy it.
COPY_BYTES = 1024 * 1024

_library_logger = logging.getLogger("websockets.server")


class WebSocket(ServerConnection):
    # Slots, because this many more keys in the instance's dictionary slow every attribute lookup.
    __slots__ = (
        "_abort",
        "_connections",
        "_deadline",
        "_fragments",
        "_is_behind",
        "_is_new",
        "_is_scheduled",
        "_is_text",
        "_max_bytes",
        "_message",
        "_pause_at",
        "_unanswered_pings",
        "_unread",
        "_unwritten",
        "is_backed_up",
        "session",
    )

    def __init__(
        self, framing: Framing, service: Service, connections: Connections, identity: Identity
    ) -> None:
        super().__init__(framing, cast(Any, None), close_timeout=CLOSE_SECONDS)
        self.session = Session(service, ROUTES, self, identity)
        # True while the transport has asked us to stop writing.
        self.is_backed_up = False
        self._connections = connections
        self._max_bytes = service.limits.max_message_bytes
        # Reading pauses while this holds a whole frame, so it is one frame and two reads at most.
        self._unread = bytearray()
        # None unless a fragmented message has begun. Its first fragments may be empty.
        self._fragments: bytearray | None = None
        # Taken from what was unread, and not yet answered.
        self._message: bytes | None = None
        self._unwritten = bytearray()
        # When its time slice ends, or 0 if it has done nothing in this turn of the loop.
        self._pause_at = 0.0
        self._is_text = False
        self._unanswered_pings = 0
        self._is_behind = False
        self._is_scheduled = False
        self._is_new = True
        self._abort: asyncio.TimerHandle | None = None
        self._deadline: asyncio.TimerHandle | None = None

    def deliver(self, message: bytes) -> None:
        if self.protocol.state is not OPEN:
            return
        if not self._pause_at:
            self._begin_turn()
        if len(message) > COPY_BYTES:
            self._unwritten += text_header(len(message))
            self._write()
            if not self.transport.is_closing():
                self.transport.write(message)
            return
        # Copied now, as orjson's result holds on to some 16 KB whatever its length.
        self._unwritten += text_header(len(message))
        self._unwritten += message
        if len(self._unwritten) > JOIN_BYTES:
            self._write()

    def session_is_free(self) -> None:
        if self._deadline:
            self._check_identity()
        if self._is_behind:
            self._connections.scheduler.deferred.add(self._work)

    def check_alive(self) -> None:
        """Ping the peer, or close if there has been no sign of it since the last ping.

        The library's keepalive takes only a pong as a sign, and on a slow link that can be stuck
        behind a large update. Here any byte received, or any progress in sending, counts.
        """
        if self.protocol.state is not OPEN:
            return
        if self._unanswered_pings and not (self._is_behind or self.is_backed_up):
            self.protocol.fail(CloseCode.INTERNAL_ERROR, "keepalive ping timeout")
        elif not self.is_backed_up:
            self._unanswered_pings += 1
            self.protocol.send_ping(b"")
        self.send_data()

    async def finish(self) -> None:
        """Answer the calls in progress, and close."""
        await self.session.settle()
        self.go_away()

    def go_away(self) -> None:
        self.begin_closing(CloseCode.GOING_AWAY, "The server is stopping")

    def begin_closing(self, code: int, reason: str) -> None:
        if self.protocol.state is OPEN:
            self.protocol.send_close(code, reason)
            self.send_data()

    def reject(self, reason: str) -> None:
        # A peer can go on sending until it has read the close.
        self.session.identity = ANONYMOUS
        self.session.close()
        self.begin_closing(CloseCode.POLICY_VIOLATION, reason)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        # ServerConnection would start a task to read the handshake and run a handler.
        Connection.connection_made(self, transport)
        self._connections.add(self, self.transport)
        if self.session.identity is ANONYMOUS:
            self._deadline = self.loop.call_later(AUTHENTICATE_SECONDS, self._check_identity)

    def connection_lost(self, exc: Exception | None) -> None:
        self._unread.clear()
        self._message = None
        for timer in filter(None, (self._abort, self._deadline)):
            timer.cancel()
        self.session.close()
        # Queued, because thousands of clients may disconnect at once.
        self._connections.scheduler.connection_setup.add(partial(self._release, exc))

    def eof_received(self) -> bool:  # type: ignore[override]
        """Queue the close. A TLS transport cannot stay half open, and closes by itself."""
        self._connections.scheduler.connection_setup.add(self.transport.close)
        return self.transport.can_write_eof()

    def pause_writing(self) -> None:
        super().pause_writing()
        self.is_backed_up = True

    def resume_writing(self) -> None:
        super().resume_writing()
        self.is_backed_up, self._unanswered_pings = False, 0
        # Deferred, because a transport does not expect writes while it is calling back.
        # Feeds go first, or a peer with many calls waiting would never hear of a change.
        self.loop.call_soon(self.session.send_updates)
        self.loop.call_soon(self._work)

    def data_received(self, data: bytes) -> None:
        self._unread += data
        self._unanswered_pings = 0
        if self._is_new:
            # A first message is queued, because thousands of clients may connect at once.
            self._is_new, self._is_behind = False, True
            self.transport.pause_reading()
            self._connections.scheduler.connection_setup.add(self._work)
        elif self._is_scheduled or self._message is not None:
            self._work()
        else:
            self._is_scheduled = True
            self._connections.scheduler.after_reads(self._work)
            self._take_frame()

    def send_data(self) -> None:
        writes = self.protocol.data_to_send()
        self._unwritten += b"".join(writes)
        self._write()
        if writes and self.protocol.state is not OPEN and not self.transport.is_closing():
            self._message = None
            self._abort = self._abort or self.loop.call_later(CLOSE_SECONDS, self.transport.abort)
            # An empty write is the library's way to ask for the end of the stream.
            if not writes[-1]:
                self._end_stream()

    def _write(self) -> None:
        data, self._unwritten = self._unwritten, bytearray()
        if data and not self.transport.is_closing():
            self.transport.write(data)

    def _take_frame(self) -> bool:
        """Take the first frame of what is unread, if it has all arrived. It may end a message."""
        unread = self._unread
        if self.protocol.state is not OPEN:
            self._give_to_library(CLOSING_BYTES)
            return True
        if (span := payload_span(unread)) is None:
            return False
        start, end = span
        if self._deadline and len(self._fragments or b"") + end > AUTHENTICATE_BYTES:
            self._check_identity()
        elif end - start > self._max_bytes:
            self._give_to_library(start)
        elif end > len(unread):
            return False
        elif unread[0] in WHOLE_MESSAGES and unread[1] & MASKED and self._fragments is None:
            mask = unread[start - MASK_BYTES : start]
            self._message = apply_mask(memoryview(unread)[start:end], mask)
            self._is_text = unread[0] == WHOLE_TEXT
            del unread[:end]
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
                if frame.opcode is not Opcode.CONT:
                    self._is_text = frame.opcode is Opcode.TEXT
                self._fragments = self._fragments or bytearray()
                self._fragments += frame.data
                if frame.fin:
                    self._message, self._fragments = bytes(self._fragments), None
        # Pongs are written now, so that a peer that pings and does not read is paused too.
        self.send_data()

    def _is_valid(self, message: bytes) -> bool:
        """RFC 6455, 8.1: a text message that is not UTF-8 fails the connection."""
        try:
            if self._is_text:
                message.decode()
        except UnicodeDecodeError:
            self.protocol.fail(CloseCode.INVALID_DATA, "A text message must be UTF-8")
            self.send_data()
            return False
        return True

    def _check_identity(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None
        if self.session.identity is ANONYMOUS:
            self.reject("Unauthorized: this server needs a valid token")

    def _release(self, error: Exception | None) -> None:
        self._connections.discard(self)
        super().connection_lost(error)
        # Break the reference cycles, so that memory is freed now and not at a rare full collection.
        self.protocol.parser.close()
        self.protocol.parser_exc = None
        # This leads back to the connection in older versions of websockets.
        self.logger = self.protocol.logger = _library_logger

    def _end_stream(self) -> None:
        if not self.transport.can_write_eof():
            self.transport.close()
            return
        with suppress(OSError, RuntimeError):  # the peer closed first
            self.transport.write_eof()

    def _begin_turn(self) -> None:
        self._pause_at = monotonic() + TIME_SLICE
        self._connections.scheduler.at_end(self._end_turn)

    def _end_turn(self) -> None:
        self._pause_at, self._is_scheduled = 0.0, False
        self._write()
        if not self._is_behind or self.is_backed_up or self.session.busy_with:
            return
        if self._unread or self._message is not None:
            self._connections.scheduler.deferred.add(self._work)

    def _work(self) -> None:
        """Answer what has arrived, until the session or the peer is busy, or the time is up."""
        if not self._pause_at:
            self._begin_turn()
        is_behind = False
        while self._message is not None or self._unread:
            is_behind = (
                self.is_backed_up
                or self.session.busy_with is not None
                or monotonic() > self._pause_at
            )
            if is_behind or (self._message is None and not self._take_frame()):
                break
            if (message := self._message) is not None:
                self._message = None
                if message.isascii() or self._is_valid(message):
                    self.session.receive(message)
                if self._deadline and not self.session.busy_with:
                    self._check_identity()
        if is_behind is not self._is_behind and not self.transport.is_closing():
            self._is_behind = is_behind
            if is_behind:
                self.transport.pause_reading()
            else:
                self.transport.resume_reading()
