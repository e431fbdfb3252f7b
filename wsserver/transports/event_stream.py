"""The peer of an HTTP request. What is sent to it unasked goes out as server-sent events."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aiohttp import web

from wsserver.transports.responses import add_common_headers

# Proxies drop a stream that stays silent.
HEARTBEAT_SECONDS = 15
_HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-cache",
    "X-Accel-Buffering": "no",
}


class EventStream:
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

    async def wait(self, end: asyncio.Future[Any], timeout: float | None = None) -> None:
        """Return when there is a message to write, or `end` is done."""
        if not self._unwritten:
            self._wake = asyncio.get_running_loop().create_future()
            await asyncio.wait(
                [end, self._wake], timeout=timeout, return_when=asyncio.FIRST_COMPLETED
            )

    async def respond(
        self, request: web.BaseRequest, end: asyncio.Future[Any], catch_up: Callable[[], None]
    ) -> web.StreamResponse:
        """Stream until `end` is done. If its result is a message, that is the last event."""
        response = web.StreamResponse(headers=_HEADERS)
        add_common_headers(request, response)
        with suppress(ConnectionError):
            await response.prepare(request)
            while not end.done():
                await response.write(self._take_events() or b":\n\n")
                catch_up()
                await self.wait(end, HEARTBEAT_SECONDS)
            if isinstance(last := end.result(), bytes):
                self.deliver(last)
            await response.write_eof(self._take_events())
        return response

    def _take_events(self) -> bytes:
        messages, self._unwritten = self._unwritten, []
        return b"".join([b"event: message\ndata: %b\n\n" % message for message in messages])
