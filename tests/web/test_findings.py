"""A dialog shows all that the server finds, and sends only the codes that were ticked."""

import json

import pytest
from playwright.async_api import expect

from tests.web.parts import button, confirm, dialog, field, link

pytestmark = pytest.mark.slow
WRITE, SHIP = "prompt=p&view=write", "prompt=p&view=ship"
BREAK, DISCARD = "Break callers", "Discard other work"


def ticks(page):
    return dialog(page).locator(".findings label")


async def accepted(client):
    return (await client.history("p"))["changes"][0].get("accepted")


async def test_every_finding_takes_its_tick_and_is_in_the_history(visit, node, tmp_path):
    client = await node(tmp_path / "store.db", require_tests=True)
    cases = (
        "---\ntests: [{provider: echo, vars: {x: a}, assert: [{type: contains, value: a}]}]\n---\n"
    )
    await client.publish("p", "One")
    await client.publish("p", cases + "{{ x }}", accept=["breaking", "untested"])
    await client.rollback("p")
    await client.publish("p", "Hotfix")
    page = await visit(client.server, SHIP)
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda text: sent.append(text)))
    await page.reload()
    await button(page, "Promote…").click()
    await field(page, "Version").select_option("2")
    texts = [BREAK, "Bring back what was undone", DISCARD, "Skip the tests"]
    await expect(ticks(page)).to_have_text(texts)
    for words in ("'x' is a new required", "has not passed", "was rolled back", "does not build"):
        await expect(dialog(page)).to_contain_text(words)
    for text in texts:
        await expect(button(page, "Promote")).to_be_disabled()
        await field(page, "Message").press("Enter")
        await field(page, text).check()
    await client.publish("other", "This changes nothing that was ticked")
    await confirm(page, "Promote")

    codes = ["breaking", "undone", "discards", "untested"]
    [params] = [json.loads(each)["params"] for each in sent if "writeId" in each]
    assert (params["accept"], "plan" in params) == (codes, True)
    assert not params.keys() & {"overwrite", "allowBreaking", "skipTests"}
    assert {*await accepted(client)} == {*codes}
    await expect(page.locator("history-list li").first).to_contain_text("accepted discards")
    await link(page, "Release").click()
    await expect(page.locator("revision-list li").first).to_contain_text("accepted undone")


async def test_what_cannot_be_accepted_is_shown_with_the_rest(visit, client):
    await client.publish("p", "One")
    await client.publish("p", "Two", label="staging")
    await client.promote("p@2", "production", percent=10)
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("{{ needed }}")
    await button(page, "Publish…").click()
    for words in ("running a canary of version 2", "'needed' is a new required argument"):
        await expect(dialog(page)).to_contain_text(words)
    await expect(button(page, "Publish")).to_be_disabled()
    await client.rollback("p")
    await field(page, BREAK).check()
    await confirm(page, "Publish")
    assert await accepted(client) == ["breaking"]


@pytest.mark.parametrize("is_kept", [False, True])
async def test_replacing_an_edit_takes_a_tick_for_that_very_edit(visit, client, is_kept):
    await client.publish("p", "One")
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("Mine")
    await client.publish("p", "Theirs")
    if is_kept:
        await button(page, "Keep my draft as it is").click()
        await expect(page.get_by_text("changed while you were editing")).to_have_count(0)
    await button(page, "Publish…").click()
    await expect(dialog(page)).to_contain_text("does not build on version 2")
    await field(page, DISCARD).check()
    await client.publish("p", "Theirs again")
    await expect(dialog(page)).to_contain_text("does not build on version 3")
    await field(page, "I have read the new plan").check()
    await expect(button(page, "Publish")).to_be_disabled()
    await field(page, DISCARD).check()
    await confirm(page, "Publish")
    assert ((await client.get("p")).text, await accepted(client)) == ("Mine", ["discards"])


async def test_a_plan_and_a_comparison_name_a_new_tool_and_a_new_model(visit, client):
    await client.publish("p", "---\nconfig: {model: small}\n---\nHi")
    config = "{model: large, tools: [{name: refund}]}"
    await client.publish("p", f"---\nconfig: {config}\n---\nHi", label="staging")
    page = await visit(client.server, SHIP)
    said = ("the tool 'refund' is new", "the model changes from small to large")
    for words in said:
        await expect(page.locator("version-comparison")).to_contain_text(words)
    await button(page, "Promote…").click()
    await field(page, "Version").select_option("2")
    await expect(ticks(page)).to_have_text([BREAK])
    for words in said:
        await expect(dialog(page)).to_contain_text(words)
