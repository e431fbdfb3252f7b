"""Moves a socket from aiohttp to `websockets`, so that both can share one port.

`websockets` drops any request that has a body, so aiohttp reads every request, and an upgrade
may come first on its socket or after others.

What aiohttp does not document, and tests/transports/test_handover.py checks: a request's
`protocol`, and that protocol's `set_parser`, `writing_paused` and `transport`.
"""

from typing import Any, cast

from aiohttp import web
from websockets.datastructures import Headers
from websockets.exceptions import InvalidHeaderValue
from websockets.http11 import Request

from wsserver.transports.websocket import WebSocket


class _EarlyBytes(bytearray):
    """Given to aiohttp as a parser, to collect what came after the upgrade request."""

    def feed_data(self, data: bytes) -> tuple[bool, bytes]:
        self.extend(data)
        return False, b""

    def feed_eof(self) -> None:
        pass


def is_upgrade(request: web.BaseRequest) -> bool:
    return request.headers.get("Upgrade", "").lower() == "websocket"


def hand_over(request: web.BaseRequest, websocket: WebSocket) -> web.Response:
    """Returns the refusal of a bad handshake, or else a response that aiohttp will never send."""
    try:
        headers = Headers(
            (name.decode("latin-1"), value.decode("latin-1")) for name, value in request.raw_headers
        )
    except InvalidHeaderValue as error:
        return web.Response(status=400, text=f"Failed to open a WebSocket connection: {error}.\n")
    answer = websocket.protocol.accept(Request(request.raw_path, headers))
    handler, transport = request.protocol, request.transport
    if answer.status_code != 101 or transport is None or transport.is_closing():
        return web.Response(status=answer.status_code, text=bytes(answer.body).decode())

    # Frames that a client sent without waiting for the handshake's answer.
    early = _EarlyBytes()
    handler.set_parser(cast(Any, early))
    was_paused = handler.writing_paused
    # Without its transport, the handler stops its task and timer, and leaves the socket open.
    handler.transport = None
    handler.connection_lost(None)

    transport.set_protocol(websocket)
    if was_paused:
        websocket.pause_writing()
    websocket.connection_made(transport)
    transport.write(answer.serialize())
    transport.resume_reading()
    if early:
        websocket.data_received(bytes(early))
    return web.Response()
