"""JSON-RPC calls over one WebSocket, for as long as it lasts."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

import orjson
from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.server import broadcast
from websockets.exceptions import ConnectionClosed
from websockets.frames import Close, CloseCode
from websockets.uri import parse_uri

from wsserver.errors import LimitExceeded, Unauthorized, Unavailable, from_wire
from wsserver.prompt.arguments import not_json
from wsserver.protocol import jsonrpc, spec
from wsserver.protocol.mcp_versions import SUBSCRIPTION_KEY
from wsserver.results import Json

# Takes the method and the params of a notification.
Listener = Callable[[str, Json], None]


class Disconnected(Unavailable):
    """The connection closed with a call unanswered. The server may or may not have run it."""


class Connect(connect):
    """Keeps the token from another origin that we are redirected to. websockets 15 sends it.

    `process_redirect`, `uri` and `additional_headers` are undocumented, and
    tests/transports/test_undocumented.py checks them.
    """

    def process_redirect(self, exc: Exception) -> Exception | str:
        target = super().process_redirect(exc)
        if isinstance(target, str):
            old, new = parse_uri(self.uri), parse_uri(target)
            if (old.secure, old.host, old.port) != (new.secure, new.host, new.port):
                self.additional_headers = None
        return target


@dataclass(slots=True)
class _Unanswered:
    reply: asyncio.Future[Json]
    listener: Listener | None
    # Of the message that carried the call, to tell which one a limit refused.
    message_bytes: int
    message_calls: int


class Channel:
    def __init__(self, websocket: ClientConnection) -> None:
        self._websocket = websocket
        self._ids = count(1)
        self._unanswered: dict[int, _Unanswered] = {}
        self._closed = asyncio.Event()
        # Set if the server closed because it rejects our token, or a message of this size.
        self.rejection: Unauthorized | None = None
        self.refused_bytes: int | None = None

    @property
    def is_open(self) -> bool:
        return not self._closed.is_set()

    async def wait_closed(self, timeout: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._closed.wait(), timeout)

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

    async def read(self) -> None:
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
            self._closed.set()
            self._fail_unanswered(closing)

    async def _exchange(
        self, calls: Sequence[tuple[str, Json]], listener: Listener | None, as_batch: bool
    ) -> list[Json]:
        if not self.is_open:
            raise Disconnected("The connection to the server was lost")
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
            self._unanswered[request_id] = _Unanswered(reply, listener, len(message), len(ids))
        try:
            # If it fails, `read` says why.
            with suppress(ConnectionClosed):
                await self._websocket.send(message, text=True)
            return [await reply for reply in replies]
        finally:
            for request_id, reply in zip(ids, replies, strict=True):
                if self._unanswered.pop(request_id, None):
                    self._cancel(request_id)
                elif not reply.cancelled():
                    # A batch fails as one, so asyncio must not report the others as unseen.
                    reply.exception()

    def _cancel(self, request_id: int) -> None:
        # Without waiting: the caller is being cancelled, and the peer may not be reading.
        notice = jsonrpc.notification(spec.CANCEL.name, {"requestId": request_id})
        broadcast([self._websocket], notice.decode())

    def _route(self, message: Json) -> None:
        if "method" in message:
            params = message.get("params", {})
            waiting = self._unanswered.get(params.get("_meta", {}).get(SUBSCRIPTION_KEY))
            if waiting and waiting.listener:
                waiting.listener(message["method"], params)
        elif (request_id := message.get("id")) is not None:
            waiting = self._unanswered.pop(request_id, None)
            if waiting and not waiting.reply.done():
                waiting.reply.set_result(message)
        else:
            self._refuse_without_id(message["error"])

    def _refuse_without_id(self, error: Json) -> None:
        data: Any = error.get("data") or {}
        if data.get("limit") == "max_batch_calls":
            self._fail(lambda waiting: waiting.message_calls > data["value"], from_wire(error))

    def _fail_unanswered(self, closing: Close | None) -> None:
        if closing and closing.code == CloseCode.MESSAGE_TOO_BIG and self._unanswered:
            largest = self.refused_bytes = max(
                waiting.message_bytes for waiting in self._unanswered.values()
            )
            too_large = LimitExceeded(closing.reason, data={"limit": "max_message_bytes"})
            self._fail(lambda waiting: waiting.message_bytes == largest, too_large)
        if closing and closing.code == CloseCode.POLICY_VIOLATION:
            self.rejection = Unauthorized(closing.reason)
        lost = Disconnected("The connection to the server was lost")
        self._fail(lambda _: True, self.rejection or lost)

    def _fail(self, is_hit: Callable[[_Unanswered], bool], error: Exception) -> None:
        for request_id in [key for key, waiting in self._unanswered.items() if is_hit(waiting)]:
            reply = self._unanswered.pop(request_id).reply
            if not reply.done():
                reply.set_exception(error)
