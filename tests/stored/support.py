"""What the recorder and the tests both need."""

import asyncio
import os
import socket
import sqlite3
from contextlib import asynccontextmanager, closing
from unittest.mock import patch

from aiohttp import web

import wsserver
from tests import postgres, wires
from tests.stored.answers import answers_of
from tests.support import request, run

MODEL = "openai:small"
# A cursor belongs to one exact URL, so the URL cannot have a port that differs from run to run.
# The receiver gets its posts by acting as the proxy.
WEBHOOK = "http://receiver.invalid/events"


async def restore(dump, location):
    if dump.name.endswith(".sqlite.sql"):
        with closing(sqlite3.connect(location)) as database:
            database.executescript(dump.read_text())
    else:
        psql = [postgres.binaries() / "psql", "-X", "-1", "-v", "ON_ERROR_STOP=1"]
        done = await run(*psql, "--file", dump, location)
        assert done.returncode == 0, done.stderr


@asynccontextmanager
async def serving(location, release, **options):
    """Serves a store with a release's tokens. Yields the client of `owner`, with its `server`."""
    tokens = release / "tokens/plain.json"
    token = answers_of(tokens)["secrets"]["owner"]
    registry = wsserver.Registry(store=location)
    async with (
        wsserver.serve(registry, port=0, tokens=tokens, **options) as server,
        wsserver.connect(server.url, token=token) as client,
    ):
        client.server, client.secret = server, token
        yield client


async def call_on_the_wire(client, method, params):
    """For what the Python client has no method or keyword for."""
    async with wires.http(client.server, {"Authorization": f"Bearer {client.secret}"}) as http:
        reply = await http.ask(request(method, params))
    assert "error" not in reply, reply
    return reply["result"]


async def canary_stats(client, name):
    [prompt] = (await client.stats(name))["prompts"]
    [canary] = prompt["canaries"]
    return canary


@asynccontextmanager
async def offline_replica(cache):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        async with wsserver.connect(f"ws://127.0.0.1:{not_listening.getsockname()[1]}") as client:
            yield await client.replica(cache=cache)


@asynccontextmanager
async def webhook_receiver(status_for=lambda event: 204):
    """Yields a queue of the `id` and `event` of each post to WEBHOOK."""
    posts = asyncio.Queue()

    async def receive(post):
        event = await post.json()
        posts.put_nowait({"id": post.headers["webhook-id"], "event": event})
        return web.Response(status=status_for(event))

    runner = web.ServerRunner(web.Server(receive))
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        proxy = f"http://127.0.0.1:{runner.addresses[0][1]}"
        with patch.dict(os.environ, http_proxy=proxy, no_proxy="localhost,127.0.0.1"):
            yield posts
    finally:
        await runner.cleanup()
