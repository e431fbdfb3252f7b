"""MCP's stdio transport: one message a line, and nothing else on standard output."""

import asyncio
import codecs
import os
import sys
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import BinaryIO

from wsserver.access.identity import ANONYMOUS, LOCAL, Identity
from wsserver.errors import Unauthorized
from wsserver.limits import exceeded
from wsserver.protocol.service import Service
from wsserver.protocol.session import Routes, Session

# With this much unwritten, no more is read.
HIGH_WATER_BYTES = 64 * 1024


def claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Take input and output for ourselves, so a `print` or a child process cannot use them."""
    sys.stdout.flush()
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return reader, writer


class Stdio:
    """Threads do the reading and writing, which works alike on pipes, files and terminals.

    They are daemons, since a blocked read or write must not hold up the exit.
    """

    def __init__(
        self,
        service: Service,
        routes: Routes,
        reader: BinaryIO,
        writer: BinaryIO,
        identity: Identity = LOCAL,
    ) -> None:
        self._service = service
        self._session = Session(service, routes, self, identity)
        self._reader, self._writer = reader, writer
        self._loop = asyncio.get_running_loop()
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._unwritten = 0
        self._wrote = asyncio.Event()
        self._free = asyncio.Event()
        self._ended = asyncio.Event()
        self._refusal: Unauthorized | None = None

    @property
    def is_backed_up(self) -> bool:
        return self._unwritten > HIGH_WATER_BYTES

    def deliver(self, message: bytes) -> None:
        self._unwritten += len(message)
        self._outbox.put(message)

    def session_is_free(self) -> None:
        self._free.set()

    async def run(self) -> None:
        """Serve until the input ends, and answer all that came before its end.

        Raises Unauthorized once the host has lost its access.
        """
        self._service.access.listeners.append(self._apply_access)
        Thread(target=self._read, daemon=True).start()
        Thread(target=self._write, daemon=True).start()
        try:
            await self._ended.wait()
            self._service.closing.set()
            if self._refusal:
                raise self._refusal
            await self._session.settle()
            await self._write_down_to(0)
        finally:
            self._service.access.listeners.remove(self._apply_access)
            self._session.close()
            self._outbox.put(None)

    def _apply_access(self) -> None:
        access, identity = self._service.access, self._session.identity
        if (current := access.current(identity)) and current.reach == identity.reach:
            self._session.identity = current
            return
        changed = Unauthorized("Unauthorized: the token's access has changed; start again")
        self._refusal = self._refusal or (changed if current else access.refusal_of(identity))
        self._session.identity = ANONYMOUS
        self._session.close()
        self._ended.set()

    async def _receive(self, line: bytes | None) -> None:
        session = self._session
        if line is None:
            refusal = exceeded(
                self._service.limits, "max_message_bytes", "The message is too large"
            )
            self.deliver(session.refuse(None, refusal, session.protocol_version))
        else:
            session.receive(line)
        while session.busy_with:
            self._free.clear()
            await self._free.wait()
        await self._write_down_to(HIGH_WATER_BYTES)

    async def _write_down_to(self, count: int) -> None:
        while self._unwritten > count:
            self._wrote.clear()
            await self._wrote.wait()

    def _note_written(self, count: int) -> None:
        self._unwritten -= count
        self._wrote.set()
        self._session.send_updates()

    def _read(self) -> None:
        limit = self._service.limits.max_message_bytes
        with suppress(RuntimeError, CancelledError):  # the loop has closed
            with suppress(OSError), self._reader:
                while line := self._reader.readline(limit + len(b"\r\n")):
                    # PowerShell starts a pipe with a byte order mark.
                    message: bytes | None = line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
                    if len(line.rstrip(b"\r\n")) > limit:
                        message = None
                        while line and not line.endswith(b"\n"):
                            line = self._reader.readline(limit)
                    if message is None or message.strip():
                        asyncio.run_coroutine_threadsafe(
                            self._receive(message), self._loop
                        ).result()
            self._loop.call_soon_threadsafe(self._ended.set)

    def _write(self) -> None:
        with suppress(RuntimeError, OSError), self._writer:
            while (message := self._outbox.get()) is not None:
                try:
                    self._writer.write(message + b"\n")
                    self._writer.flush()
                except OSError:  # the host has gone
                    self._loop.call_soon_threadsafe(self._ended.set)
                self._loop.call_soon_threadsafe(self._note_written, len(message))
