"""Running a prompt on a model, in Try and Write."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.evaluation.streaming import KEY, Call
from tests.support import eventually, write
from tests.web.parts import (
    another_tab,
    async_fixture,
    button,
    clipboard,
    field,
    link,
    messages,
    rows,
    sign_in,
)
from wsserver.access import tokens

pytestmark = pytest.mark.slow
MODELS = ["openai:a", "anthropic:b"]


def answers(page):
    return page.locator("model-answer")


class Held:
    """An answer that gives its first word, and then waits to be told how to go on."""

    def __init__(self):
        self.rest = asyncio.Queue()

    async def __call__(self, _):
        yield "Well"
        yield await self.rest.get()


async def hung_up(provider):
    await eventually(lambda: not provider.open_calls)


@async_fixture
async def store(provider, node, tmp_path):
    client = await node(tmp_path / "store.db", models=MODELS)
    await client.publish("p", "One {{ x }}")
    await client.publish("other", "Other")
    return client


async def test_an_answer_streams_as_text_and_ends_with_its_cost(visit, provider, store):
    provider.answer = held = Held()
    page = await visit(store.server, "prompt=p")
    await field(page, "x").fill("cat")
    await expect(messages(page)).to_have_text("One cat")
    assert provider.bodies == []
    await button(page, "Run").dblclick()
    await expect(answers(page).locator("pre")).to_have_text("Well")
    await expect(button(page, "Stop")).to_be_focused()
    held.rest.put_nowait(markup := " <img src=x onerror=alert(1)> [a](b)")
    await expect(answers(page)).to_contain_text("11 tokens in · 7 tokens out")
    await expect(answers(page).locator("pre *")).to_have_count(0)
    await button(page, "Copy the answer").click()
    assert await clipboard(page) == "Well" + markup
    assert [(b["model"], b["messages"][0]["content"]) for b in provider.bodies] == [
        ("a", "One cat")
    ]

    provider.answer = lambda body: f"I am {body['model']}"
    await field(page, "Model").select_option("anthropic:b")
    await button(page, "Run").click()
    await expect(answers(page).locator("pre")).to_have_text("I am b")
    await page.reload()
    await expect(field(page, "Model")).to_have_value("anthropic:b")
    await expect(answers(page)).to_be_hidden()
    assert len(provider.bodies) == 2


async def test_an_answer_says_when_its_inputs_or_prompt_have_changed(visit, provider, store):
    page = await visit(store.server, "prompt=p")
    await field(page, "x").fill("cat")
    await button(page, "Run").click()
    await expect(button(page, "Copy the answer")).to_be_visible()
    await field(page, "x").fill("dog")
    await expect(answers(page)).to_contain_text("Out of date: the inputs changed")
    await expect(button(page, "Copy the answer")).to_be_hidden()
    await field(page, "x").fill("cat")
    await expect(answers(page)).not_to_contain_text("Out of date")
    await store.publish("p", "Two {{ x }}")
    await expect(answers(page)).to_contain_text("Out of date: the prompt changed")
    assert len(provider.bodies) == 1


async def test_stopping_or_leaving_ends_the_providers_call(visit, provider, store):
    provider.answer = Held()
    page = await visit(store.server, "prompt=p")
    ways = [button(page, "Stop"), link(page, "Write"), rows(page).first, link(page, "Clients")]
    for way in ways:
        await button(page, "Run").click()
        await expect(answers(page)).to_contain_text("Answering…")
        assert provider.open_calls == 1
        await way.click()
        await hung_up(provider)
        if way is ways[0]:
            await expect(answers(page)).to_contain_text("Partial answerv1 · openai:aWellStopped.")


async def test_an_answer_that_fails_is_marked_and_not_asked_again(
    visit, provider, store, behind_proxy
):
    proxy = await behind_proxy(store.server)
    page = await visit(proxy, "prompt=p", may_lose_server=True)
    provider.answer = lambda _: 429
    await button(page, "Run").click()
    await expect(answers(page)).to_contain_text("openai:a is limiting calls")
    assert KEY not in await page.content()

    provider.answer = held = Held()
    for ending, words in [(None, "broke off"), ({"openai": "length"}, "the limit on tokens")]:
        held.rest.put_nowait(ending)
        await button(page, "Run").click()
        await expect(answers(page)).to_contain_text(words)
        await expect(answers(page).get_by_role("heading")).to_have_text("Partial answer")

    await button(page, "Run").click()
    await expect(answers(page)).to_contain_text("Answering…")
    asked = len(provider.bodies)
    proxy.is_down = True
    proxy.cut()
    await expect(answers(page)).to_contain_text("v1 · openai:aWellThe connection was lost")
    await expect(button(page, "Run")).to_be_disabled()
    proxy.is_down = False
    await expect(button(page, "Run")).to_be_enabled()
    await hung_up(provider)
    assert len(provider.bodies) == asked


async def test_a_draft_is_run_with_its_partials(visit, provider, start, folder):
    write(folder, {"_partials/tone.md": "Kindly"})
    write(folder, {"p.md": '{% include "_partials/tone.md" %} served'})
    page = await visit(await start(models=MODELS[:1]), "prompt=p&view=write")
    draft = '{% include "_partials/tone.md" %} drafted'
    await field(page, "Source").fill(draft)
    await button(page, "Run").click()
    await expect(answers(page).locator("pre")).to_have_text("a heard: Kindly drafted")
    await expect(button(page, "Copy the answer")).to_be_visible()
    await field(page, "Source").fill("{{ broken")
    await expect(answers(page)).to_contain_text("Out of date: the draft changed")
    await expect(button(page, "Run")).to_be_disabled()
    await field(page, "Source").fill(draft)
    await expect(answers(page)).not_to_contain_text("Out of date")
    write(folder, {"_partials/tone.md": "Curtly"})
    await expect(answers(page)).to_contain_text("Out of date: the prompt changed")


async def test_a_long_answer_is_followed_and_stop_stays_in_view(visit, provider, store):
    async def long(_):
        for number in range(150):
            yield f"Line {number}\n"
        await asyncio.Event().wait()

    provider.answer = long
    for width in (1280, 390):
        page = await visit(store.server, "prompt=p", viewport={"width": width, "height": 700})
        await button(page, "Run").click()
        await expect(answers(page)).to_contain_text("Line 149")
        await expect(page.get_by_text("Answering…")).to_be_in_viewport()
        await field(page, "x").scroll_into_view_if_needed()
        await answers(page).get_by_role("heading").scroll_into_view_if_needed()
        await expect(button(page, "Stop")).to_be_in_viewport(ratio=1)


async def test_the_button_says_what_is_lacking(visit, provider, start, tmp_path):
    page = await visit(await start(), "prompt=summarize")
    await expect(button(page, "Run")).to_be_disabled()
    await expect(page.locator("run-bar")).to_contain_text("start it with --model openai:NAME")

    key = tokens.create(file := tmp_path / "tokens.json", "reader", "read")
    page = await visit(await start(models=MODELS, tokens=file), "prompt=summarize")
    await sign_in(page, key)
    await expect(page.locator("run-bar")).to_contain_text("Running takes the scope write")
    await expect(button(page, "Run")).to_be_disabled()
    await link(page, "Test").click()
    await expect(page.get_by_role("rowheader")).to_contain_text("One sentence is singular")
    await expect(page.locator("test-view")).to_contain_text("Running takes the scope write")
    await expect(page.locator("case-grid td")).to_contain_text("Passed")


async def test_tool_calls_are_shown_as_calls_with_the_cost(visit, provider, start, folder):
    write(folder, {"p.md": "Where is my parcel?"})
    provider.answer = lambda _: [Call("track", {"id": "<b>7</b>"}), Call("notify", "{oops")]
    page = await visit(await start(models=["openai:gpt-5-mini"]), "prompt=p")
    await button(page, "Run").click()
    await expect(answers(page).get_by_role("listitem")).to_have_text(
        ["Calls trackid<b>7</b>", "Calls notify, with broken or shortened arguments{oops"]
    )
    await expect(answers(page).get_by_role("status")).to_contain_text("7 tokens out · $0.0000168")
    await expect(answers(page).get_by_role("status").locator("> *")).to_have_count(1)


async def test_each_tab_runs_the_model_that_its_picker_shows(visit, provider, store):
    page = await visit(store.server, "prompt=other")
    await expect(field(page, "Model")).to_have_value("")
    await field(await another_tab(page), "Model").select_option("anthropic:b")
    provider.answer = Held()
    await button(page, "Run").click()
    await expect(answers(page)).to_contain_text("v1 · openai:aWellAnswering…")
    await expect(field(page, "Model")).to_have_value("")


async def test_a_prompt_that_names_an_unlisted_model_runs_only_on_a_chosen_one(
    visit, provider, start, folder
):
    write(folder, {"p.md": "---\nconfig: {model: big}\n---\nHi"})
    page = await visit(await start(models=MODELS[:1]), "prompt=p")
    await button(page, "Run").click()
    await expect(answers(page)).to_contain_text("names big, which is not among the listed")
    await field(page, "Model").select_option("openai:a")
    await button(page, "Run").click()
    await expect(answers(page)).to_contain_text("a heard: Hi")
