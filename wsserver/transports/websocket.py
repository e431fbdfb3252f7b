"""A `websockets` connection that answers each message as it arrives.

The library's `recv()` and `send()` cost a task switch a message, and `send()` blocks for as long as
a peer does not read, so nothing here awaits. Its parser would be a third of a call's cost, so we
cut the stream into frames, and unmask those that are a whole message. The library does the rest:
the handshake, fragments, pings, closing, and refusing whatever is malformed or too large.
"""

import asyncio
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any, cast

from websockets.asyncio.connection import Connection
from websockets.asyncio.server import ServerConnection
from websockets.frames import DATA_OPCODES, CloseCode, Frame
from websockets.protocol import OPEN
from websockets.speedups import apply_mask

from wsserver.access.identity import STRANGER, Identity
from wsserver.protocol.service import TIME_SLICE, Service
from wsserver.protocol.session import Session
from wsserver.transports.frames import (
    MASK_BYTES,
    MASKED,
    WHOLE_MESSAGES,
    Framing,
    payload_span,
    text_header,
)
from wsserver.transports.sockets import Sockets

CLOSE_SECONDS = 1.0
AUTHENTICATE_SECONDS = 10.0
# So that no one without a token can make the server parse or hold much.
AUTHENTICATE_BYTES = 4096
# Parsed at a time while closing. One read can hold 40,000 tiny frames, too many for one turn.
CLOSING_BYTES = 1024
# Replies are joined into one write up to this size, and then the socket gets its say.
JOIN_BYTES = 64 * 1024


class WebSocket(ServerConnection):
    # With these in its dictionary as well as the library's, every attribute would be slow.
    __slots__ = (
        "_abort",
        "_deadline",
        "_fragments",
        "_is_behind",
        "_is_due",
        "_is_new",
        "_max_bytes",
        "_message",
        "_pause_at",
        "_sockets",
        "_unread",
        "_unwritten",
        "session",
    )

    def __init__(
        self, framing: Framing, service: Service, sockets: Sockets, identity: Identity
    ) -> None:
        super().__init__(framing, cast(Any, None), close_timeout=CLOSE_SECONDS)
        self.session = Session(service, self, identity)
        self._sockets = sockets
        self._max_bytes = service.limits.max_message_bytes
        # Reading pauses while this holds a whole frame, so it is one frame and two reads at most.
        self._unread = bytearray()
        self._fragments = bytearray()
        # Taken from what was unread, and not yet answered.
        self._message: bytes | None = None
        self._unwritten = bytearray()
        # When its time slice ends, in a turn of the loop in which it is active.
        self._pause_at = 0.0
        self._is_behind = False
        self._is_due = False
        self._is_new = True
        self._abort: asyncio.TimerHandle | None = None
        self._deadline: asyncio.TimerHandle | None = None

    @property
    def is_backed_up(self) -> bool:
        return self.paused

    def deliver(self, message: bytes) -> None:
        if self.protocol.state is not OPEN:
            return
        if not self._pause_at:
            self._begin_turn()
        # Copied now, as orjson's result holds on to some 16 KB whatever its length.
        self._unwritten += text_header(len(message))
        self._unwritten += message
        if len(self._unwritten) > JOIN_BYTES:
            self._write()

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
        self._message = None
        for timer in filter(None, (self._abort, self._deadline)):
            timer.cancel()
        self.session.close()
        # Not urgent, and thousands may be leaving at once.
        self._sockets.turns.comings_and_goings.add(partial(self._wind_up, exc))

    def eof_received(self) -> bool:  # type: ignore[override]
        """Closing waits too. A TLS transport cannot stay half open, and closes by itself."""
        self._sockets.turns.comings_and_goings.add(self.transport.close)
        return self.transport.can_write_eof()

    def resume_writing(self) -> None:
        super().resume_writing()
        # Not from here: a transport does not expect writes while it is calling back.
        # Feeds go first, or a peer with many calls waiting would never hear of a change.
        self.loop.call_soon(self.session.catch_up)
        self.loop.call_soon(self._work)

    def data_received(self, data: bytes) -> None:
        self._unread += data
        if self._is_new:
            # A first message waits its turn too, as thousands may come at once.
            self._is_new, self._is_behind = False, True
            self.transport.pause_reading()
            self._sockets.turns.comings_and_goings.add(self._work)
        elif self._is_due or self._message is not None:
            self._work()
        else:
            self._is_due = True
            self._sockets.turns.after_reads(self._work)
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
        unread, protocol = self._unread, self.protocol
        if protocol.state is not OPEN:
            self._give_to_library(CLOSING_BYTES)
            return True
        if (span := payload_span(unread)) is None:
            return False
        start, end = span
        if self._deadline and len(self._fragments) + end > AUTHENTICATE_BYTES:
            self._check_identity()
        elif end - start > self._max_bytes:
            self._give_to_library(start)
        elif end > len(unread):
            return False
        elif unread[0] in WHOLE_MESSAGES and unread[1] & MASKED and protocol.current_size is None:
            self._message = apply_mask(unread[start:end], unread[start - MASK_BYTES : start])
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
                self._fragments += frame.data
                if frame.fin:
                    self._message, self._fragments = bytes(self._fragments), bytearray()
        # Such as a pong, which counts against a peer that does not read.
        self.send_data()

    def _check_identity(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None
        if self.session.identity is STRANGER:
            self.turn_away("Unauthorized: this server needs a valid token")

    def _wind_up(self, error: Exception | None) -> None:
        self._sockets.discard(self)
        super().connection_lost(error)
        # With no cycle left, its memory returns now, and not at a rare full collection.
        self.protocol.parser.close()
        self.protocol.parser_exc = None

    def _end_stream(self) -> None:
        if not self.transport.can_write_eof():
            self.transport.close()
            return
        with suppress(OSError, RuntimeError):  # the peer closed first
            self.transport.write_eof()

    def _begin_turn(self) -> None:
        self._pause_at = monotonic() + TIME_SLICE
        self._sockets.turns.at_end(self._end_turn)

    def _end_turn(self) -> None:
        self._pause_at, self._is_due = 0.0, False
        self._write()
        if self._is_behind and (self._unread or self._message is not None) and not self.paused:
            self._sockets.turns.leftovers.add(self._work)

    def _work(self) -> None:
        """Answer what has arrived, until the peer stops reading or the time slice is over."""
        if not self._pause_at:
            self._begin_turn()
        is_behind = False
        while self._message is not None or self._unread:
            is_behind = self.paused or monotonic() > self._pause_at
            if is_behind or (self._message is None and not self._take_frame()):
                break
            if (message := self._message) is not None:
                self._message = None
                self.session.receive(message)
                if self._deadline:
                    self._check_identity()
        if is_behind is not self._is_behind and not self.transport.is_closing():
            self._is_behind = is_behind
            if is_behind:
                self.transport.pause_reading()
            else:
                self.transport.resume_reading()
