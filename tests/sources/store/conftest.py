import asyncpg
import pytest

import wsserver
from tests.proxy import Proxy
from tests.support import write
from wsserver.sources.store import follower


@pytest.fixture
def node(start, stack):
    """Starts a server on a store, and returns a client that has its `server` and `registry`."""

    async def node(store, limits=None):
        registry = wsserver.Registry(store=store, limits=limits)
        server = await start(registry)
        client = await stack.enter_async_context(wsserver.connect(server.url))
        client.server, client.registry = server, registry
        return client

    return node


@pytest.fixture
async def client(node, store):
    return await node(store)


@pytest.fixture
def work(tmp_path):
    """A folder of two prompts that share a partial."""
    files = {
        "_voice.md": "Be brief.\n",
        "greet.md": '{% include "_voice.md" %}\nGreet {{ name }}.',
        "team/thank.md": '{% include "_voice.md" %}\nSay thanks.',
    }
    return write(tmp_path / "work", files)


@pytest.fixture
def quick_polls(monkeypatch):
    monkeypatch.setattr(follower, "POLL_SECONDS", 0.02)


@pytest.fixture
def url(cluster):
    return cluster.new_database()


@pytest.fixture
async def link(cluster, stack):
    """A proxy in front of PostgreSQL."""
    return await stack.enter_async_context(Proxy(cluster.port))


@pytest.fixture
def session(url, stack):
    """Opens another program's session on the database, and runs a script in it."""

    async def session(script, **settings):
        connection = await asyncpg.connect(url, server_settings=settings)
        stack.callback(connection.terminate)
        await connection.execute(script)
        return connection

    return session
