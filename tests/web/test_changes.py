"""What changed in production comes first, and each dialog and list says what is so."""

import sqlite3
from contextlib import closing

import pytest
from playwright.async_api import expect

import wsserver
from tests.support import write
from tests.web.parts import (
    button,
    check_everywhere,
    confirm,
    dialog,
    field,
    link,
    rows,
    sign_in,
)
from tests.web.test_canaries import fail_the_candidate, step
from tests.web.test_gate import CASES, RUN

pytestmark = pytest.mark.slow
RELEASE = "page=release"
PHONE = {"width": 390, "height": 660}


def latest(page):
    return page.locator("revision-list.latest")


async def test_a_reader_on_a_phone_sees_the_change_first_and_what_was_undone(visit, guarded, stack):
    server, keys, _ = guarded
    lead = await stack.enter_async_context(wsserver.connect(server.url, token=keys["promote"]))
    await lead.promote("p@2", "production", message="Count on")
    page = await visit(server, RELEASE, viewport=PHONE)
    await sign_in(page, keys["read"])
    await expect(latest(page)).to_contain_text("p was promotedCount onRevision 3")
    await expect(latest(page).locator("del, ins")).to_have_text(["-One", "+Two"])
    await expect(latest(page).locator("ins")).to_be_in_viewport(ratio=1)
    await check_everywhere(page)

    await lead.revert(3)
    await expect(latest(page).locator("del, ins")).to_have_text(["-Two", "+One"])
    await expect(latest(page)).to_contain_text("p was reverted, undoing revision 3")
    await expect(button(page, "Redo revision 3")).to_have_text("Redo…")
    marked = page.locator("summary", has_text="undone")
    await expect(marked).to_have_text(["pv1 → v2undone"] * 2)
    await lead.promote("p@2", "production", accept=["undone"])
    await expect(marked).to_have_count(0)


async def test_a_canary_of_three_is_named_so_and_its_end_outlasts_a_reload(visit, client, tmp_path):
    for label, text in (("production", "Base"), ("staging", "Candidate")):
        files = {f"{name}.md": text for name in "pqr"}
        await client.push(write(tmp_path / label, files), label=label)
    await client.promote_all("staging", "production", percent=10)
    page = await visit(client.server, RELEASE)
    await expect(latest(page)).to_contain_text("The canary of 3 prompts started")
    await expect(latest(page).locator("del, ins")).to_have_text(["-Base", "+Candidate"] * 3)
    await step(page, "Widen").click()
    await expect(dialog(page)).to_have_accessible_name("Widen the canary of p and 2 other prompts")
    await check_everywhere(page)
    await confirm(page, "Widen")
    await expect(page.get_by_text("p and 2 other prompts: canary changed to 25%")).to_be_visible()

    await fail_the_candidate(client)
    await expect(latest(page)).to_contain_text("The guard")
    await page.reload()
    await expect(latest(page)).to_contain_text("The guard rolled back the canary of 3 prompts")
    await expect(page.locator("revision-list summary", has_text="undone")).to_have_count(6)
    await check_everywhere(page)


async def test_an_empty_store_says_what_to_do(visit, node, tmp_path):
    client = await node(tmp_path / "store.db")
    page = await visit(client.server, viewport=PHONE)
    await expect(button(page, "Write the first prompt")).to_be_in_viewport(ratio=1)
    await check_everywhere(page)
    await link(page, "Release").click()
    await page.locator("release-page").get_by_text("Write the first prompt").click()
    await check_everywhere(page)
    await page.keyboard.press("Escape")

    await client.publish("p", "One", label="staging")
    await expect(latest(page)).to_contain_text("Nothing is in production yet")
    await button(page, "Promote all…").click()
    await confirm(page, "Promote all")
    await expect(latest(page).locator("ins")).to_have_text("+One")


async def test_ship_compares_and_offers_what_is_being_looked_at(visit, client):
    for label in ("production", "staging", "dev"):
        await client.publish("p", f"For {label}", label=label)
    page = await visit(client.server, "prompt=p&view=ship")
    for chip, version, label in (("production v1", 2, "staging"), ("dev v3", 3, "dev")):
        await link(page, chip).click()
        await expect(page.locator("del, ins")).to_have_text(["-For production", f"+For {label}"])
        await button(page, "Promote…").click()
        await expect(field(page, "Version")).to_have_value(str(version))
        await page.keyboard.press("Escape")
    await field(page, "To").select_option("1")
    await link(page, "staging v2").click()
    await expect(field(page, "To")).to_have_value("2")


async def test_the_gates_dialog_never_says_both_failed_and_passed(visit, node, tmp_path):
    client = await node(tmp_path / "store.db", require_tests=True)
    await client.publish("p", "No cases")
    await client.publish("p", CASES + "Now, please", label="staging")
    page = await visit(client.server, "prompt=p&view=ship")
    await button(page, "Promote…").click()
    await button(page, RUN).click()
    await expect(dialog(page)).to_contain_text("The cases of 1 prompt passed")
    # As someone else's later, worse run would.
    with closing(sqlite3.connect(tmp_path / "store.db")) as database, database:
        database.execute("UPDATE wsserver_verdicts SET passed = 0")
    await button(page, "Promote").click()
    await expect(button(page, RUN)).to_be_visible()
    await expect(dialog(page)).to_contain_text(
        "Nothing was changed: p@production: version 2 failed"
    )
    await expect(dialog(page)).not_to_contain_text("passed")
    assert (await client.get("p")).version == 1

    await button(page, RUN).click()
    await expect(dialog(page)).to_contain_text("The cases of 1 prompt passed")
    await expect(dialog(page)).not_to_contain_text("failed")
    await confirm(page, "Promote")
    await expect(page.locator(".toasts")).to_have_text("p: production is v2")


async def test_enter_opens_only_a_row_that_is_in_sight(visit, start, folder):
    write(folder, {f"many/{number:03}.md": "Text" for number in range(100)})
    page = await visit(await start())
    await rows(page).first.wait_for()
    active = page.locator("[role=option].active")
    for key in ("ArrowDown", "PageDown", "PageDown", "PageDown", "PageUp"):
        await (field(page, "Search prompts") if key == "ArrowDown" else page.keyboard).press(key)
        await expect(active).to_be_in_viewport()
    name = await active.locator(".name").inner_text()
    assert "many/010" < name < "many/030"
    await page.get_by_role("listbox").evaluate("(box) => box.scrollTo(0, box.scrollHeight)")
    await page.keyboard.press("Enter")
    await expect(active).to_be_in_viewport()
    assert "prompt=" not in page.url
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text(name)


@pytest.mark.parametrize(
    ("view", "name"), [("try", "text"), ("write", "Source"), ("write", "Message 1")]
)
async def test_typing_goes_on_through_a_rename(visit, server, folder, view, name):
    page = await visit(server, f"prompt=summarize&view={view}", form=name != "Source")
    held = []

    def relay(socket):
        upstream = socket.connect_to_server()
        socket.on_message(
            lambda text: (
                held.append(lambda: upstream.send(text))
                if not held and "wsserver/source" in text and "shorten" in text
                else upstream.send(text)
            )
        )

    await page.route_web_socket("**", relay)
    await page.reload()
    await field(page, name).fill("one four")
    for _ in " four":
        await page.keyboard.press("ArrowLeft")
    (folder / "summarize.md").rename(folder / "shorten.md")
    await expect(page.get_by_role("heading", level=1)).to_have_text("shorten")
    await page.keyboard.type(" two/")
    held[0]()
    await expect(field(page, name)).to_be_focused()
    await page.keyboard.type("three")
    await expect(field(page, name)).to_have_value("one two/three four")
