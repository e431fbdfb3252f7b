"""Lists, objects and conversations as fields, and cases that fill them in."""

import json

import pytest
from playwright.async_api import expect

from tests.support import node, run, write
from tests.web.parts import button, check_everywhere, clipboard, field, link, messages
from tests.web.test_run import MODELS
from tests.web.test_try import PIXEL

DATA = """---
arguments:
  - {name: customer, type: object}
  - {name: items, type: list}
  - {name: history, type: messages}
---
<!-- role: system -->
{{ customer | tojson }} {{ items | tojson }} {{ customer.name }}
<!-- messages: history -->
"""
CASES = """---
arguments:
  - {name: text, required: false}
  - {name: extra, type: any, required: false}
  - {name: photo, type: image, required: false}
tests:
  - description: Full
    vars: {text: "7", extra: {a: [true, null, "null"]}, photo: "file://_pixel.gif"}
  - {description: Short, vars: {extra: plain}}
---
<!-- role: system -->
{{ text }}/{{ extra | tojson }}
<!-- role: user -->
<!-- attach: {{ photo }} -->
"""


async def rendered(page):
    await expect(button(page, "Copy as Text")).to_be_enabled()
    text = await messages(page).first.text_content()
    customer, end = json.JSONDecoder().raw_decode(text)
    return customer, json.JSONDecoder().raw_decode(text[end + 1 :])[0]


async def test_data_is_typed_by_keyboard_with_no_json(visit, start, folder):
    write(folder, {"p.md": DATA})
    page = await visit(await start(), "prompt=p")
    keys = page.keyboard
    await button(page, "Add name to customer").click()
    await keys.type('A "B"')
    for name, value in [("age", "42"), ("zip", "007")]:
        await button(page, "Add a field to customer").press("Enter")
        await keys.type(name)
        await keys.press("Tab")
        await keys.type(value)
    await button(page, "Add an item to items").click()
    await field(page, "Kind of items 1").select_option("object")
    await button(page, "Add a field to items 1").click()
    await keys.type("paid")
    await field(page, "Kind of items 1 1").select_option("boolean")
    await button(page, "Add an item to items").click()
    for text in ("Hi", "Hello"):
        await button(page, "Add a message to history").click()
        await keys.type(text)
    typed = {"name": 'A "B"', "age": 42, "zip": "007"}, [{"paid": True}, {"paid": False}]
    await expect(page.locator("prompt-conversation article").last).to_have_text("assistantHello")
    assert await rendered(page) == typed
    await check_everywhere(page)

    await page.reload()
    await field(page, "Kind of customer name").select_option("boolean")
    await button(page, "Remove customer age").dblclick()
    for _ in range(2):
        await button(page, "Put it back in customer").click()
    await field(page, "Kind of customer age").select_option("text")
    await button(page, "Remove items 1").click()
    await expect(button(page, "Add an item to items")).to_be_focused()
    assert await rendered(page) == ({**typed[0], "age": "42"}, [{"paid": False}])

    # Pasted JSON keeps its digits and its order through an edit of another field.
    await button(page, "Edit customer as JSON").click()
    await field(page, "JSON of customer").fill("{oops")
    await expect(button(page, "Edit customer as JSON")).to_be_disabled()
    await field(page, "JSON of customer").fill('{"name": "", "2": 9007199254740993, "1": 1.0}')
    await button(page, "Edit customer as JSON").click()
    await field(page, "customer name").fill("C")
    await button(page, "Edit customer as JSON").click()
    await expect(field(page, "JSON of customer")).to_have_value(
        '{"name": "C", "2": 9007199254740993, "1": 1.0}'
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["object", "any"])
async def test_fields_with_a_fault_say_so_and_give_no_value(visit, provider, start, folder, kind):
    head = f"arguments: [{{name: who, type: {kind}, required: false}}]"
    case = "tests: [{description: Ada, provider: echo, vars: {who: {name: Ada, age: 1, zip: x}}}]"
    write(folder, {"p.md": f"---\n{head}\n{case}\n---\nHi {{{{ who | tojson }}}}"})
    page = await visit(await start(models=MODELS), "prompt=p")
    await button(page, "Ada").click()
    await field(page, "who age").fill("1,5")
    await field(page, "Name of who field 3").fill("name")
    await page.reload()
    for view, actions in (
        ("Write", ["Run"]),
        ("Compare", ["Run both"]),
        ("Try", ["Run", "Save as a case…", "Copy as Text"]),
    ):
        await link(page, view).click()
        await expect(page.locator("argument-form data-field .field-error")).to_have_text(
            "“1,5” is not a number. Write one like 1.5, or choose Text. "
            "Two fields are named “name”. Rename or remove one."
        )
        await expect(page.get_by_text("Fix the marked argument").first).to_be_visible()
        await expect(messages(page)).to_have_count(0)
        for action in actions:
            await expect(button(page, action)).to_be_disabled()
    await expect(field(page, "who age")).to_have_attribute("aria-invalid", "true")
    await field(page, "who age").fill("1.5")
    await field(page, "Name of who field 1").fill("first")
    await expect(button(page, "Run")).to_be_enabled()
    text = await messages(page).text_content()
    assert json.loads(text.removeprefix("Hi ")) == {"first": "Ada", "age": 1.5, "name": "x"}
    if kind == "any":
        return

    # A case in Write keeps both values, and cannot run.
    await link(page, "Write").click()
    await button(page, "Form").click()
    form = page.locator("prompt-form")
    await form.get_by_role("button", name="Ada").click()
    await field(form, "Name of who field 3").fill("name")
    await expect(form).to_contain_text("Two fields are named “name”")
    await link(page, "Test").click()
    await expect(page.locator("case-grid")).to_contain_text("Invalid argument: who must be")


@pytest.mark.slow
async def test_inputs_stored_as_json_open_and_a_historys_calls_show_as_calls(visit, start, folder):
    write(folder, {"p.md": DATA})
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "sky", "arguments": '{"in": "Rio"}'},
    }
    history = [
        {"role": "assistant", "content": "Looking", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Sun"},
    ]
    stored = [["customer", '{"name":"A"}'], ["items", "half ["], ["history", json.dumps(history)]]
    page = await visit(await start())
    await page.evaluate("text => localStorage['wsserver / inputs p'] = text", json.dumps(stored))
    await page.get_by_role("option", name="p", exact=True).click()
    await expect(field(page, "customer name")).to_have_value("A")
    await expect(field(page, "JSON of items")).to_have_value("half [")
    await field(page, "JSON of items").fill("")
    await field(page, "history message 2").fill("Rain")
    await expect(page.locator("prompt-conversation article")).to_contain_text(
        ["LookingCalls skyinRio", "toolRain"]
    )


@pytest.mark.slow
async def test_a_case_fills_everything_in_and_the_snippets_give_the_same(
    visit, start, folder, tmp_path
):
    write(folder, {"p.md": CASES, "_pixel.gif": PIXEL})
    page = await visit(await start(), "prompt=p")
    await field(page, "text").fill("Mine")
    await button(page, "Full").click()
    await expect(page.get_by_role("img", name="attached image")).to_be_visible()
    text = await messages(page).first.text_content()
    assert json.loads(text.removeprefix("7/")) == {"a": [True, None, "null"]}

    (
        tmp_path / (await page.locator("file-field img").get_attribute("alt")).split()[-1]
    ).write_bytes(PIXEL)
    await button(page, "Copy as Python").click()
    assert '{"a":[True,None,"null"]}' in await clipboard(page)
    await button(page, "Copy as JavaScript").click()
    await expect(page.get_by_text("Copied as JavaScript")).to_be_visible()
    # Line by line, at Node's own prompt. It stays open until the snippet's call has been answered.
    feed = f"""
        const input = new (require("node:stream").PassThrough)();
        process.chdir({json.dumps(str(tmp_path))});
        require("node:repl").start({{input, output: process.stdout, useGlobal: true}});
        input.write({json.dumps(await clipboard(page))});"""
    printed = (await run(*node(), "-e", feed)).stdout
    assert '"role": "system"' in printed
    assert "Error" not in printed

    await button(page, "Short").click()
    await expect(messages(page).first).to_have_text('/"plain"')
    await expect(page.get_by_role("img", name="attached image")).to_be_hidden()
    await button(page, "Put mine back").click()
    await expect(field(page, "text")).to_have_value("Mine")
    await link(page, "Write").click()
    await field(page, "Source").fill(CASES.replace("Short", "Drafted"))
    await expect(button(page, "Drafted")).to_be_visible()
