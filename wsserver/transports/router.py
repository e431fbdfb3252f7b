"""The server's one port. It checks each request, and routes it to a WebSocket, a POST or a page."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from aiohttp import web
from aiohttp.http import HttpProcessingError
from websockets.frames import CloseCode

from wsserver.access.http import Authenticator, HostPolicy, HttpError
from wsserver.access.identity import ANONYMOUS, Identity, Scope
from wsserver.errors import ProtocolError, Unavailable
from wsserver.limits import Limits, exceeded
from wsserver.protocol.service import Service
from wsserver.tasks import paced
from wsserver.transports import playground
from wsserver.transports.connections import Connections
from wsserver.transports.frames import Framing
from wsserver.transports.handover import hand_over, is_upgrade
from wsserver.transports.http import (
    PlainJsonResponse,
    StreamableHttp,
    add_common_headers,
    error_response,
    not_allowed,
    preflight,
)
from wsserver.transports.monitoring import PROBES, Monitoring
from wsserver.transports.scheduler import Scheduler
from wsserver.transports.sign_in import SignInRoutes
from wsserver.transports.websocket import CLOSE_SECONDS, WebSocket

ENDPOINTS = ("/", "/mcp", "/mcp/")
# How long a connection past the limit is kept, so that its request can be told why.
OVER_LIMIT_SECONDS = 1.0
# And how many such are kept, since each takes a file descriptor.
MAX_OVER_LIMIT = 64
PING_SECONDS = 20.0


class Router(web.Server):
    """Calling it makes the protocol for a new socket."""

    def __init__(
        self,
        service: Service,
        host_policy: HostPolicy,
        authenticator: Authenticator,
        sign_in: SignInRoutes,
    ) -> None:
        super().__init__(self._handle, handler_cancellation=True)
        self.all_connections = Connections(service.limits)
        self._service = service
        self._host_policy = host_policy
        self._authenticator = authenticator
        self._sign_in = sign_in
        # The last caller on each HTTP connection.
        self._callers: dict[asyncio.BaseProtocol, Identity] = {}
        self._busy: set[asyncio.BaseProtocol] = set()
        self._over_limit: dict[asyncio.BaseProtocol, asyncio.Transport] = {}
        self._http = StreamableHttp(service)
        self._monitoring = Monitoring(service, self.all_connections)

    def __call__(self) -> web.RequestHandler:
        return HttpConnection(self, self.all_connections.scheduler, self._service.limits)

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if not self.all_connections.is_full:
            self.all_connections.add(handler, transport)
            return
        self.all_connections.dropped["full"] += 1
        self._over_limit[handler] = transport
        seconds = OVER_LIMIT_SECONDS if len(self._over_limit) <= MAX_OVER_LIMIT else 0
        asyncio.get_running_loop().call_later(seconds, transport.abort)

    def connection_lost(
        self, handler: web.RequestHandler, exc: BaseException | None = None
    ) -> None:
        super().connection_lost(handler, exc)
        self.all_connections.discard(handler)
        self._callers.pop(handler, None)
        self._over_limit.pop(handler, None)

    def apply_access(self) -> None:
        """Close the connections that have lost their access, and renew that of the others."""
        access = self._service.access
        for websocket in self._websockets():
            if (identity := websocket.session.identity) is not ANONYMOUS:
                if (current := access.current(identity)) is None:
                    websocket.reject(access.refusal_of(identity).message)
                    continue
                websocket.session.identity = current
                # The client makes its watches again.
                if current.reach != identity.reach:
                    websocket.begin_closing(CloseCode.SERVICE_RESTART, "The token has changed")
        for handler, identity in list(self._callers.items()):
            current = access.current(identity)
            if current is None or current.reach != identity.reach:
                self.all_connections.open[handler].abort()

    async def keep_alive(self) -> None:
        while True:
            await asyncio.sleep(PING_SECONDS)
            async for websocket in paced(self._websockets()):
                websocket.check_alive()

    async def drain(self) -> None:
        """Answer the calls in progress and close every socket, within the deadline."""
        self._service.closing.set()
        websockets = self._websockets()
        for protocol, transport in list(self.all_connections.open.items()):
            if not isinstance(protocol, WebSocket) and protocol not in self._busy:
                transport.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._service.limits.drain_seconds):
                await asyncio.gather(*(websocket.finish() for websocket in websockets))
                await self.all_connections.wait_closed()
        for websocket in self._websockets():
            websocket.go_away()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.all_connections.wait_closed(), CLOSE_SECONDS / 2)
        self._http.close()
        self.all_connections.abort()
        for transport in list(self._over_limit.values()):
            transport.abort()
        await self.all_connections.wait_closed()
        await self.shutdown(CLOSE_SECONDS)

    def _websockets(self) -> list[WebSocket]:
        return [
            protocol for protocol in self.all_connections.open if isinstance(protocol, WebSocket)
        ]

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        headers = request.headers
        # Before the host policy: a probe may use any name for us, and learns nothing.
        if request.path in PROBES:
            return self._monitoring.probe(request)
        if reason := self._host_policy.refusal(headers.get("Host"), headers.get("Origin")):
            forbidden = HttpError(403, ProtocolError(reason), {"Server": "wsserver"})
            return error_response(forbidden)
        self._busy.add(request.protocol)
        try:
            try:
                response = await self._route(request)
            except HttpError as refusal:
                response = error_response(refusal)
                if not request.content.at_eof() or response.status == 503:
                    response.force_close()
            if not response.prepared:
                if type(response) is not PlainJsonResponse:
                    add_common_headers(request, response)
                    self._sign_in.add_to_challenge(request, response)
                # Yield, so that this turn's replies are written together, which is faster.
                await asyncio.sleep(0)
        finally:
            self._busy.discard(request.protocol)
        if self._service.closing.is_set():
            response.force_close()
        return response

    async def _route(self, request: web.BaseRequest) -> web.StreamResponse:
        limits = self._service.limits
        if request.protocol not in self.all_connections.open:
            full = exceeded(limits, "max_connections", "The server has too many connections")
            raise HttpError(503, full, {"Retry-After": "1"})
        method = request.method
        if self._service.closing.is_set():
            raise HttpError(503, Unavailable("The server is stopping"), {"Retry-After": "1"})
        if method == "OPTIONS":
            return preflight()
        if request.path in ENDPOINTS:
            if method == "POST":
                return await self._http.post(request, await self._identify(request))
            if method == "GET" and is_upgrade(request):
                identity = await self._authenticator.identify(request, may_wait=True)
                websocket = WebSocket(
                    Framing(limits), self._service, self.all_connections, identity
                )
                websocket.session.address = request.remote
                return hand_over(request, websocket)
            wants_events = "text/event-stream" in request.headers.get("Accept", "")
            if method == "GET" and wants_events:
                return await self._http.get(request, await self._identify(request))
        if method == "GET" and request.path == "/metrics":
            if (identity := await self._identify(request)).scope < Scope.READ:
                raise HttpError(403, identity.refusal("/metrics", Scope.READ))
            return self._monitoring.metrics()
        if method in ("GET", "HEAD") and (page := playground.page(request)) is not None:
            return page
        if (step := await self._sign_in.respond(request)) is not None:
            return step
        if request.path in ENDPOINTS:
            raise not_allowed("POST a JSON-RPC message here, or open a WebSocket")
        raise HttpError(404, ProtocolError("Not found: the endpoints are / and /mcp"))

    async def _identify(self, request: web.BaseRequest) -> Identity:
        identity = await self._authenticator.identify(request)
        if request.protocol in self.all_connections.open:
            self._callers[request.protocol] = identity
        return identity


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with its bytes, which may hold a token or an argument."""
    bad_requests = (HttpProcessingError, web.RequestPayloadError)
    return not (record.exc_info and isinstance(record.exc_info[1], bad_requests))


_http_logger = logging.getLogger("wsserver.http")
_http_logger.addFilter(_is_our_fault)


class HttpConnection(web.RequestHandler):
    """A connection, for as long as it speaks HTTP."""

    def __init__(self, server: web.Server, scheduler: Scheduler, limits: Limits) -> None:
        super().__init__(
            server,
            loop=asyncio.get_running_loop(),
            access_log=None,  # type: ignore[arg-type]
            auto_decompress=False,
            # This also closes a socket that says nothing, or never finishes its headers.
            keepalive_timeout=limits.stall_seconds,
            logger=_http_logger,
        )
        self._scheduler: Scheduler | None = scheduler

    def data_received(self, data: bytes) -> None:
        """A first request is queued, so that many new connections cannot stall the open ones."""
        if self._scheduler and self.transport:
            self.transport.pause_reading()
            self._scheduler.connection_setup.add(partial(self._admit, data))
        else:
            super().data_received(data)

    def _admit(self, data: bytes) -> None:
        self._scheduler = None
        if self.transport and not self.transport.is_closing():
            self.transport.resume_reading()
            self.data_received(data)
