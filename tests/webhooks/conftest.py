from contextlib import AsyncExitStack

import pytest

import wsserver
from tests.webhooks.support import Receiver
from wsserver.webhooks import sender


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(sender, "LONGEST_WAIT_SECONDS", 0.08)


@pytest.fixture
async def receiver(stack):
    return await stack.enter_async_context(Receiver())


@pytest.fixture
def file(tmp_path):
    """A store, for a test that does not depend on its kind."""
    return str(tmp_path / "prompts.db")


@pytest.fixture
def node(stack):
    """Starts a node that posts to `urls`, and returns a client that has `server` and `stop`."""

    async def node(store, *urls, secret=None):
        own = await stack.enter_async_context(AsyncExitStack())
        registry = wsserver.Registry(store=store)
        server = await own.enter_async_context(
            wsserver.serve(registry, port=0, webhooks=urls, webhook_secret=secret)
        )
        client = await own.enter_async_context(wsserver.connect(server.url))
        client.server, client.stop = server, own.aclose
        return client

    return node
