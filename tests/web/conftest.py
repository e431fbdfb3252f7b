import pytest

# The browser's own words while a server is down, which no page can prevent.
UNREACHABLE = "WebSocket connection to"


@pytest.fixture
async def visit(browser, stack):
    """Opens the playground as a new visitor. Anything in the console fails the test."""
    complaints = []

    async def visit(server, fragment="", may_lose_server=False, **options):
        permissions = ["clipboard-read", "clipboard-write"]
        context = await browser.new_context(permissions=permissions, **options)
        # On the servers' stack, so that the page closes before they do.
        stack.push_async_callback(context.close)
        page = await context.new_page()
        page.set_default_timeout(15_000)

        def note(message):
            if not (may_lose_server and message.text.startswith(UNREACHABLE)):
                complaints.append(message.text)

        page.on("console", note)
        page.on("pageerror", lambda error: complaints.append(error))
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
