"""A canary is started, watched and finished, and no step does more than was asked."""

import pytest
from playwright.async_api import expect

from tests.support import write
from tests.web.parts import (
    async_fixture,
    button,
    confirm,
    dialog,
    field,
    link,
    open_canary_fields,
    progress,
    publish,
    sign_in,
    table_rows,
)

SHIP, RELEASE = "prompt=p&view=ship", "page=release"
PERCENT, GUARD = "Percent of keys", "Guard: roll back if it proves worse"
STEPS = ("Widen", "Complete", "Roll back")


@async_fixture
async def staged(client):
    """Production is v2, with v1 behind it, and v3 is under staging."""
    for text in ("Oldest", "Base"):
        await client.publish("p", text)
    await client.publish("p", "Candidate", label="staging")
    return client


@async_fixture
async def running(staged):
    await staged.promote("p@3", "production", percent=10)
    return staged


def card(page):
    return page.locator("canary-card")


def step(page, verb):
    return button(page, f"{verb} the canary under production")


async def standing(client, name="p"):
    """Production's version, and its canary's version, percentage and guard."""
    history = await client.history(name)
    canary = history["canaries"].get("production")
    share = canary and (canary["version"], canary["percent"], canary["guard"])
    return history["labels"]["production"], share


async def fail_the_candidate(client, keys=300):
    """Gives how many calls the candidate had."""
    results = [await client.get("p", key=f"user {number}") for number in range(keys)]
    for result in results:
        client.report(result, ok=result.text != "Candidate")
    return sum(result.text == "Candidate" for result in results)


@pytest.mark.slow
async def test_a_write_that_everyone_has_says_when_the_guard_has_ended_it(visit, staged):
    page = await visit(staged.server, SHIP)
    await button(page, "Promote…").click()
    await open_canary_fields(page)
    await field(page, PERCENT).fill("10")
    await expect(dialog(page)).to_contain_text("canary started")
    await confirm(page, "Promote")
    await expect(progress(page)).to_contain_text("No client is watching")
    await fail_the_candidate(staged)
    await expect(progress(page)).to_contain_text("The canary was ended in revision 6, by guard")


@pytest.mark.slow
async def test_start_widen_and_complete(visit, staged):
    page = await visit(staged.server, SHIP)
    await button(page, "Promote…").click()
    await open_canary_fields(page)
    await expect(field(page, GUARD)).to_be_disabled()
    for typo in ("five", "0", "101", "0.001", "%", "5e1"):
        await field(page, PERCENT).fill(typo)
        await expect(dialog(page)).to_contain_text("a number from 0.01 to 100")
        await expect(button(page, "Promote")).to_be_disabled()
    await field(page, PERCENT).fill("2,5 %")
    await expect(dialog(page)).to_contain_text("v2, and v3 for 2.5%canary started")
    await expect(dialog(page).locator("del, ins")).to_have_text(["-Base", "+Candidate"])
    await confirm(page, "Promote")
    await expect(page.get_by_text("p: production is v2, and v3 for 2.5%")).to_be_visible()
    assert await standing(staged) == (2, (3, 2.5, True))
    await expect(card(page)).to_contain_text("No verdict: no outcome has been reported")
    await expect(page.locator(".label-rows li").first).to_contain_text("v2, and v3 for 2.5%")
    await expect(page.locator("usage-table td:first-child")).to_contain_text(["v3", "v2"])

    await step(page, "Widen").click()
    await expect(dialog(page)).to_contain_text("v3 for 5%canary changed")
    await field(page, PERCENT).fill("100")
    await expect(dialog(page)).to_contain_text("To reach everyone, use Complete")
    await field(page, PERCENT).fill("50")
    await field(page, GUARD).uncheck()
    await expect(dialog(page)).to_contain_text("v3 for 50%canary changedno guard")
    await confirm(page, "Widen")
    assert await standing(staged) == (2, (3, 50, False))
    await expect(card(page)).to_contain_text("The guard is off")
    await step(page, "Widen").click()
    await expect(field(page, GUARD)).not_to_be_checked()
    await button(page, "Cancel").click()

    await step(page, "Complete").click()
    await expect(dialog(page)).to_contain_text("No verdict")
    await confirm(page, "Complete")
    assert await standing(staged) == (3, None)
    await expect(card(page)).to_contain_text("completedby local")
    await expect(page.locator("history-list .move")).to_contain_text(
        ["v2 → v3canary completed", "v2, and v3 for 50%", "v2, and v3 for 2.5%"]
    )
    await page.reload()
    await page.locator("history-list li", has_text="canary started").get_by_role("button").click()
    await expect(page.locator("del, ins")).to_have_text(["-Base", "+Candidate"])
    await button(page, "Show the figures").click()
    await expect(table_rows(page, "The two sides").last).to_be_visible()


@pytest.mark.slow
async def test_the_chart_follows_the_reports(visit, staged):
    await staged.promote("p@3", "production", percent=20, guard=False)
    page = await visit(staged.server, SHIP)
    sides = table_rows(page, "The two sides")
    await expect(sides).to_contain_text(["No reports", "No reports"])
    await step(page, "Complete").focus()
    staged.report(await staged.get("p"), ok=False)
    calls = await fail_the_candidate(staged)
    await expect(sides.first).to_contain_text(f"Base v280% of keys{300 - calls}0")
    await expect(sides.last).to_have_text(f"Candidate v320% of keys{calls}{calls}from {calls} keys")
    rates = table_rows(page, "Metrics").get_by_role("cell")
    await expect(rates).to_contain_text(["failures", "0%", "100%", "+100 points", "worse"])
    for text in ("1 report, which the guard ignores", "Worse", "Nothing will roll this back"):
        await expect(card(page)).to_contain_text(text)
    dot = await page.locator(".difference").evaluate(
        "plot => parseFloat(getComputedStyle(plot, '::after').left) / plot.clientWidth"
    )
    assert 0.8 < dot < 1
    await expect(step(page, "Complete")).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(dialog(page)).to_contain_text("The candidate is worse")


@pytest.mark.parametrize("verb", STEPS)
@pytest.mark.slow
async def test_an_open_dialog_does_nothing_once_the_guard_has_acted(visit, running, verb):
    page = await visit(running.server, SHIP)
    await step(page, verb).click()
    await expect(button(page, verb)).to_be_enabled()
    await fail_the_candidate(running)
    await expect(dialog(page)).to_contain_text("was ended by guard")
    await expect(button(page, verb)).to_be_disabled()
    await button(page, "Cancel").click()
    await expect(card(page)).to_contain_text("endedby guard")
    await expect(card(page)).to_contain_text("The candidate is worse")
    await expect(step(page, verb)).to_have_count(0)
    assert await standing(running) == (2, None)


@pytest.mark.parametrize("moment", ['"dryRun":true', '"writeId"'])
@pytest.mark.parametrize("verb", STEPS)
@pytest.mark.slow
async def test_a_canary_that_ends_while_a_call_is_on_its_way(visit, running, verb, moment):
    page = await visit(running.server, SHIP)
    pending = [moment]

    def relay(socket):
        server = socket.connect_to_server()

        async def send(text):
            if pending and moment in text:
                pending.clear()
                await running.rollback("p")
            server.send(text)

        socket.on_message(send)

    await page.route_web_socket("**", relay)
    await page.reload()
    await step(page, verb).click()
    if moment == '"writeId"':
        await button(page, verb).click()
    await expect(dialog(page)).to_contain_text("was ended by local")
    await expect(button(page, verb)).to_be_disabled()
    assert await standing(running) == (2, None)


@pytest.mark.slow
async def test_going_back_past_an_ended_canary_takes_a_tick(visit, running):
    page = await visit(running.server, SHIP)
    await button(page, "Roll back production").click()
    await expect(dialog(page)).to_contain_text("v3 → v2canary ended at 10%")
    await confirm(page, "Roll back")
    await expect(card(page)).to_contain_text("endedby local")
    await expect(page.locator(".label-rows li").first).not_to_contain_text("10%")
    await button(page, "Roll back production").click()
    await expect(dialog(page)).to_contain_text("this goes on back to version 1")
    await expect(button(page, "Roll back")).to_be_disabled()
    await field(page, "Go further back").check()
    await confirm(page, "Roll back")
    assert await standing(running) == (1, None)
    await expect(page.locator("canary-list")).to_be_hidden()


@pytest.mark.slow
async def test_an_end_whose_reply_is_lost_is_found(visit, running, behind_proxy):
    proxy = await behind_proxy(running.server)
    page = await visit(proxy, SHIP, may_lose_server=True)
    await step(page, "Roll back").click()
    await expect(button(page, "Roll back")).to_be_enabled()
    proxy.is_down, proxy.cuts_at = True, lambda data: b'"event":"ended"' in data
    await button(page, "Roll back").click()
    await expect(dialog(page)).to_contain_text("Finding out whether the change was made")
    await expect(page.locator("canary-list .mark")).to_have_text("May be out of date")
    proxy.is_down = False
    await expect(page.get_by_text("production is v2, and its canary has ended")).to_be_visible()
    assert await standing(running) == (2, None)


async def test_a_release_moves_together(visit, node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.push(write(tmp_path / "own", {"p.md": "Base", "q.md": "Q", "r.md": "R"}))
    changed = {"p.md": "Candidate", "q.md": "Q2", "r.md": "R2"}
    await client.push(write(tmp_path / "own", changed), label="staging")
    await client.promote("r@2", "production", percent=1)
    await client.promote("r@1", "staging", accept=["discards"])
    page = await visit(client.server, RELEASE)
    await expect(card(page)).to_contain_text(["r v2 for 1% of keys"])
    await client.rollback("r")
    await button(page, "Promote all…").click()
    await open_canary_fields(page)
    await field(page, PERCENT).fill("10")
    prune = field(page, "Remove production from prompts that lack staging")
    await prune.check()
    await expect(dialog(page)).to_contain_text("A canary removes nothing")
    await prune.uncheck()
    await expect(dialog(page)).to_contain_text("changes for 2 promptscanary started at 10%")
    await confirm(page, "Promote all")
    await expect(card(page)).to_contain_text(["2 prompts for 10% of keysrunning", "ended"])
    await expect(page.locator("difference-row").first).to_contain_text("canary at 10%")

    other = await visit(client.server, "prompt=q&view=ship")
    await expect(card(other)).to_contain_text("Its 2 prompts move together")
    await step(other, "Widen").click()
    await expect(dialog(other).locator(".content .move")).to_contain_text(
        ["pproductionv1, and v2 for 25%", "qproductionv1, and v2 for 25%"]
    )
    await confirm(other, "Widen")
    assert await standing(client, "p") == await standing(client, "q") == (1, (2, 25, True))

    await expect(card(page).first).to_contain_text("for 25% of keys")
    await client.get("p", key="someone")
    await expect(card(page).first.locator("td b")).to_contain_text(["1"])
    await fail_the_candidate(client)
    await expect(card(page).first).to_contain_text("2 prompts for 25% of keysendedby guard")
    newest = page.locator("revision-list li").first
    await expect(newest).to_contain_text("The end of a canary cannot be reverted")
    await expect(newest.get_by_role("button")).to_be_disabled()


@pytest.mark.slow
async def test_a_canary_in_the_way_is_no_edit_conflict(visit, running):
    page = await visit(running.server, "prompt=p&view=write")
    await field(page, "Source").fill("Hotfix")
    await button(page, "Publish…").click()
    await field(page, "Label").fill("production")
    await expect(dialog(page)).to_contain_text("is running a canary of version 3, at 10%")
    await expect(button(page, "Publish")).to_be_disabled()
    await expect(button(page, "Review their change")).to_have_count(0)
    await running.rollback("p")
    await confirm(page, "Publish")
    await expect(link(page, "production v4")).to_be_visible()


@pytest.mark.slow
async def test_a_fix_of_an_ended_candidate_needs_no_tick(visit, running):
    await running.rollback("p", message="Too curt")
    page = await visit(running.server, "prompt=p&view=write&at=staging")
    await field(page, "Source").fill("Candidate, edited")
    await publish(page, label="production")
    assert await standing(running) == (4, None)


@pytest.mark.slow
async def test_a_writer_watches_a_protected_canary_and_cannot_step_it(visit, guarded):
    server, keys, _ = guarded
    page = await visit(server, SHIP)
    await sign_in(page, keys["promote"])
    await button(page, "Promote…").click()
    await open_canary_fields(page)
    await field(page, PERCENT).fill("5")
    await confirm(page, "Promote")
    await button(page, "Sign out").click()
    await sign_in(page, keys["write"])
    await expect(card(page)).to_contain_text("runningset by promote")
    for verb in STEPS:
        await expect(step(page, verb)).to_be_disabled()
