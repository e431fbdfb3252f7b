"""The main flows in Firefox, and the page behind nginx with TLS, on two PostgreSQL nodes."""

import pytest
from playwright.async_api import expect

import wsserver
from tests.production.conftest import certificate  # noqa: F401
from tests.production.test_nginx import PATHS, start_site
from tests.support import eventually
from tests.web.firefox import DOWN, ENTER, firefox
from tests.web.parts import messages, sign_in
from wsserver.access import tokens

pytestmark = pytest.mark.slow


async def main_flows(tab, url, token, clients, has_model=False):
    """Try, edit in the form, compare, publish, promote and undo. Each client sees each write."""

    async def all_serve(label, text):
        revision = max([(await client.status())["revision"] for client in clients])
        replicas = [await client.replica(label) for client in clients]
        await eventually(lambda: all(each.revision == revision for each in replicas))
        assert {each.render("greet", {"who": "you"}).text for each in replicas} == {text}

    async def confirm(verb):
        await tab.click("button", verb)
        await tab.see_no_dialog()

    await clients[0].publish("greet", "Hello, {{ who }}")
    await clients[0].publish("farewell", "Goodbye")
    await tab.goto(url)
    await tab.fill("Token", token)
    await tab.click("button", "Sign in")

    await tab.see("2 prompts")
    # Both prompts match until the second letter.
    await tab.fill("Search prompts", f"e{DOWN}e{ENTER}")
    await tab.fill("who", "Ada")
    await tab.see("Hello, Ada")

    await tab.click("link", "Write")
    await tab.fill("Message 1", "Welcome, {{ who }}")
    await tab.see("Welcome, Ada")
    await tab.click("link", "Compare")
    if has_model:
        await tab.click("button", "Run both")
    for greeting in ("Hello", "Welcome"):
        await tab.see(f"{'a heard: ' * has_model}{greeting}, Ada")

    await tab.click("link", "Write")
    await tab.click("button", "Publish…")
    await tab.fill("Label", "staging")
    await tab.see("none → v2")
    await confirm("Publish")
    await all_serve("staging", "Welcome, you")
    await all_serve("production", "Hello, you")

    await tab.click("button", "Promote to production…")
    await tab.see("v1 → v2")
    await tab.see("+Welcome, {{ who }}")
    await confirm("Promote")
    await all_serve("production", "Welcome, you")

    await tab.click("link", "Release")
    await tab.see("-Hello, {{ who }} +Welcome, {{ who }}")
    await tab.click("button", f"Revert revision {(await clients[0].status())['revision']}")
    await tab.see("v2 → v1")
    await confirm("Revert")
    await all_serve("production", "Hello, you")
    await tab.see("v1 → v2 undone")
    await tab.click("link", "Open greet")
    await tab.click("link", "Try")
    await tab.see("Copy as")
    await tab.see("Hello, Ada")

    history = (await clients[0].history("greet"))["changes"]
    actions = [each["action"] for each in history if each["label"] != "latest"]
    assert actions == ["revert", "promote", "publish", "publish"]
    assert tab.errors == []


@pytest.mark.timeout(120)
@pytest.mark.usefixtures("provider")
async def test_on_one_node(node, tmp_path):
    token = tokens.create(tmp_path / "tokens", "me", "promote")
    client = await node(
        tmp_path / "store.db", token, tokens=tmp_path / "tokens", models=["openai:a"]
    )
    async with firefox(tmp_path / "profile") as tab:
        await main_flows(tab, client.server.http_url, token, [client], has_model=True)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.usefixtures("certificate")
async def test_the_playground_works_behind_nginx(path, new_page, cluster, tmp_path, stack):
    site = await start_site(path, cluster, tmp_path, stack)
    async with wsserver.connect(site.url, token=site.token) as client:
        await client.publish("p", "Served")
    page = await new_page(ignore_https_errors=True)
    await page.goto(f"{site.url}#prompt=p")
    await sign_in(page, site.token)
    await expect(messages(page)).to_have_text("Served")


@pytest.mark.timeout(120)
@pytest.mark.usefixtures("certificate")
async def test_through_nginx_on_two_nodes(cluster, tmp_path, stack):
    site = await start_site("/prompts/", cluster, tmp_path, stack)
    clients = [
        await stack.enter_async_context(wsserver.connect(each.url, token=site.token))
        for each in site.nodes
    ]
    async with firefox(tmp_path / "profile") as tab:
        await main_flows(tab, site.url, site.token, clients)
