"""MCP's Streamable HTTP, in both eras, and plain JSON-RPC by POST.

Each request gets a Session of its own. A session id holds the revision that `initialize` agreed
on and refers to nothing in memory, so any node can answer any request.
"""

import asyncio
import math
import secrets
from contextlib import closing

from aiohttp import web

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
from wsserver.protocol.feeds import ListChanges
from wsserver.protocol.jsonrpc import Id
from wsserver.protocol.revisions import (
    BARE,
    HEADER_MISMATCH,
    LEGACY,
    MODERN,
    UNSUPPORTED_VERSION,
    IncompleteMeta,
    Revision,
    Routing,
)
from wsserver.protocol.service import Service
from wsserver.protocol.session import Session
from wsserver.transports.event_stream import EventStream
from wsserver.transports.responses import Refusal, json_response

SESSION_HEADER = "Mcp-Session-Id"
VERSION_HEADER = "MCP-Protocol-Version"
_BAD_REQUESTS = (PARSE_ERROR, INVALID_REQUEST, HEADER_MISMATCH, UNSUPPORTED_VERSION)

# The unanswered requests that this node has of each session id, so that they can be cancelled.
_Unanswered = dict[str, set[Session]]


class _Exchange(Session):
    """One POST. It notes what the response's status and headers must say."""

    __slots__ = ("headers", "siblings", "status")

    def __init__(
        self,
        service: Service,
        peer: EventStream,
        identity: Identity,
        revision: Revision,
        routing: Routing,
    ) -> None:
        super().__init__(service, peer, identity, revision, routing)
        self.status = 200
        self.headers: dict[str, str] = {}
        self.siblings: set[Session] | None = None

    def refuse(self, request_id: Id | None, error: WsserverError, revision: Revision) -> bytes:
        if request_id is None or error.code in _BAD_REQUESTS or isinstance(error, IncompleteMeta):
            self.status = 400
        elif error.code == METHOD_NOT_FOUND and revision.modern:
            # To an older client, 404 would mean that its session is gone.
            self.status = 404
        elif isinstance(error, LimitExceeded) and (wait := (error.data or {}).get("retryAfter")):
            self.status = 429
            self.headers["Retry-After"] = str(math.ceil(wait))
        elif isinstance(error, Forbidden):
            self.status = 403
            if self.service.keyring and error.data:
                challenge = f'Bearer error="insufficient_scope", scope="{error.data["scope"]}"'
                self.headers["WWW-Authenticate"] = challenge
        return super().refuse(request_id, error, revision)

    def initialize(self, revision: Revision) -> None:
        self.headers[SESSION_HEADER] = f"{revision.date}.{secrets.token_urlsafe(18)}"

    def cancel(self, request_id: Id) -> None:
        for sibling in self.siblings or (self,):
            Session.cancel(sibling, request_id)


class StreamableHttp:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._unanswered: _Unanswered = {}
        self._abandoned: set[Session] = set()

    async def post(self, request: web.BaseRequest, identity: Identity) -> web.StreamResponse:
        revision = _revision(request)
        body = await _read(request, self._service.limits)
        headers = request.headers
        routing = Routing(
            headers.getall(VERSION_HEADER, []),
            headers.getall("Mcp-Method", []),
            headers.getall("Mcp-Name", []),
        )
        stream = EventStream()
        exchange = _Exchange(self._service, stream, identity, revision, routing)
        session_id = headers.get(SESSION_HEADER, "")
        exchange.siblings = self._unanswered.get(session_id)

        reply = exchange.answer(body)
        if isinstance(reply, asyncio.Future):
            self._track(session_id, exchange, reply)
            try:
                await stream.wait(reply)
                if stream.is_backed_up:
                    # A subscription ends with its stream, in every revision.
                    with closing(exchange):
                        return await stream.respond(request, reply, exchange.catch_up)
            finally:
                self._leave(exchange, reply)
            reply = reply.result()
        if reply is None:
            return web.Response(status=202)
        if reply.startswith(b"["):
            return json_response(reply)
        return json_response(reply, exchange.status, exchange.headers)

    async def get(self, request: web.BaseRequest, identity: Identity) -> web.StreamResponse:
        """The stream on which a client from before 2026-07-28 hears of changes."""
        revision = _revision(request)
        if revision.modern:
            raise not_allowed("send subscriptions/listen by POST to hear of changes")
        stream = EventStream()
        session = Session(self._service, stream, identity, revision)
        session.follow(ListChanges(self._service.catalog))
        end = asyncio.create_task(self._service.closing.wait())
        try:
            return await stream.respond(request, end, session.catch_up)
        finally:
            end.cancel()
            session.close()

    def close(self) -> None:
        for exchange in self._abandoned:
            exchange.close()

    def _track(
        self, session_id: str, exchange: Session, reply: asyncio.Future[bytes | None]
    ) -> None:
        if not session_id or exchange.revision.modern:
            return
        siblings = self._unanswered.setdefault(session_id, set())
        siblings.add(exchange)

        def forget(_: object) -> None:
            siblings.discard(exchange)
            if not siblings:
                del self._unanswered[session_id]

        reply.add_done_callback(forget)

    def _leave(self, exchange: Session, reply: asyncio.Future[bytes | None]) -> None:
        """Hanging up cancels a call, but for the revisions that say it does not."""
        runs_on = (
            not reply.done()
            and exchange.revision in LEGACY.values()
            and len(self._abandoned) < self._service.limits.max_suspended_calls
        )
        if runs_on:
            self._abandoned.add(exchange)
            reply.add_done_callback(lambda _: self._abandoned.discard(exchange))
        else:
            exchange.close()


def not_allowed(advice: str) -> Refusal:
    return Refusal(405, ProtocolError(f"Method not allowed: {advice}"), {"Allow": "GET, POST"})


def _revision(request: web.BaseRequest) -> Revision:
    version = request.headers.get(VERSION_HEADER)
    if version is not None and version not in LEGACY:
        return MODERN
    agreed = BARE.date
    if (session_id := request.headers.get(SESSION_HEADER)) is not None:
        agreed = session_id.partition(".")[0]
        if agreed not in LEGACY:
            raise Refusal(404, ProtocolError("Unknown session id; send initialize without one"))
    elif version is None:
        return BARE
    return LEGACY[version or agreed]


async def _read(request: web.BaseRequest, limits: Limits) -> bytes:
    headers = request.headers
    if headers.get("Content-Encoding", "identity").lower() != "identity":
        raise Refusal(415, ProtocolError("Invalid request: send the body uncompressed"))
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
        raise Refusal(408, late, {"Connection": "close"}) from None
    except web.RequestPayloadError:
        raise Refusal(400, ProtocolError("Invalid request: the body is malformed HTTP")) from None
    _check_size(len(body), limits)
    return bytes(body)


def _check_size(size: int, limits: Limits) -> None:
    if size > limits.max_message_bytes:
        raise Refusal(413, exceeded(limits, "max_message_bytes", "The message is too large"))
