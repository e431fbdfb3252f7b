"""Drafts, publishing and conflicts."""

import pytest
from playwright.async_api import expect

from tests.web.parts import button, clipboard, field, messages, publish, rows


@pytest.mark.slow
async def test_with_a_folder_a_draft_is_tried_and_taken_away(visit, server, folder):
    before = (folder / "summarize.md").read_text()
    page = await visit(server, "prompt=summarize&view=write")
    await expect(field(page, "Source")).to_have_value(before)
    await field(page, "Source").fill("One\n{{ broken")
    await expect(page.locator("[data-problem=error]")).to_have_text("{{ broken")
    await button(page, "Line 2").click()
    await expect(field(page, "Source")).to_have_js_property("selectionStart", 4)

    draft = '{% include "_partials/engineer.md" %}{{ topic }}'
    await field(page, "Source").fill(draft)
    await expect(page.locator(".syntax-variable")).to_have_text("{{ topic }}")
    await field(page, "topic").fill("Tides")
    await expect(messages(page)).to_contain_text("no preamble.\nTides")
    await page.reload()
    await button(page, "Copy").click()
    assert await clipboard(page) == draft
    async with page.expect_download() as saving:
        await button(page, "Download").click()
    saved = await saving.value
    assert (saved.suggested_filename, (await saved.path()).read_text()) == ("summarize.md", draft)
    assert (folder / "summarize.md").read_text() == before

    await button(page, "Discard").click()
    await expect(field(page, "Source")).to_have_value(before)
    await button(page, "Undo").click()
    await expect(field(page, "Source")).to_have_value(draft)
    await page.get_by_role("link", name="Ship").click()
    await expect(page.get_by_text("Versions need a store")).to_be_visible()


async def test_an_empty_store_gets_its_first_prompt(visit, node, tmp_path):
    client = await node(tmp_path / "empty.db")
    page = await visit(client.server)
    await button(page, "Write the first prompt").click()
    await field(page, "Name").fill("_bad")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("dialog")).to_contain_text("Invalid name")
    await field(page, "Name").fill("support/first reply")
    await page.keyboard.press("Enter")
    await expect(rows(page)).to_have_text("support/first-replyDraft")
    await field(page, "Source").fill("Hello")
    await publish(page, "The first")
    await expect(page.get_by_role("link", name="staging v1")).to_have_attribute(
        "aria-current", "true"
    )
    await expect(button(page, "Publish…")).to_be_disabled()
    assert (await client.get("support/first-reply@staging")).text == "Hello"
    assert (await client.history())["changes"][0]["message"] == "The first"


@pytest.mark.slow
async def test_two_tabs_edit_one_prompt_and_neither_loses_text(visit, client):
    await client.publish("p", "A\nB\nC\nD\nE")
    left, right = [await visit(client.server, "prompt=p&view=write") for _ in "12"]
    await field(left, "Source").fill("left\nB\nleft\nD\nE")
    await field(right, "Source").fill("A\nB\nright\nD\nright")
    await publish(left, "Mine")
    await expect(right.get_by_text("p@production changed while you were editing")).to_be_visible()
    await expect(field(right, "Source")).to_be_focused()

    await button(right, "Publish…").click()
    await expect(field(right, "Discard other work")).to_be_visible()
    await expect(button(right, "Publish")).to_be_disabled()
    await button(right, "Review their change").click()
    await expect(right.get_by_text("in a publish by local (Mine)")).to_be_visible()
    await button(right, "Merge their change into my draft").click()
    markers = "<<<<<<< mine\nright\n======= mine above, theirs below\nleft\n>>>>>>> theirs"
    await expect(field(right, "Source")).to_have_value(f"left\nB\n{markers}\nD\nright")
    await expect(button(right, "Publish…")).to_be_disabled()
    await field(right, "Source").fill("left\nB\nboth\nD\nright")
    await publish(right)
    await expect(field(left, "Source")).to_have_value("left\nB\nboth\nD\nright")
    assert (await client.get("p")).version == 3


@pytest.mark.slow
async def test_a_breaking_draft_must_be_accepted(visit, client):
    page = await visit(client.server, "prompt=summarize&view=write")
    await field(page, "Source").fill("{{ other }}")
    await page.keyboard.press("Control+s")
    await expect(page.get_by_role("dialog")).to_contain_text("'other' is a new required argument")
    await expect(button(page, "Publish")).to_be_disabled()
    await field(page, "Break callers").check()
    await button(page, "Publish").click()
    await expect(page.get_by_role("link", name="production v2")).to_be_visible()
