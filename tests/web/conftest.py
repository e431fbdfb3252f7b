"""One browser serves all of a process's tests, and each visitor has a context of its own.

Playwright's objects belong to one event loop, so these tests and their fixtures share one.
"""

from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
import pytest_asyncio
from playwright.async_api import expect

import wsserver
from tests.access.stores import create_token
from tests.client.drivers import javascript
from tests.evaluation.streaming import streaming
from tests.proposals.support import require_approval
from tests.proxy import Proxy
from tests.timing import seconds
from tests.web.parts import async_fixture, chromium, sign_in
from wsserver.access import tokens

# The browser's own words while a server is down, which no page can prevent.
UNREACHABLE = ("WebSocket connection to", "Failed to load resource: net::ERR_")
TEAM = {
    "site": "use",
    "reader": "read",
    "on-call": "undo",
    "editor": "write",
    "lead": "promote",
    "second": "promote",
}
PREFER_SOURCE = """try {
    localStorage[`wsserver ${location.pathname} editor`] ??= '"source"';
} catch {}"""
TIMEOUT_MS = seconds(15) * 1000

expect.set_options(timeout=TIMEOUT_MS)


def pytest_collectstart(collector):
    if isinstance(collector, pytest.Module):
        collector.add_marker(pytest.mark.asyncio(loop_scope="session"))


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    async with chromium() as launched:
        yield launched


# The next three are the root's fixtures, on the browser's event loop.
@async_fixture
async def stack():
    async with AsyncExitStack() as exits:
        yield exits


@async_fixture
async def server(start):
    return await start()


@async_fixture
async def provider(stack, monkeypatch):
    running = await stack.enter_async_context(streaming())
    for name, value in running.environment.items():
        monkeypatch.setenv(name, value)
    return running


@pytest.fixture
def new_page(browser, stack):
    """Opens a blank page, as a new visitor. Without `form`, they have chosen Write's source."""

    async def new_page(form=False, **options):
        permissions = ["clipboard-read", "clipboard-write"]
        context = await browser.new_context(permissions=permissions, **options)
        # On the servers' stack, so that the page closes before they do.
        stack.push_async_callback(context.close)
        context.set_default_timeout(TIMEOUT_MS)
        if not form:
            await context.add_init_script(PREFER_SOURCE)
        return await context.new_page()

    return new_page


@async_fixture
async def visit(new_page, stack):
    """Opens the playground as a new visitor. Anything in the console fails the test."""
    complaints = []

    async def visit(server, fragment="", may_lose_server=False, **options):
        page = await new_page(**options)

        def note(message):
            if not (may_lose_server and message.text.startswith(UNREACHABLE)):
                complaints.append(message.text)

        page.context.on("console", note)
        page.context.on("weberror", lambda raised: complaints.append(raised.error))
        page.on("request", lambda sent: note_request(sent.url, server))
        await page.goto(f"{server.http_url}/#{fragment}")
        return page

    def note_request(url, server):
        if not url.startswith((server.http_url, "data:", "blob:")):
            complaints.append(f"a request to {url}")

    yield visit
    await stack.aclose()
    assert complaints == []


@async_fixture
async def client(node, tmp_path, folder):
    """Of a store that holds the starter library."""
    client = await node(tmp_path / "store.db")
    await client.push(folder)
    return client


@async_fixture
async def guarded(node, tmp_path):
    file = tmp_path / "tokens.json"
    keys = {scope: tokens.create(file, scope, scope) for scope in ("read", "write", "promote")}
    client = await node(tmp_path / "store.db", keys["promote"], tokens=file)
    await client.publish("p", "One")
    await client.publish("p", "Two", label="staging")
    return client.server, keys, file


@async_fixture
async def team(node, tmp_path, stack, provider):
    """A store under --require-approval, whose production serves `p`. Each name is a client."""
    store = tmp_path / "store.db"
    keys = {name: await create_token(store, name, scope) for name, scope in TEAM.items()}
    founder = await node(store, keys["lead"], models=["openai:a"])
    await founder.publish("p", "One")
    await require_approval(founder)
    server = founder.server
    clients = {
        name: await stack.enter_async_context(wsserver.connect(server.url, token=keys[name]))
        for name in ("editor", "lead", "second")
    }
    return SimpleNamespace(founder=founder, **clients, keys=keys, store=store, server=server)


@pytest.fixture
def visit_as(visit, team):
    """Opens a link, and only then signs in."""

    async def visit_as(name, fragment, server=None, **options):
        page = await visit(server or team.server, fragment, **options)
        await sign_in(page, team.keys[name])
        await expect(page.locator(".who")).to_contain_text(name)
        return page

    return visit_as


@pytest.fixture
def python_agent(stack):
    """Connects a named Python client that holds a replica."""

    async def python_agent(server, name, label="production", **options):
        agent = await stack.enter_async_context(wsserver.connect(server.url, name=name, **options))
        await agent.replica(label)
        return agent

    return python_agent


@pytest.fixture
def node_agent(stack):
    """Starts a named client in Node, which follows `p` and throws if it has the word "bad"."""

    async def node_agent(server, name):
        agent = await stack.enter_async_context(javascript(server.url))
        await agent.call("rename", name)
        await agent.call("liveRefusing", "p", "bad")
        return agent

    return node_agent


@pytest.fixture
def behind_proxy(stack):
    """A fault proxy in front of a server, which `visit` takes in its place."""

    async def behind_proxy(server):
        proxy = await stack.enter_async_context(Proxy(server.port))
        proxy.http_url = f"http://127.0.0.1:{proxy.port}"
        return proxy

    return behind_proxy
