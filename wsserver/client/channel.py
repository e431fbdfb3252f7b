"""JSON-RPC calls over one WebSocket, for as long as it lasts."""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, cast
from weakref import WeakSet

import orjson
from websockets.asyncio.server import broadcast
from websockets.exceptions import ConnectionClosed
from websockets.frames import Close, CloseCode
from websockets.protocol import State

from wsserver.client.dialing import CLOSE_SECONDS, Socket
from wsserver.errors import (
    METHOD_NOT_FOUND,
    LimitExceeded,
    ProtocolError,
    Unauthorized,
    Unavailable,
    WsserverError,
    from_wire,
)
from wsserver.prompt.values import not_json
from wsserver.protocol import jsonrpc, spec
from wsserver.protocol.mcp_versions import SUBSCRIPTION_KEY
from wsserver.results import Json
from wsserver.tasks import Signal

# The longest time between two heartbeats, whatever the caller's `heartbeat`. A replica stays live
# only while they are answered.
HEARTBEAT_INTERVAL = 3.0

# Takes the method and the params of a notification.
Listener = Callable[[str, Json], None]


class Disconnected(Unavailable):
    """The connection closed with a call unanswered. The server may or may not have run it."""


@dataclass(slots=True)
class _Unanswered:
    reply: asyncio.Future[Json]
    listener: Listener | None
    # These describe the message that carried the call, to tell which message a limit refused.
    message_bytes: int
    message_calls: int
    first_id: int


class Channel:
    """A channel reads, and sends heartbeats, from when it is made until it is closed."""

    def __init__(self, url: str, websocket: Socket, heartbeat: float) -> None:
        self.url = url
        # The reply to the last heartbeat. No other call is sent until there is one.
        self.beat: spec.Heartbeat | None = None
        # Every update up to this time has been received, going by the heartbeats.
        self.confirmed_at = 0.0
        # Why the server will not do: it rejected the token, or it is too old.
        self.rejection: WsserverError | None = None
        # The size of the message that the server closed the connection for, if it did.
        self.refused_bytes: int | None = None
        self.changed = Signal()
        self._websocket = websocket
        self._ids = count(1)
        self._unanswered: dict[int, _Unanswered] = {}
        self._is_closed = False
        self._unauthorized_message = ""
        self._tasks = {
            asyncio.create_task(self._read()),
            asyncio.create_task(self._keep_beating(heartbeat)),
        }
        _OPEN.add(self)

    @property
    def is_open(self) -> bool:
        return not self._is_closed

    async def wait_closed(self, timeout: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self.changed.wait_until(lambda: self._is_closed)

    async def wait_for_first_heartbeat(self) -> None:
        await self.changed.wait_until(lambda: self.beat or self._is_closed)

    async def close(self) -> None:
        websocket = self._websocket
        try:
            # `close` alone waits for as long as the peer does not read.
            with suppress(TimeoutError):
                async with asyncio.timeout(CLOSE_SECONDS):
                    await (websocket.wait_closed() if self._is_closed else websocket.close())
        finally:
            self._abort()
            _OPEN.discard(self)
            for task in self._tasks:
                task.cancel()
        await asyncio.wait(self._tasks)

    def _abort(self) -> None:
        # In Python 3.11, aborting a transport that has finished closing can raise.
        if self._websocket.state is not State.CLOSED:
            self._websocket.transport.abort()

    def leave_to_parent(self) -> None:
        """In a forked child, so that nothing there can write to the parent's socket."""
        self._is_closed = True
        socket = self._websocket.transport.get_extra_info("socket")
        if socket is not None and socket.fileno() >= 0:
            # If the descriptor were closed, its number could be used again for another file,
            # which the transport would later close.
            with open(os.devnull) as nothing:
                os.dup2(nothing.fileno(), socket.fileno(), inheritable=False)

    async def call(self, method: str, params: Json, listener: Listener | None = None) -> Json:
        """The result of a call. `listener` gets the notifications that are tagged with its id."""
        [reply] = await self._exchange([(method, params)], listener, as_batch=False)
        if "error" in reply:
            raise from_wire(reply["error"])
        result: Json = reply["result"]
        return result

    async def batch(self, calls: Sequence[tuple[str, Json]]) -> list[Json]:
        """The whole JSON-RPC response to each call, in order."""
        return await self._exchange(calls, None, as_batch=True)

    def notify(self, method: str, params: Json) -> None:
        """Does not wait, since the caller may be ending, and the server may not be reading."""
        if self.is_open:
            broadcast([self._websocket], jsonrpc.notification(method, params).decode())

    async def _read(self) -> None:
        """Route what arrives until the connection closes, then fail what is left unanswered."""
        closing = None
        try:
            while True:
                document = orjson.loads(await self._websocket.recv(decode=False))
                for message in document if isinstance(document, list) else [document]:
                    self._route(message)
        except ConnectionClosed as closed:
            closing = closed.rcvd
        finally:
            self._is_closed = True
            self._fail_unanswered(closing)
            self.changed.notify()

    async def _keep_beating(self, heartbeat: float) -> None:
        """Also drops the connection once it has been silent for two `heartbeat` periods."""
        websocket, interval = self._websocket, min(heartbeat, HEARTBEAT_INTERVAL)
        # Counted in intervals, so that a program that blocks its event loop is not cut off.
        silent_intervals = 0
        while silent_intervals * interval < 2 * heartbeat:
            received, unsent = websocket.bytes_received, websocket.transport.get_write_buffer_size()
            self._tasks.add(task := asyncio.create_task(self._beat()))
            task.add_done_callback(self._tasks.discard)
            await asyncio.sleep(interval)
            has_sent = websocket.transport.get_write_buffer_size() < unsent
            is_alive = websocket.bytes_received > received or has_sent
            silent_intervals = 0 if is_alive else silent_intervals + 1
        self._abort()

    async def _beat(self) -> None:
        sent_at = time.time()
        try:
            beat = cast(spec.Heartbeat, await self.call(spec.HEARTBEAT.name, {}))
        except WsserverError as error:
            if error.code == METHOD_NOT_FOUND:
                self.rejection = ProtocolError(
                    f"{self.url} runs a release of wsserver that is too old for this client; "
                    f"upgrade the server"
                )
                self._abort()
            return
        if not ("problem" in beat or "sending" in beat):
            self.confirmed_at = sent_at - beat["age"]
        self.beat = beat
        self.changed.notify()

    async def _exchange(
        self, calls: Sequence[tuple[str, Json]], listener: Listener | None, as_batch: bool
    ) -> list[Json]:
        # A server that has no heartbeat would ignore newer params, and so make a different write.
        if self.beat is None and calls[0][0] != spec.HEARTBEAT.name:
            await self.wait_for_first_heartbeat()
        if not self.is_open:
            raise self._why_closed()
        ids = [next(self._ids) for _ in calls]
        try:
            requests = [
                jsonrpc.request(each, method, jsonrpc.asking_for_error_kind(params))
                for each, (method, params) in zip(ids, calls, strict=True)
            ]
        except TypeError as error:
            raise not_json(error) from None
        message = (jsonrpc.batch(requests) if as_batch else requests[0]) or b""
        loop = asyncio.get_running_loop()
        replies: list[asyncio.Future[Json]] = [loop.create_future() for _ in ids]
        for request_id, reply in zip(ids, replies, strict=True):
            self._unanswered[request_id] = _Unanswered(
                reply, listener, len(message), len(ids), ids[0]
            )
        try:
            # If it fails, `_read` says why.
            with suppress(ConnectionClosed):
                await self._websocket.send(message, text=True)
            return [await reply for reply in replies]
        finally:
            for request_id, reply in zip(ids, replies, strict=True):
                if self._unanswered.pop(request_id, None):
                    self.notify(spec.CANCEL.name, {"requestId": request_id})
                elif not reply.cancelled():
                    # A batch fails as one, so asyncio must not report the others as unseen.
                    reply.exception()

    def _route(self, message: Json) -> None:
        if "method" in message:
            params = message.get("params", {})
            waiting = self._unanswered.get(params.get("_meta", {}).get(SUBSCRIPTION_KEY))
            if waiting and waiting.listener:
                waiting.listener(message["method"], params)
        elif (request_id := message.get("id")) is not None:
            if message.get("error", {}).get("code") == Unauthorized.code:
                # This message explains more than the close frame that follows it.
                self._unauthorized_message = message["error"]["message"]
            waiting = self._unanswered.pop(request_id, None)
            if waiting and not waiting.reply.done():
                waiting.reply.set_result(message)
        else:
            self._refuse_without_id(message["error"])

    def _refuse_without_id(self, error: Json) -> None:
        data: Any = error.get("data") or {}
        if data.get("limit") == "max_batch_calls":
            self._fail(lambda waiting: waiting.message_calls > data["value"], from_wire(error))
        elif refused := self._unanswered.get(data.get("firstId")):
            self._fail(lambda waiting: waiting.first_id == refused.first_id, from_wire(error))

    def _fail_unanswered(self, closing: Close | None) -> None:
        if closing and closing.code == CloseCode.MESSAGE_TOO_BIG and self._unanswered:
            largest = self.refused_bytes = max(
                waiting.message_bytes for waiting in self._unanswered.values()
            )
            too_large = LimitExceeded(closing.reason, data={"limit": "max_message_bytes"})
            self._fail(lambda waiting: waiting.message_bytes == largest, too_large)
        if closing and closing.code == CloseCode.POLICY_VIOLATION:
            self.rejection = Unauthorized(self._unauthorized_message or closing.reason)
        self._fail(lambda _: True, self._why_closed())

    def _why_closed(self) -> WsserverError:
        return self.rejection or Disconnected("The connection to the server was lost")

    def _fail(self, is_affected: Callable[[_Unanswered], bool], error: Exception) -> None:
        affected = [key for key, waiting in self._unanswered.items() if is_affected(waiting)]
        for request_id in affected:
            reply = self._unanswered.pop(request_id).reply
            if not reply.done():
                reply.set_exception(error)


_OPEN: WeakSet[Channel] = WeakSet()


def _after_fork() -> None:
    while _OPEN:
        _OPEN.pop().leave_to_parent()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
