"""A replica in a browser, with Web Storage as its cache."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.proxy import Proxy

pytestmark = pytest.mark.slow

START = """async ([module, url]) => {
  const { connect } = await import(module);
  window.replica = await connect(url).replica({ cache: localStorage });
}"""
STATE = """() => [
  replica.isLive,
  ...Array.from({ length: 20 }, (_, key) => replica.render("p", {}, { key }).text),
]"""


async def blank_page(request):
    return web.Response(text="<!doctype html>", content_type="text/html")


async def test_a_page_follows_a_canary_and_starts_again_with_no_server(client, new_page, stack):
    await client.publish("p", "One")
    proxy = await stack.enter_async_context(Proxy(client.server.port))
    site = web.Application()
    site.router.add_get("/", blank_page)
    served = await stack.enter_async_context(TestServer(site))
    page = await new_page()
    await page.goto(str(served.make_url("/")))
    urls = [f"{client.server.http_url}/client.js", proxy.url]
    await page.evaluate(START, urls)
    await client.publish("p", "Two", label="staging")
    await client.wait(await client.promote("p@staging", "production", percent=50))
    texts = [(await client.get("p", key=key)).text for key in range(20)]
    assert await page.evaluate(STATE) == [True, *texts]
    proxy.is_down = True
    await page.reload()
    await page.evaluate(START, urls)
    assert await page.evaluate(STATE) == [False, *texts]
