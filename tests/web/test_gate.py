"""Under --require-tests, what is untested ships only after a pass or a tick."""

import pytest
from playwright.async_api import expect

from tests.web.parts import async_fixture, button, confirm, dialog, field, open_canary_fields

pytestmark = pytest.mark.slow
SHIP, SKIP, RUN = "prompt=p&view=ship", "Skip the tests", "Run the cases"
CASES = """---
tests:
  - description: It is polite
    provider: echo
    assert:
      - {type: contains, value: please}
---
"""


@async_fixture
async def gated(node, tmp_path):
    client = await node(tmp_path / "store.db", require_tests=True)
    await client.publish("p", "No cases")
    return client


async def last_move(client):
    return (await client.history("p"))["changes"][0]


async def test_a_failure_is_shown_and_skipping_takes_a_tick(visit, gated):
    await gated.publish("p", CASES + "Now", label="staging")
    page = await visit(gated.server, SHIP)
    await button(page, "Promote…").click()
    await expect(dialog(page)).to_contain_text("p@production: version 2 has not passed its cases")
    await expect(button(page, "Promote")).to_be_disabled()
    await field(page, SKIP).check()
    await button(page, RUN).click()
    await expect(dialog(page)).to_contain_text("“It is polite” failed")
    # The tick was for cases that had not been run.
    await expect(dialog(page)).to_contain_text("version 2 failed its cases")
    await expect(field(page, SKIP)).not_to_be_checked()
    await field(page, SKIP).check()
    await confirm(page, "Promote")
    move = await last_move(gated)
    assert (move["to"], move["message"]) == (2, "[tests skipped]")

    await button(page, "Roll back production").click()
    await confirm(page, "Roll back")
    assert (await gated.get("p")).version == 1


async def test_a_canary_starts_once_its_candidate_passes(visit, gated):
    await gated.publish("p", CASES + "Now, please", label="staging")
    page = await visit(gated.server, SHIP)
    await button(page, "Promote…").click()
    await open_canary_fields(page)
    await field(page, "Percent of keys").fill("5")
    await expect(dialog(page)).to_contain_text("canary started")
    await button(page, RUN).click()
    await expect(dialog(page)).to_contain_text("The cases of 1 prompt passed")
    await expect(field(page, SKIP)).to_have_count(0)
    await confirm(page, "Promote")
    move = await last_move(gated)
    assert (move["canary"]["version"], move.get("message")) == (2, None)


async def test_a_draft_is_tested_as_it_would_be_published(visit, gated):
    page = await visit(gated.server, "prompt=p&view=write")
    await field(page, "Source").fill(CASES + "Now, please")
    await button(page, "Publish…").click()
    await field(page, "Label").fill("production")
    await expect(dialog(page)).to_contain_text("the new text has not passed its cases")
    await button(page, RUN).click()
    await expect(field(page, SKIP)).to_have_count(0)
    await confirm(page, "Publish")
    move = await last_move(gated)
    assert (move["label"], move["to"], move.get("message")) == ("production", 2, None)


async def test_a_release_says_which_prompts_are_untested(visit, gated):
    await gated.publish("p", CASES + "Now, please", label="staging")
    await gated.publish("q", CASES + "Now", label="staging")
    page = await visit(gated.server, "page=release")
    untested = page.locator("difference-row", has_text="untested").locator("strong")
    await expect(untested).to_have_text(["p", "q"])
    await button(page, "Promote all…").click()
    await button(page, RUN).click()
    await expect(untested).to_have_text(["q"])
    await expect(dialog(page)).to_contain_text("The cases of 1 prompt passed")
    await expect(dialog(page)).to_contain_text("q@production: version 1 failed its cases")
    await expect(field(page, SKIP)).to_be_visible()
