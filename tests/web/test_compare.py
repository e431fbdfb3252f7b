"""Versions and models side by side, conversations that go on, and saving one as a case."""

import json
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.evaluation.streaming import Call, hanging, last_text, tool_results
from tests.support import write
from tests.web.parts import (
    async_fixture,
    button,
    check,
    check_everywhere,
    dialog,
    field,
    link,
    messages,
)
from tests.web.test_grid import RUN, marks, summary
from tests.web.test_run import MODELS, answers, hung_up

AGENT = """---
arguments:
  - {name: question}
  - {name: history, type: messages, required: false}
config:
  tools:
    - name: track
      description: Finds a parcel
      parameters: {type: object, properties: {order: {type: integer}}, required: [order]}
---
<!-- role: system -->
Help.
<!-- messages: history -->
<!-- role: user -->
{{ question }}
"""

ORDER_SUPPORT = Path(__file__).parents[2] / "prompts/order-support.md"


@async_fixture
async def store(provider, node, tmp_path):
    return await node(tmp_path / "store.db", models=MODELS)


def last_answers(page):
    return page.locator("model-answer > pre")


def tracking(usual):
    """A model that tracks each order that a question names."""

    def answer(body):
        text = last_text(body)
        orders = text.split()[1:] if text.startswith("Where") else []
        return [Call("track_order", {"order": each}) for each in orders] or usual(body)

    return answer


def sent(body):
    """Its messages, whatever the spacing in a call's arguments."""
    return json.dumps(body["messages"], sort_keys=True).replace(": ", ":")


async def save_exchange(page, description, note=""):
    await button(page, "Save this exchange…").first.click()
    await expect(dialog(page)).to_contain_text(note)
    await field(dialog(page), "Description").fill(description)
    if await field(dialog(page), "Text").count():
        await field(dialog(page), "Text").fill("heard")
    await button(page, "Save").click()
    await expect(dialog(page)).to_be_hidden()


async def test_four_columns_answer_go_on_and_are_kept(visit, provider, store):
    await store.publish("p", "One {{ x }}")
    await store.publish("p", "Two {{ x }}", label="staging")
    page = await visit(store.server, "prompt=p&view=write")
    await field(page, "Source").fill("Draft {{ x }} {{ y }}")
    await link(page, "Compare").click()
    await field(page, "x").fill("cat")
    await field(page, "y").fill("dog")
    for _ in range(2):
        await button(page, "Add a column").click()
    await expect(button(page, "Add a column")).to_be_disabled()
    await expect(field(page, "Version in column 4")).to_be_focused()
    await field(page, "Version in column 4").select_option("2")
    assert provider.bodies == []
    await button(page, "Run all").click()
    heard = ["a heard: One cat", "a heard: Draft cat dog", "b heard: Draft cat dog"]
    await expect(last_answers(page)).to_have_text([*heard, "a heard: Two cat"])
    await expect(answers(page)).to_contain_text(["11 tokens in · 7 tokens out"] * 4)

    await store.promote("p@2", "production")
    await expect(link(page, "production v2")).to_be_visible()
    await expect(field(page, "Version in column 1")).to_have_value("1")
    await field(page, "Model in column 4").select_option("anthropic:b")
    await expect(answers(page).last).to_contain_text("Out of date: the model changed")
    await expect(page.get_by_text("It goes only to columns 1, 2, 3.")).to_be_visible()
    await field(page, "Reply").fill("Why?")
    await page.keyboard.press("Enter")
    replied = ["a heard: Why?", "a heard: Why?", "b heard: Why?"]
    await expect(last_answers(page)).to_have_text([*replied, "a heard: Two cat"])
    await expect(answers(page).first).to_contain_text("22 tokens in · 14 tokens out")
    await expect(field(page, "Reply")).to_be_focused()
    assert ["One cat", heard[0], "Why?"] in [
        [message["content"] for message in body["messages"]] for body in provider.bodies
    ]
    await button(page, "Show the prompts").click()
    await expect(messages(page)).to_have_text(["One cat", *["Draft cat dog"] * 2, "Two cat"])
    await check_everywhere(page)

    await button(page, "Remove column 4").click()
    await link(page, "Write").click()
    await field(page, "Source").fill("Edited {{ x }}")
    await link(page, "Compare").click()
    await expect(last_answers(page)).to_have_text(replied)
    await expect(answers(page).last).to_contain_text("Out of date: the draft changed")
    await expect(answers(page).first).to_contain_text("Out of date: the inputs changed")
    assert len(provider.bodies) == 7

    provider.answer = lambda _: hanging()
    await button(page, "Run all").click()
    await expect(last_answers(page)).to_have_text(["Well"] * 3)
    await link(page, "Try").click()
    await hung_up(provider)


async def test_a_tool_call_is_answered_and_the_exchange_becomes_a_case(visit, provider, store):
    usual = provider.answer
    provider.answer = lambda body: (
        Call("track", {"order": 7}) if last_text(body).startswith("Where") else usual(body)
    )
    await store.publish("p", AGENT)
    page = await visit(store.server, "prompt=p")
    await page.get_by_text("1 tool").click()
    await expect(page.locator("details.setting")).to_contain_text("Finds a parcelorderinteger")
    await field(page, "question").fill("Hello")
    await button(page, "Run").click()
    await expect(last_answers(page)).to_have_text("a heard: Hello")
    await field(page, "Reply").fill("Where is it?")
    await button(page, "Send").click()
    await expect(page.get_by_role("list", name="Tool calls")).to_have_text("Calls trackorder7")
    await expect(button(page, "Send")).to_be_disabled()

    agent, provider.answer = provider.answer, lambda _: 400
    await field(page, "Result of track").fill("In Oslo")
    await page.keyboard.press("Enter")
    await expect(answers(page)).to_contain_text("HTTP 400")
    provider.answer = agent
    await button(page, "Try again").click()
    await expect(last_answers(page)).to_have_text("a heard: In Oslo")
    exchange = provider.bodies[-1]
    assert (tool_results(exchange), provider.refused) == (["In Oslo"], [])

    await button(page, "Save this exchange…").click()
    await field(dialog(page), "Description").fill("Tracked")
    await button(page, "Save").click()
    await expect(dialog(page)).to_be_hidden()
    await link(page, "Test").click()
    await expect(page.get_by_role("rowheader")).to_contain_text("Must call track with order 7")
    await button(page, RUN).click()
    await expect(marks(page, "Tracked")).to_have_text(["Passed", "Passed"])
    # The case repeats the exchange, but for the id of the call.
    repeated, first = (
        [(message["role"], message["content"]) for message in body["messages"]]
        for body in (provider.bodies[-1], exchange)
    )
    assert repeated == first


@pytest.mark.slow
async def test_each_call_keeps_its_own_result_and_a_case_keeps_the_replies(visit, provider, store):
    provider.answer = tracking(provider.answer)
    text = ORDER_SUPPORT.read_text()
    await store.publish("p", text[: text.index("  output:")] + text[text.index("\n---\n") + 1 :])
    page = await visit(store.server, "prompt=p&view=compare")
    await field(page, "Model in column 1").select_option("openai:a")
    await field(page, "Model in column 2").select_option("openai:a")
    results = field(page, "Result of track_order")

    async def ask(question, expected):
        await field(page, "question").fill(question)
        await button(page, "Run both").click()
        await expect(results).to_have_count(len(expected))
        for at, result in enumerate(expected):
            await expect(results.nth(at)).to_have_value(result)

    await ask("Where 7 8", [""] * 4)
    await results.nth(0).fill("In Oslo")
    await results.nth(1).fill("In Rome")
    await ask("Where 9 8 7", ["", "In Rome", "In Oslo"] * 2)
    await save_exchange(page, "Partly", "This one ends when the model calls it")
    await ask("Where 8", ["In Rome"] * 2)
    await save_exchange(page, "Unsent", "the result of “track_order”")
    await ask("Where 7 8", ["In Oslo", "In Rome"] * 2)
    await button(page, "Send the results").first.click()
    await expect(last_answers(page).first).to_contain_text("heard")
    await save_exchange(page, "Both", "“history”")
    await field(page, "Reply").fill("Thanks")
    await button(page, "Send").click()
    await expect(last_answers(page).first).to_have_text("a heard: Thanks")
    exchange = sent(provider.bodies[-1])
    await save_exchange(page, "Replied", "“earlier”")

    await button(page, "Replied").click()
    calls = page.locator("argument-form").get_by_role("list", name="Tool calls")
    await expect(calls).to_have_text('Calls track_orderorder"7"Calls track_orderorder"8"')
    await expect(field(page, "earlier message 4")).to_have_value("In Rome")
    await check(page)
    provider.bodies.clear()
    await link(page, "Test").click()
    await expect(page.get_by_role("rowheader").last).to_contain_text(
        "calls track_order(7) calls track_order(8), tool result: In Oslo"
    )
    await field(page, "Model").select_option("openai:a")
    await button(page, RUN).click()
    await expect(summary(page)).to_contain_text("4 the same")
    assert exchange in map(sent, provider.bodies)
    given = {tuple(tool_results(body)) for body in provider.bodies}
    assert given == {(), ("In Rome",), ("In Oslo", "In Rome")}


@pytest.mark.slow
async def test_one_file_is_compared_on_two_models_and_saves_only_what_a_case_can_hold(
    visit, provider, start, folder
):
    named = "config: {model: b}\ntests: [{vars: {x: [{role: user, content: Hi}]}}]"
    write(folder, {"p.md": "Say {{ x }}", "q.md": f"---\n{named}\n---\nSay {{{{ x }}}}"})
    page = await visit(await start(models=MODELS), "prompt=p&view=compare")
    await field(page, "x").fill("hi")
    await button(page, "Run both").click()
    await expect(last_answers(page)).to_have_text(["a heard: Say hi", "b heard: Say hi"])
    await field(page, "Reply").fill("More")
    await button(page, "Send").click()
    await expect(last_answers(page)).to_have_text(["a heard: More", "b heard: More"])
    await button(page, "Save this exchange…").first.click()
    await expect(dialog(page)).to_contain_text("This one ends before your first reply")

    await page.keyboard.press("Escape")
    await page.goto(page.url.replace("prompt=p", "prompt=q"))
    await expect(field(page, "Model in column 2")).to_have_value("openai:a")
    await expect(button(page, "user: Hi")).to_be_visible()
    provider.answer = lambda _: '{"mood": "calm"}'
    await button(page, "Run both").click()
    await expect(answers(page).locator("dd")).to_have_text(["calm", "calm"])
