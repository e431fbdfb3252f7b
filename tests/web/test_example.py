import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from playwright.async_api import expect

from tests.support import write
from tests.test_docs import BLOCK, TEXT

pytestmark = pytest.mark.slow


async def test_the_manuals_plain_page_stays_current_from_another_origin(new_page, server, folder):
    blocks = BLOCK.findall(TEXT["javascript-client.md"].replace("8080", str(server.port)))
    [html] = [body for _, language, _, body in blocks if language == "html"]

    async def show(request):
        return web.Response(text=html, content_type="text/html")

    site = web.Application()
    site.router.add_get("/", show)
    async with TestServer(site) as elsewhere:
        page = await new_page()
        await page.goto(str(elsewhere.make_url("/")))
        await expect(page.locator("pre")).to_contain_text("sentences.\n\nA long read")
        write(folder, {"summarize.md": "Changed: {{ text }}"})
        await expect(page.locator("pre")).to_have_text("Changed: A long read")
