"""A folder whose push was held loses no line, and meets no false conflict, whatever follows."""

import pytest

import wsserver
from tests.proposals.support import held, ship
from tests.support import write


@pytest.fixture(params=["with a record", "in git"])
async def work(team, tmp_path, request):
    """A folder that has pulled `p`, and then changed it to "Two"."""
    if request.param == "in git":
        (tmp_path / ".git").mkdir()
    await team.editor.pull(tmp_path / "work")
    return write(tmp_path / "work", {"p.md": "Two"})


async def test_after_an_approval_it_is_as_after_a_push(team, work):
    await ship(team, team.editor.push(work))
    assert (await team.lead.revisions())[0]["action"] == "push"
    assert (await team.editor.push(work))["changes"] == []
    await ship(team, team.editor.push(write(work, {"p.md": "Three"})))
    # An earlier text, which the folder has gone back to.
    await ship(team, team.editor.push(write(work, {"p.md": "Two"})))
    await ship(team, team.lead.publish("p", "Edited", base="p@2"))
    assert (await team.editor.push(work))["changes"] == []
    assert (await team.editor.pull(work))["updated"] == ["p.md"]


async def test_after_a_rejection_the_folder_keeps_its_change(team, work):
    first = await held(team.editor.push(work))
    assert (await held(team.editor.push(work)))["id"] == first["id"]
    await team.second.reject(first["id"], "Not yet")
    assert (await team.editor.pull(work))["kept"] == ["p.md"]
    assert (await team.editor.push(write(work, {"p.md": "One"})))["changes"] == []
    [move] = (await ship(team, team.editor.push(write(work, {"p.md": "Two"}))))["changes"]
    assert (move["from"], move["to"]) == (1, 2)


async def test_after_it_goes_stale_both_sides_have_changed(team, work):
    await held(team.editor.push(work))
    await ship(team, team.lead.publish("p", "Hotfix", base="p@1"))
    with pytest.raises(wsserver.Conflict, match="changed both"):
        await team.editor.push(work)
    with pytest.raises(wsserver.Conflict) as conflict:
        await team.editor.pull(work)
    await team.editor.pull(
        write(work, {"p.md": "Two Hotfix"}), merged=conflict.value.data["merged"]
    )
    await ship(team, team.editor.push(work))
    assert (await team.editor.get("p")).text == "Two Hotfix"


async def test_a_later_push_follows_an_approved_earlier_one(team, work):
    first = await held(team.editor.push(work))
    await held(team.editor.push(write(work, {"p.md": "Three"})))
    await team.lead.approve(first["id"])
    await ship(team, team.editor.push(work))
    assert (await team.editor.get("p")).text == "Three"


async def test_a_text_that_takes_a_file_back_can_be_proposed_again(team, work):
    for tone in ("Calm", "Brisk"):
        write(work, {"p.md": '{% include "_tone.md" %}', "_tone.md": tone})
        await ship(team, team.editor.push(work))
    write(work, {"p.md": 'Now {% include "_tone.md" %}', "_tone.md": "Calm"})
    first = await held(team.editor.push(work))
    assert (await held(team.editor.push(work)))["id"] == first["id"]


async def test_a_new_prompt_does_not_descend_from_a_rejected_one(team):
    await team.second.reject((await held(team.second.publish("q", "First try")))["id"], "No")
    await ship(team, team.editor.publish("q", "Another text"))
