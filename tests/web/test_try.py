"""Finding a prompt, trying it, and seeing it change."""

import json
import sys
from contextlib import AsyncExitStack

import pytest
from playwright.async_api import expect

import wsserver
from tests.support import free_port, program, run, write
from tests.web.parts import button, clipboard, field, messages, rows

TYPED = """---
arguments:
  - {name: count, type: integer, default: 2}
  - {name: tone, choices: [warm, dry], default: warm}
  - {name: loud, type: boolean, required: false}
  - {name: kinds, type: list, choices: [a, b], required: false}
  - {name: language, suggestions: [French, German], required: false}
---
<!-- role: system -->
{{ count }} {{ tone }} {{ loud }} {{ kinds }} {{ language }}
<!-- role: user -->
<!-- attach: _pixel.gif -->
<!-- attach: _notes.txt -->
"""
PIXEL = bytes.fromhex("47494638396101000100000000" + "2c000000000100010000" + "02024401003b")


@pytest.mark.slow
async def test_search_and_filters_among_ten_thousand_by_keyboard(visit, start):
    registry = wsserver.Registry()
    for n in range(10_000):
        registry.prompt(name=f"team{n % 10}/p{n}", tags=[f"tag{n % 4}"])(lambda: "Text")
    page = await visit(await start(registry))
    await expect(page.get_by_text("10,000 prompts")).to_be_visible()
    assert await rows(page).count() < 50
    await field(page, "Folder").select_option("team3/")
    await field(page, "Tag").select_option("tag1")
    await expect(page.get_by_text("500 of 10,000 prompts")).to_be_visible()
    await page.locator("main:visible").click()
    await page.keyboard.type("/P99")
    for key in ("ArrowDown", "End", "Enter"):
        await page.keyboard.press(key)
    await expect(page.get_by_role("heading", level=1)).to_have_text("team3/p9993")
    assert page.url.endswith("#prompt=team3/p9993")
    await field(page, "Search prompts").fill("nothing like it")
    await expect(page.get_by_text("Nothing matches")).to_be_visible()


async def test_the_form_follows_the_arguments_and_is_remembered(visit, start, folder):
    write(folder, {"typed.md": TYPED, "_pixel.gif": PIXEL, "_notes.txt": "Attached"})
    page = await visit(await start(), "prompt=typed")
    await expect(messages(page).first).to_have_text("2 warm")
    await expect(page.get_by_role("img", name="attached image")).to_have_js_property(
        "naturalWidth", 1
    )
    await page.get_by_role("main").get_by_text("_notes.txt").click()
    await expect(page.get_by_text("Attached", exact=True)).to_be_visible()

    await field(page, "count").fill("many")
    await expect(field(page, "count")).to_have_accessible_description("count must be an integer")
    await field(page, "count").fill("5")
    await field(page, "tone").select_option("dry")
    await field(page, "loud").select_option("true")
    await field(page, "b").check()
    await field(page, "language").fill("ger")
    await expect(button(page, "French")).to_be_hidden()
    await button(page, "German").click()
    await expect(messages(page).first).to_have_text('5 dry true ["b"] German')
    await page.reload()
    await expect(messages(page).first).to_have_text('5 dry true ["b"] German')
    await expect(field(page, "b")).to_be_checked()


@pytest.mark.slow
async def test_what_is_copied_runs_and_gives_the_same(visit, server, tmp_path):
    tricky = 'it\'s "$(false)" `x` \\ é😀\nnext'
    page = await visit(server, "prompt=summarize")
    await field(page, "text").fill(tricky)
    await expect(messages(page)).to_contain_text("next")
    copied = {}
    for kind in ("Text", "JSON", "curl", "Python", "JavaScript"):
        await button(page, f"Copy as {kind}").click()
        await expect(page.get_by_text(f"Copied as {kind}")).to_be_visible()
        copied[kind] = await clipboard(page)
    text = copied["Text"]
    assert text.endswith(tricky)
    assert json.loads(copied["JSON"]) == [{"role": "user", "content": text}]
    program("curl")
    reply = json.loads((await run("bash", "-c", copied["curl"])).stdout)
    assert reply["result"]["messages"][0]["content"]["text"] == text
    assert (await run(sys.executable, "-c", copied["Python"])).stdout == text + "\n"
    blank = await page.context.browser.new_page()
    await blank.goto(f"{server.http_url}/absent")
    async with blank.expect_console_message(lambda message: message.text == text):
        await blank.add_script_tag(content=copied["JavaScript"], type="module")
    await blank.close()


@pytest.mark.slow
async def test_a_change_keeps_focus_and_inputs_and_a_broken_file_shows(visit, server, folder):
    page = await visit(server, "prompt=summarize")
    await field(page, "text").fill("before")
    write(folder, {"summarize.md": "{{ new }}Changed: {{ text }}"})
    await expect(messages(page)).to_have_text("Changed: before")
    await page.keyboard.type(" and after")
    await expect(messages(page)).to_have_text("Changed: before and after")
    write(folder, {"summarize.md": "\n{{ broken"})
    await expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("summarize.md:2")
    await expect(messages(page)).to_have_text("Changed: before and after")
    (folder / "summarize.md").unlink()
    await expect(page.get_by_text("There is no such prompt")).to_be_visible()
    await expect(page.get_by_text("summarize.md:2")).to_have_count(0)


@pytest.mark.slow
async def test_the_page_recovers_from_a_restart_with_its_draft(visit, folder, stack):
    port, running = free_port(), await stack.enter_async_context(AsyncExitStack())

    def serve():
        return running.enter_async_context(wsserver.serve(wsserver.Registry(folder), port=port))

    page = await visit(await serve(), "prompt=summarize&view=write", may_lose_server=True)
    await expect(messages(page)).to_contain_text("Summarize")
    await running.aclose()
    await expect(page.get_by_text("Reconnecting…")).to_be_visible()
    await field(page, "Source").fill("Typed while it was down")
    write(folder, {"added.md": "New"})
    await serve()
    await expect(page.get_by_text("Live", exact=True)).to_be_visible()
    await expect(rows(page).first).to_contain_text("added")
    await expect(messages(page)).to_have_text("Typed while it was down")


@pytest.mark.slow
async def test_a_python_function_completes_and_says_where_it_is_edited(visit, start):
    registry = wsserver.Registry()
    registry.prompt(name="f", completer=lambda _, typed, others: [f"{typed}-1"])(lambda key: key)
    page = await visit(await start(registry), "prompt=f")
    await field(page, "key").fill("T")
    await button(page, "T-1").click()
    await expect(messages(page)).to_have_text("T-1")
    await page.get_by_role("link", name="Write").click()
    await expect(page.get_by_text("is a Python function")).to_be_visible()
