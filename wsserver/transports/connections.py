"""Every open socket of a server, whether it carries HTTP or a WebSocket."""

import asyncio
import logging

from wsserver.limits import Limits, describe_limit
from wsserver.transports.scheduler import Scheduler

logger = logging.getLogger("wsserver")

CHECKS_PER_STALL = 15


class Connections:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.open: dict[asyncio.BaseProtocol, asyncio.Transport] = {}
        self.dropped = {"full": 0, "stalled": 0}
        self._all_closed = asyncio.Event()
        self.scheduler = Scheduler()

    @property
    def is_full(self) -> bool:
        return len(self.open) >= self._limits.max_connections

    def add(self, protocol: asyncio.BaseProtocol, transport: asyncio.Transport) -> None:
        self.open[protocol] = transport

    def discard(self, protocol: asyncio.BaseProtocol) -> None:
        self.open.pop(protocol, None)
        if not self.open:
            self._all_closed.set()

    async def wait_closed(self) -> None:
        while self.open:
            self._all_closed.clear()
            await self._all_closed.wait()

    def abort(self) -> None:
        for transport in list(self.open.values()):
            transport.abort()

    async def drop_stalled_readers(self) -> None:
        """Abort each peer whose unsent bytes do not shrink. A close would queue behind them."""
        # For each peer with bytes unsent: how many, and for how many checks they have not shrunk.
        waiting: dict[asyncio.Transport, tuple[int, int]] = {}
        while True:
            await asyncio.sleep(self._limits.stall_seconds / CHECKS_PER_STALL)
            before, waiting = waiting, {}
            for transport in self.open.values():
                if unsent := transport.get_write_buffer_size():
                    last_unsent, checks = before.get(transport, (0, -1))
                    waiting[transport] = unsent, (checks + 1 if unsent >= last_unsent else 0)
            for transport, (_, checks) in waiting.items():
                if checks >= CHECKS_PER_STALL:
                    logger.warning(
                        "Dropped a client that stopped reading: %s",
                        describe_limit(self._limits, "stall_seconds"),
                    )
                    self.dropped["stalled"] += 1
                    transport.abort()
