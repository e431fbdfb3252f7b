"""Writes under --require-approval, their drafts and their history."""

import pytest
from playwright.async_api import expect

from tests.proposals.support import held, labels, require_approval, ship
from tests.web.parts import button, confirm, dialog, field, link, progress, rows
from tests.web.test_safety import check

pytestmark = pytest.mark.slow
SHIP, WRITE, RELEASE = "prompt=p&view=ship", "prompt=p&view=write", "page=release"
BEFOREHAND = "it becomes a proposal"


async def propose(page, opener, number):
    await button(page, opener).click()
    await expect(dialog(page)).to_contain_text(BEFOREHAND)
    for tick in await dialog(page).locator(".findings input").all():
        await tick.check()
    await confirm(page, "Propose")
    await expect(progress(page)).to_contain_text(f"Proposal {number} is waiting for approval")
    assert await page.locator(".toasts p").count() == 0


async def propose_text(page, text, number):
    await field(page, "Source").fill(text)
    await propose(page, "Publish…", number)


def aside(page):
    return page.locator(".aside")


async def test_every_write_to_a_protected_label_becomes_a_proposal(visit_as, team):
    await team.editor.publish("p", "Two", label="staging")
    page = await visit_as("editor", SHIP)
    for number, opener in enumerate(["Promote…", "Unlabel production", "Archive…"], 1):
        await propose(page, opener, number)
    await expect(page.get_by_text("3 writes are waiting for approval")).to_be_visible()
    await link(page, "Release").click()
    await propose(page, "Promote all…", 1)
    assert await labels(team.lead) == {"production": 1, "staging": 2, "latest": 2}

    await team.second.approve(1)
    await expect(progress(page)).to_contain_text("Proposal 1 was approved by second")
    await expect(page.locator("revision-list li").first).to_contain_text(
        "promote by editor, approved by second in proposal 1"
    )
    # An undoing is never held, so it takes the scope for the label.
    await page.get_by_role("button", name="Revert revision").first.click()
    await expect(dialog(page)).to_contain_text("Changing production takes the scope promote")
    await expect(button(page, "Revert")).to_be_disabled()
    await button(page, "Cancel").click()
    shipped = (await team.lead.revisions(label="production"))[0]
    await team.lead.rollback("p")
    await propose(page, f"Redo revision {shipped['revision']}", 4)
    await link(page, "Open proposal 4").click()
    await expect(page.locator("proposal-view ins")).to_have_text("+Two")


async def test_a_canarys_steps_are_proposed_and_its_end_is_not(visit_as, team):
    await team.editor.publish("p", "Two", label="staging")
    await ship(team, team.editor.promote("p@2", "production", percent=5))
    page = await visit_as("editor", SHIP)
    await expect(button(page, "Roll back the canary under production")).to_be_disabled()
    await propose(page, "Widen the canary under production", 2)
    await propose(page, "Complete the canary under production", 3)
    page = await visit_as("lead", "page=proposals&id=2")
    await expect(page.locator(".proposed-moves")).to_contain_text("v1, and v2 for 10%")
    await expect(page.locator(".proposed-moves ins")).to_have_text("+Two")
    await link(page, "p").click()
    await button(page, "Roll back the canary under production").click()
    await confirm(page, "Roll back")
    assert (await team.lead.history("p"))["canaries"] == {}


async def test_a_draft_outlasts_a_rejection_and_ends_with_an_approval(visit_as, team):
    page = await visit_as("editor", WRITE)
    await propose_text(page, "Two", 1)
    await expect(aside(page)).to_contain_text("Proposal 1 is waiting for approval")
    await check(page)
    await team.second.reject(1, "Too short")
    await page.reload()
    await expect(aside(page)).to_contain_text("Proposal 1 was rejected by second: Too short")
    await expect(field(page, "Source")).to_have_value("Two")
    await check(page)
    await button(page, "Dismiss").click()

    await propose_text(page, "Two, at length", 2)
    await link(page, "Ship").click()
    await expect(page.locator("history-list li").first).to_contain_text(
        "publish by editor, saved for proposal 2"
    )
    await expect(rows(page)).to_contain_text("draft", ignore_case=True)
    await team.second.approve(2)
    await expect(rows(page)).not_to_contain_text("draft", ignore_case=True)
    await expect(page.locator("history-list li").first).to_contain_text("approved by second")


async def test_an_approval_is_found_after_the_label_has_moved_on(visit_as, team):
    page = await visit_as("editor", WRITE)
    await propose_text(page, "Two", 1)
    address = page.url
    await page.goto(f"{team.server.http_url}/icon.svg")
    await team.second.approve(1)
    await ship(team, team.editor.publish("p", "Three"))
    await page.goto(address)
    await expect(field(page, "Source")).to_have_value("Three")


@pytest.mark.parametrize("name", ["p", "new"])
async def test_later_edits_build_on_what_was_approved(visit_as, team, name):
    page = await visit_as("editor", WRITE)
    if name == "new":
        await button(page, "New prompt").click()
        await field(page, "Name").fill(name)
        await confirm(page, "Start writing")
        await field(page, "Draft for").select_option("production")
    await propose_text(page, "Two", 1)
    await propose_text(page, "Two and more", 2)
    await expect(aside(page)).to_contain_text("Your later edits are not in it")
    await team.second.approve(1)
    await expect(aside(page).locator(".notice")).to_contain_text(["Proposal 2 is stale"])
    await expect(aside(page).locator(".notice")).to_have_count(1)
    await field(page, "Source").fill("Two and yet more")
    await propose(page, "Publish…", 3)
    assert (await team.lead.proposal(3))["accepted"] == []


async def test_a_draft_whose_proposal_is_overtaken_can_merge(visit_as, team):
    page = await visit_as("editor", WRITE)
    await propose_text(page, "Mine", 1)
    await ship(team, team.lead.publish("p", "Theirs"))
    await expect(aside(page)).to_contain_text("Proposal 1 is stale")
    await expect(aside(page)).to_contain_text("changed while you were editing")
    await expect(field(page, "Source")).to_have_value("Mine")


async def test_a_proposal_whose_reply_is_lost_is_made_once(visit_as, team, behind_proxy):
    proxy = await behind_proxy(team.server)
    page = await visit_as("editor", WRITE, proxy, may_lose_server=True)
    proxy.cuts_at = lambda data: b"Approval required" in data
    await propose_text(page, "Two", 1)
    assert proxy.cuts_at is None
    assert len(await team.lead.proposals(closed=True)) == 1


async def test_a_change_of_policy_reaches_an_open_dialog_and_the_bar(visit_as, team):
    await team.editor.publish("p", "Two", label="staging")
    await require_approval(team.founder, False)
    page = await visit_as("lead", SHIP)
    await button(page, "Promote…").click()
    await expect(button(page, "Promote")).to_be_enabled()
    await expect(page.get_by_text("Proposals")).to_have_count(0)
    await require_approval(team.founder)
    await expect(dialog(page)).to_contain_text(BEFOREHAND)
    await expect(button(page, "Propose")).to_be_disabled()
    await expect(page.get_by_text("Proposals")).to_have_count(1)
    await field(page, "I have read the new plan").check()
    await confirm(page, "Propose")
    # An open proposal outlasts the policy.
    await held(team.editor.publish("q", "New"))
    await require_approval(team.founder, False)
    await page.reload()
    await expect(link(page, "Proposals 2")).to_be_visible()
