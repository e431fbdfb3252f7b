"""The most that `websockets` does through its own API: it sends each message back, unread."""

import logging
import sys
from contextlib import suppress

import uvloop
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed


async def echo(websocket):
    with suppress(ConnectionClosed):
        while True:
            await websocket.send(await websocket.recv(decode=False), text=True)


async def main():
    async with serve(echo, "127.0.0.1", int(sys.argv[1]), compression=None) as server:
        await server.serve_forever()


logging.disable()
uvloop.run(main())
