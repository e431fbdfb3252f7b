"""Saving a case."""

import pytest
from playwright.async_api import expect

from tests.evaluation.streaming import last_text
from tests.support import write
from tests.web.parts import another_tab, button, check_everywhere, dialog, field, link, publish
from tests.web.test_grid import RUN, marks, summary
from tests.web.test_run import MODELS


async def save_case(page, text, kind="icontains"):
    await button(page, "Save as a case…").click()
    await field(page, "Assertion").select_option(kind)
    await dialog(page).locator("textarea").fill(text)
    await button(page, "Save").click()


@pytest.mark.slow
async def test_a_first_case_is_saved_run_and_published(visit, provider, node, tmp_path):
    client = await node(tmp_path / "store.db", models=MODELS, require_tests=True)
    await client.publish("p", "Say {{ x }}")
    page = await visit(client.server, "prompt=p&view=test")
    await expect(page.get_by_text("This prompt has no cases")).to_be_visible()
    await link(page, "Try").click()
    awkward = 'file://a: "b" #c\n---\n\\ \u2028\x85 é😀 3.10 {{ x }} {{{ y }} {% endraw %} {#}\n.'
    await field(page, "x").fill(awkward)
    await save_case(page, "(", "regex")
    await expect(dialog(page)).to_contain_text("has a pattern that Python cannot read")
    await check_everywhere(page)
    await button(page, "Cancel").click()
    await save_case(page, "HEARD")
    await expect(dialog(page)).to_be_hidden()
    await save_case(page, "HEARD")
    await expect(dialog(page)).to_contain_text("already has this case")
    await field(page, "The answer").select_option("must not")
    await dialog(page).locator("textarea").fill("{{ z }}")
    await button(page, "Save").click()
    await expect(dialog(page)).to_be_hidden()

    await link(page, "Test").click()
    await button(page, RUN).click()
    await expect(summary(page)).to_contain_text("Recorded: passed")
    assert {last_text(body) for body in provider.bodies} == {f"Say {awkward}"}
    await link(page, "Write").click()
    await publish(page)
    assert (await client.get("p", {"x": "it"})).version == 2


@pytest.mark.slow
async def test_a_case_joins_the_draft_that_another_tab_has(visit, server, folder):
    page = await visit(server, "prompt=classify")
    await field(page, "text").fill("Hi")
    await button(page, "Edit labels as JSON").click()
    await field(page, "JSON of labels").fill('["a", "3"]')
    tab = await another_tab(page)
    await link(tab, "Write").click()
    await field(tab, "Source").fill("{{ broken")
    await expect(page.get_by_role("listbox")).to_contain_text("Draft")
    await save_case(page, "Hi")
    await expect(dialog(page)).to_contain_text("Fix the draft's error in Write first")

    await field(tab, "Source").fill("Mine {{ text }}")
    await expect(tab.locator("draft-preview")).to_contain_text("Mine Hi")
    await button(page, "Save").click()
    await expect(dialog(page)).to_contain_text("has no argument 'labels'")
    await button(page, "Save anyway").click()
    await expect(field(tab, "Source")).to_have_value(
        "---\ntests:\n  - provider: echo\n    vars:\n      text: Hi\n"
        '      labels: [a, "3"]\n    assert:\n      - type: icontains\n        value: Hi\n'
        "---\nMine {{ text }}"
    )


async def test_a_case_joins_those_of_a_file(visit, node, tmp_path):
    write(tmp_path / "own", {"p.md": "---\ntests: _cases.csv\n---\nSay {{ x }}"})
    write(tmp_path / "own", {"_cases.csv": "x,__expected,__provider\nold,contains: old,echo\n"})
    client = await node(tmp_path / "store.db")
    await client.push(tmp_path / "own")
    page = await visit(client.server, "prompt=p")
    await field(page, "x").fill("new")
    await save_case(page, "Say\nnew", "contains-all")
    await link(page, "Test").click()
    for case in ("x=old", "x=new"):
        await expect(marks(page, case)).to_have_text(["Passed", "Passed"])


@pytest.mark.slow
async def test_a_chosen_file_is_not_saved_as_a_case(visit, client):
    await client.publish(
        "p", "---\narguments: [{name: doc, type: file}]\n---\n<!-- attach: {{ doc }} -->"
    )
    page = await visit(client.server, "prompt=p")
    chosen = {"name": "a.txt", "mimeType": "text/plain", "buffer": b"Hi"}
    await page.locator("input[type=file]").set_input_files(chosen)
    await expect(page.locator("prompt-conversation")).to_contain_text("a.txt")
    await button(page, "Save as a case…").click()
    await expect(dialog(page)).to_contain_text("A draft cannot hold the file chosen for doc")
