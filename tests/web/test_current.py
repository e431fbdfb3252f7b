"""What is on screen is current, or is marked; and signing out clears it."""

import asyncio

import pytest
from playwright.async_api import expect

import wsserver
from tests.support import write
from tests.web.parts import another_tab, button, dialog, field, link, messages, rows, sign_in
from wsserver.access import tokens

pytestmark = pytest.mark.slow
KINDS = "---\narguments: [{name: kinds, type: list, choices: [%s], default: [a]}]\n---\n{{ kinds }}"
STORED = "JSON.stringify([{...localStorage}, {...sessionStorage}])"


def mark(page):
    return page.locator("prompt-conversation .mark")


async def test_while_the_server_is_away_nothing_old_passes_for_new(visit, server, behind_proxy):
    proxy = await behind_proxy(server)
    page = await visit(proxy, "prompt=summarize", may_lose_server=True)
    await page.clock.install()
    await field(page, "text").fill("before")
    await expect(messages(page)).to_contain_text("before")
    proxy.is_down = True
    proxy.cut()
    await expect(mark(page)).to_have_text("May be out of date")
    await field(page, "text").fill("after")
    await expect(mark(page)).to_have_text("Out of date")
    await expect(button(page, "Copy as curl")).to_be_disabled()

    await rows(page).filter(has_not_text="summarize").first.click()
    await expect(page.get_by_text("Waiting for the server…")).to_be_visible()
    await page.clock.fast_forward(60_000)
    await expect(page.locator("argument-form, prompt-page .empty")).to_have_count(0)
    proxy.is_down = False
    await expect(page.locator("argument-form")).to_be_visible()
    await page.go_back()
    await expect(messages(page)).to_contain_text("after")
    await expect(mark(page)).to_be_hidden()


async def test_a_slow_prompts_old_result_is_marked_and_not_copied(visit, start):
    registry, may_answer = wsserver.Registry(), asyncio.Event()

    @registry.prompt
    async def slow(text: str):
        if text:
            await may_answer.wait()
        return f"Got {text}"

    page = await visit(await start(registry), "prompt=slow")
    await expect(messages(page)).to_have_text("Got")
    await field(page, "text").fill("this")
    await expect(mark(page)).to_have_text("Loading…")
    await expect(mark(page)).to_be_visible()
    await expect(button(page, "Copy as Text")).to_be_disabled()
    may_answer.set()
    await expect(messages(page)).to_have_text("Got this")
    await expect(button(page, "Copy as Text")).to_be_enabled()


async def test_a_node_that_cannot_follow_its_source_says_so(visit, server, folder):
    page = await visit(server, "prompt=summarize")
    await expect(messages(page)).to_contain_text("Summarize")
    moved = folder.rename(folder.with_name("away"))
    await expect(mark(page)).to_have_text("May be out of date")
    await expect(page.get_by_text("Not up to date")).to_be_visible()
    moved.rename(folder)
    await expect(mark(page)).to_be_hidden()


async def test_a_file_that_was_never_good_is_called_broken(visit, start, folder):
    write(folder, {"p.md": "{{ broken"})
    page = await visit(await start(), "prompt=p")
    await expect(page.locator("prompt-page .empty")).to_contain_text("file is brokenp.md:1")
    write(folder, {"p.md": "Fixed"})
    await expect(messages(page)).to_have_text("Fixed")


async def test_a_version_that_fails_shows_no_other_versions_text(visit, client):
    for text in ("---\narguments: [{name: n, type: integer}]\n---\n{{ n }}", "Two", "Three"):
        await client.publish("p", text)
    page = await visit(client.server, "prompt=p&view=compare")
    await field(page, "Version in column 1").select_option("2")
    await expect(messages(page)).to_have_text(["Two", "Three"])
    await field(page, "Version in column 1").select_option("1")
    await expect(field(page, "n")).to_have_accessible_description("Missing required argument: n")
    await expect(messages(page)).to_have_text(["Three"])


async def test_a_lists_default_and_a_choice_that_has_gone_are_shown(visit, start, folder):
    write(folder, {"p.md": KINDS % "a, b"})
    page = await visit(await start(), "prompt=p")
    await expect(page.get_by_text("With none ticked: a")).to_be_visible()
    await field(page, "b").check()
    write(folder, {"p.md": KINDS % "a, c"})
    await page.get_by_label("b (no longer a choice)").uncheck()
    await expect(messages(page)).to_have_text('["a"]')


async def test_an_input_too_large_to_send_is_not_sent(visit, server):
    page = await visit(server, "prompt=summarize")
    await expect(messages(page)).to_contain_text("Summarize")
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket))
    await field(page, "text").evaluate("""(field) => {
        field.hidden = true;
        field.value = "word ".repeat(860_000);
        field.dispatchEvent(new Event("input"));
    }""")
    await expect(page.get_by_text("too large to send")).to_be_visible()
    await page.locator("textarea[hidden]").evaluate(
        "(field) => { field.value = ''; field.hidden = false }"
    )
    await field(page, "text").fill("small")
    await expect(messages(page)).to_contain_text("small")
    assert sockets == []


async def test_signing_out_ends_every_tab_and_clears_it(visit, guarded):
    server, keys, _ = guarded
    first = await visit(server, "prompt=p&view=ship", viewport={"width": 390, "height": 700})
    await sign_in(first, keys["promote"])
    await expect(first.get_by_text("promote · promote")).to_be_in_viewport()
    second, away = await another_tab(first), await another_tab(first)
    for tab in (second, away):
        await sign_in(tab, keys["promote"])
        await expect(link(tab, "staging v2")).to_be_visible()
    await away.goto("about:blank")
    await button(second, "Wire").click()
    await button(second, "Promote…").dispatch_event("click")
    await expect(dialog(second)).to_contain_text("+Two")

    await button(first, "Sign out").click()
    await away.go_back()
    for tab in (first, second, away):
        await expect(field(tab, "Token")).to_be_visible()
        await expect(tab.locator("body")).not_to_contain_text("Two")
        await expect(tab.locator("body")).not_to_contain_text("wsserver/source")
        assert "wss_" not in await tab.evaluate(STORED)


async def test_a_refused_or_revoked_token_is_not_kept(visit, guarded):
    server, keys, file = guarded
    page = await visit(server, "prompt=p")
    await field(page, "Stay signed in after this tab closes").check()
    await sign_in(page, "wss_wrong")
    await expect(page.get_by_text("That token is unknown")).to_be_visible()
    assert "wss_" not in await page.evaluate(STORED)
    await sign_in(page, keys["read"])
    await expect(messages(page)).to_have_text("One")
    await expect(messages(await another_tab(page))).to_have_text("One")
    tokens.revoke(file, "read")
    await expect(field(page, "Token")).to_be_visible()
    await expect(messages(page)).to_have_count(0)
    assert "wss_" not in await page.evaluate(STORED)
