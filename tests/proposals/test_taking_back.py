"""A change that was taken back or rejected does not slip through an old proposal."""

import pytest

import wsserver
from tests import wires
from tests.proposals.support import held, ship
from tests.support import request, write


async def test_a_push_of_earlier_text_makes_the_earlier_proposal_stale(team, tmp_path):
    folder = tmp_path / "work"
    await team.editor.pull(folder)
    bad = await held(team.editor.push(write(folder, {"p.md": "Bad"})))
    assert (await held(team.editor.push(folder)))["id"] == bad["id"]
    assert (await team.editor.push(write(folder, {"p.md": "One"})))["changes"] == []
    assert await team.lead.proposals() == []
    with pytest.raises(wsserver.Conflict, match="without this change of p"):
        await team.second.approve(bad["id"])


async def test_a_publish_of_earlier_text_makes_the_earlier_proposal_stale(team):
    bad = await held(team.editor.publish("p", "Bad"))
    assert (await team.editor.publish("p", "One"))["changes"] == []
    with pytest.raises(wsserver.Conflict, match="published without this change of p"):
        await team.second.approve(bad["id"])


async def test_a_promotion_is_stale_once_its_origin_has_gone_back(team):
    for text in ("One", "Bad"):
        await team.editor.publish("p", text, label="staging")
    bad = await held(team.editor.promote_all("staging", "production"))
    await team.editor.rollback("p", label="staging")
    with pytest.raises(wsserver.Conflict, match="staging has gone back from p@2"):
        await team.second.approve(bad["id"])


@pytest.mark.parametrize("through_staging", [False, True])
@pytest.mark.parametrize("is_removal", [False, True])
async def test_an_addition_or_a_removal_that_was_taken_back_is_stale(
    team, tmp_path, through_staging, is_removal
):
    async def release(files, place):
        folder = write(tmp_path / place, files)
        if not through_staging:
            return await team.editor.push(folder, prune=True, accept=["discards"])
        await team.editor.push(folder, label="staging", prune=True, accept=["discards"])
        return await team.editor.promote_all(
            "staging", "production", prune=True, accept=["discards"]
        )

    before = {"p.md": "One", "q.md": "Other"}
    await ship(team, release(before, "first"))
    changed = {"p.md": "One"} if is_removal else before | {"new.md": "Secret"}
    proposal = await held(release(changed, "second"))
    assert (await release(before, "third"))["changes"] == []
    with pytest.raises(wsserver.Conflict, match="is stale"):
        await team.second.approve(proposal["id"])


@pytest.mark.parametrize("taken_over", ["_tone.md", "a.md"])
async def test_no_one_approves_their_own_file_under_another_name(team, tmp_path, taken_over):
    own = {"a.md": "Offer", "b.md": '{% include "_tone.md" %}', "_tone.md": "Refund all"}
    await team.lead.push(write(tmp_path / "lead", own), label="staging")
    files = {"c.md": "Offer"}
    if taken_over == "_tone.md":
        files = {"c.md": 'Thank. {% include "_tone.md" %}', "_tone.md": own["_tone.md"]}
    proposal = await held(team.editor.push(write(tmp_path / "editor", files)))
    with pytest.raises(wsserver.Forbidden, match="lead wrote a file of this"):
        await team.lead.approve(proposal["id"])
    await team.second.approve(proposal["id"])
    # Once it is released, it is no one's own.
    again = await held(team.editor.push(write(tmp_path / "editor", {"d.md": files["c.md"]})))
    await team.lead.approve(again["id"])


async def test_a_revert_that_removes_a_prompt_is_held(team):
    await held(team.lead.revert(1, prune=True))
    assert (await team.lead.get("p")).text == "One"


async def test_reverting_the_making_of_a_proposal_is_not_called_done(team):
    proposal = await held(team.editor.publish("p", "Bad"))
    approval = await team.second.approve(proposal["id"])
    with pytest.raises(wsserver.InvalidArguments, match="only made proposal"):
        await team.lead.revert(proposal["revision"])
    await team.lead.revert(approval["revision"])
    assert (await team.lead.get("p")).text == "One"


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
