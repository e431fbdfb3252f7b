"""The list of proposals, and the page on which one is read and decided."""

import json
import re

import pytest
from playwright.async_api import expect

from tests.access.stores import sql
from tests.proposals.support import held, labels, require_approval, ship
from tests.support import write, wsserver
from tests.web.parts import button, confirm, dialog, field, link, progress, table_rows
from tests.web.test_grid import prompt
from tests.web.test_safety import MARKUP, check

pytestmark = pytest.mark.slow
LIST, FIRST = "page=proposals", "page=proposals&id=1"
OTHERS = "Also show the approved, rejected and stale"


def standing(page):
    return page.locator(".standing")


def in_bar(page):
    return page.get_by_role("navigation", name="Pages").get_by_role("link", name="Proposals")


def listed(page):
    return page.locator("proposal-list h2")


async def test_the_commands_link_leads_through_sign_in_to_an_approval(visit_as, team, tmp_path):
    folder = write(tmp_path / "edited", {"p.md": "Two {{ who }}"})
    access = "--url", team.server.url, "--token", team.keys["editor"]
    accept = "--accept", "breaking", "--accept", "discards"
    pushed = await wsserver("push", folder, "-m", "Greet by name", *accept, *access)
    page = await visit_as("second", re.search(r"/#(\S+)", pushed.stdout)[1])
    view = page.locator("proposal-view")
    await expect(view.locator(".page-head")).to_contain_text("Proposal 1openpush by editor")
    await expect(view.locator("blockquote")).to_have_text("Greet by name")
    await expect(view.locator("del, ins")).to_have_text(["-One", "+Two {{ who }}"])
    await expect(view).to_contain_text("The proposer acceptedbreakingp@production: ")
    await expect(in_bar(page)).to_have_text("Proposals 1")
    sent = []
    await page.expose_function("noteSent", sent.append)
    await page.evaluate("""() => { const { send } = WebSocket.prototype;
        WebSocket.prototype.send = function (text) { noteSent(text); send.call(this, text); }; }""")

    await button(page, "Approve…").dblclick()
    await field(page, "Comment").fill("Reads well")
    await button(page, "Approve").dblclick()
    await expect(standing(page)).to_contain_text("This was approved by second: Reads well")
    await expect(progress(page)).to_contain_text("Revision 3")
    await expect(in_bar(page)).to_have_text("Proposals")
    await expect(view.get_by_role("button")).to_have_count(0)
    [approval] = [each for each in map(json.loads, sent) if each["method"] == "wsserver/approve"]
    assert approval["params"]["plan"] == (await team.lead.proposal(1))["plan"]
    assert (await labels(team.lead))["production"] == 2


async def test_it_says_why_someone_may_not_approve_and_takes_a_reason_to_reject(visit_as, team):
    await held(team.lead.publish("p", "Two"))
    reader, proposer = await visit_as("reader", FIRST), await visit_as("lead", FIRST)
    await expect(standing(reader)).to_contain_text("approving takes the scope promote")
    await expect(button(reader, "Reject…")).to_have_count(0)
    await expect(standing(proposer)).to_contain_text("lead proposed this")
    await expect(button(proposer, "Approve…")).to_be_disabled()
    await button(proposer, "Reject…").click()
    await field(proposer, "Reason").fill(" ")
    await button(proposer, "Reject").click()
    await expect(dialog(proposer)).to_contain_text("say why the proposal is rejected")
    await field(proposer, "Reason").fill("Too soon")
    await confirm(proposer, "Reject")
    await expect(standing(reader)).to_contain_text("This was rejected by lead: Too soon")
    for given, words in [("2", "there is no proposal 2"), ("1e0", "There is no such proposal")]:
        await reader.goto(f"{team.server.http_url}/#{LIST}&id={given}")
        await expect(reader.locator("proposals-page")).to_contain_text(words)


async def test_one_that_goes_stale_under_an_open_dialog_cannot_be_approved(visit_as, team):
    await held(team.editor.publish("p", "Two"))
    page = await visit_as("lead", FIRST)
    await button(page, "Approve…").click()
    await ship(team, team.editor.publish("p", "Three"))
    await expect(dialog(page)).to_contain_text("Proposal 1 is stale: p@production: since revision")
    await expect(button(page, "Approve")).to_be_disabled()
    await expect(standing(page)).to_contain_text("it moved to version 3")


@pytest.mark.parametrize(("verb", "state"), [("Approve", "approved"), ("Reject", "rejected")])
async def test_a_decision_whose_reply_is_lost_is_found(visit_as, team, behind_proxy, verb, state):
    await held(team.editor.publish("p", "Two"))
    proxy = await behind_proxy(team.server)
    page = await visit_as("second", FIRST, proxy, may_lose_server=True)
    await button(page, f"{verb}…").click()
    await dialog(page).get_by_role("textbox").fill("Why")
    proxy.is_down = True
    proxy.cuts_at = lambda data: re.search(rb'"revision":\s*3', data)
    await button(page, verb).click()
    await expect(dialog(page)).to_contain_text("Finding out whether the change was made")
    await expect(button(page, verb)).to_be_disabled()
    proxy.is_down = False
    await expect(page.get_by_text(f"{state.title()} proposal 1")).to_be_visible()
    await expect(standing(page)).to_contain_text(f"{state} by second")
    assert (await team.lead.status())["revision"] == 3


async def test_an_approver_who_comes_second_is_told_who_came_first(visit_as, team, behind_proxy):
    await held(team.editor.publish("p", "Two"))
    proxy = await behind_proxy(team.server)
    page = await visit_as("lead", FIRST, proxy, may_lose_server=True)
    await button(page, "Approve…").click()
    proxy.stall()
    await team.second.approve(1)
    await button(page, "Approve").click()
    await expect(dialog(page)).to_contain_text("Waiting for the reply")
    proxy.cut()
    await expect(dialog(page)).to_contain_text("Proposal 1 was already approved by second")
    await expect(button(page, "Approve")).to_be_disabled()
    await expect(progress(page)).to_be_hidden()


async def test_the_list_is_live_and_paged(visit_as, team, monkeypatch):
    monkeypatch.setattr("wsserver.proposals.proposals.PAGE", 2)
    page = await visit_as("reader", LIST)
    await expect(page.get_by_text("No proposal is open")).to_be_visible()
    for name in "abc":
        await held(team.editor.publish(name, "New"))
    await expect(listed(page)).to_have_text(["Proposal 3", "Proposal 2"])
    await expect(in_bar(page)).to_have_text("Proposals 3")
    await button(page, "Older").click()
    await expect(listed(page)).to_have_text(["Proposal 1"])
    await team.second.approve(1)
    await expect(page.get_by_text("There are no older ones")).to_be_visible()
    await button(page, "Newer").click()
    await team.second.reject(3, "No")
    await expect(listed(page)).to_have_text(["Proposal 2"])
    await field(page, OTHERS).check()
    await expect(page.locator("proposal-list li").first).to_contain_text("rejected by second")
    await link(page, "Proposal 2").click()
    await expect(page).to_have_title("Proposal 2 · wsserver")


async def test_every_move_of_a_long_proposal_has_its_diff(visit_as, team, tmp_path):
    files = {f"n{number:02}.md": f"Text {number}" for number in range(45)}
    await held(team.editor.push(write(tmp_path / "many", files)))
    page = await visit_as("second", FIRST)
    for start, end in [(0, 20), (20, 40), (40, 45)]:
        await expect(page.locator("ins")).to_have_text([f"+Text {n}" for n in range(start, end)])
        await expect(page.get_by_text(f"{start + 1} to {end} of 45")).to_be_in_viewport()
        await button(page, "Next moves" if end < 45 else "Previous moves").click()
    await expect(page.locator("ins").first).to_have_text("+Text 20")


async def with_cases(team):
    """Proposal 2 mends one case and breaks two."""
    shared = {"kept": "heard", "fixed": "New", "broken": "Old", "limited": "Old"}
    await ship(team, team.editor.publish("t", prompt("Old", **shared, gone="heard")))
    await held(team.editor.publish("t", prompt("New and longer", **shared), message=MARKUP))


async def test_both_sides_are_run_on_request_and_agree_with_the_command(visit_as, team, provider):
    await with_cases(team)
    reader = await visit_as("reader", f"{LIST}&id=2")
    await expect(button(reader, "Run v2")).to_be_disabled()
    page = await visit_as("second", f"{LIST}&id=2")
    await expect(page.get_by_text("4 cases not run")).to_have_count(2)
    assert provider.bodies == []

    usual, provider.answer = provider.answer, lambda _: 400
    await button(page, "Run v2").click()
    await expect(page.get_by_text("Not all were judged on v2")).to_be_visible()
    provider.answer = usual
    for version in ("v2", "v1"):
        await button(page, f"Run {version}").click()
        await expect(page.get_by_role("button", name=re.compile(f"Stop|{version}"))).to_have_count(
            0
        )
    results = page.locator("test-results")
    await expect(results).to_contain_text("5 cases:2 worse1 better1 the same1 dropped or changed")
    await expect(results.locator(".cases li").first).to_contain_text("worsebrokenpassed → failed")
    await expect(results.locator(".sides li").last).to_contain_text("Failedopenai:arun by second")

    asked, access = len(provider.bodies), ("--url", team.server.url, "--token", team.keys["lead"])
    printed = await wsserver("test", "t@2", "--against", "production", *access)
    lines = [" ".join(line.split()) for line in printed.stdout.splitlines()]
    shown = await table_rows(page, "Test results of t").all_inner_texts()
    assert len(shown) == 5
    assert {" ".join(row.lower().split()) for row in shown} <= {*lines}
    assert len(provider.bodies) == asked
    await reader.reload()
    await expect(table_rows(reader, "Test results of t").first).to_have_text(
        "Pass rate75%50%-25 points"
    )


async def test_an_approval_that_a_failed_test_has_overtaken_says_so(visit_as, team):
    await require_approval(team.founder, requires_tests=True)
    await team.editor.publish("t", prompt("Text", only="heard"), label="staging")
    await team.editor.test("staging")
    await held(team.editor.promote("t@staging", "production"))
    page = await visit_as("second", FIRST)
    await button(page, "Approve…").click()
    await sql(team.store, "UPDATE wsserver_verdicts SET passed = 0")
    await button(page, "Approve").click()
    await expect(dialog(page)).to_contain_text("is stale: it has a new finding")
    await expect(standing(page)).to_contain_text("version 1 failed its cases")


async def test_with_no_policy_and_no_proposal_there_is_none_of_this(visit, client):
    page = await visit(client.server, "page=release")
    await expect(page.locator("revision-list li")).to_have_count(1)
    await button(page, "Wire").click()
    await expect(page.locator(".frames")).to_contain_text("wsserver/revisions")
    assert "propos" not in (await page.locator("body").text_content()).lower()


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 1280), ("dark", 390)])
async def test_everyone_can_use_it_and_text_stays_text(visit_as, team, theme, width):
    await with_cases(team)
    hostile = (
        f'---\ntests: [{{description: "{MARKUP}", assert: [{{type: equals, value: x}}]}}]\n---\n'
    )
    await held(team.editor.publish("p", hostile + MARKUP, message=MARKUP))
    await team.editor.test("p@2")
    size = {"width": width, "height": 700}
    page = await visit_as("second", LIST, color_scheme=theme, viewport=size)
    await expect(listed(page)).to_have_count(2)
    await check(page)
    await link(page, "Proposal 3").click()
    await expect(page.locator(".cases")).to_contain_text(MARKUP)
    await check(page)
    await button(page, "Reject…").click()
    await field(page, "Reason").fill(MARKUP)
    await check(page)
    await confirm(page, "Reject")
    await expect(standing(page)).to_contain_text(MARKUP)
    await check(page)
    await page.goto(f"{team.server.http_url}/#{LIST}&id=2")
    for version in ("v1", "v2"):
        await button(page, f"Run {version}").click()
    await expect(table_rows(page, "Test results of t")).to_have_count(5)
    await check(page)
