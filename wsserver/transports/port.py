"""The one port. It checks each request, and routes it to a WebSocket, a POST or a page."""

import asyncio
from contextlib import suppress

from aiohttp import web

from wsserver.access.identity import STRANGER, Identity
from wsserver.access.keyring import Keyring
from wsserver.errors import ProtocolError, Unavailable
from wsserver.limits import exceeded
from wsserver.protocol.service import Service
from wsserver.transports import pages
from wsserver.transports.door import Door
from wsserver.transports.frames import Framing
from wsserver.transports.guard import Guard
from wsserver.transports.handover import hand_over, is_upgrade
from wsserver.transports.http_connection import HttpConnection
from wsserver.transports.monitoring import PROBES, Monitoring
from wsserver.transports.responses import Refusal, add_common_headers, preflight
from wsserver.transports.sockets import Sockets
from wsserver.transports.streamable_http import StreamableHttp, not_allowed
from wsserver.transports.websocket import CLOSE_SECONDS, WebSocket

ENDPOINTS = ("/", "/mcp", "/mcp/")
# How long a connection past the limit is kept, so that its request can be told why.
SURPLUS_SECONDS = 1.0
# And how many such are kept, since each takes a file descriptor.
MAX_SURPLUS = 64


class Port(web.Server):
    """Calling it makes the protocol for a new socket."""

    def __init__(self, service: Service, guard: Guard, door: Door) -> None:
        super().__init__(self._handle, handler_cancellation=True)
        self.sockets = Sockets(service.limits)
        self._service = service
        self._guard = guard
        self._door = door
        # The last caller on each HTTP connection, while there are tokens to revoke.
        self._callers: dict[asyncio.BaseProtocol, Identity] = {}
        self._busy: set[asyncio.BaseProtocol] = set()
        self._surplus: dict[asyncio.BaseProtocol, asyncio.Transport] = {}
        self._http = StreamableHttp(service)
        self._monitoring = Monitoring(service, self.sockets)

    def __call__(self) -> web.RequestHandler:
        return HttpConnection(self, self.sockets.turns, self._service.limits)

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if not self.sockets.is_full:
            self.sockets.add(handler, transport)
            return
        self.sockets.dropped["full"] += 1
        self._surplus[handler] = transport
        seconds = SURPLUS_SECONDS if len(self._surplus) <= MAX_SURPLUS else 0
        asyncio.get_running_loop().call_later(seconds, transport.abort)

    def connection_lost(
        self, handler: web.RequestHandler, exc: BaseException | None = None
    ) -> None:
        super().connection_lost(handler, exc)
        self.sockets.discard(handler)
        self._callers.pop(handler, None)
        self._surplus.pop(handler, None)

    def apply(self, keyring: Keyring) -> None:
        """Close the connections of revoked tokens, and give the others their scope as it is now."""
        for websocket in self._websockets():
            if (identity := websocket.session.identity) is not STRANGER:
                if current := keyring.current(identity):
                    websocket.session.identity = current
                else:
                    websocket.turn_away("Unauthorized: the token has been revoked")
        for handler, identity in list(self._callers.items()):
            if keyring.current(identity) is None:
                self.sockets.open[handler].abort()

    async def drain(self) -> None:
        """Answer the calls in progress and close every socket, within the deadline."""
        self._service.closing.set()
        websockets = self._websockets()
        for protocol, transport in list(self.sockets.open.items()):
            if not isinstance(protocol, WebSocket) and protocol not in self._busy:
                transport.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._service.limits.drain_seconds):
                await asyncio.gather(*(websocket.finish() for websocket in websockets))
                await self.sockets.wait_closed()
        for websocket in self._websockets():
            websocket.go_away()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.sockets.wait_closed(), CLOSE_SECONDS / 2)
        self._http.close()
        self.sockets.abort()
        for transport in list(self._surplus.values()):
            transport.abort()
        await self.sockets.wait_closed()
        await self.shutdown(CLOSE_SECONDS)

    def _websockets(self) -> list[WebSocket]:
        return [protocol for protocol in self.sockets.open if isinstance(protocol, WebSocket)]

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        headers = request.headers
        # Before the guard: a probe may use any name for us, and learns nothing.
        if request.path in PROBES:
            return self._monitoring.probe(request)
        if reason := self._guard.refusal(headers.get("Host"), headers.get("Origin")):
            forbidden = Refusal(403, ProtocolError(reason), {"Server": "wsserver"})
            return forbidden.response
        self._busy.add(request.protocol)
        try:
            try:
                response = await self._route(request)
            except Refusal as refusal:
                response = refusal.response
                if not request.content.at_eof() or response.status == 503:
                    response.force_close()
            if not response.prepared:
                add_common_headers(request, response)
                # As on a WebSocket, replies that go out back to back go out faster.
                await asyncio.sleep(0)
        finally:
            self._busy.discard(request.protocol)
        if self._service.closing.is_set():
            response.force_close()
        return response

    async def _route(self, request: web.BaseRequest) -> web.StreamResponse:
        limits = self._service.limits
        if request.protocol not in self.sockets.open:
            full = exceeded(limits, "max_connections", "The server has too many connections")
            raise Refusal(503, full, {"Retry-After": "1"})
        method = request.method
        if self._service.closing.is_set():
            raise Refusal(503, Unavailable("The server is stopping"), {"Retry-After": "1"})
        if method == "OPTIONS":
            return preflight()
        if request.path in ENDPOINTS:
            if method == "POST":
                return await self._http.post(request, self._identify(request))
            if method == "GET" and is_upgrade(request):
                identity = self._door.identify(request, may_wait=True)
                websocket = WebSocket(Framing(limits), self._service, self.sockets, identity)
                return hand_over(request, websocket)
            wants_events = "text/event-stream" in request.headers.get("Accept", "")
            if method == "GET" and wants_events:
                return await self._http.get(request, self._identify(request))
        if method == "GET" and request.path == "/metrics":
            self._identify(request)
            return self._monitoring.metrics()
        if method in ("GET", "HEAD") and (page := pages.page(request)) is not None:
            return page
        if request.path in ENDPOINTS:
            raise not_allowed("POST a JSON-RPC message here, or open a WebSocket")
        raise Refusal(404, ProtocolError("Not found: the endpoints are / and /mcp"))

    def _identify(self, request: web.BaseRequest) -> Identity:
        identity = self._door.identify(request)
        if self._service.keyring:
            self._callers[request.protocol] = identity
        return identity
