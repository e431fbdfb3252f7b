"""Accepts connections a few at a time.

An event loop's own server accepts all that are waiting in one turn, so when thousands of clients
return at once, those already connected would wait for a second or more. The system holds the rest.
"""

import asyncio
import errno
import os
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count

from wsserver.errors import SetupError
from wsserver.tasks import restarting

# Room for every client to reconnect at once; the system may cap it lower.
BACKLOG = 8192
ACCEPTS_PER_TURN = 4
RETRY_SECONDS = 0.1


class Listener:
    def __init__(
        self, host: str, port: int, tls: ssl.SSLContext | None, stall_seconds: float
    ) -> None:
        self._sockets = _bind(host, port)
        self.port: int = self._sockets[0].getsockname()[1]
        self._tls = tls
        self._handshake_seconds = stall_seconds if tls else None
        self._accepting: list[asyncio.Task[None]] = []
        self._opening: set[asyncio.Task[None]] = set()
        self._is_closing = False

    def start(self, factory: Callable[[], asyncio.BaseProtocol]) -> None:
        self._accepting = [
            asyncio.create_task(restarting("Accepting", partial(self._accept, each, factory)))
            for each in self._sockets
        ]

    async def close(self) -> None:
        # A cancelled `sock_accept` loses a connection that arrives in the same turn. So first no
        # more may arrive, and one that has gets a turn to be taken.
        self._is_closing = True
        for listening in self._sockets:
            with suppress(NotImplementedError):  # the loop of Windows has no readers
                asyncio.get_running_loop().remove_reader(listening)
        await asyncio.sleep(0)
        # The accepting first, so that every socket it took has reached a task that will close it.
        for tasks in (self._accepting, self._opening):
            for task in tasks:
                task.cancel()
            if tasks:
                await asyncio.wait(tasks)
        for listening in self._sockets:
            listening.close()

    async def _accept(
        self, listening: socket.socket, factory: Callable[[], asyncio.BaseProtocol]
    ) -> None:
        loop = asyncio.get_running_loop()
        for attempt in count(1):
            if self._is_closing:
                return
            try:
                connection, _address = await loop.sock_accept(listening)
            except OSError:  # most likely out of file descriptors, which will pass
                await asyncio.sleep(RETRY_SECONDS)
            else:
                task = loop.create_task(self._open(connection, factory))
                self._opening.add(task)
                task.add_done_callback(self._opening.discard)
            if attempt % ACCEPTS_PER_TURN == 0:
                await asyncio.sleep(0)

    async def _open(
        self, connection: socket.socket, factory: Callable[[], asyncio.BaseProtocol]
    ) -> None:
        with suppress(OSError):  # a failed TLS handshake; the transport has closed the socket
            await asyncio.get_running_loop().connect_accepted_socket(
                factory, connection, ssl=self._tls, ssl_handshake_timeout=self._handshake_seconds
            )


def _bind(host: str, port: int) -> list[socket.socket]:
    """A socket for each address of `host`, as `localhost` has two."""
    if not host or not 0 <= port <= 65535:
        raise SetupError("Give a host such as 127.0.0.1, and a port from 0 to 65535")
    bound: list[socket.socket] = []
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        for family, address in dict.fromkeys((each[0], each[4][0]) for each in found):
            try:
                bound.append(socket.create_server((address, port), family=family, backlog=BACKLOG))
            except OSError as error:
                # A name may have an IPv6 address on a machine that has no IPv6.
                is_absent = error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)
                if not (is_absent and family == socket.AF_INET6 and len(found) > 1):
                    raise
            else:
                bound[-1].setblocking(False)
                port = bound[0].getsockname()[1]
        if not bound:
            raise OSError(errno.EADDRNOTAVAIL, "")
    except (OSError, UnicodeError) as error:
        for each in bound:
            each.close()
        number = getattr(error, "errno", None) or 0
        if number == errno.EADDRINUSE:
            raise SetupError(f"Port {port} is already in use; choose another with --port") from None
        reason = os.strerror(number) if number > 0 else getattr(error, "strerror", error)
        raise SetupError(f"Cannot listen on {host}, port {port}: {reason}") from None
    return bound
