import asyncio
import gc
import socket
from contextlib import suppress

import pytest
import uvloop

from wsserver.transports.listener import Listener


class HangsUp(asyncio.Protocol):
    def connection_made(self, transport):
        transport.close()


@pytest.mark.parametrize("new_loop", [asyncio.new_event_loop, uvloop.new_event_loop])
@pytest.mark.parametrize("turns", range(6))
def test_a_connection_that_arrives_as_the_port_closes_is_closed_too(new_loop, turns, caplog):
    async def arrive_and_close():
        listener = Listener("127.0.0.1", 0, None, 1)
        listener.start(HangsUp)
        await asyncio.sleep(0)
        peer = socket.create_connection(("127.0.0.1", listener.port), timeout=5)
        for _ in range(turns):
            await asyncio.sleep(0)
        await listener.close()
        return peer

    with asyncio.Runner(loop_factory=new_loop) as runner, runner.run(arrive_and_close()) as peer:
        # A socket that only the collector closes gives a warning, which fails the test.
        gc.collect()
        runner.run(asyncio.sleep(0))
        with suppress(ConnectionResetError):
            assert peer.recv(1) == b""
    assert not caplog.records
