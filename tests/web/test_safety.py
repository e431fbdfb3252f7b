"""Every view, in both themes and at both widths: text stays text, and everyone can use it."""

import json

import pytest
from playwright.async_api import expect

from tests.support import ROOT, node, run, write
from tests.web.parts import button, check, field, messages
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
---
<!-- role: system -->
{MARKUP} {{{{ __proto__ }}}} {{{{ pick }}}}
"""


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 1280), ("dark", 390)])
@pytest.mark.slow
async def test_each_view(visit, node, tmp_path, theme, width):
    token = tokens.create(tmp_path / "tokens", "someone", "promote")
    client = await node(tmp_path / "store.db", token, tokens=tmp_path / "tokens")
    await client.publish("p", "First", message=MARKUP)
    await client.publish("p", HOSTILE, message=MARKUP, allow_breaking=True)
    page = await visit(client.server, color_scheme=theme, viewport={"width": width, "height": 700})
    await field(page, "Token").fill(token)
    await check(page)
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("listbox")).to_be_visible()
    await check(page)

    await page.get_by_role("listbox").get_by_role("option").click()
    await field(page, "__proto__").fill(MARKUP[:30])
    await expect(messages(page)).to_have_text(f"{MARKUP} {MARKUP[:30]} {MARKUP}")
    await check(page)

    await page.get_by_role("link", name="Write").click()
    await field(page, "Source").fill(HOSTILE + "More")
    await client.publish("p", HOSTILE + MARKUP)
    await expect(page.locator(".aside ins")).to_contain_text(MARKUP)
    await expect(page.locator(".diagnostics")).to_contain_text(MARKUP)
    await check(page)

    await page.get_by_role("link", name="Ship").click()
    await expect(page.locator("history-list")).to_contain_text(MARKUP)
    await expect(messages(page)).to_have_count(2)
    await check(page)
    await button(page, "Roll back production").click()
    await expect(page.get_by_role("dialog").locator("del")).to_contain_text(MARKUP)
    await check(page)
    await page.keyboard.press("Escape")

    await button(page, "Wire").click()
    await field(page, "Raw request").fill(json.dumps({"jsonrpc": "2.0", "id": 1, "method": MARKUP}))
    await button(page, "Send").click()
    await expect(page.locator(".frames pre").first).to_contain_text(MARKUP)
    await check(page)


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
