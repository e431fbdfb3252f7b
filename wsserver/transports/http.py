"""MCP's Streamable HTTP, in both eras, and plain JSON-RPC by POST.

Each request gets a Session of its own. A session id holds the protocol version that `initialize`
agreed on and refers to nothing in memory, so any node can answer any request.
"""

import asyncio
import math
import secrets
import time
from collections.abc import Callable
from contextlib import closing, suppress
from email.utils import formatdate
from functools import lru_cache
from typing import Any

from aiohttp import HttpVersion11, web

from wsserver.access.http import HttpError
from wsserver.access.identity import Identity
from wsserver.errors import (
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    Forbidden,
    LimitExceeded,
    ProtocolError,
    TimedOut,
    WsserverError,
)
from wsserver.limits import Limits, describe_limit, exceeded
from wsserver.protocol import jsonrpc
from wsserver.protocol.jsonrpc import Id
from wsserver.protocol.mcp_versions import (
    BARE,
    HEADER_MISMATCH,
    LEGACY,
    MODERN,
    UNSUPPORTED_VERSION,
    IncompleteMeta,
    ProtocolVersion,
    RoutingHeaders,
)
from wsserver.protocol.methods import ROUTES
from wsserver.protocol.service import Service
from wsserver.protocol.session import Session

# A larger reply is not copied to join it to its head.
_PLAIN_BYTES = 64 * 1024
SESSION_HEADER = "Mcp-Session-Id"
VERSION_HEADER = "MCP-Protocol-Version"
_BAD_REQUESTS = (PARSE_ERROR, INVALID_REQUEST, HEADER_MISMATCH, UNSUPPORTED_VERSION)

# The unanswered requests that this node has of each session id, so that they can be cancelled.
_Unanswered = dict[str, set[Session]]


# Proxies drop a stream that stays silent.
HEARTBEAT_SECONDS = 15
_STREAM_HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-cache",
    "X-Accel-Buffering": "no",
}


_ALLOWED_HEADERS = (
    "Authorization, Content-Type, Last-Event-ID, "
    "MCP-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id"
)


class EventStream:
    """The peer of an HTTP request. Its notifications go out as server-sent events."""

    __slots__ = ("_unwritten", "_wake")

    def __init__(self) -> None:
        self._unwritten: list[bytes] = []
        self._wake: asyncio.Future[None] | None = None

    @property
    def is_backed_up(self) -> bool:
        return bool(self._unwritten)

    def deliver(self, message: bytes) -> None:
        self._unwritten.append(message)
        if self._wake and not self._wake.done():
            self._wake.set_result(None)

    def session_is_free(self) -> None:
        """A request has only one message."""

    async def wait(self, end: asyncio.Future[Any], timeout: float | None = None) -> None:
        """Return when there is a message to write, or `end` is done."""
        if not self._unwritten:
            self._wake = asyncio.get_running_loop().create_future()
            await asyncio.wait(
                [end, self._wake], timeout=timeout, return_when=asyncio.FIRST_COMPLETED
            )

    async def respond(
        self, request: web.BaseRequest, end: asyncio.Future[Any], send_updates: Callable[[], object]
    ) -> web.StreamResponse:
        """Stream until `end` is done. If its result is a message, that is the last event."""
        response = web.StreamResponse(headers=_STREAM_HEADERS)
        add_common_headers(request, response)
        with suppress(ConnectionError):
            await response.prepare(request)
            while not end.done():
                await response.write(self._take_events() or b":\n\n")
                send_updates()
                await self.wait(end, HEARTBEAT_SECONDS)
            if isinstance(last := end.result(), bytes):
                self.deliver(last)
            await response.write_eof(self._take_events())
        return response

    def _take_events(self) -> bytes:
        messages, self._unwritten = self._unwritten, []
        return b"".join([b"event: message\ndata: %b\n\n" % message for message in messages])


class _Exchange(Session):
    """One POST. It notes what the response's status and headers must say."""

    __slots__ = ("headers", "siblings", "status")

    def __init__(
        self,
        service: Service,
        peer: EventStream,
        identity: Identity,
        protocol_version: ProtocolVersion,
        routing: RoutingHeaders,
    ) -> None:
        super().__init__(service, ROUTES, peer, identity, protocol_version, routing)
        self.status = 200
        self.headers: dict[str, str] = {}
        self.siblings: set[Session] | None = None

    def refuse(
        self,
        request_id: Id | None,
        error: WsserverError,
        protocol_version: ProtocolVersion,
        params: Any = None,
    ) -> bytes:
        if request_id is None or error.code in _BAD_REQUESTS or isinstance(error, IncompleteMeta):
            self.status = 400
        elif error.code == METHOD_NOT_FOUND and protocol_version.modern:
            # To an older client, 404 would mean that its session is gone.
            self.status = 404
        elif isinstance(error, LimitExceeded) and (wait := _retry_after(error)):
            self.status = 429
            self.headers["Retry-After"] = str(math.ceil(wait))
        elif isinstance(error, Forbidden):
            self.status = 403
            if self.service.access.demands_token and "scope" in (error.data or ()):
                challenge = f'Bearer error="insufficient_scope", scope="{error.data["scope"]}"'
                self.headers["WWW-Authenticate"] = challenge
        return super().refuse(request_id, error, protocol_version, params)

    def initialize(self, protocol_version: ProtocolVersion) -> None:
        self.headers[SESSION_HEADER] = f"{protocol_version.date}.{secrets.token_urlsafe(18)}"

    def cancel(self, request_id: Id) -> None:
        for sibling in self.siblings or (self,):
            Session.cancel(sibling, request_id)


class StreamableHttp:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._unanswered: _Unanswered = {}
        self._abandoned: set[Session] = set()

    async def post(self, request: web.BaseRequest, identity: Identity) -> web.StreamResponse:
        protocol_version = _protocol_version(request)
        body = await read_body(request, self._service.limits)
        headers = request.headers
        routing = RoutingHeaders(
            headers.getall(VERSION_HEADER, []),
            headers.getall("Mcp-Method", []),
            headers.getall("Mcp-Name", []),
        )
        stream = EventStream()
        exchange = _Exchange(self._service, stream, identity, protocol_version, routing)
        exchange.address = request.remote
        session_id = headers.get(SESSION_HEADER, "")
        exchange.siblings = self._unanswered.get(session_id)

        reply = exchange.answer(body)
        if isinstance(reply, asyncio.Future):
            self._track(session_id, exchange, reply)
            try:
                await stream.wait(reply)
                if stream.is_backed_up:
                    # A subscription ends with its stream, in every protocol version.
                    with closing(exchange):
                        return await stream.respond(request, reply, exchange.send_updates)
            finally:
                self._leave(exchange, reply)
            reply = reply.result()
        if reply is None:
            return web.Response(status=202)
        # A batch's members can each fail in their own way, so its status is always 200.
        if not reply.startswith(b"[") and (exchange.status != 200 or exchange.headers):
            return json_response(reply, exchange.status, exchange.headers)
        if "Origin" in headers or request.version != HttpVersion11 or len(reply) > _PLAIN_BYTES:
            return json_response(reply)
        return PlainJsonResponse(request, reply)

    async def get(self, request: web.BaseRequest, identity: Identity) -> web.StreamResponse:
        """The stream on which a client from before 2026-07-28 hears of changes."""
        protocol_version = _protocol_version(request)
        if protocol_version.modern:
            raise not_allowed("send subscriptions/listen by POST to hear of changes")
        stream = EventStream()
        session = Session(self._service, ROUTES, stream, identity)
        session.initialize(protocol_version)
        end = asyncio.create_task(self._service.closing.wait())
        try:
            return await stream.respond(request, end, session.send_updates)
        finally:
            end.cancel()
            session.close()

    def close(self) -> None:
        for exchange in self._abandoned:
            exchange.close()

    def _track(
        self, session_id: str, exchange: Session, reply: asyncio.Future[bytes | None]
    ) -> None:
        if not session_id or exchange.protocol_version.modern:
            return
        siblings = self._unanswered.setdefault(session_id, set())
        siblings.add(exchange)

        def forget(_: object) -> None:
            siblings.discard(exchange)
            if not siblings:
                del self._unanswered[session_id]

        reply.add_done_callback(forget)

    def _leave(self, exchange: Session, reply: asyncio.Future[bytes | None]) -> None:
        """Hanging up cancels a call, but for the protocol versions that say it does not."""
        runs_on = (
            not reply.done()
            and exchange.protocol_version in LEGACY.values()
            and len(self._abandoned) < self._service.limits.max_suspended_calls
        )
        if runs_on:
            self._abandoned.add(exchange)
            reply.add_done_callback(lambda _: self._abandoned.discard(exchange))
        else:
            exchange.close()


def _retry_after(error: LimitExceeded) -> float | None:
    """A Python prompt may have raised it, with any data."""
    match error.data:
        case {"retryAfter": int(seconds) | float(seconds)} if 0 < seconds < math.inf:
            return seconds
    return None


def not_allowed(advice: str) -> HttpError:
    return HttpError(405, ProtocolError(f"Method not allowed: {advice}"), {"Allow": "GET, POST"})


def _protocol_version(request: web.BaseRequest) -> ProtocolVersion:
    version = request.headers.get(VERSION_HEADER)
    if version is not None and version not in LEGACY:
        return MODERN
    agreed = BARE.date
    if (session_id := request.headers.get(SESSION_HEADER)) is not None:
        agreed = session_id.partition(".")[0]
        if agreed not in LEGACY:
            raise HttpError(404, ProtocolError("Unknown session id; send initialize without one"))
    elif version is None:
        return BARE
    return LEGACY[version or agreed]


async def read_body(request: web.BaseRequest, limits: Limits) -> bytes:
    headers = request.headers
    if headers.get("Content-Encoding", "identity").lower() != "identity":
        raise HttpError(415, ProtocolError("Invalid request: send the body uncompressed"))
    content = request.content
    if content.is_eof() and not content.exception():
        whole = content.read_nowait()
        _check_size(len(whole), limits)
        return whole
    _check_size(request.content_length or 0, limits)
    if headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    body = bytearray()
    try:
        async with asyncio.timeout(limits.stall_seconds):
            while len(body) <= limits.max_message_bytes and (chunk := await content.readany()):
                body += chunk
    except TimeoutError:
        late = TimedOut(
            f"The request's body came too slowly: {describe_limit(limits, 'stall_seconds')}"
        )
        raise HttpError(408, late, {"Connection": "close"}) from None
    except web.RequestPayloadError:
        raise HttpError(400, ProtocolError("Invalid request: the body is malformed HTTP")) from None
    _check_size(len(body), limits)
    return bytes(body)


def _check_size(size: int, limits: Limits) -> None:
    if size > limits.max_message_bytes:
        raise HttpError(413, exceeded(limits, "max_message_bytes", "The message is too large"))


def error_response(refused: HttpError) -> web.Response:
    return json_response(jsonrpc.error(None, refused.error), refused.status, refused.headers)


def json_response(
    body: bytes, status: int = 200, headers: dict[str, str] | None = None
) -> web.Response:
    return web.Response(
        status=status, body=body, headers={"Content-Type": "application/json", **(headers or {})}
    )


class PlainJsonResponse(web.StreamResponse):
    """A 200 with no headers of its own, written in one piece.

    aiohttp builds and checks a response's headers one by one, which costs more than the call did.
    """

    def __init__(self, request: web.BaseRequest, body: bytes) -> None:
        super().__init__()
        self._request = request
        self._json = body
        self._stays_open = request.keep_alive

    @property
    def keep_alive(self) -> bool:
        return self._stays_open

    def force_close(self) -> None:
        self._stays_open = False

    async def prepare(self, request: web.BaseRequest) -> None:
        """The head goes out with the body."""

    async def write_eof(self, data: bytes = b"") -> None:
        closing = b"" if self._stays_open else b"Connection: close\r\n"
        head = _plain_head(int(time.time()))
        whole = b"%b%bContent-Length: %d\r\n\r\n%b" % (head, closing, len(self._json), self._json)
        writer = self._request.writer
        await writer.write(whole)
        if self._request.protocol.writing_paused:
            await writer.drain()


@lru_cache(maxsize=1)
def _plain_head(second: int) -> bytes:
    date = formatdate(second, usegmt=True).encode()
    return (
        b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nServer: wsserver\r\nDate: %b\r\n"
        % date
    )


def preflight() -> web.Response:
    headers = {
        "Access-Control-Allow-Methods": "GET, POST, DELETE",
        "Access-Control-Allow-Headers": _ALLOWED_HEADERS,
        "Access-Control-Max-Age": "600",
    }
    return web.Response(status=204, headers=headers)


def add_common_headers(request: web.BaseRequest, response: web.StreamResponse) -> None:
    """Only for a request that has passed the HostPolicy, since this approves its origin."""
    # aiohttp's own value gives away versions.
    response.headers["Server"] = "wsserver"
    if origin := request.headers.get("Origin"):
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Expose-Headers"] = "Mcp-Session-Id, WWW-Authenticate"
        response.headers.add("Vary", "Origin")
