"""Write's form, and the steps that lead on from a draft."""

import re

import pytest
from playwright.async_api import expect

from tests.support import write
from tests.web.parts import (
    another_tab,
    button,
    check_everywhere,
    confirm,
    dialog,
    field,
    link,
    messages,
    publish,
)

WRITE = "prompt=p&view=write"
KEPT = """---
# Ask legal before you change this.
description: 'Greets'  # shown in lists
owner: support
arguments:
  - name: who
  - {name: shots, type: list, default: []}
tests:
  - vars: {who: Ada}  # the first customer
    provider: echo
---
<!-- role: system -->
Be kind.
{% for shot in shots %}
<!-- role: user -->
{{ shot }}
{% endfor %}
<!-- role: user -->
Hello, {{ who }}
"""
NAMED = """---
result_description: For {{ customer }}
arguments: [{name: customer}, {name: question}, {name: tone, default: a}, {name: day, default: b}]
config:
  tools:
    - name: track
      parameters: {type: object, properties: {id: {type: string}, at: {type: string}}}
    - {name: cancel}
defaultTest:
  vars: {customer: Ada}
tests:
  - vars: {customer: Bo, question: "I am {{ customer }}", email: x}
    tool_results: {track: Oslo}
    assert:
      - {type: not-contains, value: "{{ customer }}"}
      - {type: expression, value: customer in output}
      - {type: not-tool-call, value: {name: track, args: {id: A1}}}
  - more.csv
---
{{ customer }} {{ question }} {{ day }} {% include "_tone.md" %}
"""


def form(page):
    return page.locator("prompt-form")


def part(page, name):
    return form(page).get_by_role("region", name=name, exact=True)


def next_step(page):
    return page.get_by_role("region", name="Next step")


def main_button(page):
    return next_step(page).locator("button.primary")


async def type_at_end(box, text):
    await box.press("Control+End")
    await box.press_sequentially(text)


async def expect_source(page, text):
    await button(page, "Source").click()
    await expect(field(page, "Source")).to_have_value(text)
    await button(page, "Form").click()


async def download(page):
    async with page.expect_download() as saving:
        await button(page, "Download").click()
    return (await (await saving.value).path()).read_text()


async def test_a_first_prompt_reaches_production_with_no_source_seen(
    visit, node, tmp_path, provider
):
    client = await node(tmp_path / "empty.db", models=["openai:a"])
    page = await visit(client.server, form=True)
    keys = page.keyboard
    await button(page, "Write the first prompt").click()
    await field(page, "Name").fill("p")
    await keys.press("Enter")

    await field(page, "Message 1").fill("Reply to ")
    await keys.type("{{qu")
    await expect(form(page).get_by_role("listbox").get_by_role("option")).to_have_text(
        ["question", "qu new"]
    )
    await keys.press("Enter")
    await keys.type(" for {{ customer.name }}")
    await expect(form(page).locator(".undeclared")).to_have_text("{{ customer.name }}")
    await button(page, "Make it an argument: customer").click()
    await expect(field(page, "Message 1")).to_be_focused()

    # What is added has the focus, with its name selected.
    await button(page, "Add a tool").click()
    await keys.type("track order")
    await button(page, "Add a parameter").click()
    await keys.type("number")
    await field(part(page, "Tools"), "Type").select_option("Whole number")
    await button(page, "Add output fields").click()
    await keys.type("mood")
    await field(part(page, "Output"), "Type").select_option("One of a few")
    await field(page, "Choices").fill("calm\nno")
    await field(part(page, "Output"), "Type").select_option("Text")
    await button(page, "Put it back").click()
    await form(page).get_by_role("button", name="Model The server's default").click()
    await field(page, "Temperature").press_sequentially("0.05")
    await field(page, "Most tokens").press_sequentially("1,0")
    await expect(field(page, "Most tokens")).to_have_attribute("aria-invalid", "true")
    await keys.type("00")
    await button(page, "Add a case").click()
    await field(part(page, "Cases"), "question").fill("007")
    await button(page, "Add a check").click()
    await field(part(page, "Cases"), "Value").fill("yes: #1")
    await field(page, "Check").select_option("contains any of")
    await expect(field(page, "Values")).to_have_value("yes: #1")
    await type_at_end(field(page, "Values"), "\nno")
    await field(page, "Check").select_option("is exactly")
    await expect(field(page, "Value")).to_have_value("yes: #1")
    await button(page, "Put it back").click()
    await expect(field(page, "Values")).to_have_value("yes: #1\nno")
    await expect(main_button(page)).to_have_text("Test")
    await check_everywhere(page)

    await button(page, "Publish…").click()
    await expect(dialog(page)).to_contain_text("p: 1 case not run")
    await confirm(page, "Publish")
    await expect(next_step(page)).to_contain_text("clients find nothing until it is in production")
    await main_button(page).click()
    await confirm(page, "Promote")
    await expect(main_button(page)).to_have_count(0)
    result = await client.get("p", {"question": "Why?", "customer": {"name": "Ada"}})
    assert result.text == "Reply to Why? for Ada\n\nWhy?"
    assert not result.description
    closed = {"type": "object", "additionalProperties": False}
    number, mood = {"type": "integer"}, {"type": "string", "enum": ["calm", "no"]}
    parameters = {**closed, "properties": {"number": number}, "required": ["number"]}
    assert result.config == {
        "tools": [{"name": "track_order", "parameters": parameters}],
        "output": {**closed, "properties": {"mood": mood}, "required": ["mood"]},
        "temperature": 0.05,
        "max_tokens": 1000,
    }


@pytest.mark.slow
async def test_an_edit_changes_only_its_own_lines(visit, client):
    await client.publish("p", KEPT)
    page = await visit(client.server, WRITE, form=True)
    last = field(page, "Message 3")
    await expect(form(page).locator(".source")).to_contain_text("{% for shot in shots %}")
    await type_at_end(last, "!")
    await expect(messages(page).last).to_have_text("Hello, !")
    await last.press("Backspace")
    await expect(button(page, "Discard")).to_be_hidden()

    await form(page).get_by_role("button", name="who Text").click()
    await type_at_end(field(form(page), "Name"), "m")
    await expect(last).to_have_value("Hello, {{ whom }}")
    renamed = KEPT.replace("who", "whom")
    await button(page, "Remove message 1").dblclick()
    await expect(form(page).locator(".block")).to_have_count(2)
    await expect(messages(page)).to_have_count(1)
    await form(page).get_by_role("button", name="shots List").click()
    await field(form(page), "Required").check()
    await expect(form(page)).to_contain_text("Removed the default")
    await button(page, "Remove this argument").click()
    for _ in range(3):
        await expect(button(page, "Put it back")).to_be_focused()
        await page.keyboard.press("Enter")
    await expect_source(page, renamed)

    await button(page, "Add a message").click()
    await page.keyboard.type("Hi {{ whom name }}")
    await page.get_by_role("button", name="Fix it").click()
    await expect(field(page, "Message 4")).to_have_value("Hi {{ whom_name }}")
    await field(page, "Message 4").fill("Hi")
    await button(page, "Move message 4 up").click()
    await expect(button(page, "Move message 3 up")).to_be_focused()
    await field(page, "Message 3").press("End")
    await button(page, "Include a partial").click()
    await confirm(page, "Include")
    added = '<!-- role: assistant -->\nHi\n{% include "_partials/engineer.md" %}\n'
    edited = renamed.replace("{% endfor %}\n", "{% endfor %}\n" + added)
    await button(page, "Source").click()
    await page.reload()
    await expect(field(page, "Source")).to_have_value(edited)

    await button(page, "Form").click()
    await button(page, "Add an attachment").click()
    await page.keyboard.type("a --> b")
    await button(page, "Take it back").click()
    await button(page, "Source").click()
    await expect(field(page, "Source")).not_to_have_value(re.compile("a --> b"))

    await field(page, "Source").fill("---\ntitle: [\n---\nHi")
    await button(page, "Form").click()
    await button(page, "Open Source").click()
    await expect(field(page, "Source")).to_be_focused()


@pytest.mark.slow
async def test_no_keystroke_waits_for_the_server(visit, client, behind_proxy):
    await client.publish("p", "<!-- role: system -->\nOne\n<!-- role: user -->\nTwo\n")
    proxy = await behind_proxy(client.server)
    page = await visit(proxy, WRITE, may_lose_server=True, form=True)
    await expect(messages(page)).to_have_text(["One", "Two"])
    other = await another_tab(page)
    await expect(messages(other)).to_have_text(["One", "Two"])

    proxy.stall()
    await type_at_end(field(page, "Message 1"), " lost")
    await button(page, "Move message 1 down").click()
    await expect(field(other, "Message 2")).to_have_value("One lost")
    await expect(page.locator("draft-preview [data-state=current] article")).to_have_count(0)
    proxy.is_down = True
    proxy.cut()
    await type_at_end(field(other, "Message 1"), " cut")
    await expect(other.get_by_text("go into the draft once the server is back")).to_be_visible()
    await other.close()
    await page.goto("about:blank")

    proxy.is_down = False
    await page.go_back()
    await expect(messages(page)).to_have_text(["Two cut", "One lost"])
    proxy.delay = 0.05
    await type_at_end(field(page, "Message 2"), " slow")
    await page.keyboard.press("Control+s")
    await confirm(page, "Publish")
    assert (await client.get("p")).text == "Two cut\n\nOne lost slow"
    await expect(page.locator(".undos .notice")).to_have_count(0)


@pytest.mark.slow
async def test_the_main_button_tests_publishes_and_asks_for_review(visit_as, team):
    cases = "---\ntests:\n  - {provider: echo, assert: [{type: contains, value: please}]}\n---\n"
    await team.editor.publish("p", cases + "Now, please", label="staging")
    page = await visit_as("editor", f"{WRITE}&at=staging", form=True)
    await field(page, "Message 1").fill("Now")
    await button(next_step(page), "Test").click()
    await expect(next_step(page)).to_contain_text("1 case failed")
    await field(page, "Message 1").fill("Today, please")
    await button(next_step(page), "Test").click()
    await expect(main_button(page)).to_have_text("Publish…")
    await page.reload()
    await expect(next_step(page)).to_contain_text("It passed its case")
    await publish(page)
    await expect(next_step(page)).to_contain_text("v3 is published, but production still has v1")
    await button(page, "Ask for review…").click()
    await confirm(page, "Propose")
    await expect(next_step(page)).to_contain_text("v3 waits for a review, in proposal")

    reader = await visit_as("reader", f"{WRITE}&at=staging", form=True)
    await expect(field(reader, "Message 1")).to_have_value("Today, please")
    await expect(field(reader, "Message 1")).not_to_be_editable()
    await expect(form(reader).locator("button.add:visible, button.icon:visible")).to_have_count(0)


@pytest.mark.slow
async def test_what_is_published_is_what_was_previewed(visit, node, tmp_path):
    client = await node(tmp_path / "store.db")
    for label, tone in (("staging", "Old"), ("production", "New")):
        write(tmp_path / label, {"p.md": '{% include "_tone.md" %}', "_tone.md": tone})
        await client.push(tmp_path / label, label=label)
    page = await visit(client.server, WRITE, form=True)
    await type_at_end(field(page, "Message 1"), "!")
    await expect(messages(page)).to_have_text("New!")
    await button(page, "Publish…").click()
    await field(page, "Label").fill("staging")
    await expect(dialog(page)).to_contain_text("those of staging differ")
    await expect(button(page, "Publish")).to_be_disabled()
    await button(page, "Preview it for staging").click()
    await expect(messages(page)).to_have_text("Old!")
    await publish(page)
    assert (await client.get("p@staging")).text == "Old!"


@pytest.mark.slow
async def test_a_download_says_where_it_goes_and_ends_its_draft_there(visit, server, folder):
    page = await visit(server, form=True)
    await button(page, "New prompt").click()
    await field(page, "Name").fill("support/reply")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("save it as support/reply.md in the served")).to_be_visible()
    await field(page, "Message 1").fill("First")
    first = await download(page)
    await field(page, "Message 1").fill("Second")
    write(folder, {"support/reply.md": first})
    # The draft has grown, but the file is its own work, and so no conflict.
    await expect(page.get_by_text("save it over support/reply.md")).to_be_visible()
    await field(page, "Message 1").press("End")
    (folder / "support/reply.md").rename(folder / "support/answer.md")
    await expect(page.get_by_text("save it over support/answer.md")).to_be_visible()
    await page.keyboard.type("!")
    await expect(field(page, "Message 1")).to_have_value("Second!")
    second = await download(page)

    await link(page, "Try").click()
    listed = page.get_by_role("option", name="support/answer")
    await expect(listed).to_contain_text("Draft")
    write(folder, {"support/answer.md": second})
    await expect(listed).not_to_contain_text("Draft")


@pytest.mark.slow
async def test_a_rename_reaches_every_use_or_is_refused(visit, node, tmp_path):
    client = await node(tmp_path / "store.db")
    files = {"p.md": NAMED, "_tone.md": "{{ tone }}", "more.csv": "day,question\nMonday,Why\n"}
    await client.push(write(tmp_path / "work", files))
    page = await visit(client.server, WRITE, form=True)

    async def refused(name, typed, why):
        await name.fill("")
        await name.press_sequentially(typed)
        # The prompt's other files may still be on their way.
        while await form(page).get_by_text("have not been read yet").count():
            await name.fill(typed)
        await name.press("Tab")
        await expect(form(page).get_by_text(why)).to_be_visible()
        await expect(name).to_have_value(typed)

    arguments, tools = part(page, "Arguments"), part(page, "Tools")
    name = field(arguments, "Name")
    await arguments.get_by_role("button", name="tone Text").click()
    await refused(name, "x", "_tone.md uses tone too")
    await arguments.get_by_role("button", name="day Text").click()
    await refused(name, "x", "more.csv uses day too")
    await arguments.get_by_role("button", name="customer Text").click()
    await refused(name, "a-b", "Use letters, digits and _")
    await refused(name, "email", "a case already uses email")
    await refused(
        name, "question", "already an argument named question. It is still named customer"
    )
    await expect(button(page, "Discard")).to_be_hidden()
    await name.fill("client")

    await tools.get_by_role("button", name=re.compile("^track")).click()
    await refused(field(tools, "Name").nth(1), "at", "already a parameter named at")
    await refused(field(tools, "Name").first, "cancel", "already a tool named cancel")
    await field(tools, "Name").nth(1).fill("order")
    await field(tools, "Name").first.fill("find")
    renamed = NAMED.replace("customer", "client").replace("track", "find")
    await expect_source(page, renamed.replace("{id:", "{order:"))


async def test_variables_are_told_from_words_that_look_like_them(visit, server):
    page = await visit(server)
    text = (
        'a {{ a }} {{ b.a | a(a=a) ~ "a" }} {% raw %}{{ a }}{{ c }}{% endraw %}'
        "{% if d %}{% for e in f %}{{ e }}{{ loop.index }}{% set g = 1 %}{{ g }}"
    )
    used, renamed = await page.evaluate(
        """async (text) => {
            const found = await import("/playground/write/variables.js");
            return [found.variablesIn(text).used, found.withVariableRenamed(text, "a", "z")];
        }""",
        text,
    )
    types = {use["name"]: use["type"] for use in used}
    assert types == {"a": "string", "b": "object", "d": "boolean", "f": "list"}
    assert renamed == text.replace("a {{ a }}", "a {{ z }}").replace("a=a", "a=z")
