"""Test: a change's cases, on it and on what it would replace."""

import json

import pytest
from playwright.async_api import expect

from tests.evaluation.streaming import Call, hanging, last_text
from tests.support import write, wsserver
from tests.web.parts import (
    another_tab,
    async_fixture,
    button,
    check_everywhere,
    dialog,
    field,
    link,
    table_rows,
)
from tests.web.test_run import MODELS, hung_up

RUN = "Run the cases"


def prompt(body, **cases):
    """Each case passes its own name as `x`, and wants a word in the answer."""
    lines = [
        f"  - {{description: {x}, vars: {{x: {x}}}, assert: [{{type: contains, value: {word}}}]}}\n"
        for x, word in cases.items()
    ]
    return f"---\ntests:\n{''.join(lines)}---\n{body} {{{{ x }}}}"


def marks(page, case):
    """Of each side: its status, and any change."""
    row = table_rows(page, "Cases").filter(has=button(page, case))
    return row.locator("td > :first-child")


def summary(page):
    return page.locator("test-summary")


@async_fixture
async def store(provider, node, tmp_path):
    return await node(tmp_path / "store.db", models=MODELS)


async def test_the_grid_is_the_comparison_of_the_command_and_is_paid_for_once(
    visit, provider, store
):
    shared = {"kept": "heard", "fixed": "New", "broken": "Old", "limited": "heard"}
    await store.publish("p", prompt("Old", **shared, gone="heard"))
    await store.publish("p", prompt("New", added="New", **shared), label="staging")
    usual = provider.answer

    def answer(body):
        special = {"New limited": 400, "New kept": ["heard " * 900, Call("track", {"id": "7"})]}
        return special.get(last_text(body)) or usual(body)

    provider.answer = answer
    page = await visit(store.server, "prompt=p&view=test")
    await expect(marks(page, "kept")).to_have_text(["Not run", "Not run"])
    assert provider.bodies == []
    await button(page, RUN).click()
    expected = {
        "fixed": ["Failed", "Passed▲ Better"],
        "broken": ["Passed", "Failed▼ Worse"],
        "added": ["Failed", "Passed▲ Better"],
        "limited": ["Passed", "Could not be run"],
    }
    for case, both in expected.items():
        await expect(marks(page, case)).to_have_text(both)
    await expect(table_rows(page, "Cases").last).to_have_text(
        "goneOne of its casesDropped or changed"
    )
    await expect(summary(page)).to_contain_text("Recorded: failed, by local")
    await check_everywhere(page)
    await button(page, "kept").click()
    for words in ("Inputsxkept", "Must contain “heard”", 'Calls trackid"7"', "heard " * 899):
        await expect(dialog(page)).to_contain_text(words)
    await check_everywhere(page)
    await page.keyboard.press("Escape")
    await expect(button(page, "kept")).to_be_focused()

    await link(page, "Write").click()
    await link(page, "Test").click()
    await expect(marks(page, "broken")).to_have_text(expected["broken"])
    provider.answer = usual
    await button(page, RUN).click()
    await expect(marks(page, "limited")).to_have_text(["Passed", "Passed"])
    assert len(provider.bodies) == 2 * 5 + 1
    flags = "--label", "staging", "--against", "production", "--json", "--url", store.server.url
    [printed] = json.loads((await wsserver("test", *flags)).stdout)["comparisons"]
    changes = [case["change"] for case in printed["cases"]]
    words = {"worse": "worse", "better": "better", "same": "the same", "dropped": "dropped"}
    await expect(summary(page).locator(".tag")).to_contain_text(
        [f"{changes.count(change)} {word}" for change, word in words.items()]
    )
    rate = printed["figures"]["passRate"]
    await expect(summary(page)).to_contain_text(f"Pass rate{rate['before']:.0%}{rate['after']:.0%}")

    await button(page, "Worse 1").click()
    await expect(table_rows(page, "Cases")).to_contain_text(["Not met: must contain “Old”"])
    await table_rows(page, "Cases").locator("td").last.click()
    await button(page, "Try these inputs side by side").click()
    await expect(field(page, "x")).to_have_value("broken")
    await expect(field(page, "Version in column 2")).to_have_value("2")


@pytest.mark.slow
async def test_a_run_fills_in_live_and_keeps_what_it_got_if_stopped(
    visit, provider, store, behind_proxy
):
    provider.answer = lambda body: hanging() if "slow" in last_text(body) else "yes"
    await store.publish("p", prompt("Say", quick="yes", slow="yes"))
    proxy = await behind_proxy(store.server)
    page = await visit(proxy, "prompt=p&view=test", may_lose_server=True)

    async def run():
        await button(page, RUN).click()
        await expect(marks(page, "slow")).to_have_text("Running…")
        await expect(marks(page, "quick")).to_have_text("Passed")

    await run()
    await button(page, "Stop").click()
    await expect(summary(page)).to_contain_text("Stopped before the end.No verdict is recorded")
    await expect(page.get_by_role("columnheader").last).to_contain_text("1 of 2 passed, 1 not run")
    await hung_up(provider)
    await run()
    proxy.cut()
    await expect(summary(page)).to_contain_text("The connection was lost")
    await run()
    await link(page, "Try").click()
    await hung_up(provider)
    assert [last_text(body) for body in provider.bodies].count("Say quick") == 1


@pytest.mark.slow
async def test_it_says_what_counts_and_leads_on_once_that_has_passed(visit, provider, store):
    text = prompt("Say", only="heard")
    await store.publish("p", text.replace("tests:", "config: {model: big}\ntests:"))
    page = await visit(store.server, "prompt=p&view=test")
    await page.clock.install()
    await expect(summary(page)).to_contain_text("names big, which is not listed, so no pass counts")
    await link(page, "Write").click()
    await field(page, "Source").fill(text)
    await link(page, "Test").click()
    await field(page, "Model").select_option("anthropic:b")
    await button(page, RUN).click()
    await expect(summary(page)).to_contain_text("recorded only for anthropic:b")
    await expect(summary(page)).to_contain_text("not its default model, openai:a")
    await expect(summary(page)).not_to_contain_text("Recorded: passed")
    await expect(button(page, "Publish…")).to_be_hidden()

    await field(page, "Model").select_option("")
    await field(page, "Against").select_option("nothing")
    usual, provider.answer = provider.answer, lambda _: 400
    await button(page, RUN).click()
    await expect(summary(page)).to_contain_text("not recorded, because some cases could not be run")
    provider.answer = usual
    await button(page, RUN).click()
    await button(page, "Publish…").click()
    await expect(dialog(page)).to_contain_text("v1 → v2")
    await field(page, "Break callers").check()
    await button(page, "Publish").click()
    await expect(field(page, "Test")).to_have_value("2")
    await expect(summary(page)).to_contain_text("Recorded: passed")

    # Someone else's failed run leaves one truth.
    provider.answer = lambda _: "No"
    await store.test("production")
    await page.clock.fast_forward(5000)
    await expect(summary(page)).to_contain_text("Recorded: failed")
    await expect(marks(page, "only")).to_have_text("Failed")


@pytest.mark.slow
async def test_a_folders_results_last_while_the_content_is_the_same(visit, provider, start, folder):
    write(folder, {"p.md": prompt("Old", one="Old")})
    page = await visit(await start(models=MODELS), "prompt=p&view=test")
    tab = await another_tab(page)
    await link(tab, "Write").click()
    await field(tab, "Source").fill(draft := prompt("New", one="Old"))
    await expect(marks(page, "one")).to_have_text(["Not run", "Not run"])
    await button(page, RUN).click()
    await expect(marks(page, "one")).to_have_text(both := ["Passed", "Failed▼ Worse"])

    await field(tab, "Source").fill(prompt("{{ broken", one="Old"))
    await expect(page.locator("test-view")).to_contain_text("Fix the draft in Write first")
    await expect(page.locator("test-view .mark")).to_have_text("Out of date")
    await expect(button(page, "Run again")).to_be_disabled()
    await field(tab, "Source").fill(prompt("Newer", one="Old"))
    await expect(marks(page, "one")).to_have_text(["Passed", "Not run"])
    await field(tab, "Source").fill(draft)
    await page.reload()
    await expect(marks(page, "one")).to_have_text(both)
    assert len(provider.bodies) == 2


@pytest.mark.slow
async def test_many_cases_that_start_alike_can_be_told_apart(visit, store):
    start = "Dear support team, I am writing to you today about the order that I placed, number"
    cases = "".join(
        f"  - {{provider: echo, vars: {{x: '{start} {number}.', shop: Oslo}},\n"
        f"     assert: [{{type: contains, value: {'Old' if number == 7 else 'Dear'}}}]}}\n"
        for number in range(200)
    )
    for body, label in [("Old", "production"), ("New", "staging")]:
        text = f"---\ntests:\n{cases}---\n{body} {{{{ x }}}} {{{{ shop }}}}"
        await store.publish("p", text, label=label)
    page = await visit(store.server, "prompt=p&view=test")
    rows = table_rows(page, "Cases")
    await expect(rows.last.get_by_role("rowheader")).to_contain_text("…I placed, number 199.Must")
    for width in (1280, 390):
        await page.set_viewport_size({"width": width, "height": 800})
        await rows.last.scroll_into_view_if_needed()
        await expect(page.get_by_text("199 of 200 passed")).to_be_in_viewport(ratio=1)
    await field(page, "Search the cases").fill("NUMBER 19.")
    await expect(rows).to_have_count(1)
    await button(page, "Worse 1").click()
    await expect(page.get_by_text("No case matches")).to_be_visible()
