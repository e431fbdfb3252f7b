"""The scope undo makes first undoings, on any label, and nothing else."""

import pytest

import wsserver
from wsserver.access import tokens

EVERYTHING = {"accept": ["undone", "further-back", "discards", "breaking", "untested"]}


@pytest.fixture
async def people(node, store, tmp_path, stack):
    """A client with the scope promote, one with undo for `a/`, and one with write."""
    file = tmp_path / "tokens.json"
    owner = await node(store, tokens.create(file, "owner", "promote"), tokens=file)
    keys = tokens.create(file, "on-call", "undo", ["a/"]), tokens.create(file, "editor", "write")
    others = [wsserver.connect(owner.server.url, token=key) for key in keys]
    return owner, *[await stack.enter_async_context(each) for each in others]


async def publish(client, *texts, name="a/p", **options):
    for text in texts:
        await client.publish(name, text, **options)


async def test_it_rolls_back_reverts_and_ends_a_canary(people):
    owner, on_call, _ = people
    await publish(owner, "One", "Two")
    await on_call.rollback("a/p")
    await publish(owner, "Three")
    await on_call.revert()
    await publish(owner, "Four", "Five", label="staging")
    await on_call.rollback("a/p", label="staging")
    await owner.promote("a/p@4", "production", percent=10)
    await on_call.rollback("a/p")
    history = await on_call.history("a/p")
    assert history["labels"] == {"production": 1, "staging": 4, "latest": 5}
    assert history["canaries"] == {}


async def test_it_neither_goes_further_back_nor_redoes(people):
    owner, on_call, _ = people
    await publish(owner, "One", "Two", "Three")
    undoing = await on_call.rollback("a/p")
    with pytest.raises(wsserver.Forbidden, match=r"goes further back.*only for a first undoing"):
        await on_call.rollback("a/p", **EVERYTHING)
    with pytest.raises(wsserver.Forbidden, match="goes further back"):
        await on_call.rollback("a/p", dry_run=True, **EVERYTHING)
    with pytest.raises(wsserver.Forbidden, match="goes further back"):
        await on_call.revert(2)
    created = await owner.publish("a/new", "One")
    with pytest.raises(wsserver.Forbidden, match="removes a label"):
        await on_call.revert(created["revision"], prune=True)
    with pytest.raises(wsserver.Forbidden, match="brings back what was undone"):
        await on_call.revert(undoing["revision"], **EVERYTHING)
    assert (await on_call.get("a/p")).text == "Two"


async def test_it_returns_to_no_version_that_was_undone(people):
    owner, on_call, _ = people
    await publish(owner, "One", "Two", "One")
    await owner.rollback("a/p")
    with pytest.raises(wsserver.Forbidden, match="brings back what was undone"):
        await on_call.revert(2, **EVERYTHING)
    # A rollback passes over a removal, and over the version that the label already has.
    await owner.unlabel("a/p", "production")
    await owner.promote("a/p@2", "production")
    with pytest.raises(wsserver.Forbidden, match="brings back what was undone"):
        await on_call.rollback("a/p", **EVERYTHING)
    assert (await on_call.get("a/p")).text == "Two"


async def test_it_makes_no_other_write_and_keeps_to_its_prefixes(people):
    owner, on_call, _ = people
    await publish(owner, "One", "Two", name="b/p")
    for write in (
        on_call.rollback("b/p"),
        on_call.revert(2),
        on_call.publish("a/p", "One", label="staging"),
    ):
        with pytest.raises(wsserver.Forbidden):
            await write


async def test_write_is_told_who_can_undo_on_a_protected_label(people):
    owner, _, editor = people
    await publish(owner, "One", "Two")
    with pytest.raises(wsserver.Forbidden, match=r"takes the scope promote.*scope undo is enough"):
        await editor.rollback("a/p")
