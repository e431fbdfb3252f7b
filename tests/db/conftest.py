import psycopg
import pytest

from tests.proxy import Proxy
from tests.support import write


@pytest.fixture
async def client(node, store):
    return await node(store)


@pytest.fixture
def work(tmp_path):
    return write(tmp_path / "work", {"greet.md": "Greet {{ name }}.", "thank.md": "Say thanks."})


@pytest.fixture
def url(cluster):
    with cluster.borrowed_database() as url:
        yield url


@pytest.fixture
async def link(cluster, stack):
    """A proxy in front of PostgreSQL."""
    return await stack.enter_async_context(Proxy(cluster.port))


@pytest.fixture
def session(url, stack):
    """Opens another program's session on the database, and runs a script in it."""

    async def session(script, **options):
        connection = await psycopg.AsyncConnection.connect(url, autocommit=True, **options)
        stack.push_async_callback(connection.close)
        await connection.execute(script)
        return connection

    return session
