"""Signing in with a real provider, in the browser."""

from time import time
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

import wsserver
from tests.access.providers import allow, real_provider
from tests.access.stores import create_token, set_policy
from tests.access.test_jwts import status
from tests.access.test_sign_in import logging_in
from tests.proposals.support import held
from tests.proxy import Proxy
from tests.support import until
from tests.web.parts import async_fixture, button, field, sign_in
from tests.web.test_safety import check

pytestmark = pytest.mark.slow
TOKEN = "JSON.parse(sessionStorage['wsserver / token'])"


@async_fixture
async def company(stack, start, store, tmp_path, monkeypatch):
    """Two nodes behind a proxy, which leads to the first."""
    provider = await stack.enter_async_context(real_provider())
    proxy = await stack.enter_async_context(Proxy())
    url = f"http://127.0.0.1:{proxy.port}"
    nodes = [
        await start(wsserver.Registry(store=store), public_url=url, **provider.options)
        for _ in range(2)
    ]
    proxy.ports = [nodes[0].port]
    await provider.register(url)
    await allow(store, "--domain", "example.com", "--scope", "write")
    agent = await create_token(store, "agent", "promote")
    async with wsserver.connect(nodes[0].url, token=agent) as client:
        await client.publish("p", "Hello", label="production")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return SimpleNamespace(provider=provider, proxy=proxy, url=url, nodes=nodes, agent=agent)


async def with_provider(page, company, account):
    """The other node finishes what the first began."""
    await button(page, "Sign in").click()
    await field(page, "Account").fill(account)
    company.proxy.ports = [company.nodes[1].port]
    company.proxy.cut()
    await button(page, "Continue").click()


def alert(page):
    return page.locator(".sign-in").get_by_role("alert")


async def test_a_person_signs_in_comes_back_to_their_place_and_signs_out(new_page, company):
    page, requested = await new_page(), []
    page.on("request", lambda sent: requested.append(sent.url))
    # At a node's own address, which is not where the provider sends people back to.
    await page.goto(f"{company.nodes[0].http_url}/#prompt=p&view=ship")
    await expect(button(page, "Use this token")).to_be_visible()
    await check(page)
    await with_provider(page, company, "author")
    await expect(page.locator(".who")).to_have_text("author@example.com · write")
    await expect(page.get_by_role("heading", level=1)).to_have_text("p")
    assert page.url == f"{company.url}/#prompt=p&view=ship"
    token = await page.evaluate(TOKEN)
    assert not any(token in url for url in requested)
    await button(page, "Sign out").click()
    await expect(button(page, "Sign in")).to_be_visible()
    await until(lambda: status(company.nodes[0], token), lambda answer: answer[0] == 401)


async def test_the_link_to_a_proposal_survives_signing_in(new_page, company, store):
    await set_policy(store, requires_approval=True)
    async with wsserver.connect(company.nodes[0].url, token=company.agent) as client:
        await held(client.publish("p", "Proposed"))
    page = await new_page()
    await page.goto(f"{company.url}/#page=proposals&id=1")
    await with_provider(page, company, "author")
    await expect(page.locator("proposal-view ins")).to_have_text("+Proposed")


async def test_a_sign_in_that_expires_on_an_open_socket_loses_no_draft(
    new_page, company, monkeypatch
):
    page = await new_page()
    await page.goto(f"{company.url}/#prompt=p&view=write")
    await with_provider(page, company, "author")
    editor = page.locator("code-editor textarea")
    await editor.fill("Not yet published")
    with monkeypatch.context() as later:
        for module in ("identity", "live"):
            later.setattr(f"wsserver.access.{module}.time", lambda: time() + 13 * 3600)
        await expect(alert(page)).to_contain_text("Your sign-in has expired")
    await check(page)
    await button(page, "Sign in").click()
    await expect(editor).to_have_value("Not yet published")


async def test_the_page_says_why_a_sign_in_failed(new_page, company):
    page = await new_page(color_scheme="dark")
    await page.goto(f"{company.url}/?code=planted&state=planted")
    await expect(alert(page)).to_contain_text("not begun in this tab")
    await with_provider(page, company, "")
    await expect(alert(page)).to_contain_text("The provider did not sign you in: access_denied")
    await with_provider(page, company, "outsider")
    await expect(alert(page)).to_contain_text("policy allows person:outsider@example.org")
    await check(page)
    await sign_in(page, company.agent)
    await expect(page.locator(".who")).to_have_text("agent · promote")


async def test_a_login_waits_for_the_person_to_confirm_it(new_page, company):
    page = await new_page()
    async with logging_in(company) as login:
        await page.goto(f"{company.url}/#login={login.code}")
        await with_provider(page, company, "author")
        await expect(page.locator(".login-code")).to_have_text(login.code)
        await expect(page.locator(".sign-in dl")).to_contain_text("author@example.comAccesswrite")
        await check(page)
        await button(page, "Cancel").click()
        assert b"cancelled in the browser" in await login.stderr.read()
    async with logging_in(company) as login:
        await page.goto(f"{company.url}/#login={login.code}")
        await expect(page.locator(".login-code")).to_have_text(login.code)
        await button(page, "Confirm").click()
        await expect(alert(page)).to_contain_text("Your command line is logged in")
        assert b"Logged in as person:author@example.com" in await login.stdout.read()
    await page.get_by_role("link", name="Go to the playground").click()
    await expect(page.get_by_role("listbox")).to_be_visible()
