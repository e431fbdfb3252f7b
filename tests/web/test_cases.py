"""The grid of cases against versions, and saving a case."""

import asyncio

import pytest
import yaml
from playwright.async_api import expect

from tests.evaluation.streaming import Call, last_text
from tests.support import write
from tests.web.parts import (
    another_tab,
    async_fixture,
    button,
    dialog,
    field,
    link,
    publish,
    table_rows,
)
from tests.web.test_run import MODELS, hung_up


def prompt(body, **cases):
    """Each case passes its own name as `x`, and wants a word in the answer."""
    lines = [
        f"  - {{description: {x}, vars: {{x: {x}}}, assert: [{{type: contains, value: {word}}}]}}\n"
        for x, word in cases.items()
    ]
    return f"---\ntests:\n{''.join(lines)}---\n{body} {{{{ x }}}}"


def cells(page, case):
    row = table_rows(page, "Cases").filter(has=page.get_by_role("rowheader", name=case, exact=True))
    return row.locator("td")


def summaries(page):
    return page.locator("case-grid .summary")


@async_fixture
async def store(provider, node, tmp_path):
    return await node(tmp_path / "store.db", models=MODELS)


@pytest.mark.slow
async def test_the_grid_says_what_got_better_and_worse(visit, provider, store):
    shared = {"kept": "heard", "fixed": "New", "broken": "Old", "limited": "heard"}
    await store.publish("p", prompt("Old", **shared, edited="Old", gone="heard"))
    reordered = dict(reversed(shared.items()))
    await store.publish("p", prompt("New", added="New", edited="New", **reordered), label="staging")
    usual = provider.answer
    provider.answer = lambda body: 400 if last_text(body) == "New limited" else usual(body)
    page = await visit(store.server, "prompt=p&view=test")
    await expect(cells(page, "gone")).to_have_text(["Not run", "Dropped"])
    assert provider.bodies == []

    await button(page, "Run all").click()
    for case, expected in {
        "kept": ["Passed", "Passed"],
        "fixed": ["Failed", "Passed▲ Better"],
        "broken": ["Passed", "Failed▼ Worse"],
        "limited": ["Passed", "Error"],
        "edited": ["Passed", "PassedChanged case"],
        "added": ["No such case", "PassedNew case"],
    }.items():
        await expect(cells(page, case)).to_have_text(expected)
    await expect(summaries(page).last).to_contain_text(
        "Against production: 1 worse, 1 better, 1 changed, 1 dropped, 1 new, 1 not compared"
    )
    await expect(summaries(page).first).to_contain_text("Recorded: failed, by local")
    failures = page.get_by_role("region", name="Failures")
    await expect(failures.locator("pre")).to_have_text(
        ["a heard: Old fixed", "a heard: New broken"]
    )
    await expect(failures.get_by_role("listitem").last).to_contain_text('contains "Old"')
    await expect(page.get_by_role("region", name="Errors")).to_contain_text("HTTP 400")
    await cells(page, "kept").last.get_by_role("button").click()
    await expect(dialog(page)).to_contain_text("a heard: New kept")


@pytest.mark.slow
async def test_the_grid_fills_in_live_and_can_be_stopped(visit, provider, store, behind_proxy):
    async def slow(body):
        yield "yes"
        if "slow" in last_text(body):
            await asyncio.Event().wait()

    provider.answer = slow
    await store.publish("p", prompt("Say", quick="yes", slow="yes"))
    proxy = await behind_proxy(store.server)
    page = await visit(proxy, "prompt=p&view=test", may_lose_server=True)

    async def run():
        await button(page, "Run v1").click()
        await expect(table_rows(page, "Cases").locator("td")).to_have_text(["Passed", "Running…"])

    await run()
    await button(page, "Stop all").click()
    await expect(summaries(page)).to_contain_text("Stopped before the endNo verdict is recorded")
    await expect(cells(page, "slow")).to_have_text("Not run")
    await hung_up(provider)
    await run()
    proxy.cut()
    await expect(summaries(page)).to_contain_text("The connection was lost")
    await run()
    await link(page, "Try").click()
    await hung_up(provider)


@pytest.mark.slow
async def test_verdicts_of_errors_other_models_and_other_tabs(visit, provider, store):
    for body in ("One", "Two"):
        await store.publish("p", prompt(body, only="heard"))
    page = await visit(store.server, "prompt=p&view=test")
    await page.clock.install()
    usual, provider.answer = provider.answer, lambda _: 400
    await button(page, "Run all").click()
    await expect(summaries(page)).to_contain_text("not recorded, because of its errors")
    provider.answer = usual
    await field(page, "Model").select_option("anthropic:b")
    await button(page, "Run all").click()
    await expect(summaries(page)).to_contain_text("This run is recorded only for anthropic:b")
    await expect(summaries(page)).to_contain_text("not its default model, openai:a")

    await field(page, "Add a version").select_option("1")
    await expect(summaries(page).last).to_contain_text("No verdict is recorded")
    await store.publish("p", prompt("One", only="heard"), label="old")
    await expect(page.get_by_role("columnheader").last).to_contain_text("v1old")
    await store.test("old")
    await page.clock.fast_forward(5000)
    await expect(summaries(page).last).to_contain_text("Recorded: passed")
    await button(page, "Hide v1").click()
    await expect(summaries(page)).to_have_count(1)


@pytest.mark.slow
async def test_a_folders_draft_is_compared_with_its_file(visit, provider, start, folder):
    write(folder, {"p.md": prompt("Old", one="Old")})
    page = await visit(await start(models=MODELS), "prompt=p&view=test")
    tab = await another_tab(page)
    await link(tab, "Write").click()
    await field(tab, "Source").fill(prompt("New", one="Old"))
    await expect(cells(page, "one")).to_have_text(["Not run", "Unknown"])
    await button(page, "Run all").click()
    await expect(cells(page, "one")).to_have_text(["Passed", "Failed▼ Worse"])

    await field(tab, "Source").fill(prompt("{{ broken", one="Old"))
    await expect(cells(page, "one")).to_have_text(["Passed", "FailedOut of date"])
    await expect(summaries(page).last).to_contain_text("p.md:5")
    await expect(button(page, "Run Draft")).to_be_disabled()
    write(folder, {"p.md": prompt("Newer", one="Old", two="Old")})
    await expect(cells(page, "one").first).to_have_text("PassedOut of date")
    await expect(cells(page, "two").first).to_have_text("Not run")
    assert len(provider.bodies) == 2


@pytest.mark.slow
async def test_the_grid_says_when_a_pass_does_not_count(visit, provider, store):
    text = prompt("Say", only="heard")
    await store.publish("p", text.replace("tests:", "config: {model: big}\ntests:"))
    page = await visit(store.server, "prompt=p&view=write")
    await field(page, "Source").fill(text)
    await link(page, "Test").click()
    await expect(summaries(page).first).to_contain_text("names big, which is not listed")
    await field(page, "Model").select_option("anthropic:b")
    await button(page, "Run all").click()
    await expect(summaries(page)).to_contain_text(["recorded only for anthropic:b"] * 2)
    await expect(summaries(page).first).to_contain_text("so no pass counts")
    await expect(summaries(page).last).to_contain_text("not its default model, openai:a")
    await expect(page.get_by_text("Recorded", exact=False).filter(has_text="passed")).to_have_count(
        0
    )


@pytest.mark.slow
async def test_an_outcome_shows_its_tool_calls(visit, provider, store):
    provider.answer = lambda _: ["One moment.", Call("track", {"id": 7})]
    await store.publish("p", prompt("Say", only="Oslo"))
    page = await visit(store.server, "prompt=p&view=test")
    await button(page, "Run all").click()
    await cells(page, "only").get_by_role("button").click()
    calls = dialog(page).get_by_role("list", name="Tool calls")
    await expect(calls).to_have_text('Calls track{ "id": 7 }')
    await expect(dialog(page)).to_contain_text("7 tokens out · cost unknown")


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
    await link(page, "the Try tab").click()
    await field(page, "x").fill(awkward := 'a: "b" #c\n---\n\\ \u2028\x85 é😀 3.10')
    await save_case(page, "(", "regex")
    await expect(dialog(page)).to_contain_text("has a pattern that Python cannot read")
    await button(page, "Cancel").click()
    await save_case(page, "HEARD")
    await expect(dialog(page)).to_be_hidden()
    await save_case(page, "HEARD")
    await expect(dialog(page)).to_contain_text("already has this case")
    await dialog(page).locator("textarea").fill("{{ x }}")
    await expect(dialog(page)).to_contain_text("{% raw %}{{ x }}{% endraw %}")
    await button(page, "Cancel").click()

    await link(page, "Test").click()
    await button(page, "Run all").click()
    await expect(summaries(page).last).to_contain_text("Recorded for this exact text: passed")
    assert [last_text(body) for body in provider.bodies] == [f"Say {awkward}"]
    await link(page, "Write").click()
    await publish(page)
    assert (await client.get("p", {"x": "it"})).version == 2


@pytest.mark.slow
async def test_a_case_joins_the_draft_that_another_tab_has(visit, server, folder):
    page = await visit(server, "prompt=classify")
    await field(page, "text").fill("Hi")
    await field(page, "labels").fill('["a", "3"]')
    tab = await another_tab(page)
    await link(tab, "Write").click()
    await field(tab, "Source").fill("{{ broken")
    await expect(page.get_by_role("listbox")).to_contain_text("Draft")
    await save_case(page, "Hi")
    await expect(dialog(page)).to_contain_text("Fix the draft's error in Write first")

    await field(tab, "Source").fill(note := "---\n{descripton: Mine}\n---\nMine {{ text }}")
    await expect(tab.locator(".diagnostics")).to_contain_text("descripton")
    await button(page, "Save").click()
    await expect(dialog(page)).to_contain_text("cannot be added to this front matter")
    await expect(field(tab, "Source")).to_have_value(note)

    await field(tab, "Source").fill("Mine {{ text }}")
    await expect(tab.locator(".diagnostics")).to_be_hidden()
    await button(page, "Save").click()
    await expect(dialog(page)).to_contain_text("it has no argument 'labels'")
    await button(page, "Save anyway").click()
    await expect(field(tab, "Source")).to_have_value(
        "---\ntests:\n  - provider: echo\n    vars:\n      text: Hi\n"
        '      labels: [a, "3"]\n    assert:\n      - {type: icontains, value: Hi}\n'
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
    await expect(page.locator("test-view")).to_contain_text("This server has no model")
    await button(page, "Run all").click()
    await expect(cells(page, "x=old")).to_have_text(["Passed", "Passed"])
    await expect(cells(page, "x=new")).to_have_text(["No such case", "PassedNew case"])


@pytest.mark.slow
async def test_a_chosen_file_is_not_saved_as_a_case(visit, store):
    await store.publish(
        "p", "---\narguments: [{name: doc, type: file}]\n---\n<!-- attach: {{ doc }} -->"
    )
    page = await visit(store.server, "prompt=p")
    chosen = {"name": "a.txt", "mimeType": "text/plain", "buffer": b"Hi"}
    await page.locator("input[type=file]").set_input_files(chosen)
    await expect(page.locator("prompt-conversation")).to_contain_text("a.txt")
    await button(page, "Save as a case…").click()
    await expect(dialog(page)).to_contain_text("A draft cannot hold the file chosen for doc")


@pytest.mark.slow
async def test_many_cases_fit_and_a_phone_sees_every_column(visit, store):
    cases = {f"case{number}": "Old" for number in range(200)}
    for body, label in [("Old", "production"), ("New", "staging")]:
        text = prompt(body, **cases).replace("{description", "{provider: echo, description")
        await store.publish("p", text, label=label)
    page = await visit(store.server, "prompt=p&view=test", viewport={"width": 390, "height": 800})
    await button(page, "Run all").click()
    await expect(summaries(page).last).to_contain_text("Against production: 200 worse")
    assert await page.locator("case-grid").evaluate("grid => grid.scrollWidth <= grid.clientWidth")
    await expect(page.locator(".case-outcome")).to_have_count(50)


FRONT_MATTERS = [
    "",
    "# only a comment\n",
    "description: |\n  tests: no\n",
    "tests:\n",
    "tests: # none yet\ntitle: T\n",
    "tests: ~ # none yet\ntitle: T\n",
    "tests: []\n",
    "tests: [ # none yet\n]\ntitle: T\n",
    "tests: [a.csv, 'it''s ].csv', \"#].csv\" ] # last\ntitle: T\n",
    "tests:\n  [\n    {vars: {x: it's a:b}}, # one ]\n    a.csv,\n  ]\n",
    "tests: a.csv # a path\ntitle: T\n",
    '"tests":\n  "file://a b.csv"\n',
    "tests: {vars: {x: 1}}\n",
    "tests:\n  # one case\n  vars:\n    x: |\n      a\n\n      b\ntitle: T\n",
    "tests:\n- a.csv\n# between\n- vars: {x: 1}\n\n# about the title\ntitle: T\n",
    "tests:\n    - vars:\n        x: |\n          # text\ntitle: T\n",
    "tests:\n  - vars:\n      x: |+\n        kept\n\n\ntitle: T\n",
    "  title: T\n  tests:\n    - a.csv\n  tags: [a]\n",
    "config:\n  tests: [x]\n",
]


@pytest.mark.slow
async def test_a_case_is_added_to_every_shape_of_front_matter(visit, server):
    page = await visit(server)
    variables = {"a": "no", "b": "1", "c": [1, None, {"k: ": "]"}], "d": ""}
    case = {"description": "It's: #1", "vars": variables, "assert": [{"type": "is-json"}]}
    body = "---\nBody\n---\ntests: x\n"
    edited = await page.evaluate(
        """async ([texts, added]) => {
            const { withCase } = await import("./playground/try/case-yaml.js");
            return texts.map((text) => withCase(text, added));
        }""",
        [[f"---\n{front}{body}" for front in FRONT_MATTERS], case],
    )
    for front, text in zip(FRONT_MATTERS, edited, strict=True):
        assert text.endswith(body)
        before = yaml.safe_load(front) or {}
        old = before.get("tests") or []
        expected = before | {"tests": [*(old if isinstance(old, list) else [old]), case]}
        assert yaml.safe_load(text.removesuffix(body)) == expected, front
        # Nothing is deleted, comments included, but for a null.
        remaining = iter(text)
        assert all(character in remaining for character in front.replace("~ ", "")), front
