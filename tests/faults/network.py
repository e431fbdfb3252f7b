"""A TCP link on loopback whose faults can overlap. Each fault says whether it met any traffic."""

import asyncio
from collections import Counter
from contextlib import contextmanager, suppress


class Flow:
    """One connection through a link."""

    def __init__(self, writer):
        self.writers = [writer]
        self.is_silent = False
        self.ended = asyncio.Event()

    def abort(self):
        self.ended.set()
        for writer in self.writers:
            writer.transport.abort()


class Link:
    def __init__(self, far_port):
        # Returns None while nothing listens, since another program may then have the port.
        self._far_port = far_port
        self._flows = set()
        self._tasks = set()
        self._on_accept = []
        self._traps = []
        self._delays = []
        self._partitions = 0
        self._is_whole = asyncio.Event()
        self._is_whole.set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"ws://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self._on_accept.append(Flow.abort)
        self._is_whole.set()
        while self._tasks:
            for flow in self._flows:
                flow.abort()
            await asyncio.wait(self._tasks, timeout=0.01)

    @contextmanager
    def partition(self):
        """Bytes wait, and arrive when it ends."""
        self._partitions += 1
        self._is_whole.clear()
        try:
            with self._meeting() as met:
                yield met
        finally:
            self._partitions -= 1
            if not self._partitions:
                self._is_whole.set()

    @contextmanager
    def slow(self, seconds, bytes_per_second):
        with _listed(self._delays, (seconds, bytes_per_second)), self._meeting() as met:
            yield met

    @contextmanager
    def black_hole(self, existing=True, new=False):
        """Connections carry nothing, not even a close. They are reset when it ends."""
        with self._meeting(_silence, existing, new) as met:
            try:
                yield met
            finally:
                for flow in met:
                    flow.abort()

    def refusal(self, new=True):
        return self._meeting(Flow.abort, new=new)

    @contextmanager
    def trap(self, marker, skipped, share, act):
        """Call `act` with the first flow to carry `marker`, part of the way through a chunk."""
        seen = Counter()

        def spring(flow, data, writer):
            seen[flow, writer] += bool(seen[flow, writer] or marker in data)
            if seen[flow, writer] <= skipped:
                return data
            self._traps.remove(spring)
            split = round(len(data) * share)
            writer.write(data[:split])
            act(flow)
            return data[split:]

        with _listed(self._traps, spring):
            yield

    @contextmanager
    def _meeting(self, act=lambda flow: None, existing=True, new=True):
        met = []

        def meet(flow):
            # No later fault reaches a silent flow: a reset would tell its ends that it is dead.
            if not (flow.is_silent or flow.ended.is_set()):
                met.append(flow)
                act(flow)

        for flow in self._flows if existing else ():
            meet(flow)
        with _listed(self._on_accept if new else [], meet):
            yield met

    async def _accept(self, reader, writer):
        self._tasks.add(task := asyncio.current_task())
        self._flows.add(flow := Flow(writer))
        try:
            for meet in self._on_accept:
                meet(flow)
            if await self._passes(flow) and (port := self._far_port()):
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
                flow.writers.append(far_writer)
                if not flow.ended.is_set():
                    await asyncio.gather(
                        self._pump(flow, reader, far_writer), self._pump(flow, far_reader, writer)
                    )
        except OSError:
            pass
        finally:
            flow.abort()
            self._flows.discard(flow)
            self._tasks.discard(task)

    async def _pump(self, flow, reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                if self._delays:
                    await asyncio.sleep(max(wait + len(data) / rate for wait, rate in self._delays))
                for spring in [*self._traps]:
                    if await self._passes(flow) and spring in self._traps:
                        data = data if writer.is_closing() else spring(flow, data, writer)
                if not await self._passes(flow) or writer.is_closing():
                    break
                writer.write(data)
                await writer.drain()
        await self._passes(flow)
        writer.close()

    async def _passes(self, flow):
        await self._is_whole.wait()
        if flow.is_silent:
            await flow.ended.wait()
        return not flow.ended.is_set()


def _silence(flow):
    flow.is_silent = True


@contextmanager
def _listed(items, item):
    items.append(item)
    try:
        yield
    finally:
        with suppress(ValueError):
            items.remove(item)
