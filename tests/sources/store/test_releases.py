"""A release as a unit: reverting it, and keeping it undone."""

import asyncio
import re

import pytest

import wsserver
from tests.sources.store.support import execute
from tests.support import write
from wsserver.db.schema import MIGRATIONS
from wsserver.prompt.names import is_one_slip


async def versions(client, label="production"):
    return {prompt.name: prompt.version for prompt in await client.list(label)}


@pytest.fixture
def ship(client, work):
    """The manual's recipe: a merge is pushed to staging, and all of that is promoted."""

    async def ship(files, **options):
        await client.push(write(work, files), label="staging", prune=True, overwrite=True)
        return await client.promote_all("staging", "production", **options)

    return ship


async def test_a_revert_undoes_every_move_once_and_can_be_reverted(client, ship):
    await ship({})
    bad = (await ship({"_voice.md": "Be rude.", "new.md": "New"}))["revision"]
    receipt = await client.revert(bad, message="Rude")
    assert await versions(client) == {"greet": 1, "team/thank": 1, "new": 1}
    assert receipt["kept"] == [{"name": "new", "label": "production", "version": 1}]
    [entry] = await client.revisions(limit=1)
    assert (entry["action"], entry["count"], entry["message"]) == ("revert", 2, "Rude")
    assert (await client.revert(bad))["changes"] == []

    pruning = await client.revert(bad, prune=True)
    assert await versions(client) == {"greet": 1, "team/thank": 1}
    for revision in (pruning["revision"], receipt["revision"]):
        await client.revert(revision, accept=["undone"])
    assert await versions(client) == {"greet": 2, "team/thank": 2, "new": 1}
    with pytest.raises(wsserver.NotFound, match="the newest is 8"):
        await client.revert(9)


async def test_two_people_revert_at_once(client, node, store, ship):
    await ship({})
    bad, other = (await ship({"_voice.md": "Be rude."}))["revision"], await node(store)
    receipts = await asyncio.gather(client.revert(bad), other.revert(bad))
    assert sorted(len(each["changes"]) for each in receipts) == [0, 2]


async def test_a_later_move_is_a_conflict_until_it_too_is_undone(client, ship):
    await ship({})
    bad = (await ship({"_voice.md": "Be rude."}))["revision"]
    later = await client.publish("greet", "Hotfix {{ name }}", message="By hand")
    with pytest.raises(wsserver.Conflict, match=r"greet@production: .* to version 3.*By hand"):
        await client.revert(bad)
    assert await versions(client) == {"greet": 3, "team/thank": 2}
    # The same version by a new decision is not the old move.
    again = await client.promote("greet@2", "production", accept=["discards"])
    with pytest.raises(wsserver.Conflict):
        await client.revert(bad)
    await client.revert(again["revision"])
    await client.revert(later["revision"], accept=["undone"])
    await client.rollback("team/thank")
    assert [move["name"] for move in (await client.revert(bad))["changes"]] == ["greet"]
    with pytest.raises(wsserver.InvalidArguments, match="no earlier version"):
        await client.rollback("greet")


async def test_an_archive_and_a_breaking_release_can_be_reverted(client):
    await client.publish("p", "{{ a }} {{ b }}")
    await client.publish("draft", "Draft", label="latest")
    fewer = await client.publish("p", "{{ a }}")
    for name in ("p", "draft"):
        await client.revert((await client.archive(name))["revision"])
    assert await versions(client, "latest") == {"p": 2, "draft": 1}
    [move] = (await client.revert(fewer["revision"]))["changes"]
    assert move["breaks"] == ["'b' is a new required argument"]
    assert (await client.revert(2, prune=True))["kept"][0]["label"] == "latest"


@pytest.mark.parametrize("undo", ["revert", "rollback"])
async def test_what_was_undone_does_not_ship_with_the_next_merge(client, ship, work, undo):
    await ship({})
    bad = (await ship({"_voice.md": "Be rude."}))["revision"]
    await (client.revert(bad) if undo == "revert" else client.rollback("greet"))
    # Neither another move of the label, nor another edit of the prompt, makes it forget.
    await client.publish("greet", "Hotfix {{ name }}")
    for merge, reason in [
        ({"other.md": "Unrelated"}, "greet@production: version 2 was"),
        ({"greet.md": '{% include "_voice.md" %}Hi {{ name }}'}, "_voice.md as in version 2"),
    ]:
        with pytest.raises(wsserver.Conflict, match=f"{reason}.*accept="):
            await ship(merge)
    with pytest.raises(wsserver.Conflict, match=r"version 2 was .* by local in revision 5"):
        await client.promote("greet@2", "production", dry_run=True)
    fixed = await ship({"_voice.md": "Be kind."}, accept=["discards"])
    assert [each["code"] for each in fixed["findings"]] == ["discards"]


async def test_what_is_brought_back_on_purpose_is_not_refused_again(client, ship):
    await ship({})
    await client.revert((await ship({"_voice.md": "Be terse."}))["revision"])
    assert len((await ship({}, overwrite=True))["findings"]) == 2
    await ship({"_voice.md": "Be long."})
    assert "findings" not in await ship({"_voice.md": "Be terse."})


async def test_a_pruned_prompt_stays_out(client, ship, work):
    await ship({})
    await client.revert((await ship({"new.md": "New"}))["revision"], prune=True)
    with pytest.raises(wsserver.Conflict, match="new@production: version 1 was reverted"):
        await ship({})
    with pytest.raises(wsserver.Conflict, match="new@production: version 1 was reverted"):
        await client.push(work)


async def test_promoting_all_is_of_what_was_tested_and_says_what_it_leaves(client, ship, work):
    tested = (await ship({}))["revision"]
    await client.unlabel("greet", "staging")
    with pytest.raises(wsserver.Conflict, match=r"greet@staging: .* it was removed"):
        await client.promote_all("staging", "production", revision=tested)
    receipt = await client.promote_all("staging", "production")
    assert receipt["kept"] == [{"name": "greet", "label": "production", "version": 1}]
    assert await client.compare("production", "staging") == {
        "revision": 3,
        "changes": [{"name": "greet", "from": 1}],
        "unchanged": 1,
    }
    assert "kept" not in await client.promote_all("staging", "production", prune=True)
    assert await versions(client) == {"team/thank": 1}
    for mistake in (client.compare("stagin", "production"), client.list("stagin")):
        with pytest.raises(wsserver.NotFound, match="stagin"):
            await mistake


async def test_a_receipt_warns_of_ignored_values_and_of_a_slip(client):
    await client.publish("p", "{{ a }} {{ b }}")
    renamed = await client.publish("p", "{{ a }} {{ c }}", allow_breaking=True)
    assert renamed["warnings"] == [
        "p@production: 'b' was renamed to 'c', so callers' values for it will be ignored"
    ]
    assert "'c' was dropped" in (await client.publish("p", "{{ a }}"))["warnings"][0]
    assert "warnings" not in await client.promote("p@1", "staging")
    for slip, meant in [
        ("prodution", "production"),
        ("prod", "production"),
        ("Staging", "staging"),
    ]:
        receipt = await client.promote("p@1", slip, dry_run=True)
        assert receipt["warnings"] == [f"{slip} is a new label; did you mean '{meant}'?"]


def test_what_one_slip_is():
    assert all(is_one_slip("stage", each) for each in ["stag", "stages", "stave", "satge", "STAGE"])
    assert not any(is_one_slip("prod-eu", each) for each in ["prod-us", "prod", "eu-prod"])


async def test_a_store_of_a_later_release_is_read_and_not_written(client, store, request):
    await client.publish("p", "one")
    await execute(store, request, "UPDATE wsserver_schema SET version = 99")
    with pytest.raises(wsserver.Unavailable, match="schema 99"):
        await client.publish("p", "two")
    assert (await client.get("p")).text == "one"


async def test_a_restore_of_the_first_schema_is_migrated_again(client, store, request):
    tables = re.findall(r"CREATE TABLE (\w+)", MIGRATIONS[0])
    first = MIGRATIONS[0].format(bytes="BLOB")
    dropped = "".join(f"DROP TABLE {table};" for table in (*tables, "wsserver_nodes"))
    script = f"BEGIN; {dropped} {first} UPDATE wsserver_schema SET version = 1; COMMIT;"
    await execute(store, request, script)
    while isinstance(
        (await asyncio.gather(client.clients(), return_exceptions=True))[0], Exception
    ):
        await asyncio.sleep(0.05)
    assert len((await client.clients())["nodes"]) == 1
    assert (await client.publish("p", "one"))["revision"] == 1


async def test_a_reverted_removal_is_not_made_again_until_the_prompt_has_moved_on(
    client, ship, work
):
    await ship({})
    text = (work / "greet.md").read_text()
    (work / "greet.md").unlink()
    await client.revert((await ship({}, prune=True))["revision"])
    for again in (ship({"other.md": "Unrelated"}, prune=True), client.push(work, prune=True)):
        with pytest.raises(wsserver.Conflict, match="greet@production: its removal was reverted"):
            await again
    await ship({"greet.md": text + " Again."}, prune=True)
    (work / "greet.md").unlink()
    assert "findings" not in await ship({}, prune=True)


async def test_a_push_does_not_repeat_a_removal_that_was_rolled_back(client, work):
    await client.push(work)
    (work / "greet.md").unlink()
    await client.push(work, prune=True)
    await client.rollback("greet")
    with pytest.raises(wsserver.Conflict, match="its removal was rolled back"):
        await client.push(work, prune=True)


@pytest.mark.parametrize(
    ("action", "arguments"),
    [
        ("publish", ("greet", "Hotfix {{ name }}")),
        ("promote", ("greet@1", "production")),
        ("unlabel", ("greet", "production")),
        ("archive", ("greet",)),
    ],
)
async def test_promoting_all_does_not_replace_what_was_done_by_hand(
    client, ship, action, arguments
):
    await ship({})
    await ship({"_voice.md": "Be rude."})
    await getattr(client, action)(*arguments)
    with pytest.raises(wsserver.Conflict, match=f"discard.*{action}.* by local in revision 5"):
        await ship({"other.md": "Unrelated"})
