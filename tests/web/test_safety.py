"""Every page, in both themes and at both widths: text stays text, and everyone can use it."""

import json

import pytest
from playwright.async_api import expect

from tests.support import ROOT, node, run, write
from tests.web.parts import (
    LOOKS,
    button,
    check,
    check_everywhere,
    dialog,
    field,
    link,
    messages,
    rows,
)
from wsserver.access import tokens

MARKUP = "<img class=injected src=x onerror=alert(1)></textarea></script>" + "w" * 80
HOSTILE = f"""---
title: "{MARKUP}"
description: "{MARKUP}"
tags: ["{MARKUP}"]
config: {{"{MARKUP}": "{MARKUP}"}}
"{MARKUP}": unknown
arguments:
  - {{name: __proto__, description: "{MARKUP}", suggestions: ["{MARKUP}"]}}
  - {{name: pick, choices: ["{MARKUP}"], default: "{MARKUP}"}}
tests:
  - description: "{MARKUP}"
    vars: {{__proto__: "{MARKUP}"}}
    assert: [{{type: equals, value: "{MARKUP}"}}]
---
<!-- role: system -->
{MARKUP} {{{{ __proto__ }}}} {{{{ pick }}}} {{% include "_part.md" %}}
"""


async def check_dialog(page, opener, ready):
    await button(page, opener).first.click()
    await expect(dialog(page)).to_contain_text(ready)
    await check_everywhere(page)
    await page.keyboard.press("Escape")
    await expect(button(page, opener).first).to_be_focused()


@pytest.fixture
def hostile(visit, node, tmp_path, provider):
    """Opens a store in which every text is markup, at its sign-in form."""

    async def hostile(fragment):
        token = tokens.create(tmp_path / "tokens", "someone", "promote")
        options = {"tokens": tmp_path / "tokens", "models": ["openai:a"]}
        client = await node(tmp_path / "store.db", token, **options)
        await client.publish("p", "First", message=MARKUP)
        files = write(tmp_path / "files", {"p.md": HOSTILE, "_part.md": MARKUP})
        await client.push(files, message=MARKUP, accept=["breaking", "discards"])
        page = await visit(client.server, fragment, form=True)
        await field(page, "Token").fill(token)
        return page, client

    return hostile


@pytest.mark.slow
@pytest.mark.timeout(120)
async def test_trying_and_writing(hostile):
    page, client = await hostile("")
    await check_everywhere(page)
    await page.keyboard.press("Enter")
    await expect(rows(page)).to_have_count(1)
    await check_everywhere(page, LOOKS)

    await rows(page).click()
    await field(page, "__proto__").fill(MARKUP[:30])
    await expect(messages(page)).to_contain_text(f"{MARKUP} {MARKUP[:30]} {MARKUP}")
    await check_everywhere(page, LOOKS)
    await check_dialog(page, "Save as a case…", "case")

    await link(page, "Write").click()
    await field(page, "Message 1").fill(MARKUP)
    await expect(messages(page)).to_have_text(MARKUP)
    for closed in await page.locator("write-view [aria-expanded=false]:visible").element_handles():
        await closed.click()
    await check_everywhere(page)
    await check_dialog(page, "Publish…", "v2 → v3")

    await button(page, "Source").click()
    await client.publish("p", HOSTILE + MARKUP)
    await expect(page.locator(".aside ins")).to_contain_text(MARKUP)
    await expect(page.locator(".diagnostics")).to_contain_text(MARKUP)
    await check_everywhere(page)

    for view, outcome in (("Compare", "tokens"), ("Test", "0 of 1 passed")):
        await link(page, view).click()
        await page.locator(f"{view.lower()}-view").get_by_role("button", name="Run").first.click()
        await expect(page.locator(f"{view.lower()}-view")).to_contain_text(outcome)
        await check_everywhere(page)


@pytest.mark.slow
@pytest.mark.timeout(120)
async def test_partials_shipping_and_the_wire(hostile):
    page, _ = await hostile("page=partials")
    await page.keyboard.press("Enter")
    await check_dialog(page, "New partial", "partial")
    await check_everywhere(page)
    await link(page, "_part.md").first.click()
    await expect(messages(page)).to_contain_text(MARKUP)
    await check_everywhere(page)

    await rows(page).click()
    await link(page, "Ship").click()
    await expect(page.locator("history-list")).to_contain_text(MARKUP)
    await expect(page.locator("ins").first).to_be_visible()
    await check_everywhere(page)
    await check_dialog(page, "Roll back production", MARKUP)
    await check_dialog(page, "Unlabel production", "Callers of p will fail")
    await check_dialog(page, "Promote…", "This would change nothing")

    await button(page, "Wire").click()
    await field(page, "Raw request").fill(json.dumps({"jsonrpc": "2.0", "id": 1, "method": MARKUP}))
    await button(page, "Send").click()
    await expect(page.locator(".frames pre").first).to_contain_text(MARKUP)
    await check_everywhere(page)


@pytest.mark.slow
async def test_markup_in_a_files_name_or_the_address_stays_text(visit, start, folder):
    write(folder, {"<img class=injected>.md": "x"})
    page = await visit(await start(), "prompt=<img class=injected>&view=constructor&at=<b>")
    await expect(page.get_by_role("heading", level=1)).to_have_text("<img class=injected>")
    await expect(page.locator(".broken")).to_contain_text("<img class=injected>.md:1")
    await check(page)


MERGES = """
import { merge } from "./web/playground/write/merge.js";
let seed = 1;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
const base = "abcdefgh".split("");
const edit = (tag) => base.flatMap((line, n) => [[line], [line], [], [line, tag + n]][random(4)]);
const cases = Array.from({ length: 300 }, () => [edit("m"), edit("t")]);
const merged = (...texts) => merge(...texts.map((each) => each.join("\\n"))).split("\\n");
const outcomes = cases.map(([m, t]) => [m, t, merged(base, m, t), merged(base, m, base)]);
console.log(JSON.stringify(outcomes));
"""


async def test_a_merge_never_loses_a_line_that_either_side_wrote():
    done = await run(*node(22), "--input-type=module", "-e", MERGES, cwd=ROOT)
    for mine, theirs, both, mine_alone in json.loads(done.stdout):
        assert {line for line in mine + theirs if len(line) > 1} <= set(both)
        assert mine_alone == (mine or [""])
