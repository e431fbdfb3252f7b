"""Who runs what: the view of the clients, the progress of a write, and a prompt's renders."""

import pytest
from playwright.async_api import expect

from tests import wires
from tests.support import request
from tests.timing import NEVER, seconds
from tests.web.parts import (
    button,
    field,
    link,
    open_canary_fields,
    progress,
    publish,
    sign_in,
    table_rows,
)
from tests.web.test_safety import MARKUP, check
from wsserver.fleet import fleet, nodes

CLIENTS, WRITE = "page=clients", "prompt=p&view=write"
COUNT_POLLS = """() => {
    window.polls = 0;
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (text) {
        window.polls += text.includes("wsserver/clients");
        send.call(this, text);
    };
}"""


@pytest.fixture
def mute_watcher(stack):
    """A watch that never confirms. With no `client`, it is listed as unconfirmed."""

    async def mute_watcher(server, **params):
        wire = await stack.enter_async_context(wires.websocket(server))
        await wire.ask(request("wsserver/watch", params))
        return wire

    return mute_watcher


@pytest.mark.slow
async def test_clients_come_fail_and_go(visit, client, python_agent, node_agent):
    await client.publish("p", "One")
    page = await visit(client.server)
    await link(page, "Clients").click()
    await expect(page.get_by_text('connect(url, name="support-api")')).to_be_visible()
    await expect(page.locator(".counts")).to_have_text("1 with no name")
    await expect(table_rows(page, "Nodes")).to_contain_text(["current"])

    await python_agent(client.server, "billing", "latest")
    worker = await node_agent(client.server, "worker")
    rows = table_rows(page, "Clients")
    await expect(rows).to_contain_text(["billingcurrentlatest2", "workercurrentproduction2"])
    await client.publish("p", "bad")
    await expect(rows).to_contain_text(["workerp: a callback threw Refusalfailed", "billing"])
    await expect(page.locator(".counts .tag")).to_have_text(["1 failed", "1 current"])

    await field(page, "Label").select_option("production")
    await page.reload()
    await expect(rows).to_contain_text(["worker"])
    await expect(rows).to_have_count(1)
    await worker.call("close")
    await expect(rows).to_contain_text(["closed"])


@pytest.mark.slow
async def test_a_lost_client_is_marked_and_named(visit, client, mute_watcher):
    await client.publish("p", "One")
    wire = await mute_watcher(client.server, contents=False, client={"id": "1", "name": "billing"})
    await wire.socket.close()
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("Two")
    await publish(page, "production")
    await expect(progress(page)).to_contain_text("may still serve old prompts: billing")
    await link(page, "Clients").click()
    await expect(table_rows(page, "Clients")).to_contain_text(["May still serve old promptslost"])
    await expect(page.locator(".counts .tag")).to_have_text(["1 lost"])


@pytest.mark.slow
async def test_a_folder_has_clients_and_no_releases(visit, server, python_agent):
    await python_agent(server, "billing")
    page = await visit(server, CLIENTS)
    await expect(table_rows(page, "Clients")).to_contain_text(["billingcurrent"])
    await expect(link(page, "Release")).to_have_count(0)
    await page.evaluate("location.hash = 'page=release'")
    await expect(page.get_by_text("Releases need a store")).to_be_visible()


async def test_a_reader_sees_them_until_signing_out(visit, guarded, python_agent):
    server, keys, _ = guarded
    await python_agent(server, "billing", token=keys["write"])
    page = await visit(server, CLIENTS)
    await sign_in(page, keys["read"])
    await expect(table_rows(page, "Clients").locator("[data-heading=Token]")).to_have_text("write")
    await button(page, "Sign out").click()
    await expect(field(page, "Token")).to_be_visible()
    assert "billing" not in await page.content()


@pytest.mark.slow
async def test_many_clients_are_counted_and_few_are_listed(visit, client, mute_watcher):
    for number in range(120):
        await mute_watcher(client.server, contents=False, client={"id": str(number), "name": "a"})
    page = await visit(client.server, CLIENTS)
    await expect(page.get_by_text("The first 100 of 120 clients")).to_be_visible()
    await expect(table_rows(page, "Clients")).to_have_count(100)
    await button(page, "Show more").click()
    await expect(table_rows(page, "Clients")).to_have_count(120)


@pytest.mark.slow
async def test_it_polls_only_while_it_is_seen(visit, client):
    page = await visit(client.server)
    await page.clock.install()
    await page.evaluate(COUNT_POLLS)

    async def polls_in_a_while():
        await expect(page.locator("clients-page > [data-state=loading]")).to_have_count(0)
        before = await page.evaluate("polls")
        await page.clock.run_for(3000)
        return await page.evaluate("polls") - before

    async def set_hidden(is_hidden):
        await page.evaluate(
            """(value) => {
                Object.defineProperty(document, "hidden", {value, configurable: true});
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            is_hidden,
        )

    await link(page, "Clients").click()
    await page.wait_for_function("() => polls >= 2")
    await set_hidden(True)
    assert await polls_in_a_while() == 0
    before = await page.evaluate("polls")
    await set_hidden(False)
    await page.wait_for_function("(before) => polls > before", arg=before)
    await link(page, "Release").click()
    await expect(page.locator("release-page")).to_be_visible()
    assert await polls_in_a_while() == 0


@pytest.mark.slow
async def test_an_old_list_says_so(visit, client, behind_proxy, python_agent):
    await python_agent(client.server, "billing")
    proxy = await behind_proxy(client.server)
    page = await visit(proxy, CLIENTS, may_lose_server=True)
    await expect(table_rows(page, "Clients")).to_have_count(1)
    proxy.is_down = True
    proxy.cut()
    await expect(page.locator("clients-page .mark")).to_have_text("May be out of date")
    await python_agent(client.server, "search")
    proxy.is_down = False
    await expect(table_rows(page, "Clients")).to_have_count(2)
    await expect(page.locator("clients-page .mark")).to_have_text("")


@pytest.mark.slow
async def test_a_write_shows_who_has_it(visit, client, node, tmp_path, python_agent, node_agent):
    await client.publish("p", "One")
    page = await visit(client.server, WRITE)

    async def write(text):
        await field(page, "Source").fill(text)
        await publish(page)

    await write("Two")
    await expect(progress(page)).to_contain_text("No client is watching production")
    other = await node(tmp_path / "store.db")
    await python_agent(other.server, "billing")
    await client.promote("p", "staging")
    await python_agent(other.server, "elsewhere", "staging")
    await node_agent(client.server, "worker")
    await write("Three")
    await expect(progress(page).get_by_role("status").last).to_have_text("2 of 2 have it")
    await write("bad")
    await expect(progress(page)).to_contain_text("1 of 2 have it")
    await expect(progress(page)).to_contain_text("failed: p: a callback threw Refusal")
    await link(page, "See the clients").click()
    await expect(table_rows(page, "Clients")).to_contain_text(["worker", "billing"])
    await button(page, "Hide").click()
    await expect(progress(page)).to_be_hidden()


@pytest.mark.slow
async def test_progress_names_a_late_client_until_it_confirms(
    visit, client, behind_proxy, python_agent, mute_watcher
):
    await client.publish("p", "One")
    proxy = await behind_proxy(client.server)
    await python_agent(proxy, "slow", heartbeat=NEVER)
    await mute_watcher(client.server)
    page = await visit(client.server, WRITE)
    proxy.stall()
    await field(page, "Source").fill("Two")
    await publish(page)
    for text in ("0 of 1 have it", "is behind", "1 client cannot confirm"):
        await expect(progress(page)).to_contain_text(text)
    proxy.cut()
    await expect(progress(page)).to_contain_text("1 of 1 have it")
    await expect(progress(page)).not_to_contain_text("slow")


@pytest.mark.slow
async def test_progress_names_a_silent_node(visit, client, node, tmp_path, monkeypatch):
    await client.publish("p", "One")
    other = await node(tmp_path / "store.db")
    page = await visit(client.server, CLIENTS)
    await expect(page.get_by_role("table", name="Nodes")).to_contain_text(f":{other.server.port}")
    await page.evaluate(f"location.hash = '{WRITE}'")
    monkeypatch.setattr(nodes, "SILENT_SECONDS", seconds(1))
    silence(other, monkeypatch)
    await field(page, "Source").fill("Two")
    await publish(page)
    await expect(progress(page)).to_contain_text(f"{other.server.port} (silent)")
    await expect(progress(page)).to_contain_text("No client is known to watch production")


def silence(node, monkeypatch):
    """From now on, it tells the other nodes nothing."""
    share = fleet.Fleet._update_row

    async def share_unless_silenced(self, *arguments, **options):
        if self.port != node.server.port:
            await share(self, *arguments, **options)

    monkeypatch.setattr(fleet.Fleet, "_update_row", share_unless_silenced)


@pytest.mark.slow
async def test_ship_shows_each_versions_renders(visit, client):
    for text in ("One", "Two", "Three"):
        await client.publish("p", text, label="staging")
    await client.promote("p@1", "other")
    for _ in range(7):
        await client.get("p@other")
    await client.promote("p@1", "production")
    await client.publish("p", "Four", label="staging")
    await client.promote("p@2", "canary")
    page = await visit(client.server, "prompt=p&view=ship")
    rows = table_rows(page, "Renders")
    await expect(rows.filter(has_text="v2").locator("td")).to_have_text(["v2", "0", "never"])
    await expect(rows.last.locator("td").nth(1)).to_have_text("7")
    await expect(rows.last.locator("time")).to_be_visible()
    # The page's own renders do not count.
    await page.get_by_role("link", name="Try", exact=True).click()
    await expect(page.locator("prompt-conversation")).to_contain_text("One")
    assert (await client.stats("p"))["prompts"][0]["servers"] == 7


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 390)])
@pytest.mark.slow
async def test_a_clients_words_stay_text(visit, client, mute_watcher, theme, width):
    await client.publish("p", "One")
    said = {"id": "1", "name": MARKUP, "host": MARKUP, "release": MARKUP}
    wire = await mute_watcher(client.server, contents=False, client=said)
    await wire.ask(request("wsserver/acknowledge", {"id": "1", "error": MARKUP}, 2))
    viewport = {"width": width, "height": 700}
    page = await visit(client.server, WRITE, color_scheme=theme, viewport=viewport)
    await field(page, "Source").fill("Two")
    await publish(page)
    await link(page, "Clients").click()
    for part in (progress(page), table_rows(page, "Clients")):
        await expect(part).to_contain_text(MARKUP)
    await check(page)


@pytest.mark.slow
async def test_a_write_that_is_replaced_before_it_arrives_says_so(visit, client, mute_watcher):
    await client.publish("p", "One")
    await mute_watcher(client.server, contents=False, client={"id": "1", "name": "slow"})
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("Two")
    await publish(page, "production")
    await expect(progress(page)).to_contain_text("0 of 1 have it")
    await client.rollback("p")
    await expect(progress(page)).to_contain_text("Replaced by revision 4")


@pytest.mark.slow
async def test_a_canary_that_ends_before_it_arrives_says_so(visit, client, mute_watcher):
    await client.publish("p", "One")
    await client.publish("p", "Two", label="staging")
    await mute_watcher(client.server, contents=False, client={"id": "1", "name": "slow"})
    page = await visit(client.server, "prompt=p&view=ship")
    await button(page, "Promote…").click()
    await open_canary_fields(page)
    await field(page, "Percent of keys").fill("5")
    await button(page, "Promote").click()
    await expect(progress(page)).to_contain_text("Revision 4")
    await client.rollback("p")
    await expect(progress(page)).to_contain_text("The canary was ended in revision 5, by local")
