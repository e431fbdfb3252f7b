import asyncpg
import pytest

from tests.proxy import Proxy


@pytest.fixture
async def client(node, store):
    return await node(store)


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
