"""Whatever an earlier release's page left in a browser still opens.

Each `drafts.json` holds one tab's storage, as that page wrote it. The tab had a new prompt
(`fresh`), a merge with its markers (`merged`), a discarded draft and an input (`greet`), and the
dark theme. It and a second tab had different drafts of `edited`.
"""

import json

import pytest
from playwright.async_api import expect

from tests.support import ROOT
from tests.web.parts import button, field, messages, publish, rows

STORE = """(areas) => {
    for (const [area, entries] of Object.entries(areas)) Object.assign(window[area], entries);
}"""
EACH_RELEASE = pytest.mark.parametrize("release", [1, pytest.param(2, marks=pytest.mark.slow)])


@pytest.fixture
def reopen(visit, client):
    async def reopen(release, name):
        await client.publish("edited", "A\nB\nC")
        await client.publish("greet", "Hello, {{ who }}")
        for text in ("A\nB\nC", "A\nB\ntheirs"):
            await client.publish("merged", text)
        page = await visit(client.server, f"prompt={name}&view=write")
        stored = ROOT / f"tests/stored/release-{release}/drafts.json"
        await page.evaluate(STORE, json.loads(stored.read_text()))
        await page.reload()
        return page

    return reopen


async def open_prompt(page, name):
    await rows(page).filter(has_text=name).click()
    await expect(page.get_by_role("heading", level=1)).to_have_text(name)


@EACH_RELEASE
async def test_both_tabs_drafts_open_and_know_their_base(reopen, client, release):
    shown, other = ("first", "second") if release == 1 else ("second", "first")
    page = await reopen(release, "edited")
    await expect(field(page, "Source")).to_have_value(f"A\nB\n{shown} tab")
    await client.publish("edited", "theirs\nB\nC")
    await page.reload()
    await button(page, "Open it").click()
    await button(page, "Merge their change into my draft").click()
    await publish(page)
    assert (await client.get("edited")).text == f"theirs\nB\n{other} tab"


@pytest.mark.slow
@EACH_RELEASE
async def test_a_new_prompt_a_merge_the_inputs_and_the_theme_are_kept(reopen, client, release):
    page = await reopen(release, "fresh")
    await expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    await expect(field(page, "Source")).to_have_value("Never published")
    await publish(page)
    assert (await client.get("fresh@staging")).text == "Never published"

    await open_prompt(page, "merged")
    markers = ["<<<<<<< mine", "=======", ">>>>>>> theirs"]
    await expect(page.locator("[data-problem=error]")).to_have_text(markers)
    await expect(button(page, "Publish…")).to_be_disabled()
    await open_prompt(page, "greet")
    await expect(messages(page)).to_have_text("Hello, Ada")


@pytest.mark.slow
async def test_a_discard_and_a_merge_can_still_be_undone(reopen):
    page = await reopen(2, "greet")
    await button(page, "Undo").click()
    await expect(messages(page)).to_have_text("Discarded, Ada")
    await open_prompt(page, "merged")
    await button(page, "Undo").click()
    await expect(field(page, "Source")).to_have_value("A\nB\nmine")
