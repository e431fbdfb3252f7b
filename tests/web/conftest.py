import pytest
from playwright.async_api import async_playwright, expect

import wsserver
from tests.client.drivers import javascript
from tests.proxy import Proxy
from tests.support import program
from wsserver.access import tokens

# The browser's own words while a server is down, which no page can prevent.
UNREACHABLE = ("WebSocket connection to", "Failed to load resource: net::ERR_")


expect.set_options(timeout=15_000)


@pytest.fixture
async def browser():
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(
            executable_path=program("chromium"), args=["--no-proxy-server"]
        )
        yield launched
        await launched.close()


@pytest.fixture
async def visit(browser, stack):
    """Opens the playground as a new visitor. Anything in the console fails the test."""
    complaints = []

    async def visit(server, fragment="", may_lose_server=False, **options):
        permissions = ["clipboard-read", "clipboard-write"]
        context = await browser.new_context(permissions=permissions, **options)
        # On the servers' stack, so that the page closes before they do.
        stack.push_async_callback(context.close)
        context.set_default_timeout(15_000)
        page = await context.new_page()

        def note(message):
            if not (may_lose_server and message.text.startswith(UNREACHABLE)):
                complaints.append(message.text)

        context.on("console", note)
        context.on("weberror", lambda raised: complaints.append(raised.error))
        page.on("request", lambda sent: note_request(sent.url, server))
        await page.goto(f"{server.http_url}/#{fragment}")
        return page

    def note_request(url, server):
        if not url.startswith((server.http_url, "data:", "blob:")):
            complaints.append(f"a request to {url}")

    yield visit
    await stack.aclose()
    assert complaints == []


@pytest.fixture
async def client(node, tmp_path, folder):
    """Of a store that holds the starter library."""
    client = await node(tmp_path / "store.db")
    await client.push(folder)
    return client


@pytest.fixture
async def guarded(node, tmp_path):
    file = tmp_path / "tokens.json"
    keys = {scope: tokens.create(file, scope, scope) for scope in ("read", "write", "promote")}
    client = await node(tmp_path / "store.db", keys["promote"], tokens=file)
    await client.publish("p", "One")
    await client.publish("p", "Two", label="staging")
    return client.server, keys, file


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
