"""A change that was taken back or rejected does not slip through an old proposal."""

import pytest

import wsserver
from tests import wires
from tests.proposals.support import held
from tests.support import request, write


async def test_a_push_of_earlier_text_makes_the_earlier_proposal_stale(team, tmp_path):
    folder = tmp_path / "work"
    await team.editor.pull(folder)
    bad = await held(team.editor.push(write(folder, {"p.md": "Bad"})))
    assert (await held(team.editor.push(folder)))["id"] == bad["id"]
    assert (await team.editor.push(write(folder, {"p.md": "One"})))["changes"] == []
    assert await team.lead.proposals() == []
    with pytest.raises(wsserver.Conflict, match="editor has since pushed an earlier text of p"):
        await team.second.approve(bad["id"])


async def test_a_promotion_is_stale_once_its_origin_has_gone_back(team):
    for text in ("One", "Bad"):
        await team.editor.publish("p", text, label="staging")
    bad = await held(team.editor.promote_all("staging", "production"))
    await team.editor.rollback("p", label="staging")
    with pytest.raises(wsserver.Conflict, match="staging has gone back from p@2"):
        await team.second.approve(bad["id"])


async def test_the_next_approver_is_told_of_a_rejection(team):
    first = await held(team.editor.publish("p", "Bad"))
    await team.lead.reject(first["id"], "Too rude")
    again = await held(team.editor.publish("p", "Bad"))
    warnings = (await team.second.proposal(again["id"]))["warnings"]
    assert warnings == ["lead rejected the same change, as proposal 1: Too rude"]


async def test_approving_ones_own_is_refused_over_http_too(team):
    own = await held(team.lead.publish("p", "Mine"))
    headers = {"Authorization": f"Bearer {team.keys['lead']}"}
    async with wires.http(team.founder.server, headers=headers) as wire:
        reply = await wire.ask(request("wsserver/approve", {"id": own["id"]}))
    assert "someone else must approve" in reply["error"]["message"]
