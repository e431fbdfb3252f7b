"""Who can approve a proposal, what an approval applies, and when it is too late."""

import asyncio
from types import SimpleNamespace

import pytest

import wsserver
from tests.client import drivers
from tests.proposals.support import database_of, held, labels, require_approval, ship
from tests.protocol.test_spec import check_type
from tests.support import write
from tests.support import wsserver as command
from tests.writes.deployment import run_sql
from wsserver.evaluation.verdicts import Tested as Content
from wsserver.evaluation.verdicts import VerdictTable
from wsserver.registry import node_of

TESTED = "---\ntests: [{assert: [{type: contains, value: Two}], provider: echo}]\n---\nTwo"


async def refused_as_stale(team, proposal, reason):
    shown = await team.second.proposal(proposal["id"])
    assert (shown["state"], shown["mayApprove"]) == ("stale", False)
    assert reason in shown["stale"]
    with pytest.raises(wsserver.Conflict, match="is stale") as raised:
        await team.second.approve(proposal["id"])
    assert reason in raised.value.message


async def test_an_approval_makes_the_write_and_names_both_people(team):
    proposal = await held(team.editor.publish("p", "Two", message="Warmer"))
    assert await labels(team.lead) == {"production": 1, "latest": 2}
    shown = await team.second.proposal(proposal["id"])
    assert (shown["mayApprove"], proposal["mayApprove"]) == (True, False)
    assert "+Two" in shown["changes"][0]["diff"][0]["diff"]
    receipt = await team.second.approve(proposal["id"], message="Fine", plan=shown["plan"])
    assert (await team.second.wait(receipt))["complete"]
    assert (await team.editor.get("p")).text == "Two"
    [move] = (await team.lead.history(author="second"))["changes"]
    expected = {"author": "editor", "approver": "second", "action": "publish", "message": "Warmer"}
    assert expected.items() <= move.items()
    assert expected.items() <= (await team.lead.revisions())[0].items()
    decision = (await team.lead.proposal(proposal["id"]))["decision"]
    assert (decision["revision"], decision["message"]) == (receipt["revision"], "Fine")
    query = "SELECT event, actor FROM wsserver_audit WHERE subject = 'proposal 1' ORDER BY id"
    assert await run_sql(database_of(team.founder), [query]) == [
        [("proposal", "editor"), ("approval", "second")]
    ]


async def test_the_approver_is_a_second_person_with_promote(team):
    await team.lead.publish("p", "Two", label="staging")
    await team.second.publish("p", "Three", label="staging")
    # As in a store from before schema 3.
    older = "UPDATE wsserver_writes SET author_id = NULL, author = 'LEAD' WHERE author = 'lead'"
    await run_sql(database_of(team.founder), [older])
    proposal = await held(team.founder.promote("p@staging", "production"))
    for client, reason in [
        (team.editor, "takes the scope promote"),
        (team.founder, "founder proposed this"),
        (team.second, "second wrote p@3"),
        (team.lead, "lead wrote p@2"),
    ]:
        assert reason in (await client.proposal(proposal["id"]))["whyNot"]
        with pytest.raises(wsserver.Forbidden, match=reason):
            await client.approve(proposal["id"])
    await (await team.join("third", "promote")).approve(proposal["id"])
    # What has been released does not count against its author.
    await ship(team, team.editor.publish("p", "Four"))


async def test_the_author_of_a_rejected_version_cannot_approve_it_later(team):
    await team.second.reject((await held(team.second.publish("p", "Two")))["id"], "Withdrawn")
    with pytest.raises(wsserver.Forbidden, match="second wrote p@2"):
        await ship(team, team.editor.publish("p", "Two"))


async def test_a_caller_with_no_token_can_propose_and_cannot_approve(team, node, store):
    local = await node(store)
    await held(local.publish("q", "Local"))
    with pytest.raises(wsserver.Forbidden, match="takes a token"):
        await local.approve((await held(team.editor.publish("p", "Two")))["id"])


async def test_approvers_at_once_apply_it_once(team):
    number = (await held(team.editor.publish("p", "Two")))["id"]
    tries = [each.approve(number) for each in (team.lead, team.second) * 2]
    outcomes = await asyncio.gather(*tries, return_exceptions=True)
    [receipt] = [each for each in outcomes if isinstance(each, dict)]
    [revision, *_] = await team.lead.revisions()
    truth = f"already approved by {revision['approver']} in revision {receipt['revision']}"
    assert [truth in str(each) for each in outcomes].count(True) == 3
    with pytest.raises(wsserver.Conflict, match=truth):
        await team.lead.reject(number, "Too late")


async def test_a_rejection_is_by_its_proposer_or_with_promote(team):
    first = await held(team.editor.publish("p", "Two"))
    with pytest.raises(wsserver.Forbidden, match="another's proposal"):
        await (await team.join("other", "write")).reject(first["id"], "No")
    with pytest.raises(wsserver.InvalidArguments, match="say why"):
        await team.editor.reject(first["id"], " ")
    rejected = await team.editor.reject(first["id"], "A slip")
    assert await team.editor.reject(first["id"], "A slip") == rejected
    with pytest.raises(wsserver.Conflict, match=r"already rejected by editor .*\(A slip\)"):
        await team.second.approve(first["id"])
    assert await team.second.proposals() == []
    with pytest.raises(wsserver.InvalidArguments, match="moved no label"):
        await team.second.revert(rejected["decision"]["revision"])


async def test_it_is_stale_once_its_label_has_moved_there_and_back(team):
    proposal = await held(team.editor.publish("p", "Two"))
    await ship(team, team.lead.publish("p", "Three"))
    await team.on_call.rollback("p")
    await refused_as_stale(team, proposal, "in a rollback by on-call")
    assert await team.second.proposals() == []


async def test_the_proposed_versions_are_applied_though_the_origin_moved_on(team):
    await team.editor.publish("p", "Two", label="staging")
    proposal = await held(team.editor.promote_all("staging", "production"))
    await team.editor.publish("p", "Three", label="staging")
    await team.editor.publish("q", "New", label="staging")
    await require_approval(team.founder, False)
    assert (await labels(team.lead))["production"] == 1
    [move] = (await team.second.approve(proposal["id"]))["changes"]
    assert (move["name"], move["to"]) == ("p", 2)


async def test_a_canary_steps_as_proposed_and_a_step_makes_the_others_stale(team):
    await team.editor.publish("p", "Two", label="staging")
    started = await ship(team, team.editor.promote("p@2", "production", percent=10))
    split = node_of(team.second.registry).catalog.snapshot.candidates["production"]["p"].split
    assert split.since == started["revision"]
    evidence = "INSERT INTO wsserver_failures VALUES (?, 1, 1, 1)"
    await run_sql(database_of(team.founder), [evidence, split.salt])
    whole = await held(team.editor.promote("p@2", "production"))
    count = ["SELECT COUNT(*) FROM wsserver_failures"]
    assert await run_sql(database_of(team.founder), count) == [[(1,)]]
    await ship(team, team.editor.promote("p@2", "production", percent=50))
    await refused_as_stale(team, whole, "had its canary of version 2 changed")
    await ship(team, team.editor.promote("p@2", "production"))
    assert await run_sql(database_of(team.founder), count) == [[(0,)]]
    await team.on_call.rollback("p")
    assert (await labels(team.lead))["production"] == 1


async def test_a_canary_that_has_proved_worse_is_not_widened(team, monkeypatch):
    await team.editor.publish("p", "Two", label="staging")
    await ship(team, team.editor.promote("p@2", "production", percent=10))
    proposal = await held(team.editor.promote("p@2", "production"))
    # Only for writes, as in the moment before the guard acts.
    worse = SimpleNamespace(why_worse=lambda *_: "It fails more often")
    monkeypatch.setattr("wsserver.canary.moves.verdicts", worse)
    await refused_as_stale(team, proposal, "the guard is about to end its canary")


async def test_an_archive_is_stale_once_the_prompt_has_another_label(team):
    proposal = await held(team.editor.archive("p"))
    await team.editor.promote("p@1", "staging")
    await refused_as_stale(team, proposal, "given the label staging")
    await ship(team, team.editor.archive("p"))
    assert await team.second.archived() == [{"name": "p", "version": 1}]


async def test_it_is_stale_once_a_file_of_it_has_been_undone(team, tmp_path):
    files = {"_tone.md": "Calm", "a.md": '{% include "_tone.md" %}'}
    await ship(team, team.editor.push(write(tmp_path / "work", files)))
    await ship(team, team.editor.push(write(tmp_path / "work", {"_tone.md": "Rude"})))
    folder = write(tmp_path / "work", {"b.md": 'B {% include "_tone.md" %}'})
    proposal = await held(team.editor.push(folder))
    await team.on_call.rollback("a")
    await refused_as_stale(team, proposal, "new finding: b@production: version 1 has _tone.md")


async def test_a_held_version_is_tested_before_its_approval(team):
    await require_approval(team.founder, requires_tests=True)
    with pytest.raises(wsserver.Untested):
        await team.editor.publish("p", TESTED)
    proposal = await held(team.editor.publish("p", TESTED, accept=["untested"]))
    verdicts = VerdictTable(node_of(team.founder.registry).catalog.source)
    digest = (await team.editor.get("p@2")).digest
    await verdicts.record_failure(Content("p", digest, ""), "lead")
    await refused_as_stale(team, proposal, "version 2 failed its cases")
    tested = await command("test", "p@2", "--url", team.url, "--token", team.keys["second"])
    assert tested.returncode == 0, tested
    shown = await team.second.proposal(proposal["id"])
    assert (shown["findings"], shown["suites"][0]["verdict"]["passed"]) == ([], True)
    await team.second.approve(proposal["id"])
    assert "accepted" not in (await team.second.revisions())[0]


async def test_it_is_stale_in_a_history_that_was_restored(team):
    proposal = await held(team.editor.unlabel("p", "production"))
    await run_sql(
        database_of(team.founder),
        ["DELETE FROM wsserver_writes WHERE revision > 1"],
        ["UPDATE wsserver_head SET revision = 1, stamp = (SELECT stamp FROM wsserver_writes)"],
    )
    await team.editor.publish("q", "Another revision 2", label="staging")
    await refused_as_stale(team, proposal, "restored")


async def test_a_confined_token_decides_only_what_lies_within_its_prefixes(team, tmp_path):
    billing = await team.join("billing", "promote", ["billing/"])
    files = {"billing/a.md": "A", "other/a.md": "A"}
    both = await held(team.editor.push(write(tmp_path / "work", files)))
    own = await held(team.editor.push(tmp_path / "work", prefixes=["billing/"]))
    assert [each["id"] for each in await billing.proposals()] == [own["id"]]
    with pytest.raises(wsserver.NotFound):
        await billing.approve(both["id"])
    await billing.approve(own["id"])


async def test_a_large_proposal_is_read_in_pages(team, tmp_path):
    folder = write(tmp_path / "work", {f"n{number:02}.md": TESTED for number in range(45)})
    proposal = await held(team.editor.push(folder))
    shown = await team.second.proposal(proposal["id"])
    assert [each["name"] for each in shown["changes"] if each["diff"]] == [
        each["name"] for each in proposal["changes"]
    ]
    assert shown["count"] == len(shown["suites"]) == 45


async def test_the_javascript_client(team, stack):
    editor, lead = [
        await stack.enter_async_context(drivers.javascript(team.url, token=team.keys[name]))
        for name in ("editor", "lead")
    ]
    for text in ("Two", "Three"):
        with pytest.raises(wsserver.ApprovalRequired):
            await editor.call("publish", "p", text)
    assert [each["id"] for each in await lead.call("proposals")] == [2, 1]
    check_type(await lead.call("proposal", 2), wsserver.Proposal)
    assert (await lead.call("reject", 1, "No"))["state"] == "rejected"
    plan = (await lead.call("proposal", 2))["plan"]
    assert (await lead.call("approve", 2, {"plan": plan}))["changes"][0]["to"] == 3
