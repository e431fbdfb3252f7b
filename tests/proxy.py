"""A TCP proxy on loopback that can cut, stall and restore what passes through it."""

import asyncio
from contextlib import suppress


class Proxy:
    def __init__(self, *ports):
        # Each new connection goes to the next of these.
        self.ports = list(ports)
        self.accepted = 0
        self.is_down = False
        # Called with each chunk from the server. If it returns true, the chunk is lost in a cut.
        self.cuts_at = None
        # Called with each chunk from a client. If it returns true, that connection then stalls.
        self.stalls_after = None
        # Seconds that each chunk takes to pass.
        self.delay = 0
        self._stalled = set()
        self._transports = set()
        self._tasks = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"ws://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.is_down = True
        while self._tasks:
            self.cut()
            await asyncio.wait(self._tasks, timeout=0.01)

    def cut(self):
        for transport in self._transports:
            transport.abort()

    def stall(self):
        """Open connections stay open and carry nothing, as behind a dead router."""
        self._stalled = set(self._transports)

    async def _accept(self, reader, writer):
        self._tasks.add(task := asyncio.current_task())
        self.accepted += 1
        transports = {writer.transport}
        try:
            if not self.is_down:
                port = self.ports[self.accepted % len(self.ports)]
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
                transports.add(far_writer.transport)
                self._transports |= transports
                await asyncio.gather(
                    self._pump(reader, far_writer, transports, False),
                    self._pump(far_reader, writer, transports, True),
                )
        except OSError:
            pass
        finally:
            for transport in transports:
                transport.abort()
            self._transports -= transports
            self._tasks.discard(task)

    async def _pump(self, reader, writer, transports, is_from_server):
        with suppress(OSError):
            while data := await reader.read(65536):
                if self.delay:
                    await asyncio.sleep(self.delay)
                if is_from_server and self.cuts_at and self.cuts_at(data):
                    self.cuts_at = None
                    self.cut()
                elif writer.transport not in self._stalled and not writer.is_closing():
                    writer.write(data)
                    if not is_from_server and self.stalls_after and self.stalls_after(data):
                        self.stalls_after = None
                        self._stalled |= transports
                    await writer.drain()
        if writer.transport not in self._stalled:
            writer.close()
