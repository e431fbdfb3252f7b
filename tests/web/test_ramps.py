"""A ramp is started, watched and steered, and its figures are the server's."""

import pytest
from playwright.async_api import expect

import wsserver
from tests.web.parts import (
    async_fixture,
    button,
    confirm,
    dialog,
    field,
    open_canary_fields,
    table_rows,
)
from tests.web.test_canaries import PERCENT, SHIP, card, step

TOKENS = "output_tokens<+25%"


@async_fixture
async def staged(client):
    await client.publish("p", "Base")
    await client.publish("p", "Candidate", label="staging")
    return client


def stages(page):
    return page.get_by_role("list", name="The ramp's steps").get_by_role("listitem")


async def running(client):
    return (await client.history("p"))["canaries"]["production"]


async def use(client, candidates_tokens, keys=range(2000)):
    replica = await client.replica()
    for number, key in enumerate(keys):
        result = replica.render("p", key=key)
        tokens = candidates_tokens if result.text == "Candidate" else 100
        client.report(result, ok=True, metrics={"output_tokens": tokens + number % 5 / 100})


@pytest.mark.slow
async def test_start_pause_resume_and_widen(visit, staged):
    page = await visit(staged.server, SHIP)
    await button(page, "Promote…").click()
    await expect(field(page, "Ramp")).to_be_hidden()
    await open_canary_fields(page)
    await field(page, "Limits").fill(f"{TOKENS}, score>-5%")
    await expect(dialog(page)).to_contain_text("Limits need a percentage")
    await field(page, "Ramp").fill("5, 20 % 50")
    await expect(field(page, PERCENT)).to_be_disabled()
    await field(page, "Hold each step for").fill("90")
    await expect(dialog(page)).to_contain_text("Give the hold a unit")
    await expect(button(page, "Promote")).to_be_disabled()
    await field(page, "Hold each step for").fill("90m")
    plan = f"v2 for 5%canary startedramp 5, 20, 50%, hold 1h 30m{TOKENS}score>-5%"
    await expect(dialog(page)).to_contain_text(plan)
    await confirm(page, "Promote")
    await expect(page.locator("history-list .move").first).to_contain_text(plan)
    await expect(stages(page)).to_contain_text(["5%since", "20%1h 30m", "50%1h 30m", "Everyone"])
    await expect(card(page)).to_contain_text("more of its hold")
    started = await running(staged)

    await step(page, "Pause").press("Enter")
    await expect(dialog(page)).to_contain_text("ramp paused")
    await confirm(page, "Pause")
    await expect(step(page, "Resume")).to_be_focused()
    assert (await running(staged))["ramp"]["paused"]
    await page.keyboard.press("Enter")
    await confirm(page, "Resume")
    assert await running(staged) == started | {"event": "changed"}

    await step(page, "Widen").click()
    await confirm(page, "Widen")
    assert await running(staged) == started | {"event": "changed", "percent": 20}
    await expect(stages(page)).to_contain_text(["5%for ", "20%since", "50%1h 30m", "Everyone"])
    await expect(stages(page)).to_have_count(4)


@pytest.mark.slow
async def test_a_ramp_that_is_past_a_limit_shows_why_it_ended(visit, staged):
    await staged.promote("p@2", "production", ramp=[20, 50], limits=[TOKENS])
    page = await visit(staged.server, SHIP)
    await use(staged, 200)
    await expect(card(page)).to_contain_text("endedby ramp")
    await expect(stages(page)).to_contain_text(["20%", "Ended"])
    tokens = table_rows(page, "Metrics").last.get_by_role("cell")
    await expect(tokens).to_contain_text(["limit <+25%", "100", "200", "+100", "past its limit"])
    places = await tokens.locator(".difference").evaluate(
        "plot => ['limit', 'low', 'value', 'high']"
        ".map(name => parseFloat(plot.style.getPropertyValue(`--${name}`)))"
    )
    assert [50, *places, 100] == sorted([50, *places, 100])
    assert (places[0] - 50) / (places[2] - 50) == pytest.approx(0.25, abs=0.01)
    await expect(table_rows(page, "Means").last).to_have_text("output_tokens200100")


@pytest.mark.slow
async def test_chosen_keys_are_sent_as_hashes_and_shown_apart(visit, staged):
    page = await visit(staged.server, SHIP)
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda text: sent.append(text)))
    await page.reload()
    await button(page, "Promote…").click()
    await open_canary_fields(page)
    await field(page, "Chosen keys").fill("ada@example.com \n\n grace@example.com")
    await field(page, PERCENT).fill("100")
    await expect(dialog(page)).to_contain_text("At 100%, every key has it")
    await field(page, PERCENT).fill("")
    await expect(dialog(page)).to_contain_text("v1, and v2 for 2 chosen keys")
    await confirm(page, "Promote")
    assert '"keys"' in "".join(sent)
    assert "example.com" not in "".join(sent)
    await use(staged, 200, ["ada@example.com", "grace@example.com", "anyone"])
    await expect(card(page).locator("dl")).to_contain_text("reports2failed0output_tokens200")
    await expect(card(page).get_by_role("table")).to_have_count(0)


@pytest.mark.slow
async def test_an_approver_sees_all_that_a_ramp_will_do(visit_as, team):
    await team.editor.publish("p", "Two", label="staging")
    with pytest.raises(wsserver.ApprovalRequired):
        await team.lead.promote("p@2", "production", ramp=[5, 50], limits=[TOKENS], keys=["ada"])
    page = await visit_as("second", "page=proposals&id=1")
    shown = page.locator("proposal-view")
    await expect(shown).to_contain_text(
        f"v2 for 5% and 1 chosen keycanary startedramp 5, 50%, hold 10m{TOKENS}"
    )
    await expect(shown).to_contain_text("The ramp widens by itself")
