"""Moves a socket from aiohttp to `websockets`, so that both can share one port.

`websockets` drops any request that has a body, so aiohttp reads every request, and an upgrade
may come first on its socket or after others. This is the only module that touches aiohttp's
private attributes; tests/transports/test_handover.py fails if they change.
"""

from aiohttp import web
from websockets.datastructures import Headers
from websockets.exceptions import InvalidHeaderValue
from websockets.http11 import Request

from wsserver.transports.websocket import WebSocket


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
    early = handler._message_tail
    was_paused = handler.writing_paused
    # Without its transport, the handler winds down and leaves the socket open.
    handler.transport = None
    handler.connection_lost(None)

    transport.set_protocol(websocket)
    if was_paused:
        websocket.pause_writing()
    websocket.connection_made(transport)
    transport.write(answer.serialize())
    transport.resume_reading()
    if early:
        websocket.data_received(early)
    return web.Response()
