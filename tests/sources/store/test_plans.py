"""A write that does what was looked at, once; and what an editor needs to merge."""

import asyncio
import random

import pytest

import wsserver
from tests import wires
from tests.sources.store.support import execute
from tests.support import request, write
from wsserver import BreakingChange, Conflict
from wsserver.sources.store import store as store_module


def taking(*arguments):
    return f"---\narguments: [{', '.join(arguments)}]\n---\nText"


async def send(client, method, **params):
    """The result, or else the error."""
    async with wires.websocket(client.server) as wire:
        reply = await wire.ask(request(f"wsserver/{method}", params))
    return reply.get("result") or reply.get("error", {})


async def publish_each(client, *texts, **options):
    for each in texts:
        await client.publish("p", each, **options)


async def test_a_plan_goes_through_when_only_other_things_moved(client):
    await publish_each(client, "1", "2")
    look = await send(client, "rollback", name="p", dryRun=True)
    await client.publish("other", "Text")
    await client.promote("p@1", "staging")
    assert (await send(client, "rollback", name="p", plan=look["plan"]))["changes"] == look[
        "changes"
    ]


async def test_a_plan_is_refused_once_made_and_when_the_label_is_back_where_it_was(client):
    await publish_each(client, "1", "2", "3")
    plan = (await send(client, "rollback", name="p", dryRun=True))["plan"]
    await send(client, "rollback", name="p", plan=plan)
    assert (await send(client, "rollback", name="p", plan=plan))["code"] == 4009
    await client.promote("p@3", "production", accept=["undone"])
    assert (await send(client, "rollback", name="p", plan=plan))["code"] == 4009
    assert (await client.get("p")).text == "3"


async def test_a_plan_is_refused_when_a_partial_has_changed(client, work):
    await client.push(work)
    draft = {"name": "new", "text": '{% include "_voice.md" %}'}
    plan = (await send(client, "publish", **draft, dryRun=True))["plan"]
    await client.push(write(work, {"_voice.md": "Be kind.\n"}))
    assert (
        "what its dry run showed" in (await send(client, "publish", **draft, plan=plan))["message"]
    )


async def test_a_write_sent_twice_at_once_to_two_nodes_is_made_once(client, node, store):
    await publish_each(client, "1", "2", "3")
    other = await node(store)
    params = {"name": "p", "revision": 3, "writeId": "once"}
    asked = await send(other, "rollback", **params, dryRun=True)
    assert "replayed" not in asked
    both = await asyncio.gather(*(send(each, "rollback", **params) for each in (client, other)))
    made, again = sorted(both, key=len)
    assert again == made | {"replayed": True}
    await client.publish("other", "Text")
    assert await send(other, "rollback", **params, dryRun=True) == again
    assert await send(other, "rollback", name="p", writeId="once") == again
    assert (await other.get("p")).text == "2"
    assert "replayed" not in await send(other, "rollback", name="p", writeId="another")


async def test_a_dry_run_shows_the_diff_against_the_label_with_its_partials(client, work):
    await client.push(work)
    await client.push(write(work, {"_voice.md": "Be kind.\n"}), label="staging")
    look = {"dryRun": True, "diff": True, "accept": ["discards"]}
    [move] = (await send(client, "promote", name="greet@staging", label="production", **look))[
        "changes"
    ]
    assert move["diff"] == [{"path": "_voice.md", "diff": "@@ -1 +1 @@\n-Be brief.\n+Be kind.\n"}]
    [move] = (await send(client, "publish", name="new", text="Hi\n", **look))["changes"]
    assert move["diff"] == [{"path": "new.md", "diff": "@@ -0,0 +1 @@\n+Hi\n"}]
    [move] = (await send(client, "unlabel", name="greet", label="staging", **look))["changes"]
    assert "diff" not in move
    [move] = (await send(client, "promote", name="greet", label="staging", **look))["changes"]
    assert (move["from"], move["to"], len(move["diff"])) == (2, 1, 1)


async def test_a_rollback_from_a_damaged_version_still_gets_its_plan(client, node, store, request):
    await publish_each(client, "1", "2")
    await execute(store, request, "UPDATE wsserver_versions SET entry = '' WHERE version = 2")
    look = await send(await node(store), "rollback", name="p", dryRun=True, diff=True)
    assert look["plan"]
    assert look["changes"] == [
        {"name": "p", "label": "production", "from": 2, "to": 1, "created": False}
    ]


async def test_a_removed_label_is_checked_against_its_last_version(client):
    await client.publish("p", taking("a"))
    await client.publish("p", taking("a", "b"), allow_breaking=True)
    await client.rollback("p")
    assert (await client.history("p"))["rejected"] == {"production": [2]}
    await client.archive("p")
    history = await client.history("p")
    assert (history["labels"], history["newest"]) == ({}, 2)
    assert history["removed"] == {"production": 1}
    with pytest.raises(BreakingChange, match="'b' is a new required argument"):
        await client.promote("p@2", "production", accept=["undone"])
    [move] = (await client.promote("p@1", "production"))["changes"]
    assert (move["last"], "from" in move) == (1, False)
    await client.promote("p@2", "never-used")


async def test_a_publish_can_insist_on_what_the_label_holds(client):
    await client.publish("p", "Base", based_on=0)
    await client.publish("p", "First author", label="staging", based_on=0)
    for stale in (0, 1):
        with pytest.raises(Conflict, match="p@staging: it holds version 2"):
            await client.publish("p", "Second author", label="staging", based_on=stale)
    await client.publish("p", "Both", label="staging", based_on=2)
    assert (await client.publish("p", "Both", label="staging", based_on=2))["changes"] == []


async def test_a_draft_can_take_its_partials_from_the_label_that_it_goes_to(client, work):
    await client.push(work)
    await client.push(write(work, {"_voice.md": "Be kind.\n"}), label="staging")
    text = '{% include "_voice.md" %}\nWave.'
    draft = {"name": "greet", "text": text, "base": "greet@1", "label": "staging"}
    for prefers, voice in ((False, "Be brief."), (True, "Be kind.")):
        preview = await send(client, "preview", **draft, preferLabel=prefers)
        assert voice in preview["result"]["messages"][0]["content"]["text"]
    await send(client, "publish", **draft, preferLabel=True, accept=["discards"])
    assert "Be kind." in (await client.get("greet@staging")).text
    assert (await client.pull(work.parent / "pulled", label="staging"))["created"]


async def test_the_ancestor_is_the_newest_that_both_descend_from(client):
    choices = random.Random(1)
    await client.publish("p", "1")
    descent = {1: {1}}
    for number in range(2, 14):
        base, *merged = choices.sample(sorted(descent), choices.choice([1, 1, min(2, number - 1)]))
        draft = {"name": "p", "text": str(number), "base": f"p@{base}", "merged": merged}
        await send(client, "publish", **draft, accept=["discards"])
        descent[number] = {number}.union(*(descent[each] for each in (base, *merged)))
    for a in descent:
        for b in choices.sample(sorted(descent), 4):
            found = await send(client, "ancestor", name="p", a=a, b=b)
            assert found == {"version": max(descent[a] & descent[b])}


async def test_a_pushed_version_descends_from_the_one_that_it_replaced(client, work):
    for number in (1, 2):
        await client.push(write(work, {"greet.md": str(number)}))
    (work / ".wsserver-pulled").unlink()
    await client.push(write(work, {"greet.md": "3"}), label="staging")
    await client.publish("greet", "4", base="greet@1", label="other")
    assert await send(client, "ancestor", name="greet", a=2, b=4) == {"version": 1}
    assert await send(client, "ancestor", name="greet", a=2, b=3) == {"version": 1}


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("ancestor", {"name": "p", "a": 1, "b": 9}, "Unknown version: p@9"),
        ("ancestor", {"name": "q", "a": 1, "b": 1}, "Unknown prompt: q"),
        ("ancestor", {"name": "p", "a": 1, "b": 2**40}, "a version is a whole number"),
        ("publish", {"name": "p", "text": "2", "merged": [2]}, "Unknown version: p@2"),
        ("publish", {"name": "p", "text": "2", "merged": ["1"]}, "a version is a whole number"),
        ("archive", {"name": "p", "writeId": ""}, "Invalid writeId"),
        ("archived", {"cursor": "\0"}, "not a nextCursor"),
    ],
)
async def test_bad_params_are_named(client, method, params, message):
    await client.publish("p", "1")
    assert message in (await send(client, method, **params))["message"]


async def test_archived_prompts_are_listed_until_they_are_restored(client, monkeypatch):
    monkeypatch.setattr(store_module, "ARCHIVED_PAGE", 2)
    for name in ("e", "d", "c", "b", "a"):
        await client.publish(name, "1")
        await client.publish(name, "2")
        await client.archive(name)
    await client.rollback("c")
    assert await client.archived() == [{"name": name, "version": 2} for name in "abde"]


async def test_a_folder_has_no_archive_and_says_what_it_translated(start, tmp_path):
    files = {"ours.md": "Text", "theirs.toml": 'prompt = "Fix {{args}}"'}
    server = await start(wsserver.Registry(write(tmp_path / "mixed", files)))
    async with wsserver.connect(server.url) as client:
        assert await client.archived() == []
        assert "translatedFrom" not in await client.source("ours")
        original = (await client.source("theirs"))["translatedFrom"]
    assert original == {"path": "theirs.toml", "format": "gemini"}
