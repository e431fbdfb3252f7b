"""A stored version that is no longer what was written is refused, and can be repaired."""

import pytest

from tests.sources.store.support import execute, problem_of, snapshot_of, source_of
from tests.support import eventually, write, wsserver
from wsserver import InvalidPrompt
from wsserver.prompt.files import File
from wsserver.prompt.model import DamagedPrompt

VOICE = File("_voice.md", b"Be brief.\n").digest
CONTENT = f"UPDATE wsserver_contents SET data = X'42652062726965660A' WHERE digest = '{VOICE}'"
ENTRY = "UPDATE wsserver_versions SET entry = {} WHERE name = 'team/thank' AND version = 1"
DAMAGE = {
    "changed content": CONTENT,
    "lost content": f"DELETE FROM wsserver_contents WHERE digest = '{VOICE}'",
    "cut entry": ENTRY.format("SUBSTR(entry, 1, 40)"),
    "entry of another shape": ENTRY.format("'[1]'"),
    "changed description": ENTRY.format("""REPLACE(entry, '"tags":[]', '"tags":["x"]')"""),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_damage_is_refused_and_a_push_repairs_it_on_every_node(
    client, node, store, request, work, caplog, damage
):
    await client.push(work)
    await client.publish("sound", "Fine")
    await execute(store, request, DAMAGE[damage])
    late = await node(store)
    before = snapshot_of(late)
    assert isinstance(before.prompts["team/thank"], DamagedPrompt)
    assert "team/thank.md" in [problem.file for problem in before.problems]
    assert "team/thank@1 is damaged" in caplog.text
    for reference in ("team/thank", "team/thank@1"):
        with pytest.raises(InvalidPrompt, match=r"team/thank@1 is damaged.*Push"):
            await late.get(reference)
    assert ((await late.get("sound")).text, problem_of(late)) == ("Fine", None)
    with pytest.raises(InvalidPrompt, match="damaged"):
        await client.promote("team/thank@1", "staging")
    assert await source_of(late).missing([VOICE], ("",)) == [VOICE] * ("content" in damage)

    assert "team/thank@1" in (await client.push(work, dry_run=True))["repaired"]
    receipt = await client.push(work)
    assert (receipt["revision"], receipt["changes"]) == (2, [])
    assert "team/thank@1" in receipt["repaired"]
    await eventually(lambda: not snapshot_of(late).problems)
    assert snapshot_of(late).labels is not before.labels
    assert (await late.get("team/thank")).text == "Be brief.\nSay thanks."
    assert "repaired" not in await client.push(work)


async def test_a_node_that_holds_no_good_copy_repairs_from_the_upload(
    client, node, store, request, work
):
    await client.push(work)
    await execute(store, request, CONTENT)
    late = await node(store)
    done = await wsserver("push", work, "--url", late.server.url)
    assert done.stdout == "greet@1  repaired\nteam/thank@1  repaired\nNo label to move\n"
    assert snapshot_of(late).problems == ()


async def test_a_label_can_leave_a_damaged_version_but_not_return_to_it(
    client, node, store, request
):
    for text in ("one", "two", "three"):
        await client.publish("p", text)
    await execute(store, request, "UPDATE wsserver_versions SET entry = '' WHERE version <> 2")
    late = await node(store)
    await late.rollback("p")
    assert (await late.get("p")).text == "two"
    with pytest.raises(InvalidPrompt, match="p@1 is damaged"):
        await late.rollback("p")
    assert (await late.publish("p", "one", label="latest"))["repaired"] == ["p@1"]
    await late.rollback("p", accept=["further-back"])
    assert (await late.get("p")).text == "one"


async def test_a_version_whose_row_is_lost_is_replaced_by_a_new_number(
    client, node, store, request, tmp_path
):
    folder = write(tmp_path / "one", {"p.md": "text"})
    await client.push(folder)
    await execute(store, request, "DELETE FROM wsserver_versions")
    late = await node(store)
    with pytest.raises(InvalidPrompt, match="p@1 is damaged"):
        await late.get("p")
    await late.push(folder)
    assert ((await late.get("p")).version, snapshot_of(late).problems) == (2, ())


async def test_bytes_that_are_not_text_damage_only_their_own_version(node, tmp_path, request):
    client = await node(store := str(tmp_path / "s.db"))
    for name in "abc":
        await client.publish(name, f"Text {name}")
    await execute(
        store,
        request,
        "UPDATE wsserver_versions SET entry = CAST(X'FF' AS TEXT) WHERE name = 'a';"
        "UPDATE wsserver_contents SET data = CAST(X'FF' AS TEXT) "
        "WHERE data = CAST('Text b' AS BLOB)",
    )
    late = await node(store)
    assert sorted(problem.file for problem in snapshot_of(late).problems) == ["a.md", "b.md"]
    assert (await late.publish("b", "Text b"))["repaired"] == ["b@1"]
