"""A socket for as long as it speaks HTTP."""

import asyncio
import logging
from functools import partial

from aiohttp import web
from aiohttp.http import HttpProcessingError

from wsserver.limits import Limits
from wsserver.transports.turns import Turns


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with its bytes, which may hold a token or an argument."""
    bad_requests = (HttpProcessingError, web.RequestPayloadError)
    return not (record.exc_info and isinstance(record.exc_info[1], bad_requests))


_http_logger = logging.getLogger("wsserver.http")
_http_logger.addFilter(_is_our_fault)


class HttpConnection(web.RequestHandler):
    def __init__(self, server: web.Server, turns: Turns, limits: Limits) -> None:
        super().__init__(
            server,
            loop=asyncio.get_running_loop(),
            access_log=None,  # type: ignore[arg-type]
            auto_decompress=False,
            # This also closes a socket that says nothing, or never finishes its headers.
            keepalive_timeout=limits.stall_seconds,
            logger=_http_logger,
        )
        self._turns: Turns | None = turns

    def data_received(self, data: bytes) -> None:
        """A first request waits its turn, so that a crowd arriving cannot stall those here."""
        if self._turns and self.transport:
            self.transport.pause_reading()
            self._turns.comings_and_goings.add(partial(self._admit, data))
        else:
            super().data_received(data)

    def _admit(self, data: bytes) -> None:
        self._turns = None
        if self.transport and not self.transport.is_closing():
            self.transport.resume_reading()
            self.data_received(data)
