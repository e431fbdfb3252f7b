"""What the page offers with the scopes `undo` and `use`, and when a scope changes."""

from dataclasses import replace

import pytest
from playwright.async_api import expect

from tests.proposals.support import labels, ship
from tests.web.parts import button, confirm, dialog, field, link, rows, sign_in
from tests.web.test_safety import check
from wsserver.access import tokens

pytestmark = pytest.mark.slow
SHIP = "prompt=p&view=ship"


def offered(page):
    """The buttons that open a write."""
    return page.locator("main button:enabled:visible", has_text="…")


async def test_undo_is_offered_first_undoings_and_no_other_write(visit_as, team):
    for text in ("Two", "Three", "Four"):
        await ship(team, team.editor.publish("p", text))
    await ship(team, team.editor.promote("p@1", "production", percent=5, accept=["discards"]))
    page = await visit_as("on-call", SHIP)
    await expect(page.get_by_text("you can take a change back once")).to_be_visible()
    await expect(offered(page)).to_have_text(["Roll back…", "Roll back…"])
    await button(page, "Roll back the canary under production").click()
    await confirm(page, "Roll back")
    await expect(offered(page)).to_have_count(0)

    last = await ship(team, team.editor.publish("p", "Five"))
    await link(page, "Release").click()
    await button(page, f"Revert revision {last['revision']}").click()
    await confirm(page, "Revert")
    assert (await labels(team.lead))["production"] == 4
    await expect(button(page, "Promote all…")).to_be_disabled()
    await button(page, f"Redo revision {last['revision']}").click()
    await expect(dialog(page)).to_contain_text("only for a first undoing")
    await expect(button(page, "Redo")).to_be_disabled()
    await check(page)


async def test_a_token_for_public_pages_is_told_so(visit_as, team):
    page = await visit_as("site", SHIP, viewport={"width": 390, "height": 700})
    await expect(page.get_by_text("This token is for public pages")).to_be_visible()
    await expect(page.locator(".connection")).to_have_text("Live")
    await check(page)
    await button(page, "Sign out and use another").click()
    await sign_in(page, team.keys["reader"])
    await expect(page.locator("history-list li")).to_have_count(1)


async def test_a_change_of_scope_reaches_an_open_page(visit, guarded):
    server, keys, file = guarded

    def set_scope(scope):
        with tokens.editing(file) as held:
            held[0] = replace(held[0], scope=scope, label=None, may_report=True)

    page = await visit(server, "page=release")
    await sign_in(page, keys["read"])
    await expect(page.locator(".who")).to_have_text("read · read")
    set_scope("write")
    await expect(page.locator(".who")).to_have_text("read · write")
    await expect(button(page, "Promote all…")).to_be_disabled()
    # The socket stays open through this one, and asking for it does not fill the wire.
    await button(page, "Wire").click()
    statuses = page.locator(".frames summary", has_text="wsserver/status")
    await expect(statuses.first).to_be_visible()
    before = await statuses.count()
    set_scope("promote")
    await expect(button(page, "Promote all…")).to_be_enabled()
    assert await statuses.count() == before
    set_scope("use")
    await expect(page.get_by_text("This token is for public pages")).to_be_visible()
    await expect(field(page, "Search prompts")).to_have_count(0)
    set_scope("read")
    await expect(rows(page)).to_have_count(1)
    await expect(page.locator(".connection")).to_have_text("Live")
