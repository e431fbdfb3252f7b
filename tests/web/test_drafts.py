"""No work is lost: between tabs, or in a download."""

import pytest
from playwright.async_api import expect

from tests.support import write
from tests.web.parts import another_tab, button, confirm, field, link, messages, publish

pytestmark = pytest.mark.slow
WRITE = "prompt=p&view=write"
FOREIGN = {
    "review.toml": 'prompt = "Review {{args}}"',
    "review.prompt.md": "Review ${input:code}",
    "review.md": "Review $ARGUMENTS",
}


async def downloaded(page):
    async with page.expect_download() as saving:
        await button(page, "Download").click()
    return (await saving.value).suggested_filename


async def test_tabs_share_a_draft_and_an_idle_one_writes_nothing(visit, client):
    await client.publish("p", "One")
    idle = await visit(client.server, WRITE)
    await field(idle, "Source").fill("Short")
    busy = await another_tab(idle)
    await field(busy, "Source").fill("Short, and grown")
    await client.promote("p", "staging")
    await expect(link(idle, "staging v1")).to_be_visible()
    await expect(field(idle, "Source")).to_have_value("Short, and grown")
    for key in ("x", "Backspace"):
        await field(idle, "Source").press(key)
    await busy.reload()
    await expect(field(busy, "Source")).to_have_value("Short, and grown")

    await button(busy, "Discard").click()
    await client.promote("p", "canary")
    await expect(link(idle, "canary v1")).to_be_visible()
    await idle.reload()
    await expect(field(idle, "Source")).to_have_value("One")


async def test_a_tab_that_missed_an_edit_sets_it_aside(visit, client):
    await client.publish("p", "One")
    awake = await visit(client.server, WRITE)
    asleep = await awake.context.new_page()
    await asleep.add_init_script("addEventListener('storage', (e) => e.stopImmediatePropagation())")
    await asleep.goto(awake.url)
    await expect(field(asleep, "Source")).to_have_value("One")
    await field(awake, "Source").fill("Unseen")
    await field(asleep, "Source").fill("Later")
    await expect(field(awake, "Source")).to_have_value("Later")
    await button(awake, "Open it").click()
    await expect(field(awake, "Source")).to_have_value("Unseen")
    await button(awake, "Open it").click()
    await expect(field(awake, "Source")).to_have_value("Later")


async def test_a_draft_that_storage_cannot_hold_says_so(visit, client):
    await client.publish("p", "One")
    page = await visit(client.server, WRITE)
    await page.evaluate("""() => {
        for (let size = 2 ** 22; size >= 1; size /= 2) {
            try { localStorage.setItem(size, "x".repeat(size)); } catch {}
        }
    }""")
    await field(page, "Source").fill("Two")
    await expect(page.get_by_text("this draft ends with this tab")).to_be_visible()
    await publish(page)
    assert (await client.get("p")).text == "Two"


async def test_undo_outlasts_typing_and_a_visit_to_try(visit, client):
    await client.publish("p", "One")
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("Discarded")
    await button(page, "Discard").click()
    await field(page, "Source").press("Control+z")
    await field(page, "Source").fill("Typed since")
    await link(page, "Try").click()
    await link(page, "Write").click()
    await button(page, "Undo").click()
    await expect(field(page, "Source")).to_have_value("Discarded")
    await button(page, "Open it").click()
    await expect(field(page, "Source")).to_have_value("Typed since")


@pytest.mark.parametrize("path", FOREIGN)
async def test_a_translation_is_not_offered_in_place_of_its_file(visit, start, folder, path):
    write(folder, {path: FOREIGN[path]})
    page = await visit(await start(), "prompt=review&view=write")
    await field(page, "Source").fill("Edited")
    await expect(page.get_by_text(f"This is a translation of {path}")).to_be_visible()
    await expect(page.get_by_text("To keep this draft")).to_have_count(0)
    assert await downloaded(page) == "review.copy.md"


async def test_the_last_good_text_is_not_offered_in_place_of_a_broken_file(visit, server, folder):
    page = await visit(server, "prompt=summarize&view=write")
    await expect(messages(page)).to_contain_text("Summarize")
    write(folder, {"summarize.md": "An hour's work {{ broken"})
    await expect(page.get_by_text("summarize.md is broken on disk")).to_be_visible()
    assert await downloaded(page) == "summarize.copy.md"


async def test_a_file_that_changes_under_a_draft_shows_its_change(visit, start, folder):
    write(folder, {"p.md": "A\r\nB\r\nC"})
    page = await visit(await start(), WRITE)
    await field(page, "Source").fill("A\nB\nmine")
    write(folder, {"p.md": "theirs\r\nB\r\nC"})
    await expect(page.locator(".aside :is(del, ins)")).to_have_text(["-A", "+theirs"])
    assert await downloaded(page) == "p.copy.md"
    await button(page, "Merge their change into my draft").click()
    assert await downloaded(page) == "p.md"
    write(folder, {"p.md": "theirs\nB\nmine"})
    await expect(button(page, "Discard")).to_be_hidden()


async def test_two_authors_who_create_one_name_see_the_difference(visit, client):
    page = await visit(client.server)
    await button(page, "New prompt").click()
    await field(page, "Name").fill("p")
    await page.keyboard.press("Enter")
    await field(page, "Source").fill("mine\nsame")
    await client.publish("p", "same\ntheirs", label="staging")
    await expect(page.locator(".aside :is(del, ins)")).to_have_text(["-mine", "+theirs"])
    await button(page, "Merge their change into my draft").click()
    await publish(page)
    assert (await client.get("p@staging")).text == "mine\nsame\ntheirs"


async def test_the_page_the_inputs_and_the_draft_follow_a_rename(visit, server, folder):
    page = await visit(server, "prompt=summarize&view=write")
    await field(page, "text").fill("my input")
    await field(page, "Source").fill("Draft: {{ text }}")
    (folder / "summarize.md").rename(folder / "shorten.md")
    await expect(page.get_by_role("heading", level=1)).to_have_text("shorten")
    await expect(messages(page)).to_have_text("Draft: my input")
    await page.reload()
    await expect(messages(page)).to_have_text("Draft: my input")


async def test_a_draft_of_an_archived_prompt_restores_it(visit, client):
    await client.publish("p", "One")
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("Two")
    await client.archive("p")
    await expect(page.locator(".notice:visible")).to_have_text(
        "This prompt is archived. Publishing restores it."
    )
    await publish(page)
    assert (await client.get("p")).text == "Two"


@pytest.mark.parametrize("has_namesake", [False, True])
async def test_a_draft_from_another_store_is_published(
    visit, client, node, behind_proxy, tmp_path, has_namesake
):
    await client.publish("p", "One")
    other = await node(tmp_path / "other.db")
    if has_namesake:
        await other.publish("p", "Unrelated")
    proxy = await behind_proxy(client.server)
    page = await visit(proxy, WRITE, may_lose_server=True)
    await field(page, "Source").fill("Two")
    proxy.ports = [other.server.port]
    proxy.cut()
    if has_namesake:
        await expect(page.get_by_text("shares no earlier version with your draft")).to_be_visible()
        await button(page, "Keep my draft as it is").click()
    else:
        await expect(page.get_by_text("is not in this store")).to_be_visible()
    await expect(messages(page)).to_have_text("Two")
    await button(page, "Publish…").click()
    if has_namesake:
        await field(page, "Discard other work").check()
    await confirm(page, "Publish")
    assert (await other.get("p")).text == "Two"
