"""Which writes become proposals, and that each becomes only one."""

import pytest

import wsserver
from tests import wires
from tests.proposals.support import database_of, held, labels, require_approval, ship
from tests.support import request
from tests.writes.deployment import run_sql
from wsserver.proposals import holding
from wsserver.protocol import spec
from wsserver.registry import node_of

CANARY = {"name": "c@2", "label": "production"}
# For each method that changes a store, calls that would move production.
HELD = {
    "wsserver/push": [
        {"files": {"p.md": "Pushed"}, "overwrite": True},
        {"files": {"c.md": "Base"}, "prune": True, "overwrite": True},
    ],
    "wsserver/publish": [{"name": "p", "text": "Published"}, {"name": "new", "text": "New"}],
    "wsserver/publishFiles": [{"files": {"p.md": "Edited"}}],
    "wsserver/promote": [
        {"name": "p@staging", "label": "production"},
        {"name": "p@staging", "label": "production", "share": 1},
        {"from": "staging", "label": "production"},
        {"from": "staging", "label": "production", "prune": True, "overwrite": True},
        {"name": "p@1", "label": "eu"},
        {**CANARY, "share": 1001},
        {**CANARY, "share": 1, "guard": False},
        {**CANARY, "ramp": [1]},
        {**CANARY, "keys": ["0" * 64]},
        CANARY,
    ],
    # Revision 7 rolled `u` back, and going further back leads to the version that it undid.
    "wsserver/revert": [{"target": 7, "overwrite": True}, {"target": 5, "overwrite": True}],
    "wsserver/rollback": [{"name": "u", "overwrite": True}],
    "wsserver/unlabel": [{"name": "p", "label": "production"}],
    "wsserver/archive": [{"name": "p"}],
}
MOVE_NOTHING_OF_THEIR_OWN = {"wsserver/upload", "wsserver/approve", "wsserver/reject"}
NEVER_HELD = {"wsserver/pause"}
PROTECTED = ["SELECT * FROM wsserver_labels WHERE label IN ('production', 'eu') ORDER BY name"]


@pytest.mark.parametrize("who", ["editor", "lead"])
async def test_no_write_moves_a_protected_label_by_itself(team, who):
    writes = {name for name, method in spec.METHODS.items() if method.is_write}
    assert HELD.keys() | MOVE_NOTHING_OF_THEIR_OWN | NEVER_HELD == writes
    founder = team.founder
    await require_approval(founder, False)
    await founder.publish("c", "Base")
    await founder.publish("c", "Candidate", label="staging")
    for text in ("A", "B", "A"):
        await founder.publish("u", text)
    await founder.rollback("u")
    await founder.promote("c@2", "production", percent=10)
    await founder.publish("p", "Staged", label="staging")
    await require_approval(founder, protected=("production", "eu"))
    before = await run_sql(database_of(founder), PROTECTED)
    headers = {"Authorization": f"Bearer {team.keys[who]}"}
    async with wires.websocket(team.second.server, additional_headers=headers) as wire:
        for method, params in [(name, each) for name in HELD for each in HELD[name]]:
            dry = await wire.ask(request(method, {**params, "dryRun": True}))
            assert dry.get("result", {}).get("needsApproval"), (method, params, dry)
            alone = (await wire.ask(request(method, params)))["error"]
            assert alone["code"] == wsserver.ApprovalRequired.code, (method, params, alone)
            assert alone["data"]["proposal"]["plan"] == dry["result"]["plan"]
            [batched] = await wire.ask([request(method, params)])
            assert batched["error"]["data"]["proposal"]["id"] == alone["data"]["proposal"]["id"]
    assert await run_sql(database_of(founder), PROTECTED) == before
    proposals = await team.second.proposals()
    # The second push prunes the prompt that the first one changed, which takes that back.
    assert len(proposals) == sum(map(len, HELD.values())) - 1
    for each in proposals:
        approval = await team.second.approve(each["id"], dry_run=True)
        assert approval["plan"] == each["plan"]


async def test_what_moves_no_protected_label_is_not_held(team):
    assert (await team.editor.publish("p", "One"))["changes"] == []
    assert (await team.editor.publish("p", "Two", label="staging"))["changes"]
    assert "needsApproval" not in await team.editor.promote("p@1", "other", dry_run=True)
    assert (await team.lead.publish("p", "Three", dry_run=True))["needsApproval"]
    assert await team.lead.proposals(closed=True) == []


async def test_undoing_narrowing_and_the_guard_are_never_held(team):
    for text in ("Two", "Three"):
        await ship(team, team.editor.publish("p", text))
    with pytest.raises(wsserver.Forbidden, match="the scope undo is enough"):
        await team.editor.rollback("p")
    await team.on_call.rollback("p")
    await team.lead.rollback("p", accept=["further-back"])
    await team.editor.publish("p", "Four", label="staging")
    await ship(team, team.editor.promote("p@4", "production", percent=50, guard=False))
    await team.lead.promote("p@4", "production", percent=50)
    await team.lead.promote("p@4", "production", percent=5)
    node = node_of(team.founder.registry)
    await node.end_canary(node.catalog.snapshot.candidates["production"]["p"].split, "Worse")
    history = await team.lead.history("p")
    assert (history["labels"]["production"], history["canaries"]) == (1, {})
    assert len(await team.lead.proposals(closed=True)) == 3


async def test_a_repair_makes_no_move_and_no_proposal(team):
    damage = ["UPDATE wsserver_contents SET data = ?", b"Other"]
    await run_sql(database_of(team.founder), damage)
    assert (await team.editor.publish("p", "One"))["repaired"] == ["p@1"]
    assert await team.lead.proposals() == []


async def test_findings_must_be_accepted_first_and_are_kept(team):
    with pytest.raises(wsserver.BreakingChange):
        await team.editor.publish("p", "{{ x }}")
    assert (await team.lead.proposals(), await labels(team.lead)) == (
        [],
        {"production": 1, "latest": 1},
    )
    proposal = await held(team.editor.publish("p", "{{ x }}", accept=["breaking"]))
    [finding] = (await team.second.proposal(proposal["id"]))["findings"]
    assert (finding["code"], proposal["accepted"]) == ("breaking", ["breaking"])
    await team.second.approve(proposal["id"])
    assert (await team.second.revisions())[0]["accepted"] == ["breaking"]


async def test_a_write_that_is_sent_again_finds_its_proposal(team):
    async def send(text, write_id):
        params = {"name": "p", "text": text, "writeId": write_id}
        return await wire.ask(request("wsserver/publish", params))

    headers = {"Authorization": f"Bearer {team.keys['editor']}"}
    async with wires.websocket(team.founder.server, additional_headers=headers) as wire:
        for write_id in "aab":
            assert (await send("Two", write_id))["error"]["data"]["proposal"]["id"] == 1
        await team.lead.reject(1, "Too short")
        for write_id in "ab":
            assert "rejected by lead" in (await send("Two", write_id))["error"]["message"]
        assert (await send("Two", "c"))["error"]["data"]["proposal"]["id"] == 2
        approval = await team.lead.approve(2)
        await team.on_call.rollback("p")
        again = (await send("Two", "c"))["result"]
    assert (again["revision"], again["replayed"]) == (approval["revision"], True)
    assert (await labels(team.lead))["production"] == 1


async def test_open_proposals_are_bounded_and_listed_in_pages(team, monkeypatch):
    monkeypatch.setattr(holding, "MAX_OPEN_PER_AUTHOR", 3)
    monkeypatch.setattr(holding, "MAX_OPEN", 4)
    monkeypatch.setattr("wsserver.proposals.proposals.PAGE", 2)
    for text in "abc":
        await held(team.editor.publish("p", text))
    with pytest.raises(wsserver.LimitExceeded, match="editor has 3"):
        await team.editor.publish("p", "d")
    await held(team.lead.publish("q", "a"))
    with pytest.raises(wsserver.LimitExceeded, match="this store has 4"):
        await team.lead.publish("q", "b")
    assert [each["id"] for each in await team.lead.proposals()] == [4, 3, 2, 1]
    await team.second.approve(1)
    await held(team.editor.publish("p", "d"))
    states = [each["state"] for each in await team.lead.proposals(closed=True)]
    assert states == ["open", "open", "stale", "stale", "approved"]
