"""Partials: opening, editing, creating and publishing them with the prompts that use them."""

import pytest
from playwright.async_api import expect

import wsserver
from tests.proposals.support import require_approval
from tests.support import write
from tests.web.parts import (
    button,
    check_everywhere,
    confirm,
    dialog,
    field,
    link,
    messages,
    publish,
)
from wsserver.prompt.files import File

pytestmark = pytest.mark.slow
TONE, OPEN = "_tone.md", "page=partials&path=_tone.md"
INCLUDE = f'{{% include "{TONE}" %}}'
STRICT = """---
arguments: [{name: topic, default: cats}]
tests: [{description: It orders, provider: echo, assert: [{type: contains, value: Be}]}]
---
"""
IN_BOX = "Be kind.\n\nSign off."
TEXT = f"{IN_BOX}\n"
FILES = {
    TONE: TEXT,
    "greet.md": f"Greet. {INCLUDE}",
    "talk.md": f"{STRICT}{{{{ topic }}}} {INCLUDE}",
}


def user(page, name):
    return page.get_by_role("list", name="Prompts that use it").locator("li", has_text=name)


def drafts(page):
    return page.locator("partial-list").get_by_text("Draft")


async def test_an_edit_is_previewed_tested_merged_and_published_as_one(visit, node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.push(write(tmp_path / "work", FILES))
    page = await visit(client.server)
    await link(page, TONE).click()
    text = field(page, "Text")
    await expect(text).to_have_value(IN_BOX)

    await text.fill("Be {{ mood }}.")
    await expect(user(page, "talk")).to_contain_text("Breaks")
    await expect(button(page, "Publish…")).to_be_disabled()
    await text.fill("Stay calm.\n\nSign off.")
    await page.get_by_role("radio", name="talk").check()
    await expect(messages(page)).to_contain_text("cats Stay calm.")
    await button(page, "Test").click()
    await expect(user(page, "talk")).to_contain_text("0 of 1 passed")
    await expect(user(page, "greet")).to_contain_text("No cases")
    await check_everywhere(page)
    await text.fill("Be calm.\n\nSign off.")
    await expect(user(page, "talk")).not_to_contain_text("passed")
    await button(page, "Test").click()
    await expect(page.get_by_role("region", name="Next step")).to_contain_text("passed every case")

    await client.push(write(tmp_path / "work", {TONE: "Be kind.\n\nSign it.\n"}))
    await page.reload()
    await expect(button(page, "Merge their change into my draft")).to_be_visible()
    await expect(button(page, "Publish…")).to_be_disabled()
    await button(page, "Merge their change into my draft").click()
    await expect(text).to_have_value("Be calm.\n\nSign it.")
    await publish(page, "Calmer")
    await expect(drafts(page)).to_have_count(0)
    changes = (await client.history(label="staging"))["changes"]
    assert sorted((c["name"], c["revision"]) for c in changes) == [("greet", 3), ("talk", 3)]
    assert "Be kind." in (await client.get("greet")).text

    # Only the partial is promoted, and not what else waits in staging.
    await client.publish("greet", f"Unfinished. {INCLUDE}", label="staging")
    await expect(user(page, "greet")).to_contain_text("v4")
    await button(page, "Promote to production…").click()
    await confirm(page, "Promote")
    assert (await client.get("greet")).text == "Greet. Be calm.\n\nSign it."


async def test_a_new_partial_goes_out_with_the_prompt_that_includes_it(visit, node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.publish("p", "One")
    page = await visit(client.server, "prompt=p&view=write")
    await expect(field(page, "Source")).to_have_value("One")
    await expect(page.locator("partial-list")).to_be_hidden()
    await field(page, "Source").fill('{% include "a//_b.md" %}')
    await expect(page.locator("write-view")).to_contain_text("cannot include")
    await expect(page.locator("used-partials").get_by_role("button")).to_have_count(0)
    await field(page, "Source").fill(f"One. {INCLUDE}\nTwo.")
    await button(page, f"Create {TONE}").click()
    await field(page, "Text").fill("Be new.")
    await expect(messages(page)).to_have_text("One. Be new.\nTwo.")
    await button(page, "Go on with p").click()
    await publish(page)
    await expect(drafts(page)).to_have_count(0)
    assert (await client.get("p")).text == "One. Be new.\nTwo."

    await page.locator("partial-list").get_by_text("Partials").click()
    await button(page, "New partial").click()
    await field(page, "Name").fill("Tone")
    await button(page, "Create").click()
    await expect(dialog(page)).to_contain_text(f"already a partial named {TONE}")
    await check_everywhere(page)
    await field(page, "Name").fill("support/sign off")
    await confirm(page, "Create")
    await expect(page.locator("partial-view")).to_contain_text('include "support/_sign-off.md"')


async def test_all_that_a_draft_moves_is_tested_and_promoted(visit, node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.push(write(tmp_path / "work", {**FILES, TONE: "Be kind."}))
    page = await visit(client.server, OPEN)
    step = page.get_by_role("region", name="Next step")
    await expect(field(page, "Text")).to_have_value("Be kind.")
    await field(page, "Text").fill("Stay calm.")
    await link(page, "Open greet").click()
    await field(page, "Source").fill(f"Hello. {INCLUDE}")
    await field(page, "Draft for").select_option("staging")
    await expect(step).to_contain_text("has not been tested on the case of talk")
    await button(page, "Test").click()
    await expect(step).to_contain_text("1 case failed: “It orders” in talk")
    await button(page, "Publish…").click()
    await expect(dialog(page)).to_contain_text("talk: 1 case failed")
    await confirm(page, "Publish")

    # Also from the prompt that only its partial moved.
    await page.evaluate("location.hash = 'prompt=talk&view=write&at=staging'")
    await expect(page.get_by_role("heading", level=1)).to_have_text("talk")
    await button(page, "Promote to production…").click()
    await expect(dialog(page)).to_contain_text("talk: 1 case failed")
    await confirm(page, "Promote")
    changes = (await client.history(label="production"))["changes"][:2]
    assert {(c["name"], c["to"], c["revision"]) for c in changes} == {
        ("greet", 2, 3),
        ("talk", 2, 3),
    }
    # A partial that had no line end has none now.
    files = (await client.source("greet"))["prompt"]["files"]
    assert files[TONE] == File(TONE, b"Stay calm.").digest


async def test_a_proposed_partial_stays_a_draft_until_it_is_approved(visit_as, team, tmp_path):
    await require_approval(team.founder, False)
    await team.founder.push(write(tmp_path / "work", FILES))
    await require_approval(team.founder)
    page = await visit_as("editor", f"{OPEN}&label=production")
    await expect(field(page, "Text")).to_have_value(IN_BOX)
    await field(page, "Text").fill("Be brief.")
    await button(page, "Publish…").click()
    await confirm(page, "Propose")
    await field(page, "Text").fill("Be very brief.")
    await expect(page.locator("partial-view")).to_contain_text("Your later edits are not in it")
    await team.second.approve(1)
    await expect(user(page, "greet")).to_contain_text("v2")
    # Its own earlier text is no conflict.
    await button(page, "Publish…").click()
    await confirm(page, "Propose")
    await team.second.approve(2)
    await expect(drafts(page)).to_have_count(0)
    assert (await team.lead.get("greet")).text == "Greet. Be very brief."


async def test_on_a_folder_it_is_downloaded(visit, start, tmp_path):
    folder = write(tmp_path / "work", FILES)
    page = await visit(await start(wsserver.Registry(folder)), OPEN)
    await expect(field(page, "Text")).to_have_value(IN_BOX)
    await field(page, "Text").fill("Be brief.")
    await expect(messages(page)).to_have_text("Greet. Be brief.")
    async with page.expect_download() as started:
        await page.keyboard.press("Control+s")
    download = await started.value
    await download.save_as(tmp_path / download.suggested_filename)
    assert (tmp_path / TONE).read_text() == "Be brief.\n"
    (tmp_path / TONE).replace(folder / TONE)
    await expect(drafts(page)).to_have_count(0)
    await expect(field(page, "Text")).to_have_value("Be brief.")
